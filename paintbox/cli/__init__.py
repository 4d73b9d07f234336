"""The `paintbox` command. Each subcommand is a module of its name, with its help, `add_arguments` and `run`.

Help must not wait for NumPy, pandas, SciPy or Numba. So these modules import them, and the library's own modules,
inside functions, and use no `pb.name` until a command runs.
"""

import argparse
import importlib
import warnings
from collections.abc import Sequence
from functools import partial

import paintbox as pb
from paintbox.cli import console

__all__ = ["main"]

_COMMANDS = "inspect fit resume segments assign report predict impute simulate sample"
_EXIT_CODES = """exit codes:
  0    done, even if with warnings
  1    a file, its data or an option's value could not be used
  2    the command line could not be parsed
  130  interrupted"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, by default the process's own, and return its exit code."""
    with warnings.catch_warnings():
        warnings.showwarning = partial(console.show_warning, set())
        try:
            arguments = _parser().parse_args(argv)
            return int(arguments.run(arguments))
        except (ValueError, OSError, ImportError) as error:
            console.show_error(error)
            return console.FAILED
        except MemoryError:
            console.notify("error: Out of memory. Ask for fewer rows or draws.")
            return console.FAILED
        except KeyboardInterrupt:
            console.notify("interrupted")
            return console.INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="paintbox",
        description="Find the several ways in which the rows of a table cluster.",
        epilog=_EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"paintbox {pb.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS.split():
        command = importlib.import_module(f"paintbox.cli.{name}")  # here, where Ctrl-C is caught
        example = f"example: {command.EXAMPLE}"
        own = commands.add_parser(name, help=command.HELP, description=command.DESCRIPTION, epilog=example)
        own.set_defaults(run=command.run)
        command.add_arguments(own)
    return parser
