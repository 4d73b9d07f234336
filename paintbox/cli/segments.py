"""`paintbox segments`: choose, name, explain and compare a saved fit's segments."""

from __future__ import annotations

import argparse
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paintbox.cli import console, models, output, results, tables

if TYPE_CHECKING:
    import pandas as pd

    from paintbox.segments.result import Segments

_SEGMENTS, (_PROFILE, _COMPARISONS) = "segments.csv", results.OF_SEGMENTS
_FILES = [results.FIT, _SEGMENTS, _PROFILE, _COMPARISONS, results.REPORT]
_OFFERED = 10  # numbers of segments
_KEY = (
    "Separation is that of the nearest two, in standard deviations; a gap takes about 2.7.\n"
    "Stability is how well each chain alone finds them, up to 1."
)

HELP = "choose, name, explain and compare a saved fit's segments"
DESCRIPTION = (
    "Print the numbers of segments to choose from, and what marks each segment. With --out, write"
    f" {results.FIT} (with the choice, which the other commands then use), {_SEGMENTS} (each row's segment),"
    f" {_PROFILE} (what each segment is like), {_COMPARISONS} and {results.REPORT}. --out may be the fit's own folder."
)
EXAMPLE = "paintbox segments results --segments 2 --name small --name large --compare churned --out results"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    results.add_fit_argument(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="the folder for the results, made if need be")
    add = parser.add_argument_group("choosing").add_argument
    add(
        "--segments",
        type=int,
        metavar="K",
        help="exactly this many (default: as chosen, or as the data show)",
    )
    add("--view", metavar="VIEW", help="a view's number, or a column in it (default: the most telling)")
    add(
        "--name", action="append", metavar="TEXT", help="once for each segment, in the order of their numbers"
    )
    results.add_outcome_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    fit = models.load_with_segments(arguments.fit)
    if arguments.out is not None:
        output.check_folder(arguments.out, _FILES)
    asked, view = results.outcome_options(arguments, fit), _view(arguments.view, fit)
    chooses = (arguments.segments, view, arguments.name) != (None, None, None)
    if arguments.segments is not None:
        results.check_segments(arguments.segments, len(fit.table))
    if not all(map(str.strip, arguments.name or ())):
        raise ValueError("A --name is empty. Give each segment one.")
    if chooses:
        fit = fit.with_segments(arguments.segments, view=view, names=arguments.name)
    segments = fit.segments(weights=asked.get("weights"))
    compared = {outcome: segments.compare(outcome) for outcome in asked.get("outcomes", ())}

    console.show(_offer(fit.segmentations(max(_OFFERED, len(segments.names)), view=view)))
    console.show(f"\n{_marks(fit)}")
    if "weights" in asked:
        console.show(
            _titled(f"Shares, weighted by {asked['weights']}", segments.shares.drop(columns="error"))
        )
    for outcome, table in compared.items():
        console.show(_titled(f"{outcome} in each segment, with 95% intervals", table))
    if arguments.out is not None:
        _write(fit, segments, compared, asked, arguments.out)
    elif chooses:
        console.show("\nThis choice was not saved. To keep it, give --out.")
    return console.DONE


def _view(text: str | None, fit: Any) -> int | None:
    from paintbox.core.questions.conditions import position_of

    if text is None:
        return None
    if not text.isdecimal():
        column = tables.column_named(text, fit.table.columns, "--view")
        return int(fit._estimate.views[position_of(fit._table, column)])
    if int(text) > fit.views.max():
        raise ValueError(
            f"There is no view {text}. Give --view a number from 0 to {fit.views.max()}, or a column."
        )
    return int(text)


def _offer(table: pd.DataFrame) -> str:
    words = {flag: table[flag].map({True: "yes", False: ""}) for flag in ("gaps", "recommended")}
    return f"{_layout(table.round(2).assign(**words))}\n\n{_KEY}"


def _marks(fit: Any) -> str:
    from paintbox.core.summaries.layout import Summary

    section = next(section for section in fit.findings() if section.topic in ("segments", "none"))
    return Summary(section, ())._as_text(reword=console.in_flags)


def _titled(title: str, table: pd.DataFrame) -> str:
    from paintbox.core.summaries.wording import plain

    return f"\n{plain(title)}\n{_layout(table)}"


def _layout(table: pd.DataFrame) -> str:
    from paintbox.core.summaries.wording import name

    flat = table.reset_index()
    for column in {"level", "name"} & {*flat.columns}:
        flat[column] = flat[column].map(name)
    text = flat.to_string(index=False, na_rep="-", float_format=_number)
    return "\n".join(line.rstrip() for line in text.splitlines())


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _write(
    fit: Any,
    segments: Segments,
    compared: Mapping[Hashable, pd.DataFrame],
    asked: dict[str, Any],
    folder: Path,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    fit.save(folder / results.FIT)
    output.write_csv(models.segments_table(fit), folder / _SEGMENTS)
    output.write_csv(segments.profile(), folder / _PROFILE, index=False)
    # Written even when empty, or those of an earlier choice would pass for this one's.
    output.write_csv(_stacked(compared), folder / _COMPARISONS, index=False)
    fit.report(folder / results.REPORT, **asked)
    console.show(f"\nWrote {', '.join(_FILES[:-1])} and {_FILES[-1]} in {folder}")


def _stacked(compared: Mapping[Hashable, pd.DataFrame]) -> pd.DataFrame:
    """Every outcome in one table, laid out as a profile is."""
    import pandas as pd

    lines = [
        {"column": outcome, "statistic": statistic, "value": line.pop(statistic), **line}
        for outcome, table in compared.items()
        for statistic in table.columns[:1]
        for line in table.reset_index().to_dict("records")
    ]
    named = ["name"] * any("name" in table for table in compared.values())
    columns = ["segment", "column", "statistic", "level", "value", "lower", "upper", *named]
    return pd.DataFrame(lines, columns=columns, dtype=object)
