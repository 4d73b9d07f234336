"""The analyst's job from a shell: `fit --ignore --segments`, `segments`, `assign` and `predict`."""

import io
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from places import ROOT

import paintbox as pb
from paintbox.cli import main
from paintbox.core.fit import Fit
from paintbox.models.crosscat.result import CrossCatFit

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning", "always::paintbox.DataWarning")

SHORT = "--chains 2 --warmup 10 --draws 10 --workers 1 --seed 0 --quiet"
RNG, GROUP = np.random.default_rng(0), np.arange(60) % 3 // 2
TABLE = pd.DataFrame(
    {
        "x": RNG.normal(9 * GROUP).round(2),
        "y": np.append(np.nan, RNG.normal(9 * GROUP[1:]).round(2)),
        "plan": np.where(GROUP, "=pro", "basic"),
        "status": np.where(RNG.random(60) < 0.2 + 0.6 * GROUP, "bad", "good"),
        "spent": RNG.normal(5 * GROUP).round(2),
        "weight": 1 + 3 * GROUP,
    }
)


@pytest.fixture(scope="module")
def fit():
    model = pb.Multiview(ignore=["status", "spent", "weight"])
    return pb.fit(TABLE, model, chains=2, warmup=10, draws=10, workers=1, seed=0)


@pytest.fixture(autouse=True)
def folder(fit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Pictures are slow, and the report has its own tests.
    monkeypatch.setattr(
        Fit, "report", lambda fit, path, title=None, **options: path.write_text(repr(options))
    )
    fit.save("fit.paintbox")
    TABLE.to_csv("table.csv", index=False)
    Path("new.csv").write_text("id;x;y;plan\n1.10;0,5;0;basic\n1.20;9,5;;=pro\n")


def run(command):
    return main(shlex.split(command))


def test_fit_ignores_columns_and_chooses_segments():
    TABLE.assign(id=[*range(59), "late"]).to_csv("table.csv", index=False)
    assert run(f"fit table.csv --out out --ignore id --ignore status --segments 3 {SHORT}") == 0
    saved = pb.load("out/fit.paintbox")
    assert saved.set_aside == {"status": "ignored", "id": "ignored"} and "3 segments, as chosen" in repr(
        saved
    )
    assert pd.read_csv("out/segments.csv")["segment"].tolist() == saved.segments().labels.tolist()


def test_a_failure_to_choose_does_not_lose_the_fit(fit, monkeypatch, capsys):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(pb, "fit", lambda *args, **options: fit)
    monkeypatch.setattr(CrossCatFit, "with_segments", interrupt)
    assert run("fit table.csv --out out --segments 3") == 130
    assert "The fit is in" in capsys.readouterr().err and pb.load("out/fit.paintbox").table.equals(TABLE)


def test_segments_prints_the_choices_and_writes_nothing(capsys):
    assert run("segments . --segments 3 --view x") == 0
    printed = capsys.readouterr().out
    assert printed.splitlines()[2].split()[-2:] == ["yes", "yes"]
    assert "3 segments, in view" in printed and "marked by" in printed and "was not saved" in printed
    assert len(list(Path().iterdir())) == 3


def test_the_choice_is_written_compared_and_applied(fit, capsys):
    flags = "--segments 2 --name low --name =high --compare status --compare spent --weights weight"
    assert run(f"segments . {flags} --out .") == 0
    assert "status in each segment" in capsys.readouterr().out
    expected = fit.segments(2, weights="weight")
    found = pd.read_csv("comparisons.csv").set_index(["column", "statistic"]).sort_index()
    np.testing.assert_allclose(found.loc[("status", "share"), "value"], expected.compare("status")["share"])
    np.testing.assert_allclose(found.loc[("spent", "mean"), "upper"], expected.compare("spent")["upper"])
    np.testing.assert_allclose(pd.read_csv("profile.csv")["overall"], expected.profile()["overall"].tolist())
    assert pd.read_csv("segments.csv")["name"].tolist() == ["low", "low", "'=high"] * 20
    assert Path("report.html").read_text() == repr({"outcomes": ["status", "spent"], "weights": "weight"})

    assert run("assign . new.csv --index id --out scored.csv") == run("assign . new.csv --index id") == 0
    assert capsys.readouterr().out == Path("scored.csv").read_text()
    scored = pd.read_csv("scored.csv", dtype=str)
    assert scored[["id", "name"]].to_numpy().tolist() == [["1.10", "low"], ["1.20", "'=high"]]

    assert run("report . --compare spent") == run("segments . --out out") == 0
    assert Path("report.html").read_text() == repr({"outcomes": ["spent"]})
    assert pd.read_csv("out/comparisons.csv").empty


def test_predict_gives_probabilities_or_an_interval(fit, capsys):
    def printed(command):
        assert run(command) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out), index_col=0)

    new = {"x": [0.5, 9.5], "y": [0, np.nan]}
    labels = printed("predict . plan new.csv --index id")
    assert list(labels) == ["prediction", "probability", "probability_=pro", "probability_basic"]
    assert labels["prediction"].tolist() == ["basic", "'=pro"] and labels.index.name == "id"
    np.testing.assert_allclose(labels.iloc[:, 2:], fit.predict_proba("plan", new))
    numbers = printed("predict . y --level 0.5")
    np.testing.assert_allclose(
        numbers, pd.concat([fit.predict("y"), fit.predict_interval("y", level=0.5)], axis=1)
    )


def test_a_modelled_outcome_gets_one_notice_in_flags(capsys):
    assert run("segments . --compare x --compare x") == 0
    (notice,) = capsys.readouterr().err.splitlines()
    assert notice.endswith("Fit again with --ignore 'x'.")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit table.csv --segments 61", "--segments must be from 1 to 60"),
        ("fit table.csv --segments 2 --model features", "use --model multiview or crosscat"),
        ("fit table.csv --ignore x --model overlapping", "--ignore does not apply"),
        ("fit table.csv --ignore statu", "--ignore names a column 'statu'"),
        ("segments . --segments 0", "--segments must be from 1"),
        ("segments . --compare statu", "Did you mean 'status'?"),
        ("segments . --weights spent", "Weights must be zero or more"),
        ("segments . --weights status", "Choose a column of numbers"),
        ("segments . --name one", "--name has 1 for 2 segments"),
        ("segments . --name a --name ' '", "--name"),
        ("segments . --view 9", "There is no view 9"),
        (f"segments '{ROOT}/tests/saved/overlapping_1.paintbox'", "has no segments"),
        ("report . --weights w", "--weights names a column 'w'"),
        ("assign . absent.csv", "no file at 'absent.csv'"),
        ("assign . new.csv --index ids", "Did you mean 'id'?"),
        ("predict . plans new.csv", "Did you mean 'plan'?"),
        ("predict . status new.csv", "without --ignore"),
        ("predict . plan new.csv --level 0.5", "Drop --level"),
        ("predict . y --level 90", "between 0 and 1"),
        ("predict . x", "No fitted row lacks 'x'"),
        ("predict . y --decimal ,", "apply to a file of new rows"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(command, message, capsys):
    assert run(f"{command} --out out") == 1
    assert message in capsys.readouterr().err.splitlines()[-1] and not Path("out").exists()
