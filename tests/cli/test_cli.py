"""The command line, as a user types it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.cli import console, main, output

SHORT = ["--seed", "0", "--chains", "2", "--warmup", "20", "--draws", "20"]


@pytest.fixture
def table(tmp_path):
    rng, group = np.random.default_rng(0), np.arange(40) % 2
    columns = {"=1+1": rng.normal(9 * group), "b, c": rng.normal(9 * group), "k=v": rng.integers(0, 6, 40)}
    pd.DataFrame(columns).assign(site="north").to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.mark.filterwarnings("default")
def test_fit_prints_and_writes_what_the_library_finds(table, tmp_path, capsys):
    out = tmp_path / "new" / "folder"
    options = ["--type", "k=v=category", "--view", '=1+1,"b, c"']
    assert main(["fit", str(table), "--out", str(out), *SHORT, *options]) == 0
    printed = capsys.readouterr()
    assert "40 rows x 3 columns" in printed.out
    assert "paintbox: warning: Set aside" in printed.err
    assert "--draws" in printed.err and ".py" not in printed.err and "fit.resume" not in printed.out

    model = pb.Multiview(types={"k=v": "category"}, views=[["=1+1", "b, c"]])
    with pytest.warns((pb.DataWarning, pb.ConvergenceWarning)):
        fit = pb.fit(table, model, chains=2, warmup=20, draws=20, seed=0)
    assert sorted(path.name for path in out.iterdir()) == [
        "clusters.csv",
        "fit.paintbox",
        "report.html",
        "segments.csv",
        "views.csv",
    ]
    assert pb.load(out / "fit.paintbox").clusters.equals(fit.clusters)
    views = pd.read_csv(out / "views.csv")
    assert views.to_dict("list") == {"column": ["'=1+1", "b, c", "k=v"], "view": fit.views.tolist()}
    np.testing.assert_array_equal(pd.read_csv(out / "clusters.csv", index_col="row"), fit.clusters)
    segments = pd.read_csv(out / "segments.csv")
    assert list(segments) == ["row", "segment", "probability", "outlier"]
    assert segments["segment"].tolist() == [0, 1] * 20 and segments["probability"].min() > 0.9


def test_quiet_prints_no_summary(table, tmp_path, capsys):
    assert main(["fit", str(table), "--out", str(tmp_path), *SHORT, "--quiet"]) == 0
    assert capsys.readouterr().out == ""
    assert (tmp_path / "views.csv").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--type", "nope=real"], "'nope'"),
        (["--type", "k=v=reel"], "'reel'"),
        (["--type", "k=v=real", "--type", "k=v=count"], "both real and count"),
        (["--view", "nope,k=v"], "'nope'"),
        (["--chains", "0"], "chains"),
        (["--seed", "-1"], "seed"),
        (["--time-limit", "-1"], "limit"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(table, tmp_path, capsys, options, message):
    assert main(["fit", str(table), "--out", str(tmp_path / "out"), *options]) == 1
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("paintbox: error: ") and message in last
    assert not (tmp_path / "out").exists()


def test_a_missing_table(tmp_path, capsys):
    assert main(["fit", str(tmp_path / "absent.csv"), "--out", str(tmp_path)]) == 1
    assert "absent.csv" in capsys.readouterr().err


def test_the_folder_is_checked_before_fitting(table, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(pb, "fit", lambda *args, **options: pytest.fail("The fit began."))
    assert main(["fit", str(table), "--out", str(table / "below")]) == 1
    assert "is not a folder" in capsys.readouterr().err
    assert main(["fit", str(table.rename(tmp_path / "views.csv")), "--out", str(tmp_path)]) == 1
    assert "would overwrite the input" in capsys.readouterr().err


def test_an_early_interrupt(table, tmp_path, capsys, monkeypatch):
    def interrupt(*args, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(pb, "fit", interrupt)
    assert main(["fit", str(table), "--out", str(tmp_path)]) == 130
    assert capsys.readouterr().err == "paintbox: interrupted\n"


@pytest.mark.parametrize("argv", [[], ["fit", "a.csv"], ["fit", "a.csv", "--out", "o", "--type", "age"]])
def test_a_malformed_command_shows_the_usage(argv, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(argv)
    assert "usage: paintbox" in capsys.readouterr().err


def test_the_module_runs():
    printed = subprocess.check_output([sys.executable, "-m", "paintbox", "--version"], text=True)
    assert printed.startswith("paintbox ")


def test_formulas_are_written_as_text(tmp_path):
    frame = pd.DataFrame({"@x": ["+a", "-2"], "n": [-1, 2]}, index=pd.Index(["=A1", "b"], name="n"))
    output.write_csv(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines() == ["n,'@x,n", "'=A1,'+a,-1", "b,-2,2"]


def test_rewording_leaves_the_users_names_alone():
    assert console.in_flags("Declare 'my types= x' in types=.") == "Declare 'my types= x' in --type."
