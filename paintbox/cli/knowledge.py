"""The flags of `paintbox fit` that say what the user already knows."""

import argparse
import csv
import fnmatch
from collections.abc import Hashable, Iterator
from typing import Any


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "what you know", "For multiview. Rows are named by --index, or from 0."
    ).add_argument
    add("--adjust-for", action="append", metavar="COL", help="a column whose effect to take out; repeatable")
    add(
        "--source",
        type=_source,
        action="append",
        metavar="NAME=A,B",
        help="a source's columns, in which * stands for any text; repeatable",
    )
    add(
        "--one-view",
        action="store_true",
        help="one clustering by all columns, such as the sources' consensus",
    )
    add("--same", type=names, action="append", metavar="R1,R2", help="rows that share a segment; repeatable")
    add("--different", type=names, action="append", metavar="R1,R2", help="rows that do not; repeatable")
    add("--labels", metavar="COL", help="a column with the class of some rows, which names their segments")


def options(arguments: argparse.Namespace, data: Any) -> Iterator[tuple[str, str, Any]]:
    """Each flag, its option, and its value or None. With no `data` yet, names stay as they were written."""
    if arguments.one_view and arguments.view:
        raise ValueError("--one-view puts all columns in one view, so it takes no --view. Drop one of them.")
    sources = dict(arguments.source or ())
    if len(sources) < len(arguments.source or ()):
        raise ValueError("--source gives one name twice. Name each source once, with all its columns.")
    if data is not None:
        columns = (
            {str(name): name for name in getattr(data, "columns", range(data.shape[1]))} if sources else {}
        )
        sources = {name: _matching(patterns, columns) for name, patterns in sources.items()}
    yield "one-view", "views", 1 if arguments.one_view else None
    yield "adjust-for", "adjust_for", arguments.adjust_for
    yield "source", "sources", sources or None
    yield "labels", "labels", arguments.labels
    for flag in ("same", "different"):
        if (groups := getattr(arguments, flag)) and data is not None:
            rows = {str(label): label for label in getattr(data, "index", range(data.shape[0]))}
            groups = [[rows.get(text, text) for text in group] for group in groups]
        yield flag, flag, groups


def names(text: str) -> list[str]:
    found = next(csv.reader([text], skipinitialspace=True), [])
    if not found or not all(found):
        raise argparse.ArgumentTypeError(f"expected names between commas, such as a,b, not {text!r}")
    return found


def _source(text: str) -> tuple[str, list[str]]:
    name, _, columns = text.partition("=")
    if not name or not columns:
        raise argparse.ArgumentTypeError(f"expected NAME=COLUMNS, such as image=pixel*, not {text!r}")
    return name, names(columns)


def _matching(patterns: list[str], columns: dict[str, Hashable]) -> list[Hashable]:
    """A pattern that matches nothing is kept, for the model to refuse by name."""
    found = ([text] if text in columns else fnmatch.filter(columns, text) or [text] for text in patterns)
    return [columns.get(text, text) for own in found for text in own]
