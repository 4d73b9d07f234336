"""Predictive questions on real fits: the user's labels and dtypes, and every family."""

import warnings

import numpy as np
import pandas as pd
import pytest
from family_columns import column_for

import paintbox as pb
from paintbox.families.registry import FAMILIES

ROWS = 120


@pytest.fixture(scope="module", params=[pb.CrossCat, pb.Multiview])
def model(request):
    return request.param


def quick_fit(table, model):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pb.ConvergenceWarning)
        warnings.simplefilter("ignore", pb.DataWarning)
        return pb.fit(table, model, chains=2, warmup=20, draws=10, workers=1, seed=0)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    side = rng.integers(0, 2, ROWS)
    days = pd.to_timedelta(rng.normal(400 * side, 20), unit="D").round("s")
    table = pd.DataFrame(
        {
            "size": rng.normal(10 * side, 1).astype("float32"),
            7: pd.array(rng.poisson(3 + 30 * side), dtype="Int16"),
            "code": pd.array(10 + 10 * side, dtype="Int64"),
            "flag": pd.array(side == 1, dtype="boolean"),
            "colour": pd.Categorical(np.array(["red", "blue"])[side], ["red", "green", "blue"]),
            "word": pd.Series(np.array(["no", "yes"])[side], dtype=object),
            "when": pd.Timestamp("2020-01-01", tz="Europe/Paris") + days,
            "wait": days,
        }
    )
    table = table.mask(rng.random(table.shape) < 0.1)
    table = table.assign(name=[f"n{row}" for row in range(ROWS)], site="here", blank=np.nan)
    return table.set_axis(pd.MultiIndex.from_arrays([side, np.arange(ROWS) // 2], names=["side", "pair"]))


@pytest.fixture(scope="module")
def fit(table, model):
    return quick_fit(table, model())


def test_imputed_tables_keep_their_index_dtypes_and_observed_cells(fit, table):
    before = table.copy()
    for filled in [
        fit.impute(),
        fit.impute(table),
        *fit.impute(draws=2, seed=0),
        *fit.impute(table, draws=1, seed=0),
    ]:
        pd.testing.assert_frame_equal(filled.mask(table.isna().to_numpy()), table)
        assert filled.drop(columns="blank").notna().all(axis=None)
        assert (filled["code"].to_numpy() == 10 + 10 * table.index.get_level_values("side")).mean() > 0.97
        filled.iloc[:, 0] = np.float32(0)
    pd.testing.assert_frame_equal(table, before)
    pd.testing.assert_frame_equal(fit.table, before)


def test_predictions_and_simulations_have_the_tables_dtypes(fit, table):
    for name in fit.views.index:
        predicted = fit.predict(name, table)
        assert (predicted.name, predicted.dtype) == (name, table[name].dtype)
        assert predicted.index.equals(table.index) and fit.predict(name, table.iloc[:0]).empty
    rows = fit.simulate(200, given={"colour": "blue", 7: 33}, seed=0)
    pd.testing.assert_series_equal(rows.dtypes, table.dtypes)
    assert (rows["site"] == "here").all() and rows[["name", "blank"]].isna().all(axis=None)
    assert rows["flag"].mean() > 0.9 and (rows[7] == 33).all()
    with pytest.raises(pb.DataError, match="'name' was set aside"):
        fit.predict("name", table)


def test_new_rows_get_room_for_what_is_filled_in(fit):
    colours = pd.Categorical(["mauve", None])
    rows = pd.DataFrame(
        {"size": [10, 10], "word": np.nan, "colour": colours, "when": None, "code": [20, None]}
    )
    filled = fit.impute(rows)
    assert filled.drop(columns="when").to_numpy().tolist() == [[10, "yes", c, 20] for c in ("mauve", "blue")]
    assert filled["colour"].dtype == "category" and filled["when"][1].year == 2021
    assert fit.impute({"size": pd.array([10, None], dtype="Int64")})["size"].dtype.kind == "f"
    assert fit.simulate(2, given={"colour": "mauve"}, seed=0)["colour"].tolist() == ["mauve"] * 2


def test_a_lone_wild_cell_ranks_first_and_barely_moves_predictions(model):
    rng = np.random.default_rng(0)
    side = rng.integers(0, 2, 200)
    table = pd.DataFrame({name: 1 + 4 * side + rng.uniform(-1, 1, 200) for name in "xyz"})
    table.loc[17, "y"] = 1e6
    fit = quick_fit(table, model())
    assert fit.surprise(top=1).iloc[:, :2].to_dict("index") == {17: {"column": "y", "value": 1e6}}
    assert fit.surprise(by="row").index[0] == 17
    np.testing.assert_allclose(fit.predict("y", {"x": [1, 5], "z": [1, 5]}), [1, 5], atol=1)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_familys_predictions_agree_with_its_simulations(family, model):
    rng = np.random.default_rng(0)
    side = rng.integers(0, 2, 60)
    numbers = 1.0 + rng.binomial(5, 0.2 + 0.6 * side) - (rng.random(60) < 0.4) * (family == "spike")
    values = column_for(family, numbers)
    table = pd.DataFrame({"x": values, "side": np.array(["l", "r"])[side]}).mask(rng.random((60, 2)) < 0.1)
    fit = quick_fit(table, model(types={"x": family}, rules=False))
    assert fit.impute()["x"].notna().all() and fit.impute(draws=1, seed=0)[0]["x"].notna().all()
    assert np.isfinite(fit.surprise()["surprise"]).all()
    encoding = fit._table.encodings[0]
    for given in ({"side": "l"}, {"side": "r"}):
        drawn = fit.simulate(20_000, given=given, seed=0)["x"]
        if encoding.numeric:
            ends = fit.predict_interval("x", given, level=0.8)
            numbers = encoding.to_numbers(drawn)
            for share, end in {0.1: ends["lower"], 0.5: fit.predict("x", given), 0.9: ends["upper"]}.items():
                quantile = encoding.to_numbers(end)[0]
                assert (numbers < quantile).mean() - 0.015 < share < (numbers <= quantile).mean() + 0.015
        else:
            chances = fit.predict_proba("x", given).iloc[0]
            np.testing.assert_allclose(
                [(drawn == level).mean() for level in chances.index], chances, atol=0.015
            )


def test_binary_columns_that_share_a_factor_are_predicted_scored_and_summarised():
    rng = np.random.default_rng(0)
    latent = 0.8 * rng.normal(size=(500, 1)) + 0.6 * rng.normal(size=(500, 4))
    table = pd.DataFrame(latent, columns=list("abxy")).assign(noise=rng.normal(size=500))
    table[["a", "b"]] = np.where(latent[:, :2] > 0, "yes", "no")
    fit = quick_fit(table, pb.Multiview(factors=1))
    np.testing.assert_allclose(fit.loadings[0], [0.8, 0.8, 0.8, 0.8, 0], atol=0.12)
    agreeing = 0.5 + np.arcsin(0.64) / np.pi
    assert fit.predict_proba("a", {"b": "yes"}).loc[0, "yes"] == pytest.approx(agreeing, abs=0.06)
    assert fit.mutual_information("a", "b") == pytest.approx(0.1, abs=0.04)
    # A label not yet seen has the rest of the probability, and says nothing about other columns.
    scores = fit.logpdf({"a": ["no", "yes", "maybe"]}, given={"x": 1.0})
    assert np.isfinite(scores).all()
    assert abs(np.exp(scores).sum() - 1) < np.exp(scores[2]) / 4  # moments are matched, so it is not exact
    assert fit.predict("y", {"a": "maybe"}).equals(fit.predict("y", {"a": None}))
