"""The factor model's answers, against enumeration, SciPy's multivariate t and simulation, on handmade draws."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from handmade_factors import fit_of, log_density, log_joints, make_draw, make_fit
from scipy import special, stats

import paintbox as pb
from paintbox.models.multiview import forecasts, left_out
from paintbox.samplers.crosscat.factors import student
from paintbox.tables import encode_table

nan = np.nan
FRAME = pd.DataFrame(
    {
        "x": [0.1, 1.3, nan, -0.8, 2.2, 0.4, -1.5, 0.9],
        "colour": ["r", "g", "r", "b", None, "g", "r", "b"],
        "y": [3.0, 1.1, 2.5, nan, 0.2, 4.1, 2.9, 1.7],
        "grade": [1, 3, 2, 2, 3, nan, 1, 2],
        "visits": [0, 4, 2, 1, nan, 3, 0, 7],
        "rain": [0, 2.5, 0, 0.7, 4.0, 0, nan, 1.2],
    }
)
TYPES = {
    "x": pb.families.Real(),
    "colour": "category",
    "y": pb.families.Real(),
    "grade": "ordinal",
    "visits": "count",
    "rain": "spike",
}
STATES = [
    ([0, 0, 1, 1, 0, 1], [[0, 1, 0, 0, 1, 0, 0, 2], [0, 1, 0, 1, 1, 0, 0, 1]], 2),
    ([0, 1, 0, 0, 1, 0], [[0, 0, 0, 0, 1, 1, 0, 1], [0, 1, 0, 0, 1, 1, 0, 1]], 1),
    ([0, 0, 0, 0, 0, 0], [[0, 1, 0, 0, 1, 0, 0, 1]], 0),
]
ROWS = pd.DataFrame(
    {
        "x": [0.5, nan, -40.0, 1.0, nan],
        "colour": ["g", "r", "b", "new", "b"],
        "y": [2.0, 3.5, 1.0, nan, nan],
        "grade": [3, 1, 2, nan, nan],
        "visits": [2, nan, 0, 5, nan],
        "rain": [1.5, 0, nan, 0.3, nan],
    }
)
GIVEN = {"colour": "g", "y": 3.6, "grade": 3}


@pytest.fixture(scope="module")
def fit():
    return make_fit(FRAME, TYPES, STATES)


def conditional(fit, column, values, given):
    rows = pd.DataFrame({column: values}).assign(**given)
    return np.exp(log_density(fit, rows) - log_density(fit, given))


@pytest.mark.parametrize("df", [2.5, 9.0, 60.0, 900.0])
def test_masses_of_intervals_match_scipy_far_into_the_tails(df):
    low, high = np.array([(-np.inf, -25), (-30, -29), (-4, -1), (-1, 2), (0.3, 0.31), (-np.inf, np.inf)]).T
    wanted = np.log(special.stdtr(df, high) - special.stdtr(df, low))
    for ends in ((low, high), (-high, -low)):
        found = student.log_masses(*(end.copy() for end in ends), np.full(len(low), df))
        np.testing.assert_allclose(found, wanted, atol=2e-4, rtol=1e-5)


@pytest.mark.parametrize(("low", "high"), [(0.0, np.inf), (-np.inf, -0.6), (-0.1, 0.3)])
def test_truncation_matches_simulated_moments(low, high):
    rng = np.random.default_rng(0)
    w = rng.chisquare(6, 1_000_000)
    x = rng.standard_normal(len(w)) / np.sqrt(w)
    w, x = w[(low < x) & (x < high)], x[(low < x) & (x < high)]
    mean, df = np.average(x, weights=w), 2 * w.mean() ** 2 / w.var()
    wanted = np.log(len(w) / 1e6), mean, np.mean(w * (x - mean) ** 2), df, df / w.mean()
    np.testing.assert_allclose(student.truncate(low, high, 6.0), wanted, rtol=0.02)


def test_logpdf_is_the_sum_over_every_choice_of_clusters(fit):
    exact = ROWS.drop(columns="grade")
    np.testing.assert_allclose(fit.logpdf(exact), log_density(fit, exact), atol=1e-8)
    np.testing.assert_allclose(fit.logpdf(ROWS), log_density(fit, ROWS), atol=2e-3)


def test_many_intervals_are_near_their_integral():
    frame = pd.DataFrame(np.random.default_rng(1).integers(0, 3, (12, 6)))
    fit = make_fit(frame, dict.fromkeys(frame, "ordinal"), [([0] * 6, [[0, 1] * 6], 2)])
    np.testing.assert_allclose(fit.logpdf(frame), log_density(fit, frame), atol=0.12)


def test_thinning_many_combinations_of_clusters_leaves_no_bias():
    rng = np.random.default_rng(2)
    table = encode_table(pd.DataFrame(rng.normal(size=(12, 4))), dict.fromkeys(range(4), pb.families.Real()))
    draw = make_draw(table, range(4), [np.arange(12) % 4] * 4, 2, rng)  # 625 combinations
    rows, once, often = table.frame.head(3), fit_of(table, [draw]), fit_of(table, [draw] * 400)
    wanted = log_density(once, rows)
    assert 1e-4 < np.abs(once.logpdf(rows) - wanted).max() < 0.2
    np.testing.assert_allclose(often.logpdf(rows, states=400), wanted, atol=0.01)


def test_a_table_with_no_normal_column_is_answered_as_by_crosscat():
    import handmade

    frame, types = FRAME[["colour", "visits"]], {"colour": "category", "visits": "count"}
    states = [([0, 0], STATES[2][1]), ([0, 1], STATES[0][1])]
    ours = make_fit(frame, types, [(*state, 0) for state in states])
    theirs, rows = handmade.make_fit(frame, [states], types=types), ROWS[frame.columns]
    for ask in (
        lambda fit: fit.logpdf(rows),
        lambda fit: fit.predict_proba("colour", rows),
        lambda fit: fit.predict_interval("visits", rows),
        lambda fit: fit.surprise().sort_values("surprise")["surprise"],
        lambda fit: fit.cluster_probabilities(rows, view=0),
        lambda fit: fit._predictor.rows_left_out(fit._chains, 0, 1),
    ):
        np.testing.assert_allclose(ask(ours), ask(theirs), atol=1e-8)
    assert ours.impute().equals(theirs.impute()) and ours.loadings.shape == (2, 0)
    assert ours.simulate(3, seed=0).notna().all(axis=None)


@pytest.mark.parametrize("column", ["grade", "colour"])
def test_probabilities_of_levels_are_ratios_of_densities(fit, column):
    given = {"x": 1.4, "y": 0.5, "rain": 2.0}
    found = fit.predict_proba(column, given).iloc[0]
    wanted = conditional(fit, column, found.index, given)
    np.testing.assert_allclose(found, wanted / wanted.sum(), atol=1e-3)
    assert fit.predict(column, given)[0] == found.idxmax()


def test_quantiles_of_a_real_column_hold_their_share_of_its_density(fit):
    ends = [*fit.predict_interval("x", GIVEN, level=0.8).iloc[0], fit.predict("x", GIVEN)[0]]
    nodes, weights = np.polynomial.legendre.leggauss(12)
    for low, high in ((ends[0], ends[2]), (ends[2], ends[1])):
        density = conditional(fit, "x", low + (high - low) * (nodes + 1) / 2, GIVEN)
        assert density @ weights * (high - low) / 2 == pytest.approx(0.4, abs=0.01)


def test_simulation_under_conditions_follows_the_conditional_law(fit):
    given = {"y": 3.6, "grade": 3}
    rows = fit.simulate(20_000, given=given, seed=0)
    levels = ["r", "g", "b"]
    wanted = conditional(fit, "colour", levels, given)
    np.testing.assert_allclose(
        rows["colour"].value_counts(normalize=True)[levels], wanted / wanted.sum(), atol=0.012
    )
    assert (rows["rain"] == 0).mean() == pytest.approx(conditional(fit, "rain", [0.0], given)[0], abs=0.012)
    for column in ("x", "rain", "visits"):
        for level in (0.3, 0.9):
            for end, share in zip(
                fit.predict_interval(column, given, level=level).iloc[0], (-1, 1), strict=True
            ):
                wanted = (1 + share * level) / 2
                assert (rows[column] < end).mean() - 0.012 < wanted < (rows[column] <= end).mean() + 0.012


def test_the_tables_own_rows_are_filled_in_their_clusters_given_their_factors():
    frame = FRAME[["x", "y"]]
    fit = make_fit(
        frame, {"x": TYPES["x"], "y": TYPES["y"]}, [([0, 1], STATES[0][1], 1)], loadings=[[0.9], [0.8]]
    )
    (draw,), y = fit.kept(), float(fit._table.cells[1, 2])
    shape, error = draw.loadings @ draw.loadings.T + np.diag(draw.variances[:, 0]), y - draw.means[1, 0]
    spread = (shape[0, 0] - shape[0, 1] ** 2 / shape[1, 1]) * (5 + error**2 / shape[1, 1]) / 6
    law = stats.t(6, draw.means[0, 0] + shape[0, 1] / shape[1, 1] * error, np.sqrt(spread))
    found = [fit.impute().loc[2, "x"], *fit.predict_interval("x").loc[2]]
    np.testing.assert_allclose(fit._table.encode({"x": found})[0][0], law.ppf([0.5, 0.05, 0.95]), atol=1e-5)
    drawn = [table.loc[2, "x"] for table in fit.impute(draws=300, seed=0)]
    assert stats.kstest(fit._table.encode({"x": drawn})[0][0], law.cdf).pvalue > 0.01


def test_completions_of_new_rows_keep_the_correlation_between_their_holes():
    frame = FRAME[["x", "y", "grade"]]
    loadings, types = [[1.5], [-1.5], [1.0]], {name: TYPES[name] for name in frame}
    fit = make_fit(frame, types, [([0, 1, 0], STATES[1][1], 1)], loadings=loadings, tails=30.0)
    rows = pd.DataFrame({"x": nan, "y": nan, "grade": [3] * 20_000})
    everything = fit.simulate(100_000, seed=1)
    found, wanted = fit.impute(rows, draws=1, seed=0)[0], everything[everything["grade"] == 3]
    np.testing.assert_allclose(found[["x", "y"]].mean(), wanted[["x", "y"]].mean(), atol=0.05)
    np.testing.assert_allclose(found[["x", "y"]].cov(), wanted[["x", "y"]].cov(), rtol=0.06)
    assert wanted["x"].corr(wanted["y"]) < -0.4


def test_a_rows_answer_does_not_depend_on_its_company_or_on_runs(fit, monkeypatch):
    together = fit.impute(ROWS)
    alone = pd.concat([fit.impute(ROWS.iloc[[row]]) for row in range(len(ROWS))])
    pd.testing.assert_frame_equal(together, alone, check_dtype=False)
    monkeypatch.setattr(forecasts, "BUDGET", 100)
    pd.testing.assert_frame_equal(together, fit.impute(ROWS))


def test_no_rows_and_absurd_rows_have_answers(fit):
    for column in FRAME:
        assert fit.predict(column, ROWS.head(0)).empty
        assert fit.predict(column, {"x": 1e300, "y": -1e20, "grade": 1}).notna().all()
    assert fit.logpdf(ROWS.head(0)).empty and fit.simulate(0).empty
    assert np.isfinite(fit.logpdf({"x": 1e30, "grade": 1})[0])
    assert pickle.loads(pickle.dumps(fit._predictor._forecaster(40))).table.columns.equals(FRAME.columns)


def test_left_out_rows_sum_over_the_clusters_that_remain(fit):
    table, draw = fit._table, fit.kept()[0]  # in which the last row is alone
    wanted = [special.logsumexp([*log_joints(table, draw, cells, i).values()]) for i, cells in _own(table)]
    np.testing.assert_allclose(fit._predictor.rows_left_out(fit._chains, 0, 0), wanted, atol=5e-3)


def test_a_costly_log_likelihood_is_of_fewer_draws(monkeypatch):
    fit = make_fit(FRAME, TYPES, STATES * 4)
    whole = fit._groups(True, False, None)["log_likelihood"].variables["rows"][1]
    monkeypatch.setattr(left_out, "MOST_CELLS", 10)
    monkeypatch.setattr(left_out, "FEWEST_DRAWS", 3)
    thinned = fit._groups(True, False, None)["log_likelihood"]
    np.testing.assert_allclose(thinned.variables["rows"][1], whole[:, ::4], atol=0.02)


def test_left_out_cells_are_ratios_of_densities():
    frame = FRAME.drop(columns="grade")
    fit = make_fit(frame, {name: TYPES[name] for name in frame}, [([0, 0, 1, 0, 1], STATES[0][1], 2)])
    table, (draw,) = fit._table, fit.kept()
    found = left_out.cell_log_densities(fit._predictor._joint(draw), np.random.default_rng(0))
    for column, view in enumerate(draw.views):
        for row, cells in _own(table):
            hidden = np.where(table.primitive_columns == column, nan, cells)
            above, below = (
                special.logsumexp(
                    [
                        score
                        for choice, score in log_joints(table, draw, some, row).items()
                        if choice[1 - view] == draw.labels[1 - view, row]
                    ]
                    or [nan]  # the row is alone in the other view
                )
                for some in (cells, hidden)
            )
            assert np.isnan(above) or found[column, row] == pytest.approx(above - below, abs=1e-6)


def test_a_left_out_interval_has_its_probability():
    frame = FRAME[["x", "y", "grade"]]
    fit = make_fit(frame, {name: TYPES[name] for name in frame}, [([0, 0, 0], STATES[2][1], 2)])
    table, (draw,) = fit._table, fit.kept()
    found = left_out.cell_log_densities(fit._predictor._joint(draw), np.random.default_rng(0))[2]
    for row, cells in _own(table):
        both = cells, np.append(cells[:2], [nan, nan])
        above, below = (special.logsumexp([*log_joints(table, draw, some, row).values()]) for some in both)
        assert found[row] == pytest.approx(above - below, abs=1e-5)


def test_cells_in_another_view_help_to_seat_a_row():
    fit = make_fit(FRAME, TYPES, STATES[:1])
    row, view = {"x": 0.3, "y": 4.5}, fit.views["x"]
    joints = log_joints(fit._table, fit.kept()[0], fit._table.encode(row)[0][:, 0])
    wanted = np.bincount([choice[0] for choice in joints], special.softmax([*joints.values()]))
    np.testing.assert_allclose(fit.cluster_probabilities(row, view=view).iloc[0], wanted, atol=1e-8)
    assert np.abs(fit.cluster_probabilities({"x": 0.3}, view=view).iloc[0] - wanted).max() > 0.02
    similar = fit.similar_rows(row, context="x").sort_index()
    np.testing.assert_allclose(similar, wanted[STATES[0][1][0]], atol=1e-8)


def test_factors_carry_information_between_views():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 3)), columns=list("abc"))
    table = encode_table(frame, dict.fromkeys(frame, pb.families.Real()))
    draw = make_draw(table, range(3), np.zeros((3, 4000), int), 1, np.random.default_rng(0), tails=1e4)
    draw = replace(draw, loadings=np.array([[0.9], [0.8], [1.0]]))
    fit, shape = fit_of(table, [draw]), draw.loadings @ draw.loadings.T + np.diag(draw.variances[:, 0])
    for given, inverse in (
        (None, np.linalg.inv(shape[:2, :2])),
        ("c", np.linalg.inv(shape)),
        ({"c": 1}, np.linalg.inv(shape)),
    ):
        wanted = -np.log1p(-(inverse[0, 1] ** 2) / inverse[0, 0] / inverse[1, 1]) / 2
        found = fit.mutual_information("a", "b", given=given, samples=40_000, seed=0)
        assert found == pytest.approx(wanted, abs=0.012) and wanted > 0.03


def test_information_between_levels_is_summed_exactly():
    fit = make_fit(FRAME, TYPES, STATES[2:])
    rows = pd.MultiIndex.from_product([[*"rgb?"], [1, 2, 3]], names=["colour", "grade"]).to_frame(index=False)
    joint = np.exp(log_density(fit, rows)).reshape(4, 3)
    wanted = special.rel_entr(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum()
    assert fit.mutual_information("colour", "grade", samples=1) == pytest.approx(wanted, abs=1e-6)


def test_replicates_have_their_clusters_law_and_share_their_rows_factors():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 2)))
    labels, types = [np.arange(4000) % 2], dict.fromkeys(frame, pb.families.Real())
    fit = make_fit(frame, types, [([0, 0], labels, 1)], loadings=[[0.9], [-0.8]], tails=12.0)
    (draw,) = fit.kept()
    shape = draw.loadings @ draw.loadings.T + np.diag(draw.variances[:, 1])
    alone = fit._table.encode({0: fit.replicate(0, draws=1, seed=0)[0]})[0][0, 1::2]
    assert stats.kstest(alone, stats.t(12, draw.means[0, 1], np.sqrt(shape[0, 0])).cdf).pvalue > 0.01
    both = fit._groups(False, True, np.random.default_rng(0))["posterior_predictive"].variables["numbers"][1][
        0, 0, 1::2
    ]
    np.testing.assert_allclose(np.cov(fit._table.encode(both)[0]), shape * 1.2, rtol=0.12)


def loaded(truth, factors=None, extra=1):
    """Each draw has its own rotation, and a factor that one column carries."""
    rng, size = np.random.default_rng(0), len(truth)
    frame = pd.DataFrame(rng.normal(size=(8, size))).assign(colour=FRAME["colour"])
    table, draws = encode_table(frame, dict.fromkeys(range(size), pb.families.Real())), []
    for number in range(6):
        private = np.sqrt(1 - (truth**2).sum(axis=1)) * (np.arange(size) == number % 2) * 0.9
        turned = np.column_stack([truth, *[private] * extra]) @ stats.ortho_group.rvs(
            2 + extra, random_state=rng
        )
        draw = make_draw(table, [0] * (size + 1), [[0] * 8], 0, rng, loadings=3 * turned)
        draws.append(replace(draw, variances=9 * (1 - (turned**2).sum(axis=1, keepdims=True))))
    return fit_of(table, draws, factors).loadings


@pytest.mark.parametrize("copies", [1, 20])
def test_loadings_are_correlations_whatever_the_rotation(copies):
    truth = np.tile([[0, 0.5], [0, 0], [0.8, 0], [-0.7, 0], [0.6, 0], [0, 0.7], [0, 0.6]], (copies, 1))
    wanted = np.vstack([truth, np.zeros(2)])
    np.testing.assert_allclose(loaded(truth), wanted, atol=0.02)
    np.testing.assert_allclose(loaded(truth, 2, extra=0), wanted, atol=1e-4)
    assert loaded(truth, 3).shape == (len(wanted), 3) and loaded(0 * truth).shape == (len(wanted), 0)


def _own(table):
    return enumerate(table.cells.T.astype(float))
