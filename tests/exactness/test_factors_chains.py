"""Multiview as a whole: Geweke's test, an enumerated posterior, its log density, its stream and `simulate`."""

import dataclasses
import functools
import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import paintbox as pb
from paintbox.extend import Budget
from paintbox.families import Real
from paintbox.models.crosscat.sweeping import sweep
from paintbox.models.multiview import priors
from paintbox.priors import LogNormal, LogUniform
from paintbox.samplers.crosscat.sweep import DENSITY, Schedule

from . import factor_oracle, oracle
from .cases import Chain, compare
from .factor_cases import (
    FAMILIES,
    Setting,
    from_the_prior,
    model_of,
    moved,
    packed,
    sampler_of,
    with_missing_cells,
)
from .factor_statistics import statistics
from .harness import BATCHES, assert_twins, compare_pairs


def geweke(**wrong):
    """Each batch is a chain. New data come from the kept means and variances, or in turn from new ones."""
    steps, rng = 40, np.random.default_rng(1)
    setting = Setting(rows=5, cases=BATCHES * steps)
    prior, told = setting.prior, setting.but(**wrong)
    world, found = factor_oracle.draw_world(prior, BATCHES, setting.rows, rng), []
    for step in range(steps):
        world = moved(told, with_missing_cells(world, rng), sampler_of(setting).schedule, 1, rng)
        found.append(statistics(prior, world))
        world = factor_oracle.draw_rows_and_clusters(prior, world, rng) if step % 2 else world
        world = factor_oracle.draw_values(prior, world, rng)
    for name in ("views", "clusters", "factors", "tails: rank", "loadings: sum"):
        assert np.corrcoef(found[0][name], found[-1][name])[0, 1] < 0.5, f"{name} hardly moves"
    by_chain = {name: np.array([one[name] for one in found]).T.ravel() for name in found[0]}
    return compare_pairs(from_the_prior(setting)[1], by_chain)


def test_geweke_with_the_default_schedule():
    assert_twins(geweke, {"scale": LogNormal(-0.25, 0.5)})


TABLE = pd.DataFrame(
    {"a": [-1.2, -0.7, 0.9, 1.3], "b": [-1.0, np.nan, 0.4, 1.1], "c": [0.8, -0.9, 1.0, -0.6]}
)
HYPERS = {"mean": 0.2, "strength": 0.6, "shape": 2.0, "variance": 0.5}
TINY = Setting(rows=len(TABLE), kinds=("normal",) * 3, most=2, scale=LogNormal(-0.7, 0.4))


@functools.cache
def tiny_posterior():
    cells = ((TABLE - TABLE.mean()) / TABLE.std(ddof=0)).to_numpy().T
    law = functools.partial(oracle.pitman_yor, concentration=0.6, discount=0.25)
    return factor_oracle.posterior(TINY.prior, cells, HYPERS.values(), law, 300_000, np.random.default_rng(0))


def tiny_chain(**wrong):
    posterior, rng, draws = tiny_posterior(), np.random.default_rng(0), 10_000
    assert posterior.effective > 3 * draws  # so that the oracle's own error is small beside the chain's
    model = pb.Multiview(rows=TINY.law, columns=TINY.law, types=dict.fromkeys(TABLE, Real(**HYPERS)))
    sampler = model.bind(TABLE, "together")
    problem = sampler.problem._replace(factors=TINY.but(**wrong).factor_prior)
    state = sampler.start(rng, Budget())._replace(tails=np.array([5.0]))
    kept = sweep(problem, state, sampler.schedule, 500 + draws, rng, first_kept=500)[2]

    comparison, world = compare(Chain.of(kept), posterior), posterior.world
    counts = np.array([len(one.scales) for one in kept])
    for count in range(TINY.most + 1):
        exact = posterior.shares @ (np.count_nonzero(world.scales, axis=1) == count)
        comparison.event(f"{count} factors", counts == count, exact)
    ranks, tails = TINY.prior.tails.cdf(world.tails), TINY.prior.tails.cdf([one.tails[0] for one in kept])
    comparison.ranks("tails", tails, posterior.shares @ ranks, posterior.shares @ ranks**2)
    drawn = np.tanh([one.loadings @ one.loadings.T for one in kept])
    exact = np.tensordot(posterior.shares, np.tanh(world.loadings @ world.loadings.swapaxes(1, 2)), 1)
    for a, b in itertools.combinations_with_replacement(range(3), 2):
        comparison.mean(f"shared covariance of {a} and {b}", drawn[:, a, b], exact[a, b])
    return comparison


def test_a_chain_against_the_enumerated_posterior():
    assert_twins(tiny_chain, {"log_odds": 0.0})


def test_the_oracles_cluster_against_scipy():
    gaps, weights = np.array([0.3, -1.0, 2.0]), np.array([0.5, 1.2, 3.0])
    exact = stats.multivariate_t(shape=0.4 * (np.diag(1 / weights) + 1 / 0.7), df=3).logpdf(gaps)
    sums = 3, weights.sum(), weights @ gaps, weights @ gaps**2
    found = factor_oracle.normal_cluster(*sums, 0.7, 1.5, 0.4)[0] + np.log(weights).sum() / 2
    assert found == pytest.approx(exact)


def test_the_traced_density_is_that_of_multivariate_student_rows():
    setting = Setting(rows=70, cases=4, fewest=1)
    world, normal = from_the_prior(setting)[0], setting.prior.normal
    for values, (problem, state) in zip(world.values[:, normal], packed(setting, world), strict=True):
        _, traces, (kept,) = sweep(problem, state, Schedule(), 1, np.random.default_rng(0), first_kept=0)
        draw, exact = sampler_of(setting)._draw(kept), 0.0
        labels = draw.labels[draw.views[normal]].astype(int)
        means, variances = (factor_oracle.of_rows(field, labels) for field in (draw.means, draw.variances))
        for gaps, own in zip((values - means).T, variances.T, strict=True):
            if (seen := ~np.isnan(gaps)).any():
                shape = (draw.loadings @ draw.loadings.T + np.diag(own))[np.ix_(seen, seen)]
                exact += stats.multivariate_t(shape=shape, df=draw.tails[0]).logpdf(gaps[seen])
        assert traces[0, DENSITY] == pytest.approx(exact, abs=1e-3)


def test_neither_pausing_nor_keeping_draws_alters_the_stream(monkeypatch):
    monkeypatch.setattr(priors, "LOG_ODDS", 0.0)
    table = model_of(Setting()).simulate(12, seed=0).table.assign(binary=np.arange(12) % 2 == 0)
    table.iloc[3, 1] = np.nan
    sampler = pb.Multiview().bind(table, "apart")
    start = sampler.start(np.random.default_rng(0), Budget())

    def run(lengths, first_kept):
        state, rng, traces, draws = start, np.random.default_rng(1), [], []
        for length in lengths:
            state, trace, kept = sampler.advance(state, length, first_kept, 1, rng)
            traces, draws = [*traces, *trace], draws + kept
        return (tuple(state), traces, rng.random()), draws

    whole, draws = run([300], 0)
    assert len({draw.loadings.shape for draw in draws}) > 2  # so the room for factors had to grow
    paused, same = run([1, 7, *[4] * 48, 100], 0)
    np.testing.assert_equal(paused, whole)
    np.testing.assert_equal(*([dataclasses.astuple(draw) for draw in one] for one in (same, draws)))
    np.testing.assert_equal(run([300], 300), (whole, []))


def cell_statistics(world):
    """Bounded functions of the normal cells: alone, and as gaps between neighbouring rows of one cluster."""
    together = np.diff(world.labels) == 0
    gaps = np.diff(world.values) * together
    signed, sizes = np.tanh(gaps), np.tanh(gaps**2 / 4)
    spreads = np.sqrt(
        1e-30 + (gaps**2).sum(axis=2, keepdims=True) / (1 + together.sum(axis=2, keepdims=True))
    )
    return {
        "values": np.tanh(world.values).mean(axis=(1, 2)),
        "sizes": np.tanh(world.values**2 / 4).mean(axis=(1, 2)),
        "gaps": sizes.mean(axis=(1, 2)),
        "kurtosis": abs(gaps / spreads).mean(axis=(1, 2)),
        "correlation": (np.triu(signed @ signed.swapaxes(1, 2), 1) ** 2).sum(axis=(1, 2)) ** 0.5,
        "joint extremes": np.triu(abs(gaps / spreads) @ abs(gaps / spreads).swapaxes(1, 2), 1).sum(
            axis=(1, 2)
        ),
    }


SIMULATED = Setting(pb.FiniteDirichlet(2, 0.3), rows=100, kinds=("normal",) * 4, log_odds=-0.4)


@pytest.fixture(scope="module")
def simulated():
    """Tables from the model with the setting's priors as its own, which a column's defaults must take up."""
    family, rng = FAMILIES["normal"], np.random.default_rng(0)
    own = {"SCALE": SIMULATED.scale, "TAILS": SIMULATED.tails, "LOG_ODDS": SIMULATED.log_odds}
    types = dict.fromkeys("abcd", Real(mean=family.mean, variance=family.variance))
    model = pb.Multiview(rows=SIMULATED.law, columns=SIMULATED.law, types=types)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (own | {"STRENGTH": family.strength, "SHAPE": family.shape}).items():
            patch.setattr(priors, name, value)
        drawn = [model.simulate(SIMULATED.rows, seed=rng) for _ in range(800)]
    views = np.array([one.views.to_numpy() for one in drawn], int)
    labels = np.array([one.clusters.to_numpy().T[own] for one, own in zip(drawn, views, strict=True)], int)
    return factor_oracle.World(views, labels, values=np.array([one.table.to_numpy().T for one in drawn]))


def test_simulated_cells_follow_the_prior(simulated):
    def test(**wrong):
        prior, rng = SIMULATED.but(**wrong).prior, np.random.default_rng(1)
        exact = factor_oracle.draw_given_clusters(prior, simulated, rng)
        return compare_pairs(cell_statistics(exact), cell_statistics(simulated))

    assert_twins(test, {"tails": LogUniform(4, 30)}, {"log_odds": 0.3}, {"scale": LogNormal(0.2, 0.5)})
