"""The default model as a user meets it: what it finds, what it refuses, and what it keeps."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from places import ROOT
from scipy import stats

import paintbox as pb
from paintbox.models.crosscat import search
from paintbox.partitions.distances import adjusted_rand_index
from paintbox.samplers.crosscat.factors.screening import filter_rows

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
SHORT = {"chains": 2, "warmup": 30, "draws": 30, "progress": False, "seed": 0}


def one_factor(rows=300, columns=6, seed=0):
    rng = np.random.default_rng(seed)
    values = 2 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns))
    return pd.DataFrame(values).add_prefix("x")


def across_the_grain(rows=240, seed=0):
    """Two groups whose difference is small beside, and at right angles to, a factor of size."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, size=rows)
    values = (
        10 * rng.normal(size=(rows, 1)) + np.outer(groups, [3, -3, 3, -3, 0]) + rng.normal(size=(rows, 5))
    )
    return pd.DataFrame(values).add_prefix("x"), groups


def test_it_is_the_default_and_gives_a_crosscat_fit():
    fit = pb.fit(one_factor(60), **SHORT)
    assert fit.model == pb.Multiview()
    assert isinstance(fit, pb.CrossCatFit) and isinstance(fit.model, pb.CrossCat)


def test_correlated_columns_need_a_factor_and_no_clusters_where_crosscat_needs_many():
    table = one_factor()
    fit = pb.fit(table, **SHORT)
    assert fit.loadings.shape == (6, 1) and (fit.loadings > 0.8).all(axis=None)
    assert (fit.clusters == 0).mean().min() > 0.97
    assert pb.fit(table, pb.CrossCat(), **SHORT).clusters.max(axis=None) >= 4


def test_unrelated_columns_need_no_factor():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 5)))
    assert pb.fit(table, **SHORT).loadings.shape == (5, 0)


def test_groups_across_the_main_direction_are_found():
    table, groups = across_the_grain()
    assert adjusted_rand_index(pb.fit(table, **SHORT).segments().labels, groups) > 0.95


def test_two_views_are_found_under_a_factor_that_spans_both():
    truth = pb.datasets.planted(300, 10, views=2, clusters=3, types="real", seed=1)
    table = truth.table + 6 * np.random.default_rng(0).normal(size=(300, 1))
    fit = pb.fit(table, **SHORT | {"chains": 4})  # the default number, which outvotes a search that misses
    assert adjusted_rand_index(fit.views, truth.views) == 1
    for view, first in ((0, "real_0"), (1, "real_9")):
        assert adjusted_rand_index(fit.clusters[fit.views[first]], truth.clusters[view]) > 0.95


def test_rows_beyond_the_first_sample_are_seated_by_their_factors(monkeypatch):
    monkeypatch.setattr(search, "FIRST_ROWS", 200)
    table, groups = across_the_grain(2000)
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.02)
    fit = pb.fit(table, **SHORT | {"warmup": 10, "draws": 10})
    assert adjusted_rand_index(fit.segments().labels, groups) > 0.95


def test_columns_that_the_first_sample_lacks_do_not_stop_the_search(monkeypatch):
    monkeypatch.setattr(search, "FIRST_ROWS", 20)
    table = one_factor(600, 3).assign(rare=pd.Series(list("aabbcc")), scarce=pd.Series([0.1, 0.7, 1.9, 2.2]))
    fit = pb.fit(table, pb.Multiview(apart=[["rare", "scarce", "x0"]]), **SHORT | {"chains": 4, "draws": 5})
    assert np.isfinite(fit.logpdf(table.head())).all()


def test_binary_ordinal_and_count_columns_take_part_in_factors_and_keep_their_families():
    values = one_factor(400, 7)
    table = values.assign(
        x0=np.where(values["x0"] > 0, "yes", "no"),
        x1=pd.cut(values["x1"], [-np.inf, -2, 0, 2, np.inf], labels=list("abcd")),
        x2=np.random.default_rng(0).poisson(np.exp(1 + values["x2"] / 4)),
        x3=np.digitize(values["x3"], [-1, 1]),
    )
    fit = pb.fit(table, **SHORT)
    assert fit.types.tolist()[:4] == ["category", "ordinal", "count", "category"]
    assert (fit.loadings.iloc[:, 0] > 0.55).all()
    assert fit.predict("x0", {"x4": [-4, 4], "x5": [-4, 4]}).tolist() == ["no", "yes"]
    assert np.isfinite(fit.logpdf({"x0": "maybe"})).all()

    declared = pb.fit(table, pb.Multiview(types={"x2": "count", "x3": "category"}), **SHORT)
    assert (declared.loadings.loc[["x2", "x3"]] == 0).all(axis=None)


def test_the_probabilities_of_a_count_sum_to_one():
    table = one_factor(150, 3).assign(visits=np.random.default_rng(0).poisson(3, 150))
    fit = pb.fit(table, **SHORT)
    assert np.exp(fit.logpdf(pd.DataFrame({"visits": range(400)}))).sum() == pytest.approx(1, abs=2e-3)
    assert fit.simulate(4000, seed=0)["visits"].mean() == pytest.approx(table["visits"].mean(), abs=0.2)


@pytest.mark.parametrize("factors", [0, 2, 6])
def test_a_fixed_number_of_factors_is_kept(factors):
    fit = pb.fit(one_factor(80), pb.Multiview(factors=factors), **SHORT)
    assert {draw.loadings.shape for draw in fit.kept()} == {(6, factors)}
    assert fit.loadings.shape == (6, factors)


@pytest.mark.parametrize(
    ("factors", "error", "message"),
    [
        (7, ValueError, "more than the 6 columns"),
        (-1, ValueError, "at least 0"),
        (1.5, TypeError, "whole number"),
    ],
)
def test_an_impossible_number_of_factors_is_refused(factors, error, message):
    with pytest.raises(error, match=message):
        pb.fit(one_factor(30), pb.Multiview(factors=factors), **SHORT)


AWKWARD = {
    "duplicate columns": lambda table: table.assign(again=table["x0"]),
    "collinear columns": lambda table: table.assign(total=table.sum(axis=1)),
    "more columns than rows": lambda _: one_factor(20, 60),
    "one column": lambda table: table[["x0"]],
    "three rows": lambda table: table.head(3),
    "no numeric column": lambda _: pd.DataFrame(np.random.default_rng(0).choice(list("abc"), (60, 3))),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_table_of_one_group_gives_one_segment_and_finite_answers(name):
    table = AWKWARD[name](one_factor(120, 4))
    fit = pb.fit(table, **SHORT)
    assert fit.segments().labels.nunique() == 1
    assert np.isfinite(fit.logpdf(table)).all() and np.isfinite(fit.loadings).all(axis=None)
    assert fit.simulate(3, seed=0).notna().all(axis=None)


def test_crosscats_options_are_honoured():
    model = pb.Multiview(
        rows=pb.FiniteDirichlet(2),
        columns=pb.FiniteDirichlet(2),
        together=[["real_0", "real_5"]],
        apart=[["real_0", "real_1"]],
        types={"real_2": pb.families.Real(strength=0.5, shape=3, variance=0.7)},
    )
    fit = pb.fit(pb.datasets.planted(120, 6, views=2, types="real", seed=0).table, model, **SHORT)
    views = fit.draws.views
    assert (views[..., 0] == views[..., 5]).all() and (views[..., 0] != views[..., 1]).all()
    for draw in fit.kept():
        assert draw.labels.max() <= 1 and len(draw.labels) == 2
        assert draw.hypers[2, 1:].tolist() == [0.5, 3, 0.7]


@pytest.mark.parametrize("start", ["together", "apart", "variational"])
def test_every_start_reaches_the_factor(start):
    assert pb.fit(one_factor(100, 4), start=start, **SHORT | {"warmup": 300}).loadings.shape[1] >= 1


def test_the_variational_method_still_fits_crosscat():
    assert pb.fit(one_factor(40, 3), method="variational", seed=0).model == pb.CrossCat()
    with pytest.raises(ValueError, match="only CrossCat has"):
        pb.fit(one_factor(40, 3), pb.Multiview(), method="variational")


def test_a_checkpoint_of_crosscat_is_continued_as_crosscat(tmp_path):
    table, path = one_factor(40, 3), tmp_path / "run.paintbox"
    first = pb.fit(table, pb.CrossCat(), checkpoint=path, **SHORT)
    again = pb.fit(table, checkpoint=path, **SHORT)
    assert again.model == pb.CrossCat() and again.clusters.equals(first.clusters)
    with pytest.raises(pb.DataError, match="its model is CrossCat, not Multiview"):
        pb.fit(table, pb.Multiview(), checkpoint=path, **SHORT)


def test_a_saved_fit_answers_and_goes_on_as_one_that_never_stopped(tmp_path):
    table = pb.datasets.penguins()[::3]
    fit = pb.fit(table, **SHORT)
    fit.save(tmp_path / "fit")
    loaded = pb.load(tmp_path / "fit")
    assert loaded.logpdf(table).equals(fit.logpdf(table)) and loaded.loadings.equals(fit.loadings)
    with ThreadPoolExecutor(2) as pool:
        whole = pb.fit(table, executor=pool, **SHORT | {"draws": 45})
    traces = loaded.resume(draws=15).draws.traces
    assert all(np.array_equal(trace, whole.draws.traces[name]) for name, trace in traces.items())


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("loadings", lambda x: x[1:]),
        ("latent", lambda x: x[1:]),
        ("scales", lambda x: 0 * x),
        ("tails", np.negative),
    ],
)
def test_a_file_with_an_impossible_state_is_refused(tmp_path, field, change):
    fit = pb.fit(one_factor(40, 3), **SHORT)
    chain, *others = fit._run.members
    state = chain.state._replace(**{field: change(getattr(chain.state, field))})
    fit._run = dataclasses.replace(fit._run, members=(dataclasses.replace(chain, state=state), *others))
    fit.save(tmp_path / "fit")
    with pytest.raises(pb.DataError, match="damaged"):
        pb.load(tmp_path / "fit")


def test_added_rows_join_their_groups_and_may_bring_a_third_level():
    table, groups = across_the_grain(300)
    table["kind"] = np.where(np.arange(300) == 299, "c", np.where(np.arange(300) % 2, "a", "b"))
    longer = pb.fit(table[:200], **SHORT).add_rows(table[200:], warmup=20, draws=20, seed=0)
    assert adjusted_rand_index(longer.segments().labels, groups) > 0.95
    assert longer.predict_proba("kind", {"x0": 0}).columns.tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("open_cell", [False, True])
def test_the_searchs_filter_is_exact_for_points_and_for_one_interval(open_cell):
    loadings, means, variances = (
        np.array([[0.9], [-0.5], [0.7]]),
        np.array([0.2, 0, -0.3]),
        np.array([0.3, 0.5, 0.4]),
    )
    covariance, point, found = (
        loadings @ loadings.T + np.diag(variances),
        np.array([1, -0.5, 0.25]),
        np.zeros(1),
    )
    tails = 1e7 if open_cell else 4.0
    cells = np.array([*point, np.inf if open_cell else point[2]], np.float32)[:, None]
    bounds, normals = np.array([[0, 0], [1, 1], [2, 3]]), np.r_[means, 1 / variances][None]
    filter_rows(
        cells,
        bounds,
        np.zeros((1, 1), np.int32),
        np.zeros(3, np.int64),
        loadings,
        normals,
        tails,
        np.zeros((1, 3)),
        False,
        found,
    )
    expected = stats.multivariate_t(means, covariance, tails).logpdf(point)
    if open_cell:
        slope = np.linalg.solve(covariance[:2, :2], covariance[2, :2])
        last = stats.norm(
            means[2] + slope @ (point - means)[:2], np.sqrt(covariance[2, 2] - slope @ covariance[2, :2])
        )
        expected += last.logsf(point[2]) - last.logpdf(point[2])
    assert found[0] == pytest.approx(expected, abs=1e-5)


def test_the_summary_says_whether_unconverged_chains_find_the_same_segments():
    table, _ = across_the_grain()
    fit = pb.fit(table, **SHORT)
    assert "each chain on its own finds the same segments" in " ".join(str(fit.summary()).split())


def test_the_first_file_of_this_model_opens():
    fit = pb.load(ROOT / "tests" / "saved" / "multiview_1.paintbox")
    assert fit.model == pb.Multiview(factors=1) and fit.types.tolist()[3:] == ["category", "count"]
    assert fit.segments().labels.tolist() == [1] * 15 + [0] * 25
    assert fit.resume(draws=2, workers=1).impute().notna().all(axis=None)


@pytest.mark.parametrize("model", [pb.Multiview, pb.CrossCat])
def test_every_chain_finds_a_dependence_that_shows_only_among_three(model):
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(4, size=(3, 400))

    def views(third, **options):
        table = np.repeat(np.column_stack([a, b, third]), 3, axis=1) + rng.normal(0, 0.15, (400, 9))
        return pb.fit(table, model(**options), **SHORT).draws.views[..., [0, 3, 6]]

    assert np.ptp(views((a + b) % 4), axis=-1).max() == 0
    assert np.ptp(views(c), axis=-1).min() >= 2
    assert np.ptp(views((a + b) % 4, apart=[[0, 6]]), axis=-1).min() > 0
