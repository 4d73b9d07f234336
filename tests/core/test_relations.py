"""Exact relations: found where they are and nowhere else, and obeyed by answers."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.sklearn import CrossCatImputer
from paintbox.tables import encode_table
from paintbox.tables.rules.finding import with_rules
from paintbox.tables.rules.orders import _log_chance

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning", "ignore:Left blank")

SHORT = {"chains": 1, "warmup": 10, "draws": 6, "seed": 0}
HOT = ["north", "east", "south", "west"]
RELATIONS = [
    "exactly one of north, east, south, west is 1",
    "total = a + b",
    "end is never below start",
    "cigarettes is blank where smoker is no",
]


def whole_table(rows, rng):
    a, b = rng.gamma(4, 5, rows).round(2), rng.integers(0, 60, rows)
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 365, rows), unit="D")
    smoker = rng.random(rows) < 0.4
    columns = {
        "total": (a + b).round(2),
        "a": a,
        "start": start,
        "end": start + pd.to_timedelta(rng.integers(1, 15, rows), unit="D"),
        "b": b,
        **dict(zip(HOT, np.eye(4, dtype=int)[rng.choice(4, rows, p=[0.2, 0.4, 0.2, 0.2])].T, strict=True)),
        "smoker": np.where(smoker, "yes", "no"),
        "cigarettes": np.where(smoker, rng.poisson(13, rows), np.nan),
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    whole = whole_table(200, rng)
    hidden = rng.random(whole.shape) < 0.12
    hidden[:10, 5:9] = True
    return whole.mask(hidden)


@pytest.fixture(scope="module")
def fit(table):
    return pb.fit(table, **SHORT)


def relations(table):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pb.DataWarning)
        encoded = encode_table(pd.DataFrame(table))
    return [str(one) for one in with_rules(encoded, None, None, find=True)._relations]


def assert_possible(rows):
    np.testing.assert_allclose(rows["total"], rows["a"] + rows["b"], atol=1e-9)
    assert (rows[["a", "b"]] >= 0).all(axis=None) and (rows["b"] % 1 == 0).all()
    assert rows[HOT].isin([0, 1]).all(axis=None) and (rows[HOT].sum(axis=1) == 1).all()
    assert (rows["end"] >= rows["start"]).all()
    assert rows["cigarettes"].isna().equals(rows["smoker"] == "no")


def test_they_are_found_listed_and_summarised(table, fit):
    assert relations(table) == RELATIONS
    listed, summary = repr(pb.inspect(table)), " ".join(str(fit.summary()).split())
    assert all(one in listed and one in summary for one in RELATIONS)


def test_one_exception_beyond_the_sampled_rows_is_enough():
    table = whole_table(20_000, np.random.default_rng(0))
    assert relations(table) == RELATIONS
    table.loc[7, ["total", "north", "east", "smoker", "cigarettes"]] = 900, 1, 1, "no", 3
    table.loc[7, "end"] = pd.Timestamp("2019-01-01")
    assert not set(relations(table)) & set(RELATIONS)


def test_subtotals_shares_days_and_sums_in_a_gappy_table():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 100)).astype("float32")
    assert relations({"a": a, "b": b, "ab": a + b, "c": c, "abc": a + b + c}) == [
        "ab = a + b",
        "abc = ab + c",
    ]
    assert relations(dict(zip("xyz", 100 * rng.dirichlet([2] * 3, 100).T, strict=True))) == [
        "x + y + z = 100"
    ]
    stays = whole_table(100, rng)[["start", "end"]]
    assert relations(stays.assign(nights=(stays["end"] - stays["start"]).dt.days)) == ["end = start + nights"]
    wide = pd.DataFrame(rng.normal(size=(150, 40)))
    wide[39], wide[13] = wide[0] - wide[20], wide[10] + wide[11] + wide[12]
    assert sorted(relations(wide.mask(rng.random(wide.shape) < 0.2))) == ["0 = 20 + 39", "13 = 10 + 11 + 12"]


@pytest.mark.parametrize("rows", [10, 14, 20, 40, 200])
def test_none_is_found_in_independent_columns(rows):
    rng = np.random.default_rng(rows)
    for gaps in (0, 0.3):
        shape = rows, 12
        parts = [rng.random(shape) < rng.random(12), rng.poisson(rng.gamma(1, 2, 12), shape)]
        parts += [rng.integers(1, 6, shape), rng.normal(3 * rng.normal(size=12), 1, shape).round(1)]
        table = pd.DataFrame(np.hstack(parts))
        assert relations(table.mask(rng.random(table.shape) < gaps)) == []


def test_the_chance_of_an_order_is_that_of_every_shuffle():
    low, high = np.array([1.0, 2, 2, 4, 6, 7]), np.array([2.0, 2, 5, 4, 8, 7])
    kept = np.mean([(low <= np.array(shuffled)).all() for shuffled in itertools.permutations(high)])
    assert np.exp(_log_chance(low, high)) == pytest.approx(kept)


@pytest.mark.parametrize("model", [pb.Multiview, pb.CrossCat, pb.OverlappingViews])
@pytest.mark.filterwarnings("error:In the table", "ignore:These counts")
def test_no_answer_breaks_one(table, model):
    fit, new = pb.fit(table, model(), **SHORT), table.head(30)
    for filled in (
        fit.impute(),
        fit.impute(new),
        *fit.impute(draws=2, seed=0),
        *fit.impute(new, draws=1, seed=0),
    ):
        assert_possible(filled)
        pd.testing.assert_frame_equal(
            filled.mask(table.isna().iloc[: len(filled)]), table.iloc[: len(filled)]
        )
    rows = fit.simulate(2_000, seed=0)
    assert_possible(rows)
    np.testing.assert_allclose(rows[HOT].mean(), table[HOT].mean(), atol=0.08)
    for given in ({"total": 12.5}, {"cigarettes": 9, "east": 0}, {"end": "2020-01-05", "total": (20, 30)}):
        assert_possible(fit.simulate(100, given=given, seed=0))


def test_latent_features_keep_them_too(table):
    numbers = table[["total", "a", "b", *HOT]]
    fit = pb.fit(numbers, pb.LatentFeatures(), **SHORT)
    for rows in (fit.impute(), fit.simulate(200, seed=0)):
        np.testing.assert_allclose(rows["total"], rows["a"] + rows["b"], atol=1e-9)
        assert (rows[HOT].sum(axis=1) == 1).all()


def test_predictions_are_exact_where_the_row_leaves_one_answer(fit):
    assert fit.predict("a", {"total": 50.25, "b": 20}).tolist() == [30.25]
    assert fit.predict_interval("total", {"a": 1.234, "b": 2}).loc[0].tolist() == pytest.approx([3.234] * 2)
    assert fit.predict_interval("b", {"total": 3.5}, level=0.99)["upper"][0] <= 3
    assert fit.predict_proba("west", {"north": 0, "east": 0, "south": 0}).loc[0].tolist() == [0, 1]
    assert fit.predict("smoker", {"cigarettes": 5}).tolist() == ["yes"]
    assert fit.predict("total", fit.table.iloc[:0]).empty and fit.simulate(0).empty
    assert fit.predict("cigarettes", {"smoker": "no"})[0] > 5


def test_blanks_and_rows_without_room_get_a_notice(fit):
    with pytest.warns(pb.DataWarning, match=r"Left blank.*smoker is no \(1 row\).*rules=False"):
        assert fit.impute({"smoker": "no", "cigarettes": np.nan})["cigarettes"].isna().all()
    with pytest.warns(pb.DataWarning, match="total = a \\+ b. No answer .* in row 0"):
        assert fit.impute({"total": 5.0, "a": 9.0, "b": np.nan})["b"].tolist() == [0]
    with pytest.warns(pb.DataWarning, match="total = a \\+ b. No answer"):
        assert len(fit.simulate(3, given={"total": 5.0, "a": 9.0}, seed=0)) == 3


def test_they_are_saved_can_be_switched_off_and_yield_to_new_rows(table, fit, tmp_path):
    fit.save(tmp_path / "fit")
    assert pb.load(tmp_path / "fit").simulate(50, seed=0).equals(fit.simulate(50, seed=0))
    assert pb.fit(table, pb.Multiview(rules=False), **SHORT).impute().notna().all(axis=None)
    with pytest.warns(pb.DataWarning, match="break rules that the table kept: total = a \\+ b. Answers"):
        longer = fit.add_rows({"total": 30.0, "a": 10.0, "b": 10.0}, warmup=2, draws=4, seed=0)
    assert [str(one) for one in longer._table._relations] == [RELATIONS[0], *RELATIONS[2:]]


def test_the_imputer_leaves_no_blank(table):
    part = table[["smoker", "cigarettes"]]
    assert (
        CrossCatImputer(chains=1, warmup=5, draws=5, random_state=0)
        .fit_transform(part)
        .notna()
        .all(axis=None)
    )


@pytest.mark.parametrize("model", [pb.Multiview, pb.CrossCat])
def test_a_one_hot_block_makes_no_segments_and_hides_none(model):
    rng = np.random.default_rng(0)
    table = whole_table(200, rng)[HOT].assign(x=rng.normal(size=200), y=rng.normal(size=200))
    options = SHORT | {"warmup": 20, "draws": 20}
    assert pb.fit(table, model(rules=False), **options).segments().labels.nunique() > 1
    fit = pb.fit(table, model(), **options)
    assert fit.segments().labels.nunique() == 1 and fit.views.index.equals(table.columns)
    table[["x", "y"]] += 8 * table[["east"]].to_numpy()
    segments = pb.fit(table, model(), **options).segments()
    assert segments.labels.tolist() == table["east"].tolist() == segments.assign(table)["segment"].tolist()


def spending():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.gamma(2, 10, (150, 2)).round(2), columns=["food", "rent"])
    smokes = rng.random(150) < 0.5
    return table.assign(
        total=table.sum(axis=1).round(2),
        smokes=np.where(smokes, "yes", "no"),
        daily=np.where(smokes, rng.poisson(12, 150), np.nan),
    )


@pytest.mark.parametrize("option", ["ignore", "adjust_for"])
def test_columns_that_are_set_aside_still_bind_the_others(option, tmp_path):
    table = spending()
    model = pb.Multiview(**{option: ["total", "smokes"]})
    gappy = table.assign(food=table["food"].mask(table.index < 20))
    pb.fit(gappy, model, chains=1, warmup=10, draws=10, seed=0).save(tmp_path / "fit")
    fit = pb.load(tmp_path / "fit").add_rows(table[:3], warmup=2, draws=5, seed=0)
    with pytest.warns(pb.DataWarning, match="daily is blank where smokes is no"):
        filled = fit.impute()[:150]
    np.testing.assert_allclose(filled[["food", "daily"]], table[["food", "daily"]])
    if option == "adjust_for":
        rows = fit.simulate(300, seed=0)
        np.testing.assert_allclose(rows["food"] + rows["rent"], rows["total"])


def test_a_small_total_leaves_no_heap_at_zero():
    fit = pb.fit(spending(), chains=1, warmup=10, draws=10, seed=0)
    rows = fit.simulate(500, given={"total": 2.0}, seed=0)
    assert (rows[["food", "rent"]].min(axis=1) < 0.02).mean() < 0.1


def test_wide_steps_and_blocks_of_yes_and_no_are_found():
    rng = np.random.default_rng(0)
    block = pd.DataFrame(np.where(np.eye(4)[rng.integers(4, size=200)], "yes", "no"), columns=list("abcd"))
    table = block.assign(pulse=5 * rng.integers(10, 200, 200), hours=rng.integers(4, 400, 200) / 4)
    fit = pb.fit(table, chains=1, warmup=10, draws=10, seed=0)
    rows = fit.simulate(200, seed=0)
    assert ((rows[list("abcd")] == "yes").sum(axis=1) == 1).all()
    assert (rows["pulse"] % 5 == 0).all() and (rows["hours"] % 0.25 == 0).all()


def test_text_in_an_ignored_total_binds_nothing():
    table = spending()
    imputer = CrossCatImputer(
        pb.Multiview(ignore=["total"]), chains=1, warmup=10, draws=5, random_state=0
    ).fit(table)
    np.testing.assert_allclose(imputer.transform(table[:5].assign(total=np.nan))["total"], table["total"][:5])
    rows = table[:2].assign(food=np.nan, total=[table["total"][0], "pending"])
    filled = imputer.fit_.impute(rows)["food"]
    assert filled[0] == pytest.approx(table["food"][0]) and filled[1] > 0
    with pytest.warns(pb.DataWarning, match="break rules.*total = food"):
        imputer.fit_.add_rows(rows, warmup=2, draws=2, seed=0)


def test_a_value_for_an_ignored_column_is_said_to_be_unused():
    fit = pb.fit(spending().assign(tag=["x", "y"] * 75), pb.Multiview(ignore=["tag"]), **SHORT)
    for ask in (lambda: fit.simulate(2, given={"tag": "x"}), lambda: fit.predict("food", {"tag": "x"})):
        with pytest.warns(pb.DataWarning, match="'tag' is in ignore=, so the answers do not follow"):
            ask()


def test_a_quantity_can_decide_whether_another_is_blank():
    rng = np.random.default_rng(0)
    sold = rng.random(200) < 0.7
    price = np.where(sold, rng.choice([1.5, 2.25, 4.0, 7.75, 9.5, 12.25], 200), 0.0)
    table = pd.DataFrame({"price": price, "area": np.where(sold, rng.normal(90, 9, 200), np.nan)})
    fit = pb.fit(table, pb.Multiview(types={"price": "real"}), **SHORT)
    assert (fit.simulate(200, given={"area": 90.0}, seed=0)["price"] != 0).all()
    rows = fit.simulate(200, seed=0)
    assert rows["area"].isna().equals(rows["price"] == 0) and rows["area"].hasnans
