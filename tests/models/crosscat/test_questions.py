"""Predictive questions on hand-made draws, against the joint probabilities written out in test_predictive."""

import functools
import itertools

import numpy as np
import pandas as pd
import pytest
from handmade import make_fit
from scipy import integrate, special, stats
from test_predictive import FRAME, STATES, TYPES, log_marginal, log_new_row, log_view, posterior

from paintbox.errors import DataError, DataWarning
from paintbox.models.crosscat import forecasts, left_out, records


@pytest.fixture(scope="module")
def fit():
    return make_fit(FRAME, [[state] for state in STATES], types=TYPES)


@functools.cache
def density(state=None, **cells):
    """Of a new row, from ratios of joint probabilities: in one state, or the mean of all."""
    chosen = STATES if state is None else [STATES[state]]
    return np.mean([np.exp(log_new_row(pd.DataFrame([cells]), each)) for each in chosen])


def assert_frequencies(values, probabilities):
    """Each value's share is within four standard errors."""
    for value, probability in probabilities.items():
        error = np.sqrt(probability * (1 - probability) / len(values))
        assert np.mean(values == value) == pytest.approx(probability, abs=4 * error)


def test_probabilities_weigh_states_by_the_conditions(fit):
    rows = pd.DataFrame({"mass": [12.0, 350.0], "eggs": [7, np.nan], "kind": ["c", "junk"]}, index=[5, 5])
    known = [{"mass": 12.0, "eggs": 7}, {"mass": 350.0}]
    expected = np.array([[density(kind=k, **x) / density(**x) for k in "abc"] for x in known])
    found = fit.predict_proba("kind", rows)
    assert (found.index.tolist(), found.columns.tolist()) == ([5, 5], list("abc"))
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert fit.predict("kind", rows).tolist() == ["abc"[k] for k in expected.argmax(axis=1)]

    # The control: states counted equally give another answer.
    equally = np.mean([density(s, kind="a", **known[0]) / density(s, **known[0]) for s in range(2)])
    assert abs(equally - expected[0, 0]) > 1e-3


def test_quantiles_of_a_continuous_column_match_integration(fit):
    row = {"kind": "b", "eggs": 6}
    # `logpdf` is held to the same oracle below, and is quick enough for a fine grid.
    logs = np.linspace(-80, 90, 40_001)
    heights = np.exp(fit.logpdf({"mass": np.exp(logs)}, given=row) + logs)
    cdf = integrate.cumulative_trapezoid(heights, logs, initial=0)
    assert cdf[-1] == pytest.approx(1, abs=1e-4)
    assert np.interp(np.log(fit.predict("mass", row).item()), logs, cdf) == pytest.approx(0.5, abs=1e-3)
    for level in (0.5, 0.9, 0.99):
        tail, ends = (1 - level) / 2, fit.predict_interval("mass", row, level=level).iloc[0]
        below = np.interp(np.log(ends), logs, cdf)
        np.testing.assert_allclose([below[0], 1 - below[1]], tail, rtol=0.02)


def test_quantiles_of_counts_are_the_enumerated_ones(fit):
    row = {"mass": 320.0}
    cdf = np.cumsum([density(eggs=count, **row) for count in range(14)]) / density(**row)
    assert fit.predict("eggs", row).item() == np.searchsorted(cdf, 0.5)
    for level in (0.2, 0.5, 0.8, 0.9):
        expected = np.searchsorted(cdf, [(1 - level) / 2, (1 + level) / 2])
        assert fit.predict_interval("eggs", row, level=level).iloc[0].tolist() == expected.tolist()


def test_a_narrow_cluster_far_from_another_is_resolved():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1], 2000)
    frame = pd.DataFrame({"x": rng.normal(1000.0 * labels, 1), "side": np.array(["l", "r"])[labels]})
    fit = make_fit(frame, [[((0, 0), [labels])]], types={"x": "real"})
    grid = np.linspace(-20_000, 20_000, 200_001)
    cdf = integrate.cumulative_trapezoid(
        np.exp(fit.logpdf({"x": grid}, given={"side": "r"})), grid, initial=0
    )
    ends = fit.predict_interval("x", {"side": "r"}).iloc[0]
    np.testing.assert_allclose(np.interp(ends, grid, cdf), [0.05, 0.95], atol=1e-3)


def test_conditional_logpdf_is_a_ratio(fit):
    rows = pd.DataFrame({"mass": [25.0, 900.0], "eggs": [2, 5], "kind": ["b", None]})
    expected = [
        density(mass=25.0, eggs=2, kind="b") / density(eggs=2, kind="b"),
        density(mass=900.0, eggs=5) / density(eggs=5),
    ]
    np.testing.assert_allclose(fit.logpdf(rows, given=["kind", "eggs"]), np.log(expected), atol=1e-5)
    by_value = [density(mass=x, eggs=n, kind="a") / density(kind="a") for x, n in [(25.0, 2), (900.0, 5)]]
    np.testing.assert_allclose(fit.logpdf(rows, given={"kind": "a"}), np.log(by_value), atol=1e-5)
    pd.testing.assert_series_equal(fit.logpdf(rows, given="kind"), fit.logpdf(rows, given=["kind"]))
    assert fit.logpdf(rows, given=rows.columns).tolist() == [0, 0]


def test_simulation_follows_the_joint_distribution_under_conditions(fit):
    rows = fit.simulate(60_000, given={"mass": 12.0}, seed=0)
    assert (rows["mass"] == 12).all() and rows.dtypes.equals(FRAME.dtypes)
    pairs = itertools.product("abc", (0, 1, 4))
    joint = {f"{k}{n}": density(mass=12.0, kind=k, eggs=n) / density(mass=12.0) for k, n in pairs}
    assert_frequencies(rows["kind"] + rows["eggs"].astype(int).astype(str), joint)
    pd.testing.assert_frame_equal(fit.simulate(5, seed=1), fit.simulate(5, seed=1))


def test_the_fitted_tables_own_cells_follow_their_posterior(fit):
    def chance(count, state):
        views, clusterings = state
        view = views[1]
        whole = log_view(FRAME.fillna({"eggs": count}), views, view, clusterings[view])
        return np.exp(whole - log_view(FRAME, views, view, clusterings[view]))

    chances = {count: np.mean([chance(count, state) for state in STATES]) for count in range(14)}
    cdf = np.cumsum(list(chances.values()))
    pd.testing.assert_frame_equal(fit.impute(), FRAME.fillna({"eggs": np.searchsorted(cdf, 0.5)}))
    assert fit.predict("eggs").to_dict() == {"y": np.searchsorted(cdf, 0.5)}
    assert fit.predict_interval("eggs").loc["y"].tolist() == np.searchsorted(cdf, [0.05, 0.95]).tolist()
    drawn = np.array([table.loc["y", "eggs"] for table in fit.impute(draws=300, seed=0)])
    assert_frequencies(drawn, {count: chances[count] for count in range(6)})


def test_multiple_imputations_vary_as_much_as_the_posterior():
    """Cells of one cluster share its unknown parameters, so their total varies far more than if independent."""
    seen = {"mass": FRAME["mass"].tolist(), "eggs": [0, 1, 7], "kind": list("aabc")}
    frame = pd.DataFrame({name: pd.Series(values) for name, values in seen.items()}).reindex(range(204))
    fit = make_fit(frame, [[((0, 0, 0), [[0] * 204])]], types=TYPES)
    tables = [table.iloc[4:] for table in fit.impute(draws=200, seed=0)]

    def chance(column, *values):
        return np.exp(log_marginal(column, [*seen[column], *values]) - log_marginal(column, seen[column]))

    shares = [(table["kind"] == "a").mean() for table in tables]
    assert np.mean(shares) == pytest.approx(chance("kind", "a"), abs=0.05)
    assert np.var(shares) == pytest.approx(chance("kind", "a", "a") - chance("kind", "a") ** 2, rel=0.3)
    rates = stats.gamma(2 + 8, scale=1 / (2 / 3 + 3))
    assert stats.kstest([table["eggs"].mean() for table in tables], rates.cdf).pvalue > 0.001
    logs = np.log(seen["mass"])
    scale = np.sqrt((4 * 0.3 + 4 + 0.5 * 4 / 4.5 * 0.2**2) / 8 / 4.5) * logs.std()
    means = stats.t(8, logs.mean() + 0.5 * 0.2 / 4.5 * logs.std(), scale)
    assert stats.kstest([np.log(table["mass"]).mean() for table in tables], means.cdf).pvalue > 0.001


def test_draws_for_new_rows_follow_their_cells():
    fit = make_fit(FRAME, [[STATES[0]]], types=TYPES)
    rows = pd.DataFrame({"mass": np.full(20, 12.0), "kind": None})
    shares = [(table["kind"] == "a").mean() for table in fit.impute(rows, draws=100, seed=0)]
    expected = density(0, mass=12.0, kind="a") / density(0, mass=12.0)
    assert np.mean(shares) == pytest.approx(expected, abs=4 * stats.sem(shares))
    assert abs(expected - density(0, kind="a")) > 6 * stats.sem(shares)


def test_leave_out_densities_of_cells_match_enumeration():
    states, joints = posterior(FRAME)
    evidence = special.logsumexp(joints)
    fit = make_fit(FRAME, [states], types=TYPES)
    draws = fit._chains.kept[0]
    each = np.array([left_out.cell_log_densities(fit._table, fit.model.rows, d) for d in draws])
    found = (
        -special.logsumexp((joints - evidence)[:, None, None] - each, axis=0) + fit._table.encode(FRAME)[1]
    )
    for row, column in [(0, 0), (3, 0), (3, 1), (2, 1), (2, 2)]:
        without = FRAME.copy()
        without.iloc[row, column] = np.nan
        assert found[column, row] == pytest.approx(
            evidence - special.logsumexp(posterior(without)[1]), abs=1e-5
        )


def test_surprise_is_centred_ranked_and_free_of_units(fit):
    cells, rows = fit.surprise(), fit.surprise(by="row")
    assert len(cells) == FRAME.count().sum() and cells["surprise"].is_monotonic_decreasing
    assert all(FRAME.loc[row, column] == value for row, column, value, _ in cells.itertuples())
    np.testing.assert_allclose(cells.groupby("column")["surprise"].mean(), 0, atol=1e-12)
    np.testing.assert_allclose(rows["surprise"], cells["surprise"].groupby(level=0).sum()[rows.index])
    assert rows["column"].to_dict() == cells["column"].groupby(level=0).first().to_dict()
    pd.testing.assert_frame_equal(fit.surprise(top=2), cells.head(2))
    grams = make_fit(FRAME.assign(mass=FRAME["mass"] * 1000), [[state] for state in STATES], types=TYPES)
    np.testing.assert_allclose(grams.surprise()["surprise"], cells["surprise"], atol=1e-5)


def test_answers_do_not_depend_on_the_memory_budget_or_the_other_rows(fit, monkeypatch):
    rng = np.random.default_rng(0)
    rows = fit.simulate(600, seed=0).assign(eggs=rng.integers(0, 5000, 600) * rng.integers(0, 2, 600))
    rows = rows.mask(rng.random(rows.shape) < 0.2)

    def answers():
        return (
            fit.logpdf(rows).to_frame(),
            fit.impute(rows),
            fit.predict_interval("mass", rows),
            fit.surprise(),
        )

    whole = answers()
    pd.testing.assert_frame_equal(fit.impute(rows.iloc[300:310]), whole[1].iloc[300:310])
    monkeypatch.setattr(records, "BUDGET", 300)
    monkeypatch.setattr(forecasts, "BUDGET", 40_000)
    for tiled, expected in zip(answers(), whole, strict=True):
        pd.testing.assert_frame_equal(tiled, expected)


@pytest.mark.parametrize(
    ("ask", "error", "words"),
    [
        (lambda fit: fit.predict("mas", FRAME), DataError, "'mas'.*'mass'"),
        (lambda fit: fit.predict(["mass"], FRAME), TypeError, "one column"),
        (lambda fit: fit.predict("kind", {"mass": np.inf}), DataError, "'mass'.*row 0"),
        (lambda fit: fit.predict_proba("mass", FRAME), DataError, "'mass'.*predict_interval"),
        (lambda fit: fit.predict_interval("kind", FRAME), DataError, "'kind'.*predict_proba"),
        (lambda fit: fit.predict_interval("mass", FRAME, level=90), ValueError, "level must be between"),
        (lambda fit: fit.impute(draws=0), ValueError, "draws must be at least 1"),
        (lambda fit: fit.simulate(-1), ValueError, "n must be at least 0"),
        (lambda fit: fit.simulate(3, given={"mass": -1}), DataError, "'mass' has -1.*probability zero"),
        (lambda fit: fit.simulate(3, given={"kind": "z"}), DataError, "'kind' has 'z'.*probability zero"),
        (lambda fit: fit.simulate(3, given={"kind": ["a", "b"]}), DataError, "one value for each"),
        (lambda fit: fit.simulate(3, given="kind"), TypeError, "given must map"),
        (lambda fit: fit.logpdf(FRAME, given="knd"), DataError, "'knd'.*'kind'"),
        (lambda fit: fit.logpdf(FRAME, given={"eggs": 0.5}), DataError, "'eggs' has 0.5"),
        (lambda fit: fit.surprise(by="column"), ValueError, "'cell' or 'row'"),
    ],
)
def test_a_bad_question_gets_a_clear_error_and_changes_nothing(fit, ask, error, words):
    before = fit.impute()
    with pytest.raises(error, match=words):
        ask(fit)
    pd.testing.assert_frame_equal(fit.impute(), before)


def test_an_impossible_cell_is_left_out_of_a_prediction_with_a_notice(fit):
    with pytest.warns(DataWarning, match="'mass' has -3") as notices:
        found = fit.predict_proba("kind", {"mass": -3.0, "eggs": 1})
    with pytest.warns(DataWarning, match="'mass' has -3") as more:
        fit.impute({"mass": -3.0, "eggs": None})
    assert notices[0].filename == more[0].filename == __file__
    pd.testing.assert_frame_equal(found, fit.predict_proba("kind", {"eggs": 1}))
