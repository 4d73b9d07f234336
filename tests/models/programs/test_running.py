"""Programs run on the core: the same draws by any route, and files that hold no code."""

import pickle
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from loky import ProcessPoolExecutor
from places import ROOT
from written import QUICK, TWO_GROUPS, mixture, same_draws

import paintbox as pb
from paintbox.inference import python_workers
from paintbox.inference.driver import _Driver
from paintbox.priors import Normal

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
DATA = {"y": TWO_GROUPS}


@pytest.fixture(scope="module")
def fit():
    return pb.fit(DATA, mixture, workers=1, **QUICK)


def test_resuming_equals_one_run(fit):
    assert same_draws(pb.fit(DATA, mixture, **QUICK | {"draws": 7}).resume(draws=13), fit)


@pytest.mark.parametrize("executor", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_an_executor_gives_the_same_draws(fit, executor):
    with executor(1) as pool:
        assert same_draws(pb.fit(DATA, mixture, executor=pool, **QUICK), fit)


def process_id(_, number):
    import os
    import time

    time.sleep(0.05)
    return number, os.getpid()


def test_processes_join_work_that_lasts(fit, monkeypatch):
    monkeypatch.setattr(python_workers, "SECONDS_ALONE", 0.0)
    workers, seen = python_workers.PythonWorkers(fit.sampler, 2), set()
    while len(seen) < 2 and workers._trouble is None:
        for number in {0, 1} - workers.busy:
            workers.submit(number, process_id, number)
        for number, (echo, process) in workers.collect(0.1).items():
            assert echo == number
            seen.add(process)
    workers.close()
    assert len(seen) == 2


def test_a_program_that_cannot_be_sent_runs_here(fit, monkeypatch):
    monkeypatch.setattr(python_workers, "SECONDS_ALONE", 0.0)
    lock = threading.Lock()

    @pb.program
    def locked(m, y):
        with lock:
            mixture(m, y)

    with pytest.warns(RuntimeWarning, match="ran on one core"):
        assert same_draws(pb.fit(DATA, locked, workers=2, **QUICK), fit)


def test_ctrl_c_keeps_the_draws_and_a_checkpoint_continues(fit, tmp_path, monkeypatch):
    reach = _Driver._reach

    def interrupted(self, target, deadline):
        reach(self, target - 8, deadline)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(_Driver, "_reach", interrupted)
        assert pb.fit(DATA, mixture, checkpoint=tmp_path / "run", **QUICK).draws["noise"].shape == (2, 12)
    assert same_draws(pb.fit(DATA, mixture, checkpoint=tmp_path / "run", **QUICK), fit)
    with pytest.raises(pb.DataError, match="differs in its data"):
        pb.fit({"y": TWO_GROUPS + 1}, mixture, checkpoint=tmp_path / "run", **QUICK)


def test_a_saved_fit_opens_without_its_program(fit, tmp_path):
    fit.save(tmp_path / "run")
    opened = pb.load(tmp_path / "run")
    assert same_draws(opened, fit) and str(opened.summary()) == str(fit.summary())
    assert opened.to_arviz()["posterior"]["mean"].shape == (2, 20, 11)
    for needs_code in (opened.resume, opened.simulate, opened.impute):
        with pytest.raises(ValueError, match=r"pb\.load\(path, model=mixture\)"):
            needs_code()
    assert same_draws(pb.load(tmp_path / "run", model=mixture).resume(draws=3), fit.resume(draws=3))


def test_the_first_file_of_a_program_opens():
    saved = ROOT / "tests" / "saved"
    assert pb.load(saved / "program_1.paintbox").blocks()["mean"].round().tolist()[:2] == [-6, 5]
    program = runpy.run_path(str(saved / "make_program_1.py"))["mixture"]
    fit = pb.load(saved / "program_1.paintbox", model=program).resume(draws=2, workers=1)
    assert fit.draws["z"].shape == (2, 12, 9, 1)


def test_a_changed_program_is_refused(fit, tmp_path):
    def mixture(m, y):
        mean = m.per_block("mean", m.partition("z", pb.DirichletProcess(0.5), items=len(y)), Normal(0, 9))
        m.observe("y", Normal(mean, m.sample("noise", pb.priors.LogNormal(-1, 0.3))), y)

    fit.save(tmp_path / "run")
    with pytest.raises(pb.DataError, match="has been changed"):
        pb.load(tmp_path / "run", model=pb.program(mixture))
    with pytest.raises(pb.DataError, match="has been changed"):
        pb.fit(DATA, pb.program(mixture), checkpoint=tmp_path / "run", **QUICK)
    with pytest.raises(pb.DataError, match="another program"):
        pb.load(tmp_path / "run", model=pb.program(lambda m, y: m.sample("a", Normal(0, 1))))


def test_a_fit_can_be_pickled(fit):
    assert same_draws(pickle.loads(pickle.dumps(fit)).resume(draws=2), fit.resume(draws=2))


def test_a_first_draw_imports_nothing_heavy():
    code = """
import sys, paintbox as pb
pb.fit({"y": [1.0]}, pb.program(lambda m, y: m.sample("a", pb.priors.Normal(0, 1))), draws=1)
print(sorted({"arviz", "matplotlib", "scipy.stats"} & set(sys.modules)))
"""
    assert (
        subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
        == "[]\n"
    )


@pytest.mark.parametrize(
    "law",
    [
        pb.FragmentationChain(pb.PitmanYor(1.0, 0.3), features=3),
        pb.DependentPaintbox(pb.DirichletProcess(1.0), colours=pb.DirichletProcess(2.0), features=2),
    ],
    ids=["fragmentation", "dependent"],
)
def test_dependent_laws_serve_thousands_of_items(law):
    @pb.program
    def last(m, y):
        z = m.partition("z", law, items=len(y))
        m.observe("y", Normal(m.per_block("mean", z[-1], Normal(0, 10)), 1), y)

    y = np.random.default_rng(0).normal(np.repeat([-8, 8], 1000))
    means = pb.fit({"y": y}, last, chains=1, warmup=0, draws=2, seed=0).draws["mean"][0, -1]
    assert np.abs(means - np.repeat([-8, 8], 1000)).mean() < 0.5
