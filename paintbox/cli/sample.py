"""`paintbox sample`: draw feature partitions from a factorial paintbox."""

import argparse
from inspect import signature
from typing import Any

import paintbox as pb
from paintbox.cli import console, output

HELP = "draw feature partitions from a law, with no data"
DESCRIPTION = (
    "Draw feature partitions from a factorial paintbox, in which each feature partitions the"
    " items independently. Writes CSV: a row per item, and its block in each feature, numbered from 0."
)
EXAMPLE = "paintbox sample --items 8 --features 3 --law pitman-yor --concentration 1 --discount 0.3"

_LAWS = {  # each one's class in `paintbox`
    "dirichlet-process": "DirichletProcess",
    "pitman-yor": "PitmanYor",
    "finite-dirichlet": "FiniteDirichlet",
    "gnedin": "Gnedin",
    "paintbox": "Paintbox",
}
_PARAMETERS = ("concentration", "discount", "blocks", "gamma", "weights")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-n", "--items", type=int, required=True, metavar="N", help="how many items to partition")
    add("--features", type=int, default=1, metavar="N", help="partitions of them (default: %(default)s)")
    add("--size", type=int, metavar="N", help="draw N feature partitions, numbered in a first column")
    add("--seed", type=int, metavar="N", help="makes the draw repeatable")
    output.add_file_flag(parser)

    note = "A concentration, discount or gamma that is left out is drawn from its default prior for each feature."
    add = parser.add_argument_group("law", note).add_argument
    add(
        "--law",
        choices=_LAWS,
        metavar="NAME",
        help=f"{', '.join(_LAWS)} (default: the first that fits the flags)",
    )
    add("--concentration", type=float, metavar="X", help="dirichlet-process, pitman-yor, finite-dirichlet")
    add("--discount", type=float, metavar="X", help="pitman-yor: from 0, and below 1")
    add("--blocks", type=int, metavar="N", help="finite-dirichlet: the most blocks")
    add("--gamma", type=float, metavar="X", help="gnedin: the probability of a single block")
    add("--weights", type=_weights, metavar="A,B", help="paintbox: each block's share; the rest is dust")


def run(arguments: argparse.Namespace) -> int:
    import pandas as pd

    from paintbox.options import check_count

    output.check_file(arguments.out)
    items, size = check_count("--items", arguments.items), 1 if arguments.size is None else arguments.size
    box = pb.FactorialPaintbox(_law(arguments), features=check_count("--features", arguments.features))
    labels = box.sample(items, size=check_count("--size", size), seed=arguments.seed)
    index = pd.MultiIndex.from_product([range(size), range(items)], names=["sample", "item"])
    frame = pd.DataFrame(labels.reshape(len(index), -1), index).add_prefix("feature_")
    output.write_csv(frame.droplevel("sample") if arguments.size is None else frame, arguments.out)
    return console.DONE


def _law(arguments: argparse.Namespace) -> "pb.Law":
    given = {name: getattr(arguments, name) for name in _PARAMETERS if getattr(arguments, name) is not None}
    fitting = [name for name in _LAWS if given.keys() <= _options(name).keys()]
    if not fitting and not arguments.law:
        raise ValueError(f"No law takes {_flags(given)}. See paintbox sample --help.")
    name = arguments.law or fitting[0]
    options = _options(name)
    if unused := [flag for flag in given if flag not in options]:
        raise ValueError(f"--law {name} takes {_flags(options)}, but not {_flags(unused)}.")
    if absent := [flag for flag, required in options.items() if required and flag not in given]:
        raise ValueError(f"--law {name} needs {_flags(absent)}.")
    law: pb.Law = getattr(pb, _LAWS[name])(**given)
    return law


def _options(law: str) -> dict[str, bool]:
    """The flags that a law takes, and whether each is required."""
    parameters = signature(getattr(pb, _LAWS[law])).parameters
    return {name: one.default is one.empty for name, one in parameters.items() if name in _PARAMETERS}


def _flags(names: Any) -> str:
    return " and ".join(f"--{name}" for name in names)


def _weights(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers such as 0.5,0.3, not {text!r}") from None
