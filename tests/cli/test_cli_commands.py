"""The commands that take a saved fit, and `sample`."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning", "ignore::paintbox.DataWarning")


@pytest.fixture(scope="module")
def fit():
    rng, group = np.random.default_rng(0), np.arange(30) % 2
    table = pd.DataFrame(
        {"x": rng.normal(9 * group), "k=v": np.where(group, "=1+1", "007"), 3: group == 1, "n": 4 * group}
    )
    table.loc[:1, ["x", "k=v"]] = np.nan
    model = pb.CrossCat(types={"n": "category"})
    return pb.fit(table, model, chains=2, workers=1, warmup=10, draws=10, seed=0)


@pytest.fixture(autouse=True)
def folder(fit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit.save("fit.paintbox")
    Path("rows.csv").write_text("x;k=v\n9,5;\n;007\n")


@pytest.fixture
def printed(capsys):
    def table(command):
        assert main(command.split()) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out), dtype={"k=v": str})

    return table


def test_impute_fills_the_fitted_table(fit, printed):
    filled = printed("impute fit.paintbox")
    assert list(filled) == ["x", "k=v", "3", "n"]
    np.testing.assert_allclose(filled["x"], fit.impute()["x"])
    assert filled["k=v"].tolist() == ["007", "'=1+1"] * 15


def test_impute_reads_new_rows_and_draws(printed):
    assert printed("impute . rows.csv --decimal ,")["k=v"].tolist() == ["'=1+1", "007"]
    assert main(["impute", ".", "--draws", "3", "--seed", "0", "--out", "new/all.csv"]) == 0
    stacked = pd.read_csv("new/all.csv", index_col=["draw", "row"])["x"].unstack()
    assert stacked.nunique().tolist() == [3, 3] + [1] * 28


@pytest.mark.parametrize(
    ("flag", "given"),
    [
        ("k=v==1+1", {"k=v": "=1+1"}),
        ("k=v=007", {"k=v": "007"}),
        ("3=yes", {3: True}),
        ("n=4.0", {"n": 4}),
        ("x=-0.5", {"x": -0.5}),
    ],
)
def test_simulate_reads_conditions_as_their_columns_values(fit, printed, flag, given):
    rows, expected = (
        printed(f"simulate . -n 20 --seed 1 --given {flag}"),
        fit.simulate(20, given=given, seed=1),
    )
    np.testing.assert_allclose(rows[["x", "n"]], expected[["x", "n"]])
    assert rows["k=v"].tolist() == expected["k=v"].replace("=1+1", "'=1+1").tolist()


def test_resume_replaces_the_fit_before_making_the_report(fit, monkeypatch):
    def interrupt(*args, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(pb.CrossCatFit, "report", interrupt)
    assert main(["resume", ".", "--out", ".", "--draws", "5", "--quiet"]) == 130
    longer = pb.load("fit.paintbox").draws.clusters("x")
    np.testing.assert_array_equal(longer, fit.resume(draws=5).draws.clusters("x"))


def test_report():
    assert main(["report", "fit.paintbox", "--title", "<b>Mine"]) == 0
    assert "&lt;b&gt;Mine" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "law"),
    [
        ("", pb.DirichletProcess()),
        ("--concentration 2 --discount 0.3", pb.PitmanYor(2.0, 0.3)),
        ("--law finite-dirichlet --blocks 3", pb.FiniteDirichlet(3)),
        ("--law gnedin", pb.Gnedin()),
        ("--weights 0.5,0.3", pb.Paintbox([0.5, 0.3])),
    ],
)
def test_sample_draws_what_the_library_does(printed, flags, law):
    box, command = pb.FactorialPaintbox(law, features=2), f"sample --items 9 --features 2 --seed 0 {flags}"
    np.testing.assert_array_equal(printed(command).set_index("item"), box.sample(9, seed=0).labels)
    many = printed(f"{command} --size 3").set_index(["sample", "item"])
    np.testing.assert_array_equal(many.to_numpy().reshape(3, 9, 2), box.sample(9, size=3, seed=0))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("impute absent.paintbox", "absent.paintbox"),
        ("impute rows.csv", "not a saved fit"),
        ("impute . --out fit.paintbox", "would overwrite"),
        ("impute . rows.csv --out rows.csv", "would overwrite"),
        ("impute . --draws 0", "draws"),
        ("impute . --decimal ,", "file of new rows"),
        ("report . --out fit.paintbox", "would overwrite"),
        ("report . --out .", "is a folder"),
        ("resume . --out new --draws 0", "draws"),
        ("simulate . --given y=1", "'y'"),
        ("simulate . --given x=tall", "'tall'"),
        ("simulate . --given k=v=07", "Did you mean '007'"),
        ("simulate . --given x=1 --given x=2", "twice"),
        ("simulate . --rows -1", "--rows"),
        ("sample --items 0", "--items"),
        ("sample --items 3 --discount 2", "discount"),
        ("sample --items 3 --law paintbox", "needs --weights"),
        ("sample --items 3 --law gnedin --blocks 2", "not --blocks"),
        ("sample --items 3 --gamma 0.5 --blocks 2", "No law"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(command, message, capsys):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert main(command.split()) == 1
    out, err = capsys.readouterr()
    assert out == "" and err.startswith("paintbox: error: ") and message in err and err.count("\n") == 1
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


@pytest.mark.parametrize("command", ["fit", "resume", "report", "impute", "simulate", "sample"])
def test_help_has_an_example(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"example: paintbox {command} " in capsys.readouterr().out


def test_simulate_takes_a_range(printed):
    assert printed("simulate . --given x=8..9.5 --seed 0")["x"].between(8, 9.5).all()
    assert printed("simulate . --given x=..1 --seed 0")["x"].max() <= 1
