"""A file that is read in pieces gives what `read_rows` makes of the whole, wherever it is cut."""

import bz2
import gzip
import warnings

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.tables import pieces as in_pieces
from paintbox.tables.files import delimited
from paintbox.tables.pieces import read_pieces
from paintbox.tables.reading import read_rows

LIKE = pd.DataFrame(
    {"x": [1.5], "label": ["007"], "day": pd.to_datetime(["2024-01-01"], utc=True), "yes": [True]}
)
ROWS = 260  # more than the reader looks at first


def lines(header, row, *last):
    return "\n".join([header, *(row(number) for number in range(ROWS)), *last, ""])


PLAIN = lines("x,label", lambda n: f"{n}.5,{'007' if n % 2 else 'b'}")
FILES = {
    "plain": PLAIN,
    "an early day first": lines("x,day", lambda n: f"{n},{13 if n == 1 else n % 9 + 1}/02/2024"),
    "an early decimal comma": lines("x;label", lambda n: "2,5;b" if n == 1 else f"1.{n:03};b"),
    "a late zone": lines("x,day", lambda n: f"{n},2024-02-01 10:{n % 60:02}", "1,2024-02-01 10:00+02:00"),
    "a late gap": lines("x,label", lambda n: f"{n},b", ",b", "unknown,-", "3,NA"),
    "a late unit": lines("x,label", lambda n: f"{n},b", '"$1,200.50",b'),
    "a code for no value": lines("x,label", lambda n: f"{n},b", "-999,b"),
    "titles and totals": "Sales\n\n"
    + lines(
        "x,label", lambda n: f"{n},b", "", "99,Total", *(f"Note {n}: {'so on ' * 9}," for n in range(12))
    ),
    "quotes": lines("x,label", lambda n: f'{n},"two\n""lines"", here, too"' if n % 3 else f'{n},5" disk'),
    "empty rows and cells": lines("x,label", lambda n: f"{n},b" + ",," * (n > 220) + "\n,\n" * (n % 7 == 0)),
    "row labels": lines(",x", lambda n: f"r{n},{n}"),
    "row labels of R": lines('"x","label"', lambda n: f'"{n + 1}",{n},"b"'),
    "one column": lines("x", str),
    "Excel": ("\ufeffsep=;\n" + lines("x;label", lambda n: f"{n},25;é")).replace("\n", "\r\n") + "\x1a",
    "UTF-16": PLAIN.replace(",", "\t").replace("\n", "\r").encode("utf-16"),
    "gzip": gzip.compress(PLAIN.encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
}
FAULTS = {
    "a word": (PLAIN + "oops,b\n" + "1,b\n" * 99, "'oops' in row 262 of the file"),
    "a short row": (PLAIN + "\n1\n" + "1,b\n" * 99, "Row 263 of the file has 1 cell"),
    "no such day": (lines("x,day", lambda n: f"1,{1800 + n}-02-{30 if n == 250 else 20}"), "in row 252 of"),
    "no order": (lines("x,day", lambda n: f"1,02/0{2 + (n == 250)}/2024"), "in row 252 of"),
    "mixed units": (lines("x,label", lambda n: f"{n}{'%' * (n > 249)},b"), "in row 252 of"),
    "an open quote": (PLAIN + '1,"b\n' + "1,b\n" * 99, "quote in row 262"),
    "a NUL": (PLAIN + "1,\0\n", "Row 262 of .* NUL"),
    "no text": (PLAIN.encode() + b"1,\x81\n", r"Row \d+ .*encoding="),
    "half a gzip": (FILES["gzip"][:-20], "cannot be unpacked"),
    "no rows": ("x,label\n", "a header and no rows"),
}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(in_pieces, "PIECE_BYTES", 301)
    monkeypatch.setattr(delimited, "TOP_ROWS", 30)


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def pieces_of(path, **options):
    return list(read_pieces(path, LIKE, {}, lambda columns: columns, **options))


def assert_read_alike(path, **options):
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        whole, pieces = read_rows(path, LIKE, **options), pieces_of(path, **options)
    assert len(pieces) > 1
    found = pd.concat(pieces)
    assert found.index.tolist() == whole.index.tolist() and found.index.names == whole.index.names
    pd.testing.assert_frame_equal(*(one.astype(object).reset_index(drop=True) for one in (found, whole)))
    return [str(notice.message) for notice in notices]


@pytest.mark.parametrize("name", FILES)
def test_pieces_are_read_as_the_whole_file_is(name, tmp_path):
    notices = assert_read_alike(write(tmp_path / "rows", FILES[name]))
    firsts = [text.splitlines()[0] for text in notices]  # of notices that differ in a number, one is given
    assert firsts[: len(firsts) // 2] == firsts[len(firsts) // 2 :]


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        (lines("x,day", lambda n: f"{n},0{n % 9 + 1}/02/2024", "1,13/02/2024"), {"dayfirst": True}),
        (lines("x;label", lambda n: f"1.{n:03};b", "2,5;b"), {"decimal": ","}),
        ((PLAIN + "1,café\n").encode("cp1252"), {"encoding": "cp1252"}),
    ],
    ids=["day", "decimal", "encoding"],
)
def test_what_only_a_later_piece_would_settle_is_asked_for(content, remedy, tmp_path):
    path = write(tmp_path / "rows", content)
    with pytest.raises(pb.DataError, match=f"{next(iter(remedy))}="):
        pieces_of(path)
    assert_read_alike(path, **remedy)


def test_options_reach_every_piece(tmp_path):
    path = write(tmp_path / "rows", lines("id|x|day", lambda n: f"{n}.10|{n % 5 + 1}.000|01/02/2024"))
    options = {"decimal": ",", "dayfirst": True, "missing": ["5.000"], "index": "id", "text": ["id"]}
    assert_read_alike(path, **options)
    last = pieces_of(path, **options)[-1].loc["258.10"]
    assert (last["x"], last["day"].month) == (4000, 2)


@pytest.mark.parametrize("name", FAULTS)
def test_an_error_names_the_row_of_the_file(name, tmp_path):
    path = write(tmp_path / "rows", FAULTS[name][0])
    for read in (pieces_of, lambda path: read_rows(path, LIKE)):
        with pytest.raises(pb.DataError, match=FAULTS[name][1]):
            read(path)


def test_columns_that_are_not_chosen_may_hold_anything(tmp_path):
    path = write(tmp_path / "rows", lines("x,other", lambda n: f"{n},{n}", "1,oops"))
    found = pd.concat(read_pieces(path, LIKE, {}, lambda columns: columns[:1]))
    assert found.to_dict("list") == {"x": [*range(ROWS), 1]}


@pytest.mark.parametrize("index", [pd.RangeIndex(5, 125, 2, name="n"), [f"r{n}" for n in range(60)], None])
def test_parquet_keeps_its_labels_and_its_text_is_read(index, tmp_path):
    days = [f"{n % 12 + 1:02}/0{n % 5 + 1}/2024" for n in range(59)]
    days.insert(0, "13/02/2024")
    columns = {"x": np.arange(60) / 2, "label": [None] * 20 + ["007", "?"] * 20, "day": days}
    pd.DataFrame(columns, index).to_parquet(
        tmp_path / "rows", row_group_size=25, index=None if index is not None else False
    )
    assert_read_alike(tmp_path / "rows", missing=[3])
