"""Local search in the model itself: change the structure boldly, sweep a little, and keep it if it scores higher."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from paintbox.models.overlapping import changes
from paintbox.models.overlapping.chain import Chain
from paintbox.models.overlapping.evidence import experts_entropy
from paintbox.models.overlapping.state import State
from paintbox.samplers.partitions.buffet import log_efpf

if TYPE_CHECKING:
    from paintbox.models.overlapping.sampler import OverlappingSampler

_ROUNDS = 30
_SWEEPS = 4  # after each change
_WORTHWHILE = 20.0  # nats in three rounds; the score is of one random state, so less is noise
_CHANGES = (
    changes.merge,
    changes.rebuild,
    changes.fuse,
    changes.factorise,
    changes.split,
    changes.renew,
    changes.hand_over,
    changes.drop,
)


class Scored(NamedTuple):
    score: float
    state: State


def settle(chain: Chain, sweeps: int, out_of_time: Callable[[], bool]) -> Scored:
    """Fit the experts, sweep, and estimate the log evidence for the structure: log joint plus entropy."""
    for _ in range(sweeps // 2):
        if not out_of_time():
            chain.update_columns(0)
    log_choices = 0.0
    for _ in range(sweeps):
        if not out_of_time():
            chain.update_columns(2)
            log_choices = chain.seat_rows()
    score = sum(chain.update_columns(0)) + chain.learn() - log_choices
    score += log_efpf(chain.buffet, chain.holders[1:], len(chain.problem.layout))
    return Scored(score + experts_entropy(chain.problem, chain.views), chain.state())


@dataclass
class Polisher:
    """Tries changes until they stop paying, or until both `work` and `tries` are spent."""

    sampler: "OverlappingSampler"
    rng: np.random.Generator
    out_of_time: Callable[[], bool]
    work: float  # in the units of `Cost.sweep`
    tries: int = 0  # so that a large table, on which the work buys little, is searched too

    def grow(self, best: Scored) -> Scored:
        """Add views, coarse ones first. A fine view would take up the work of several, and hide them."""
        # The first is less coarse, as the next would only supply the clusters that it lacked.
        best = self._try(best, partial(changes.add, thrift=changes.THRIFTY), 0)
        for thrift in (2 * changes.THRIFTY, changes.THRIFTY, 1.0):
            while (grown := self._try(best, partial(changes.add, thrift=thrift), 0)) is not best:
                best = self._try(grown, changes.absorb, len(grown.state.labels) - 1)
        return best

    def polish(self, best: Scored) -> Scored:
        heights = [-np.inf] * 2
        for _ in range(_ROUNDS):
            heights.append(best.score)
            best = self._try(best, changes.add, 0)
            for change in _CHANGES:
                for view in reversed(range(1, len(best.state.labels))):
                    best = self._try(best, change, view)
            if best.score < heights[-3] + _WORTHWHILE:
                break
        return best

    def _try(self, best: Scored, change: Callable[[Chain, int], bool], view: int) -> Scored:
        if (self.work <= 0 and self.tries <= 0) or self.out_of_time():
            return best
        chain, sweeps = Chain(self.sampler, best.state, self.rng), _SWEEPS
        if not change(chain, view):
            return best
        sweeps *= 3 if change is changes.factorise else 1
        self.work -= 2 * sweeps * self.sampler.cost(best.state).sweep
        self.tries -= 1
        tried = settle(chain, sweeps, self.out_of_time)
        if change is changes.factorise:  # the factors are rough at first
            for repair in (changes.split, changes.split, changes.merge) * 2:
                for factor in (1, 2):
                    tried = self._try(tried, repair, len(tried.state.labels) - factor)
        return max(best, tried, key=lambda one: one.score)
