"""A chain's first state: features are read off the residuals one at a time, and then rebuilt."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from paintbox.models.features.state import Draw, State
from paintbox.samplers.arrays import Bools, Floats
from paintbox.samplers.features.sweep import RECODE

if TYPE_CHECKING:
    from paintbox.models.features.sampler import FeatureSampler

_SWEEPS = 4  # after each change
_STALLS = 12  # rounds in a row without a gain, which end the search
_FREE_ROUNDS = 40  # later ones count against the patience
_GAIN = 3.0  # in the log joint
_SHARES = np.array([0.5, 0.5, 0.5, 0.3, 0.3, 0.15, 0.05, 0.02])  # of the rows, in the splits tried
_REFINEMENTS = 8

Point = tuple[State, Draw, float]


def search(
    sampler: "FeatureSampler",
    state: State,
    rng: np.random.Generator,
    out_of_time: Callable[[], bool],
    patience: float,
) -> State:
    """Add a feature while that helps; when it does not, try also with one or two features taken out first."""

    def settle(start: State, sweeps: int) -> Point:
        point = sampler.move(start, rng, RECODE)  # which fits the noise to the features before any row moves
        for _ in range(sweeps):
            if not out_of_time():
                point = sampler.move(point[0], rng)
        return point

    def grow(point: Point) -> Point:
        residuals = np.where(sampler.missing, 0.0, sampler.cells - point[1].signal())
        held = np.vstack([point[0].held, _best_split(residuals, rng)])
        return settle(point[0]._replace(held=held), _SWEEPS)

    current = settle(state, 0)
    best, stalls, rounds = current[2], 0, 0
    while stalls < _STALLS and patience >= 0 and not out_of_time():
        trial, held = current, current[0].held
        dropped = min(stalls % 3, len(held) - 1)
        if dropped:
            gone = 1 + rng.choice(len(held) - 1, dropped, replace=False)
            trial = settle(current[0]._replace(held=np.delete(held, gone, axis=0)), 1)
        for _ in range(max(dropped, 1)):
            trial = grow(trial)
        current = trial if trial[2] > current[2] else settle(current[0], 2)
        stalls = 0 if current[2] > best + _GAIN else stalls + 1
        best, rounds = max(best, current[2]), rounds + 1
        if rounds > _FREE_ROUNDS:
            patience -= 2 * _SWEEPS * sampler.cost(current[0]).sweep
    return current[0]


def _best_split(residuals: Floats, rng: np.random.Generator) -> Bools:
    """Of several two-means splits, each begun in the direction of one row, the one that explains most."""
    rows = len(residuals)
    centred = residuals - residuals.mean(axis=0)
    centred /= np.maximum(centred.std(axis=0), 1e-9)
    lengths = (centred**2).sum(axis=1) + 1e-9
    scores = centred[rng.choice(rows, len(_SHARES), p=lengths / lengths.sum())] @ centred.T
    splits = scores.argsort(axis=1).argsort(axis=1) >= rows - np.ceil(_SHARES * rows)[:, None]
    for step in range(_REFINEMENTS + 1):
        share = splits.mean(axis=1, keepdims=True)
        gaps = splits @ centred / (rows * share * (1 - share))
        within = np.maximum(1 - share * (1 - share) * gaps**2, 1e-3)
        if step < _REFINEMENTS:
            middle = ((0.5 - share) * gaps**2 / within).sum(axis=1, keepdims=True)
            moved = (gaps / within) @ centred.T - middle > np.log((1 - share) / share)
            proper = moved.any(axis=1) & ~moved.all(axis=1)
            splits[proper] = moved[proper]
    entropy = -(share * np.log(share) + (1 - share) * np.log1p(-share))[:, 0]
    return np.asarray(splits[np.argmax(-0.5 * np.log(within).sum(axis=1) - entropy)])
