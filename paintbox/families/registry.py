"""The families that can be asked for by name."""

import inspect
from collections.abc import Mapping

from paintbox.families.base import Family
from paintbox.options import suggest

FAMILIES: dict[str, Family] = {}


def register(namespace: Mapping[str, object]) -> list[str]:
    """Let `resolve` find the families among a module's globals, and return their classes' names."""
    classes = {key: cls for key, cls in namespace.items() if inspect.isclass(cls) and issubclass(cls, Family)}
    FAMILIES.update({cls.name: cls() for cls in classes.values() if not inspect.isabstract(cls)})
    return sorted(classes)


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
