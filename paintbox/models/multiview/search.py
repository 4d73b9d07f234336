"""Find good views, clusters and factors for a sample of rows. Nothing here is kept as a draw.

Each guess is given factors that suit it, swept for a while, and scored. The best is kept, and guesses near it
are tried until several in a row gain nothing. Once the work is spent, a gain within the score's noise is nothing.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from paintbox.core.packing import first_latent
from paintbox.core.search import Scored, Search, best_of
from paintbox.inference.sampler import Budget
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.sweeping import default_schedule, sweep
from paintbox.models.multiview import first_states
from paintbox.models.multiview.evidence import has_intervals, log_evidence
from paintbox.models.multiview.guesses import Guess, Guesser
from paintbox.samplers.arrays import Cells
from paintbox.samplers.crosscat.factors.moves import FactorSchedule
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import Schedule

# Every move that leaves the partitions alone.
FROZEN = Schedule(
    hypers=1.0,
    laws=1.0,
    factors=FactorSchedule(centres=1.5, weights=1.0, factors=1.0, loadings=1.0, basis=1.0, latent=1.0),
)
_FROZEN, _FREE, _SCORED = 3, 12, 4  # sweeps of a guess
_LEAST_WORK = 1.5e9  # in the units of `Cost.sweep`, beside the patience
_GUESSING = 8e6  # the work of making a guess and fitting its factors
_FILTERING = 50  # the work of scoring a cell under one clustering, if some cells are intervals
_FEWEST_STARTS = 1
_FEWEST_FAILURES, _MOST_FAILURES = 4, 12  # guesses in a row that gain nothing, before the search ends
_ROUNDS = 30
_GAIN = 2.0


def explore(
    sampler: CrossCatSampler, problem: Problem, state: State, rng: np.random.Generator, budget: Budget
) -> State:
    """`state` is CrossCat's answer, with no factors."""
    if budget.out_of_time():
        return state
    trials = _Trials(sampler, problem, rng, Search(budget, work=_LEAST_WORK))
    guesser = Guesser(problem.data._replace(layout=problem.data.layout[: len(sampler.table.primitives)]), rng)

    def first_better(best: Scored[State], _: int) -> Scored[State]:
        guesses = islice(guesser.changes(best.state), _MOST_FAILURES)
        tried = trials.each(guesses, best.state, first_states.values_of(best.state), _FEWEST_FAILURES)
        return next((found for found in tried if found.score > best.score + trials.gain), best)

    starts = trials.each(guesser.starts(), state, first_latent(problem.data), _FEWEST_STARTS)
    best = best_of([trials.polish(state), *starts])
    rounds = Search(budget, work=np.inf)  # want of work shortens the rounds, but does not end them
    return rounds.climb(best, first_better, rounds=_ROUNDS, rescore=trials.polish).state


@dataclass
class _Trials:
    sampler: CrossCatSampler
    problem: Problem
    rng: np.random.Generator
    search: Search
    _wobbles: list[float] = field(default_factory=list)  # between two scores of one guess

    @property
    def gain(self) -> float:
        """By how much a guess must beat the best."""
        return _GAIN if self.search.work > 0 else max(_GAIN, float(np.median(self._wobbles)))

    def each(
        self, guesses: Iterable[Guess], like: State, values: Cells, fewest: int
    ) -> Iterator[Scored[State]]:
        """Try guesses while there is work left, and the `fewest` even if there is none."""
        for number, guess in enumerate(guesses):
            self.search.tries = fewest - number
            if self.search.over:
                return
            if (state := self._state_for(guess, like, values)) is not None:
                yield self.polish(sweep(self.problem, state, FROZEN, _FROZEN, self.rng)[0])

    def polish(self, state: State) -> Scored[State]:
        problem, schedule = self.problem, default_schedule(self.problem, not self.sampler.grouping.fixed)
        schedule = schedule._replace(view_jumps=0.0, fresh_view_jumps=0.0, births=schedule.births / 2)
        state = sweep(problem, state, schedule, _FREE, self.rng)[0]
        scoring = FROZEN._replace(factors=FROZEN.factors._replace(rows=np.inf))
        state, traces, kept = sweep(problem, state, scoring, _SCORED, self.rng, first_kept=0)
        step = 2 if has_intervals(problem) else 1  # whose score costs more
        draws = zip(kept[::-step], traces[::-step], strict=True)
        scores = [log_evidence(problem, self.sampler.primitives, *draw) for draw in draws]
        self._wobbles.append(float(np.ptp(scores)))
        filtered = has_intervals(problem) * len(scores) * (1 + np.sum(state.labels.max(axis=1) + 1))
        sweeps = (_FROZEN + _FREE + _SCORED) * self.sampler.cost(state).sweep
        self.search.spend(_GUESSING + sweeps + _FILTERING * filtered * state.latent.size)
        return Scored(float(np.mean(scores)), state)

    def _state_for(self, guess: Guess, like: State, values: Cells) -> State | None:
        """Within what the user and the laws allow, or None."""
        views = self.sampler.allowed(guess.views)
        labels = np.array(
            [guess.clusterings[view] for view in guess.views[np.unique(views, return_index=True)[1]]]
        )
        if labels.max() >= self.sampler.row_law._most_blocks(labels.shape[1]):
            return None
        parameters = np.tile(like.row_parameters[0], (len(labels), 1))
        state = like._replace(views=views, labels=labels.astype(np.int32), row_parameters=parameters)
        return first_states.fitted_to(self.problem, state, values, self.rng)
