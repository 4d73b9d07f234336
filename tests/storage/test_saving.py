"""Saved fits: the same answers and continuation, in this release and later ones."""

import json
import os
import runpy
import zipfile
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from gibbs_weights import MIXED, THREE_BLOCKS, as_gibbs_type, two_concentrations
from places import ROOT
from scipy import stats
from test_released import saved_tags

import paintbox as pb
from paintbox.inference import driver
from paintbox.inference.run import Chain, Plan, take_step
from paintbox.storage import fits
from paintbox.storage.registry import field_names

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning", "ignore::paintbox.DataWarning")

SAVED = ROOT / "tests" / "saved"
MAKER = runpy.run_path(str(SAVED / "make_version_1.py"))
SHORT = {"chains": 2, "workers": 1, "warmup": 4, "draws": 6, "seed": 0}


@pytest.fixture(scope="module")
def fit():
    return pb.fit(MAKER["table"](), MAKER["model"](), **SHORT)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.paintbox"


@pytest.fixture
def small():
    return pb.datasets.planted(20, 3, views=1, seed=0).table


def assert_same_run(one, other):
    assert (one.plan, one.ending, one.trace_names) == (other.plan, other.ending, other.trace_names)
    for chain, twin in zip(one.members, other.members, strict=True):
        assert (chain.sweeps, chain.rng.bit_generator.state) == (twin.sweeps, twin.rng.bit_generator.state)
        np.testing.assert_array_equal(*([row for block in c.traces for row in block] for c in (chain, twin)))
        for point, copy in zip((chain.state, *chain.kept), (twin.state, *twin.kept), strict=True):
            for name in field_names(type(point)):
                np.testing.assert_array_equal(getattr(point, name), getattr(copy, name), strict=True)


def test_loading_gives_the_same_answers(fit, path):
    fit.save(path)
    loaded = pb.load(path)
    assert MAKER["answers"](loaded) == MAKER["answers"](fit)
    assert (loaded.model, loaded.set_aside) == (fit.model, fit.set_aside)
    assert loaded.clusters.equals(fit.clusters) and str(loaded.diagnostics()) == str(fit.diagnostics())
    assert str(loaded.summary()) == str(fit.summary())
    assert loaded._table.encodings == fit._table.encodings
    pd.testing.assert_frame_equal(loaded.impute(), fit.impute(), check_exact=True)
    pd.testing.assert_frame_equal(loaded.simulate(5, seed=1), fit.simulate(5, seed=1), check_exact=True)
    assert "problem" not in vars(loaded._sampler)


def test_loading_gives_the_same_continuation_and_the_same_file(fit, path, tmp_path):
    fit.save(path)
    loaded = pb.load(path)
    assert_same_run(loaded.resume(draws=5)._run, fit.resume(draws=5)._run)
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    "law",
    [
        pb.Gnedin(shared=True),
        pb.FiniteDirichlet(3),
        pb.MixtureOfFiniteMixtures([0.5, 0, 0.5], 2.0),
        pb.MixtureOfFiniteMixtures(stats.poisson(3, loc=1)),
    ],
    ids=repr,
)
def test_each_law_continues(law, small, path):
    fit = pb.fit(small, pb.CrossCat(rows=law, columns=law), **SHORT)
    fit.save(path)
    loaded = pb.load(path)
    assert (loaded.model.rows, repr(loaded.model.rows)) == (law, repr(law))
    np.testing.assert_array_equal(loaded.model.rows._log_weights(21), law._log_weights(21))
    assert_same_run(loaded.resume(draws=3)._run, fit.resume(draws=3)._run)


@pytest.mark.parametrize(
    "model",
    [
        pb.CrossCat(rows=THREE_BLOCKS, columns=MIXED),
        pb.Multiview(rows=pb.GibbsType(discount=0.4, log_weight=lambda n, k: two_concentrations(n, k))),
        pb.OverlappingViews(rows=MIXED),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_law_from_weights_answers_and_continues_without_its_code(model, small, path):
    fit = pb.fit(small, model, checkpoint=path, **SHORT)
    loaded = pb.load(path)
    assert loaded.model == model and loaded.model.rows.log_weight is not model.rows.log_weight
    assert loaded.logpdf(small).equals(fit.logpdf(small))
    assert_same_run(loaded.resume(draws=3)._run, fit.resume(draws=3)._run)
    assert_same_run(pb.fit(small, model, checkpoint=path, **SHORT)._run, fit._run)
    with pytest.raises(pb.DataError, match="of another fit"):
        pb.fit(small, replace(model, rows=as_gibbs_type(1.0, 0.4)), checkpoint=path, **SHORT)
    with pytest.raises(ValueError, match="holds no code"):
        loaded.model.rows.sample(30, seed=0)


@pytest.mark.parametrize("sweeps", [(1, 2), (2, 9), (7, 16)])
def test_a_run_saved_at_any_moment_continues(fit, path, sweeps):
    plan, members = Plan(warmup=4, draws=14, until_converged=False, keep=4), []
    for old, count in zip(fit._run.members, sweeps, strict=True):
        step = take_step(fit.sampler, old.state, old.rng, 0, count, plan)
        members.append(Chain(old.state, old.rng).extended(step, plan))
    run = replace(fit._run, plan=plan, members=tuple(members), ending=None)
    fits.write(path, fit.model, fit.sampler, run)
    _, sampler, read, _ = fits.read(path)
    assert_same_run(read, run)
    execution = driver.Execution(workers=1)
    assert_same_run(
        driver.resume(sampler, read, execution, draws=None),
        driver.resume(fit.sampler, run, execution, draws=None),
    )
    if run.draws == 0:
        with pytest.raises(pb.DataError, match="during warm-up"):
            pb.load(path).diagnostics()


def test_more_draws_take_no_more_members(fit, path):
    counts = []
    for one in (fit, fit.resume(draws=10)):
        one.save(path)
        with zipfile.ZipFile(path) as archive:
            counts.append(len(archive.namelist()))
    assert counts[0] == counts[1]


def test_version_1_gives_its_stored_answers():
    fit, stored = pb.load(SAVED / "version_1.paintbox"), json.loads((SAVED / "version_1.json").read_text())
    found = MAKER["answers"](fit)
    for name in ("dependence", "logpdf"):
        np.testing.assert_allclose(found.pop(name), stored.pop(name), rtol=1e-9)
    assert found == stored
    assert fit.model == MAKER["model"]()
    pd.testing.assert_frame_equal(fit._table.frame, MAKER["table"](), check_exact=True)
    # Its encodings must still mean what they meant.
    np.testing.assert_allclose(fit._table.encode(fit._table.frame)[0], fit._table.cells, rtol=1e-6, atol=1e-6)
    longer = fit.resume(draws=2).draws.views
    assert (longer.shape[1], longer[:, :6].tolist()) == (8, stored["views"])


def test_tags_and_fields_are_pinned():
    """To rename or drop an entry would leave users' files unreadable. `test_released.py` records new ones."""
    pinned, present = json.loads((SAVED / "tags.json").read_text()), saved_tags()
    assert {tag: present.get(tag) for tag in pinned} == pinned


def test_a_failed_save_leaves_the_old_file(fit, path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space.*run.paintbox"):
        fit.save(path)
    assert [(file.name, file.read_bytes()) for file in path.parent.iterdir()] == [(path.name, b"old")]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_replacing_keeps_a_link_and_a_private_mode(fit, path):
    path.touch(mode=0o600)
    link = path.with_name("link")
    link.symlink_to(path)
    fit.save(link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    assert pb.load(path).model == fit.model


def test_bad_paths(fit, tmp_path):
    with pytest.raises(OSError, match="is a folder"):
        fit.save(tmp_path)
    with pytest.raises(FileNotFoundError, match="absent.run"):
        fit.save(tmp_path / "absent" / "run")
    with pytest.raises(FileNotFoundError):
        pb.load(tmp_path / "absent")
    with pytest.raises(TypeError, match="file's name"):
        pb.load(3)


def test_what_cannot_be_saved_is_named_before_writing(small, path):
    @dataclass(frozen=True, kw_only=True)
    class Mine(pb.families.Real):
        pass

    with pytest.raises(pb.DataError, match="type object, in column 'odd'"):
        pb.fit(small.assign(odd=object()), **SHORT).save(path)
    with pytest.raises(pb.DataError, match="type Mine"):
        pb.fit(small.assign(x=np.arange(20.0)), pb.CrossCat(types={"x": Mine()}), **SHORT).save(path)
    assert list(path.parent.iterdir()) == []
