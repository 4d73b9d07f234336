"""SPSS, Stata, SAS and Feather files; and other libraries' types in a frame."""

import datetime
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import paintbox as pb
from paintbox.cli import main

pytestmark = pytest.mark.filterwarnings("error::paintbox.DataWarning", "ignore::paintbox.ConvergenceWarning")

SCALE = {1: "never", 2: "seldom", 3: "often"}
CODED = pd.DataFrame(
    {"walks": [3.0, 1, 9, 2], "age": [34.0, 999, 51, 28], "town": ["Bern", "", "Genf", "Bern"]}
)


def cells(column):
    return column.astype(object).where(column.notna(), None).tolist()


@pytest.mark.parametrize("packed", [False, True])
def test_spss_gives_its_labels_order_and_missing_codes(packed, tmp_path):
    pytest.importorskip("pyreadstat").write_sav(
        CODED.assign(day=pd.Timestamp("2024-02-04")),
        tmp_path / "t.sav",
        compress=packed,
        variable_value_labels={"walks": SCALE | {9: "refused"}},
        missing_ranges={"walks": [9], "age": [{"lo": 900, "hi": 999}]},
        variable_measure={"walks": "ordinal"},
    )
    table = pb.read_table(tmp_path / "t.sav")
    assert table["walks"].dtype == pd.CategoricalDtype(list(SCALE.values()), ordered=True)
    assert cells(table["walks"]) == ["often", "never", None, "seldom"]
    assert cells(table["age"]) == [34, None, 51, 28] and cells(table["town"]) == [
        "Bern",
        None,
        "Genf",
        "Bern",
    ]
    assert table["day"][0] == pd.Timestamp("2024-02-04")


@pytest.mark.parametrize("version", [114, 118])
def test_stata_gives_its_labels(version, tmp_path):
    labels = {"walks": SCALE | {9: "refused"}, "age": {999: "not known"}}
    coded = CODED.astype({"walks": "int8", "age": "int16"})
    coded.to_stata(tmp_path / "t.dta", value_labels=labels, version=version, write_index=False)
    with pytest.warns(pb.DataWarning, match="'age'.*999 is 'not known'"):
        assert cells(pb.read_table(tmp_path / "t.dta")["walks"])[2] == "refused"
    table = pb.read_table(tmp_path / "t.dta", missing={"walks": ["refused"], "age": [999]})
    assert table["walks"].cat.categories.tolist() == list(SCALE.values())
    assert cells(table["walks"]) == ["often", "never", None, "seldom"]
    assert cells(table["age"]) == [34, None, 51, 28]


def test_statas_lettered_gaps_are_missing(tmp_path):
    table = pd.DataFrame({"age": [34, "a", 51]})
    pytest.importorskip("pyreadstat").write_dta(table, tmp_path / "t.dta", missing_user_values={"age": ["a"]})
    assert cells(pb.read_table(tmp_path / "t.dta")["age"]) == [34, None, 51]


def test_sas_from_the_shell(tmp_path, capsys):
    pytest.importorskip("pyreadstat").write_xport(CODED, tmp_path / "t.xpt")
    assert cells(pb.read_table(tmp_path / "t.xpt", missing=[999, 9])["age"]) == [34, None, 51, 28]
    assert main(["inspect", str(tmp_path / "t.xpt")]) == 0
    assert "999 was read as a number" in capsys.readouterr().out
    assert main(["inspect", str(tmp_path / "t.xpt"), "--missing", "age=999"]) == 0
    assert "999" not in capsys.readouterr().out


@pytest.mark.parametrize("name", ["t.sav", "t.dta", "t.xpt", "t.feather"])
def test_half_a_file_is_named(name, tmp_path):
    readstat, path = pytest.importorskip("pyreadstat"), tmp_path / name
    writers = {".sav": readstat.write_sav, ".dta": readstat.write_dta, ".xpt": readstat.write_xport}
    writers.get(path.suffix, pd.DataFrame.to_feather)(CODED, path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(pb.DataError, match="not a whole.*again"):
        pb.read_table(path)


def test_the_extra_is_named(tmp_path, monkeypatch):
    (tmp_path / "t.sav").write_bytes(b"$FL2" + bytes(99))
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(ImportError, match=r"\[survey\]"):
        pb.read_table(tmp_path / "t.sav")


def test_feather_keeps_its_types(tmp_path):
    table = pd.DataFrame({"size": pd.Categorical(["S", "L"], ["S", "M", "L"], ordered=True), "x": [1.5, 2]})
    table.to_feather(tmp_path / "t.feather")
    pd.testing.assert_frame_equal(pb.read_table(tmp_path / "t.feather"), table)


def test_arrows_dates_and_dictionaries_are_fitted_and_saved(tmp_path):
    rng = np.random.default_rng(0)
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(int(n)) for n in rng.integers(0, 300, 60)]
    sizes = pa.DictionaryArray.from_arrays(rng.integers(0, 4, 60), ["S", "M", "L", "XL"], ordered=True)
    table = pa.table({"day": [None, *days[1:]], "size": sizes, "x": rng.normal(size=60)})
    table = table.to_pandas(types_mapper=pd.ArrowDtype)
    assert pb.inspect(table)["family"].tolist() == ["date", "ordinal", "real"]
    pb.fit(table, chains=1, warmup=2, draws=4, seed=0).save(tmp_path / "fit")
    fit = pb.load(tmp_path / "fit")
    assert fit.predict_proba("size", table[:2]).columns.tolist() == ["S", "M", "L", "XL"]
    assert pd.Timestamp(fit.impute(table)["day"][0]).year == 2024


def test_polars_wide_integers():
    polars = pytest.importorskip("polars")
    wide = {"few": [1, None], "many": [10**30, 1]}
    table = pb.read_table(polars.DataFrame(wide, dict.fromkeys(wide, polars.Int128)))
    assert cells(table["few"]) == [1, None] and cells(table["many"]) == [1e30, 1]
