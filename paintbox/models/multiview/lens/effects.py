"""What the known columns add to each of the others, on its modelled scale."""

import math

import numpy as np
import pandas as pd
from scipy import special

from paintbox.core.search import k_means
from paintbox.core.summaries.wording import listed
from paintbox.errors import DataWarning, warn
from paintbox.models.multiview import geometry
from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.segments.space import binned, principal_axes
from paintbox.tables import EncodedTable

_ROWS, _PILOT_ROWS = 50_000, 2_000
_GROUPS, _DIMENSIONS = 8, 20
_ROUNDS = 12
_SITES, _ROWS_A_SITE = 50, 20
_RIDGE = (
    0.05  # of a column's variance: without it, a group on each side of a binary column would fit perfectly
)
_TIED = 0.1  # the share of a level's variance that is worth a notice


def effects_of(table: EncodedTable, design: Floats) -> Floats:
    """Regression coefficients, (regressors, primitives); 0 for a primitive that is not normal underneath.

    Rough groups of the rows are regressors too. Otherwise a site that has more of one group would be credited with
    that group's difference, and each group would then lie in a different place at each site.
    """
    effects, rng = np.zeros((design.shape[1], len(table.primitives))), np.random.default_rng(0)
    if not design.shape[1]:
        return effects
    rows = rng.permutation(len(design))[:_ROWS]
    design, cells = design[rows], table.cells[:, rows].astype(np.float64)
    _notice_of_the_rest(table, cells, design)
    bounds = {
        number: cells[[first, first + primitive.sources - 1]]
        for number, (primitive, first) in enumerate(
            zip(table.primitives, table.primitive_sources, strict=True)
        )
        if primitive._takes_factors
    }
    if not bounds:
        return effects
    values = np.nan_to_num([binned(low, high)[0] for low, high in bounds.values()]).T
    regressors = _with_groups(design, _rough_groups(values, design, rng))
    whole = _solver(regressors)
    for number, (low, high) in bounds.items():
        seen = ~np.isnan(low)
        solver = whole if seen.all() else _solver(regressors[seen])
        effects[:, number] = _coefficients(low[seen], high[seen], regressors[seen], solver)[: design.shape[1]]
    return effects


def slopes(values: Floats, design: Floats) -> Floats:
    """As `effects_of`, for exact numbers: (regressors, columns)."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(design))[:_ROWS]
    values, design = values[rows], design[rows] - design.mean(axis=0)
    return (_solver(_with_groups(design, _rough_groups(values, design, rng))) @ values)[: design.shape[1]]


def shifted(table: EncodedTable, cells: Cells | Floats, design: Floats, effects: Floats) -> Floats:
    """These cells of the table's columns, less the effects. An interval's two ends move together."""
    sources = [primitive.sources for primitive in table.primitives]
    return np.asarray(cells - np.repeat(effects, sources, axis=1).T @ design.T)


def _with_groups(design: Floats, labels: Ints) -> Floats:
    return np.column_stack([design, labels[:, None] == np.arange(labels.max() + 1)])


def _solver(regressors: Floats) -> Floats:
    """Indicators add up to one, so some combinations of them are undetermined, and get no weight."""
    return np.asarray(np.linalg.pinv(regressors.T @ regressors, 1e-9, hermitian=True) @ regressors.T)


def _coefficients(low: Floats, high: Floats, regressors: Floats, solver: Floats) -> Floats:
    """Least squares, by EM where a value is only known to lie in a bin. Two bins leave the spread at 1."""
    from scipy import stats

    values, open_ = binned(low, high)[0], low < high
    if not open_.any():
        return np.asarray(solver @ values)
    low, high, two = low[open_], high[open_], bool(np.isinf(high - low).all())
    spread, doubt = 1.0, np.zeros(len(low))
    for _ in range(2 * _ROUNDS):
        fitted = regressors @ (solver @ values)
        spread = (
            1.0 if two else math.sqrt((((values - fitted) ** 2).sum() + doubt.sum()) / len(values) + 1e-6)
        )
        ends = np.clip((np.array([low, high]) - fitted[open_]) / spread, -7, 7) + [[0], [1e-3]]
        mass, heights = np.diff(special.ndtr(ends), axis=0)[0] + 1e-300, stats.norm.pdf(ends)
        offset = np.clip((heights[0] - heights[1]) / mass, *ends)
        doubt = spread**2 * np.clip(1 - np.diff(ends * heights, axis=0)[0] / mass - offset**2, 0, 1)
        values[open_] = np.clip(fitted[open_] + spread * offset, low, high)
    return np.asarray(solver @ values)


def _rough_groups(values: Floats, design: Floats, rng: np.random.Generator) -> Ints:
    """The best by BIC of some mixtures of regressions, with one slope and one covariance.

    A *site* is the rows with one value of every regressor. If there are few, each may have its own shares of the groups.
    """
    left = values - values.mean(axis=0) - design @ (_solver(design) @ values)
    spreads = left.std(axis=0) + 1e-9
    axes = principal_axes(left / spreads, _DIMENSIONS)[0] / spreads[:, None]
    points, first = values @ axes, (left @ axes)[:_PILOT_ROWS]
    sites = pd.util.hash_pandas_object(pd.DataFrame(design), index=False).factorize()[0]
    sites *= sites.max() < min(_SITES, len(first) / _ROWS_A_SITE)
    starts = [np.zeros(len(first), np.int64)]
    for count in range(2, min(_GROUPS, len(first) // (4 * geometry.SMALLEST)) + 1) if first.size else ():
        starts += [k_means(space, count, rng) for space in (first, geometry.whitened(first)) if space.size]
        starts.append(_aligned(points[:_PILOT_ROWS], sites[:_PILOT_ROWS], count, rng))
    found = [
        _refined(points, design, own, labels)
        for labels in starts
        for own in (0 * sites, sites)[: 1 + sites.any()]
    ]
    # k-means would sooner split a site's majority than find its few others, until it has groups to spare.
    while sites.any() and (labels := canonical(found[-1][1][:_PILOT_ROWS])).max() > 1:
        part, own = points[:_PILOT_ROWS], design[:_PILOT_ROWS]
        adjusted = part - own @ (_solver(_with_groups(own, labels)) @ part)[: own.shape[1]]
        within = adjusted - geometry.means(adjusted, labels)[labels]
        fewer = next(geometry.merges(geometry.whitened(adjusted, within), labels))[1]
        found.append(_refined(points, design, sites, fewer))
    return max(found, key=lambda one: one[0])[1]


def _aligned(points: Floats, sites: Ints, count: int, rng: np.random.Generator) -> Ints:
    """The groups of the largest site, with each other site shifted to where it fits them best.

    Where most of a site is one group, the residuals of all such majorities lie together, and pass for one group.
    """
    from scipy.cluster import vq

    largest = points[sites == np.bincount(sites).argmax()]
    labels = k_means(largest, min(count, len(largest)), rng)
    if not sites.any():
        return labels
    centres, labels = geometry.means(largest, labels), np.zeros(len(points), np.int64)
    for site in np.unique(sites):
        own = points[sites == site] - np.median(points[sites == site], axis=0)
        tries = [vq.vq(own + centre, centres) for centre in centres]
        labels[sites == site] = min(tries, key=lambda one: (one[1] ** 2).sum())[0]
    return canonical(labels)


def _refined(points: Floats, design: Floats, sites: Ints, labels: Ints) -> tuple[float, Ints]:
    """A score, and every row's label, from those of the first rows."""
    rows, width = len(labels), design.shape[1]
    for step in range(_ROUNDS + 1):
        regressors, sizes = _with_groups(design[:rows], labels), np.zeros((sites.max() + 1, labels.max() + 1))
        np.add.at(sizes, (sites[:rows], labels), 1)
        shares = np.log((sizes + 0.5) / (sizes + 0.5).sum(axis=1, keepdims=True))
        slopes = _solver(regressors) @ points[:rows]
        errors = points[:rows] - regressors @ slopes
        root = np.linalg.cholesky(errors.T @ errors / rows + _RIDGE * np.eye(points.shape[1]))
        part, whiten = slice(None if step == _ROUNDS else rows), np.linalg.inv(root).T
        left, centres = (points[part] - design[part] @ slopes[:width]) @ whiten, slopes[width:] @ whiten
        labels = canonical(
            (left @ centres.T - (centres**2).sum(axis=1) / 2 + shares[sites[part]]).argmax(axis=1)
        )
    fit = (sizes * shares).sum() - rows * np.log(np.diag(root)).sum()
    parameters = sizes.shape[1] * points.shape[1] + len(sizes) * (sizes.shape[1] - 1)
    return float(fit - parameters * math.log(rows) / 2), labels


def _notice_of_the_rest(table: EncodedTable, cells: Floats, design: Floats) -> None:
    tied, solver = dict[str, None](), _solver(design)
    for primitive, first, column in zip(
        table.primitives, table.primitive_sources, table.primitive_columns, strict=True
    ):
        for values in () if primitive._takes_factors else primitive._as_numbers(cells[first], _GROUPS):
            centred = np.nan_to_num(values - np.nanmean(values))
            by_chance = 3 * design.shape[1] / len(design)
            if centred @ design @ (solver @ centred) > (_TIED + by_chance) * (centred @ centred):
                tied[repr(table.columns.tolist()[column])] = None
    if tied:
        warn(
            f"adjust_for= cannot take its effect out of unordered labels, declared counts or spikes, and it shows in "
            f"{listed(list(tied))}. The views may follow it there: put those columns in ignore= or adjust_for=.",
            DataWarning,
        )
