"""The options by which the user says what they know, checked and in one form."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from paintbox.errors import DataError
from paintbox.models.crosscat.grouping import Groups
from paintbox.tables import EncodedTable
from paintbox.tables.encoded import check_known


def as_sources(sources: Any) -> dict[Hashable, tuple[Hashable, ...]] | None:
    if sources is None:
        return None
    named = dict(enumerate(sources)) if isinstance(sources, list | tuple) else sources
    if not isinstance(named, Mapping) or not all(map(pd.api.types.is_list_like, named.values())):
        raise TypeError(
            f"sources must name groups of columns, as in {{'image': ['x1', 'x2'], 'text': ['a', 'b']}}; not {sources!r}."
        )
    found, homes = (
        {name: tuple(_plain(columns)) for name, columns in named.items()},
        dict[Hashable, Hashable](),
    )
    for source, columns in found.items():
        if not columns:
            raise ValueError(f"Source {source!r} has no columns. Name some, or take it out of sources=.")
        for column in columns:
            if homes.setdefault(column, source) != source:
                raise ValueError(
                    f"Column {column!r} is in both source {homes[column]!r} and source {source!r}. Sources may not"
                    " overlap: keep it in one."
                )
    return {name: tuple(dict.fromkeys(columns)) for name, columns in found.items()}


def located(
    sources: Mapping[Hashable, Iterable[Hashable]], table: EncodedTable, words: Iterable[Hashable]
) -> "dict[Hashable, pd.Index[Any]]":
    """Each source's columns, of which some must be modelled."""
    found = {name: pd.Index(list(columns), tupleize_cols=False) for name, columns in sources.items()}
    known, modelled = dict.fromkeys([*table.frame.columns, *words]), {*table.columns, *words}
    for name, columns in found.items():
        check_known(columns, known, f"Source {name!r} names")
        if modelled.isdisjoint(columns):
            raise DataError(f"Every column of source {name!r} is set aside. Take it out of sources=.")
    return found


def as_rows(option: str, groups: Any) -> Groups:
    listed: list[Any] = list(groups) if pd.api.types.is_list_like(groups) else [None]
    if not all(map(pd.api.types.is_list_like, listed)):
        raise TypeError(
            f"{option}= must list groups of rows by their labels, as in [['r1', 'r2']]; not {groups!r}."
        )
    found = tuple(tuple(_plain(group)) for group in listed)
    if short := [group for group in found if len(group) < 2]:
        raise ValueError(
            f"{option}= has a group of fewer than two rows, {list(short[0])}, which says nothing."
        )
    return found


def as_labels(labels: Any) -> Any:
    """A column's name, or a dict without the missing labels."""
    if isinstance(labels, Mapping | pd.Series):
        if isinstance(labels, pd.Series) and labels.dropna().index.has_duplicates:
            raise ValueError("labels= gives a row two labels. Give it an index with no repeats.")
        pairs = zip(_plain(labels.keys()), _plain(label for _, label in labels.items()), strict=True)
        return {row: label for row, label in pairs if not pd.isna(label)}
    if not pd.api.types.is_hashable(labels):
        raise TypeError(
            "labels must be a column's name, or map rows to labels, as in {'r1': 'cat', 'r7': 'dog'}. For a label"
            " or None for each row in order, give pd.Series(labels, table.index)."
        )
    return labels


def _plain(values: Iterable[Any]) -> list[Any]:
    """NumPy's scalars as Python's, which a file holds in less room."""
    return [
        value.item() if getattr(getattr(value, "dtype", None), "kind", "O") in "biufU" else value
        for value in values
    ]
