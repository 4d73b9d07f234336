"""Kernels are compiled side by side where that works, and in this process where it does not."""

import ast
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from places import ROOT

import paintbox as pb
from paintbox.extend import Budget
from paintbox.models.crosscat.sweeping import sweep
from paintbox.samplers.crosscat import linking
from paintbox.samplers.crosscat.sweep import Schedule

KERNELS = """
from paintbox.samplers.compiling import kernel
@kernel
def first(x):
    return x + 1
@kernel
def second(x):
    return x + 2
"""
# No guard for __main__. This process leaves the second job to the child, by waiting until that has taken it.
SCRIPT = """
import gc, os, subprocess, sys, threading
import numba
from paintbox.samplers import precompiling
from paintbox.samplers.toy import first, second

children, taken, turns = [], precompiling._taken, [threading.Event(), threading.Event()]
class Popen(subprocess.Popen):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        children.append(self)
def in_turn(queue):
    main = threading.current_thread() is threading.main_thread()
    main or turns[0].wait()
    for job in taken(queue):
        turns[not main].set()
        if main and children:
            turns[1].wait()
            meanwhile()
        yield job
def meanwhile(): pass
def interrupt(): raise KeyboardInterrupt
subprocess.Popen, precompiling._taken, cores = Popen, in_turn, 2
{change}
try:
    precompiling.compile_side_by_side([precompiling.Job(k, (numba.int64,)) for k in (first, second)], [], cores)
except KeyboardInterrupt:
    pass
assert gc.isenabled() and threading.active_count() == 1
assert all(child.returncode is not None for child in children)
print((len(children), ["cached" if k.stats.cache_hits else "here" for k in (first, second) if k.signatures]))
"""


@pytest.fixture
def run(tmp_path):
    """Run the script beside a toy package: how many children it started, and where its kernels came from."""
    folder = tmp_path / "paintbox" / "samplers"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    (folder / "toy.py").write_text(KERNELS)
    for name in ("__init__.py", "caching.py", "compiling.py", "precompiling.py"):
        shutil.copy(ROOT / "samplers" / name, folder)

    def script(change="", cache="cache"):
        (tmp_path / "script.py").write_text(SCRIPT.format(change=change))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        printed = subprocess.check_output(
            [sys.executable, tmp_path / "script.py"], env=environment, text=True
        )
        return ast.literal_eval(printed)

    return script


def test_a_child_fills_the_cache_and_is_not_needed_again(run):
    assert run() == (1, ["here", "cached"])
    assert run() == (0, ["cached", "cached"])


@pytest.mark.parametrize(
    ("options", "children"),
    [
        ({"change": "cores = 1"}, 0),
        ({"cache": "script.py/cache"}, 0),
        ({"change": "sys.executable += '-is-gone'"}, 0),
        ({"change": "os.environ['PYTHONHASHSEED'] = 'a fatal error'"}, 1),
    ],
    ids=["one core", "no writable cache", "no interpreter", "a child that fails"],
)
def test_this_process_compiles_what_no_other_can(run, options, children):
    assert run(**options) == (children, ["here", "here"])


def test_ctrl_c_leaves_no_child(run):
    assert run("meanwhile = interrupt") == (1, [])


def test_the_small_kernels_are_compiled_for_the_types_that_a_fit_gives_them():
    with pytest.warns(pb.ConvergenceWarning):
        pb.fit(pb.datasets.penguins().iloc[::6], chains=2, warmup=0, draws=4, seed=0).summary()
    for job in (linking.SCREENING, *linking.SUMMARIES):
        assert job.signature in job.kernel.signatures


def test_arguments_of_other_types_get_other_stages():
    """The compiled loop is called with no check of its own."""
    array = np.zeros((2, 3))
    frozen = array.copy()
    frozen.flags.writeable = False
    values = [array, frozen, array.T, array[:, ::2], array[0], array.astype(np.float32), 1, 1.0, True]
    assert len({linking._types_of((0, (value,))) for value in values}) == len(values)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_stage_that_runs_out_of_memory_raises():
    sampler = pb.CrossCat().bind(pb.datasets.planted(40, 4, views=2, seed=0).table, "together")
    rng = np.random.default_rng(0)
    state = sampler.start(rng, Budget())
    with pytest.raises(MemoryError):
        sweep(sampler.problem, state, Schedule(collapsed_rows=1e17), 1, rng)
