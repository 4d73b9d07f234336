"""Local search in the model itself: change the structure boldly, sweep a little, and keep it if it scores higher."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from paintbox.core.search import Scored, Search, best_of, in_time
from paintbox.inference.sampler import Budget
from paintbox.models.overlapping import changes
from paintbox.models.overlapping.chain import Chain
from paintbox.models.overlapping.evidence import experts_entropy
from paintbox.models.overlapping.setting import Setting
from paintbox.models.overlapping.state import State
from paintbox.samplers.partitions.buffet import log_efpf

_ROUNDS = 30
_SWEEPS = 4  # after each change
_GAIN = 10.0  # nats in a round; the score is of one random state, so less is noise
_STALLS = 3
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


def settle(chain: Chain, sweeps: int, budget: Budget) -> Scored[State]:
    """Fit the experts, sweep, and estimate the log evidence for the structure: log joint plus entropy."""
    for _ in in_time(budget, sweeps // 2):
        chain.update_columns(0)
    log_choices = 0.0
    for _ in in_time(budget, sweeps):
        chain.update_columns(2)
        log_choices = chain.seat_rows()
    score = sum(chain.update_columns(0)) + chain.learn() - log_choices
    score += log_efpf(chain.buffet, chain.holders[1:], len(chain.problem.layout))
    return Scored(score + experts_entropy(chain.problem, chain.views), chain.state())


@dataclass
class Polisher:
    """Tries changes until they stop paying, or the search is over."""

    setting: Setting
    rng: np.random.Generator
    search: Search

    def grow(self, best: Scored[State]) -> Scored[State]:
        """Add views, coarse ones first. A fine view would take up the work of several, and hide them."""
        # The first is less coarse, as the next would only supply the clusters that it lacked.
        best = self._try(best, partial(changes.add, thrift=changes.THRIFTY), 0)
        for thrift in (2 * changes.THRIFTY, changes.THRIFTY, 1.0):
            while (grown := self._try(best, partial(changes.add, thrift=thrift), 0)) is not best:
                best = self._try(grown, changes.absorb, len(grown.state.labels) - 1)
        return best

    def polish(self, best: Scored[State]) -> Scored[State]:
        return self.search.climb(best, self._round, gain=_GAIN, stalls=_STALLS, rounds=_ROUNDS)

    def _round(self, best: Scored[State], _: int) -> Scored[State]:
        best = self._try(best, changes.add, 0)
        for change in _CHANGES:
            for view in reversed(range(1, len(best.state.labels))):
                best = self._try(best, change, view)
        return best

    def _try(self, best: Scored[State], change: Callable[[Chain, int], bool], view: int) -> Scored[State]:
        if self.search.over:
            return best
        chain, sweeps = Chain(self.setting, best.state, self.rng), _SWEEPS
        if not change(chain, view):
            return best
        sweeps *= 3 if change is changes.factorise else 1
        self.search.spend(2 * sweeps * self.setting.cost(best.state).sweep)
        tried = settle(chain, sweeps, self.search.budget)
        if change is changes.factorise:  # the factors are rough at first
            for repair in (changes.split, changes.split, changes.merge) * 2:
                for factor in (1, 2):
                    tried = self._try(tried, repair, len(tried.state.labels) - factor)
        return best_of([best, tried])
