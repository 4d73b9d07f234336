"""What a model or a family is made of. The built-in ones are made of the same.

examples/own_model.py and examples/own_family.py use nothing else. See docs/extending.md.
"""

from paintbox.core.fit import Fit
from paintbox.core.model import Model
from paintbox.core.summaries.layout import Section
from paintbox.families.base import Encoding, Family
from paintbox.families.numbers import NumberEncoding
from paintbox.families.primitives import CategoricalPrimitive, NormalPrimitive, PoissonPrimitive
from paintbox.inference.sampler import Budget, Cost, Sampler
from paintbox.registry import register

__all__ = [
    "Budget",
    "CategoricalPrimitive",
    "Cost",
    "Encoding",
    "Family",
    "Fit",
    "Model",
    "NormalPrimitive",
    "NumberEncoding",
    "PoissonPrimitive",
    "Sampler",
    "Section",
    "register",
]
