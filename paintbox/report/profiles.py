"""What the segments are like in each column, beside the whole table, and what marks each of them.

Rows count as in `Segments.profile`, whose figures these are. Only the columns that can be shown are worked out.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from paintbox.core.summaries.marks import look_alikes
from paintbox.core.summaries.wording import name, percent, plain
from paintbox.families.numbers import is_time
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.plots import levels
from paintbox.plots.columns import Values, positions_of, read
from paintbox.report.groups import Groups, Paint
from paintbox.report.panels import Line, Panel, Part, ranged
from paintbox.samplers.arrays import Bools, Floats, Ints

_CANDIDATES = 40  # columns that may mark a segment
_PANELS = 12
_FAINT = 0.02  # an importance below which a column gets no panel, unless it marks a segment
_MARKS = 3
_WEAKEST = 0.15
_LOPSIDED = 0.25  # how far a median is from the other rows' middle rank, for it to be high or low
_GAPPY = 0.05  # the least share of missing cells that is mentioned


@dataclass(frozen=True)
class Mark:
    """A statement, and its share of a segment's rows less its share of the others."""

    segment: int
    strength: float
    column: str
    text: str
    overall: str


class Profiles(NamedTuple):
    columns: list[tuple[Hashable, Values]]  # those that tell the segments apart, the most first
    panels: list[Panel]
    marks: list[list[Mark]]  # of each segment


def profiles(fit: CrossCatFit, groups: Groups) -> Profiles:
    importance = groups.source.importance().iloc[:_CANDIDATES]
    columns = list(zip(importance.index, read(fit, positions_of(fit, importance.index)), strict=True))
    if not groups.segments:
        return Profiles(columns, [], [])
    with np.errstate(invalid="ignore", divide="ignore"):  # a segment may have no value in a column
        described = [_describe(column, values, groups) for column, values in columns]
    ranked = sorted((mark for _, own in described for mark in own), key=lambda mark: -mark.strength)
    marks = [
        [mark for mark in ranked if mark.segment == group.number and mark.strength >= _WEAKEST][:_MARKS]
        for group in groups.segments
    ]
    _tell_twins_apart(marks, ranked, columns, groups)
    marking = {mark.column for own in marks for mark in own}
    telling = [
        place
        for place, (column, score) in enumerate(importance.items())
        if score >= _FAINT or name(column) in marking
    ] or [0]
    return Profiles([columns[at] for at in telling], [described[at][0] for at in telling[:_PANELS]], marks)


def _tell_twins_apart(
    marks: list[list[Mark]], every: list[Mark], columns: list[tuple[Hashable, Values]], groups: Groups
) -> None:
    """Segments that would read the same each get one more mark, from the column in which they differ most."""
    for twins in look_alikes([{(mark.column, mark.text) for mark in own} for own in marks]):
        named, members = {mark.column for mark in marks[twins[0]]}, groups.members[:, twins]
        gaps = {name(one): _gap(values, members) for one, values in columns if name(one) not in named}
        best = max(gaps, key=gaps.__getitem__, default=None)
        for mark in every:
            if mark.column == best and mark.segment in twins and gaps[mark.column] >= _WEAKEST:
                marks[mark.segment].append(mark)


def _gap(values: Values, members: Floats) -> float:
    """The most that two groups differ in the share of a level, or of the numbers below some value."""
    seen = ~np.isnan(values.floats)
    codes = np.unique(values.along[seen], return_inverse=True)[1]
    shares = np.array([np.bincount(codes, own) / max(own.sum(), 1e-12) for own in members[seen].T])
    return float(np.ptp(shares.cumsum(axis=1) if values.levels is None else shares, axis=0).max(initial=0))


def _describe(column: Hashable, values: Values, groups: Groups) -> tuple[Panel, list[Mark]]:
    seen = np.flatnonzero(~np.isnan(values.floats))
    rows = seen[np.argsort(values.along[seen], kind="stable")]
    members = groups.members[rows]
    # A column that most of a segment lacks says little about it.
    held = members.sum(axis=0) / groups.members.sum(axis=0)
    note = f"{percent(1 - held[-1])} missing" if 1 - held[-1] >= _GAPPY else ""
    if values.levels is None:
        panel = Panel(plain(str(column)), note, _quartiles(values, rows, members, groups))
        marks = _number_marks(name(column), values, rows, members, panel.lines)
    else:
        codes = values.floats[rows].astype(np.int64)
        totals = np.array([np.bincount(codes, own, len(values.levels)) for own in members.T], float)
        key = tuple(Part(name(level), Paint.of(shade)) for level, shade in levels.entries(values))
        panel = Panel(plain(str(column)), note, _bars(values, totals, key, groups), key)
        marks = _level_marks(name(column), values, totals)
    return panel, [replace(mark, strength=mark.strength * held[mark.segment]) for mark in marks]


def _places(members: Floats, shares: list[float]) -> Ints:
    """Where each group's quantiles are among sorted rows: (groups, shares)."""
    below = members.cumsum(axis=0) / members.sum(axis=0)
    return np.array([np.minimum((below < share - 1e-12).sum(axis=0), len(below) - 1) for share in shares]).T


def _quartiles(values: Values, rows: Ints, members: Floats, groups: Groups) -> list[Line]:
    at, empty = rows[_places(members, [0.5, 0.25, 0.75])], ~_enough(members)[:, None]
    along, written = (np.where(empty, np.nan, numbers[at]) for numbers in (values.along, values.floats))
    return ranged(groups.all, along, written, values.text)


def _enough(members: Floats) -> Bools:
    """Which groups have a value. Other segments' rows, each with a sliver of probability, do not make one."""
    return np.asarray(members.sum(axis=0) > 0.5 * members[:, -1][members[:, -1] > 0].min(initial=np.inf))


def _number_marks(
    column: str, values: Values, rows: Ints, members: Floats, lines: list[Line]
) -> Iterator[Mark]:
    along, everyone = values.along[rows], members[:, -1]
    for segment, (low, middle, high) in enumerate(along[_places(members[:, :-1], [0.1, 0.5, 0.9])]):
        own, others = members[:, segment], everyone - members[:, segment]
        if not lines[segment].figure or others.sum() <= 0:
            continue
        inside, side = (along >= low) & (along <= high), np.sign(middle - along)
        strength = inside @ own / own.sum() - inside @ others / others.sum()
        lean = (side @ others / others.sum() - side @ own / own.sum()) / 2
        word = "middling" if abs(lean) < _LOPSIDED else "high" if lean > 0 else "low"
        text, overall = f"{word}, typically {lines[segment].figure}", lines[-1].figure
        plain_numbers = not is_time(values.column) and np.array_equal(along, values.floats[rows])
        if low == high and lines[segment].figure == overall:
            shares = [_percent(inside @ weights / weights.sum()) for weights in (own, everyone)]
            text, overall = f"{overall} for {shares[0]}", shares[1]
        elif word != "middling" and lines[segment].figure == overall and plain_numbers:  # as where most are 0
            means = [values.text(along @ weights / weights.sum()) for weights in (own, everyone)]
            text, overall = f"{word}, on average {means[0]}", means[1]
        yield Mark(segment, float(strength), column, text, overall)


def _bars(values: Values, totals: Floats, key: tuple[Part, ...], groups: Groups) -> list[Line]:
    assert values.levels is not None
    if values.ordered:
        pieces = zip(values.levels, levels.shades(values), strict=True)
        key = tuple(Part(name(level), Paint.of(shade)) for level, shade in pieces)
    shares = levels.pooled(values, totals) / totals.sum(axis=1, keepdims=True)
    return [
        Line(
            group,
            parts=tuple(Part(*part[:2], share) for part, share in zip(key, own, strict=True) if share > 0),
        )
        for group, own in zip(groups.all, shares.tolist(), strict=True)
    ]


def _level_marks(column: str, values: Values, totals: Floats) -> Iterator[Mark]:
    assert values.levels is not None
    shares, others = totals / totals.sum(axis=1, keepdims=True), totals[-1] - totals[:-1]
    for segment, excess in enumerate(shares[:-1] - others / others.sum(axis=1, keepdims=True)):
        if np.isfinite(excess).all():
            level = int(excess.argmax())
            text = f"{name(values.levels[level])} for {_percent(shares[segment, level])}"
            yield Mark(segment, float(excess[level]), column, text, _percent(shares[-1, level]))


def _percent(share: float) -> str:
    return percent(round(float(share), 6))
