"""`paintbox simulate`: draw new rows from a saved fit."""

import argparse
import contextlib
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from paintbox.cli import console, models, output, results

if TYPE_CHECKING:
    import pandas as pd

    from paintbox.tables import EncodedTable

HELP = "draw new rows from a saved fit"
DESCRIPTION = "Write new rows, drawn from the posterior predictive distribution, as CSV."
EXAMPLE = "paintbox simulate results --rows 100 --given smoker=yes --given age=40 --seed 0"
_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    results.add_fit_argument(parser)
    add = parser.add_argument
    add("-n", "--rows", type=int, default=100, metavar="N", help="how many (default: %(default)s)")
    add(
        "--given",
        type=_condition,
        action="append",
        default=[],
        metavar="COL=VALUE",
        help="a value that every row has, or a range such as age=65..90 or age=65.., on which the other columns are conditioned; repeatable",
    )
    add("--seed", type=int, metavar="N", help="makes the rows repeatable")
    output.add_file_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    from paintbox.options import check_count

    rows = check_count("--rows", arguments.rows, minimum=0)
    output.check_file(arguments.out, sources=[arguments.fit])
    fit = models.load_for("simulate", arguments.fit)
    given: dict[Hashable, Any] = {}
    for condition in arguments.given:
        name, text = _split(condition, fit.table.columns)
        if name in given:
            raise ValueError(f"--given names {name!r} twice. Keep one.")
        given[name] = _value(text, name, fit._table)
    output.write_csv(fit.simulate(rows, given=given, seed=arguments.seed), arguments.out, index=False)
    return console.DONE


def _condition(text: str) -> str:
    if "=" not in text[:-1]:
        raise argparse.ArgumentTypeError(f"expected COL=VALUE, such as smoker=yes, not {text!r}")
    return text


def _split(condition: str, columns: "pd.Index[Any]") -> tuple[Hashable, str]:
    """Either side may hold an equals sign, so the longest name that fits wins."""
    from paintbox.options import suggest

    fitting = [name for name in columns if condition.startswith(f"{name}=")]
    if not fitting:
        asked = condition.rpartition("=")[0]
        raise ValueError(
            f"--given names a column {asked!r} that is not in the table. {suggest(asked, columns)}"
        )
    name = max(fitting, key=lambda name: len(str(name)))
    return name, condition.removeprefix(f"{name}=")


def _value(text: str, name: Hashable, table: "EncodedTable") -> Any:
    """The level that is written so. Text for a column of numbers or times is left for the fit to read."""
    import pandas as pd

    from paintbox.options import suggest

    encoding = dict(zip(table.columns, table.encodings, strict=True)).get(name)
    levels = () if encoding is None or encoding.numeric else getattr(encoding, "levels", ())
    written = {str(level): level for level in levels}
    if ".." in text and text not in written:
        return tuple(end or None for end in text.split("..", 1))
    if not levels:
        return text
    for spelling in (text, text.strip()):
        if spelling in written:
            return written[spelling]
    meanings: list[object] = [_TRUTHS[text.lower()]] if text.lower() in _TRUTHS else []
    for read in (float, pd.Timestamp):  # 4.0 for 4, or a day for its midnight
        with contextlib.suppress(ValueError, OverflowError):
            meanings.append(read(text))
    for level in levels:
        if level in meanings:
            return level
    raise ValueError(f"Column {name!r} has no level {text!r}. {suggest(text, levels)}")
