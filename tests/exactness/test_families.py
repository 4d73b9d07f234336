"""Each further family against the enumerated posterior, with its likelihood written out from its definition."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import paintbox as pb
from paintbox import families
from paintbox.extend import Budget

from . import oracle
from .cases import compare, law_factor, run_from
from .harness import assert_twins

NAN = np.nan
HYPERS = {"mean": 0.1, "strength": 0.3, "shape": 2.0, "variance": 0.2}
LAW = pb.DirichletProcess(1.5)
PARTNER = np.array([-1.2, -0.9, 0.4, NAN, 1.3, 1.0])


def standard(values):
    return (values - np.nanmean(values)) / np.nanstd(values)


def points(values):
    """The likelihood of some rows, for values that are normal once standardised."""
    cells = standard(np.asarray(values, dtype=float))
    return lambda rows: oracle.normal(cells[rows][~np.isnan(cells[rows])], *HYPERS.values())


def intervals(low, high):
    """The same for values known to lie in intervals, by quadrature over a cluster's variance and mean."""
    mean, strength, shape, variance = HYPERS.values()
    ranks, weights = np.polynomial.legendre.leggauss(64)
    sd = np.sqrt(stats.invgamma.ppf((ranks + 1) / 2, shape, scale=shape * variance))[:, None]
    z = np.linspace(-6, 6, 301)
    weights, centre = np.outer(weights / 2, special.softmax(-z * z / 2)), mean + z * sd / np.sqrt(strength)
    cell = stats.norm(centre, sd)
    terms = np.array(
        [cell.pdf(a) if a == b else cell.cdf(b) - cell.cdf(a) for a, b in zip(low, high, strict=True)]
    )
    return lambda rows: np.log((weights * terms[rows].prod(axis=0)).sum())


def bins(edges, codes):
    return intervals(np.asarray(edges)[codes], np.asarray(edges)[np.add(codes, 1)])


def heavy_tailed():
    x = np.array([1.0, 2.0, 3.0, 6.0, 90.0, NAN])
    return families.HeavyTailed(**HYPERS), x, points(np.arcsinh((x - 3) / 4))


def skewed():
    x = np.array([-3.0, -3.0, -1.0, 6.0, 40.0, NAN])
    return families.Skewed(**HYPERS), x, points(np.arcsinh(x + 3))


def proportion():
    x = np.array([0.001, 0.02, 0.3, 0.6, 0.95, NAN])
    return families.Proportion(**HYPERS), x, points(np.log(x / (1 - x)))


def date():
    days = [0, 3, 11, 40, 45, NAN]
    return families.Date(**HYPERS), pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"), points(days)


def angle():
    x = np.array([350.0, 10.0, 20.0, 100.0, 130.0, NAN])  # the widest gap's middle is 240
    return families.Angle(**HYPERS), x, points(stats.t.ppf((x - 240) % 360 / 360, 2))


def spike():
    x = np.array([0.0, 0.0, 1.5, 9.0, 12.0, NAN])
    rest, off = points(np.log(np.where(x > 0, x, NAN))), np.sign(x)

    def likelihood(rows):
        return oracle.categorical(off[rows], 0.8, shares=[2.5 / 6, 3.5 / 6]) + rest(rows)

    return families.Spike(concentration=0.8, **HYPERS), x, likelihood


def ordinal():
    levels, codes = ["never", "seldom", "often", "always"], [0, 0, 2, 3, 3, 2]
    edges = stats.norm.ppf(np.array([0, 2.5, 3, 5.5, 8]) / 8)
    return families.Ordinal(levels=levels, **HYPERS), np.array(levels)[codes], bins(edges, codes)


def rounded():
    codes = [0, 0, 1, 2, 2, 2]
    edges = stats.norm.ppf(np.array([0.5, 3, 4.5, 8]) / 8.5)
    return families.Rounded(**HYPERS), np.add(codes, 1990), bins(edges, codes)


def tied():
    low, high, last = stats.norm.ppf(np.array([0.5, 4, 6]) / 7)
    between = high + 3 / 7 * (last - high)
    likelihood = intervals([low, low, low, between, last], [high, high, high, between, last])
    return families.Tied(**HYPERS), [2, 2, 2, 5, 9, NAN], likelihood


def overdispersed():
    x = np.array([0, 1, 0, 14, 9000, 30])  # the interval of 9000 is narrow enough to be treated as a point
    logs = np.log(x + 0.5)
    with np.errstate(divide="ignore"):
        low, high = (np.log([x, x + 1]) - logs.mean()) / logs.std()
    return families.Overdispersed(**HYPERS), x, intervals(low, high)


CASES = [heavy_tailed, skewed, proportion, date, angle, spike, ordinal, rounded, tied, overdispersed]


def comparison_for(family, column, likelihood, **moves):
    """The default schedule, but for `moves`, on this column beside a real one."""
    table = pd.DataFrame({"x": column, "partner": PARTNER})
    model = pb.CrossCat(rows=LAW, columns=LAW, types={"x": family, "partner": families.Real(**HYPERS)})
    sampler, rng = model.bind(table, "together"), np.random.default_rng(0)
    state = sampler.start(rng, Budget())
    chain = run_from(sampler, sampler.problem, state, sampler.schedule._replace(**moves), 5_000, 2, rng)

    def factor(name, of_rows):
        rows = np.where(table[name].isna(), NAN, np.arange(len(table)))
        return oracle.column_factor(lambda rows: of_rows(rows.astype(int)), [], rows)

    factors = [factor("x", likelihood), factor("partner", points(PARTNER))]
    return compare(chain, oracle.Posterior(factors, law_factor(LAW, 6), law_factor(LAW, 2)))


# The faults: a plain normal in place of the family, and latent values that never move.
PLAIN = {"family": families.Real(**HYPERS)}
FAULTS = {case: PLAIN for case in (heavy_tailed, skewed, proportion, angle, spike)}
FAULTS[ordinal] = {"latent": 0.0}


@pytest.mark.parametrize("case", CASES)
def test_family_beside_a_real_column(case):
    family, column, likelihood = case()
    test = functools.partial(comparison_for, family=family, column=column, likelihood=likelihood)
    if case in FAULTS:
        assert_twins(test, FAULTS[case])
    else:
        test().assert_exact()


def test_every_family_is_proved():
    proved = {case()[0].name for case in CASES} | {"real", "positive", "count", "category"}
    assert proved == set(families.registry.FAMILIES)


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float64"])
def test_a_proportion_never_reaches_its_ends(dtype):
    encoding = families.Proportion().fit(pd.Series([0.2, 0.7], dtype=dtype))
    assert encoding.decode(np.array([[-1e6, 1e6]])).between(0, 1, inclusive="neither").all()
    with pytest.raises(pb.DataError, match="'x' has 1.0 in row 1.*percentages"):
        families.Proportion().fit(pd.Series([0.5, 1], dtype=dtype, name="x"))
