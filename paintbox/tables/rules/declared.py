"""The options `bounds=` and `precision=`, and the rows that break them."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from paintbox.errors import DataError
from paintbox.families.base import Column, Encoding
from paintbox.families.numbers import NumberEncoding, check_number, refuse
from paintbox.tables.numbering import kind_of, numbers_of, read_ends
from paintbox.tables.rules.limits import Limits, off_grid


def as_bounds(bounds: object) -> dict[Hashable, tuple[Any, Any]] | None:
    found = _by_column("bounds", bounds, "{'score': (0, 100)}")
    for name, ends in found.items():
        if not (isinstance(ends, tuple | list) and len(ends) == 2):
            raise TypeError(
                f"In bounds=, column {name!r} has {ends!r}. Give (low, high), with None for an open end."
            )
    return {name: (low, high) for name, (low, high) in found.items()} or None


def as_precision(precision: object) -> dict[Hashable, float | None] | None:
    found = _by_column("precision", precision, "{'price': 0.01}")
    return {
        name: step
        if step is None
        else check_number(f"In precision=, the step of {name!r}", step, positive=True)
        for name, step in found.items()
    } or None


def _by_column(option: str, given: object, example: str) -> dict[Hashable, Any]:
    if not (given is None or isinstance(given, Mapping | pd.Series)):
        raise TypeError(
            f"{option} must have an entry for each of some columns, as in {example}; not {given!r}."
        )
    return {} if given is None else dict(given.items())


def declare(
    found: Limits, encoding: Encoding, bounds: Mapping[Any, Any], precision: Mapping[Any, float | None]
) -> Limits:
    """The limits, with what the options say of this column in place of what was found."""
    name, limits = found.column, found
    for option, given in (("bounds", bounds), ("precision", precision)):
        if name not in given:
            continue
        if not isinstance(encoding, NumberEncoding):
            raise DataError(
                f"{option}= names column {name!r}, which is modelled as labels, and answers are always among "
                f"those. Take it out of {option}=, or declare it a family of numbers in types=."
            )
        limits = replace(limits, declared=(*limits.declared, option))
    if name in precision:
        if kind_of(encoding) != "f":
            raise DataError(
                f"precision= names column {name!r}, whose times keep their own. Take it out, or declare it "
                "Rounded(step=seconds) in types=."
            )
        limits = replace(limits, step=precision[name] or 0.0)
    if name in bounds:
        low, high = read_ends("bounds", name, encoding, bounds[name])
        limits = replace(limits, low=low, high=high)
    return limits


def check_declared(limits: Limits, encoding: Encoding, column: Column, remedy: str) -> None:
    """Refuse a value that breaks what was declared. What was only found binds no one's data."""
    if not limits.declared:
        return
    values = numbers_of(encoding, column)
    if "bounds" in limits.declared and (outside := limits.outside(values)).any():
        refuse(column, outside, f"It must be {limits.words(encoding)[0]}, as bounds= declares. {remedy}")
    if "precision" in limits.declared:
        reason = f"It must be a multiple of {limits.step:g}, as precision= declares. {remedy}"
        refuse(column, off_grid(encoding, values, limits.step), reason)
