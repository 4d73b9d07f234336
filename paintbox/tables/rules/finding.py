"""Give an encoded table its rules, and keep them as it grows."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError, DataWarning, warn
from paintbox.families.base import Encoding
from paintbox.tables.encoded import ADJUSTED, ASKED, MOST_NAMED, EncodedTable, check_known, fit_column
from paintbox.tables.guess import guess
from paintbox.tables.numbering import level_numbers, numbers_of
from paintbox.tables.rules.declared import check_declared, declare
from paintbox.tables.rules.limits import Limits, find_limits, off_grid
from paintbox.tables.rules.orders import find_orders
from paintbox.tables.rules.relations import Relation, rows_breaking
from paintbox.tables.rules.sample import Sample
from paintbox.tables.rules.skips import find_skips
from paintbox.tables.rules.sums import find_sums

_REMEDY = "Correct it, make it missing, or change the declaration."


def with_rules(
    table: EncodedTable,
    bounds: Mapping[Any, Any] | None,
    precision: Mapping[Any, float | None] | None,
    *,
    find: bool,
) -> EncodedTable:
    """The table with the rules that are declared, which its rows must obey, and with those that they show."""
    bounds, precision = bounds or {}, precision or {}
    for option, names in (("bounds", bounds), ("precision", precision)):
        check_known(names, table.frame.columns, f"{option}= names")
        for name in (name for name in names if table.set_aside.get(name, ADJUSTED) != ADJUSTED):
            raise DataError(
                f"{option}= names column {name!r}, which is set aside ({table.set_aside[name]}). Take it out of "
                f"{option}=, or have it modelled."
            )
    limits, encodings = [], table._encoding_of | _of_known_columns(table)
    encodings = {name: encodings[name] for name in table.frame.columns if name in encodings}
    for name, encoding in encodings.items():
        found = find_limits(name, encoding, table.frame[name]) if find else Limits(name)
        if own := declare(found, encoding, bounds, precision):
            check_declared(own, encoding, table.frame[name], _REMEDY)
            limits.append(own)
    answered = {*table.columns, *(name for name, reason in table.set_aside.items() if reason == ADJUSTED)}
    relations = _relations(table.frame, encodings, limits) if find else []
    relations = [one for one in relations if not answered.isdisjoint(one.columns)]
    answered.update(name for one in relations for name in one.columns)
    return replace(table, rules=(*(one for one in limits if one.column in answered), *relations))


def _of_known_columns(table: EncodedTable) -> dict[Hashable, Encoding]:
    """Those that the user set aside, which still bind the others. They may hold anything."""
    found = {}
    for name in (name for name, reason in table.set_aside.items() if reason in ASKED):
        with suppress(DataError):
            if family := guess(table.frame[name]).family:
                found[name] = fit_column(family, table.frame[name])
    return found


def _relations(
    frame: pd.DataFrame, encodings: Mapping[Hashable, Encoding], limits: list[Limits]
) -> list[Relation]:
    sample = Sample(frame, encodings)
    sums = find_sums(sample)
    return [*sums, *find_orders(sample, sums, {one.column: one for one in limits}), *find_skips(sample)]


def with_rules_of(old: EncodedTable, table: EncodedTable) -> EncodedTable:
    """A longer table, with those of the old one's rules that its new rows obey. They must obey the declared."""
    new, limits, broken = table.frame.iloc[len(old.frame) :], [], []
    encodings = _of_known_columns(table) | table._encoding_of
    # Text among the numbers of a column that is set aside makes them all labels.
    changed = {
        name
        for name in old._ruled.keys() - table._encoding_of.keys()
        if name not in encodings or _counts(old._ruled[name]) > _counts(encodings[name])
    }
    for was in (one for one in old._limits_of.values() if one.column not in changed):
        encoding, column = encodings[was.column], new[was.column]
        check_declared(was, encoding, column, "Correct it, or make it missing.")
        values = numbers_of(encoding, column)
        now = replace(
            was,
            low=-np.inf if (values < was.low).any() else was.low,
            high=np.inf if (values > was.high).any() else was.high,
            step=0.0 if off_grid(encoding, values, was.step).any() else was.step,
        )
        limits.append(now)
        broken += [f"{was.column!r} ({', '.join(was.words(encoding))})"] * (now != was)
    relations = [
        one
        for one in old._relations
        if changed.isdisjoint(one.columns) and not rows_breaking(one, encodings, new).any()
    ]
    broken += [str(one) for one in old._relations if one not in relations]
    if broken:
        more = f", and {len(broken) - MOST_NAMED} more" * (len(broken) > MOST_NAMED)
        warn(
            f"The new rows break rules that the table kept: {'; '.join(broken[:MOST_NAMED])}{more}. Answers are no "
            "longer held to what was broken. If those rows are mistaken, correct them and add them again.",
            DataWarning,
        )
    return replace(table, rules=(*filter(None, limits), *relations))


def _counts(encoding: Encoding) -> bool:
    return encoding.numeric or level_numbers(encoding) is not None


def rules_in_words(frame: pd.DataFrame, encodings: Mapping[Hashable, Encoding]) -> dict[Hashable, list[str]]:
    """What a fit would find about each of these columns. A relation is given once, with its last column."""
    limits = [find_limits(name, encoding, frame[name]) for name, encoding in encodings.items()]
    words = {one.column: one.words(encodings[one.column]) for one in limits}
    for relation in _relations(frame, encodings, limits):
        words[relation.columns[-1]].append(str(relation))
    return words
