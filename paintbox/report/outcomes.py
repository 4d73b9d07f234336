"""Which columns are outcomes, and each one's figures by segment."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paintbox.core.summaries.wording import counted, listed, name, percent, plain
from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.plots.columns import Values
from paintbox.report.groups import Groups
from paintbox.report.panels import Panel, ranged
from paintbox.samplers.arrays import Floats
from paintbox.tables.encoded import IGNORED, check_known
from paintbox.tables.guess import IDENTIFIER_NAME, guess

_UNASKED = 12  # outcomes shown by default
_LEVELS = 6  # of one outcome
_BRIEF, _NOTABLE = 3, 0.1  # levels named in a segment's brief, and their least share


class Outcome(NamedTuple):
    heading: str
    briefs: list[list[str]]  # a few words for each group
    panels: list[Panel]
    notes: list[str]


class Outcomes(NamedTuple):
    shown: list[Outcome]
    passed_over: str


def outcomes(fit: CrossCatFit, groups: Groups, asked: object, weights: object) -> Outcomes:
    """Those `asked` for; or else the ignored columns, less the weights and those that cannot be compared."""
    frame = fit.table
    if asked is not None:
        return Outcomes([_outcome(fit, frame[column], groups) for column in _names(asked, frame)], "")
    shown: list[Outcome] = []
    passed = []
    for column in (column for column, reason in fit.set_aside.items() if reason == IGNORED):
        if weights is not None and _holds(frame[column], groups.weights):
            continue
        try:
            if len(shown) < _UNASKED and _measures_something(frame[column]):
                shown.append(_outcome(fit, frame[column], groups))
                continue
        except DataError:  # such as times, or too many levels
            pass
        passed.append(name(column))
    return Outcomes(shown, f"Ignored by the model, and not compared: {listed(passed)}." if passed else "")


def _names(asked: object, frame: pd.DataFrame) -> list[Hashable]:
    if isinstance(asked, str):
        asked = [asked]
    tabular = isinstance(asked, pd.Series | pd.DataFrame | Mapping)
    names = list(asked) if isinstance(asked, Iterable) and not tabular else None
    if names is None or not all(map(pd.api.types.is_hashable, names)):
        raise TypeError(
            "outcomes= must list the names of columns in the fitted table, as in outcomes=['churned']. For"
            " other values, use fit.segments().compare(values)."
        )
    check_known(names, frame.columns, "outcomes= names")
    return list(dict.fromkeys(names))


def _holds(column: Column, weights: Floats) -> bool:
    """Whether these are the weights, however they were given and scaled."""
    if column.dtype.kind not in "biuf":
        return False
    values = column.to_numpy(float, na_value=np.nan)
    return bool(0 < values.max() < np.inf and np.allclose(values / values.max(), weights))


def _measures_something(column: Column) -> bool:
    """An identifier of households repeats, so that only its name gives it away."""
    return not IDENTIFIER_NAME.search(str(column.name)) and guess(column).family is not None


def _outcome(fit: CrossCatFit, column: Column, groups: Groups) -> Outcome:
    try:
        found = groups.source.compare(column.name)
    except DataError as error:
        raise DataError(f"outcomes= names {column.name!r}, which cannot be compared. {error}") from None
    title, seen = plain(str(column.name)), column.notna().to_numpy()
    notes = [f"{title} is missing in {counted(int((~seen).sum()), 'row')}, which are left out."] * (
        not seen.all()
    )
    if column.name not in fit.set_aside:
        notes.append(f"{title} helped to make the segments, so they differ in it by construction.")
    column, weights = column[seen], groups.weights[seen]
    if "mean" in found:
        return _of_numbers(title, column.infer_objects(), weights, found, groups, notes)
    return _of_levels(title, column, weights, found, groups, notes)


def _of_numbers(
    title: str, column: Column, weights: Floats, found: pd.DataFrame, groups: Groups, notes: list[str]
) -> Outcome:
    numbers = column.to_numpy(float)
    figures = _figures(
        found[["mean", "lower", "upper"]].to_numpy(), np.average(numbers, weights=weights), groups
    )
    if np.isin(numbers, (0, 1)).all():
        panel = _shares(f"{title}: {'true' if column.dtype.kind == 'b' else 1}", figures, groups)
    else:
        text = Values(column, numbers, numbers, None).text
        panel = Panel(f"{title}: average", "", ranged(groups.all, figures, figures, text))
    return _of_one_figure(panel, notes)


def _of_levels(
    title: str, column: Column, weights: Floats, found: pd.DataFrame, groups: Groups, notes: list[str]
) -> Outcome:
    figures = found[["share", "lower", "upper"]].to_numpy().reshape(groups.count, -1, 3)
    levels: list[Any] = found.index.get_level_values("level")[: figures.shape[1]].tolist()
    by_value = pd.Series(weights).groupby(column.to_numpy(object), sort=False)
    totals, rows = by_value.sum().to_dict(), by_value.size().to_dict()
    overall = np.array([totals[level] for level in levels]) / weights.sum()
    by_level = np.array([_figures(figures[:, at], share, groups) for at, share in enumerate(overall)])

    def panel(at: int) -> Panel:
        return _shares(f"{title}: {name(levels[at])}", by_level[at], groups)

    if len(levels) <= 2:  # one level tells all, and the rarer is usually the event
        return _of_one_figure(panel(levels.index(min(levels[::-1], key=lambda level: rows[level]))), notes)
    briefs = [
        [
            f"{name(levels[at])} {percent(round(shares[at], 6))}"
            for place, at in enumerate(np.argsort(-shares, kind="stable")[:_BRIEF])
            if shares[at] >= (_NOTABLE if place else 0)
        ]
        for shares in by_level[:, :, 0].T
    ]
    if len(levels) > _LEVELS:
        notes = [*notes, f"{title} has {len(levels)} levels, of which the {_LEVELS} commonest are shown."]
    commonest = np.sort(np.argsort(-overall, kind="stable")[:_LEVELS])
    return Outcome(title, briefs, [panel(at) for at in commonest.tolist()], notes)


def _of_one_figure(panel: Panel, notes: list[str]) -> Outcome:
    return Outcome(
        panel.title, [[line.figure] if line.figure else [] for line in panel.lines], [panel], notes
    )


def _figures(by_segment: Floats, overall: float, groups: Groups) -> Floats:
    """(groups, 3). The whole table has an interval only where it is the one segment."""
    if not groups.segments:
        return by_segment
    return np.vstack([by_segment[: len(groups.segments)], [overall] * 3])


def _shares(title: str, figures: Floats, groups: Groups) -> Panel:
    rare = np.nan_to_num(figures[:, 0]).max() < 0.1
    return Panel(title, "", ranged(groups.all, figures, figures, partial(_share, rare), bars=True), bars=True)


def _share(rare: bool, share: float) -> str:
    return f"{share:.1%}" if rare else percent(round(share, 6))
