"""`inspect` tells what a fit would do, in Python and on the command line."""

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.cli import main
from paintbox.tables import encode_table


@pytest.fixture
def path(tmp_path):
    (tmp_path / "t.csv").write_text("land;paid;site\nNA;1.200;x\nDE;;x\nNA;3.400;x\nFR;5.100;x\nDE;2.700;x\n")
    return tmp_path / "t.csv"


def test_it_agrees_with_the_encoding():
    table, types = pb.datasets.penguins().assign(site="north"), {"year": "real"}
    found = pb.inspect(table, types)
    with pytest.warns(pb.DataWarning):
        encoded = encode_table(table, types)
    assert found["family"].tolist() == [*(coding.family.name for coding in encoded.encodings), "set aside"]
    assert found["reason"][["year", "site"]].tolist() == ["declared", encoded.set_aside["site"]]
    assert found.loc["sex", ["missing", "distinct", "example"]].tolist() == [11, 2, "male"]


def test_every_refusal_is_shown_at_once():
    found = pb.inspect(pd.DataFrame({"a": [1, np.inf], "b": [[1], [2]], "c": [-1, 2]}), {"c": "positive"})
    assert found["family"].tolist() == ["refused"] * 3
    assert "inf in row 1" in found.loc["a", "reason"]


def test_reasons_and_notes_are_shown_whole(path):
    found = pb.inspect(path, decimal=",")
    assert found.loc["land", "notes"] in repr(found) and "notes" in found.columns
    counts = np.random.default_rng(0).poisson(4, (50, 70))
    found = pb.inspect(pd.DataFrame(counts).add_prefix("<b>"))
    reason = found["reason"].iloc[0]
    assert len(reason) >= pd.get_option("display.max_colwidth")
    for shown in repr(found), repr(found[["family", "reason"]]), found._repr_html_():
        assert reason in shown and "..." not in shown
    assert "<b>" not in found._repr_html_()


def test_the_command_names_the_flag_and_then_shows_the_table(path, capsys):
    assert main(["inspect", str(path)]) == 1
    assert "1200 with --decimal ','" in capsys.readouterr().err
    assert main(["inspect", str(path), "--decimal", ",", "--type", "paid=real"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0] == "5 rows x 3 columns: 2 modelled, 1 set aside"
    assert "paid real 1 4 1200.0 declared" in lines
    assert lines[-1].startswith("land: 'NA' was kept") and lines[-1].endswith("--missing.")


def test_the_command_lists_the_rules(tmp_path, capsys):
    a, b = np.random.default_rng(0).integers(50, size=(2, 100))
    pd.DataFrame({"a": a, "b": b, "total": a + b}).to_csv(tmp_path / "t.csv", index=False)
    assert main(["inspect", str(tmp_path / "t.csv")]) == 0
    assert "total = a + b" in capsys.readouterr().out.partition("Rules that")[2]


def test_the_command_fails_where_fit_would(path, capsys):
    assert main(["inspect", str(path), "--decimal", ",", "--type", "land=real"]) == 1
    assert "error: Column 'land'" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
def test_a_messy_file_gives_the_clean_tables_fit(tmp_path):
    table = pb.datasets.penguins().iloc[::6].reset_index(drop=True)
    text = "Penguins\n\n" + table.to_csv(sep=";", decimal=",", na_rep="n/a", index=False)
    (tmp_path / "t.csv").write_text(text, encoding="utf-16")
    short = {"chains": 2, "warmup": 10, "draws": 10, "workers": 1, "seed": 0}
    with pytest.warns(pb.DataWarning, match="Row 3"):
        messy = pb.fit(tmp_path / "t.csv", **short)
    pd.testing.assert_frame_equal(messy.clusters, pb.fit(table, **short).clusters)
