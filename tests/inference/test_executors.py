"""Threads, processes and a Dask cluster all give the draws of a local run."""

import importlib.util
import multiprocessing
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import astuple

import numpy as np
import psutil
import pytest

import paintbox as pb
from paintbox.cli import main
from paintbox.inference import workers

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

TABLE = pb.datasets.planted(120, 6, views=2, clusters=3, missing=0.05, seed=1).table
OPTIONS = {"warmup": 10, "draws": 60, "chains": 2, "seed": 5}


@pytest.fixture(scope="module")
def local():
    return pb.fit(TABLE, workers=1, **OPTIONS)


@pytest.fixture(scope="module")
def client(local):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def assert_same_draws(fit, other):
    np.testing.assert_equal(fit._chains.traces, other._chains.traces)
    np.testing.assert_equal(
        *([list(map(astuple, kept)) for kept in one._chains.kept] for one in (fit, other))
    )


def test_the_users_threads_are_used_and_left_open(local):
    with ThreadPoolExecutor(2) as pool:
        assert_same_draws(pb.fit(TABLE, executor=pool, **OPTIONS), local)
        assert pool._threads and pool.submit(abs, -1).result() == 1


def test_a_process_is_sent_the_table_only_at_first_and_left_open(local):
    parcels = []

    class Counting(ProcessPoolExecutor):
        def submit(self, function, *arguments):
            if function is workers._serve:
                parcels.append(arguments[1] is not None)
            return super().submit(function, *arguments)

    with Counting(1, multiprocessing.get_context("spawn")) as pool:
        first = pb.fit(TABLE, executor=pool, **{**OPTIONS, "draws": 25})
        assert 1 <= sum(parcels) <= 2 and not any(parcels[4:]) and len(parcels) > 6  # with the searches
        assert_same_draws(first.resume(draws=35, executor=pool), local)
        assert pb.fit(TABLE, executor=pool, time_limit=1e-9, seed=0).draws.views.shape == (4, 1, 6)


def test_the_users_frame_stays_at_home():
    table = TABLE.set_axis([f"private row {i}" for i in range(len(TABLE))])
    sampler = pb.CrossCat().bind(table, "search")
    sampler.compile()
    assert b"private row" in pickle.dumps(sampler) and b"private row" not in workers.pack(sampler)
    sent = pickle.loads(workers.pack(sampler))
    assert sent.problem.data.cells is sent.table.cells


def test_the_command_line_takes_a_schedulers_address(client, tmp_path):
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    flags = ["--chains", "2", "--warmup", "5", "--draws", "20", "--seed", "1", "--quiet"]
    flags += ["--scheduler", client.scheduler.address, "--checkpoint", str(tmp_path / "run.paintbox")]
    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    assert main(["fit", str(tmp_path / "table.csv"), "--out", str(tmp_path / "out"), *flags]) == 0
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before
    expected = pb.fit(tmp_path / "table.csv", chains=2, warmup=5, draws=20, seed=1)
    assert_same_draws(pb.load(tmp_path / "run.paintbox"), expected)


def test_a_cluster_that_loses_a_worker_gives_the_same_draws(client, local, monkeypatch):
    victims = [psutil.Process(nanny.pid) for nanny in client.cluster.workers.values()]
    send, parcels = workers.RemoteWorkers._send, []

    def send_and_kill(self, number, parcel):
        send(self, number, parcel)
        parcels.append(parcel)
        if len(parcels) == 6:
            victims[0].kill()

    monkeypatch.setattr(workers.RemoteWorkers, "_send", send_and_kill)
    assert_same_draws(pb.fit(TABLE, executor=client, **OPTIONS), local)
    assert len(parcels) > 6 and not any(parcels)
    assert not victims[0].is_running() or victims[0].status() == psutil.STATUS_ZOMBIE
    assert not plugins_of(client)


def plugins_of(client):
    plugins = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
    return [name for name in plugins if name.startswith("paintbox")]


def test_a_client_that_closes_gives_one_error_and_leaves_a_clean_cluster(client, monkeypatch):
    other, send = type(client)(client.scheduler.address, set_as_default=False), workers.RemoteWorkers._send

    def send_and_close(self, number, parcel):
        send(self, number, parcel)
        assert plugins_of(client)
        other.close()

    monkeypatch.setattr(workers.RemoteWorkers, "_send", send_and_close)
    with pytest.raises(ConnectionError, match="client was closed"):
        pb.fit(TABLE, executor=other, **OPTIONS)
    assert not plugins_of(client)
    with pytest.raises(ConnectionError, match="executor= is closed"):
        pb.fit(TABLE, executor=other, **OPTIONS)


def test_a_cluster_with_no_workers_keeps_to_the_time_limit(client):
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    empty = type(client.cluster)(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet
    )
    with empty, type(client)(empty, set_as_default=False) as idle:
        with pytest.raises(TimeoutError, match="no workers"):
            pb.fit(TABLE, executor=idle, time_limit=0.2, **OPTIONS)
        assert not plugins_of(idle)


def test_a_scheduler_without_paintbox_is_named(client, monkeypatch):
    find = importlib.util.find_spec  # the scheduler of a local cluster is in this process
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "paintbox" else find(name))
    with pytest.raises(ImportError, match="not installed on the scheduler"):
        pb.fit(TABLE, executor=client, **OPTIONS)


def test_a_scheduler_without_dask_names_the_extra(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["fit", "table.csv", "--out", str(tmp_path), "--scheduler", "unused"]) == 1
    assert "factorial-paintbox[dask]" in capsys.readouterr().err


def test_a_bad_executor_is_named():
    with pytest.raises(TypeError, match="executor must be"):
        pb.fit(TABLE, executor="threads")
    with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match="Leave out workers="):
        pb.fit(TABLE, executor=pool, workers=2)
