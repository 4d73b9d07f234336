"""A run that is killed goes on from its checkpoint, and no other run's file is touched."""

import errno
import subprocess
import sys
from dataclasses import astuple

import numpy as np
import pytest

import paintbox as pb
from paintbox.inference import driver, planning
from paintbox.storage import fits
from paintbox.tables import encoded

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

TABLE = pb.datasets.planted(120, 6, views=2, missing=0.05, seed=1).table
OPTIONS = {"warmup": 20, "draws": 60, "chains": 2, "workers": 1, "seed": 5}

# It stalls in its second write after the first draws, with the new file not yet in place.
CHILD = f"""
import os, sys, paintbox as pb
from paintbox.inference import driver
from paintbox.storage import fits

driver.SAVE_SECONDS = driver.SAVE_SPACING = 0
driver.STEP_SECONDS = 1e-3
write = fits.write

def stall(_):
    print("writing", flush=True)
    sys.stdin.read()

def write_then_stall(path, model, sampler, run, notes):
    write(path, model, sampler, run, notes)
    if run.draws:
        os.fsync = stall

fits.write = write_then_stall
pb.fit(pb.datasets.planted(120, 6, views=2, missing=0.05, seed=1).table, checkpoint=sys.argv[1], **{OPTIONS})
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return tmp_path_factory.mktemp("checkpoints") / "whole.paintbox"


@pytest.fixture(scope="module")
def whole(saved):
    return pb.fit(TABLE, checkpoint=saved, **OPTIONS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.paintbox"


def assert_same_draws(fit, other):
    np.testing.assert_equal(fit._chains.traces, other._chains.traces)
    np.testing.assert_equal(
        *([list(map(astuple, kept)) for kept in one._chains.kept] for one in (fit, other))
    )


def interrupt(*_):
    raise KeyboardInterrupt


def test_a_process_killed_while_writing_resumes_to_the_same_draws(whole, path, monkeypatch):
    command = [sys.executable, "-c", CHILD, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        line = child.stdout.readline()
        child.kill()
    assert line == "writing\n" and 0 < pb.load(path)._run.draws < 60
    assert_same_draws(pb.load(path).resume(), whole)
    monkeypatch.setattr(driver, "sample", None)  # starting afresh would give the same draws too
    assert_same_draws(pb.fit(TABLE, checkpoint=path, **OPTIONS), whole)
    assert_same_draws(pb.load(path), whole)


def test_ctrl_c_in_warm_up_leaves_a_checkpoint(whole, path, monkeypatch):
    step = driver._timed_step
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(driver, "_timed_step", lambda *given: (interrupt if given[3] else step)(*given))
        pb.fit(TABLE, checkpoint=path, **OPTIONS)
    early = pb.load(path)
    assert early._run.members[0].sweeps > 0 and "warm-up" in repr(early)
    with pytest.raises(pb.DataError, match="during warm-up"):
        early.summary()
    assert_same_draws(early.resume(checkpoint=path), whole)
    with pytest.raises(pb.DataError, match="60 draws a chain, and this fit only 0"):
        early.resume(checkpoint=path)


def test_a_run_cut_just_before_a_check_still_makes_it(path, monkeypatch):
    monkeypatch.setattr(planning, "WORK_PER_CHAIN", 1)
    options = {**OPTIONS, "draws": None}
    with monkeypatch.context() as patch:
        patch.setattr(driver, "diagnose", interrupt)
        assert pb.fit(TABLE, checkpoint=path, **options)._run.ending == "interrupted"
    assert_same_draws(pb.fit(TABLE, checkpoint=path, **options), pb.fit(TABLE, **options))


def test_a_time_limit_does_not_shorten_the_checkpoints_warm_up(path):
    assert pb.fit(TABLE, checkpoint=path, time_limit=1e-9, **OPTIONS)._chains.warmup == 0
    assert pb.fit(TABLE, checkpoint=path, **OPTIONS)._chains.warmup == 20


def test_a_finished_checkpoint_is_returned_as_it_is(whole, saved, monkeypatch):
    monkeypatch.setattr(driver, "_Driver", None)
    assert_same_draws(pb.fit(TABLE, chains=2, checkpoint=saved), whole)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"table": TABLE[:-1]}, "120 rows x 6 columns, not 119 x 6"),
        ({"table": TABLE.set_axis(TABLE.index + 1)}, "other row labels"),
        ({"table": TABLE[::-1].set_axis(TABLE.index)}, f"differs in column {TABLE.columns[0]!r}"),
        ({"table": TABLE.set_axis(list("abcdef"), axis=1)}, "in place of 'a'"),
        ({"model": pb.CrossCat()}, "its model is Multiview, not CrossCat"),
        ({"model": pb.Multiview(rows=pb.PitmanYor())}, "its model has rows=DirichletProcess"),
        ({"start": "apart"}, "start='search', not 'apart'"),
        ({"chains": 3}, "chains=2, not 3"),
        ({"warmup": 0, "draws": 61}, "warmup=20, not 0; it has draws=60, not 61"),
        ({"keep": 5}, "keep="),
        ({"seed": 6}, "another seed"),
    ],
)
def test_another_fits_checkpoint_is_refused_by_name(whole, saved, change, message):
    before = saved.read_bytes()
    with pytest.raises(pb.DataError, match=message):
        pb.fit(**{"table": TABLE, **OPTIONS, **change}, checkpoint=saved)
    assert saved.read_bytes() == before


def test_a_foreign_file_is_never_overwritten(whole, path):
    path.write_text("my thesis")
    for call in (lambda: pb.fit(TABLE, checkpoint=path), lambda: whole.resume(checkpoint=path)):
        with pytest.raises(pb.DataError, match="not a saved fit"):
            call()
    assert path.read_text() == "my thesis"


def test_an_unwritable_path_fails_before_the_table_is_read(tmp_path):
    with pytest.raises(OSError, match="checkpoint .* cannot be written"):
        pb.fit(None, checkpoint=tmp_path / "absent" / "run.paintbox")
    with pytest.raises(OSError, match="is a folder"):
        pb.fit(None, checkpoint=tmp_path)


def test_a_full_disk_does_not_lose_the_run(whole, path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(fits, "write", fail)
    with pytest.warns(RuntimeWarning, match="No space left"):
        assert_same_draws(pb.fit(TABLE, checkpoint=path, **OPTIONS), whole)


@pytest.mark.filterwarnings("ignore::paintbox.DataWarning")
def test_a_checkpoint_keeps_the_families_that_were_guessed_when_it_was_written(tmp_path, monkeypatch):
    path, options = tmp_path / "run.paintbox", OPTIONS | {"draws": 5}
    table = TABLE.select_dtypes("number").assign(id=range(len(TABLE)))
    with monkeypatch.context() as earlier:
        earlier.setattr(
            encoded, "guess", lambda column, pixels: encoded.Guess(pb.families.Real(), "a number")
        )
        first = pb.fit(table, checkpoint=path, **options)
    fresh = pb.fit(table, **options)
    assert set(first.types) == {"real"} != set(fresh.types)
    assert "id" in first.types and "id" in fresh.set_aside
    again = pb.fit(table, checkpoint=path, **options)
    assert again.types.equals(first.types) and again.impute().equals(first.impute())
    with pytest.raises(pb.DataError, match="other families"):
        fresh.resume(draws=2, checkpoint=path)
    again.resume(draws=2, checkpoint=path)
    assert pb.load(path).draws.views.shape[1] == 7
    with pytest.raises(pb.DataError, match="other families"):
        pb.fit(table.astype("category"), checkpoint=path, **options)
