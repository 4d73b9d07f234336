"""`paintbox fit --model` and `--method`, and what the other commands make of each model's fit."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.cli import main, models
from paintbox.core.fit import Fit

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

SHORT = "--chains 2 --warmup 5 --draws 10 --workers 1 --seed 0 --quiet"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Pictures are slow, and each model's report has its own test.
    monkeypatch.setattr(Fit, "report", lambda fit, path, **options: path.write_text(repr(fit)))
    rng, group = np.random.default_rng(0), np.arange(40) % 2
    table = pd.DataFrame({name: rng.normal(8 * group) for name in ("a", "b", "c", "=d")})
    table.mask(np.eye(40, 4, dtype=bool)).to_csv("table.csv", index=False)
    edges = [f"{a},{b}\n" for names in ("abcdef", "uvwxyz") for a in names for b in names if a < b]
    Path("edges.csv").write_text("".join(edges[1:]))


def run(command):
    return main(command.split())


def written(name):
    return pd.read_csv(f"out/{name}", index_col=0)


def assert_wrote(*tables):
    assert {path.name for path in Path("out").iterdir()} == {"fit.paintbox", "report.html", *tables}
    return pb.load("out/fit.paintbox")


def test_the_default_model_takes_a_number_of_factors():
    assert run(f"fit table.csv --out out --factors 2 {SHORT}") == 0
    assert run("resume out --out out --draws 5 --workers 1 --quiet") == 0
    fit = assert_wrote("segments.csv", "views.csv", "clusters.csv")
    assert fit.model == pb.Multiview(factors=2)
    assert written("segments.csv")["segment"].tolist() == fit.segments().labels.tolist()


@pytest.mark.parametrize(("first", "kind"), [("--model crosscat", pb.CrossCat), ("", pb.Multiview)])
def test_a_checkpoint_goes_on_as_the_model_that_it_holds(first, kind):
    command = f"fit table.csv --out out --type a=real --view a,b --checkpoint run.paintbox {SHORT}"
    assert run(f"{command} {first}") == run(command) == 0
    assert type(pb.load("out/fit.paintbox").model) is kind


def test_the_variational_method(capsys):
    assert run("fit table.csv --out out --method variational --restarts 2 --draws 10 --seed 0") == 0
    assert capsys.readouterr().out.startswith("Approximate: variational, the best of 2 restarts")
    assert assert_wrote("segments.csv", "views.csv", "clusters.csv").method == "variational"
    assert run("impute out") == run("simulate out") == 0
    assert run("resume out --out out") == 1
    assert "with --method gibbs and --start variational" in capsys.readouterr().err


def test_overlapping_views():
    assert run(f"fit table.csv --out out --model overlapping {SHORT}") == 0
    fit = assert_wrote("memberships.csv", "clusters.csv")
    np.testing.assert_allclose(written("memberships.csv"), fit.memberships)
    assert written("memberships.csv").index.tolist() == ["a", "b", "c", "'=d"]
    assert run("impute out table.csv --out filled.csv") == run("simulate out --given a=8 --out new.csv") == 0
    assert pd.read_csv("filled.csv").notna().all(axis=None)
    assert pd.read_csv("new.csv")["b"].median() > 6


def test_a_network(capsys):
    assert run(f"fit edges.csv --out out --model attributes {SHORT}") == 0
    assert run("resume out --out out --draws 40 --workers 1 --quiet") == 0
    assert not assert_wrote("clusters.csv", "missing_links.csv").directed
    assert sorted(written("clusters.csv").index) == list("abcdefuvwxyz")
    assert set(written("missing_links.csv").iloc[0, :2]) == {"a", "b"}
    for command in ("impute", "simulate"):
        assert run(f"{command} out") == 1
        assert f"cannot {command}. That needs --model multiview or" in capsys.readouterr().err
    assert run(f"fit edges.csv --out out --model attributes --directed {SHORT}") == 0
    assert pb.load("out/fit.paintbox").directed


def test_latent_features():
    assert run(f"fit table.csv --out out --model features {SHORT}") == 0
    fit = assert_wrote("features.csv", "weights.csv")
    np.testing.assert_allclose(written("features.csv"), fit.features)
    np.testing.assert_allclose(written("weights.csv"), np.column_stack([fit.weights.T, fit.offsets]))
    assert run("impute out --out filled.csv") == 0
    assert pd.read_csv("filled.csv").notna().all(axis=None)
    assert run("impute out table.csv --draws 2 --out filled.csv") == 0
    assert pd.read_csv("filled.csv").notna().sum().tolist() == [80] * 6
    assert run("simulate out --given a=8 --seed 0 --out new.csv") == 0
    assert pd.read_csv("new.csv")["b"].median() > 6


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model overlapping --method variational", "only CrossCat has. Use --method gibbs"),
        ("--model overlapping --view a,b", "--view does not apply to --model overlapping"),
        ("--model crosscat --factors 2", "--factors does not apply to --model crosscat"),
        ("--factors -1", "factors must"),
        ("--model attributes --type a=real", "--type does not apply to --model attributes"),
        (
            "--undirected",
            "--undirected does not apply to --model multiview. Drop it, or use --model attributes",
        ),
        ("--method variational --chains 2", "--chains does not apply. Use --restarts"),
        ("--max-views 3", "--max-views does not apply. Leave it out, or use --method variational"),
    ],
)
def test_flags_that_do_not_apply_are_refused(flags, message, capsys):
    assert run(f"fit table.csv --out out {flags}") == 1
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_every_model_has_a_name():
    exported = {name for name in pb.__all__ if f"{name}Fit" in pb.__all__} - {"Program"}  # needs code
    assert {entry.model.__name__ for entry in models.MODELS.values()} == {*exported, "Multiview"}
