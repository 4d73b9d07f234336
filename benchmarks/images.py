"""Tables with several known labellings: for each, their normalised mutual information with each view.

stickfigures/stickfigures.csv.gz   Günnemann et al. (2014), as in the clustpy package: two labels, 400 pixels
cmu_faces/faces.csv.gz             Tom Mitchell's CMU Face Images at quarter size: four labels, 960 pixels
"""

import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import paintbox as pb
from paintbox.partitions.distances import normalised_mutual_information

SHORT = {"chains": 2, "draws": 50}


def score(name: str, table: pd.DataFrame, labels: pd.DataFrame, **options: int) -> Iterator[str]:
    started = time.perf_counter()
    fit = pb.fit(table, seed=0, **options)
    yield f"{name}: {fit.views.nunique()} views, {time.perf_counter() - started:.0f} s"
    segments = pd.DataFrame({view: fit.segments(view=view).labels for view in fit.clusters})
    for kind, found in {"clusters": fit.clusters, "segments": segments}.items():
        scores = pd.DataFrame(
            {
                label: {view: normalised_mutual_information(found[view], truth) for view in found}
                for label, truth in labels.items()
            }
        )
        for view, row in scores.iterrows():
            each = ", ".join(f"{label} {value:.3f}" for label, value in row.items())
            yield f"  view {view}, {(fit.views == view).sum()} columns, {found[view].nunique()} {kind}: {each}"
        best = ", ".join(f"{label} {x.max():.3f} (view {x.idxmax()})" for label, x in scores.items())
        yield f"  best {kind}: {best}"


def stick_figures(data: Path) -> Iterator[str]:
    frame = pd.read_csv(data / "stickfigures" / "stickfigures.csv.gz")
    pixels, labels = frame.iloc[:, 2:], frame.iloc[:, :2]
    yield from score("grey levels, defaults", pixels, labels)
    yield from score("grey levels, a short run", pixels, labels, **SHORT)
    yield from score("ink or no ink, a short run", pixels > 127, labels, **SHORT)


def faces(data: Path) -> Iterator[str]:
    frame = pd.read_csv(data / "cmu_faces" / "faces.csv.gz")
    yield from score("grey levels, a short run", frame.iloc[:, 4:], frame.iloc[:, :2], **SHORT)


PARTS = {"stick-figures": stick_figures, "faces": faces}
