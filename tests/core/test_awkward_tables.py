"""Inputs that break such tools, each fitted as a user would fit it."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import paintbox as pb

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

ROWS = 200
GROUP = np.arange(ROWS) % 2


def fit(table, model=None, **options):
    defaults = {"chains": 2, "warmup": 20, "draws": 20, "workers": 1, "progress": False, "seed": 0}
    return pb.fit(table, model, **defaults | options)


def beside(**columns):
    """These columns, after two that show GROUP plainly."""
    noise = np.random.default_rng(1).normal(size=(2, ROWS))
    return pd.DataFrame({"a": noise[0] + 8 * GROUP, "b": noise[1] - 8 * GROUP, **columns})


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def two_views():
    rng = np.random.default_rng(2)
    clusters = np.repeat([GROUP, rng.integers(0, 2, ROWS)], 3, axis=0).T
    return pd.DataFrame(6.0 * clusters + rng.normal(size=(ROWS, 6)), columns=list("abcxyz"))


@pytest.fixture(scope="module")
def labelled():
    return fit(beside(kind=np.array(["p", "q"])[GROUP]))


def test_two_views_started_as_one_come_apart(two_views):
    assert fit(two_views, start="together", warmup=100).views.tolist() == [0, 0, 0, 1, 1, 1]


def test_columns_without_information_are_named_and_still_returned():
    table = beside(same=7, blank=np.nan, once=[2.5] + [np.nan] * (ROWS - 1))
    with pytest.warns(pb.DataWarning, match="'same'.*'blank'.*'once'"):
        result = fit(table)
    assert result.views.index.tolist() == ["a", "b"]
    for answer in result.impute(), result.simulate(5, seed=0):
        assert answer.columns.tolist() == table.columns.tolist()
        assert (answer["same"] == 7).all()


def test_large_close_values_give_the_same_structure(two_views):
    plain, moved = fit(two_views), fit(two_views * 121.85 + 2952788047.4)
    assert_array_equal(moved.views, plain.views)
    assert_array_equal(moved.clusters, plain.clusters)
    assert plain.clusters.shape[1] == 2


@pytest.mark.parametrize("whole", [False, True])
def test_one_wild_cell_changes_little_and_is_the_most_surprising(rng, whole):
    values = rng.uniform(0, 2, ROWS) + 4 * GROUP
    clean = beside(x=values.round() if whole else values)
    dirty = clean.copy()
    dirty.loc[17, "x"] = 1e6
    before, after = fit(clean), fit(dirty)
    assert_allclose(after.dependence(), before.dependence(), atol=0.1)
    rows = clean.iloc[20:40]
    assert_allclose(after.predict("x", rows), before.predict("x", rows), atol=0.5)
    # A row that is far nearer to the wild one than to most may be given a chance of joining it.
    assert (after.predict_interval("x", rows).abs().max(axis=1) > 8).sum() <= 1
    assert fit(dirty, pb.CrossCat()).predict_interval("x", rows).abs().max().max() < 8
    top = after.surprise(top=1)
    assert (top.index[0], top["column"].iloc[0]) == (17, "x")


def test_skewed_values_stay_positive_with_densities_on_their_own_scale(rng):
    result = fit(beside(x=rng.lognormal(3 + GROUP, 1)))
    assert (result.simulate(20_000, seed=0)["x"] > 0).all()
    grid = np.geomspace(1e-4, 1e7, 2_000)
    density = np.exp(result.logpdf(pd.DataFrame({"x": grid})))
    assert np.trapezoid(density, grid) == pytest.approx(1, abs=0.005)


def test_zeros_and_a_spread_of_integers_are_numbers(rng):
    result = fit(beside(x=GROUP * rng.integers(8, 155, ROWS)))
    assert result.predict("x", {"a": 0, "b": 0}).item() == 0
    assert 50 < result.predict("x", {"a": 8, "b": -8}).item() < 110
    drawn = result.simulate(5_000, seed=0)["x"]
    assert (drawn == 0).mean() == pytest.approx(0.5, abs=0.05)
    assert drawn.min() == 0 and drawn.nunique() > 140  # more than were seen, as labels could not give


@pytest.mark.parametrize(("model", "strays"), [(pb.CrossCat(), 0), (pb.Multiview(), 5)])  # by its heavy tails
def test_years_stay_near_those_seen_and_counts_stay_ordered(rng, model, strays):
    result = fit(beside(year=rng.integers(1990, 2020, ROWS), visits=rng.poisson(3, ROWS)), model)
    years = result.simulate(50_000, seed=0)["year"]
    assert (~years.between(1951, 2059)).sum() <= strays
    assert years.between(1990, 2019).mean() > 0.97
    usual, unseen, absurd = result.logpdf(pd.DataFrame({"year": [2005, 2025, 1912]}))
    assert usual > unseen > -15 > absurd > -np.inf
    assert (np.diff(result.logpdf(pd.DataFrame({"visits": np.arange(4, 20)}))) < 0).all()


def test_two_repeated_values_declared_real_do_not_collapse():
    result = fit(
        pd.DataFrame({"x": [0.0, 1.0] * 500}), pb.CrossCat(types={"x": "real"}, rules=False), warmup=100
    )
    # Per unit of the gap between the values, a collapsed cluster's log density would grow without bound.
    scores = result.logpdf(pd.DataFrame({"x": [0, 0.5, 1]}))
    assert np.isfinite(scores).all() and scores.max() < 4
    assert result.simulate(1_000, seed=0)["x"].nunique() == 1_000


def test_an_unseen_level_is_possible_and_leaves_the_fit_intact(labelled):
    rows = pd.DataFrame({"a": 8.0, "b": -8.0, "kind": ["q", "new"]})
    before = labelled.logpdf(rows)
    assert -np.inf < before[1] < before[0]
    assert labelled.predict("b", rows).tolist() == pytest.approx([-8, -8], abs=0.5)
    assert labelled.impute(rows)["kind"].tolist() == ["q", "new"]
    assert_array_equal(labelled.logpdf(rows), before)


def test_a_declared_grade_that_no_row_has_is_possible():
    grades = pd.Categorical.from_codes(GROUP * 2 + (np.arange(ROWS) % 4 == 3), list("DCBA"), ordered=True)
    assert np.isfinite(fit(beside(grade=grades)).logpdf({"grade": "C"})).all()


@pytest.mark.parametrize("dtype", ["float64", "Int64", "category", "object"])
def test_numeric_labels_are_imputed_as_labels(dtype):
    truth = pd.Series(10 + 10 * GROUP).astype(dtype)
    filled = fit(beside(code=truth.mask(np.arange(ROWS) % 7 == 0))).impute()["code"]
    pd.testing.assert_series_equal(filled, truth, check_names=False)


def test_many_levels_fit_and_identifiers_are_set_aside(rng):
    table = pd.concat([beside()] * 3, ignore_index=True)
    table = table.assign(town=[f"t{i % 300}" for i in range(600)], name=[f"n{i}" for i in range(600)])
    with pytest.warns(pb.DataWarning, match="'name' .an identifier.*'number' .an identifier"):
        result = fit(table.assign(number=rng.permutation(600) + 1_000))
    assert result.views.index.tolist() == ["a", "b", "town"]
    assert result.predict_proba("town", {"a": 0}).shape == (1, 300)


def test_every_dtype_fits_and_comes_back(rng):
    days = pd.to_timedelta(rng.integers(0, 50, ROWS) + 300 * GROUP, unit="D")
    table = beside(
        id=rng.normal(size=ROWS),
        label=pd.Categorical(np.array(["p", "q"])[GROUP]),
        text=pd.array(np.array(["p", "q"])[GROUP], dtype="string"),
        count=pd.array(rng.poisson(2 + 9 * GROUP), dtype="Int64"),
        size=pd.array(rng.normal(5 * GROUP), dtype="Float32"),
        maybe=pd.array(GROUP == 1, dtype="boolean"),
        when=pd.Timestamp("2020-01-01") + days,
        local=pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + days,
        wait=days,
    )
    table = table.mask(rng.random(table.shape) < 0.05).assign(flag=GROUP == 1)
    original = table.copy(deep=True)
    result = fit(table)
    assert result.views.index.tolist() == table.columns.tolist()
    for answer in result.impute(), result.simulate(20, seed=0):
        pd.testing.assert_series_equal(answer.dtypes, table.dtypes)
        assert answer.notna().all().all()
        assert (answer["local"] == answer["local"].dt.normalize()).all()
    pd.testing.assert_frame_equal(table, original)


LABELLINGS = {
    "integer columns": lambda t: t.set_axis([7, 0], axis=1),
    "repeated rows": lambda t: t.set_axis(GROUP),
    "two levels of rows": lambda t: t.set_axis(pd.MultiIndex.from_arrays([GROUP, np.arange(ROWS)])),
    "two levels of columns": lambda t: t.set_axis(pd.MultiIndex.from_tuples([("m", 1), ("m", 2)]), axis=1),
    "array": lambda t: t.to_numpy(),
}


@pytest.mark.parametrize("labelling", LABELLINGS)
def test_any_labels_fit_and_are_kept(labelling):
    plain = beside()
    plain.loc[3, "a"] = np.nan
    table = LABELLINGS[labelling](plain)
    original, result = pd.DataFrame(table).copy(deep=True), fit(table)
    filled = result.impute()
    assert filled.index.equals(original.index) and filled.columns.equals(original.columns)
    assert filled.iloc[3, 0] == pytest.approx(8, abs=0.5)
    assert result.clusters.index.equals(original.index)
    pd.testing.assert_frame_equal(pd.DataFrame(table), original)


def test_repeated_column_names_are_named():
    with pytest.raises(pb.DataError, match="called 'a'"):
        fit(beside().set_axis(["a", "a"], axis=1))


def test_inf_is_refused_by_column_and_row():
    table = beside().rename(index="r{}".format)
    table.loc["r5", "b"] = -np.inf
    with pytest.raises(pb.DataError, match="'b' has -inf in row 'r5'"):
        fit(table)


def test_a_column_and_its_linear_copy_are_finite_and_share_a_view_or_a_factor(rng):
    x = rng.normal(size=ROWS)
    table = beside(x=x, y=2 * x + 1)
    result, plain = fit(table), fit(table, pb.CrossCat())
    assert plain.dependence().loc["x", "y"] == 1
    assert (result.loadings.loc[["x", "y"], 0] > 0.99).all()
    assert np.isfinite([result.logpdf(table), plain.logpdf(table)]).all()


def test_missing_cells_in_a_query_are_marginalised(labelled):
    grid = np.linspace(-40, 30, 1_401)
    joint = np.exp(labelled.logpdf(pd.DataFrame({"a": 3.0, "b": grid, "kind": "p"})))
    row = {"a": 3.0, "b": np.nan, "kind": "p"}
    assert np.exp(labelled.logpdf(row).item()) == pytest.approx(np.trapezoid(joint, grid), rel=0.01)
    assert labelled.predict("kind", {"a": np.nan, "b": -8}).item() == "q"
    assert labelled.predict("a", row).item() == labelled.predict("a", {"kind": "p"}).item()


def test_a_cluster_of_bearings_may_run_through_north(rng):
    result = fit(beside(bearing=rng.normal(180 * GROUP, 15) % 360))
    assert re.search(r"bearing \w+ \(3\d\d(\.\d+)? to \d\d(\.\d+)?\)", str(result.summary()))
    low, high = result.predict_interval("bearing", {"a": 0}).iloc[0]
    assert 320 < low < 345 and 15 < high < 40
