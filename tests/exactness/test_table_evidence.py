"""The evidence of CrossCat and Multiview, against enumeration by the oracles."""

import dataclasses
import functools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from gibbs_weights import MIXED
from scipy import special, stats

import paintbox as pb
from paintbox.families import Ordinal, Real
from paintbox.models.crosscat.evidence import factors, next_row, particles
from paintbox.priors import Gamma, LogUniform

from . import factor_oracle, oracle
from .cases import LAWS, TABLE, TYPES, column_factor, law_factor, model_of, posterior_of
from .harness import Comparison, Swap, assert_twins
from .test_gibbs_type_posterior import mixed

pytestmark = pytest.mark.filterwarnings("ignore:About .* particles carry")

SEEDS = PARTICLES = 20


def log_jacobian(table):
    """From standard units to the columns' own."""
    total = 0.0
    for name in table.columns.difference(["count", "category"]):
        values = np.log(table[name]) if name == "positive" else table[name]
        total -= values.count() * np.log(values.std(ddof=0)) + (values.sum() if name == "positive" else 0)
    return total


def compare(table, model, exact):
    """The weights that `pb.evidence` averages, beside the exact evidence, which is an eighth on their scale.

    The comparison's `scores` are each seed's miss, in units of the standard error that it reported.
    """
    comparison, average, weights = Comparison(independent=True), particles.estimate_from, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(particles, "estimate_from", lambda logs: weights.extend(logs) or average(logs))
        estimates = [pb.evidence(table, model, particles=PARTICLES, steps=2, seed=s) for s in range(SEEDS)]
    comparison.mean("weight", np.exp(np.subtract(weights, exact)) / 8, 1 / 8)
    comparison.scores = np.array([(one.log_value - exact) / one.relative_error for one in estimates])
    return comparison


def assert_near(table, model, exact):
    estimate = pb.evidence(table, model, particles=20, steps=12, seed=0)
    assert abs(estimate.log_value - exact) < 4 * estimate.relative_error < 0.6


def seldom_opening(exact, *arguments):
    """The row's chance of a new cluster is halved."""
    seating = exact(*arguments)
    seating[np.arange(len(seating)), np.isfinite(seating).sum(axis=1) - 1] -= np.log(2)
    return seating - special.logsumexp(seating, axis=1, keepdims=True)


def test_every_family_and_a_learned_law_with_an_honest_standard_error():
    model = model_of(pb.DirichletProcess(Gamma(4, 2)))
    exact = posterior_of(model).log_evidence + log_jacobian(TABLE)
    runs = []

    def test():
        runs.append(compare(TABLE, model, exact))
        return runs[-1]

    assert_twins(test, Swap(next_row, "_seating", seldom_opening))
    assert stats.chi2.ppf(0.001, SEEDS) < (runs[0].scores ** 2).sum() < stats.chi2.ppf(0.999, SEEDS)


@pytest.mark.parametrize("law", [*LAWS[2:], pb.DirichletProcess(Gamma(1, 1), shared=True)], ids=repr)
def test_each_law(law):
    model = model_of(law)
    assert_near(TABLE, model, posterior_of(model).log_evidence + log_jacobian(TABLE))


def test_a_law_from_weights():
    columns = [column_factor(name, family) for name, family in TYPES.items()]
    posterior = oracle.Posterior(columns, *(oracle.law_factor(mixed, [], items) for items in TABLE.shape))
    assert_near(TABLE, model_of(MIXED), posterior.log_evidence + log_jacobian(TABLE))


@pytest.mark.parametrize(
    ("demands", "allowed"),
    [
        ({"views": 1}, lambda views: views.max() == 0),
        (
            {"together": [["real", "count"]], "apart": [["real", "positive"]]},
            lambda views: views[0] == views[2] != views[1],
        ),
    ],
)
def test_the_prior_is_conditioned_on_the_users_demands(demands, allowed):
    model = model_of(LAWS[0], **demands)
    chance = special.logsumexp(law_factor(LAWS[0], 4).marginal[list(map(allowed, oracle.partitions(4)))])
    assert_near(TABLE, model, posterior_of(model, allowed).log_evidence - chance + log_jacobian(TABLE))


def test_a_wide_prior_on_the_variance_is_reached_by_the_ladder():
    family = Real(mean=0.0, strength=0.1, shape=2.0, variance=LogUniform(1e-6, 4))
    table, model = TABLE[["real"]], model_of(LAWS[0], {"real": family})
    exact = posterior_of(model).log_evidence + log_jacobian(table)
    assert_near(table, model, exact)


# Loadings so large, and clusters so alike, that the factors matter in a tiny table.
HYPERS = {"mean": 0.2, "strength": 3.0, "shape": 6.0, "variance": 0.5}
FACTORS = factor_oracle.Prior(
    factor_oracle.pitman_yor(0.6, 0.25),
    ("normal",) * 3,
    {"normal": [stats.uniform(value, 1e-9) for value in HYPERS.values()]},
    stats.loguniform(0.3, 0.8),
    stats.loguniform(3, 300),
    0,
    2,
    np.log(0.25),
)


@pytest.fixture(autouse=True)
def large_loadings(monkeypatch):
    monkeypatch.setattr("paintbox.models.multiview.priors.SCALE", LogUniform(*FACTORS.scale.args))


def multiview(table, family, **options):
    law = pb.PitmanYor(0.6, 0.25)
    return pb.Multiview(rows=law, columns=law, types=dict.fromkeys(table, family), **options)


def with_factors(fewest):
    table = pd.DataFrame({"a": [-1.2, 0.2, 1.3], "b": [-9, np.nan, 11], "c": [0.8, 0.3, -0.6]})
    cells = ((table - table.mean()) / table.std(ddof=0)).to_numpy().T
    law = functools.partial(oracle.pitman_yor, concentration=0.6, discount=0.25)
    prior, rng = dataclasses.replace(FACTORS, fewest=fewest), np.random.default_rng(0)
    posterior = factor_oracle.posterior(prior, cells, HYPERS.values(), law, 100_000, rng)
    assert posterior.effective > 2_000  # so that the oracle's own error is small
    return table, posterior.log_evidence + log_jacobian(table)


def test_multiview_with_two_factors():
    table, exact = with_factors(2)

    def left_out(draw, *arguments):
        hidden = draw(*arguments)
        return hidden._replace(parts=0 * hidden.parts)

    model = multiview(table, Real(**HYPERS), factors=2)
    assert_twins(lambda: compare(table, model, exact), Swap(next_row, "draw_hidden", left_out))


def test_the_weighed_draws_of_a_rows_factors_follow_their_prior():
    count, loadings = 4_000, np.array([[0.8, 0.1], [-0.3, 0.6]])
    states = [SimpleNamespace(loadings=loadings, scales=np.ones(2), tails=np.array([6.0]))] * count
    gaps, variances = np.tile([0.9, -0.4], (count, 1)), np.tile([0.01, 0.2], (count, 1))
    hints = [factors.Hint(column, np.arange(count), gaps, variances) for column in range(2)]

    def test(power=1.0):
        hidden = factors.draw_hidden(states, hints, np.zeros((count, 2)), np.random.default_rng(0))
        comparison, ratios = Comparison(independent=True), np.exp(power * hidden.log_ratios)
        for factor in range(2):
            ranks = stats.t.cdf(hidden.factors[..., factor], 6)
            for order in range(3):
                comparison.mean(f"{factor}: {order}", (ratios * ranks**order).mean(axis=1), 1 / (order + 1))
        return comparison

    assert_twins(test, {"power": 0.9})


def test_multiview_with_the_number_of_factors_learned():
    table, exact = with_factors(0)
    assert_near(table, multiview(table, Real(**HYPERS)), exact)


def test_bins_have_the_frequency_with_which_the_prior_makes_them():
    table = pd.DataFrame(
        {"a": [0, 0, 1, 1], "b": [0, 0, 1, 1], "c": [1, np.nan, 0, np.nan]}
    )  # each cut is at 0
    prior, cells = dataclasses.replace(FACTORS, fewest=2), table.to_numpy().T
    values = factor_oracle.draw_world(prior, 200_000, len(table), np.random.default_rng(0)).values
    matches = (((values > 0) == cells) | np.isnan(cells)).all(axis=(1, 2))
    assert matches.sum() > 100
    assert_near(table, multiview(table, Ordinal(levels=2, **HYPERS), factors=2), np.log(matches.mean()))
