"""`paintbox resume`: continue a saved fit's chains."""

import argparse

import paintbox as pb
from paintbox.cli import models, output, results

HELP = "continue a saved fit's chains"
DESCRIPTION = (
    f"Continue the chains as if they had never stopped. {results.DESCRIPTION} --out may be"
    " the fit's own folder: the longer fit then replaces it."
)
EXAMPLE = "paintbox resume results --out results --draws 1000"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    results.add_fit_argument(parser)
    results.add_folder_flags(parser)
    sampling = parser.add_argument_group("sampling")
    sampling.add_argument(
        "--draws",
        type=int,
        metavar="N",
        help="further draws a chain (default: finish a run that was cut short, or go on until the chains agree)",
    )
    results.add_execution_flags(sampling)


def run(arguments: argparse.Namespace) -> int:
    saved = pb.load(arguments.fit)
    output.check_folder(arguments.out, results.names(models.name_of(saved)))
    with results.execution_options(arguments) as options:
        fit = saved.resume(draws=arguments.draws, **options)
    return results.write(fit, arguments.out, quiet=arguments.quiet)
