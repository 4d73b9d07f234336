"""A program's marginal likelihood, by annealed importance sampling (Neal 2001).

A pilot chain tunes the moves and chooses the powers of the likelihood. Nothing adapts after it, so each particle's
weight is unbiased.
"""

import math

import numpy as np

from paintbox.core.evidence import estimate_from
from paintbox.eppf.simulation import Estimate
from paintbox.inference.driver import chain_generators
from paintbox.inference.python_workers import run_all
from paintbox.inference.sampler import Budget
from paintbox.models.programs.moves.sweep import sweep
from paintbox.models.programs.moves.walker import State
from paintbox.models.programs.sampler import ProgramSampler
from paintbox.samplers.arrays import Floats

_PARTICLES = 100
_WARMUP, _SWEEPS_A_HEAT = 30, 8
_PILOT_HEATS = 0.5 ** np.arange(50.0)
_FLAT = 0.03  # the spread of the tempered log likelihood, below which the pilot has reached the prior
_STEPS_A_SQUARED_LENGTH, _FEWEST_STEPS = 5, 10
_WORK = 150e9  # the most that default options spend, in the units of `Cost.sweep`


def annealed(
    sampler: ProgramSampler, particles: int | None, steps: int | None, rng: np.random.Generator
) -> Estimate:
    tuned = sampler.advance(sampler.start(rng, Budget()), _WARMUP, _WARMUP, 1, rng)[0]
    heats, lengths = _lengths(sampler, tuned, rng)
    if steps is None:  # the log weights' variance is about the squared length over the steps
        affordable = _WORK / (_PARTICLES * sampler.cost(tuned).sweep)
        steps = max(math.ceil(min(_STEPS_A_SQUARED_LENGTH * lengths[-1] ** 2, affordable)), _FEWEST_STEPS)
    schedule = np.interp(np.linspace(0, lengths[-1], steps + 1), lengths, heats)
    calls = [(tuned, schedule, own) for own in chain_generators(rng, particles or _PARTICLES)]
    return estimate_from(np.array(run_all(sampler, log_weight, calls, "annealing")))


def _lengths(sampler: ProgramSampler, state: State, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Powers from 0 to 1, and at each the integral so far of the log likelihood's standard deviation."""
    spreads = []
    for heat in _PILOT_HEATS:
        walker, totals = sampler.walker(state, rng, heat=heat), []
        for _ in range(_SWEEPS_A_HEAT):
            sweep(walker)
            totals.append(walker.trace.total)
        state = walker.state()
        spreads.append(max(heat * float(np.std(totals)), _FLAT / 2))
        if max(spreads[-3:]) < _FLAT:
            break
    padded = np.pad(spreads[::-1], 1, mode="edge")
    smooth = np.median([padded[:-2], padded[1:-1], padded[2:]], axis=0)
    return np.append(0.0, _PILOT_HEATS[: len(spreads)][::-1]), np.append(0.0, math.log(2) * smooth.cumsum())


def log_weight(sampler: ProgramSampler, tuned: State, schedule: Floats, rng: np.random.Generator) -> float:
    drawn = sampler.bound.forward(rng)
    walker = sampler.walker(tuned | {"seatings": drawn.seatings, "scores": drawn.trace.scores}, rng, heat=0.0)
    if not walker.trace.possible:
        return -math.inf
    total = 0.0
    for heat in schedule[1:].tolist():
        total += (heat - walker.heat) * walker.trace.total
        walker.heat = heat
        if heat < 1:
            sweep(walker)
    return total
