"""`paintbox impute`: fill in missing cells from a saved fit."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paintbox.cli import console, models, output, results, tables

if TYPE_CHECKING:
    import pandas as pd

HELP = "fill in missing cells from a saved fit"
DESCRIPTION = (
    "Write the fitted table, or new rows, as CSV with the missing cells filled in. Columns"
    " that were set aside are left as they are."
)
EXAMPLE = "paintbox impute results --out filled.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    results.add_fit_argument(parser)
    add = parser.add_argument
    add("rows", type=Path, nargs="?", help=f"new rows to fill in: {tables.HELP} (default: the fitted table)")
    output.add_file_flag(parser)
    add(
        "--draws",
        type=int,
        metavar="N",
        help="write N random completions, one below another and numbered in a first column, for multiple"
        " imputation (default: one table of best guesses)",
    )
    add("--seed", type=int, metavar="N", help="makes --draws repeatable")
    tables.add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    import pandas as pd

    from paintbox.tables.reading import read_rows

    tables.check_rows_named(arguments)
    options = tables.options_keeping_ids(arguments)
    output.check_file(arguments.out, sources=[arguments.fit, arguments.rows])
    fit = models.load_for("impute", arguments.fit)
    rows = (
        None if arguments.rows is None else read_rows(arguments.rows, fit.table, fit._table.habits, **options)
    )
    filled = _completions(fit, rows, arguments.draws, arguments.seed)
    if arguments.draws is None:
        output.write_csv(filled[0], arguments.out, index=_labels_rows(filled[0].index))
    else:
        stacked = pd.concat(filled, keys=range(len(filled)), names=["draw"])
        names = [name if name is not None else "row" for name in stacked.index.names]
        output.write_csv(stacked.rename_axis(names), arguments.out)
    return console.DONE


def _completions(
    fit: Any, rows: "pd.DataFrame | None", draws: int | None, seed: int | None
) -> "list[pd.DataFrame]":
    """Columns that the fitted table lacks are carried through."""
    from paintbox.core.summaries.wording import listed
    from paintbox.errors import DataWarning, warn
    from paintbox.options import suggest

    columns = [] if rows is None else list(rows.items())
    extra = {name: (at, own.array) for at, (name, own) in enumerate(columns) if name not in fit.table.columns}
    extra = (
        extra if len(extra) < len(columns) else {}
    )  # rows with nothing in common are for `impute` to refuse
    if extra:
        hint = suggest(next(iter(extra)), fit.table.columns)
        warn(
            f"The fit has no {listed(list(map(repr, extra)))}: written as read, and not used. {hint}",
            DataWarning,
        )
    found = fit.impute(*([] if rows is None else [rows.drop(columns=list(extra))]), draws=draws, seed=seed)
    filled: list[pd.DataFrame] = [found] if draws is None else found
    for one in filled:
        for name, (place, values) in extra.items():
            one.insert(place, name, values)
    return filled


def _labels_rows(index: "pd.Index[Any]") -> bool:
    import pandas as pd

    return index.name is not None or not index.equals(pd.RangeIndex(len(index)))
