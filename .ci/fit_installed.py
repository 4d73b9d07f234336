"""Fit a table with the installed package. `check-installed` runs this away from the checkout."""

import sys
import warnings
from pathlib import Path

import paintbox as pb

assert Path(pb.__file__).is_relative_to(sys.prefix), f"{pb.__file__} is not the installed package"
assert pb.datasets.penguins().shape == (344, 8)

warnings.simplefilter("ignore", pb.ConvergenceWarning)  # the runs are short
truth = pb.datasets.planted(200, 8, views=2, clusters=3, seed=0)
truth.table.to_csv("planted.csv", index=False)
for model in (pb.Multiview(), pb.CrossCat()):  # in one process, they share most of their compiling
    fit = pb.fit(truth.table, model, chains=2, draws=100, progress=False, seed=0)
    assert fit.views.factorize()[0].tolist() == truth.views.tolist(), fit.views
print(f"Python {sys.version.split()[0]} found the planted views.")
