"""`paintbox assign`: put new rows in a saved fit's segments."""

import argparse
from pathlib import Path

from paintbox.cli import console, models, output, results, tables

HELP = "put new rows in a saved fit's segments"
DESCRIPTION = (
    "Write each new row's segment, its probability, and whether the row is unlike any segment, as CSV. The file"
    " may be larger than memory, and have more or fewer columns than were fitted. --index carries an id column"
    " through, as it is written."
)
EXAMPLE = "paintbox assign results new.csv --index customer --out scored.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    results.add_fit_argument(parser)
    parser.add_argument("rows", type=Path, help=f"the new rows: {tables.HELP}")
    output.add_file_flag(parser)
    tables.add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    from paintbox.storage.spreadsheets import with_row_heading

    output.check_file(arguments.out, sources=[arguments.fit, arguments.rows])
    segments = models.load_with_segments(arguments.fit).segments()
    options = tables.options_keeping_ids(arguments)
    if arguments.out is None:
        output.write_pieces(map(with_row_heading, segments._assigner.pieces(arguments.rows, options)), None)
    else:
        segments.assign(arguments.rows, out=arguments.out, **options)
    return console.DONE
