"""Stages: compiled functions that a kernel calls by address, so that it need not link and optimise them again."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from paintbox.samplers.compiling import _OPTIONS, HAS_INTERNALS, _cached

F = TypeVar("F", bound=Callable[..., Any])


def stage(function: F) -> F:
    """Compile a function that is handed to kernels, and cached on disk apart from them. Python cannot call it.

    It is called as a C function is, so an exception in it is printed, and it then returns zeros.
    """
    options = {**_OPTIONS, **({"no_cpython_wrapper": True} if HAS_INTERNALS else {})}
    return cast(F, _cached(function, options) or numba.njit(**options)(function))
