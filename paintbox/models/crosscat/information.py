"""Mutual information between groups of columns, under each draw's distribution of a new row.

Views are independent, so it is a sum over those views that hold columns of both groups.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from paintbox.core.questions.information import AVERAGED, FIRST, MOST_COMBINATIONS, SECOND, UNUSED, as_seen
from paintbox.families.predictives import Categorical
from paintbox.models.crosscat.mixtures import Factor, Mixture, Mixtures
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable


def by_views(
    table: EncodedTable,
    states: Iterable[Mixtures],
    parts: Ints,
    known: Floats,
    samples: int,
    rng: np.random.Generator,
) -> Iterator[tuple[float, float]]:
    """Each state's mutual information, and its log density of the known cells."""
    estimator = _Estimator(table, parts[table.primitive_columns], samples, rng)
    for state in states:
        joints = [mixture.log_joint(known)[0] for mixture in state]
        totals = [np.logaddexp.reduce(joint) for joint in joints]
        views = zip(state, joints, totals, strict=True)
        yield sum(estimator.in_view(mixture, joint - total) for mixture, joint, total in views), sum(totals)


@dataclass(frozen=True)
class _Estimator:
    table: EncodedTable
    parts: Ints  # of each primitive
    samples: int
    rng: np.random.Generator

    def in_view(self, mixture: Mixture, log_weights: Floats) -> float:
        """E log [p(a, b, c) p(c) / (p(a, c) p(b, c))], over every combination of levels or over a sample."""
        factors = [factor for factor in mixture.factors if self.parts[factor.primitive] != UNUSED]
        if not {FIRST, SECOND} <= {int(self.parts[factor.primitive]) for factor in factors}:
            return 0.0
        columns: dict[int, list[Factor]] = {}
        for factor in factors:
            columns.setdefault(int(self.table.primitive_columns[factor.primitive]), []).append(factor)
        levels = [_levels(own) for own in columns.values()]
        exact = 0 < math.prod(levels) <= MOST_COMBINATIONS
        if exact:
            cells = list(np.indices(levels, dtype=float).reshape(len(levels), 1, -1))
        else:
            clusters = self.rng.choice(len(log_weights), self.samples, p=special.softmax(log_weights))
            cells = [block for column, own in columns.items() for block in self._draw(column, own, clusters)]

        scores = np.zeros((3, cells[0].shape[1], len(log_weights)))
        scores[AVERAGED] = log_weights
        for factor, block in zip((f for own in columns.values() for f in own), cells, strict=True):
            scores[self.parts[factor.primitive]] += factor.predictive.log_scores(block)
        a, b, c = scores
        abc, ac, bc, alone = special.logsumexp(np.stack([a + b + c, a + c, b + c, c]), axis=2)
        pointwise = abc + alone - ac - bc
        return float(np.exp(abc) @ pointwise if exact else pointwise.mean())

    def _draw(self, column: int, factors: list[Factor], clusters: Ints) -> list[Floats]:
        """The cells of each of a column's factors, for a new value from each of these clusters."""
        first = factors[0].predictive
        if _levels(factors) and isinstance(first, Categorical):  # with the unseen level, as in the exact sum
            return [Categorical(first.probabilities).sample(clusters, self.rng)[None]]
        values = np.stack([factor.predictive.sample(clusters, self.rng) for factor in factors])
        return as_seen(self.table.encodings[column], values)


def _levels(factors: list[Factor]) -> int:
    """The number of levels of a column that is one categorical primitive; else 0."""
    first = factors[0].predictive
    return first.probabilities.shape[1] if len(factors) == 1 and isinstance(first, Categorical) else 0
