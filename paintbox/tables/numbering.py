"""A column's values as numbers that can be compared: its own, seconds for times, or places among ordered labels."""

import math
import numbers
from collections.abc import Hashable
from typing import Any, cast

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.families.base import Column, Encoding, OrderedEncoding
from paintbox.families.category import factorize
from paintbox.families.numbers import is_time, to_numbers
from paintbox.samplers.arrays import Floats
from paintbox.tables.files.cells import ANSWERS


def level_numbers(encoding: Encoding) -> Floats | None:
    """A column's levels, if they are all numbers or booleans, or are a yes and a no."""
    levels = () if encoding.numeric else getattr(encoding, "levels", ())
    if len(levels) == 2 and not isinstance(encoding, OrderedEncoding):
        answers = [ANSWERS.get(str(level).lower()) for level in levels]
        levels = answers if set(answers) == {True, False} else levels
    plain = levels and all(isinstance(level, numbers.Real) for level in levels)
    return np.array(levels, dtype=np.float64) if plain else None


def kind_of(encoding: Encoding) -> str:
    """As NumPy names them: M for dates, m for durations, and otherwise f."""
    kind = pd.api.types.pandas_dtype(encoding.dtype).kind if encoding.numeric else "f"
    return kind if kind in "mM" else "f"


def numbers_of(encoding: Encoding, column: Column) -> Floats:
    """NaN where a value is missing, or is none of the levels."""
    if encoding.numeric:
        return to_numbers(column, encoding.dtype)
    levels, own = cast(Any, encoding).levels, level_numbers(encoding)
    number = dict(zip(levels, range(len(levels)) if own is None else own.tolist(), strict=True))
    codes, distinct = factorize(column)
    return np.array([*(number.get(label, np.nan) for label in distinct), np.nan], dtype=np.float64)[codes]


def read_ends(option: str, name: Hashable, encoding: Encoding, ends: Any) -> tuple[float, float]:
    """The numbers of a user's ``(low, high)``, in which None leaves an end open."""
    where = f"In {option}=, column {name!r}"
    if not isinstance(encoding, OrderedEncoding) and level_numbers(encoding) is None:
        raise DataError(
            f"{where} has labels with no order, so no range. Give one label, or declare it 'ordinal' in types=."
        )
    if len(ends) != 2:
        raise DataError(f"{where} has {ends!r}. A range is (low, high), with None for an open end.")
    low, high = (_end(where, encoding, *pair) for pair in zip(ends, (-math.inf, math.inf), strict=True))
    if low > high:
        raise DataError(f"{where} has the range {ends!r}, which holds nothing. Give the lower end first.")
    return low, high


def _end(where: str, encoding: Encoding, value: object, open_end: float) -> float:
    if value is None or (isinstance(value, float) and value == open_end):
        return open_end
    one, number, timed = pd.Series([value]), math.nan, kind_of(encoding) != "f"
    labels = not (
        encoding.numeric or all(isinstance(one, numbers.Real) for one in cast(Any, encoding).levels)
    )
    if pd.api.types.is_scalar(value) and (labels or isinstance(value, str) or is_time(one) == timed):
        try:
            number = float((numbers_of(encoding, one) if labels or timed else to_numbers(one))[0])
        except DataError:
            pass
    if math.isnan(number):
        wanted = "one of its levels" if labels else "a date or duration like its own" if timed else "a number"
        raise DataError(
            f"{where} has a range that ends at {value!r}. Give {wanted}, or None for an open end."
        )
    # In single precision, a cell that reads 0.1 is above 0.1.
    return float(np.float32(number)) if encoding.dtype.lower() == "float32" else number
