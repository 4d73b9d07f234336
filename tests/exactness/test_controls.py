"""Negative controls: the harness must reject broken samplers, and accept the same samplers mended."""

import numpy as np
import pytest
from scipy import stats

import paintbox as pb
from paintbox.extend import Budget
from paintbox.models.crosscat.sweeping import sweep
from paintbox.priors import Gamma
from paintbox.samplers.crosscat.sweep import Schedule

from . import oracle
from .cases import TABLE, TYPES, Chain, compare, compare_parameters, model_of, posterior_of, run
from .harness import Comparison, assert_twins

LAW = pb.PitmanYor(0.4, 0.35)
CLUSTERINGS = oracle.partitions(len(TABLE))


def pick(log_weights, rng):
    return np.argmax(log_weights + rng.gumbel(size=len(log_weights)))


def row_scan(cluster_by_cluster=False):
    posterior = posterior_of(model_of(LAW, {"count": TYPES["count"]}))
    scores, rng, z, drawn = np.log(posterior.clusterings[0]), np.random.default_rng(0), 0, []
    others = [oracle.positions(np.delete(CLUSTERINGS, row, axis=1)) for row in range(len(TABLE))]
    for _ in range(10_000):
        labels = CLUSTERINGS[z]
        largest_first = np.lexsort((labels, -np.bincount(labels)[labels]))
        for row in largest_first if cluster_by_cluster else range(len(TABLE)):
            offered = np.flatnonzero(others[row] == others[row][z])
            z = offered[pick(scores[offered], rng)]
        drawn.append(z)
    return compare(Chain(np.zeros((len(drawn), 1), int), CLUSTERINGS[drawn, None]), posterior)


def test_a_scan_of_the_rows_cluster_by_cluster():
    assert_twins(row_scan, {"cluster_by_cluster": True})


def column_scan(own_view_offered=True):
    posterior = posterior_of(model_of(LAW, {name: TYPES[name] for name in ("real", "count")}))
    rng, steps = np.random.default_rng(0), 60_000
    fresh = rng.choice(len(CLUSTERINGS), steps, p=np.exp(posterior.row_law.marginal))
    z, apart, views, drawn = [0, 0], False, [], []
    for step in range(steps):
        column = step % 2
        offered = [z[1 - column], z[column] if apart and own_view_offered else fresh[step]]
        apart = pick(posterior.column_law.marginal + posterior.columns[column].marginal[offered], rng)
        z[column] = offered[apart]
        views.append([0, apart])
        drawn.append(z.copy())
    return compare(Chain(np.array(views), CLUSTERINGS[np.array(drawn)]), posterior)


def test_a_lone_column_that_is_not_offered_its_own_view():
    assert_twins(column_scan, {"own_view_offered": False})


def test_a_discount_that_is_slightly_wrong():
    def test(**laws):
        return compare(run(model_of(LAW, **laws), draws=20_000, stride=1), posterior_of(model_of(LAW)))

    assert_twins(test, {"rows": pb.PitmanYor(0.4, 0.38)}, {"columns": pb.PitmanYor(0.4, 0.41)})


def test_a_prior_that_is_slightly_wrong():
    def test(shape=2):
        chain = run(model_of(pb.DirichletProcess(Gamma(shape, 2))), stride=1)
        return compare_parameters(
            Comparison(), chain, posterior_of(model_of(pb.DirichletProcess(Gamma(2, 2))))
        )

    assert_twins(test, {"shape": 2.2})


def test_attempts_that_depend_on_the_state():
    def test(attempts=lambda state: 3.0):
        model, rng = model_of(LAW, {"count": TYPES["count"]}), np.random.default_rng(0)
        sampler = model.bind(TABLE[["count"]], "together")
        states = [sampler.start(rng, Budget())]
        for _ in range(5_000):
            schedule = Schedule(cluster_jumps=attempts(states[-1]))
            states.append(sweep(sampler.problem, states[-1], schedule, 1, rng)[0])
        return compare(Chain.of(states), posterior_of(model))

    assert_twins(test, {"attempts": lambda state: state.labels.max() + 1.0})


def test_the_oracle_against_scipy():
    values = np.array([0.3, -1.0, 2.0])
    scale = 0.4 * (np.eye(3) + 1 / 0.7)
    exact = stats.multivariate_t([0.2] * 3, scale, df=3).logpdf(values)
    assert oracle.normal(values, 0.2, 0.7, 1.5, 0.4) == pytest.approx(exact)
    assert oracle.poisson(np.array([4]), 0.8, 3.0) == pytest.approx(stats.nbinom.logpmf(4, 0.8, 0.8 / 3.8))
    assert len(CLUSTERINGS) == 203
    assert np.exp(posterior_of(model_of(LAW)).row_law.marginal).sum() == pytest.approx(1)
