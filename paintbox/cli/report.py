"""`paintbox report`: a saved fit's findings as one HTML page."""

import argparse
from pathlib import Path

import paintbox as pb
from paintbox.cli import console, output, results

HELP = "write a saved fit's findings as one HTML page"
DESCRIPTION = (
    "Write the findings, whether to trust them, and pictures, as a page that needs no other"
    " file and no network."
)
EXAMPLE = "paintbox report results --out penguins.html --title 'Palmer penguins'"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    results.add_fit_argument(parser)
    add = parser.add_argument
    add("--out", type=Path, metavar="FILE", help=f"the page (default: {results.REPORT}, beside the fit)")
    add("--title", metavar="TEXT", help="the page's heading")
    results.add_outcome_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    fit = pb.load(arguments.fit)
    page = arguments.out or arguments.fit.with_name(results.REPORT)
    output.check_file(page, sources=[arguments.fit])
    options = results.outcome_options(arguments, fit)
    page.parent.mkdir(parents=True, exist_ok=True)
    fit.report(page, title=arguments.title, **options)
    console.show(f"Wrote {page}")
    return console.DONE
