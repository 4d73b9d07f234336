"""The families that can be asked for by name."""

from paintbox.families.angle import Angle
from paintbox.families.base import Family
from paintbox.families.category import Category
from paintbox.families.count import Count
from paintbox.families.date import Date
from paintbox.families.ordinal import Ordinal
from paintbox.families.overdispersed import Overdispersed
from paintbox.families.positive import Positive
from paintbox.families.real import Real
from paintbox.families.rounded import Rounded
from paintbox.families.spike import Spike
from paintbox.families.tied import Tied
from paintbox.families.warped import HeavyTailed, Skewed
from paintbox.options import suggest

_DEFAULTS = (
    Real(),
    Positive(),
    Count(),
    Category(),
    HeavyTailed(),
    Skewed(),
    Spike(),
    Rounded(),
    Tied(),
    Overdispersed(),
    Ordinal(),
    Date(),
    Angle(),
)
FAMILIES: dict[str, Family] = {family.name: family for family in _DEFAULTS}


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
