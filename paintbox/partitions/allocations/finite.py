"""Allocations of a fixed list of features: independent ones, and the general paintbox of overlapping sets."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.special import betaln, gammaln, xlog1py, xlogy

from paintbox.options import Seed, generator
from paintbox.partitions.allocations.base import AllocationLaw, check_width, log_arrangements
from paintbox.priors import Beta, Prior, check_number, draw
from paintbox.samplers.arrays import Bools, Floats, Ints

MOST_STATES = 1 << 20
MOST_ARRANGEMENTS = 50_000
MOST_NESTED = 12  # the last of this many independent sets has 2**11 intervals
_CHUNK_CELLS = 1 << 22

Intervals = tuple[tuple[float, float], ...]


@dataclass(frozen=True, init=False)
class FeatureFrequencies(AllocationLaw):
    """A frequency model: each item has feature k with probability q_k, independently of all else.

    A matrix of N items whose columns hold m_1, m_2, ... ones has probability
    prod_k E[q_k**m_k (1 - q_k)**(N - m_k)]. The EFPF sums this over which feature is which.

    Parameters
    ----------
    frequencies : sequence of float or Beta
        Each q_k, in [0, 1], or its prior. They need not sum to 1.

    Examples
    --------
    >>> model = FeatureFrequencies([0.5, 0.2])
    >>> round(math.exp(model.logpmf([[1, 0], [1, 1]])), 4)
    0.04
    >>> round(math.exp(model.log_efpf([2, 1], items=2)), 4)
    0.025
    """

    frequencies: tuple[float | Beta, ...]

    def __init__(self, frequencies: Iterable[float | Beta]) -> None:
        checked = []
        for feature, value in enumerate(_listed("frequencies", frequencies, "[0.5, 0.2]")):
            name = f"The frequency of feature {feature}"
            if isinstance(value, Prior) and not isinstance(value, Beta):
                raise TypeError(f"{name} must be a number or a pb.priors.Beta, not {value}.")
            checked.append(value if isinstance(value, Beta) else _check_unit(name, value))
        object.__setattr__(self, "frequencies", tuple(checked))

    def paintbox(self, *, seed: Seed = None) -> "FeaturePaintbox":
        """Draw the feature paintbox: set k takes the share q_k of every cell that the earlier sets cut."""
        if len(self.frequencies) > MOST_NESTED:
            raise ValueError(
                f"Each feature doubles the paintbox's intervals, so it is built for at most {MOST_NESTED} "
                f"features, not {len(self.frequencies)}. Sampling and scoring do not need it."
            )
        rng, edges, sets = generator(seed), np.array([0.0, 1.0]), []
        for frequency in self.frequencies:
            cuts = np.minimum(edges[:-1] + draw(frequency, rng) * np.diff(edges), edges[1:])
            sets.append(list(zip(edges[:-1], cuts, strict=True)))
            edges = np.union1d(edges, cuts)
        return FeaturePaintbox(sets)

    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Bools:
        matrices = np.empty((size, items, len(self.frequencies)), dtype=bool)
        for feature, frequency in enumerate(self.frequencies):
            chance = frequency.sample((size, 1), seed=rng) if isinstance(frequency, Beta) else frequency
            matrices[:, :, feature] = rng.random((size, items)) < chance
        return matrices

    def _log_given(self, matrices: Bools) -> Floats:
        check_width(matrices, len(self.frequencies))
        columns = zip(self.frequencies, matrices.sum(axis=1).T, strict=True)
        return np.asarray(
            np.sum([_log_column(q, counts, matrices.shape[1]) for q, counts in columns], axis=0)
        )

    def _log_efpf(self, counts: Ints, items: int) -> float:
        if len(counts) > len(self.frequencies):
            return -math.inf
        sizes, repeats = np.unique(counts, return_counts=True)
        shape = (repeats + 1).tolist()
        if math.prod(shape) > MOST_STATES:
            raise ValueError(
                f"{len(counts)} features with {len(sizes)} different counts can be matched to the "
                "frequencies in too many ways to sum. Score the matrix, with order='given'."
            )
        # table[r] sums the ways in which the frequencies so far explain r[c] features of the c-th size.
        table = np.full(shape, -np.inf)
        table.flat[0] = 0.0
        for frequency in self.frequencies:
            unseen, *seen = _log_column(frequency, np.append(0, sizes), items)
            before, table = table, table + unseen
            for axis, score in enumerate(seen):
                more = np.moveaxis(table, axis, 0)[1:]
                np.logaddexp(more, np.moveaxis(before, axis, 0)[:-1] + score, out=more)
        return float(table.flat[-1] + gammaln(repeats + 1).sum() - math.lgamma(len(counts) + 1))


@dataclass(frozen=True, init=False)
class FeaturePaintbox(AllocationLaw):
    """Subsets C_k of [0, 1) that may overlap. An item draws a uniform point, and has feature k if it is in C_k.

    A row's probability is the length on which exactly its sets overlap. There is an EFPF only if the sets
    are independent, which makes this a frequency model.

    Parameters
    ----------
    sets : sequence
        For each feature, an interval ``(start, stop)`` or a list of them.

    Examples
    --------
    >>> box = FeaturePaintbox([(0.0, 0.5), [(0.1, 0.5), (0.9, 1.0)]])
    >>> box.frequencies.tolist(), box.independent
    ([0.5, 0.5], False)
    >>> round(math.exp(box.logpmf([[1, 1], [0, 1]])), 4)
    0.04
    """

    sets: tuple[Intervals, ...]

    def __init__(self, sets: Iterable[Sequence[float] | Sequence[Sequence[float]]]) -> None:
        listed = _listed("sets", sets, "[(0.0, 0.5), (0.3, 0.9)]")
        object.__setattr__(self, "sets", tuple(_union(*numbered) for numbered in enumerate(listed)))

    @property
    def frequencies(self) -> Floats:
        """The length of each set."""
        return np.array([math.fsum(stop - start for start, stop in intervals) for intervals in self.sets])

    @property
    def independent(self) -> bool:
        """Whether each overlap's length is the product of the sets' lengths, up to rounding."""
        patterns, lengths = self._patterns
        products = np.where(patterns, self.frequencies, 1 - self.frequencies).prod(axis=1)
        return bool(np.abs(products - lengths).sum() < 1e-10)

    @cached_property
    def _patterns(self) -> tuple[Bools, Floats]:
        """The rows that can occur, and their probabilities."""
        ends = [np.ravel(intervals) for intervals in self.sets]
        edges = np.unique(np.concatenate([[0.0, 1.0], *ends]))
        inside = np.column_stack([np.searchsorted(own, edges[:-1], side="right") % 2 == 1 for own in ends])
        patterns, which = np.unique(inside, axis=0, return_inverse=True)
        return patterns, np.asarray(np.bincount(which.ravel(), np.diff(edges)), dtype=float)

    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Bools:
        patterns, lengths = self._patterns
        return patterns[rng.choice(len(lengths), (size, items), p=lengths)]

    def _log_given(self, matrices: Bools) -> Floats:
        check_width(matrices, len(self.sets))
        return np.asarray(self._log_rows(matrices).sum(axis=1))

    def _log_rows(self, rows: Bools) -> Floats:
        patterns, lengths = self._patterns
        known, asked = _keys(patterns), _keys(rows)
        nearest = np.minimum(np.searchsorted(known, asked), len(known) - 1)
        return np.where(known[nearest] == asked, np.log(lengths)[nearest], -np.inf)

    def _log_random(self, held: Bools) -> float:
        spare = len(self.sets) - held.shape[1]
        if spare < 0:
            return -math.inf
        rows, repeats = np.unique(np.pad(held, ((0, 0), (0, spare))), axis=0, return_counts=True)
        if log_arrangements(rows) > math.log(MOST_ARRANGEMENTS):
            raise ValueError(
                f"The columns can be matched to the sets in more than {MOST_ARRANGEMENTS:,} ways, "
                "too many to sum. Score the matrix, with order='given'."
            )
        columns, copies = np.unique(rows, axis=1, return_counts=True)
        arrangements, total = _arrangements(copies.tolist()), -math.inf
        while chunk := list(islice(arrangements, max(1, _CHUNK_CELLS // rows.size))):
            scores = (self._log_rows(columns[:, chunk]) * repeats[:, None]).sum(axis=0)
            total = np.logaddexp.reduce(scores, initial=total)
        return float(total - log_arrangements(held))

    def _log_efpf(self, counts: Ints, items: int) -> float:
        if not self.independent:
            raise ValueError(
                "These sets are not independent, so counts do not settle an allocation's probability and "
                "there is no EFPF. Score the allocation itself, with logpmf(..., order='random')."
            )
        return FeatureFrequencies(self.frequencies)._log_efpf(counts, items)


def _log_column(frequency: float | Beta, counts: Ints, items: int) -> Floats:
    """The log probability of one column with each of these numbers of ones."""
    if isinstance(frequency, Beta):
        a, b = frequency.a, frequency.b
        return np.asarray(betaln(a + counts, b + (items - counts)) - betaln(a, b))
    return np.asarray(xlogy(counts, frequency) + xlog1py(items - counts, -frequency))


def _keys(rows: Bools) -> np.ndarray:
    """One string for each row, in the rows' lexical order."""
    return np.ascontiguousarray(rows.astype(np.uint8) + 1).view(f"S{rows.shape[-1]}")[..., 0]


def _arrangements(copies: list[int]) -> Iterator[list[int]]:
    """Each distinct sequence that holds `copies[h]` copies of h, in lexical order."""
    order = [kind for kind, count in enumerate(copies) for _ in range(count)]
    while True:
        yield order.copy()
        rise = next((i for i in reversed(range(len(order) - 1)) if order[i] < order[i + 1]), None)
        if rise is None:
            return
        swap = next(i for i in reversed(range(len(order))) if order[i] > order[rise])
        order[rise], order[swap] = order[swap], order[rise]
        order[rise + 1 :] = order[:rise:-1]


def _listed(name: str, values: object, example: str) -> list[object]:
    listed = list(values) if isinstance(values, Iterable) else []
    if not listed:
        raise ValueError(f"{name} must list one or more features, as in {example}, not {values!r}.")
    return listed


def _check_unit(name: str, value: object) -> float:
    number = check_number(name, value, -math.inf)
    if not 0 <= number <= 1:
        raise ValueError(f"{name} must lie in [0, 1], not {value}.")
    return number


def _union(feature: int, intervals: object) -> Intervals:
    """Check one feature's intervals, and return them sorted, with those that touch joined."""
    problem = (
        f"The set of feature {feature} must be (start, stop), with 0 <= start <= stop <= 1, "
        f"or a list of such intervals; not {intervals!r}."
    )
    try:
        ends = np.atleast_2d(np.asarray(intervals, dtype=float))
    except (TypeError, ValueError) as error:
        raise ValueError(problem) from error
    if ends.size == 0:
        return ()
    if ends.shape[1:] != (2,) or not all(0 <= start <= stop <= 1 for start, stop in ends):
        raise ValueError(problem)
    joined: list[tuple[float, float]] = []
    for start, stop in sorted(ends.tolist()):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(stop, joined[-1][1]))
        elif start < stop:
            joined.append((start, stop))
    return tuple(joined)
