"""How a class becomes known to saved files, and a family to `types=`."""

import dataclasses
from collections.abc import Callable
from typing import TypeVar

ClassT = TypeVar("ClassT", bound=type)

TYPES: dict[str, type] = {}  # by tag
DEFERRED: list[Callable[[], None]] = []  # imports that register classes, put off until a file is read


def register(cls: ClassT, *, tag: str | None = None) -> ClassT:
    """Let saved fits hold this dataclass or named tuple, and return it. It can be used as a decorator.

    A file holds the class's tag and its fields, and no code. So the class's module must be imported before
    `paintbox.load`, which otherwise says which one that is. A `Family` can from then on be given in ``types=`` by
    its `name`, so all its options need defaults. Register its `Encoding` too.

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
    if announce := getattr(cls, "_on_register", None):
        announce()
    TYPES[f"{cls.__module__}:{cls.__qualname__}" if tag is None else tag] = cls
    return cls
