"""The library's types that a file may hold, each under a tag that is kept for good.

Loading builds these and no others. A test pins every tag and its fields' names.
"""

import dataclasses
import inspect
from collections.abc import Iterator
from typing import Any, TypeVar

from paintbox.families.base import Encoding, Family
from paintbox.inference.run import Plan
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.priors import Prior
from paintbox.tables.encoded import EncodedTable

ClassT = TypeVar("ClassT", bound=type)

_TYPES: dict[str, type] = {}
_KINDS: dict[str, type] = {}


def register(cls: ClassT, *, tag: str | None = None) -> ClassT:
    """Let saved fits hold this dataclass or named tuple, and return it. It can be used as a decorator.

    A file holds the class's tag and its fields, and no code. So the class's module must be imported before
    `paintbox.load`, which otherwise says which one that is.

    Parameters
    ----------
    tag : str, optional
        By default "module:Class". After moving or renaming a class, give its old tag, and old files still open.

    Examples
    --------
    >>> from typing import NamedTuple
    >>> @register
    ... class Weights(NamedTuple):
    ...     values: list
    """
    if not (isinstance(cls, type) and (dataclasses.is_dataclass(cls) or hasattr(cls, "_fields"))):
        raise TypeError(f"Only a dataclass or a named tuple can be registered, not {cls!r}.")
    _TYPES[f"{cls.__module__}:{cls.__qualname__}" if tag is None else tag] = cls
    return cls


def is_of_kind(value: object, kind: str) -> bool:
    return isinstance(value, _KINDS[kind])


def register_kind(kind: str, base: type) -> None:
    """Let files hold the library's own dataclasses below `base`, each as ``kind.ClassName``."""
    _KINDS[kind] = base


def registered() -> dict[str, type]:
    """Each tag's class."""
    found = {
        f"{kind}.{cls.__name__}": cls
        for kind, base in _KINDS.items()
        for cls in _descendants(base)
        if cls.__module__.startswith("paintbox.")
        and dataclasses.is_dataclass(cls)
        and not inspect.isabstract(cls)
        and cls not in _TYPES.values()
    }
    return found | _TYPES


def field_names(cls: Any) -> tuple[str, ...]:
    """What a file holds of this class: the arguments of its constructor."""
    if dataclasses.is_dataclass(cls):
        return tuple(field.name for field in dataclasses.fields(cls) if field.init)
    return tuple(cls._fields)


def _descendants(base: Any) -> Iterator[type]:
    for cls in base.__subclasses__():
        yield cls
        yield from _descendants(cls)


register_kind("encoding", Encoding)
register_kind("family", Family)
register_kind("law", GibbsLaw)
register_kind("prior", Prior)
register(IndianBuffet, tag="law.IndianBuffet")
register(Plan, tag="plan")
register(EncodedTable, tag="table")
