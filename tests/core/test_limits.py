"""Bounds and precision: when they are found, and that answers keep to them."""

import numpy as np
import pandas as pd
import pytest
from places import ROOT

import paintbox as pb

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

ROWS = 200
SHORT = {"chains": 1, "warmup": 10, "draws": 6, "seed": 0}
LIMITS = {"wind": (0, np.inf, 0.1), "answer": (1, 6, 1), "score": (0, 100, 1), "price": (0, np.inf, 0.01)}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    columns = {
        "wind": np.abs(rng.normal(4, 3, ROWS)).round(1),
        "answer": rng.choice(6, ROWS, p=[0.03, 0.2, 0.27, 0.27, 0.2, 0.03]) + 1,
        "score": (100 * rng.beta(3, 1.2, ROWS)).round(),
        "price": rng.uniform(0.5, 30, ROWS).round(2).astype("float32"),
        "change": rng.normal(size=ROWS),
    }
    return pd.DataFrame(columns).mask(rng.random((ROWS, 5)) < 0.15)


def breaches(rows, limits=LIMITS):
    """The columns in which some value is out of bounds, or too precise."""
    return {
        name
        for name, (low, high, step) in limits.items()
        if not rows[name].between(low, high).all()
        or not np.allclose(steps := rows[name].astype(float) / step, steps.round(), rtol=2e-7, atol=1e-6)
    }


def test_inspect_lists_them(table):
    assert pb.inspect(table)["rules"].to_dict() == {
        "wind": "at least 0; in steps of 0.1",
        "answer": "from 1 to 6; whole numbers",
        "score": "from 0 to 100; whole numbers",
        "price": "at least 0; in steps of 0.01",
        "change": "",
    }


@pytest.mark.parametrize("rows", [8, 25, 100, 2_000])
def test_a_tail_is_not_taken_for_a_bound(rows):
    rng = np.random.default_rng(rows)
    assert set(pb.inspect(rng.normal(size=(rows, 40)).astype("float32") * 100)["rules"]) == {""}
    tails = np.hstack([rng.poisson(1.5, (rows, 20)), rng.normal(75, 8, (rows, 20)).round()])
    assert not pb.inspect(tails)["rules"].str.contains("from|at most").any()


@pytest.mark.parametrize("model", [pb.Multiview, pb.CrossCat, pb.OverlappingViews, pb.LatentFeatures])
def test_every_answer_keeps_to_them(table, model):
    fit = pb.fit(table, model(), **SHORT)
    new = table.head(20)
    ends = [fit.predict_interval(name, new, level=0.999) for name in LIMITS]
    for rows in (
        fit.simulate(3_000, seed=0),
        fit.impute(),
        *fit.impute(draws=2, seed=0),
        *fit.impute(new, draws=2, seed=0),
        *(pd.DataFrame(dict(zip(LIMITS, (one[end] for one in ends), strict=True))) for end in ends[0]),
    ):
        assert not breaches(rows)
    holes = fit.predict("wind")
    assert holes.equals(fit.impute()["wind"][holes.index])
    assert holes.equals(fit.predict("wind", error=True)["prediction"])


def test_they_can_be_switched_off_and_change_no_draw_of_the_chains(table):
    on, off = (pb.fit(table, pb.CrossCat(rules=rules), **SHORT) for rules in (True, False))
    kept, free = on.simulate(3_000, seed=0), off.simulate(3_000, seed=0)
    assert breaches(free) == set(LIMITS) and kept["change"].equals(free["change"])
    assert on.logpdf(table).equals(off.logpdf(table))
    assert (kept["wind"] == 0).mean() < (free["wind"] < 0).mean() / 2  # no heap


def test_rounding_does_not_reach_the_open_end_of_a_family():
    rng = np.random.default_rng(0)
    table = {"size": rng.lognormal(-1, 1, 15).round(1) + 0.1, "part": rng.integers(1, 10, 15) / 10}
    fit = pb.fit(table, pb.CrossCat(types={"size": "positive", "part": "proportion"}), **SHORT)
    assert np.isfinite(fit.logpdf(fit.simulate(2_000, seed=0))).all()


@pytest.fixture(scope="module")
def declared(table):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(ROWS), unit="D")
    model = pb.CrossCat(
        bounds={"change": (-4, 4), "wind": (None, None), "day": ("2020-01-01", None)},
        precision={"change": 0.25, "price": None},
    )
    return pb.fit(table.assign(change=(4 * table["change"]).round() / 4, day=days), model, **SHORT)


def test_declared_ones_replace_those_found_and_are_saved(declared, tmp_path):
    rows = declared.simulate(3_000, seed=0)
    assert breaches(rows, LIMITS | {"change": (-4, 4, 0.25)}) == {"wind", "price"}
    assert rows["day"].min() == pd.Timestamp("2020-01-01")
    declared.save(tmp_path / "fit")
    loaded = pb.load(tmp_path / "fit")
    assert loaded.model == declared.model and loaded.simulate(3_000, seed=0).equals(rows)
    assert pb.load(ROOT / "tests" / "saved" / "version_1.paintbox")._table.rules == ()


def test_a_row_that_breaks_a_declared_one_is_named(declared):
    message = "'change' has 9.0 in row 0. It must be from -4 to 4, as bounds= declares"
    for question in (declared.impute, declared.logpdf, lambda rows: declared.predict("wind", rows)):
        with pytest.warns(pb.DataWarning, match=message):
            question({"change": 9.0})
    with pytest.raises(pb.DataError, match=message):
        declared.simulate(1, given={"change": 9.0})
    with pytest.raises(pb.DataError, match="'change' has 0.1 in row 200. It must be a multiple of 0.25"):
        declared.add_rows({"change": 0.1})


def test_one_that_was_only_found_yields_to_the_users_rows(declared):
    assert declared.simulate(1, given={"score": 120}, seed=0)["score"][0] == 120
    with pytest.warns(pb.DataWarning, match=r"break rules .*'score' \(from 0 to 100"):
        longer = declared.add_rows({"score": 120.0}, warmup=2, draws=4, seed=0)
    rows = longer.simulate(2_000, seed=0)
    assert rows["score"].max() > 100 and rows["score"].min() >= 0 and rows["answer"].max() == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": {"answer": (1, 5)}}, r"'answer' has 6.0 in row \d+.*must be from 1 to 5"),
        ({"precision": {"wind": 1}}, "'wind' has .* a multiple of 1"),
        ({"bounds": {"wnd": (0, 1)}}, "Did you mean 'wind'"),
        ({"bounds": {"wind": (5, 0)}}, "lower end first"),
        ({"bounds": {"wind": 0}}, r"Give \(low, high\)"),
        ({"bounds": (0, 1)}, "bounds must have an entry"),
        ({"bounds": {"wind": (0, None)}, "ignore": ["wind"]}, "set aside"),
        ({"bounds": {"answer": (1, 6)}, "types": {"answer": "category"}}, "modelled as labels"),
        ({"precision": {"wind": 0}}, "above zero"),
        ({"rules": ["wind > 0"]}, "True or False"),
    ],
)
def test_a_bad_declaration_is_named(table, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pb.fit(table, pb.CrossCat(**options), **SHORT)


def test_the_prior_does_not_ignore_them():
    with pytest.raises(ValueError, match="standard units"):
        pb.Multiview(bounds={"x0": (0, 1)}).simulate(5, 2)
