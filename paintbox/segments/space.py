"""Rows of any types as points in a few dimensions, where distances and gaps can be measured.

A cell that is a step of a scale, a level or a count is a point with a *blur*: a variance just wide enough that
no one column's steps look like gaps. Several columns that step together still do.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, special

from paintbox.samplers.arrays import Bools, Cells, Floats, Ints
from paintbox.segments.links import Links
from paintbox.tables import EncodedTable

_OWN, _OTHERS = 30, 10  # principal components kept, of the view's columns and of the rest
_LEVELS = 20  # the commonest of a category
_INDICATORS = 1_000  # for all categories together, unless each has only two
_LEVEL_BLUR = 0.28  # leaves two levels as far apart as the two halves of a normal
_NOISE = 0.02  # the least share of a column that the others are taken not to predict
_REFILLS = 3
_STEPS = 12
_CHUNK_CELLS = 1 << 21
_CACHED_CELLS, _FEWEST_FILLED = (
    1 << 14,
    64,
)  # filled at once, so that all the steps work in the processor's cache


@dataclass(frozen=True)
class Cloud:
    """Some rows as points. Each stands for `weights` rows of the table."""

    points: Floats  # (rows, dimensions)
    weights: Floats
    axes: Floats  # (features, dimensions)
    blurred: Bools  # (features,)
    blurs: Floats  # (rows, blurred features)
    blur: Floats  # (dimensions, dimensions): that of an average row
    overlapping: bool = (
        False  # whether groups shade into each other as a rule, as topics do, and so need no gaps
    )
    links: Links | None = None


class Space:
    """The map from a table's rows to points, made from a weighted sample of them.

    The columns outside the view add a few dimensions, since they may show what a correlation hides.
    """

    def __init__(self, table: EncodedTable, columns: Ints, rows: Ints, weights: Floats) -> None:
        self._table = table
        self._levels = _common_levels(table, rows)
        values, blurs, owners = self._features(table.cells[:, rows])
        seen = ~np.isnan(values)
        shares = weights[:, None] * seen / np.maximum(weights @ seen, 1e-300)
        self._centre = (shares * np.nan_to_num(values)).sum(axis=0)
        spread = (shares * (np.nan_to_num(values - self._centre) ** 2 + blurs)).sum(axis=0)
        self._scale = np.sqrt(np.where(spread > 0, spread, 1.0))
        values, blurs = (values - self._centre) / self._scale, blurs / self._scale**2

        own, root = np.isin(owners, columns), np.sqrt(weights / weights.sum())[:, None]
        filled = np.nan_to_num(values)
        self._loadings, self._noise = np.zeros((len(own), 0)), 1.0
        for _ in range(0 if seen.all() else _REFILLS):
            axes, variances = principal_axes(root * filled, _OWN + _OTHERS)
            self._loadings = axes * np.sqrt(variances)
            self._noise = max(_NOISE, 1 - float(variances.sum()) / len(own))
            filled = self._fill(values)
        parts = []
        for part, most in ((own, _OWN), (~own, _OTHERS)):
            if part.any():
                axes = principal_axes(root * filled[:, part], most)[0]
                parts.append(np.zeros((len(own), axes.shape[1])))
                parts[-1][part] = axes
        self._axes: Floats = np.hstack(parts)

        blurred = blurs.any(axis=0)
        blurs, axes = blurs[:, blurred], self._axes[blurred]
        blur = (axes.T * np.average(blurs, axis=0, weights=weights)) @ axes
        in_view = itertools.compress(table.primitives, np.isin(table.primitive_columns, columns))
        overlapping = any(primitive._overlaps for primitive in in_view)
        self.cloud = Cloud(filled @ self._axes, weights, self._axes, blurred, blurs, blur, overlapping)
        self.own_dimensions = parts[0].shape[1]
        # A row that lacks most of the view would sit between the groups, and fill their gap.
        observed = seen[:, own].mean(axis=1)
        self.informed: Bools = observed >= np.median(observed) / 2
        self._values, self._owners = filled[:, own], owners[own]

    def chunks(self) -> Iterator[tuple[slice, Floats]]:
        """All the table's rows as points, a few at a time."""
        count, step = len(self._table.frame), max(1, _CHUNK_CELLS // len(self._centre))
        for start in range(0, count, step):
            yield slice(start, start + step), self.points(self._table.cells[:, start : start + step])

    def points(self, cells: Cells | Floats) -> Floats:
        """Of any rows, from their cells: (sources, rows)."""
        return self._fill((self._features(cells)[0] - self._centre) / self._scale) @ self._axes

    def explained(self, labels: Ints) -> float:
        """The share of each column's variance that lies between these groups of the sample, summed over the view."""
        member = (labels == np.unique(labels)[:, None]) * self.cloud.weights
        between = ((member @ self._values) ** 2 / member.sum(axis=1)[:, None]).sum(axis=0) / member.sum()
        best = np.zeros(len(self._table.columns))
        np.maximum.at(best, self._owners, between)
        return float(best.sum())

    def _fill(self, values: Floats) -> Floats:
        """Missing cells at their means given the row's others."""
        missing = np.isnan(values)
        filled, gappy = np.where(missing, 0.0, values), np.flatnonzero(missing.any(axis=1))
        step = max(_FEWEST_FILLED, _CACHED_CELLS // values.shape[1])
        for start in range(0, len(gappy), step):
            rows = gappy[start : start + step]
            filled[rows] += missing[rows] * predicted(
                filled[rows], 1.0 - missing[rows], self._loadings, self._noise
            )
        return filled

    def _features(self, rows: Cells | Floats) -> tuple[Floats, Floats, Ints]:
        """Values and their blurs, each (rows, features), and each feature's column."""
        table, values, blurs = self._table, [], []
        for number, (primitive, first) in enumerate(
            zip(table.primitives, table.primitive_sources, strict=True)
        ):
            cells = rows[first : first + primitive.sources].astype(np.float64)
            if primitive._has_levels:
                value = np.where(np.isnan(cells), np.nan, cells == self._levels[number][:, None])
                blur = np.full(value.shape, _LEVEL_BLUR)
            elif primitive.sources == 2:
                value, blur = binned(cells[:1], cells[1:])
            else:
                value, blur = primitive._blurred(cells)
            values.append(value)
            blurs.append(np.nan_to_num(blur))
        owners = np.repeat(table.primitive_columns, [len(value) for value in values])
        return np.vstack(values).T, np.vstack(blurs).T, owners


def predicted(values: Floats, seen: Floats, loadings: Floats, ridges: Floats | float) -> Floats:
    """The part of each cell that its row's factors give, which conjugate gradients find from those seen."""
    residual = values @ loadings
    factors, direction, size = np.zeros_like(residual), residual, _dots(residual, residual)
    for _ in range(min(_STEPS, loadings.shape[1])):
        image = (seen * (direction @ loadings.T)) @ loadings + ridges * direction
        step = size / (_dots(direction, image) + 1e-30)
        factors, residual = factors + step * direction, residual - step * image
        size, before = _dots(residual, residual), size
        direction = residual + size / (before + 1e-30) * direction
    return np.asarray(factors @ loadings.T)


def _dots(first: Floats, second: Floats) -> Floats:
    """Row by row, as a column."""
    return np.asarray(np.einsum("ij,ij->i", first, second)[:, None])


def _common_levels(table: EncodedTable, rows: Ints) -> dict[int, Ints]:
    numbers = [n for n, primitive in enumerate(table.primitives) if primitive._has_levels]
    most, levels = min(_LEVELS, max(2, _INDICATORS // max(1, len(numbers)))), {}
    for number in numbers:
        codes = table.cells[table.primitive_sources[number], rows]
        counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=1)
        levels[number] = np.argsort(-counts, kind="stable")[: min(most, max(1, np.count_nonzero(counts)))]
    return levels


def binned(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The mean of a standard normal in each bin, and a blur that joins the bin to its neighbours."""
    closed = np.isfinite(low) & np.isfinite(high)
    with np.errstate(invalid="ignore"):
        edge, outward = np.where(np.isfinite(low), low, -high), np.where(np.isfinite(low), 1.0, -1.0)
        edge = np.clip(edge, -30, 30)
        tail = np.sqrt(2 / np.pi) / special.erfcx(edge / np.sqrt(2))
        value = np.where(closed, (low + high) / 2, outward * tail)
        return value, np.where(closed, (high - low) ** 2 / 6, 1 + edge * tail - tail**2)


def principal_axes(values: Any, most: int, rounds: int = 3) -> tuple[Floats, Floats]:
    """The leading axes, (features, components), and the sum of squares along each. The values may be sparse."""
    basis = np.eye(values.shape[1], min(values.shape[1], 3 * most))
    wide = (
        3 * most < values.shape[0] < values.shape[1]
    )  # and then it is cheaper to orthogonalise among the rows
    if values.shape[1] > 3 * most:  # a few rounds of subspace iteration keep the cost linear in the features
        basis = np.random.default_rng(0).standard_normal(basis.shape)
        for _ in range(rounds):
            basis = values.T @ np.linalg.qr(values @ basis)[0] if wide else _span(values.T @ (values @ basis))
        basis = _span(basis) if wide else basis
    reduced = values @ basis
    variances, axes = np.linalg.eigh(reduced.T @ reduced)
    return basis @ axes[:, ::-1][:, :most], np.maximum(variances[::-1][:most], 0)


def _span(vectors: Floats) -> Floats:
    """Orthonormal columns, in a third of the memory that NumPy's would take."""
    return np.asarray(linalg.qr(np.asfortranarray(vectors), overwrite_a=True, mode="economic")[0])
