"""The driver, as `pb.fit` and `resume` show it: seeds, stopping, interruption and options."""

import signal
import threading
import warnings

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.inference import driver, findings, planning, stopping
from paintbox.partitions.distances import adjusted_rand_index

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

TRUTH = pb.datasets.planted(120, 6, views=2, clusters=3, missing=0.05, seed=1)
TABLE = TRUTH.table.set_axis([f"x{i}" for i in range(6)], axis=1)
OPTIONS = {"warmup": 10, "chains": 3, "seed": 5}


def assert_prefix(short, long):
    """The shorter fit's traces and partitions are the first ones of the longer fit."""
    for name, trace in short._chains.traces.items():
        np.testing.assert_array_equal(trace, long._chains.traces[name][:, : trace.shape[1]])
    step = long.draws.stride // short.draws.stride
    clusters = short.draws.clusters("x0")[:, ::step]
    np.testing.assert_array_equal(clusters, long.draws.clusters("x0")[:, : clusters.shape[1]])


def test_draws_depend_on_the_seed_and_not_on_workers_or_step_length(monkeypatch):
    one = pb.fit(TABLE, draws=60, workers=1, **OPTIONS)
    assert_prefix(one, pb.fit(TABLE, draws=60, workers=3, **OPTIONS))
    monkeypatch.setattr(driver, "STEP_SECONDS", 1e-4)
    assert_prefix(one, pb.fit(TABLE, draws=60, workers=2, **OPTIONS))
    other = pb.fit(TABLE, draws=60, **{**OPTIONS, "seed": 6})
    assert not np.array_equal(one._chains.traces["log_joint"], other._chains.traces["log_joint"])
    assert len(np.unique(one._chains.traces["log_joint"][:, 0])) == 3


def test_resuming_gives_the_draws_of_one_long_run_and_leaves_the_first_fit():
    first = pb.fit(TABLE, draws=25, **OPTIONS)
    for _ in range(2):
        resumed = first.resume(draws=35)
        assert resumed.draws.views.shape == (3, 60, 6)
        assert_prefix(resumed, pb.fit(TABLE, draws=60, **OPTIONS))
    assert first.draws.views.shape == (3, 25, 6)


def test_thinning_keeps_evenly_spaced_draws_and_whole_traces(monkeypatch):
    whole = pb.fit(TABLE, draws=230, **OPTIONS)
    monkeypatch.setattr(planning, "MEMORY_FOR_DRAWS", 1)
    thinned = pb.fit(TABLE, draws=130, **OPTIONS).resume(draws=100)
    assert (thinned.draws.stride, thinned.draws.views.shape[1]) == (8, 29)
    assert thinned._chains.traces["log_joint"].shape == (3, 230)
    assert_prefix(whole, thinned)


@pytest.mark.parametrize(
    ("model", "truth"), [(pb.CrossCat(), TRUTH), (None, pb.datasets.planted(200, 6, views=2, seed=0))]
)
def test_by_default_a_run_stops_once_settled_and_is_silent(model, truth):
    with warnings.catch_warnings():
        warnings.simplefilter("error", pb.ConvergenceWarning)
        fit = pb.fit(truth.table, model, seed=0)
    assert fit._run.ending in ("converged", "settled") and fit.diagnostics().settled
    assert adjusted_rand_index(fit.views, truth.views) == 1


def test_a_run_that_reaches_its_cap_on_work_warns(monkeypatch):
    monkeypatch.setattr(planning, "WORK_PER_CHAIN", 1)
    monkeypatch.setattr(findings, "FEWEST_DRAWS", 10**9)
    with pytest.warns(pb.ConvergenceWarning, match="limit on work"):
        fit = pb.fit(pb.datasets.penguins(), seed=0)
    assert fit.draws.views.shape[1] == planning.FIRST_CHECK
    assert fit.resume().draws.views.shape[1] == 2 * planning.FIRST_CHECK


def test_chains_that_nearly_agree_get_more_work_but_not_without_end(monkeypatch):
    monkeypatch.setattr(planning, "WORK_PER_CHAIN", 1)
    monkeypatch.setattr(stopping, "NEARLY_AGREED", 10.0)
    monkeypatch.setattr(findings, "FEWEST_DRAWS", 10**9)
    fit = pb.fit(pb.datasets.penguins(), pb.CrossCat(), seed=0)
    assert (fit._run.ending, fit._run.draws) == ("work limit", planning.OVERTIME * planning.FIRST_CHECK)


def test_overtime_after_resuming_is_counted_from_there_even_across_a_save(monkeypatch, tmp_path):
    monkeypatch.setattr(planning, "FIRST_CHECK", 10)
    monkeypatch.setattr(planning, "WORK_PER_CHAIN", 1)
    monkeypatch.setattr(stopping, "NEARLY_AGREED", float("inf"))
    first, end = (
        pb.fit(pb.datasets.penguins(), chains=2, warmup=5, draws=15, seed=0),
        15 + planning.OVERTIME * 10,
    )
    assert first.resume()._run.draws == end
    first.resume(time_limit=1e-9).save(tmp_path / "cut.paintbox")
    cut = pb.load(tmp_path / "cut.paintbox")
    assert (cut._run.ending, cut.resume()._run.draws) == ("time limit", end)


def test_ctrl_c_returns_a_prefix_that_can_be_resumed(monkeypatch, request):
    # A shell starts its background jobs with the signal ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    step, sent = driver._timed_step, threading.Lock()

    def step_and_interrupt(sampler, state, rng, done, *rest):
        if done > 100 and sent.acquire(blocking=False):
            signal.raise_signal(signal.SIGINT)
        return step(sampler, state, rng, done, *rest)

    monkeypatch.setattr(driver, "STEP_SECONDS", 0.002)
    monkeypatch.setattr(driver, "_timed_step", step_and_interrupt)
    with pytest.warns(pb.ConvergenceWarning, match="Interrupted"):
        cut = pb.fit(TABLE, draws=600, workers=1, **OPTIONS)
    assert 0 < cut.draws.views.shape[1] < 600
    whole = pb.fit(TABLE, draws=600, **OPTIONS)
    assert_prefix(cut, whole)
    assert_prefix(whole, cut.resume())


def test_a_time_limit_that_ends_during_warm_up_still_gives_a_draw():
    with pytest.warns(pb.ConvergenceWarning, match="time limit"):
        fit = pb.fit(TABLE, time_limit=1e-9, seed=0)
    assert fit.draws.views.shape == (4, 1, 6)


def test_the_callers_table_is_unchanged_and_units_do_not_matter():
    table = pb.datasets.planted(80, 4, views=2, types=["real"], seed=2).table
    before = table.copy()
    plain = pb.fit(table, draws=20, seed=0)
    pd.testing.assert_frame_equal(table, before)
    shifted = pb.fit(table * 1000 + 2952788047.4, draws=20, seed=0)
    pd.testing.assert_frame_equal(plain.clusters, shifted.clusters)


@pytest.mark.parametrize("start", ["together", "apart"])
def test_chains_find_the_views_from_any_start(start):
    fit = pb.fit(TABLE, start=start, warmup=0, draws=300, seed=0)
    assert all(adjusted_rand_index(views, TRUTH.views) == 1 for views in fit.draws.views[:, -1])


@pytest.mark.parametrize(
    "views",
    [[["x0", "x1"], ["x2"]], {"a": ["x0", "x1"], "b": ["x2"]}, pd.Series({"x0": 7, "x1": 7, "x2": 3})],
)
def test_fixed_views_hold_in_every_draw_and_in_simulation(views):
    model = pb.CrossCat(views=views)
    simulated = np.array([model.simulate(3, 6, seed=seed).views for seed in range(5)])
    for drawn in (pb.fit(TABLE, model, draws=40, seed=0).draws.views, simulated):
        assert (drawn[..., 0] == drawn[..., 1]).all() and (drawn[..., 0] != drawn[..., 2]).all()


def test_one_view_is_an_ordinary_mixture():
    assert not pb.fit(TABLE, pb.CrossCat(views=1), draws=20, seed=0).draws.views.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chains": 0}, "chains must be at least 1"),
        ({"draws": 2.5}, "draws must be a whole number"),
        ({"warmup": -1}, "warmup must be at least 0"),
        ({"workers": 0}, "workers must be at least 1"),
        ({"time_limit": 0}, "time_limit must lie in"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"start": "serch"}, "Did you mean 'search'"),
        ({"model": "CrossCat"}, "model must be a model"),
        ({"model": pb.CrossCat(views=[["x0", "x77"]])}, "views= names a column 'x77'"),
        ({"model": pb.CrossCat(together=[["x0", "x1"]], apart=[["x0", "x1"]])}, "'x0' and 'x1' must both"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pb.fit(TABLE, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": 1.0}, "rows must be a Gibbs-type law"),
        ({"views": 3}, "number of views is learned"),
        ({"views": ["a", "b"]}, "must list groups"),
        ({"views": [["a"], ["a", "b"]]}, "'a' twice"),
        ({"types": {"a": "reel"}}, "'real'"),
    ],
)
def test_a_bad_model_is_refused_when_made(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pb.CrossCat(**options)


@pytest.mark.parametrize(
    ("model", "advised"), [(pb.CrossCat(), True), (pb.CrossCat(views=1), False), (pb.LatentFeatures(), False)]
)
def test_views_are_advised_only_where_there_are_views_to_fix(model, advised, monkeypatch):
    table = np.random.default_rng(0).normal(size=(20, 3))
    fit = pb.fit(table, model, chains=2, warmup=1, draws=20, workers=1, seed=0)
    stuck = {"mode": np.arange(2.0)[:, None] * np.ones(20)}
    monkeypatch.setattr(type(fit.sampler), "structure_traces", lambda *_: stuck)
    with pytest.warns(pb.ConvergenceWarning, match="several modes") as caught:
        fit.resume(draws=1, workers=1)
    assert ("views=" in str(caught[0].message)) == advised
    assert ("what all chains share" in str(caught[0].message)) == isinstance(model, pb.CrossCat)


def test_warnings_point_at_the_callers_line():
    table = pb.datasets.planted(40, 4, views=2, seed=0).table.assign(constant=1)
    with pytest.warns(UserWarning) as caught:
        pb.fit(table, chains=2, warmup=1, draws=2, seed=0)
    assert {(one.category, one.filename) for one in caught} == {
        (pb.DataWarning, __file__),
        (pb.ConvergenceWarning, __file__),
    }


@pytest.mark.parametrize(
    ("option", "advice"),
    [("types", r"pb.Multiview\(types="), ("missing", r"read_table\(table, missing="), ("draw", "'draws'")],
)
def test_a_misplaced_option_is_told_where_it_goes(option, advice):
    with pytest.raises(TypeError, match=advice):
        pb.fit({"x": [1.0, 2.0]}, **{option: 1})
