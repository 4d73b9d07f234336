"""Simulation-based calibration (Talts et al. 2018): a truth drawn from the prior ranks uniformly among its draws."""

import numpy as np
import pandas as pd

from paintbox.core.summaries.wording import listed
from paintbox.errors import ConvergenceWarning, warn
from paintbox.inference.driver import chain_generators
from paintbox.inference.python_workers import run_all
from paintbox.inference.sampler import Budget
from paintbox.models.programs.draws import draw_of, value_of
from paintbox.models.programs.probe import untuned
from paintbox.models.programs.sampler import ProgramSampler
from paintbox.models.programs.traces import scalar_traces, watched
from paintbox.samplers.arrays import Floats

_FALSE_ALARM = 0.01  # over all the quantities
_INTERVAL = 0.9


def calibration(
    sampler: ProgramSampler, simulations: int, draws: int, rng: np.random.Generator
) -> pd.DataFrame:
    from scipy import stats

    calls = [(draws, own) for own in chain_generators(rng, simulations)]
    ranks = np.array(run_all(sampler, _ranks, calls, "simulating"))
    names = [
        *sampler.names,
        *(f"{one.name} at item 0" for one in watched(sampler.bound.outline, sampler.strategy)),
    ]
    outside = (np.abs(ranks - 0.5) > _INTERVAL / 2).sum(axis=0)
    # The first test is blunt in the tails, where draws that are too sure of themselves show.
    uniform = stats.kstest(ranks, "uniform", axis=0).pvalue
    p_values = np.minimum(2 * np.minimum(uniform, stats.binom.sf(outside - 1, simulations, 1 - _INTERVAL)), 1)
    fails = p_values < _FALSE_ALARM / len(names)
    table = pd.DataFrame(
        {
            "mean_rank": ranks.mean(axis=0),
            "coverage": 1 - outside / simulations,
            "p_value": p_values,
            "status": np.where(fails, "miscalibrated", "ok"),
        },
        pd.Index(names, name="quantity"),
    )
    if fails.any():
        warn(
            f"The draws of {listed(list(table.index[fails]))} do not match the truths that were simulated. The "
            "chains may be too short for this program: raise draws=. If that fails, check that each distribution "
            "draws from its own density, and that no prior is computed from the observations.",
            ConvergenceWarning,
        )
    return table


def _ranks(sampler: ProgramSampler, draws: int, rng: np.random.Generator) -> Floats:
    """Of one truth, between 0 and 1, with ties broken at random."""
    outline, truth = sampler.bound.outline, sampler.bound.forward(rng, simulating=True)
    sampler = sampler.observing(
        {one.name: truth.trace.values[one.name] for one in outline.of_kind("observe")}
    )
    walker, warmup = sampler.walker(untuned(truth), rng), draws // 2
    _, rows, kept = sampler.advance(sampler.start(rng, Budget()), warmup + draws, warmup, 1, rng)
    values = [
        [value_of(draw, one).flat[0] for one in watched(outline, sampler.strategy)]
        for draw in (draw_of(walker, walker.state()), *kept)
    ]
    true, *found = np.hstack([[list(scalar_traces(walker).values()), *rows[warmup:]], values])
    tied = np.isclose(found, true, rtol=1e-11, atol=0)
    below = ((found < true) & ~tied).sum(axis=0)
    return np.asarray((below + rng.random(len(true)) * (tied.sum(axis=0) + 1)) / (draws + 1))
