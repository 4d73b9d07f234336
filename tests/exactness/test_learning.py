"""Learned parameters: against quadrature, and all at once by Geweke's joint test."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import paintbox as pb
from paintbox.extend import Budget
from paintbox.families import Category, Count, Positive, Real
from paintbox.models.crosscat.sweeping import sweep
from paintbox.priors import Beta, Gamma, LogNormal, LogUniform, Normal, Uniform
from paintbox.samplers.likelihoods.layout import LATENT, SOURCE

from .cases import (
    TABLE,
    Chain,
    compare,
    compare_parameters,
    model_of,
    parameters_of,
    posterior_of,
    prior_of,
    run,
)
from .harness import assert_twins

# Between them, these put every kind of prior on the laws, whose parameters a new view must also draw.
LEARNED_LAWS = [
    pb.DirichletProcess(),
    pb.DirichletProcess(LogUniform(0.1, 20), shared=True),
    pb.DirichletProcess(LogUniform(0.1, 20)),
    pb.PitmanYor(Gamma(0.7, 0.5), Beta(0.8, 2)),
    pb.PitmanYor(LogNormal(-0.3, 1.2), Uniform(0.1, 0.8)),
    pb.PitmanYor(Gamma(2, 1.5), Beta(2, 3), shared=True),
    pb.FiniteDirichlet(3, Gamma(2, 2)),
    pb.Gnedin(),
]
LEARNED_TYPES = [
    {
        "real": Real(mean=Normal(0.8, 1.5), strength=Gamma(0.8, 2), shape=2, variance=0.15),
        "positive": Positive(mean=0, strength=0.3, shape=Uniform(0.6, 6), variance=LogUniform(0.01, 4)),
        "count": Count(shape=LogUniform(0.1, 100), mean=LogNormal(0.5, 1.2)),
        "category": Category(concentration=Beta(1.5, 2), levels=4),
    },
    {"category": Category(), "real": Real(mean=0, strength=Beta(1, 2), shape=2, variance=Gamma(2, 5))},
]


@pytest.mark.parametrize("law", LEARNED_LAWS, ids=lambda law: f"{law}{'-shared' * law.shared}")
def test_learned_laws_against_quadrature(law):
    model = model_of(law)
    chain, posterior = run(model, stride=2 if isinstance(law, pb.Gnedin) else 1), posterior_of(model)
    compare_parameters(compare(chain, posterior), chain, posterior).assert_exact()


@pytest.mark.parametrize("types", LEARNED_TYPES, ids=["every family", "default category"])
def test_learned_hyperparameters_against_quadrature(types):
    model = model_of(pb.DirichletProcess(1.0), types)
    chain, posterior = run(model, stride=1), posterior_of(model)
    compare_parameters(compare(chain, posterior), chain, posterior).assert_exact()


def test_chains_start_where_the_slice_sampler_can_move_under_vague_priors():
    """Most draws from these priors are closer to an end of their range than the kernels go."""
    vague = Gamma(0.001, 0.001)
    model = model_of(pb.PitmanYor(vague, Beta(0.001, 0.001)), {"count": Count(mean=vague)})
    sampler, rng = model.bind(TABLE[["count"]], "together"), np.random.default_rng(0)
    for _ in range(20):
        first = sampler.start(rng, Budget())
        second, traces, _ = sweep(sampler.problem, first, sampler.schedule, 1, rng)
        assert np.isfinite(traces).all()
        assert (second.row_parameters != first.row_parameters).all()
        assert (second.column_parameters != first.column_parameters).all()
        assert second.hypers[0, 1] != first.hypers[0, 1]


ROWS, LEVELS = 5, 3
EDGES = np.array([-np.inf, -0.5, 0.0, 1.5, np.inf])  # the last column is seen only as one of these intervals
JOINT_TYPES = {
    "real": Real(
        mean=Normal(0.5, 1), strength=Gamma(3, 4), shape=LogUniform(2, 8), variance=LogNormal(-1, 0.7)
    ),
    "count": Count(shape=Uniform(0.5, 3), mean=Gamma(4, 2)),
    "category": Category(concentration=LogUniform(0.2, 3), levels=LEVELS),
    "interval": Real(mean=Normal(0, 0.7), strength=Beta(3, 2), shape=Uniform(2, 5), variance=Gamma(3, 6)),
}
JOINT_MODEL = pb.CrossCat(
    rows=pb.PitmanYor(), columns=pb.PitmanYor(Gamma(2, 2), Beta(1, 3)), types=JOINT_TYPES
)


def draw_cells(state, rng):
    """New data given the structure and hyperparameters, from the model's definition."""

    def normal(column):
        (mean, strength, shape, variance), labels = state.hypers[column], state.labels[state.views[column]]
        variances = shape * variance / rng.standard_gamma(shape, ROWS)
        means = mean + np.sqrt(variances / strength) * rng.standard_normal(ROWS)
        return means[labels] + np.sqrt(variances[labels]) * rng.standard_normal(ROWS)

    shape, mean = state.hypers[1, :2]
    counts = rng.poisson(rng.gamma(shape, mean / shape, ROWS)[state.labels[state.views[1]]])
    weights = rng.standard_gamma(state.hypers[2, 0], (ROWS, LEVELS))[state.labels[state.views[2]]]
    levels = np.argmax(weights / rng.standard_exponential((ROWS, LEVELS)), axis=1)
    latent = normal(3)
    above = np.searchsorted(EDGES, latent)
    cells = np.array([normal(0), counts, levels, EDGES[above - 1], EDGES[above]], np.float32)
    cells[0, 1] = cells[1, 2] = cells[2, 3] = cells[3:, 4] = latent[4] = np.nan
    return cells, latent[None].astype(np.float32)


def geweke(steps=5_000, tamper=lambda cells: cells):
    """Alternate new data with sweeps. If the sweeps are exact, the states follow the prior (Geweke 2004)."""
    rng = np.random.default_rng(0)
    sampler = JOINT_MODEL.bind(pd.DataFrame({name: [0, 1, 2, 1, 0] for name in JOINT_TYPES}), "together")
    state, problem, states, moved = sampler.start(rng, Budget()), sampler.problem, [], 0
    layout = problem.data.layout.copy()
    layout[3, [SOURCE, LATENT]] = 3, 0
    for _ in range(100 + steps):
        cells, latent = draw_cells(state, rng)
        problem = problem._replace(data=problem.data._replace(cells=tamper(cells), layout=layout))
        state = sweep(problem, state._replace(latent=latent), sampler.schedule, 3, rng)[0]
        states.append(state)
        moved += (state.latent[0, :4] != latent[0, :4]).all()
    assert moved > 0.99 * steps

    chain, prior = Chain.of(states[100:]), prior_of(JOINT_MODEL, ROWS)
    comparison = compare_parameters(compare(chain, prior), chain, prior)
    hypers = np.array([state.hypers for state in chain.states])
    for column, (name, family) in enumerate(JOINT_TYPES.items()):
        for which, parameter in enumerate(parameters_of(family)):
            comparison.ranks(f"{name}, hyperparameter {which}", parameter.cdf(hypers[:, column, which]))
    latent = np.array([state.latent[0] for state in chain.states])
    mean, strength, shape, variance = hypers[:, 3].T
    alone = stats.t(2 * shape, mean, np.sqrt(variance * (1 + 1 / strength)))
    comparison.ranks("a latent value", alone.cdf(latent[:, 0]))
    together = chain.clusters[:, 3, 0] == chain.clusters[:, 3, 1]
    gaps = stats.t.cdf((latent[:, 0] - latent[:, 1]) / np.sqrt(2 * variance), 2 * shape)
    comparison.ranks("the gap between latent values in one cluster", gaps[together])
    return comparison


def test_geweke_with_everything_learned_and_an_interval_column():
    def without_lower_ends(cells):
        cells[3, :4] = -np.inf
        return cells

    assert_twins(geweke, {"tamper": without_lower_ends})
