"""A saved table comes back with its labels, dtypes and cells."""

import datetime as dt
import json
import uuid
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from paintbox.storage.archive import open_archive, write_archive
from paintbox.storage.values import Reader, Writer

PARIS = ZoneInfo("Europe/Paris")
TWICE = pd.to_datetime(["2024-10-27 00:30", "2024-10-27 01:30", None], utc=True).tz_convert(PARIS)
SCALARS = [
    *(None, True, 1, 1.0, "1", b"1", 2**80, -0.0, np.nan, -np.inf, 1 + 2j, "", "a\0b", "a\0c", "\ud800é"),
    *(pd.NA, pd.NaT, Decimal("1.10"), Fraction(1, 3), uuid.UUID(int=5), Path("a/b"), (1, ("a", None))),
    *([1, 2], {"type": 1}, frozenset([3]), np.float32(0.1), np.uint64(2**63), np.str_("x"), np.bool_(True)),
    *(
        np.datetime64("2020-01-02"),
        np.timedelta64(3, "ns"),
        dt.date(1, 2, 3),
        dt.time(4, 5),
        dt.timedelta(-1, 2),
    ),
    *(dt.datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=PARIS), TWICE[1], pd.Timestamp(1), pd.Timedelta(1)),
    *(pd.Period("2020-03", "M"), pd.Interval(0, 1.5, "left")),
]
COLUMNS = {
    **{
        name: pd.Series([0, 1, 1], dtype=name) for name in ("bool", "int8", "uint64", "float32", "complex128")
    },
    **{name: pd.Series([0, None, 1], dtype=name) for name in ("boolean", "Int16", "UInt64", "Float32")},
    "large": pd.Series([2**62 + 1, None, 1], dtype="Int64"),
    "text": pd.Series(["NA", None, "é"]),
    "string": pd.Series(["a", None, ""], dtype="string[python]"),
    "objects": pd.Series(["a", "b", "a"], dtype=object),
    "date objects": pd.Series([dt.datetime(2020, 1, 1)] * 3, dtype=object),
    "ordered": pd.Series(pd.Categorical(["b", None, "a"], ["b", "unused", "a"], ordered=True)),
    "bins": pd.Series(pd.cut([1, 5, np.nan], [0, 2, 9])),
    "dates": pd.Series(["2020-01-01", None, "1500-01-01"], dtype="datetime64[s]"),
    "zoned": pd.Series(TWICE),
    "utc": pd.Series(TWICE.tz_convert("UTC")),
    "offset": pd.Series(TWICE.tz_convert(dt.timezone(dt.timedelta(hours=5, minutes=30)))),
    "durations": pd.Series([1, None, 3], dtype="timedelta64[ms]"),
    "periods": pd.Series(["2020Q1", None, "2021Q3"], dtype="period[Q]"),
    "intervals": pd.Series(pd.interval_range(0, 3)),
    "sparse": pd.Series([0, 0, 2], dtype="Sparse[int]"),
}
INDEXES = {
    **{
        name: pd.Index(COLUMNS[name], name=name)
        for name in ("int8", "Int16", "text", "objects", "bins", "zoned")
    },
    "range": pd.RangeIndex(9, 0, -3, name=("a", 1)),
    "days": pd.date_range("2020-01-01", periods=3),
    "tuples": pd.Index([("a", 1), ("b",), 3], tupleize_cols=False),
    "levels": pd.MultiIndex.from_arrays([["a", "a", None], TWICE], names=["x", None]),
}


@pytest.fixture
def reloaded(tmp_path):
    def through_a_file(value):
        writer = Writer()
        write_archive(tmp_path / "file", {"value": writer.value(value)}, writer.arrays)
        with open_archive(tmp_path / "file") as (manifest, archive):
            return Reader(archive).value(manifest["value"])

    return through_a_file


@pytest.mark.parametrize("name", COLUMNS)
def test_dtypes(name, reloaded):
    frame = COLUMNS[name].to_frame(name)
    pd.testing.assert_frame_equal(reloaded(frame), frame, check_exact=True)


@pytest.mark.parametrize("name", INDEXES)
def test_labels_of_rows_and_columns(name, reloaded):
    frame = pd.DataFrame(np.eye(3), INDEXES[name], INDEXES[name])
    pd.testing.assert_frame_equal(reloaded(frame), frame, check_index_type=True, check_column_type=True)


def test_mixed_objects_keep_their_types(reloaded):
    cells = reloaded(pd.DataFrame({"mixed": np.fromiter(SCALARS * 2, object)}))["mixed"]
    assert [(type(cell), repr(cell)) for cell in cells] == [(type(cell), repr(cell)) for cell in SCALARS * 2]
    assert repr(reloaded(SCALARS)) == repr(SCALARS)


def test_arrow_dtypes(reloaded):
    arrow = pytest.importorskip("pyarrow")
    columns = [[1, None], [0.5, None], ["a", None], [True, None], [Decimal("1.5"), None], [TWICE[1], None]]
    frame = pd.DataFrame({i: pd.arrays.ArrowExtensionArray(arrow.array(x)) for i, x in enumerate(columns)})
    frame["string"] = pd.array(["a", None], dtype="string[pyarrow]")
    pd.testing.assert_frame_equal(reloaded(frame), frame, check_exact=True)


@pytest.mark.parametrize(("old", "new"), [("M", "M"), ("A-DEC", "Y-DEC"), ("H", "h"), ("3T", "3min")])
def test_frequencies_under_the_names_that_pandas_2_1_saved(old, new, tmp_path):
    periods, writer = pd.period_range("2020-01-01", periods=4, freq=new), Writer()
    frame = pd.DataFrame({"period": periods}, periods)
    node = json.loads(json.dumps(writer.value(frame)).replace(f"period[{new}]", f"period[{old}]"))
    write_archive(tmp_path / "file", {"value": node}, writer.arrays)
    with open_archive(tmp_path / "file") as (manifest, archive):
        pd.testing.assert_frame_equal(Reader(archive).value(manifest["value"]), frame)
