"""The flags of every command that reads a table."""

import argparse
from collections.abc import Hashable, Iterable
from typing import Any

import paintbox as pb

HELP = "a CSV, TSV (either may be gzipped), Parquet, Feather, xlsx, SPSS, Stata or SAS file"


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each option of `read_table`."""
    group = parser.add_argument_group("reading", "Each is worked out from the file unless given.")
    add = group.add_argument
    add("--delimiter", metavar="CHAR", help="the character between cells, or 'tab'")
    add("--decimal", metavar="CHAR", help="the decimal mark, '.' or ','")
    add("--thousands", metavar="CHAR", help="the mark between thousands")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1252 or shift_jis")
    add("--sheet", metavar="NAME", help="a workbook's sheet, or its number from 1")
    add(
        "--missing",
        action="append",
        metavar="[COL=]TEXT",
        help="one more spelling of a missing cell, in all columns or one; repeatable",
    )
    add("--text", action="append", metavar="COL", help="a column to keep as written; repeatable")
    add = group.add_mutually_exclusive_group().add_argument
    add("--header-row", type=_row, metavar="N", help="the row that names the columns, from 1")
    add("--no-header", dest="header_row", action="store_const", const=False, help="no row names the columns")
    add = group.add_mutually_exclusive_group().add_argument
    add("--dayfirst", action="store_const", const=True, help="01/02/2024 is in February")
    add("--monthfirst", dest="dayfirst", action="store_const", const=False, help="01/02/2024 is in January")
    add = group.add_mutually_exclusive_group().add_argument
    add("--index", metavar="COL", help="the column that labels the rows")
    add(
        "--no-index",
        dest="index",
        action="store_const",
        const=False,
        help="model an unnamed first column too",
    )


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The reading flags that were given, as options of `read_table`."""
    given = {name: getattr(arguments, name) for name in pb.read_table.__kwdefaults__ or ()}
    return {name: value for name, value in given.items() if value is not None}


def options_keeping_ids(arguments: argparse.Namespace) -> dict[str, Any]:
    """As `reading_options`, but the column of --index stays as it is written, so that the answers can be joined on it."""
    options = reading_options(arguments)
    return options | {"text": [*options.get("text", ()), arguments.index]} if arguments.index else options


def check_rows_named(arguments: argparse.Namespace) -> None:
    if arguments.rows is None and reading_options(arguments):
        raise ValueError(
            "The reading flags apply to a file of new rows. Name one after the fit, or drop them."
        )


def column_named(text: str, columns: Iterable[Hashable], flag: str) -> Hashable:
    """The fitted column that is written so. One that was fitted from Python may have a number for a name."""
    from paintbox.tables.encoded import check_known

    written = {str(name): name for name in columns}
    check_known([text], written, f"{flag} names")
    return written[text]


def add_type_flag(group: "argparse._ActionsContainer") -> None:
    group.add_argument(
        "--type",
        type=_column_and_family,
        action="append",
        default=[],
        metavar="COL=FAMILY",
        help="a column's family, such as real, positive, count or category (default: guessed); repeatable",
    )


def declared_types(arguments: argparse.Namespace) -> dict[Any, Any]:
    """The --type flags, as a `types=` option."""
    types: dict[str, str] = {}
    for column, family in arguments.type:
        if types.setdefault(column, family) != family:
            raise ValueError(f"--type makes {column!r} both {types[column]} and {family}. Keep one.")
    return types


def _column_and_family(text: str) -> tuple[str, str]:
    column, _, family = text.rpartition("=")
    if not column or not family:
        raise argparse.ArgumentTypeError(f"expected COL=FAMILY, such as age=real, not {text!r}")
    return column, family


def _row(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a row's number, from 1, not {text!r}")
    return int(text)
