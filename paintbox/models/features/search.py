"""A chain's first state: features are read off the residuals one at a time, and then rebuilt."""

from collections.abc import Callable

import numpy as np

from paintbox.core.search import Scored, Search, in_time, k_means
from paintbox.inference.sampler import Budget, Cost
from paintbox.models.features.state import Draw, State
from paintbox.samplers.arrays import Bools, Floats
from paintbox.samplers.features.sweep import EVERY_MOVE, RECODE

_SWEEPS = 4  # after each change
_STALLS = 12  # rounds in a row without a gain, which end the search
_FREE_ROUNDS = 40  # later ones count against the patience
_GAIN = 3.0  # in the log joint
_SPLITS = 8  # runs of 2-means, for each new feature

Point = Scored[tuple[State, Draw]]


def improve(
    state: State,
    cells: Floats,
    move: Callable[[State, np.random.Generator, int], tuple[State, Draw, float]],
    cost: Callable[[State], Cost],
    rng: np.random.Generator,
    budget: Budget,
) -> State:
    """Add a feature while that helps; when it does not, try also with one or two features taken out first."""

    def settle(state: State, held: Bools, sweeps: int) -> Point:
        # Recoding fits the noise to the features before any row moves.
        state, draw, log_joint = move(state._replace(held=held), rng, RECODE)
        for _ in in_time(budget, sweeps):
            state, draw, log_joint = move(state, rng, EVERY_MOVE)
        return Scored(log_joint, (state, draw))

    def grow(state: State, draw: Draw) -> Point:
        residuals = np.nan_to_num(cells - draw.signal())
        return settle(state, np.vstack([state.held, _best_split(residuals, rng)]), _SWEEPS)

    def rebuild(current: Point, stalled: int) -> Point:
        trial, (state, _) = current, current.state
        if dropped := min(stalled % 3, len(state.held) - 1):
            gone = 1 + rng.choice(len(state.held) - 1, dropped, replace=False)
            trial = settle(state, np.delete(state.held, gone, axis=0), 1)
        for _ in range(max(dropped, 1)):
            trial = grow(*trial.state)
        kept = trial if trial.score > current.score else settle(state, state.held, 2)
        search.spend(0 if search.tries > 1 else 2 * _SWEEPS * cost(kept.state[0]).sweep)
        return kept

    search = Search(budget, tries=_FREE_ROUNDS + 1)
    return search.climb(settle(state, state.held, 0), rebuild, gain=_GAIN, stalls=_STALLS).state[0]


def _best_split(residuals: Floats, rng: np.random.Generator) -> Bools:
    """The smaller side, by 2-means."""
    sides = k_means(residuals / np.maximum(residuals.std(axis=0), 1e-9), 2, rng, _SPLITS)
    return np.asarray(sides == np.bincount(sides, minlength=2).argmin())
