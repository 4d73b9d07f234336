"""The families that can be asked for by name."""

from paintbox.families.base import Family
from paintbox.families.category import Category
from paintbox.families.count import Count
from paintbox.families.positive import Positive
from paintbox.families.real import Real
from paintbox.options import suggest

FAMILIES: dict[str, Family] = {family.name: family for family in (Real(), Positive(), Count(), Category())}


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
