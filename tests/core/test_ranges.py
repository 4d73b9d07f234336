"""Ranges in `given=`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import paintbox as pb

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")


@pytest.fixture(scope="module")
def fit():
    rng = np.random.default_rng(0)
    old = rng.random(150) < 0.4
    table = {
        "age": rng.normal(35 + 35 * old, 8).round(),
        "pulse": rng.normal(80 - 10 * old, 4),
        "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, 150), unit="D"),
        "grade": pd.Categorical.from_codes(rng.integers(0, 3, 150), ["low", "mid", "high"], ordered=True),
        "year": rng.integers(2007, 2010, 150),
        "town": rng.choice(["east", "west"], 150),
    }
    return pb.fit(table, pb.CrossCat(), chains=1, warmup=20, draws=10, seed=0)


def test_rows_follow_the_predictive_distribution_inside_the_range(fit):
    rows = fit.simulate(2_000, given={"age": (65, 75), "town": "east"}, seed=0)
    assert (rows["age"].min(), rows["age"].max(), set(rows["town"])) == (65, 75, {"east"})
    assert rows.index.equals(pd.RangeIndex(2_000)) and rows.dtypes.equals(fit.table.dtypes)
    everyone = fit.simulate(10_000, given={"town": "east"}, seed=1)
    inside = everyone[everyone["age"].between(65, 75)]
    assert all(stats.ks_2samp(rows[name], inside[name]).pvalue > 0.01 for name in ("age", "pulse"))
    assert rows["pulse"].mean() < everyone["pulse"].mean() - 3


def test_dates_ordered_labels_and_open_ends(fit):
    given = {"seen": ("2021-01-01", None), "grade": ("mid", "high"), "year": (None, 2008.5)}
    rows = fit.simulate(200, given=given, seed=0)
    assert rows["seen"].min() >= pd.Timestamp("2021-01-01")
    assert (set(rows["grade"]), set(rows["year"])) == ({"mid", "high"}, {2007, 2008})
    assert rows.equals(fit.simulate(200, given=given, seed=0)) and fit.simulate(0, given=given).empty


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"age": (90, 65)}, "'age'.*lower end first"),
        ({"age": (1, 2, 3)}, r"A range is \(low, high\)"),
        ({"age": ("old", None)}, "ends at 'old'. Give a number"),
        ({"age": (np.nan, 3)}, "ends at nan"),
        ({"seen": (2020, 2021)}, "Give a date"),
        ({"grade": ("low", "top")}, "ends at 'top'. Give one of its levels"),
        ({"town": ("east", "west")}, "no order"),
        ({"aeg": (1, 2)}, "Did you mean 'age'"),
        ({"age": [65, 90]}, "as a tuple"),
        ({"year": (2030, 2040)}, "Only 0 of .* Widen the range of 'year'"),
    ],
)
def test_a_bad_range_is_named(fit, given, message):
    with pytest.raises(pb.DataError, match=message):
        fit.simulate(5, given=given, seed=0)


def test_the_other_questions_refuse_a_range(fit):
    with pytest.raises(pb.DataError, match="Only simulate"):
        fit.logpdf({"pulse": 70}, given={"age": (65, 90)})
    with pytest.raises(pb.DataError, match="Only simulate"):
        fit.mutual_information("pulse", "town", given={"age": (65, 90)})
