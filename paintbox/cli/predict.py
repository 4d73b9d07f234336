"""`paintbox predict`: one column from the others, by a saved fit."""

import argparse
from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paintbox.cli import console, models, output, results, tables

if TYPE_CHECKING:
    import pandas as pd

HELP = "predict a column from a saved fit"
DESCRIPTION = (
    "Write each row's prediction as CSV: the likeliest label, with its probability and that of every level; or the"
    " median of a number, with the lower and upper ends of an interval. The rows may have more or fewer columns"
    " than were fitted. --index carries an id column through, as it is written."
)
EXAMPLE = "paintbox predict results species new.csv --out predicted.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    results.add_fit_argument(parser)
    add = parser.add_argument
    add("column", help="the modelled column to predict; its own values in the rows are not used")
    add("rows", type=Path, nargs="?", help=f"{tables.HELP} (default: the fitted rows that lack the column)")
    output.add_file_flag(parser)
    add("--level", type=float, metavar="P", help="for numbers, the interval's probability (default: 0.9)")
    tables.add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    from paintbox.core.questions.conditions import check_level, position_of
    from paintbox.storage.spreadsheets import with_row_heading
    from paintbox.tables.encoded import IGNORED

    tables.check_rows_named(arguments)
    output.check_file(arguments.out, sources=[arguments.fit, arguments.rows])
    level = {} if arguments.level is None else {"level": check_level(arguments.level)}
    fit = models.load_for("predict", arguments.fit)
    column = tables.column_named(arguments.column, fit.table.columns, "predict")
    if fit.set_aside.get(column) == IGNORED:
        raise ValueError(
            f"Column {column!r} was ignored, so cannot be predicted. Fit again without --ignore for it, or see it"
            " in each segment with `paintbox segments --compare`."
        )
    numeric = fit._table.encodings[position_of(fit._table, column)].numeric
    if level and not numeric:
        raise ValueError(
            f"Column {column!r} has levels, which get probabilities and no interval. Drop --level."
        )
    rows = _rows(arguments, fit, column)
    found = _numbers(fit, column, rows, level) if numeric else _labels(fit, column, rows)
    output.write_csv(with_row_heading(found), arguments.out)
    return console.DONE


def _rows(arguments: argparse.Namespace, fit: Any, column: Hashable) -> "pd.DataFrame | None":
    import pandas as pd

    from paintbox.segments.placing import modelled_columns
    from paintbox.tables.pieces import read_pieces

    if arguments.rows is None:
        if not fit.table[column].hasnans:
            raise ValueError(f"No fitted row lacks {column!r}. Name a file of rows after the column.")
        return None
    choose = partial(modelled_columns, fit._table, predicted=column)
    return pd.concat(
        list(
            read_pieces(
                arguments.rows, fit.table, fit._table.habits, choose, **tables.options_keeping_ids(arguments)
            )
        )
    )


def _numbers(fit: Any, column: Hashable, rows: object, level: dict[str, float]) -> "pd.DataFrame":
    found: pd.DataFrame = fit.predict_interval(column, rows, **level)
    found.insert(0, "prediction", fit.predict(column, rows).array)
    return found


def _labels(fit: Any, column: Hashable, rows: object) -> "pd.DataFrame":
    chances: pd.DataFrame = fit.predict_proba(column, rows)
    found, values = chances.add_prefix("probability_"), chances.to_numpy()
    found.insert(0, "prediction", chances.columns[values.argmax(axis=1)])
    found.insert(1, "probability", values.max(axis=1))
    return found
