"""Independent particles, each of which takes in the rows one at a time, in an order of its own, and climbs the ladder.

At each stage a particle makes exact sweeps. Its weight gains the mean, over the states that it passes, of the next
target's density over the present one's, and it goes on from one of them, drawn in proportion. Every state is properly
weighted if the first is, so the product is unbiased however slowly the sweeps mix (after Dau and Chopin 2022).
"""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from paintbox import priors
from paintbox.core.evidence import estimate_from
from paintbox.eppf.simulation import Estimate
from paintbox.errors import DataError
from paintbox.inference.driver import chain_generators
from paintbox.inference.progress import compile_notice
from paintbox.models.crosscat.evidence.factors import pick
from paintbox.models.crosscat.evidence.ladder import VARIANCE, Rung, ladder, log_density
from paintbox.models.crosscat.evidence.next_row import take_row
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.sweeping import default_schedule, sweep
from paintbox.partitions.labels import canonical
from paintbox.partitions.laws.batches import cores
from paintbox.partitions.laws.urn import NO_BLOCKS
from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.crosscat.state import State
from paintbox.samplers.likelihoods.layout import HYPERPARAMETERS, LATENT

MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 30, 5, 80
_PARTICLES = 100
_STRIDE = 4  # sweeps from one weighed state to the next
_MOST_GROUPINGS = 20_000  # tried for one that the user's demands allow


def evidence(
    sampler: CrossCatSampler, particles: int | None, steps: int | None, rng: np.random.Generator
) -> Estimate:
    """`steps` is the number of states that are weighed at each stage: by default, as many as the table has cells."""
    rows, columns = len(sampler.table.frame), len(sampler.table.columns)
    if rows > MOST_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise DataError(
            f"The evidence is reliable only on small tables: at most {MOST_ROWS} rows, {MOST_COLUMNS} modelled "
            f"columns and {MOST_CELLS} cells, and this is {rows:,} x {columns:,}. Take a part of it; or compare "
            "models on rows that they were not fitted to, with fit.logpdf(rows)."
        )
    run = partial(log_weight, sampler, steps or max(rows * columns, 20))
    with compile_notice(None):
        sampler.compile()
    with ThreadPoolExecutor(cores(), "paintbox") as pool:
        weights = np.array(list(pool.map(run, chain_generators(rng, particles or _PARTICLES))))
    return estimate_from(weights + sampler.log_jacobian)


def log_weight(sampler: CrossCatSampler, steps: int, rng: np.random.Generator) -> float:
    """Of one particle, on the scale of the cells."""
    rows, rungs = len(sampler.table.frame), ladder(sampler)
    cells = np.take(sampler.table.cells, rng.permutation(rows), axis=1)
    total, state = take_row(sampler, _from_prior(sampler, rungs[0], steps, rng), cells[:, :1], rng)
    for seen in range(1, rows):
        if total == -math.inf:
            return total
        states = _sweeps(sampler, rungs[0], np.ascontiguousarray(cells[:, :seen]), state, steps, rng)
        gain, state = take_row(sampler, states, cells[:, : seen + 1], rng)
        total += gain
    for lower, upper in itertools.pairwise(rungs):
        if total == -math.inf:
            return total
        states = _sweeps(sampler, lower, cells, state, steps, rng)
        gains = log_density(upper, states) - log_density(lower, states)
        total += float(np.logaddexp.reduce(gains)) - math.log(steps)
        state = states[int(pick(gains, rng))]
    return total


def _sweeps(
    sampler: CrossCatSampler, rung: Rung, cells: Cells, state: State, count: int, rng: np.random.Generator
) -> list[State]:
    """So many states, by sweeps that are exact for these rows on this rung."""
    whole, rows, packed = sampler.problem, cells.shape[1], sampler.problem.priors.copy()
    for number, prior in rung.items():
        packed[number, VARIANCE] = priors.pack(prior)
    problem = whole._replace(
        data=whole.data._replace(cells=cells), row_law=sampler.row_law._pack(rows), priors=packed
    )
    schedule = default_schedule(problem, not sampler.grouping.fixed)
    if rows == 1:  # splits and merges take a pair of rows
        schedule = schedule._replace(cluster_jumps=0.0, factors=schedule.factors._replace(jumps=0.0))
    if not len(state.loadings):
        return sweep(problem, state, schedule, count * _STRIDE, rng, first_kept=_STRIDE - 1, stride=_STRIDE)[
            2
        ]
    # One call for each, since the kernel's kept states lack their latent values under factors.
    return [state := sweep(problem, state, schedule, _STRIDE, rng)[0] for _ in range(count)]


def _from_prior(sampler: CrossCatSampler, rung: Rung, count: int, rng: np.random.Generator) -> list[State]:
    """States of no rows. They share their views, on which the density of a first row does not depend."""
    views, column_parameters = _draw_views(sampler, rng)
    hypers = np.zeros((count, len(sampler.primitives), HYPERPARAMETERS))
    for number, primitive in enumerate(sampler.primitives):
        for which, own in enumerate(primitive.parameters):
            prior = rung.get(number, own) if which == VARIANCE else own
            hypers[:, number, which] = (
                prior.sample(count, seed=rng) if isinstance(prior, priors.Prior) else prior
            )
    labels = np.zeros((int(views.max()) + 1, 0), np.int32)
    latent = np.zeros((np.count_nonzero(sampler.problem.data.layout[:, LATENT] >= 0), 0), np.float32)
    plain = (
        State(
            views, labels, sampler.row_law._draw_parameters(len(labels), rng), column_parameters, own, latent
        )
        for own in hypers
    )
    return [sampler.with_prior_extras(state, rng) for state in plain]


def _draw_views(sampler: CrossCatSampler, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """The units' views and the column law's parameters, from the prior given the user's demands."""
    law, grouping = sampler.column_law, sampler.grouping
    nearest, firsts = (
        sampler.allowed(np.arange(grouping.count)),
        np.unique(grouping.units, return_index=True)[1],
    )
    for _ in range(_MOST_GROUPINGS):
        parameters = law._draw_parameters(1, rng)[0]
        if grouping.fixed:  # nothing else then depends on these parameters
            return nearest, parameters
        views = law._seat(parameters, NO_BLOCKS, len(grouping.units), rng)
        if (views == views[firsts][grouping.units]).all() and grouping.allows(views[firsts]):
            return canonical(views[firsts]), parameters
    raise ValueError(
        f"None of {_MOST_GROUPINGS:,} groupings from the column law met views=, together= and apart=, and the "
        "evidence starts from such a draw. Give every column its view in views=, or make fewer demands."
    )
