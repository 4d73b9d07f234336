"""How large a table may be. Each limit is checked before the work that it would make too slow."""

from collections.abc import Hashable

from paintbox.errors import DataError

MOST_COLUMNS = 10_000  # a fit keeps a columns x columns float32 matrix: 400 MB
MOST_LEVELS = 10_000  # every cluster keeps a count for each level
MOST_CELLS = 2_000_000_000  # 8 GB once encoded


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


def check_levels(name: Hashable, levels: int) -> None:
    """Refuse a column with too many levels."""
    if levels > MOST_LEVELS:
        raise DataError(
            f"Column {name!r} has {levels:,} levels, and the limit is {MOST_LEVELS:,}. "
            "Merge its rare levels into one, or drop it."
        )
