"""The rows as dots, coloured by segment."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from paintbox.core.summaries.wording import name
from paintbox.plots import fit_details
from paintbox.plots.columns import Values
from paintbox.report.directions import plane
from paintbox.report.groups import Group, Groups
from paintbox.samplers.arrays import Bools, Floats, Ints

_DOTS = 1500
_MARGIN = 0.04
_TAIL, _REACH = 0.02, 0.25  # the frame ends this far beyond the quantiles of the outermost groups
_SHAKE = 0.02  # of the frame
_NAMED, _RELATED = 3, 0.35  # columns that name an axis, and their least correlation with it
_LEVELS = 20


class Map(NamedTuple):
    dots: list[tuple[float, float, Group]]  # from the left and the top, between 0 and 1
    centres: list[tuple[float, float, Group]]
    across: str
    up: str
    notes: list[str]


def maps(groups: Groups, columns: list[tuple[Hashable, Values]], rng: np.random.Generator) -> list[Map]:
    """One of all the segments; and a second, of any that the first leaves on top of one another."""
    rows, cloud = fit_details.points(groups.source)
    labels, strays = groups.labels[rows], groups.source.outliers.to_numpy()[rows]
    strays = strays & np.isin(labels, labels[~strays])
    among, found = groups.segments or groups.all, list[Map]()
    while among:
        places = np.full(groups.count, -1)
        places[[group.number or 0 for group in among]] = range(len(among))
        own = places[labels]
        points, hidden = plane(cloud, np.where(strays, -1, own))
        drawn = rng.permutation(np.flatnonzero(own >= 0))[:_DOTS]  # shuffled, so that no colour lies on top
        found.append(_map(points[drawn], rows[drawn], own[drawn], strays[drawn], among, columns, rng))
        if len(drawn) < (total := int((places[groups.labels] >= 0).sum())):
            uneven = ", with extra from small segments" * bool(np.ptp(cloud.weights[drawn]) > 0.1)
            found[-1].notes.insert(0, f"The dots are a sample of {len(drawn):,} of {total:,} rows{uneven}.")
        among = [among[at] for at in hidden] if len(found) == 1 and len(hidden) < len(among) else []
        if hidden:
            closer = ": the next map looks at them alone" if among else ""
            found[-1].notes.append(f"Some segments overlap here only for lack of a third direction{closer}.")
    return found


def _map(
    points: Floats,
    rows: Ints,
    labels: Ints,
    strays: Bools,
    among: list[Group],
    columns: list[tuple[Hashable, Values]],
    rng: np.random.Generator,
) -> Map:
    notes, meanings = [], ["", ""]
    framed = rng.uniform(0.2, 0.8, (len(points), 2))
    for axis, along in enumerate(points.T):
        sign, meanings[axis] = _meaning(along[~strays], rows[~strays], columns)
        framed[:, axis] = _framed(sign * along, np.where(strays, -1, labels))
    if points.shape[1] < 2:
        notes.append("The rows vary in one direction only, so a dot's height means nothing.")
    elif len(np.unique(framed.round(3), axis=0)) < 0.7 * len(framed):
        notes.append("Dots are shaken a little, since many rows are alike.")
        framed = 0.5 + (1 - 4 * _SHAKE) * (framed - 0.5) + _SHAKE * rng.normal(size=framed.shape).clip(-2, 2)
    if ((framed < 0) | (framed > 1)).any():
        notes.append("A few distant rows are drawn at the edge.")
    x, y = (_MARGIN + (1 - 2 * _MARGIN) * framed.clip(0, 1)).T
    dots = list(zip(x.tolist(), (1 - y).tolist(), (among[label] for label in labels), strict=True))
    centres = [
        (float(np.median(x[labels == at])), 1 - float(np.median(y[labels == at])), group)
        for at, group in enumerate(among)
        if group.number is not None and at in labels
    ]
    return Map(dots, centres, meanings[0], meanings[1], notes)


def _framed(along: Floats, labels: Ints) -> Floats:
    """From 0 to 1, but for rows so distant that they would squeeze the rest together."""
    ends = [np.quantile(along[labels == at], [_TAIL, 1 - _TAIL]) for at in np.unique(labels[labels >= 0])]
    reach = _REACH * np.ptp(ends) or np.inf
    low, high = max(along.min(), np.min(ends) - reach), min(along.max(), np.max(ends) + reach)
    return np.asarray((along - low) / (high - low)) if high > low else np.full(len(along), 0.5)


def _meaning(along: Floats, rows: Ints, columns: list[tuple[Hashable, Values]]) -> tuple[float, str]:
    """The sign under which an axis rises with its closest column, and what is found further along it."""
    found: list[tuple[Hashable, Values, Floats]] = []
    for column, values in columns:
        seen = ~np.isnan(values.floats[rows])
        if values.levels is None or values.ordered:
            scores = values.ranks()[rows[seen], None]
        else:
            scores = (values.floats[rows[seen], None] == np.arange(min(len(values.levels), _LEVELS))) * 1.0
        if seen.sum() > 2:
            scores, own = scores - scores.mean(axis=0), along[seen] - along[seen].mean()
            sizes = np.linalg.norm(scores, axis=0) * np.linalg.norm(own)
            found.append((column, values, own @ scores / np.maximum(sizes, 1e-9)))
    found.sort(key=lambda one: -round(float(np.abs(one[2]).max()), 9))
    closest = found[0][2] if found else np.ones(1)
    sign, words = float(np.sign(closest[np.abs(closest).round(9).argmax()])) or 1.0, []
    for column, values, correlations in found[:_NAMED]:
        signed = sign * correlations
        if np.abs(signed).max() < _RELATED:
            break
        if values.levels is None or values.ordered:
            words.append(f"{'higher' if signed[0] > 0 else 'lower'} {name(column)}")
        elif signed.max() >= _RELATED:
            words.append(f"{name(column)} is {name(values.levels[int(signed.argmax())])}")
        else:
            words.append(f"{name(column)} is not {name(values.levels[int(signed.argmin())])}")
    return sign, "; ".join(words) or "a blend of many columns"
