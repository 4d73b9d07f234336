"""A program's findings, and how they were drawn, in words."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.summaries.layout import ClusterLine, Section
from paintbox.core.summaries.wording import counted, listed, percent, plain, span
from paintbox.models.programs.draws import Draw, blocks_of, entry_names
from paintbox.models.programs.estimate import PointEstimate, block_table
from paintbox.models.programs.moves.shifts import shifted
from paintbox.models.programs.sampler import ProgramSampler
from paintbox.models.programs.statements import GLOBAL, Statement, features_of
from paintbox.samplers.arrays import Floats

_QUANTILES = 0.5, 0.05, 0.95
_LINES, _FEATURES, _ENTRIES = 8, 6, 4  # of a feature; of a partition; on a line
_FAR = 3.5  # a score that its prior exceeds one time in 2,000


def headline(sampler: ProgramSampler, estimates: list[PointEstimate]) -> str:
    found = []
    for one in estimates:
        items, features = one.labels.shape
        blocks = " x ".join(str(count + 1) for count in one.labels.max(axis=0))
        held = (
            counted(features, "feature") if one.partition.binary else f"{blocks} block{'s' * (blocks != '1')}"
        )
        found.append(f"{plain(one.partition.name)} has {counted(items, 'item')} in {held}")
    return f"Program {sampler.bound.name!r}{': ' * bool(found)}{'; '.join(found)}"


def sections(
    sampler: ProgramSampler, estimates: list[PointEstimate], draws: list[Draw], traces: dict[str, Floats]
) -> list[Section]:
    key = "Values are posterior medians, with 90% intervals."
    if estimates:
        key += " 'sure' is the share of draws that agree on an item's block."
    found = [Section(headline(sampler, estimates), (key, *_conflicts(sampler, draws)))]
    for estimate in estimates:
        found += _of_partition(sampler, estimate)
    shared = {
        name: values
        for one in sampler.bound.outline.of_kind("sample")
        for name, values in zip(
            entry_names(one), np.array([draw[one.name].ravel() for draw in draws]).T, strict=True
        )
    }
    shared |= {name: trace for name, trace in traces.items() if "." in name and ".n_" not in name}
    if shared:
        figures = [_figure(name, *np.quantile(values, _QUANTILES)) for name, values in shared.items()]
        found.append(Section("Shared values", (listed(figures, "; "),)))
    return [*found, Section("Inference", tuple(_inference(sampler)))]


def _figure(name: str, median: float, low: float, high: float) -> str:
    digits = (
        int(np.clip(2 + np.log10(max(abs(median), high - low) / (high - low)), 3, 12)) if high > low else 6
    )
    return f"{plain(name)} {float(f'{median:.{digits}g}'):.12g} ({span(low, high)})"


def _of_partition(sampler: ProgramSampler, estimate: PointEstimate) -> Iterator[Section]:
    partition, (items, features) = estimate.partition, estimate.labels.shape
    tables = [block_table(estimate, sampler.bound.outline, quantile) for quantile in _QUANTILES]
    unusual = (tables[0] - tables[0].median()).abs() / tables[0].std()

    def lines(places: "pd.Index[Any]", level: int) -> tuple[ClusterLine, ...]:
        found = []
        for place in places[:_LINES]:
            rows = pd.concat([table.loc[place] for table in tables], axis=1)
            (size, sure), values = rows.iloc[:2, 0], rows.iloc[2:].dropna()
            telling = np.argsort(-unusual.loc[place, values.index].to_numpy(), kind="stable")[:_ENTRIES]
            marks = [_figure(*row) for row in values.iloc[np.sort(telling)].itertuples()]
            marks += [f"and {len(values) - _ENTRIES:,} more"] * (len(values) > _ENTRIES)
            figures = (
                str(place[level]),
                f"{int(size):,}",
                percent(size / items),
                percent(sure) if size else "-",
            )
            found.append(ClusterLine(figures, tuple(marks) or ("-",)))
        return tuple(found)

    def rest(count: int, noun: str) -> str:
        return f"and {counted(count - _LINES, f'more {noun}')}: see fit.blocks()" if count > _LINES else ""

    name, index = plain(partition.name), tables[0].index
    if partition.binary:
        counts = [(blocks_of(draw, partition.name) >= 0).any(axis=0).sum() for draw in estimate.draws]
        heading, about = f"{name}: {counted(features, 'feature')}", _usual(counts, "feature")
        yield Section(heading, about, lines(index, 0), rest(features, "feature"), "feature")
        return
    for feature in range(min(features, _FEATURES)):
        own = index[index.get_level_values(0) == feature]
        heading = f"{name}{[feature] if features > 1 else ''}: {counted(len(own), 'block')}"
        about = _usual(
            [np.count_nonzero(np.bincount(column)) for column in estimate.columns(feature)], "block"
        )
        yield Section(heading, about, lines(own, 1), rest(len(own), "block"), "block")
    if features > _FEATURES:
        yield Section(f"{counted(features - _FEATURES, 'more feature')} of {name}: see fit.blocks()")


def _usual(counts: list[Any], noun: str) -> tuple[str, ...]:
    low, high = np.quantile(counts, _QUANTILES[1:], method="nearest")
    return (f"Nine draws in ten have {low} to {high} {noun}s, small ones included.",) if high > low else ()


def _conflicts(sampler: ProgramSampler, draws: list[Draw]) -> Iterator[str]:
    far = [
        one.name
        for one in sampler.bound.outline.values
        if np.median([_farthest(draw, one) for draw in draws]) > _FAR
    ]
    if far:
        yield (
            f"The data pull {listed([plain(name) for name in far])} far into the tail of the prior, which may distort "
            "what follows. Widen the prior, or rescale the data."
        )


def _farthest(draw: Draw, statement: Statement) -> float:
    """The largest score in use, less what so many would reach by chance."""
    blocks = np.zeros((1, 1), np.int64) if statement.owner == GLOBAL else blocks_of(draw, statement.owner)
    rows = np.setdiff1d([column for _, column in features_of(statement, blocks)], [-1]).astype(np.int64)
    scores = np.abs(draw[f"{statement.owner}/scores"][rows[:, None], statement.columns])
    return float(np.sqrt(max(scores.max(initial=0) ** 2 - 2 * np.log(max(scores.size, 1)), 0)))


def _inference(sampler: ProgramSampler) -> Iterator[str]:
    outline, strategy = sampler.bound.outline, sampler.strategy
    for partition in outline.partitions:
        name = plain(partition.name)
        if partition.name in strategy.axes:
            words = f"{name}: Gibbs steps for all items at once, since an item's likelihood depends on its own blocks alone"
        else:
            words = f"{name}: Gibbs steps for one item at a time, since items' likelihoods may depend on each other's blocks"
        if partition.features is None:
            words += "; features are born and die"
        elif strategy.split[partition.name]:
            words += "; blocks are split and merged"
        alike = [
            ", ".join(map(str, group)) for group in strategy.interchangeable[partition.name] if len(group) > 1
        ]
        swaps = f" Features {' and '.join(alike)} can swap places: the estimate matches them, and fit.draws does not."
        yield f"{words}.{swaps if alike else ''}"
    if outline.values:
        names = listed([plain(one.name) for one in outline.values])
        words = f"{names}: Metropolis steps, whose lengths were tuned in warm-up and then fixed"
        words += ", alone and together" if shifted(outline) else ""
        for parent, children in strategy.children.items():
            words += (
                f"; {plain(parent)} moves both with {listed([plain(child) for child in children])} and apart"
            )
        yield f"{words}."
