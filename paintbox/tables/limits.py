"""How large a table may be. Each limit is checked before the work that it would make too slow."""

from collections.abc import Hashable
from pathlib import Path

from paintbox.errors import DataError

MOST_COLUMNS = 10_000  # a fit keeps a columns x columns float32 matrix: 400 MB
MOST_LEVELS = 10_000  # every cluster keeps a count for each level
MOST_CELLS = 2_000_000_000  # 8 GB once encoded
# Real tables shrink by up to about 30 times when packed, and a file of zeros by a thousand.
MOST_UNPACKED, MOST_RATIO = 250_000_000, 100  # bytes, or times the file's own size if that is more


def check_unpacked(path: Path, size: int) -> None:
    """Refuse a file that has unpacked to too many bytes."""
    if size > MOST_UNPACKED and size > (limit := max(MOST_UNPACKED, MOST_RATIO * path.stat().st_size)):
        raise DataError(
            f"{path} unpacks to more than {limit / 1e6:,.0f} MB. The limit is {MOST_UNPACKED // 10**6} MB, or "
            f"{MOST_RATIO} times a file's size if that is more. If it is a real table, unpack it first, or save it as CSV."
        )


def check_text_file(path: Path) -> None:
    """Refuse, before loading it, a file whose first megabyte shows it to be far over the limit."""
    if (size := path.stat().st_size) > MOST_CELLS:
        with path.open("rb") as file:
            top = file.read(2**20)
        lines = top.count(b"\n") + 1
        columns, rows = max(map(top.count, b",;\t|")) // lines + 1, size * lines // len(top)
        if rows * columns > 1.5 * MOST_CELLS:
            check_size(rows, columns)


def check_size(rows: int, columns: int) -> None:
    """Refuse a table with too many columns or cells."""
    if columns > MOST_COLUMNS:
        raise DataError(
            f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Keep those that vary "
            "most, or transpose the table if its columns are the things to cluster."
        )
    if rows * columns > MOST_CELLS:
        raise DataError(
            f"The table has {rows:,} rows x {columns:,} columns, and the limit is {MOST_CELLS:,} cells. "
            f"Fit a random sample of at most {MOST_CELLS // columns:,} rows."
        )


def check_sparse_size(rows: int, columns: int) -> None:
    """Sparse columns may be many, since about a hundred summaries stand for them."""
    if rows * min(columns, 100) > MOST_CELLS:
        check_size(rows, columns)


def check_levels(name: Hashable, levels: int) -> None:
    """Refuse a column with too many levels."""
    if levels > MOST_LEVELS:
        raise DataError(
            f"Column {name!r} has {levels:,} levels, and the limit is {MOST_LEVELS:,}. "
            "Merge its rare levels into one, or drop it."
        )
