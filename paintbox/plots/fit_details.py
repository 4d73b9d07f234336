"""All that pictures and the report take from a fit beyond its public methods. Internal."""

import math
from collections.abc import Hashable
from typing import Any

import pandas as pd

from paintbox.core.fit import Fit
from paintbox.core.questions.conditions import position_of
from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.wording import counted
from paintbox.core.table_fit import TableFit
from paintbox.families.base import Encoding
from paintbox.models.crosscat.findings import SEGMENTS_LIMIT
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.programs.result import ProgramFit
from paintbox.options import check_count
from paintbox.samplers.arrays import Floats, Ints
from paintbox.segments.result import Segments
from paintbox.segments.space import Cloud, Space
from paintbox.segments.voting import sample


def encodings(fit: TableFit[Any]) -> tuple[Encoding, ...]:
    """Of each modelled column: whether it holds numbers or levels, and in what order."""
    return fit._table.encodings


def views(fit: CrossCatFit) -> "pd.Series[int]":
    """Of the columns that can be drawn, which a long vocabulary outnumbers."""
    return pd.Series(fit._estimate.views, fit._table.columns)


def position(fit: TableFit[Any], column: Hashable) -> int:
    """A column's place among those modelled, or an error that says why it has none."""
    return position_of(fit._table, column)


def groupings(fit: CrossCatFit) -> list[Segments]:
    """The segments that the summary describes, the most telling first; none if the rows are one group."""
    return fit._segmenter.groupings


def chosen(fit: CrossCatFit) -> bool:
    """Whether the segments come from `with_segments`."""
    return fit._segmenter.chosen is not None


def chosen_stability(fit: Fit[Any]) -> float:
    """That of the chosen segments, or NaN if the chains were not asked for another number than the gaps give."""
    if not isinstance(fit, CrossCatFit) or not chosen(fit) or not groupings(fit):
        return math.nan
    segments = groupings(fit)[0]
    return math.nan if len(segments.names) == natural_count(fit, segments) else segments.stability


def natural_count(fit: CrossCatFit, segments: Segments) -> int:
    """How many segments the gaps give, in the view of these."""
    return fit._segmenter.count(segments.view)


def undecided(fit: CrossCatFit) -> bool:
    """Whether the chains differ on there being any groups."""
    return fit._segmenter.undecided


def same_segments(fit: Fit[Any]) -> bool:
    """Whether there are several chains, and each alone finds the segments that lead the summary."""
    chains = fit._segmenter.agreements if isinstance(fit, CrossCatFit) else []
    return len(chains) > 1 and all(1 - chain.leading <= SEGMENTS_LIMIT for chain in chains)


def weights(segments: Segments) -> Floats:
    """The survey weight of each row, of which the largest is 1."""
    return segments._weights


def points(segments: Segments) -> tuple[Ints, Cloud]:
    """The positions of a sample of rows, and those rows as the points among which gaps are sought."""
    rows, counts = sample(segments._labels)
    return rows, Space(segments._seen.inner, segments._chosen.columns, rows, counts).cloud


def views_given(fit: Fit[Any]) -> bool:
    """Whether the user fixed which columns share a view."""
    return isinstance(fit, CrossCatFit) and len(fit.views) > 1 and fit._sampler.grouping.fixed


def segmentations(fit: CrossCatFit, most: int, view: int | None) -> tuple[pd.DataFrame, list[Ints]]:
    """The table of `fit.segmentations`, and the labels behind each of its lines."""
    if not isinstance(fit, CrossCatFit):
        raise TypeError(f"Only a fit of Multiview or CrossCat has segments, not a {type(fit).__name__}.")
    return fit._segmenter.segmentations(most, view)


def has_factors(fit: Fit[Any]) -> bool:
    """Whether the model lets columns in different views depend on each other, through factors."""
    return isinstance(fit, CrossCatFit) and hasattr(fit.model, "factors")


def on_segments(fit: Fit[Any]) -> str:
    """Whether chains that have not converged find the same segments, in words; or nothing."""
    return fit.summary()._verdict.footer


def findings(fit: Fit[Any]) -> tuple[Section, ...]:
    """The summary without its verdict: an overview, and then the details."""
    return fit.summary()._findings


def feature_of(fit: ProgramFit, name: str | None, feature: int) -> tuple[str, Ints, Ints]:
    """One feature of a program's partition: its name, its estimate, and the draws that were matched to it."""
    estimate = fit._estimate(name)
    name, features = estimate.partition.name, estimate.labels.shape[1]
    if check_count("view", feature, minimum=0) >= features:
        raise ValueError(
            f"{name!r} has {counted(features, 'feature')}, numbered from 0, and none is {feature}."
        )
    return (
        f"{name}{[feature] if features > 1 else ''}",
        estimate.labels[:, feature],
        estimate.columns(feature),
    )


def partitions(fit: ProgramFit) -> dict[str, int]:
    """The number of features in the estimate of each of a program's partitions."""
    return {name: estimate.labels.shape[1] for name, estimate in fit._estimates.items()}
