"""Random tables and dates, written in each common spelling, are read back equal."""

import bz2
import csv
import datetime
import gzip
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paintbox as pb
from paintbox.cli import output
from paintbox.tables.reading import read_rows

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.DataWarning")

DAYS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%-m/%-d/%Y"),
    *("%d/%m/%y", "%-m/%-d/%y", "%d.%m.%y", "%d-%b-%y", "%d-%b-%Y", "%d%b%Y", "%-d %B %Y", "%B %-d, %Y"),
    *("%b %d %Y", "%a, %d %b %Y", "%A, %B %d, %Y", "%Y-%b-%d", "%B %Y", "%b-%Y", "%b %Y"),
]
CLOCKS = ["", " %H:%M", " %H:%M:%S", " %-I:%M %p", " %I:%M:%S %p", " %H:%M:%S.%f"]
MOMENTS = st.datetimes(datetime.datetime(1969, 1, 1), datetime.datetime(2068, 12, 31))
WORDS = st.text("abc xyzéü€,;|\t\"'\n", max_size=8).map(lambda text: f"w{text}.")
CELLS = {
    "count": st.integers(-(10**12), 10**12),
    "size": st.floats(allow_nan=False, allow_infinity=False, min_value=-1e15, max_value=1e15),
    "name": WORDS,
    "day": MOMENTS.map(lambda moment: moment.replace(microsecond=0)),
    "done": st.booleans(),
}
ROWS = st.lists(st.tuples(*(one | st.none() for one in CELLS.values())), max_size=12)
FIRST = (7, 0.25, "first", datetime.datetime(2024, 2, 13), True)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table"


def values(frame):
    return [tuple(row) for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False)]


@pytest.mark.parametrize("day", DAYS)
@settings(max_examples=15)
@given(st.lists(MOMENTS, min_size=1, max_size=8), st.sampled_from(CLOCKS), st.sampled_from([str, str.upper]))
def test_dates(day, path, moments, clock, case):
    spelling = day + clock * ("d" in day)
    texts = [moment.strftime(spelling) for moment in [*moments, datetime.datetime(2024, 2, 13)]]
    pd.DataFrame({"when": list(map(case, texts)), "k": "k"}).to_csv(path, index=False)
    expected = [datetime.datetime.strptime(text, spelling.replace("%-", "%")) for text in texts]
    assert pb.read_table(path)["when"].tolist() == expected


@settings(max_examples=150)
@given(
    ROWS,
    st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|."]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "NA", "#N/A", "NULL"]),
    st.sampled_from([bytes, gzip.compress, bz2.compress]),
)
def test_tables(path, rows, marks, encoding, line_end, quoting, gap, pack):
    rows = [FIRST, *(row for row in rows if any(cell is not None for cell in row)), FIRST]
    writer = csv.writer(text := io.StringIO(), delimiter=marks[0], lineterminator=line_end, quoting=quoting)
    writer.writerow(CELLS)
    for count, size, *others in rows:
        cells = (count, None if size is None else repr(size).replace(".", marks[1]), *others)
        writer.writerow(gap if cell is None else cell for cell in cells)
    path.write_bytes(pack(text.getvalue().encode(encoding)))
    table = pb.read_table(path)
    assert list(table) == list(CELLS) and values(table) == rows


@settings(max_examples=60)
@given(st.lists(st.text("+-=@'a1", min_size=1, max_size=4), min_size=1, max_size=6))
def test_labels_that_our_commands_write(path, labels):
    table = pd.DataFrame({"=sign": ["+", "-", *labels], "x": 0.5})
    output.write_csv(table, path, index=False)
    assert values(read_rows(path, table)) == values(table)
