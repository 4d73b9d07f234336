"""Each model of the gallery is short, is the same in the notebook, and recovers what was planted."""

import inspect
import runpy

import nbformat
import numpy as np
import pytest
from places import ROOT

import paintbox as pb
from paintbox.partitions.distances import adjusted_rand_index

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
SHORT = {"chains": 2, "warmup": 10, "draws": 25, "seed": 0}
NOTEBOOK = nbformat.read(ROOT / "notebooks" / "07_programs.ipynb", as_version=4)


def example(name):
    return runpy.run_path(str(ROOT / "examples" / "programs" / f"{name}.py"))


def agreement(fit, truth, name=None):
    truth = np.reshape(truth, (len(truth), -1))
    return min(map(adjusted_rand_index, fit.labels(name).to_numpy().T, truth.T))


def fitted(program, data, **options):
    source = inspect.getsource(program.function)
    assert source.count("\n") < 25
    assert any(source in cell.source for cell in NOTEBOOK.cells)
    return pb.fit(data, program, **SHORT | options)


@pytest.mark.parametrize(
    ("file", "name"), [("regressions", "lines"), ("tree", "taxonomy"), ("network", "communities")]
)
def test_blocks_are_recovered(file, name):
    names = example(file)
    data, truth = names["planted"]()
    assert agreement(fitted(names[name], data), truth) > 0.9


def test_the_slowest_and_the_fastest_galaxies_stand_apart():
    names = example("galaxies")
    labels = fitted(names["galaxies"], names["data"]()).labels()[0].to_numpy()
    assert np.flatnonzero(labels == labels[0]).tolist() == list(range(7))
    assert labels[-1] not in labels[:70]


def test_rows_and_columns_of_counts():
    names = example("counts")
    data, (people, places) = names["planted"]()
    fit = fitted(names["visits"], data)
    assert min(agreement(fit, people, "people"), agreement(fit, places, "places")) > 0.9


def test_camps_that_persist():
    names = example("persistence")
    data, truth = names["planted"]()
    assert agreement(fitted(names["panel"](names["DEPENDENT"]), data), truth) > 0.9


def test_latent_features():
    names = example("latent_features")
    data, held = names["planted"]()
    fit = fitted(names["shapes"], data, warmup=None)
    lit = data["images"].reshape(-1, 2, 2, 2, 2).mean(axis=(2, 4)).reshape(-1, 4) > 0.5
    assert (lit != held).sum() == 1  # noise has turned one corner
    assert sorted(fit.labels().to_numpy().T.tolist()) == sorted(lit.T.tolist())
    assert np.isfinite(fit.logpdf({"images": data["images"][:2]}, seed=0)).all()
