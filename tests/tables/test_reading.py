"""A table as people save it reads as the clean one does, and nothing doubtful is read in silence."""

import bz2
import datetime
import gzip
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

import paintbox as pb
from paintbox.tables import encode_table, limits
from paintbox.tables.reading import read_rows, read_to_model

pytestmark = pytest.mark.filterwarnings("error::paintbox.DataWarning")

CLEAN = "town,price,sold,day\nZürich,1234.5,3,2024-02-01\nBern,0.25,1200,2024-02-13\nGenf,,7,2024-12-30\n"
TABLE = pd.DataFrame(
    {
        "town": ["Zürich", "Bern", "Genf"],
        "price": [1234.5, 0.25, np.nan],
        "sold": [3, 1200, 7],
        "day": pd.to_datetime(["2024-02-01", "2024-02-13", "2024-12-30"]).as_unit("us"),
    }
)
GERMAN = "town;price;sold;day\nZürich;1.234,5;3;01.02.2024\nBern;0,25;1.200;13.02.2024\nGenf;-;7;30.12.2024\n"
AMERICAN = (
    'town,price,sold,day\nZürich,"1,234.50",3,2/1/2024\nBern,.25,"1,200",2/13/2024\nGenf,N/A,7,12/30/2024'
)
MANY = [str(number) for number in range(100, 400)]  # more rows than are looked at first


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return pb.read_table(tmp_path / "t.csv", **options)

    return read


def column(*cells, delimiter=";"):
    return "".join(f"{cell}{delimiter}k\n" for cell in ("x", *cells))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        GERMAN,
        AMERICAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("0\n", "0,,\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace("\nBern", "\n , , , \nBern"),
        CLEAN.replace(",,", ",#DIV/0!,"),
        CLEAN.replace("1234.5", "1\u202f234.5"),
        CLEAN.replace("2024-02-01", "1 Feb 2024").replace("2024-02-13", '"February 13, 2024"'),
        CLEAN.replace("-", "/"),
        "sep=;\n" + GERMAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode(), mtime=0),
        bz2.compress(CLEAN.encode()),
    ],
    ids=range(22),
)
def test_saved_forms_read_alike_without_a_word(read, content):
    assert_frame_equal(read(content), TABLE)


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (CLEAN.encode("cp1252"), "Windows-1252.*encoding="),
        ("Sales\n\n" + CLEAN, "Row 3 was taken as the header"),
        ("Sales,,,\nExported,2024-01-01,,\n" + CLEAN, "Row 3 was taken as the header"),
        ("Sales, by town, 2024\n" + CLEAN, "Row 2 was taken as the header"),
        (CLEAN + "Total,1234.75,1210,\n\nSource: the tills\n", "'Total' at the end"),
        (CLEAN.replace("day\n", "day\n,CHF,pieces,\n"), "Row 2 was left out, as units"),
        (CLEAN.replace("day\n", "day\n,-,-,\n"), "Row 2 was left out, as units"),
        (CLEAN.replace("1234.5", "$1234.5"), r"sign \$ was dropped"),
        (GERMAN.replace(".2024", ".24"), "two-digit years"),
    ],
)
def test_saved_forms_read_alike_with_a_notice(read, content, notice):
    with pytest.warns(pb.DataWarning, match=notice):
        assert_frame_equal(read(content), TABLE)


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        (column("1.234", "2.500"), "'1.234' in row 2.*decimal=", {"decimal": ","}, [1234, 2500]),
        (column("1,234", "2,500"), "'1,234' in row 2.*decimal=", {"thousands": "."}, [1.234, 2.5]),
        (column('"1,234"', "7", delimiter=","), "decimal=", {"thousands": ","}, [1234, 7]),
        (column(*MANY, "1.000"), "'1.000' in row 302", {"decimal": ","}, [399, 1000]),
        (column("1.5", "2.5", "3,5"), "'3,5' in row 4", {"text": "x"}, ["2.5", "3,5"]),
        (column("01/02/2024"), "dayfirst=", {"dayfirst": True}, [pd.Timestamp("2024-02-01")]),
        (column("01/02/2024"), "dayfirst=", {"dayfirst": False}, [pd.Timestamp("2024-01-02")]),
        (column("13/02/2024", "02/14/2024"), "row 3.*no such date", {"text": ["x"]}, ["02/14/2024"]),
        (column("oops", *MANY), "'oops' in row 2.*missing=", {"missing": "oops"}, [398, 399]),
        (column(*MANY, "oops"), "'oops' in row 302.*missing=", {"missing": ["oops"]}, [399, np.nan]),
        (column("$5", "€6"), "'€6' in row 3.*unit", {"text": ["x"]}, ["$5", "€6"]),
        (column("50%", "0.5"), "'0.5' in row 3.*unit", {"text": ["x"]}, ["50%", "0.5"]),
        ("x,1.5\ny,2.5\n", "Row 1 looks like data", {"header_row": 1}, ["y"]),
        ("x,1.5\ny,2.5\n", "header_row=False", {"header_row": False}, ["x", "y"]),
        ("x\n、\n".encode("shift_jis"), "Row 2.*encoding=", {"encoding": "shift_jis"}, ["、"]),
    ],
    ids=range(15),
)
def test_doubt_is_an_error_that_an_option_settles(read, content, message, options, expected):
    with pytest.raises(pb.DataError, match=message):
        read(content)
    np.testing.assert_equal(read(content, **options).iloc[-len(expected) :, 0].tolist(), expected)


@pytest.mark.parametrize(
    ("content", "notice", "expected"),
    [
        (column("DE", "NA", "FR"), "'NA' was kept", ["DE", "NA", "FR"]),
        (column("00123", "45678"), "'00123' looks like a code", ["00123", "45678"]),
        (column("0.5", *MANY).replace("0.5", "1") + "00123;k\n", "code", ["399", "00123"]),
        (
            column("1", *MANY, "00123", delimiter=",").replace(",k", ",0.5").replace("x,0.5", "x,y"),
            "code",
            ["00123"],
        ),
        (column("12345678901234567890123", "1"), "code", ["12345678901234567890123", "1"]),
        (column("1.234", "2.500", delimiter=","), "decimal point", [1.234, 2.5]),
        (column("1", "2", "3+"), r"'3\+' in row 4", ["1", "2", "3+"]),
        (column("Yes", "Yes", "y", "NO", "NO", "false"), "spellings", ["Yes"] * 3 + ["NO"] * 3),
        (column("male", "Male"), "almost alike", ["male", "Male"]),
        (column('"1,3"', "2", delimiter=","), "decimal marks", [1.3, 2]),
        (column("Mild", "None"), "'None' was kept", ["Mild", "None"]),
        (column("red", "?"), "read as missing", ["red", np.nan]),
        (column("4", "-999"), "-999 was read as a number", [4, -999]),
        (column("(5%)", "\u22126 %"), "sign %", [-5, -6]),
    ],
    ids=range(14),
)
def test_a_likely_reading_comes_with_a_notice(read, content, notice, expected):
    with pytest.warns(pb.DataWarning, match=notice):
        np.testing.assert_equal(read(content)["x"].tolist()[-len(expected) :], expected)


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["male", "NA"], {}, ["male", np.nan]),
        (["\uff11\uff12", "3"], {}, [12, 3]),
        (["Na", "Fe"], {}, ["Na", "Fe"]),
        (["+", "-"], {}, ["+", "-"]),
        (["TRUE", "false"], {}, [True, False]),
        (["1.2.10", "1.3.11"], {}, ["1.2.10", "1.3.11"]),
        (["DE", "NA"], {"missing": ["NA"]}, ["DE", np.nan]),
        (["DE", "NA"], {"text": ["x"]}, ["DE", "NA"]),
        (["4.5", "-999.0"], {"missing": [-999]}, [4.5, np.nan]),
        (["1:30:00"], {}, [pd.Timedelta(minutes=90)]),
        (["2/13/2024 1:05 PM"], {}, [pd.Timestamp("2024-02-13 13:05")]),
        (["2024-01-01T01:00+01:00", "2024-01-01T00:00Z"], {}, [pd.Timestamp("2024-01-01", tz="UTC")] * 2),
    ],
)
def test_plain_cases_need_no_notice(read, cells, options, expected):
    np.testing.assert_equal(read(column(*cells), **options)["x"].tolist(), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n", "no rows"),
        ("a, a\n1,2\n", "called 'a'"),
        (CLEAN + "Basel,1\n", "Row 5 .* 2 cells"),
        (column(*MANY) + "7\n", "Row 302 .* 1 cell,"),
        (column(*MANY) + "7;k;k\n", "Row 302 .* 3 cells"),
        (column(*MANY) + '7;"k;k"\n7\n', "Row 303 .* 1 cell,"),
        (column("1") + '2;"k\n3;k\n', "quote in row 3"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot be unpacked"),
        (b"\xd0\xcf\x11\xe0\xa1", "Save it as plain xlsx"),
        ('[{"a": 1, "b": 2}]', "JSON"),
        ("a,b\n1,2".encode("utf-16-le"), "utf-16-le"),
    ],
    ids=range(11),
)
def test_a_broken_file_names_the_cause(read, content, message):
    with pytest.raises(pb.DataError, match=message):
        read(content)


def test_an_empty_row_goes_but_a_row_of_missing_cells_stays(read):
    table = read("a,b\n" + "1,2.5\n" * 300 + ",\nNA,NA\n")
    assert len(table) == 301 and table.iloc[-1].isna().all()


@pytest.mark.parametrize("content", [",a,b\nr,1,2\ns,3,4\n", '"a" "b"\n"r" 1 2\n"s" 3 4\n'])
def test_an_unnamed_first_column_labels_the_rows(read, content):
    options = {} if "," in content else {"delimiter": " "}
    with pytest.warns(pb.DataWarning, match="index=False"):
        assert read(content, **options).to_dict("index") == {"r": {"a": 1, "b": 2}, "s": {"a": 3, "b": 4}}
    assert list(read(content, index=False, **options)) == ["column 1", "a", "b"]


def test_a_named_index_and_a_zip(read, tmp_path):
    assert_frame_equal(read(CLEAN, index="town"), TABLE.set_index("town"))
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    assert_frame_equal(pb.read_table(tmp_path / "t.zip"), TABLE)


@pytest.mark.parametrize(
    "options",
    [{"delimiter": "ab"}, {"decimal": ";"}, {"decimal": ",", "thousands": ","}, {"encoding": "nope"}]
    + [{"header_row": 0}, {"header_row": 99}, {"sheet": "x"}],
)
def test_a_bad_option_is_named(read, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        read(CLEAN, **options)


def test_polars_arrow_and_parquet(tmp_path):
    arrow, polars = pytest.importorskip("pyarrow"), pytest.importorskip("polars")
    TABLE.to_parquet(tmp_path / "t.parquet")
    frame = polars.from_pandas(TABLE)
    for source in (arrow.table(TABLE), frame, frame.lazy(), tmp_path / "t.parquet"):
        assert_frame_equal(pb.read_table(source), TABLE)
    ordered = frame.with_columns(polars.col("town").cast(polars.Enum(["Genf", "Bern", "Zürich"])))
    assert pb.read_table(ordered)["town"].cat.codes.tolist() == [2, 1, 0]
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "t.parquet").read_bytes()[:-20])
    with pytest.raises(pb.DataError, match="not a whole Parquet"):
        pb.read_table(tmp_path / "cut.parquet")


def test_a_workbook(tmp_path, monkeypatch):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Nothing here"])
    sheet = book.create_sheet("Sales")
    rows = [["Sales"], [], list(TABLE), ["Zürich", 1234.5, 3, datetime.date(2024, 2, 1)], []]
    for row in [
        *rows,
        ["Bern ", "0,25", 1200, "13.02.2024"],
        ["Genf", "n/a", "7", datetime.date(2024, 12, 30)],
    ]:
        sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert_frame_equal(pb.read_table(path, sheet="Sales", header_row=3), TABLE)
    with pytest.warns(pb.DataWarning, match="Row 3"):
        assert_frame_equal(pb.read_table(path, sheet=2), TABLE)
    with pytest.warns(pb.DataWarning, match="'Sales'.*sheet="):
        assert_frame_equal(pb.read_table(path), TABLE)
    with pytest.raises(pb.DataError, match="no sheet 'sales'"):
        pb.read_table(path, sheet="sales")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ImportError, match=r"factorial-paintbox\[excel\]"):
        pb.read_table(path)


def test_sparse_cells_are_zeros_and_rows_must_be_even():
    assert pb.read_table(sparse.csr_array(np.eye(2))).to_numpy().tolist() == [[1, 0], [0, 1]]
    with pytest.raises(pb.DataError, match="row 1 has length 1"):
        pb.read_table([[1, 2], [3]])


def test_a_frames_text_becomes_numbers_and_dates_and_the_frame_is_unchanged():
    days = pd.date_range("2024-01-01", periods=300, unit="us")
    frame = pd.DataFrame({"n": MANY, "day": days.strftime("%d/%m/%Y"), "grade": ["1", "2"] * 150})
    frame["zip"] = "0" + frame["n"]
    frame.index, before = [7] * 300, frame.to_numpy().copy()
    with pytest.warns(pb.DataWarning, match="(?s)'n'.*numbers.*'day'.*dates"):
        table = pb.read_table(frame)
    assert table["n"].tolist() == list(range(100, 400)) and table["day"].tolist() == days.tolist()
    assert_frame_equal(table[["grade", "zip"]], frame[["grade", "zip"]])
    assert (frame.to_numpy() == before).all()


def test_a_stray_word_in_a_frame_is_an_error_unless_it_is_declared_a_category():
    frame = pd.DataFrame({"x": [*range(30), "oops"]})
    with pytest.raises(pb.DataError, match="'oops' in row 30"):
        pb.read_table(frame)
    assert_frame_equal(read_to_model(frame, {"x": pb.families.Category()}), frame)


def test_query_rows_keep_the_fitted_tables_labels(tmp_path):
    fitted = pd.DataFrame({"room": ["12", "A"], "land": ["NA", "DE"], "sex": ["m", "f"], "n": [1.5, 2]})
    (tmp_path / "rows.csv").write_text("room,land,sex,n\n12,NA,NA,2.5\n")
    rows = read_rows(tmp_path / "rows.csv", fitted)
    np.testing.assert_equal(rows.iloc[0].tolist(), ["12", "NA", np.nan, 2.5])
    assert read_rows({"room": MANY}, fitted)["room"].tolist() == MANY
    noon = pd.DataFrame({"at": [pd.Timestamp("2024-02-01 12:00", tz="Asia/Tokyo")]})
    assert read_rows({"at": ["2024-02-01 12:00"]}, noon)["at"].tolist() == noon["at"].tolist()
    with pytest.raises(pb.DataError, match="dayfirst"):
        read_rows({"at": ["01/02/2024"]}, noon)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (sparse.coo_array((10**6, 10**6)), "1,000,000 columns.*10,000"),
        (sparse.coo_array((10**9, 100)), "at most 20,000,000 rows"),
        (np.broadcast_to(0.0, (10**9, 100)), "2,000,000,000 cells"),
    ],
    ids=["wide", "long", "dense"],
)
def test_limits_are_checked_before_memory_is_taken(source, message):
    with pytest.raises(pb.DataError, match=message):
        pb.fit(source, model=pb.CrossCat() if "columns" in message else None)


def test_limits_on_files_and_levels(read, monkeypatch):
    with pytest.raises(pb.DataError, match="'x' has 10,001 levels"):
        encode_table(pd.DataFrame({"x": [f"v{level}" for level in range(10_001)] * 2}))
    monkeypatch.setattr(limits, "MOST_CELLS", 100)
    with pytest.raises(pb.DataError, match="limit is 100 cells"):
        read(column(*MANY))
