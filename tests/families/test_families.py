"""Predictives against Bayes' rule worked numerically, and what is peculiar to each family."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from paintbox.families import (
    Angle,
    Category,
    Count,
    Date,
    Ordinal,
    Overdispersed,
    Positive,
    Real,
    Rounded,
    Spike,
    Tied,
    resolve,
)
from paintbox.families.predictives import StudentTInterval
from paintbox.families.primitives import CategoricalPrimitive, NormalPrimitive, PoissonPrimitive

NORMAL = NormalPrimitive(0.3, 0.7, 2.5, 0.4)
POISSON = PoissonPrimitive(1.5, 4.0)
CATEGORICAL = CategoricalPrimitive((0.5, 0.3, 0.2), 2.0)
INTERVAL = dataclasses.replace(NORMAL, interval=True)


def given(primitive, values):
    """The predictive of one cluster that holds these values."""
    statistics = primitive.statistics(np.array(values, dtype=float), np.zeros(len(values), dtype=int), 1)
    return primitive.predictive(statistics, np.array(primitive.parameters))


def scores(predictive, *cells):
    return predictive.log_scores(np.array(cells, dtype=float))[:, 0]


@pytest.mark.parametrize("seen", [[], [1.2], [1.2, -0.4, 0.9]])
def test_normal_predictive_is_a_ratio_of_multivariate_t_marginals(seen):
    def marginal(x):
        n = len(x)
        return stats.multivariate_t([0.3] * n, 0.4 * (np.eye(n) + 1 / 0.7), df=5).logpdf(x) if n else 0.0

    expected = [marginal([*seen, x]) - marginal(seen) for x in (-3, 0.5, 40)]
    assert_allclose(scores(given(NORMAL, seen), [-3, 0.5, 40]), expected)


@pytest.mark.parametrize("seen", [[], [2, 7, 0]])
def test_poisson_predictive_integrates_out_the_rate(seen):
    def marginal(x):
        def joint(rate):
            return stats.gamma.pdf(rate, 1.5, scale=4 / 1.5) * stats.poisson.pmf(x, rate).prod()

        return np.log(integrate.quad(joint, 0, 120, epsabs=0)[0])

    expected = [marginal([*seen, x]) - marginal(seen) for x in (0, 11)]
    assert_allclose(scores(given(POISSON, seen), [0, 11]), expected, rtol=1e-6)


def test_categorical_predictive_is_the_posterior_mean():
    expected = stats.dirichlet([1 + 1, 0.6, 0.4 + 2]).mean()
    assert_allclose(np.exp(scores(given(CATEGORICAL, [2, 0, np.nan, 2]), [0, 1, 2])), expected)


@pytest.mark.parametrize("df", [3.0, 400.0, 1e5])
@pytest.mark.parametrize("bounds", [(-1, 2), (9, 10), (-61, -60), (45, 45.01), (1, 1 + 1e-9), (50, np.inf)])
def test_interval_mass_is_accurate_in_far_tails(df, bounds):
    peak = stats.t.logpdf(min(bounds, key=abs), df)
    mass = integrate.quad(lambda z: np.exp(stats.t.logpdf(z, df) - peak), *bounds)[0]
    predictive = StudentTInterval(np.array([df]), np.zeros(1), np.ones(1))
    assert_allclose(scores(predictive, [bounds[0]], [bounds[1]]), peak + np.log(mass), rtol=1e-8)


def test_intervals_that_tile_the_line_sum_to_one():
    got = scores(
        given(INTERVAL, [1.0, 2.0]), [-np.inf, 0, 1, -np.inf, np.nan], [0, 1, np.inf, np.inf, np.nan]
    )
    assert_allclose([np.exp(got[:3]).sum(), *got[3:]], [1, 0, 0])


@pytest.mark.parametrize("primitive", [NORMAL, INTERVAL, POISSON, CATEGORICAL])
def test_leaving_a_row_out_equals_never_having_seen_it(primitive):
    labels = np.array([0, 0, 1, 0, 2, 2, 0], dtype=np.int32)
    hypers, values = primitive.simulate(labels, np.random.default_rng(0))
    values[3] = np.nan
    cells = np.stack([np.floor(values), np.floor(values) + 1]) if primitive.sources == 2 else values[None]
    expected = [
        scores(given(primitive, values[(labels == label) & (np.arange(7) != row)]), *cells)[row]
        for row, label in enumerate(labels)
    ]
    got = primitive.log_scores_left_out(
        primitive.statistics(values, labels, 3), hypers, cells, values, labels
    )
    assert_allclose(got, expected)
    assert got[3] == 0


@pytest.mark.parametrize("primitive", [NORMAL, POISSON, CATEGORICAL])
def test_draws_follow_the_predictive(primitive):
    rng, size = np.random.default_rng(1), 20_000
    hypers, from_prior = primitive.simulate(np.arange(size), rng)
    predictive = primitive.predictive(primitive.statistics(np.full(3, 2.0), np.ones(3, dtype=int), 2), hypers)
    if primitive is NORMAL:
        grid = np.linspace(-60, 1, 60_001)
        below = np.trapezoid(np.exp(predictive.log_scores(grid[None])), grid, axis=0)
    else:
        below = np.exp(predictive.log_scores(np.array([[0.0, 1.0]]))).sum(axis=0)
    for cluster, draws in [(0, from_prior), *((k, predictive.sample(np.full(size, k), rng)) for k in (0, 1))]:
        count = int((draws <= 1).sum())
        assert stats.binomtest(count, size, below[cluster]).pvalue > 1e-3
        assert stats.binomtest(count, size, below[1 - cluster]).pvalue < 1e-6


@pytest.mark.parametrize(("scale", "offset"), [(1, 2952788047.4), (1e200, 0), (1e-200, 0), (1e307, 0)])
def test_real_cells_ignore_units_and_offset(scale, offset):
    plain = pd.Series(np.random.default_rng(3).normal(size=50))
    moved = plain * scale + offset
    assert_allclose(Real().fit(moved).encode(moved)[0][0], stats.zscore(plain), atol=1e-5)


def test_ties_raise_the_variance_floor():
    def floor(values):
        return Real().fit(pd.Series(values)).primitives[0].variance.low

    grid = np.repeat(np.arange(10.0), 5)
    assert floor(grid) == pytest.approx(1 / 12 / grid.var())
    assert floor([0.0, 1.0] * 500) == 0.25
    assert floor([0.1, 0.5, 2.3]) == 1e-6


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64", "int64", "uint8", "UInt64"])
def test_extreme_values_decode_within_the_dtype(dtype):
    decoded = Positive().fit(pd.Series([1, 9, 200], dtype=dtype)).decode(np.array([[-1e9, 1e9]]))
    assert decoded.dtype == dtype
    assert 0 < decoded[0] <= 1 and 200 < decoded[1] < np.inf


def test_only_the_default_category_keeps_mass_for_a_new_level():
    column, new = pd.Series(["a", "b", "b"]), pd.Series(["z"])
    encoding = Category().fit(column)
    (primitive,) = encoding.primitives
    assert sum(primitive.shares) == pytest.approx(1)
    assert_allclose(np.vstack(encoding.encode(new)), [[2], [0]])
    predictive = primitive.predictive(np.zeros((1, 4)), np.ones(1))
    assert set(predictive.sample(np.zeros(500, dtype=int), np.random.default_rng(0))) == {0, 1}

    closed = Category(concentration=0.1).fit(column)
    assert closed.primitives == (CategoricalPrimitive((1.0, 1.0), 0.1),)
    assert closed.encode(new)[1][0] == -np.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: resolve("reel"), "Did you mean 'real'"),
        (lambda: Real(strength=0), "Real's strength"),
        (lambda: Category(levels=["a", "a"]), "distinct"),
        (lambda: Category(levels=["a"]).fit(pd.Series(["a", "b"])), "'b' in row 1"),
        (lambda: Count().fit(pd.Series([1, -2])), "-2 in row 1"),
        (lambda: Count().fit(pd.Series([1, 2.5])), "whole number"),
        (lambda: Count().fit(pd.Series([1, 2**24 + 1])), "'positive' or 'real'"),
        (lambda: Positive().fit(pd.Series([1, 0])), "above zero"),
        (lambda: Real().fit(pd.Series(["1", "tall"])), "'tall' in row 1"),
        (lambda: Overdispersed().fit(pd.Series([1, 2.5])), "2.5 in row 1"),
        (lambda: Rounded().fit(pd.Series([0, 1, np.pi], name="x")), "'x' is not on a grid"),
        (lambda: Rounded(step=0), "Rounded's step"),
        (lambda: Spike(at=np.inf), "Spike's at"),
        (lambda: Tied().fit(pd.Series([np.nan], name="x")), "'x' has no values"),
        (lambda: Ordinal().fit(pd.Series(["low", "high"])), "order is unknown"),
        (lambda: Ordinal(levels=["a", "a"]), "Ordinal's levels"),
        (lambda: Ordinal(levels=["a"]).fit(pd.Series(["a", "b"])), "'b' in row 1"),
        (lambda: Date().fit(pd.Series([1, 2])), "no dates"),
        (lambda: Angle().fit(pd.Series([1, 900])), "period="),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_equal_bounds_score_as_a_density():
    assert_allclose(
        scores(given(INTERVAL, [1.0, 2.0]), [-9, 1], [-9, 1]), scores(given(NORMAL, [1.0, 2.0]), [-9, 1])
    )


@pytest.mark.parametrize(
    ("values", "step"),
    [([0.1, 0.3, 0.4], 0.1), ([4, 10, 19], 3), ([0, 101, 230], 1), ([1990.5, 1993.5, 1994.5], 1)],
)
def test_rounded_finds_its_grid_and_answers_as_the_user_wrote(values, step):
    encoding = Rounded().fit(pd.Series(values))
    assert encoding.step == pytest.approx(step)
    assert encoding.snap(np.array(values) + step / 4).tolist() == values


def test_a_huge_count_keeps_its_mass_in_single_precision():
    column = pd.Series([0, 3, 10**9])
    encoding = Overdispersed().fit(column)
    (cells, log_jacobian), predictive = encoding.encode(column), given(INTERVAL, [])
    latent = (np.log(1e9) - encoding.centre) / encoding.scale
    expected = scores(given(NORMAL, []), [latent])[0] - np.log(1e9 * encoding.scale)
    assert scores(predictive, *cells.astype(np.float32))[2] + log_jacobian[2] == pytest.approx(
        expected, abs=1e-4
    )


def test_angles_either_side_of_north_are_neighbours():
    encoding = Angle().fit(pd.Series([350, 355, 359, 1, 5, 10, 90]))
    before, after, east, again = encoding.encode(pd.Series([359, 1, 90, 450]))[0][0]
    assert 0 < after - before < (east - after) / 20
    assert east == again


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
@pytest.mark.parametrize("unit", ["D", "h"])
def test_dates_are_answered_as_precisely_as_they_were_given(zone, unit):
    column = pd.Series(pd.date_range("2021-10-29", periods=100, freq=unit, tz=zone))  # the clocks go back
    encoding = Date().fit(column)
    pd.testing.assert_series_equal(encoding.from_numbers(encoding.to_numbers(column) + 1_000), column)


def test_the_fast_t_cdf_matches_scipys():
    df, far = np.array([2.0, 7.9, 8.0, 30.0, 1e6]), np.r_[np.geomspace(1e-3, 1e3, 500), 1e300, np.inf]
    values = np.r_[-far[::-1], 0, far]
    cdf = StudentTInterval(df, np.zeros(5), np.ones(5)).cdf(values)
    assert_allclose(cdf, stats.t.cdf(values[:, None], df), rtol=0, atol=3e-9)
    assert (np.diff(cdf, axis=0) >= 0).all()


def test_coarser_bins_raise_the_variance_floor():
    def floor(family, levels):
        return family.fit(pd.Series(np.arange(600) % levels)).primitives[0].variance.low

    for family in Ordinal(), Rounded(), Tied():
        assert floor(family, 3) > floor(family, 10) > floor(family, 600) == 0.003


def test_periods_are_decoded_whatever_their_frequency_was_called():
    column = pd.Series(pd.period_range("2020", periods=3, freq="Y"))
    saved = dataclasses.replace(Category().fit(column), dtype="period[A-DEC]")
    pd.testing.assert_series_equal(saved.decode(saved.encode(column)[0]), column)
