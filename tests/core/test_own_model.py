"""A model from outside the package, made of public names alone, gets all that the core offers."""

import ast
import importlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from fresh_load import refusal_until_imported
from places import ROOT
from scipy import integrate, stats

import paintbox as pb

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
EXAMPLES = ROOT / "examples"
TABLE = pd.DataFrame({"events": [0, 1, 7, 9], "exposure": [2.0, 1.0, 2.0, 3.0]}, index=list("abcd"))
SHORT = {"chains": 2, "warmup": 5, "seed": 0}


@pytest.fixture
def own(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module("own_model")


def test_the_example_uses_only_public_names():
    nodes = list(ast.walk(ast.parse((EXAMPLES / "own_model.py").read_text("utf-8"))))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {module for module in modules if module.startswith("paintbox")} == {"paintbox.extend"}
    assert not [node.attr for node in nodes if isinstance(node, ast.Attribute) and node.attr.startswith("_")]


def test_its_posterior_is_the_enumerated_one(own):
    def marginal(rows):
        def joint(rate):
            return (
                stats.gamma(1).pdf(rate) * stats.poisson(rate * rows["exposure"]).pmf(rows["events"]).prod()
            )

        return integrate.fixed_quad(np.vectorize(joint), 0, 20, n=30)[0]

    exact = np.zeros(5)
    for partition in pb.FeaturePartition.enumerate(4):
        labels = partition.labels[:, 0]
        likelihood = np.prod([marginal(rows) for _, rows in TABLE.groupby(labels)])
        exact[labels.max() + 1] += likelihood * np.exp(pb.DirichletProcess(1.0).logpmf(labels))
    fit = pb.fit(TABLE, own.SharedRates(), seed=0)
    assert fit.diagnostics().converged
    blocks = fit.draws.traces["n_blocks"].astype(int).ravel()
    assert np.bincount(blocks, minlength=5) / len(blocks) == pytest.approx(exact / exact.sum(), abs=0.05)


def test_it_is_summarised_reported_and_exported(own, tmp_path):
    fit = pb.fit(TABLE, own.SharedRates(), draws=30, **SHORT)
    assert fit.rates()["a"] < fit.rates()["d"]
    assert "Rates" in str(fit.summary()) and "4 items; 1 feature" in repr(fit)
    assert "Rates" in fit.report(tmp_path / "page.html").read_text("utf-8")
    assert fit.to_arviz()["posterior"]["n_blocks"].shape == (2, 30)
    with pytest.raises(ValueError, match="SharedRates cannot give log_likelihood"):
        fit.to_arviz(log_likelihood=True)
    with pytest.raises(ValueError, match="SharedRates has no start='apart'"):
        pb.fit(TABLE, own.SharedRates(), start="apart")


def test_a_checkpoint_and_other_processes_give_the_same_draws(own, tmp_path):
    model, file = own.SharedRates(), tmp_path / "run.paintbox"
    whole = list(pb.fit(TABLE, model, draws=20, **SHORT).draws.feature_partitions())
    pb.fit(TABLE, model, draws=8, checkpoint=file, **SHORT)
    assert list(pb.load(file).resume(draws=12).draws.feature_partitions()) == whole
    with pytest.raises(pb.DataError, match="its model has shape=1.0, not 2"):
        pb.fit(TABLE, replace(model, shape=2), checkpoint=file)
    with ProcessPoolExecutor(1) as pool:
        assert (
            list(pb.fit(TABLE, model, draws=20, executor=pool, **SHORT).draws.feature_partitions()) == whole
        )


def test_without_its_module_loading_says_what_to_import(own, tmp_path):
    pb.fit(TABLE, own.SharedRates(), draws=2, **SHORT).save(tmp_path / "run.paintbox")
    refusal = refusal_until_imported(tmp_path / "run.paintbox", "own_model")
    assert "holds a SharedRates" in refusal and "Run `import own_model`" in refusal


def test_a_model_that_is_not_registered_fits_and_says_how_to_be_saved(own, tmp_path):
    @dataclass(frozen=True)
    class Unregistered(own.SharedRates):
        pass

    fit = pb.fit(TABLE, Unregistered(), draws=2, **SHORT)
    with pytest.raises(pb.DataError, match="Unregistered.*paintbox.extend.register"):
        fit.save(tmp_path / "run.paintbox")
