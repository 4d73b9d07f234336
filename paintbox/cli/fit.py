"""`paintbox fit`: fit a model to a table or a network."""

import argparse
from pathlib import Path
from typing import Any

import paintbox as pb
from paintbox.cli import console, knowledge, models, output, results, tables

HELP = "find a table's segments, views and clusters"
DESCRIPTION = (
    "Find the groups among a table's rows, and the columns that move together; or fit another --model. "
    + results.DESCRIPTION
)
EXAMPLE = "paintbox fit table.csv --out results --seed 0 --type zip=category"
_PASSED_ON = ["method", "start", "seed", "chains", "warmup", "draws", "keep"]  # to `pb.fit`, as they are
_PASSED_ON += ["restarts", "max_views", "max_clusters"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table", type=Path, help=f"{tables.HELP}; for a network, an edge list or a square matrix"
    )
    results.add_folder_flags(parser)

    tables.add_reading_flags(parser)

    model = parser.add_argument_group("model")
    model.add_argument(
        "--model",
        choices=models.MODELS,
        help="; ".join(f"{name}: {entry.finds}" for name, entry in models.MODELS.items())
        + " (default: multiview; crosscat with --method variational, or a --checkpoint that holds one)",
    )
    model.add_argument(
        "--factors", type=int, metavar="N", help="for multiview, the number of factors (default: learned)"
    )
    model.add_argument(
        "--method",
        choices=console.METHODS,
        default="gibbs",
        help="exact sampling (the default), or for crosscat an approximation",
    )
    tables.add_type_flag(model)
    model.add_argument(
        "--ignore",
        action="append",
        metavar="COL",
        help="a column to keep with the fit but out of the model, such as an id or an outcome; repeatable",
    )
    model.add_argument(
        "--segments", type=int, metavar="K", help="exactly this many segments (default: as the data show)"
    )
    model.add_argument(
        "--view",
        type=knowledge.names,
        action="append",
        metavar="A,B",
        help='columns known to form a view, with a name that holds a comma in "quotes"; repeatable',
    )
    add = model.add_mutually_exclusive_group().add_argument
    add("--directed", action="store_const", const=True, help="a network's links go one way")
    add("--undirected", dest="directed", action="store_const", const=False, help="they go both ways")

    knowledge.add_flags(parser)

    sampling = parser.add_argument_group("sampling")
    add = sampling.add_argument
    add("--seed", type=int, metavar="N", help="makes the run repeatable")
    add("--chains", type=int, metavar="N", help="independent chains (default: 4)")
    add("--warmup", type=int, metavar="N", help="sweeps a chain discards first (default: automatic)")
    add("--draws", type=int, metavar="N", help="draws a chain (default: until the findings are settled)")
    add("--keep", type=int, metavar="N", help="the most partitions kept a chain (default: automatic)")
    add(
        "--start",
        choices=console.STARTS,
        default="search",
        help="chains begin from a search guided by the data (the default), with all columns in one view, with"
        " each in its own, or from a variational fit",
    )
    results.add_execution_flags(sampling)

    add = parser.add_argument_group("with --method variational").add_argument
    add("--restarts", type=int, metavar="N", help="separate searches, of which the best is kept (default: 4)")
    add("--max-views", type=int, metavar="N", help="the most views (default: 30)")
    add("--max-clusters", type=int, metavar="N", help="the most clusters in a view (default: 50)")


def run(arguments: argparse.Namespace) -> int:
    arguments.model = arguments.model or _default_model(arguments)
    output.check_folder(arguments.out, results.names(arguments.model), sources=[arguments.table])
    _model(arguments, None)  # a flag that does not apply is refused before any reading
    with results.execution_options(arguments) as options:
        options |= {name: getattr(arguments, name) for name in _PASSED_ON}
        data = _data(arguments)
        if arguments.segments is not None:
            results.check_segments(arguments.segments, data.shape[0])
        fit = pb.fit(data, _model(arguments, data), **options)
    if arguments.segments is not None:
        fit = _with_segments(fit, arguments.segments, arguments.out)
    return results.write(fit, arguments.out, quiet=arguments.quiet)


def _with_segments(fit: Any, count: int, folder: Path) -> Any:
    try:
        return fit.with_segments(count)
    except BaseException:  # Ctrl-C too: the draws took far longer than choosing again will
        folder.mkdir(parents=True, exist_ok=True)
        fit.save(folder / results.FIT)
        console.notify(f"The fit is in {folder / results.FIT}. Choose its segments with `paintbox segments`.")
        raise


def _default_model(arguments: argparse.Namespace) -> str:
    """Only CrossCat has a variational method, and a run that began as CrossCat goes on as it."""
    from paintbox.storage.checkpoint import holds_model

    plain = arguments.method == "variational" or holds_model(arguments.checkpoint, pb.CrossCat)
    return "crosscat" if plain else "multiview"


def _model(arguments: argparse.Namespace, data: Any) -> Any:
    entry, options = models.MODELS[arguments.model], {}
    if arguments.segments is not None and not entry.has_segments:
        raise ValueError(
            f"--segments does not apply to --model {arguments.model}. Drop it, or use --model {models.WITH_SEGMENTS}."
        )
    given = [
        ("type", "types", tables.declared_types(arguments) or None),
        ("view", "views", arguments.view),
        *knowledge.options(arguments, data),
        ("ignore", "ignore", arguments.ignore),
        ("factors", "factors", arguments.factors),
        ("directed", "directed", arguments.directed),
    ]
    for flag, option, value in given:
        if value is None:
            continue
        if not entry.takes(option):
            able = " or ".join(name for name, other in models.MODELS.items() if other.takes(option))
            raise ValueError(
                f"--{'undirected' if value is False else flag} does not apply to --model {arguments.model}."
                f" Drop it, or use --model {able}."
            )
        options[option] = value
    return entry.model(**options)


def _data(arguments: argparse.Namespace) -> Any:
    from paintbox.tables.encoded import declared_families
    from paintbox.tables.networks import read_network_file
    from paintbox.tables.reading import read_to_model
    from paintbox.tables.sources import is_sparse_file, loaded

    options = tables.reading_options(arguments)
    if is_sparse_file(arguments.table):
        return loaded(arguments.table, options)
    if not models.MODELS[arguments.model].fits_tables:
        return read_network_file(arguments.table, **options)
    # An ignored column may hold anything, as a category may.
    declared = declared_families(
        dict.fromkeys(arguments.ignore or (), "category") | tables.declared_types(arguments)
    )
    return read_to_model(arguments.table, declared, **options)
