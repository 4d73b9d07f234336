"""The loop by which every model finds a chain's first state: propose, score, keep.

Nothing that a search finds is kept as a draw, so it need not be exact. A model supplies only proposals and scores.
"""

import math
from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from paintbox.inference.sampler import Budget
from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Cells, Floats, Ints

StateT = TypeVar("StateT")


class Scored(NamedTuple, Generic[StateT]):
    score: float
    state: StateT


def best_of(rivals: Iterable[Scored[StateT]]) -> Scored[StateT]:
    """The first with the highest score."""
    return max(rivals, key=lambda rival: rival.score)


class Search:
    """An account of a budget. Beside its patience it allows `work`, and `tries` however much they cost."""

    def __init__(self, budget: Budget, *, work: float = 0.0, tries: float = 0) -> None:
        self.budget, self.work, self.tries = budget, budget.patience + work, tries

    @property
    def over(self) -> bool:
        return (self.work <= 0 and self.tries <= 0) or self.budget.out_of_time()

    def spend(self, work: float) -> None:
        """Count one try, in the units of `Cost.sweep`."""
        self.work -= work
        self.tries -= 1

    def climb(
        self,
        current: Scored[StateT],
        propose: Callable[[Scored[StateT], int], Scored[StateT]],
        *,
        gain: float = 0.0,
        stalls: int = 1,
        rounds: float = math.inf,
        rescore: Callable[[StateT], Scored[StateT]] | None = None,
    ) -> Scored[StateT]:
        """Make rounds until `stalls` in a row fail to beat the highest score by `gain`, or the search is over.

        `propose` makes a round: given where the search stands, and how many rounds have just stalled, it returns
        what to keep. With `rescore`, each round first scores the state afresh, lest a lucky score stand.
        """
        highest, stalled = current.score, 0
        while stalled < stalls and rounds > 0 and not self.over:
            if rescore:
                current = rescore(current.state)
                highest = current.score
            current = propose(current, stalled)
            stalled = 0 if current.score > highest + gain else stalled + 1
            highest, rounds = max(highest, current.score), rounds - 1
        return current


def in_time(budget: Budget, times: int) -> Iterable[int]:
    """Count from 0 to `times`, for as long as there is time."""
    return (number for number in range(times) if not budget.out_of_time())


def k_means(points: Floats | Cells, clusters: int, rng: np.random.Generator, runs: int = 5) -> Ints:
    """The best of a few runs. Where few points are distinct there may be fewer clusters."""
    from scipy.cluster import vq

    centres = vq.kmeans(points, clusters, iter=runs, thresh=1e-3, seed=rng)[0]
    return canonical(vq.vq(points, centres)[0])
