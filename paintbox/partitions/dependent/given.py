"""Dependent features whose paintboxes are all given."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp, xlogy

from paintbox.partitions.dependent.base import DependentFeatures, number_rows
from paintbox.samplers.arrays import Floats, Ints

MOST_COLOURINGS = 4_000_000  # pairs of colourings of two neighbouring features


@dataclass(frozen=True)
class GivenPaintboxes(DependentFeatures):
    """Each item's colours are a Markov chain over the features. Made by `DependentPaintbox.from_weights`."""

    # tables[j][a][b] is the chance of colour b in feature j after colour a. The first has one row.
    tables: tuple[tuple[tuple[float, ...], ...], ...]

    @classmethod
    def checked(cls, weights: Sequence[ArrayLike]) -> "GivenPaintboxes":
        tables, rows = [], 1
        for feature, given in enumerate(weights):
            problem = (
                f"Feature {feature} needs {rows} row(s) of weights of equal length, one for each colour of "
                f"the feature before, not {given!r}."
            )
            try:
                table = np.atleast_2d(np.asarray(given, dtype=float))
            except (TypeError, ValueError) as error:
                raise ValueError(problem) from error
            if table.ndim != 2 or len(table) != rows:
                raise ValueError(problem)
            for number, row in enumerate(table):
                if not ((row >= 0).all() and abs(row.sum() - 1) < 1e-9):
                    raise ValueError(
                        f"Weights must be non-negative and sum to 1, but row {number} of feature {feature} "
                        f"is {row.tolist()}."
                    )
            tables.append(tuple(map(tuple, table.tolist())))
            rows = table.shape[1]
        return cls(tuple(tables))

    def __repr__(self) -> str:
        first, *later = (np.array(table).tolist() for table in self.tables)
        return f"DependentPaintbox.from_weights({', '.join(map(str, [first[0], *later]))})"

    @property
    def features(self) -> int:
        return len(self.tables)

    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Ints:
        colours, columns = np.zeros((size, items), dtype=np.int64), []
        for table in self.tables:
            before, colours = colours, np.empty_like(colours)
            for colour, weights in enumerate(table):
                inside = before == colour
                colours[inside] = rng.choice(len(weights), int(inside.sum()), p=weights)
            columns.append(number_rows(colours))
        return np.stack(columns, axis=-1)

    def _logpmf(self, labels: Ints) -> float:
        """The forward algorithm, whose states are the ways to give a feature's blocks distinct colours."""
        blocks = (labels.max(axis=0) + 1).tolist()
        ways = [math.perm(len(table[0]), count) for table, count in zip(self.tables, blocks, strict=True)]
        if 0 in ways:
            return -math.inf
        if max(a * b for a, b in zip([1, *ways], ways, strict=False)) > MOST_COLOURINGS:
            raise ValueError(
                f"The blocks of two neighbouring features can be coloured in more than {MOST_COLOURINGS:,} "
                "ways, too many to sum. Use fewer colours."
            )
        parents = np.zeros(len(labels), dtype=np.int64)
        before, forward = np.zeros((1, 1), dtype=np.int64), np.zeros(1)
        for table, children, count in zip(map(np.array, self.tables), labels.T, blocks, strict=True):
            after = np.array(list(permutations(range(table.shape[1]), count)))
            scores: Floats = np.repeat(forward[:, None], len(after), axis=1)
            cells, sizes = np.unique(parents * count + children, return_counts=True)
            for parent, child, size in zip(*np.divmod(cells, count), sizes, strict=True):
                scores += xlogy(size, table)[np.ix_(before[:, parent], after[:, child])]
            parents, before, forward = children, after, logsumexp(scores, axis=0)
        return float(logsumexp(forward))
