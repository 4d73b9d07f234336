"""`paintbox inspect`: show how a file is read, and the family that each column would get."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from paintbox.cli import console, tables

if TYPE_CHECKING:
    import pandas as pd

HELP = "show each column's guessed family, and why"
DESCRIPTION = (
    "Read a table as fit would. Prints each column's family with the reason, what would be set"
    " aside, and the choices made in reading. Exits with 1 if fit would refuse the table."
)
EXAMPLE = "paintbox inspect survey.csv --decimal , --missing -999"
_WIDEST_EXAMPLE = 24


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", type=Path, help=tables.HELP)
    tables.add_type_flag(parser)
    tables.add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    from paintbox.core.summaries.wording import plain
    from paintbox.tables.inspection import REFUSED, SET_ASIDE, inspect_table

    rows, found = inspect_table(
        arguments.table, tables.declared_types(arguments), tables.reading_options(arguments)
    )
    refused, aside = found["family"] == REFUSED, found["family"] == SET_ASIDE
    modelled = int((~refused & ~aside).sum())
    console.show(
        f"{rows:,} rows x {len(found):,} columns: {modelled:,} modelled, {aside.sum():,} set aside\n"
    )
    console.show(_layout(found.assign(reason=found["reason"].mask(refused, "see the error below"))))
    for heading, kind in ("Rules that imputed and simulated rows will keep\n", "rules"), ("", "notes"):
        lines = [
            f"{plain(str(name))}: {console.in_flags(text)}" for name, text in found[kind].items() if text
        ]
        if lines:
            console.show("\n" + heading + "\n".join(lines))
    errors = found["reason"][refused].tolist()
    if not modelled and not errors:
        errors = ["No column is left to model. Add columns that vary, or declare these in types=."]
    for error in errors:
        console.show_error(ValueError(error))
    return console.FAILED if errors else console.DONE


def _layout(found: "pd.DataFrame") -> str:
    from paintbox.core.summaries.wording import plain

    lines = [("column", "family", "missing", "distinct", "example", "why")]
    for name, row in found.iterrows():
        example = "" if row["example"] is None else plain(str(row["example"])).removesuffix(" 00:00:00")
        if len(example) > _WIDEST_EXAMPLE:
            example = example[: _WIDEST_EXAMPLE - 3] + "..."
        counts = f"{row['missing']:,}", f"{row['distinct']:,}"
        lines.append((plain(str(name)), row["family"], *counts, example, console.in_flags(row["reason"])))
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(line, "<<>><<", widths, strict=True)
        ).rstrip()
        for line in lines
    )
