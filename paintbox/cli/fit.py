"""`paintbox fit`: find a table's views and clusters."""

import argparse
import csv
from pathlib import Path
from typing import Any

import paintbox as pb
from paintbox.cli import output, results, tables
from paintbox.models.crosscat.search import STARTS


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "fit",
        help="find a table's views and each view's clusters",
        description="Group a table's columns into views, and cluster its rows in each view. "
        + results.DESCRIPTION,
        epilog="example: paintbox fit table.csv --out results --seed 0 --type zip=category",
    )
    parser.set_defaults(run=run)
    parser.add_argument("table", type=Path, help=tables.HELP)
    results.add_folder_flags(parser)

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

    sampling = parser.add_argument_group("sampling")
    add = sampling.add_argument
    add("--seed", type=int, metavar="N", help="makes the run repeatable")
    add("--chains", type=int, default=4, metavar="N", help="independent chains (default: %(default)s)")
    add("--warmup", type=int, metavar="N", help="sweeps a chain discards first (default: automatic)")
    add("--draws", type=int, metavar="N", help="draws a chain (default: until the chains agree)")
    add("--keep", type=int, metavar="N", help="the most partitions kept a chain (default: automatic)")
    add(
        "--start",
        choices=STARTS,
        default="search",
        help="chains begin from a search guided by the data (the default), with all columns in one view, or with"
        " each in its own",
    )
    results.add_execution_flags(sampling)


def run(arguments: argparse.Namespace) -> int:
    output.check_folder(arguments.out, results.NAMES, sources=[arguments.table])
    types = tables.declared_types(arguments)
    with results.execution_options(arguments) as options:
        fit = pb.fit(
            tables.read(arguments.table, arguments, types),
            pb.CrossCat(types=types, views=arguments.view),
            chains=arguments.chains,
            warmup=arguments.warmup,
            draws=arguments.draws,
            keep=arguments.keep,
            start=arguments.start,
            seed=arguments.seed,
            **options,
        )
    return results.write(fit, arguments.out, quiet=arguments.quiet)


def _columns(text: str) -> list[str]:
    columns = next(csv.reader([text], skipinitialspace=True), [])
    if not columns or not all(columns):
        raise argparse.ArgumentTypeError(f"expected column names between commas, such as a,b, not {text!r}")
    return columns
