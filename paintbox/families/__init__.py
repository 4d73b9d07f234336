"""Column families: how the values of a column are distributed within a cluster.

Give one in ``types=``, by its name or as an object. Of a family's hyperparameters, a number fixes one and a
prior has it learned.

>>> Category(concentration=0.1).name
'category'
"""

from paintbox.families.angle import Angle as Angle
from paintbox.families.base import Family as Family
from paintbox.families.category import Category as Category
from paintbox.families.count import Count as Count
from paintbox.families.date import Date as Date
from paintbox.families.ordinal import Ordinal as Ordinal
from paintbox.families.overdispersed import Overdispersed as Overdispersed
from paintbox.families.positive import Positive as Positive
from paintbox.families.proportion import Proportion as Proportion
from paintbox.families.real import Real as Real
from paintbox.families.registry import resolve as resolve
from paintbox.families.rounded import Rounded as Rounded
from paintbox.families.spike import Spike as Spike
from paintbox.families.tied import Tied as Tied
from paintbox.families.warped import HeavyTailed as HeavyTailed
from paintbox.families.warped import Skewed as Skewed
from paintbox.registry import register

# A family's import above exports it, and registers it under a tag that names no module.
__all__ = sorted(name for name, cls in globals().items() if isinstance(cls, type))  # noqa: PLE0605
for _name in __all__:
    if _name != "Family":
        register(globals()[_name], tag=f"family.{_name}")
