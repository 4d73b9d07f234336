"""The library's types that a file may hold, each under a tag that is kept for good.

Loading builds these and no others. A test pins every tag and its fields' names.
"""

import dataclasses
import inspect
from collections.abc import Iterator
from typing import Any

from paintbox.families.base import Encoding
from paintbox.inference.run import Plan
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.priors import Prior
from paintbox.registry import DEFERRED, TYPES
from paintbox.registry import register as register  # noqa: PLC0414
from paintbox.tables.encoded import EncodedTable
from paintbox.tables.rules.limits import Limits
from paintbox.tables.rules.relations import Order, Skip, Sum

_KINDS: dict[str, type] = {}


def is_of_kind(value: object, kind: str) -> bool:
    return isinstance(value, _KINDS[kind])


def register_kind(kind: str, base: type) -> None:
    """Let files hold the library's own dataclasses below `base`, each as ``kind.ClassName``."""
    _KINDS[kind] = base


def registered() -> dict[str, type]:
    """Each tag's class, whether or not the program has used it yet."""
    for run_imports in DEFERRED:
        run_imports()
    return imported()


def imported() -> dict[str, type]:
    """Each tag's class, among those imported so far. That is enough to write any object that exists."""
    found = {
        f"{kind}.{cls.__name__}": cls
        for kind, base in _KINDS.items()
        for cls in _descendants(base)
        if cls.__module__.startswith("paintbox.")
        and dataclasses.is_dataclass(cls)
        and not inspect.isabstract(cls)
        and cls not in TYPES.values()
    }
    return found | TYPES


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
register_kind("law", GibbsLaw)
register_kind("prior", Prior)
register(IndianBuffet, tag="law.IndianBuffet")
register(Plan, tag="plan")
register(EncodedTable, tag="table")
register(Limits, tag="rule.limits")
register(Order, tag="rule.order")
register(Skip, tag="rule.skip")
register(Sum, tag="rule.sum")
