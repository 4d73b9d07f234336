"""A family from outside the package, made of public names alone, is named, fitted, asked, saved and loaded."""

import ast
import multiprocessing
import runpy
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from fresh_load import refusal_until_imported
from places import ROOT

import paintbox as pb
from paintbox.extend import CategoricalPrimitive, Encoding, Family, PoissonPrimitive, register
from paintbox.families.base import FAMILIES
from paintbox.registry import TYPES
from paintbox.storage.registry import registered

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
EXAMPLE = ROOT / "examples" / "own_family.py"
SHORT = {"chains": 2, "warmup": 20, "draws": 20, "seed": 0, "progress": False}
DEPTHS = pd.DataFrame({"depth": [10.0, 40.0]})
MODELS = pytest.mark.parametrize("model", [pb.Multiview, pb.CrossCat])


@pytest.fixture(autouse=True)
def registries_are_restored():
    registered()  # or a model that a test is first to import would be forgotten after it
    before = [(known, dict(known)) for known in (FAMILIES, TYPES)]
    yield
    for known, entries in before:
        known.clear()
        known.update(entries)


@pytest.fixture
def own(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE.parent)
    yield import_module("own_family")
    del sys.modules["own_family"]


def test_the_example_uses_only_public_names():
    nodes = list(ast.walk(ast.parse(EXAMPLE.read_text("utf-8"))))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {module for module in modules if module.startswith("paintbox")} == {"paintbox.extend"}
    assert not [node.attr for node in nodes if isinstance(node, ast.Attribute) and node.attr.startswith("_")]


def test_the_example_runs(capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "lead" in capsys.readouterr().out


@MODELS
def test_it_is_named_fitted_asked_saved_and_loaded(own, model, tmp_path):
    fit = pb.fit(own.wells(), model(types={"lead": "censored"}), **SHORT)
    assert fit.types["lead"] == "censored"
    assert fit.segments().labels.groupby(np.arange(120) % 2).nunique().tolist() == [1, 1]

    # Half of the shallow wells are at the limit, and the rest of the mass is a density above it.
    grid = np.linspace(1 + 1e-9, 9, 801)
    rows = pd.DataFrame({"depth": 10.0, "lead": [1.0, *grid]})
    scores = np.exp(fit.logpdf(rows) - fit.logpdf(rows[["depth"]])).to_numpy()
    assert scores[0] == pytest.approx(0.5, abs=0.15)
    assert scores[0] + (scores[1:-1] + scores[2:]).sum() * 0.005 == pytest.approx(1, abs=0.02)
    simulated = fit.simulate(2000, seed=0)
    assert simulated["lead"].min() == 1
    assert (simulated["lead"][simulated["depth"] < 25] == 1).mean() == pytest.approx(scores[0], abs=0.1)
    predicted = fit.predict_interval("lead", DEPTHS)
    assert predicted["lower"][0] == pytest.approx(1, abs=1e-3)
    assert 2.5 < predicted["lower"][1] < 4 < predicted["upper"][1] < 5.5

    fit.save(tmp_path / "wells.paintbox")
    loaded = pb.load(tmp_path / "wells.paintbox")
    assert loaded.model == fit.model
    pd.testing.assert_frame_equal(loaded.predict_interval("lead", DEPTHS), predicted)


def test_workers_in_fresh_processes_give_the_same_draws(own):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for model in (pb.Multiview, pb.CrossCat):
            chosen = model(types={"lead": own.Censored(limit=1.0)})
            here, there = (pb.fit(own.wells(40), chosen, executor=one, **SHORT) for one in (None, pool))
            np.testing.assert_array_equal(here.draws.traces["log_joint"], there.draws.traces["log_joint"])


def test_without_its_module_loading_says_what_to_import(own, tmp_path):
    pb.fit(own.wells(20), pb.CrossCat(types={"lead": "censored"}), **SHORT).save(tmp_path / "wells.paintbox")
    assert "Run `import own_family`" in refusal_until_imported(tmp_path / "wells.paintbox", "own_family")


@dataclass(frozen=True, kw_only=True)
class SideEncoding(Encoding):
    levels = ("left", "right")
    numeric = False
    primitives = (CategoricalPrimitive((0.5, 0.5), 1.0),)

    def encode(self, column):
        codes = column.map({"left": 0.0, "right": 1.0}).to_numpy(dtype=float)
        return codes[None], np.where(np.isnan(codes) & column.notna(), -np.inf, 0.0)

    def decode(self, values):
        return pd.Series(np.take(self.levels, values[0].astype(int)))


def side_family(encoding=SideEncoding, **members):
    def unfitted(self):
        return encoding(family=self, dtype="object")

    members = {"name": "side", "fit": lambda self, column: unfitted(self), "unfitted": unfitted} | members
    return type("Side", (Family,), members)


SIDES = pd.DataFrame({"hand": ["left", "right"] * 15, "x": np.arange(30) % 2 * 9 + np.linspace(0, 1, 30)})


@MODELS
def test_labels_need_only_a_plain_encoding(model, tmp_path):
    register(side_family(register(SideEncoding)))
    pb.fit(SIDES, model(types={"hand": "side"}), **SHORT).save(tmp_path / "sides.paintbox")
    fit = pb.load(tmp_path / "sides.paintbox")
    assert fit.impute(pd.DataFrame({"x": [0.5, 9.5], "hand": None}))["hand"].tolist() == ["left", "right"]
    assert set(fit.simulate(40, seed=0)["hand"]) == {"left", "right"}
    assert "hand" in str(fit.summary())


def test_a_family_that_cannot_be_named_is_refused():
    @dataclass(frozen=True, kw_only=True)
    class Needy(side_family()):
        option: float

    with pytest.raises(ValueError, match="'real' is taken by Real. Give Side a `name` of its own"):
        register(side_family(name="real"))
    with pytest.raises(TypeError, match="Side has no name"):
        register(side_family(name=None))
    with pytest.raises(TypeError, match=r"a default for each option.*'option'"):
        register(Needy)
    assert (type(FAMILIES["real"]), "side" in FAMILIES) == (pb.families.Real, False)


def test_a_family_may_be_defined_again():
    register(side_family())
    assert register(side_family()) is type(FAMILIES["side"])


def broken(**members):
    return side_family(register(type("Broken", (SideEncoding,), members)))


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (side_family, "its SideEncoding is not. Put @register on that too"),
        (lambda: side_family(fit=lambda self, column: None), "Side.fit must return an Encoding"),
        (lambda: broken(primitives=PoissonPrimitive(1.0, 1.0)), "Broken.primitives must be a tuple"),
        (
            lambda: broken(encode=lambda *_: (np.zeros(30), np.zeros(30))),
            r"'hand'.*shapes \[\(1, 30\), \(30,\)\]",
        ),
        (lambda: broken(encode=lambda *_: np.zeros((1, 30))), "must return cells and log Jacobians"),
        (lambda: broken(encode=lambda *_: (np.full((1, 30), 2.0), np.zeros(30))), "level is out of range"),
    ],
)
def test_a_mistake_is_named_before_any_sampling(family, message):
    register(family())
    with pytest.raises((TypeError, ValueError), match=message):
        pb.fit(SIDES, pb.CrossCat(types={"hand": "side"}), **SHORT)
