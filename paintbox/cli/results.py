"""What the commands that sample have in common: their flags, and the folder of results that they leave."""

import argparse
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import paintbox as pb
from paintbox.cli import console, models, output, tables

FIT, REPORT = "fit.paintbox", "report.html"
DESCRIPTION = (
    f"Prints a summary, and writes {REPORT} (the findings, for a browser), {FIT} (for the other commands) and"
    " the model's own tables: by default segments.csv (each row's segment), views.csv (each column's view) and"
    " clusters.csv (each row's cluster in each view). Ctrl-C keeps the draws so far."
)
OF_SEGMENTS = "profile.csv", "comparisons.csv"


def names(model: str) -> list[str]:
    """The files that a fit of this model leaves, in the order of writing."""
    return [FIT, *models.MODELS[model].tables, REPORT]


def add_fit_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fit", type=_saved_fit, help=f"a saved fit, or the folder that holds {FIT}")


def add_folder_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results, made if need be")
    add("--quiet", action="store_true", help="print only warnings and errors")


def add_outcome_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "comparing segments", "Such columns are best fitted with --ignore."
    ).add_argument
    add("--compare", action="append", metavar="COL", help="an outcome to give for each segment; repeatable")
    add("--weights", metavar="COL", help="survey weights, for shares, profiles and comparisons")


def outcome_options(arguments: argparse.Namespace, fit: Any) -> dict[str, Any]:
    """The flags that were given, as options of `report`."""
    options: dict[str, Any] = {}
    if arguments.compare or arguments.weights is not None:
        models.check_has_segments(fit, arguments.fit)
    if arguments.compare:
        named = dict.fromkeys(arguments.compare)
        options["outcomes"] = [tables.column_named(text, fit.table.columns, "--compare") for text in named]
    if arguments.weights is not None:
        options["weights"] = tables.column_named(arguments.weights, fit.table.columns, "--weights")
    return options


def check_segments(count: int, rows: int) -> None:
    from paintbox.segments.ladder import MOST

    if not 1 <= count <= min(rows, MOST):
        raise ValueError(f"--segments must be from 1 to {min(rows, MOST)}, not {count}.")


def add_execution_flags(group: "argparse._ActionsContainer") -> None:
    add = group.add_argument
    add("--workers", type=int, metavar="N", help="threads (default: automatic)")
    add("--time-limit", type=float, metavar="SECONDS", help="stop after this long, with the draws so far")
    add("--scheduler", metavar="ADDRESS", help="run the chains on the Dask cluster with this scheduler")
    add("--checkpoint", type=Path, metavar="PATH", help="save the run here as it goes, to continue if killed")


@contextmanager
def execution_options(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The execution flags as options of `fit` and `resume`, with a client that lasts as long as the block."""
    with ExitStack() as stack:
        yield {
            "workers": arguments.workers,
            "executor": None if arguments.scheduler is None else stack.enter_context(_client(arguments)),
            "checkpoint": arguments.checkpoint,
            "time_limit": arguments.time_limit,
            "progress": False if arguments.quiet else None,
        }


def _client(arguments: argparse.Namespace) -> Any:
    if arguments.workers is not None:
        raise ValueError("A cluster has its own workers. Give --scheduler or --workers, not both.")
    if not arguments.scheduler.strip():
        raise ValueError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
    try:
        import distributed
    except ImportError:
        raise ImportError("--scheduler needs Dask. Install factorial-paintbox[dask].") from None
    connect: Any = distributed.Client
    try:
        return connect(arguments.scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(
            f"No Dask scheduler answers at {arguments.scheduler} ({error}). Check --scheduler."
        ) from None


def write(fit: Any, folder: Path, *, quiet: bool) -> int:
    """Write the results, the fit first since the rest can be made from it; return the exit code."""
    model = models.name_of(fit)
    files: dict[str, Callable[[Path], object]] = {FIT: partial(_undisturbed, fit.save)}
    files |= {name: partial(_write_table, table, fit) for name, table in models.MODELS[model].tables.items()}
    written = [
        name for name, save in files.items() if _attempt(partial(_save, save, folder, name), folder / name)
    ]
    shown = quiet or _attempt(
        lambda: console.show(fit.summary()._as_text(reword=console.in_flags)), "the summary"
    )
    written += [REPORT] * _attempt(partial(_save, fit.report, folder, REPORT), folder / REPORT)
    if FIT not in written:
        _keep_elsewhere(fit)
    elif stale := [name for name in OF_SEGMENTS if (folder / name).is_file()]:
        console.notify(
            f"warning: {folder} still has the {' and '.join(stale)} of an earlier fit. `paintbox segments` with --out"
            " writes them afresh."
        )
    if written and (not quiet or len(written) < len(names(model))):
        say = console.show if shown and not quiet else console.notify
        listed = " and ".join(filter(None, [", ".join(written[:-1]), written[-1]]))
        _attempt(
            partial(say, "\n" * (say is console.show) + f"Wrote {listed} in {folder}"), "standard output"
        )
    if not shown or len(written) < len(names(model)):
        return console.FAILED
    return console.INTERRUPTED if fit._chains.ending == "interrupted" else console.DONE


def _undisturbed(save: Callable[[Path], object], path: Path) -> None:
    """Ctrl-C is often pressed twice, and the second must not cost the run that the first has ended."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        save(path)


def _write_table(table: Callable[[Any], Any], fit: Any, path: Path) -> None:
    output.write_csv(table(fit), path)


def _save(save: Callable[[Path], object], folder: Path, name: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    save(folder / name)


def _attempt(action: Callable[[], object], what: object) -> bool:
    """One result that cannot be written must not cost the others."""
    try:
        action()
    except pb.DataError as error:
        console.show_error(error)
    except OSError as error:
        console.notify(f"error: Could not write {what}: {error.strerror or error}.")
    else:
        return True
    return False


def _keep_elsewhere(fit: Any) -> None:
    with suppress(OSError, pb.DataError):
        fit.save(path := Path(tempfile.mkdtemp(prefix="paintbox-")) / FIT)
        console.notify(
            f"The fit was saved as {path} instead. `paintbox segments` and `paintbox report` take it."
        )


def _saved_fit(text: str) -> Path:
    path = Path(text).expanduser()
    return path / FIT if path.is_dir() else path
