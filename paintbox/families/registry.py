"""Finding a family by its name, and holding it to its contract: it may come from outside the package."""

import numpy as np

from paintbox.families.base import FAMILIES, Column, Encoding, Family
from paintbox.families.primitives import PRIMITIVES
from paintbox.options import suggest
from paintbox.registry import TYPES
from paintbox.samplers.arrays import Floats


def resolve(family: object) -> Family:
    """The family itself, or the one of that name with its default priors."""
    if isinstance(family, Family):
        return family
    if not isinstance(family, str):
        raise TypeError(
            f"A type must be a name such as 'real' or a family such as pb.families.Real(), not {family!r}."
        )
    if family not in FAMILIES:
        raise ValueError(f"There is no family called {family!r}. {suggest(family, FAMILIES)}")
    return FAMILIES[family]


def checked_fit(family: Family, column: Column) -> Encoding:
    """`family.fit`, with its mistakes found now and not when the fit is saved."""
    encoding, own = family.fit(column), type(family).__name__
    if not isinstance(encoding, Encoding):
        raise TypeError(f"{own}.fit must return an Encoding, not {encoding!r}.")
    cls, primitives = type(encoding), encoding.primitives
    known = cls in TYPES.values() or cls.__module__.startswith("paintbox.")
    if type(family) in TYPES.values() and not known:
        raise TypeError(f"{own} is registered, but its {cls.__name__} is not. Put @register on that too.")
    if not (isinstance(primitives, tuple) and primitives and all(type(p) in PRIMITIVES for p in primitives)):
        names = ", ".join(primitive.__name__ for primitive in PRIMITIVES)
        raise TypeError(f"{cls.__name__}.primitives must be a tuple of some of {names}; not {primitives!r}.")
    return encoding


def checked_encode(encoding: Encoding, column: Column) -> tuple[Floats, Floats]:
    """`encoding.encode`, unless it gives what kernels cannot take: they check nothing."""
    subject, encoded = (
        f"For column {column.name!r}, {type(encoding).__name__}.encode",
        encoding.encode(column),
    )
    ends = np.cumsum([primitive.sources for primitive in encoding.primitives]).tolist()
    due = [(ends[-1], len(column)), (len(column),)]
    given = [np.shape(part) for part in encoded] if isinstance(encoded, tuple) else type(encoded).__name__
    if given != due:
        raise ValueError(f"{subject} must return cells and log Jacobians of shapes {due}, not {given}.")
    cells = np.asarray(encoded[0])
    for primitive, end in zip(encoding.primitives, ends, strict=True):
        if fault := primitive._fault(cells[end - primitive.sources : end]):
            raise ValueError(f"{subject} does not suit its {type(primitive).__name__}: {fault}.")
    return encoded
