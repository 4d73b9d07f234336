"""Files that are easily misread, and codes that pass for quantities."""

import gzip
import io
import lzma
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.tables import limits

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return pb.read_table(tmp_path / "t.csv", **options)

    return read


def column(*cells):
    return "".join(f'"{cell}",k\n' for cell in ("x", *cells))


def notices(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = action()
    assert {one.category for one in caught} <= {pb.DataWarning}
    return result, "\n".join(str(one.message) for one in caught)


@pytest.mark.parametrize(
    "dates",
    [
        {"February 2024": "2024-02-01", "May 1965": "1965-05-01", "Sept. 1999": "1999-09-01"},
        {"Feb-2024": "2024-02-01", "DEC-1931": "1931-12-01", "2012 March": "2012-03-01"},
        {"04-Feb-24": "2024-02-04", "11-Oct-23": "2023-10-11", "1 Jan 70": "1970-01-01"},
        {"04FEB2024": "2024-02-04", "31dec1960:10:11:12": "1960-12-31 10:11:12"},
        {"Sunday, February 4, 2024": "2024-02-04", "March 3rd, 1901": "1901-03-03"},
        {"2/13/2024 1:05 PM": "2024-02-13 13:05", "2/4/2024 12:30:15 AM": "2024-02-04 00:30:15"},
        {"Feb 4, 2024 9:00 am": "2024-02-04 09:00", "Tue Feb 13 10:11:12 2024": "2024-02-13 10:11:12"},
    ],
    ids=lambda dates: next(iter(dates)),
)
def test_dates(dates, read):
    table, said = notices(lambda: read(column(*dates)))
    assert table["x"].tolist() == list(map(pd.Timestamp, dates.values()))
    assert ("two-digit years" in said) == ("04-Feb-24" in dates)


@pytest.mark.parametrize("far", ["9999-12-31", "1900-01-01", "2999-01-01"])
def test_a_date_that_means_never(far, read):
    text = column("2024-02-04", far, "2023-10-11", far)
    with pytest.warns(pb.DataWarning, match=f"{far} was read as a date.*never.*missing="):
        assert read(text)["x"][1].year == int(far[:4])
    assert read(text, missing={"x": [far]})["x"].isna().tolist() == [False, True] * 2


@pytest.mark.parametrize(
    "labels",
    [
        ["192.168.100.100", "192.168.100.101"],
        ["192.168.100.100", "10.0.0.1", "172.160.254.100"],
        ["1.2.10", "1.2.11", "2.0.1"],
        ["May", "June", "March"],
        ["Mar 3", "Apr 4"],
    ],
    ids=lambda labels: labels[1],
)
def test_labels_that_look_like_values(labels, read):
    assert notices(lambda: read(column(*labels)))[0]["x"].tolist() == labels


@pytest.mark.parametrize("quote", ['"', ""])
def test_rs_write_table(quote, read):
    name = "New York" if quote else "York"
    text = f'"town" "size"\n"1" "{name}" 2.5\n"2" "Bern" NA\n"3" "Genf" 4\n'.replace('"', quote)
    with pytest.warns(pb.DataWarning, match="rows' labels"):
        table = read(text)
    np.testing.assert_equal(table.to_dict("list"), {"town": [name, "Bern", "Genf"], "size": [2.5, np.nan, 4]})


@pytest.mark.parametrize("units", [",$,-", ",USD,%", "-,(kg),[m]", ",€,"])
def test_a_row_of_units(units, read):
    with pytest.warns(pb.DataWarning, match="Row 2 was left out, as units"):
        table = read(f"name,price,share\n{units}\n" + "".join(f"n{n},{n}.5,{n}\n" for n in range(20)))
    assert table["price"].tolist() == [n + 0.5 for n in range(20)]


@pytest.mark.parametrize(
    "form", ["{}.5 mm", "20{}-02", "02/20{}", "Feb-{}", "1:{} PM", "2024-02-04 10:{} EST"]
)
def test_labels_that_are_nearly_values_are_pointed_out(form, read):
    labels = [form.format(n) for n in range(10, 30)]
    with pytest.warns(pb.DataWarning, match=f"'{labels[0]}' was kept as a label. If it is a value"):
        assert read(column(*labels))["x"].tolist() == labels


def test_one_column_from_r_with_quotes_inside(read):
    with pytest.warns(pb.DataWarning, match="rows' labels"):
        assert read('"x"\n"1" "say \\"a\\""\n"2" "b"\n')["x"].tolist() == ['say "a"', "b"]


@pytest.mark.parametrize("row", ["{n},{town},a", "{n},a,{town}", "{town},{n},a"])
def test_ditto_marks(row, read):
    rows = [row.format(n=n, town='"' if n in (3, 12) else "Bern") for n in range(20)]
    with pytest.warns(pb.DataWarning, match="Rows 5 to 14 were read as one.*ditto"):
        read("\n".join(["x,y,z", *rows]))


def test_a_very_long_field(read):
    assert read(column("word\n" * 60_000 + "end", "b"))["x"].str.len().tolist() == [300_003, 1]


@pytest.mark.parametrize(("delimiter", "mark"), [",.", ";,"])
def test_small_numbers_in_full(delimiter, mark, read):
    text = f"x{delimiter}y\n0{mark}000000000000000012{delimiter}1\n0{mark}30000000000000004{delimiter}2\n"
    assert read(text)["x"].tolist() == [1.2e-17, 0.1 + 0.2]


def test_merged_cells(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [("region", "sold"), ("north", 1), (None, 2), ("south", 3), (None, 4), (None, 5)]:
        book.active.append(row)
    book.active.merge_cells("A2:A3"), book.active.merge_cells("A4:A5")
    book.save(tmp_path / "t.xlsx")
    assert pb.read_table(tmp_path / "t.xlsx")["region"].fillna("").tolist() == [
        *["north"] * 2,
        *["south"] * 2,
        "",
    ]


@pytest.mark.parametrize("engine", ["xlsxwriter", "openpyxl"])
def test_formulas_that_were_never_calculated(engine, tmp_path):
    pytest.importorskip(engine)
    table = pd.DataFrame({"a": [1, 2, 3], "b": ["=A2*2", "=A3*2", "=A4*2"]})
    table.to_excel(tmp_path / "t.xlsx", engine=engine, index=False)
    with pytest.raises(pb.DataError, match="B2, were never calculated"):
        pb.read_table(tmp_path / "t.xlsx")
    table.assign(b=0).to_excel(tmp_path / "t.xlsx", engine=engine, index=False)
    assert pb.read_table(tmp_path / "t.xlsx")["b"].tolist() == [0, 0, 0]


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", data)
    return file.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, zipped])
def test_a_file_that_unpacks_too_far(pack, read, monkeypatch):
    packed = pack(b"x,y\n" + b"0,0\n" * 250_000)
    assert len(read(packed)) == 250_000
    monkeypatch.setattr(limits, "MOST_UNPACKED", 10**5)
    with pytest.raises(pb.DataError, match="unpacks to more than.*unpack it first"):
        read(packed)


@pytest.mark.parametrize("in_file", [True, False])
@pytest.mark.parametrize(
    ("low", "high", "code"),
    [(18, 80, 999), (18, 80, -1), (1, 5, 99), (1, 5, -9), (1, 5, 9), (0, 10, 77), (0, 90_000, 999_999)],
)
def test_a_code_for_no_value(low, high, code, in_file, read):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.integers(low, high + 1, 300), "other": np.arange(300) * code})
    coded = table.assign(x=table["x"].mask(np.arange(300) % 12 == 0, code))
    reader = (lambda one, **options: read(one.to_csv(index=False), **options)) if in_file else pb.read_table
    assert reader(table).equals(table)
    with pytest.warns(pb.DataWarning, match=f"'x': {code} was read as a number.*missing="):
        assert reader(coded).equals(coded)
    mended = reader(coded, missing={"x": [code]})
    assert mended.isna().sum().tolist() == [25, 0] and (coded["x"] == code).sum() == 25


def test_missing_by_column_names_a_column_that_is_not_there():
    with pytest.raises(pb.DataError, match="no column 'answr'.*'answer'"):
        pb.read_table({"answer": [1, 99]}, missing={"answr": [99]})


def test_whole_numbers_that_are_codes():
    rng = np.random.default_rng(0)
    codes = rng.choice(rng.integers(10_000, 99_999, 25), 400)
    table = {"postcode": codes, "store_id": rng.integers(1, 30, 400), "area": codes[::-1]}
    found = pb.inspect(table | {"price": rng.choice([1000, 1500, 2000, 5000, 9000], 400)})
    assert found["family"][:2].tolist() == ["category"] * 2
    assert "declare it a 'category'" in str(found) and str(found).count("postcodes") == 1


def test_repeated_rows_are_named_and_make_no_segments():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 6)))
    assert "repeat" not in str(pb.inspect(table))
    table = pd.concat([table, table[:100]], ignore_index=True)
    with pytest.warns(pb.DataWarning, match="100 rows repeat"):
        pb.inspect(table)
    with pytest.warns((pb.DataWarning, pb.ConvergenceWarning)) as caught:
        fit = pb.fit(table, chains=2, warmup=30, draws=30, seed=0)
    assert any("100 rows repeat" in str(one.message) for one in caught)
    assert fit.segments().labels.nunique() == 1


@pytest.mark.parametrize("late", ["", "NA", " ", "?"])
def test_a_gap_far_down_a_column_of_fractions_leaves_the_others_as_they_are(tmp_path, late):
    rows = [f"{row + 0.5},{row / 4},0{row}" for row in range(300)]
    (tmp_path / "late.csv").write_text("\n".join(["a,b,code", *rows, ",,", f"{late},1.5,07", ""]))
    table = pb.read_table(tmp_path / "late.csv", text=["code"])
    assert table["a"].isna().tolist() == [False] * 300 + [True]
    assert table["b"].tolist() == [*(row / 4 for row in range(300)), 1.5]
    assert table["code"].iloc[-1] == "07"


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        (pd.array([1, 99], "int64[pyarrow]"), 99),
        (pd.array([1.5, 99.9], "Float32"), 99.9),
        (["yes", "refused "], "refused"),
        (pd.to_datetime(["2024-02-13 00:00:00Z", "2099-12-31 23:59:59Z"]), "2099-12-31"),
        (pd.to_datetime(["2024-02-13", "1900-01-01"]).date, "1900-01-01"),
    ],
)
def test_missing_matches_in_any_dtype(cells, code):
    for missing in ({"a": [code]}, pd.Series({"a": code})):
        with warnings.catch_warnings(action="ignore", category=pb.DataWarning):
            table = pb.read_table(pd.DataFrame({"a": cells, "b": cells}), missing=missing)
        assert table.isna().to_numpy().tolist() == [[False, False], [True, False]]


@pytest.mark.parametrize("missing", [[("a", 99)], {"a": slice(90, None)}, {"a": [[98, 99]]}])
def test_missing_refuses_what_is_no_value(missing):
    with pytest.raises(TypeError, match="missing= lists single values"):
        pb.read_table({"a": [1, 99]}, missing=missing)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("shop,sold\na,1\nb,5\nc,2\nd,7\nAll shops,15\n", "'sold': its last row is the sum"),
        ("p,q\na,b\nc,d\np,q\na,d\nc,b\n", "Row 2 repeats the columns' names"),
        ('p,q\na,1\n",2\n\n",3\nb,4\n', "ditto marks"),
        (column(*range(18, 80), *[999] * 5, 1975), "999 was read as a number"),
        (column(*[1, 2, 3, 4, 5] * 9, 95, 95, 99), "95, 99 were read as numbers"),
        (column(*range(18, 80), -999.25), "-999.25 was read as a number"),
        (column("21-01-14", "21-02-06"), "'21-01-14' is 2014-01-21"),
    ],
)
def test_what_may_be_no_data_gets_a_notice(text, said, read):
    assert said in notices(lambda: read(text))[1]


def test_one_formula_that_was_never_calculated(tmp_path):
    pytest.importorskip("xlsxwriter")
    table = pd.DataFrame({"a": [1, 2, 3], "b": [2, "=A3*2", 6]})
    table.to_excel(tmp_path / "t.xlsx", engine="xlsxwriter", index=False)
    with pytest.raises(pb.DataError, match="B3, were never calculated"):
        pb.read_table(tmp_path / "t.xlsx")


def test_labels_of_rows_that_differ_only_in_zeros(read):
    assert read("id,x\n1.1,2.5\n1.10,3.5\n", index="id").index.tolist() == ["1.1", "1.10"]
    assert read("id,x\n1.1,2.5\n1.2,3.5\n", index="id").index.tolist() == [1.1, 1.2]
