"""Rubin's rules, against the formulas as published and against known coverage."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import paintbox as pb

PAIRS = [(1.0, 0.5), (2.0, 1.0), (3.0, 1.5)]


def test_a_case_worked_by_hand():
    # W = 1 and B = 1, so T = 7/3, of which 4/7 is due to the gaps.
    old, observed = 2 / (4 / 7) ** 2, 11 / 13 * 10 * 3 / 7
    df, ratio = old * observed / (old + observed), 4 / 3
    t = stats.t(df, 2, (7 / 3) ** 0.5)
    expected = [2, t.args[2], df, *t.interval(0.9), 2 * t.cdf(0), (ratio + 2 / (df + 3)) / (ratio + 1)]
    np.testing.assert_allclose(pb.pool(PAIRS, df=10, level=0.9).loc[0], expected)
    assert pb.pool(iter(PAIRS)).df[0] == pytest.approx(old)


def test_analyses_that_agree_give_the_one_analysis():
    found = pb.pool([(0.1, 4.0)] * 3).loc[0]
    assert (found.standard_error, found.df, found.missing_information) == (2, np.inf, 0)
    assert found.upper == pytest.approx(0.1 + 2 * stats.norm.ppf(0.975))


def test_every_form_of_an_analysis_is_matched_by_term():
    rng, terms = np.random.default_rng(0), ["slope", "level"]
    pairs = [(pd.Series(rng.normal(size=2), terms), pd.Series(rng.random(2), terms)) for _ in range(4)]
    expected = pb.pool(pairs, df=30)
    assert expected.index.tolist() == terms
    results = [SimpleNamespace(params=q, bse=u**0.5, df_resid=30) for q, u in pairs]
    pd.testing.assert_frame_equal(pb.pool(results), expected)
    for forms in (
        [pairs[0], *((q[::-1], u) for q, u in pairs[1:])],
        [(dict(q), dict(u[::-1])) for q, u in pairs],
        [(q, pd.DataFrame(np.diag(u) + 0.1 - 0.1 * np.eye(2), terms, terms)) for q, u in pairs],
        [(q.tolist(), np.diag(u)) for q, u in pairs],
    ):
        np.testing.assert_allclose(pb.pool(forms, df=30), expected)


def test_intervals_cover_a_mean_after_proper_imputation():
    rng, trials, seen, rows = np.random.default_rng(0), 4_000, 12, 20
    data, analyses = rng.normal(size=(seen, trials)), []
    for _ in range(10):
        sd = np.sqrt(data.var(axis=0) * seen / rng.chisquare(seen - 1, trials))
        mean = rng.normal(data.mean(axis=0), sd / seen**0.5)
        whole = np.vstack([data, rng.normal(mean, sd, (rows - seen, trials))])
        analyses.append((whole.mean(axis=0), whole.var(axis=0, ddof=1) / rows))
    found = pb.pool(analyses, df=rows - 1)
    assert ((found.lower < 0) & (found.upper > 0)).mean() == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize(
    ("results", "options", "message"),
    [
        (PAIRS[:1], {}, "at least two analyses"),
        (pd.DataFrame(PAIRS), {}, "list of analyses"),
        ([pd.DataFrame(PAIRS)] * 2, {}, "Analysis 0 is a DataFrame"),
        ([(1, 1), ("one", 1)], {}, "Analysis 1 does not hold a number"),
        ([(1, 1), (1, -1)], {}, "In analysis 1, the term 0"),
        ([(1, 1), (np.nan, 1)], {}, "estimate nan"),
        ([([1, 2], [1])] * 2, {}, "one of each"),
        ([({"a": 1}, {"a": 1}), ({"b": 1}, {"b": 1})], {}, "has the term 'a'"),
        (PAIRS, {"df": 0}, "df must be above zero"),
        (PAIRS, {"level": 95}, "level must be between"),
    ],
)
def test_bad_analyses_are_named(results, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pb.pool(results, **options)
