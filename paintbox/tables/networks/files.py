"""A network's file as a DataFrame. Edge lists often have no header, and nodes' names must stay as written."""

import os
import re
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.tables.files.header import HeaderError
from paintbox.tables.files.options import Note, ReadOptions
from paintbox.tables.networks.edges import is_edge_list
from paintbox.tables.reading import existing, read_noting, warn_of
from paintbox.tables.typed_files import typed_reader

# Words for an edge's ends; or two names that differ only in their last letter, as "gene_a gene_b" do.
_ENDS = re.compile(r"(?i)from|source|src|target|node|vertex|sender|parent|^(.*)\w \1\w$|(\b|_)(id|name)\b")


class _EveryColumn:
    def __contains__(self, name: object) -> bool:
        return True


def read_network_file(path: "str | os.PathLike[str]", **options: Any) -> pd.DataFrame:
    """The edge list or matrix in a file, given options of `read_table`."""

    def read(**more: Any) -> tuple[pd.DataFrame, list[Note]]:
        return read_noting(path, ReadOptions(labels=_EveryColumn(), **(options | more)))

    with existing(path).open("rb") as file:
        if re.fullmatch(rb"\S+ \S+ \{.*\}\s*", file.readline(2**16)):
            raise DataError(
                f"{path} has NetworkX's attributes after each edge. Give the graph from networkx.read_edgelist, or "
                "write the file with data=False."
            )
    guess_header = "header_row" not in options
    try:
        frame, notes = read()
        typed = bool(typed_reader(existing(path)))
        if not typed and "delimiter" not in options and _is_spaced(frame):
            options["delimiter"] = " "
            frame, notes = read()
        headless = guess_header and not typed and is_edge_list(frame) and _header_is_an_edge(frame)
    except HeaderError:
        if not guess_header:
            raise
        typed, headless = False, True
    if headless:
        options["header_row"] = False
        frame, notes = read()

    if not is_edge_list(frame):
        if options.get("header_row") is False and "index" not in options:
            frame.columns = pd.RangeIndex(frame.shape[1])
    elif not (typed or _has_numbered_nodes(frame)):
        ends = list(frame.columns[:2])
        frame, notes = read(text=ends)
        frame[ends] = frame[ends].astype(object)
        frame = frame[
            ~frame[ends[0]].isin(["#", "%"]) & (frame[ends] != ends).any(axis=1)
        ]  # a later comment or header
        if guess_header and not headless and not _ENDS.search(" ".join(map(str, ends))):
            notes.append(
                Note(
                    None,
                    f"{ends} was taken as the header. If it is an edge, put a line such as from,to above it.",
                )
            )
    warn_of([note for note in notes if "unnamed first column" not in note.text])
    return frame if is_edge_list(frame) else _with_numbers(frame)


def _is_spaced(frame: pd.DataFrame) -> bool:
    """Whether its one column holds two names, and perhaps a value, between spaces."""
    return frame.shape[1] == 1 and {len(str(cell).split()) for cell in frame.iloc[:, 0]} in ({2}, {3})


def _header_is_an_edge(frame: pd.DataFrame) -> bool:
    names, ends = [str(name) for name in frame.columns[:2]], frame.iloc[:, :2].astype(str).to_numpy()
    later = ends[(ends != names).any(axis=1)] if _ENDS.search(" ".join(names)) else ends
    return all(map(str.isdecimal, names)) or not set(names).isdisjoint(later.ravel())


def _has_numbered_nodes(frame: pd.DataFrame) -> bool:
    """Whether both ends are whole numbers, held exactly. Then 7 and 7.0 are one node, and NaN is none."""
    ends = [frame.iloc[:, place].dropna() for place in (0, 1)]
    return all(
        end.dtype.kind == "i" or (end.dtype.kind == "f" and ((end % 1 == 0) & (end.abs() < 2**53)).all())
        for end in ends
    )


def _with_numbers(matrix: pd.DataFrame) -> pd.DataFrame:
    """One word, even on the diagonal, makes a whole column text. Its 0s and 1s become numbers again."""
    for name, column in matrix.items():
        if column.dtype.kind == "O":
            numbers = pd.to_numeric(column.astype(object), errors="coerce")
            if numbers.isin([0, 1]).any() and numbers.dropna().isin([0, 1]).all():
                matrix[name] = np.where(numbers.isna(), column.astype(object), numbers)
    return matrix
