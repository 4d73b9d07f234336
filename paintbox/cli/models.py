"""The models that commands know: each one's name, what it finds, and its CSV files."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import paintbox as pb

if TYPE_CHECKING:
    import pandas as pd

MISSING_LINKS = 1_000


class Entry(NamedTuple):
    class_name: str  # in `paintbox`
    finds: str
    tables: Mapping[str, Callable[[Any], pd.DataFrame]]  # by file name

    @property
    def model(self) -> type:
        model: type = getattr(pb, self.class_name)
        return model

    @property
    def fits_tables(self) -> bool:
        from paintbox.core.model import TableModel

        return issubclass(self.model, TableModel)

    @property
    def has_segments(self) -> bool:
        return "segments.csv" in self.tables

    def takes(self, option: str) -> bool:
        return option in signature(self.model).parameters


def _numbered(frame: pd.DataFrame, rows: str, prefix: str) -> pd.DataFrame:
    frame = frame.add_prefix(prefix)
    return frame.rename_axis(rows) if frame.index.nlevels == 1 else frame


def segments_table(fit: pb.CrossCatFit) -> pd.DataFrame:
    segments = fit.segments()
    labels = segments.labels
    chances = segments.probabilities.to_numpy()[range(len(labels)), labels].round(4)
    table = labels.to_frame().assign(probability=chances, outlier=segments.outliers.to_numpy())
    return _numbered(segments._named(table), "row", "")


def _weights(fit: pb.LatentFeaturesFit) -> pd.DataFrame:
    return _numbered(fit.weights.T, "column", "feature_").assign(offset=fit.offsets)


_VIEW_TABLES: Mapping[str, Callable[[Any], pd.DataFrame]] = {
    "segments.csv": segments_table,
    "views.csv": lambda fit: fit.views.rename_axis("column").to_frame("view"),
    "clusters.csv": lambda fit: _numbered(fit.clusters, "row", "view_"),
}

MODELS = {
    "multiview": Entry("Multiview", "segments, views, and columns that move together", _VIEW_TABLES),
    "crosscat": Entry("CrossCat", "the same without factors", _VIEW_TABLES),
    "overlapping": Entry(
        "OverlappingViews",
        "views that may share columns",
        {
            "memberships.csv": lambda fit: _numbered(fit.memberships, "column", "view_"),
            "clusters.csv": lambda fit: _numbered(fit.clusters, "row", "view_"),
        },
    ),
    "attributes": Entry(
        "LatentAttributes",
        "a network's features and missing links",
        {
            "clusters.csv": lambda fit: _numbered(fit.clusters, "node", "feature_"),
            "missing_links.csv": lambda fit: fit.missing_links(MISSING_LINKS).rename_axis("rank"),
        },
    ),
    "features": Entry(
        "LatentFeatures",
        "on-off features whose effects add up",
        {
            "features.csv": lambda fit: _numbered(fit.features, "row", "feature_"),
            "weights.csv": _weights,
        },
    ),
}
WITH_SEGMENTS = " or ".join(name for name, entry in MODELS.items() if entry.has_segments)


def name_of(fit: Any) -> str:
    return next(name for name, entry in MODELS.items() if type(fit.model) is entry.model)


def load_for(question: str, path: Path) -> Any:
    """A saved fit, unless its model lacks this question."""
    fit = pb.load(path)
    name = name_of(fit)
    if not hasattr(fit, question):
        able = " or ".join(other for other, entry in MODELS.items() if entry.fits_tables)
        raise ValueError(
            f"{path} was fitted with --model {name}, which cannot {question}. That needs --model {able}."
            f" This model's findings are in {' and '.join(MODELS[name].tables)}."
        )
    return fit


def load_with_segments(path: Path) -> Any:
    fit = pb.load(path)
    check_has_segments(fit, path)
    return fit


def check_has_segments(fit: Any, path: Path) -> None:
    if not hasattr(fit, "segments"):
        raise ValueError(f"The model in {path} has no segments. They need --model {WITH_SEGMENTS}.")
