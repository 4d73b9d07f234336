"""`paintbox fit`: find a table's views and clusters."""

import argparse
import csv
from pathlib import Path
from typing import Any

import paintbox as pb
from paintbox.cli import console, output, tables

_VIEWS, _CLUSTERS = "views.csv", "clusters.csv"


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "fit",
        help="find a table's views and each view's clusters",
        description="Group a table's columns into views, and cluster its rows in each view. Prints a summary,"
        f" and writes {_VIEWS} (each column's view) and {_CLUSTERS} (each row's cluster in each view)."
        " Ctrl-C keeps the draws so far.",
        epilog="example: paintbox fit table.csv --out results --seed 0 --type zip=category",
    )
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("table", type=Path, help=tables.HELP)
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results, made if need be")
    add("--quiet", action="store_true", help="print only warnings and errors")

    tables.add_reading_flags(parser)

    model = parser.add_argument_group("model")
    tables.add_type_flag(model)
    model.add_argument(
        "--view",
        type=_columns,
        action="append",
        metavar="A,B",
        help='columns known to form a view, with a name that holds a comma in "quotes"; repeatable',
    )

    add = parser.add_argument_group("sampling").add_argument
    add("--seed", type=int, metavar="N", help="makes the run repeatable")
    add("--chains", type=int, default=4, metavar="N", help="independent chains (default: %(default)s)")
    add("--warmup", type=int, metavar="N", help="sweeps a chain discards first (default: automatic)")
    add("--draws", type=int, metavar="N", help="draws a chain (default: until the chains agree)")
    add("--workers", type=int, metavar="N", help="threads (default: automatic)")
    add("--time-limit", type=float, metavar="SECONDS", help="stop after this long, with the draws so far")


def run(arguments: argparse.Namespace) -> int:
    output.check_folder(arguments.out, (_VIEWS, _CLUSTERS), source=arguments.table)
    types = tables.declared_types(arguments)
    fit = pb.fit(
        tables.read(arguments.table, arguments, types),
        pb.CrossCat(types=types, views=arguments.view),
        chains=arguments.chains,
        warmup=arguments.warmup,
        draws=arguments.draws,
        workers=arguments.workers,
        time_limit=arguments.time_limit,
        progress=False if arguments.quiet else None,
        seed=arguments.seed,
    )
    views, clusters = fit.views, fit.clusters.add_prefix("view_")
    output.write_csv(views.rename_axis("column").to_frame("view"), arguments.out / _VIEWS)
    output.write_csv(clusters.rename_axis("row"), arguments.out / _CLUSTERS)
    if not arguments.quiet:
        console.show(fit.summary()._as_text(reword=console.in_flags))
        console.show(f"\nWrote {_VIEWS} and {_CLUSTERS} in {arguments.out}")
    return console.INTERRUPTED if fit._chains.ending == "interrupted" else console.DONE


def _columns(text: str) -> list[str]:
    columns = next(csv.reader([text], skipinitialspace=True), [])
    if not columns or not all(columns):
        raise argparse.ArgumentTypeError(f"expected column names between commas, such as a,b, not {text!r}")
    return columns
