"""Tables with several known labellings: for each, the normalised mutual information of the best view."""

import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import paintbox as pb
from paintbox.partitions.distances import normalised_mutual_information


def score(name: str, table: pd.DataFrame, labels: pd.DataFrame) -> str:
    started = time.perf_counter()
    fit = pb.fit(table, chains=2, draws=50, seed=0)
    clusters, found = fit.clusters, []
    for label, truth in labels.items():
        best, view = max((normalised_mutual_information(clusters[view], truth), view) for view in clusters)
        found.append(
            f"{label} {best:.3f} ({clusters[view].nunique()} clusters, {(fit.views == view).sum()} columns)"
        )
    return f"{name}: {'; '.join(found)}; {clusters.shape[1]} views, {time.perf_counter() - started:.0f} s"


def stick_figures(data: Path) -> Iterator[str]:
    frame = pd.read_csv(data / "stickfigures" / "stickfigures.csv.gz")
    pixels, labels = frame.iloc[:, 2:], frame.iloc[:, :2]
    yield score("grey levels", pixels, labels)
    yield score("ink or no ink", pixels > 127, labels)


def faces(data: Path) -> Iterator[str]:
    frame = pd.read_csv(data / "cmu_faces" / "faces.csv.gz")
    yield score("grey levels", frame.iloc[:, 4:], frame.iloc[:, :2])


PARTS = {"stick-figures": stick_figures, "faces": faces}
