"""The conjugate likelihoods that kernels know, in NumPy, for queries and for simulation."""

from paintbox.families.primitives.base import Primitive as Primitive
from paintbox.families.primitives.discrete import CategoricalPrimitive as CategoricalPrimitive
from paintbox.families.primitives.discrete import PoissonPrimitive as PoissonPrimitive
from paintbox.families.primitives.normal import NormalPrimitive as NormalPrimitive
from paintbox.samplers.likelihoods.layout import KIND, WEIGHTED, Data

PRIMITIVES: tuple[type[Primitive], ...] = (NormalPrimitive, PoissonPrimitive, CategoricalPrimitive)
_BY_KIND = {cls.kind: cls for cls in PRIMITIVES} | {WEIGHTED: NormalPrimitive}


def classes_in(data: Data) -> list[type[Primitive]]:
    """The class of each primitive in a packed table."""
    return [_BY_KIND[kind] for kind in data.layout[:, KIND].tolist()]
