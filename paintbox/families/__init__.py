"""Column families: how the values of a column are distributed within a cluster.

Give one in ``types=``, by its name or as an object. Of a family's hyperparameters, a number fixes one and a
prior has it learned.

>>> Category(concentration=0.1).name
'category'
"""

from paintbox.families.angle import Angle
from paintbox.families.base import Family
from paintbox.families.category import Category
from paintbox.families.count import Count
from paintbox.families.date import Date
from paintbox.families.ordinal import Ordinal
from paintbox.families.overdispersed import Overdispersed
from paintbox.families.positive import Positive
from paintbox.families.real import Real
from paintbox.families.registry import resolve as resolve
from paintbox.families.rounded import Rounded
from paintbox.families.spike import Spike
from paintbox.families.tied import Tied
from paintbox.families.warped import HeavyTailed, Skewed

__all__ = [
    "Angle",
    "Category",
    "Count",
    "Date",
    "Family",
    "HeavyTailed",
    "Ordinal",
    "Overdispersed",
    "Positive",
    "Real",
    "Rounded",
    "Skewed",
    "Spike",
    "Tied",
]
