"""Many numeric columns, as a few components that stand for them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from paintbox.families import Real
from paintbox.families.primitives import NormalPrimitive, Primitive
from paintbox.families.real import RealEncoding
from paintbox.models.multiview.lens.effects import slopes
from paintbox.priors import LogUniform, Normal
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.segments.space import predicted, principal_axes
from paintbox.tables.sources import Words

WIDE_SOURCE = 30  # numeric columns, beyond which a source is summarised
_SAMPLE = 5_000  # rows that give the axes
_CHUNK_CELLS = 1 << 22
_ALIKE = 5.0  # columns whose spreads differ by less are taken to share a unit
_FARTHEST = 8.0  # standard deviations, so that one wild cell makes no component
_FEWEST_SEEN = 10  # cells of a wide block, or the row lacks it
_ROWS_AN_AXIS = 10  # with fewer, the fitted rows lie much nearer to the axes than new ones do
_RANKS = (1, 2, 3, 4, 6, 8, 12, 16, 22, 30, 30)
TOPICS, _MOST_TOPICS, _ELBOW = 12, 40, 1.3
_ONE_SPREAD = 1e4  # a shape under which clusters share their variance


@dataclass(frozen=True, eq=False)
class Block:
    """Components are ``features @ turn - offset``, in standard units; and features lie along the `basis`."""

    name: str
    columns: "pd.Index[Any]"
    documents: bool
    centre: Floats  # (columns,)
    weights: Floats  # (columns,)
    basis: Floats  # (columns, features)
    trend: Floats  # (features,): what they gain with the logarithm of a document's length
    turn: Floats  # (features, components)
    offset: Floats  # (components,)
    floors: Floats  # (components,): the least variance within a cluster
    units: Ints  # (components,): those of a unit share a view
    owners: Ints  # (columns,): the unit whose view a column is said to be in
    ridges: Floats = field(
        default_factory=lambda: np.zeros(0)
    )  # noise over signal, of the features that fill gaps
    rows: int = 0  # from which the components were found
    noise: float = 0.0  # the variance that a direction must pass to be worth a component

    def features(self, frame: pd.DataFrame, words: Words | None) -> Floats:
        """Shape (rows, features), with NaN for a row that lacks the block."""
        if words is not None and self.columns[0] in words.names:
            return self._of_documents(words.take(self.columns))
        step = max(1, _CHUNK_CELLS // len(self.columns))
        parts = (
            numbers(frame[start : start + step], self.columns) for start in range(0, max(1, len(frame)), step)
        )
        return np.vstack(
            [self._of_documents(as_sparse(one)) if self.documents else self._of_numbers(one) for one in parts]
        )

    def components(self, frame: pd.DataFrame, words: Words | None) -> Floats:
        return np.asarray(self.features(frame, words) @ self.turn - self.offset)

    def misfits(self, frame: pd.DataFrame) -> Floats:
        """For numbers: each row's mean squared distance from the leading features, in the cells that it has."""
        values = numbers(frame, self.columns)
        seen, rank = ~np.isnan(values), min(len(self.ridges), self.rows // _ROWS_AN_AXIS)
        values = _standard(values, self.centre, self.weights)
        errors = values - predicted(values, 1.0 * seen, self.basis[:, :rank], self.ridges[:rank])
        return np.asarray((seen * errors**2).sum(axis=1) / np.maximum(seen.sum(axis=1), _FEWEST_SEEN))

    @property
    def encodings(self) -> list["ComponentEncoding"]:
        return encodings(self.floors, self.documents, self.rows)

    def _of_documents(self, counts: Any) -> Floats:
        """Directions alone, less their trend, so that a document's length does not place it."""
        points = weighted(counts, self.weights) @ self.basis
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        return np.asarray(points / np.where(lengths > 0, lengths, np.nan) - _log_lengths(counts) * self.trend)

    def _of_numbers(self, values: Floats) -> Floats:
        """A missing cell takes the value that the row's features give it."""
        missing = np.isnan(values)
        values = _standard(values, self.centre, self.weights)
        gappy, leading = missing.any(axis=1), self.basis[:, : len(self.ridges)]
        values[gappy] += missing[gappy] * predicted(values[gappy], 1.0 - missing[gappy], leading, self.ridges)
        return np.where(too_few(missing)[:, None], np.nan, values @ self.basis)


def too_few(missing: Bools) -> Bools:
    """The rows that are taken to lack a block."""
    return np.asarray((~missing).sum(axis=1) < min(_FEWEST_SEEN, missing.shape[1] / 5))


def numbers(frame: pd.DataFrame, columns: "pd.Index[Any]") -> Floats:
    return np.asarray(frame.reindex(columns=columns).to_numpy(np.float64, na_value=np.nan))


def weighted(counts: Any, weights: Floats) -> Any:
    """Damped counts times each word's weight, in rows of length 1."""
    from scipy import sparse

    found = counts.astype(np.float64)
    found.data = np.sign(found.data) * np.log1p(np.abs(found.data)) * weights[found.indices]
    return sparse.diags_array(1 / np.maximum(np.sqrt(found.power(2).sum(axis=1)), 1e-300)) @ found


def rarities(counts: Any) -> Floats:
    """Inverse document frequencies. A word of only one document ties it to no other, and gets 0."""
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.asarray(np.log((1 + counts.shape[0]) / np.maximum(holders, 1)) * (holders > 1))


def of_documents(sources: "list[tuple[str, pd.Index[Any], Any]]", added: int) -> list[Block]:
    """Blocks with no components yet, from each source's name, columns and counts. Their features are found jointly.

    There are a dozen, or as many as stand clear of the rest; one for what all documents share; and `added` more.
    """
    from scipy import sparse

    weights = [rarities(counts) for _, _, counts in sources]
    joined = sparse.hstack([weighted(one[2], own) for one, own in zip(sources, weights, strict=True)], "csr")
    basis, squares = principal_axes(joined, _MOST_TOPICS + 1 + added, rounds=8)
    clear = np.flatnonzero(squares[:-1] > _ELBOW * squares[1:] + 1e-9)
    kept = basis[:, : max(TOPICS + 1 + added, clear.max(initial=0) + 1)]
    found = []
    for (name, columns, counts), own in zip(sources, weights, strict=True):
        part, kept = kept[: len(own)].copy(), kept[len(own) :]
        block = _without_components(name, columns, True, np.zeros(len(own)), own, part)
        points, lengths = block._of_documents(counts), _log_lengths(counts)
        seen = ~np.isnan(points[:, 0])
        found.append(replace(block, trend=slopes(points[seen], lengths[seen])[0]) if seen.any() else block)
    return found


def _log_lengths(counts: Any) -> Floats:
    return np.asarray(np.log1p(abs(counts).sum(axis=1)))[:, None]


def of_numbers(name: str, frame: pd.DataFrame, features: int, *, one_unit: bool) -> Block:
    """A block with no components yet, whose columns have a total variance of 1."""
    held = np.flatnonzero(frame.notna().any(axis=1))
    values = numbers(frame.iloc[np.random.default_rng(0).permutation(held)[:_SAMPLE]], frame.columns)
    counts = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    centre = np.nansum(values, axis=0) / counts
    spreads = np.sqrt(np.nansum((values - centre) ** 2, axis=0) / counts)
    low, high = np.quantile(spreads, [0.25, 0.95])
    alike = one_unit or (high < _ALIKE * low and spreads.max() < _ALIKE * high)
    weights = np.ones(len(spreads)) if alike else 1 / np.where(spreads > 0, spreads, np.inf)
    weights = weights / np.linalg.norm(weights * spreads)
    standard, missing, rng = _standard(values, centre, weights), np.isnan(values), np.random.default_rng(0)
    filled, rows = standard, len(values)
    # Axes of a table with means in its gaps would follow the gaps. So those are drawn, under more and more axes.
    for rank in [*_RANKS * bool(missing.any()), _RANKS[-1]]:
        basis, squares = principal_axes(filled, features)
        variances, total = squares / rows + 1e-12, float((filled**2).sum() / rows)
        edge = _noise_edge(variances, total, *values.shape)
        rank = max(1, min(rank, len(weights) // 2, int(np.count_nonzero(variances > edge))))
        level = max(total - variances[:rank].sum(), 1e-3 * total) / max(1, len(weights) - rank)
        ridges = level / np.maximum(variances[:rank] - level, 0.1 * level)
        if missing.any():
            means = predicted(standard, 1.0 - missing, basis[:, :rank], ridges)
            spreads = np.sqrt((((standard - means) * ~missing) ** 2).sum(axis=0) / counts)
            filled = standard + missing * rng.normal(means, spreads)
    block = _without_components(name, frame.columns, False, centre, weights, basis)
    return replace(block, ridges=ridges, noise=edge * (len(weights) > WIDE_SOURCE))


def _noise_edge(variances: Floats, total: float, rows: int, columns: int) -> float:
    """The most variance that a direction of pure noise would have (Marchenko and Pastur 1967); 0 if all have more."""
    spent = np.arange(min(len(variances), columns // 2, rows // 2))
    level = (total - variances.cumsum() + variances)[spent] / (columns - spent) * rows / (rows - spent)
    edges = level * (1 + np.sqrt(columns / rows)) ** 2
    return float(next(iter(edges[variances[spent] < edges]), 0.0))


def with_components(
    block: Block, points: Floats, turns: list[Floats], floors: list[float], owners: Ints
) -> Block:
    """A unit for each turn, whose floor is in the features' own units. `points` are those, less known effects."""
    turn, widths = np.hstack(turns), [one.shape[1] for one in turns]
    variances = np.maximum(np.nanvar(points @ turn, axis=0), 1e-12)
    turn = turn / np.sqrt(variances)
    return replace(
        block,
        turn=turn,
        offset=np.nanmean(points @ turn, axis=0),
        floors=standard_floors(np.repeat(floors, widths), variances),
        units=np.repeat(np.arange(len(turns)), widths),
        owners=owners,
        rows=int(np.count_nonzero(~np.isnan(points[:, 0]))),
    )


def standard_floors(floors: Floats | float, variances: Floats) -> Floats:
    """Never so low that a trace of another view's groups would show; nor past the top of a variance's prior."""
    return np.asarray(np.clip(floors / variances, 0.03, 3.0))


def _without_components(
    name: str, columns: "pd.Index[Any]", documents: bool, centre: Floats, weights: Floats, basis: Floats
) -> Block:
    none, numbered, trend = np.zeros(0), np.zeros(0, np.int64), np.zeros(basis.shape[1])
    return Block(
        name, columns, documents, centre, weights, basis, trend, basis[:0].T, none, none, numbered, numbered
    )


def _standard(values: Floats, centre: Floats, weights: Floats) -> Floats:
    reach = _FARTHEST * max(1, len(centre) ** 0.25) / np.sqrt(len(centre))
    return np.asarray(np.nan_to_num((values - centre) * weights).clip(-reach, reach))


def as_sparse(values: Floats) -> Any:
    from scipy import sparse

    return sparse.csr_array(np.nan_to_num(values))


@dataclass(frozen=True)
class _Component(NormalPrimitive):
    """What the model cannot resolve makes no gap either."""

    blur: float = 0.0

    def _blurred(self, cells: Floats) -> tuple[Floats, Floats]:
        return cells, np.full(cells.shape, self.blur)


class _Topic(_Component):
    _overlaps = True


class ComponentEncoding(RealEncoding):
    """Numbers in standard units, whose clusters share one variance of at least `floor`."""

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        family = self.family
        return (
            _Component(
                family.mean, family.strength, _ONE_SPREAD, LogUniform(self.floor, 4), blur=self.floor / 2
            ),
        )


class TopicEncoding(ComponentEncoding):
    """Topics shade into each other, and a free variance would take them all for one. So it is fixed."""

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        return (_Topic(Normal(0, 1), LogUniform(0.01, 100), _ONE_SPREAD, self.floor, blur=self.floor),)


def encodings(floors: Floats, documents: bool, rows: int) -> list[ComponentEncoding]:
    """A cluster pays for its mean in every component. A few hundred rows could not, so they are asked for less."""
    kind, most = (
        TopicEncoding if documents else ComponentEncoding,
        np.clip(0.02 * (700 / rows) ** 5, 0.02, 3),
    )
    family = Real(strength=LogUniform(1e-5, float(most)))
    return [kind(family=family, dtype="float64", floor=floor) for floor in floors.tolist()]
