"""MultiviewVote beside scikit-learn's stacking, on six views of 2,000 handwritten digits.

    python benchmarks/digits.py --data DIR      # DIR, or DIR/mfeat, holds fou.csv.gz, ... and labels.csv

The data are UCI's Multiple Features: a CSV file with a header for each view, and the column `label`. Each repeat
trains on a random half and tests on the rest. Stacking has the vote's own voters under a logistic regression, and
fits them on the whole half, where the vote holds out a fifth. Needs scikit-learn.

The views are Duin's (UCI data set 72), as in the mvlearn package: fou, fac, kar, pix, zer and mor.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from paintbox.vote import MultiviewVote
from paintbox.vote.default_voters import default_voters
from paintbox.vote.multiview import OBJECTIVES

VIEWS = ("fou", "fac", "kar", "pix", "zer", "mor")


def load(folder):
    folder = folder / "mfeat" if (folder / "mfeat").is_dir() else folder
    parts = [pd.read_csv(folder / f"{view}.csv.gz").to_numpy(dtype=float) for view in VIEWS]
    ends = np.cumsum([part.shape[1] for part in parts])
    views = {
        view: slice(end - part.shape[1], end) for view, part, end in zip(VIEWS, parts, ends, strict=True)
    }
    return np.hstack(parts), pd.read_csv(folder / "labels.csv")["label"].to_numpy(), views


def stacking(X, views):
    """The second level standardises its inputs, since the voters' scores are on different scales."""
    voters = [
        (f"{name} {voter.kind}", make_pipeline(make_column_transformer(("passthrough", columns)), voter))
        for name, columns in views.items()
        for voter in default_voters(X)
    ]
    return StackingClassifier(voters, make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)))


def repeat(X, y, views, objectives, seed):
    X_train, X_test, y_train, y_test = train_test_split(X, y, train_size=0.5, random_state=seed)
    yield {"method": "stacking", "accuracy": stacking(X, views).fit(X_train, y_train).score(X_test, y_test)}
    for objective in objectives:
        vote = MultiviewVote(views, objective=objective, random_state=seed).fit(X_train, y_train)
        certificate = vote.certificate(delta=0.05)
        yield {
            "method": f"vote, {objective}",
            "accuracy": vote.score(X_test, y_test),
            "certificate": certificate.bound,
            "one class": certificate.baseline,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--objectives", nargs="+", choices=OBJECTIVES, default=OBJECTIVES)
    options = parser.parse_args()
    data = load(options.data)
    rows = [row for seed in range(options.repeats) for row in repeat(*data, options.objectives, seed)]
    print(pd.DataFrame(rows).groupby("method", sort=False).agg(["mean", "std"]).round(4).to_string(na_rep=""))


if __name__ == "__main__":
    main()
