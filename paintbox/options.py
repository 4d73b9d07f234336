"""Checks of options that many functions share."""

import difflib
import numbers
from collections.abc import Collection, Iterable
from typing import TypeAlias

import numpy as np

Seed: TypeAlias = int | np.random.Generator | None


def generator(seed: Seed) -> np.random.Generator:
    """The generator for a `seed=` option."""
    if isinstance(seed, np.random.Generator) or seed is None:
        return np.random.default_rng(seed)
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral):
        raise TypeError(f"seed must be a whole number or a NumPy Generator, not {seed!r}.")
    return np.random.default_rng(check_count("seed", seed, minimum=0))


def check_count(name: str, value: object, *, minimum: int = 1) -> int:
    """Return `value` as an int of at least `minimum`, or raise an error that names the option."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value}.")
    return int(value)


def as_number(name: str, value: object) -> float:
    """Return `value` as a float, or raise an error that names the option."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    return float(value)


def check_choice(name: str, value: object, known: Collection[str]) -> None:
    """Raise an error that names the option, unless `value` is one of the `known` names."""
    if not (isinstance(value, str) and value in known):
        raise ValueError(f"{name}={value!r} is unknown. {suggest(value, known)}")


def suggest(name: object, known: Iterable[object]) -> str:
    """The end of an error message about an unknown name: the closest known one, or a few of them."""
    by_text = {str(item): item for item in known}
    close = difflib.get_close_matches(str(name), by_text, n=1)
    if close:
        return f"Did you mean {by_text[close[0]]!r}?"
    shown = ", ".join(repr(item) for item in list(by_text.values())[:12])
    return f"Choose from {shown}{', ...' if len(by_text) > 12 else '.'}"
