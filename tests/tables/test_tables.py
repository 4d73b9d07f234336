"""Reading tables, guessing their types and encoding them."""

import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from paintbox.errors import DataError, DataWarning
from paintbox.tables import encode_table, read_table
from paintbox.tables.guess import guess

RNG = np.random.default_rng(0)
GUESSES = {
    "normal": (RNG.normal(5, 1, 300), "real"),
    "far cluster": (np.r_[RNG.normal(4, 1, 270), RNG.normal(40, 1, 30)], "real"),
    "lognormal": (RNG.lognormal(3, 1, 300), "positive"),
    "counts": (RNG.poisson(np.repeat([2, 12, 30], 100)), "count"),
    "counts as floats": (np.r_[RNG.poisson(3, 300), np.nan], "count"),
    "years": (RNG.integers(1990, 2020, 300), "rounded"),
    "zeros and more": (np.r_[np.zeros(100), RNG.integers(8, 155, 100)], "spike"),
    "codes": ([10, 20, None, 10], "category"),
    "two rows": ([0.3, 1.7], "real"),
    "few labels": (["a", "b", "c"], "category"),
    "running": (np.arange(50), None),
    "names": ([f"n{i}" for i in range(50)], None),
}


@pytest.fixture
def frame():
    return pd.DataFrame({"x": [1.5, np.nan, 4.0, 0.2], "kind": ["a", "b", None, "a"]}, index=list("pqrs"))


@pytest.mark.parametrize("case", GUESSES)
def test_guess(case):
    values, expected = GUESSES[case]
    assert getattr(guess(pd.Series(values)).family, "name", None) == expected


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([True, False, True]),
        pd.Series([True, False, True], dtype="boolean"),
        pd.Series(["a", 1, (2, 3)]),
        pd.Series(["a", "b", "a"], dtype="string"),
        pd.Series(pd.Categorical(["lo", "hi", "lo"], ["lo", "mid", "hi"], ordered=True)),
        pd.cut(pd.Series([1, 5, 9]), 2),
        pd.Series([1.5, 2.5, 9], dtype="float32"),
        pd.Series(pd.date_range("2020-01-01", periods=3, unit="s")),
        pd.Series(pd.date_range("2020-01-01", periods=3, unit="ms", tz="Europe/Paris")),
        pd.Series(pd.to_timedelta([1, 5, 9], unit="h")),
    ],
    ids=lambda column: str(column.dtype),
)
def test_dtypes_come_back(column):
    table = encode_table(column.to_frame("c"))
    pd.testing.assert_series_equal(table.encodings[0].decode(table.encode(table.frame)[0][-1:]), column)


def test_a_date_is_the_same_however_it_is_written():
    table = encode_table(pd.DataFrame({"day": pd.date_range("2020-01-01", periods=3)}))
    for day in ["2020-01-03", datetime.date(2020, 1, 3), pd.Timestamp("2020-01-03").as_unit("ns")]:
        assert_allclose(table.encode({"day": day})[0], table.cells[:, 2:], rtol=1e-6)


def test_useless_columns_are_set_aside_with_one_notice_unless_declared(frame):
    frame = frame.assign(same=7, blank=np.nan, once=[1, None, None, None], kept=2.0)
    with pytest.warns(DataWarning, match="'same'.*'blank'.*'once'") as notices:
        table = encode_table(frame, {"kept": "real"})
    assert len(notices) == 1
    assert list(table.set_aside) == ["same", "blank", "once"]
    assert list(table.columns) == ["x", "kind", "kept"]
    assert table.cells.dtype == np.float32 and table.cells.flags.c_contiguous
    assert table.primitive_columns.tolist() == table.primitive_sources.tolist() == [0, 1, 2]
    assert_allclose(table.cells[1:], [[0, 1, np.nan, 0], [0, 0, 0, 0]])


def test_the_callers_table_and_ours_stay_apart(frame):
    before = frame.copy()
    table = encode_table(frame)
    pd.testing.assert_frame_equal(frame, before)
    frame.iloc[0, 0] = 99.0
    pd.testing.assert_frame_equal(table.frame, before)


def test_every_form_of_query_gives_the_same_cells(frame):
    table, row = encode_table(frame), {"kind": "a", "x": 1.5}
    for rows in [frame.iloc[:1, ::-1], frame.iloc[0], row, [row], frame.to_numpy()[:1], [1.5, "a"]]:
        assert_allclose(table.encode(rows)[0], table.cells[:, :1], atol=1e-6)
    for rows in [{"kind": "b"}, {"kind": ["b"], "x": [None]}]:
        assert_allclose(np.hstack(table.encode(rows)), [[np.nan, 0], [1, 0]])
    with pytest.raises(DataError, match="Did you mean 'kind'"):
        table.encode({"kinds": "a"})


@pytest.mark.parametrize(
    ("change", "types", "message"),
    [
        (lambda f: f.iloc[:0], None, "empty"),
        (lambda f: f.iloc[:1], None, "one row"),
        (lambda f: f.replace(4.0, np.inf), None, "'x' has inf in row 'r'"),
        (lambda f: f, {"kinds": "real"}, "Did you mean 'kind'"),
        (lambda f: f, {"x": "reel"}, "column 'x'.*'reel'"),
        (lambda f: f.set_axis(["x", "x"], axis=1), None, "called 'x'"),
        (lambda f: f.assign(x=1, kind="a"), None, "No column is left"),
        (lambda f: f.assign(x=[[1]] * 4), None, "'x' holds lists"),
    ],
)
def test_errors_name_the_cause(frame, change, types, message):
    with pytest.raises(ValueError, match=message):
        encode_table(change(frame), types)


@pytest.mark.parametrize(("name", "separator"), [("t.csv", ","), ("t.tsv", "\t")])
def test_a_file_encodes_like_its_frame(frame, tmp_path, name, separator):
    frame.to_csv(tmp_path / name, sep=separator, index=False)
    assert_allclose(encode_table(read_table(tmp_path / name)).cells, encode_table(frame).cells)


@pytest.mark.parametrize(
    ("text", "message"),
    [(b"", "empty"), (b"a,a\n1,2", "'a'"), (b"a,b\n1,2,3", "per column"), (b"\x81\n1", "UTF-8")],
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "t.csv").write_bytes(text)
    with pytest.raises(DataError, match=message):
        read_table(tmp_path / "t.csv")
