"""A long table's views are updated side by side, with the same draws on any number of threads."""

import threading

import numpy as np
import pytest

import paintbox as pb
from paintbox.models.crosscat import long_sweeps

TABLE = pb.datasets.planted(300, 9, views=3, seed=0).table
VIEWS = [list(TABLE.columns[start::3]) for start in range(3)]

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")


@pytest.fixture(autouse=True)
def every_table_is_long(monkeypatch):
    monkeypatch.setattr(long_sweeps, "FEWEST_ROWS", 0)
    monkeypatch.setattr(long_sweeps, "FEWEST_CELLS", 0)


def fit(model, draws=30, **options):
    return pb.fit(TABLE, model, chains=1, warmup=10, draws=draws, start="apart", seed=0, **options)


def assert_same_draws(one, other):
    np.testing.assert_equal(one._chains.traces, other._chains.traces)
    for name in TABLE:
        assert np.array_equal(one.draws.clusters(name), other.draws.clusters(name))


@pytest.mark.parametrize("model", [pb.CrossCat(), pb.Multiview(factors=1)], ids=["plain", "factors"])
def test_draws_depend_on_neither_threads_nor_stops(model):
    alone = fit(model, workers=1)
    assert alone.draws.views.max() > 1
    for workers in (2, 3):
        assert_same_draws(fit(model, workers=workers), alone)
    assert_same_draws(fit(model, draws=7, workers=3).resume(draws=23, workers=1), alone)


def test_no_two_views_or_sweeps_share_a_stream():
    rng = np.random.default_rng(0)
    assert len({own.random() for _ in range(2) for own in long_sweeps.view_generators(rng, 3)}) == 6


def test_three_workers_update_three_views_of_one_chain_at_once(monkeypatch):
    meeting, update = threading.Barrier(3, timeout=60), long_sweeps.run_stage

    def together(stage, problem, state, schedule, only, *rest):
        if only >= 0:
            meeting.wait()
        return update(stage, problem, state, schedule, only, *rest)

    alone = fit(pb.CrossCat(views=VIEWS), workers=1)
    monkeypatch.setattr(long_sweeps, "run_stage", together)
    assert_same_draws(fit(pb.CrossCat(views=VIEWS), workers=3), alone)
