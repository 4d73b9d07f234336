"""Column families: how the values of a column are distributed within a cluster.

Give one in ``types=``, by its name or as an object. Of a family's hyperparameters, a number fixes one and a
prior has it learned.

>>> Category(concentration=0.1).name
'category'
"""

from paintbox.families.base import Family
from paintbox.families.category import Category
from paintbox.families.count import Count
from paintbox.families.positive import Positive
from paintbox.families.real import Real
from paintbox.families.registry import resolve as resolve

__all__ = ["Category", "Count", "Family", "Positive", "Real"]
