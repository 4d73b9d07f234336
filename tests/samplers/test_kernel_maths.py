"""The kernels' own elementary functions and random draws against SciPy, run as plain Python."""

import numpy as np
import pytest
from scipy import special, stats

from paintbox.samplers import maths
from paintbox.samplers.likelihoods.intervals import truncated_normal
from paintbox.samplers.priors import log_gamma_variate

SIGNIFICANCE = 1e-4


def apply(function, values):
    return np.array([function(value) for value in values])


def test_log():
    edges = np.outer([1, np.sqrt(0.5), np.sqrt(2), 2], [1 - 1e-15, 1, 1 + 1e-15]).ravel()
    values = np.concatenate([np.geomspace(1e-307, 1e308, 2_000), np.linspace(0.5, 2, 2_000), edges])
    np.testing.assert_allclose(apply(maths.log, values), np.log(values), rtol=1e-13)


def test_exp():
    values = np.concatenate([np.linspace(-699.9, 700, 2_000), np.linspace(-2, 2, 2_001)])
    np.testing.assert_allclose(apply(maths.exp, values), np.exp(values), rtol=2e-13)


def test_exp_is_zero_for_impossible_events():
    assert [maths.exp(value) for value in (-700.0, -1e300, -np.inf)] == [0, 0, 0]


def test_log_gamma():
    values = np.concatenate([np.geomspace(1e-300, 9e37, 2_000), np.linspace(0.01, 30, 2_000), [1, 2]])
    np.testing.assert_allclose(
        apply(maths.log_gamma, values), special.gammaln(values), rtol=1e-13, atol=1e-12
    )


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (-np.inf, np.inf), (-1.0, 1.5), (0.2, 1.5), (-3.0, -2.7), (-0.5, 3.0), (0.0, np.inf), (0.25, 2.0),
        (0.3, 1.7), (-np.inf, -1.0), (-np.inf, 0.4), (8.0, 8.3), (40.0, np.inf), (1.0, 1.0 + 1e-6),
    ],
)  # fmt: skip
def test_truncated_normal(low, high):
    rng = np.random.default_rng(0)
    drawn = np.array([truncated_normal(low, high, rng) for _ in range(8_000)])
    assert low <= drawn.min() and drawn.max() <= high
    assert stats.kstest(drawn, stats.truncnorm(low, high).cdf).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("shape", [1e-4, 0.3, 1.0, 50.0])
def test_log_gamma_variate(shape):
    rng = np.random.default_rng(0)
    drawn = [log_gamma_variate(shape, rng) for _ in range(8_000)]
    assert stats.kstest(drawn, stats.loggamma(shape).cdf).pvalue > SIGNIFICANCE


def test_choose_inverts_the_distribution_and_scores_a_given_choice():
    scores = np.array([-np.inf, 1000.0, 1001.0, -np.inf, 998.5, -np.inf])
    exact = special.log_softmax(scores)
    drawn = [maths.choose(scores.copy(), 6, uniform, -1) for uniform in np.arange(1_000) / 1_000]
    chosen, logs = map(np.array, zip(*drawn, strict=True))
    np.testing.assert_allclose(np.bincount(chosen, minlength=6) / 1_000, np.exp(exact), atol=1e-3)
    np.testing.assert_allclose(logs, exact[chosen])
    assert maths.choose(scores.copy(), 6, 0.0, 4) == (4, pytest.approx(exact[4]))


def test_orders_and_pairs_are_uniform():
    rng = np.random.default_rng(0)
    for draw, outcomes in ((maths.random_order, 24), (maths.random_pair, 12)):
        counts = np.unique([draw(4, rng) for _ in range(10_000)], axis=0, return_counts=True)[1]
        assert len(counts) == outcomes
        assert stats.chisquare(counts).pvalue > SIGNIFICANCE
