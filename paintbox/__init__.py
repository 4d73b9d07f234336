"""Feature partitions and exact multi-view clustering.

>>> import paintbox as pb
>>> fit = pb.fit(pb.datasets.planted(200, 6, views=2, seed=0).table, seed=0)
>>> fit.clusters.shape
(200, 2)
"""

import os as _os
import sys as _sys
import typing as _typing
from functools import partial as _partial
from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec

from paintbox import registry as _registry

# In a clone made without symbolic links, paintbox/samplers is a file that names the folder beside this one.
if _os.path.isfile(_os.path.join(__path__[0], "samplers")):
    __path__.append(_os.path.dirname(__path__[0]))

__all__ = [
    "ConvergenceWarning",
    "CrossCat",
    "CrossCatFit",
    "DataError",
    "DataWarning",
    "DependentPaintbox",
    "Diagnostics",
    "DirichletProcess",
    "FactorialPaintbox",
    "FeatureFrequencies",
    "FeaturePaintbox",
    "FeaturePartition",
    "FiniteDirichlet",
    "FragmentationChain",
    "GibbsType",
    "Gnedin",
    "IndianBuffet",
    "LatentAttributes",
    "LatentAttributesFit",
    "LatentFeatures",
    "LatentFeaturesFit",
    "Law",
    "MixtureOfFiniteMixtures",
    "Multiview",
    "OverlappingViews",
    "OverlappingViewsFit",
    "Paintbox",
    "PitmanYor",
    "Program",
    "ProgramFit",
    "StickBreaking",
    "datasets",
    "eppf",
    "evidence",
    "extend",
    "families",
    "fit",
    "inspect",
    "load",
    "plots",
    "pool",
    "priors",
    "program",
    "read_table",
    "vote",
]

# Each name's module, which is imported when the name is first used.
_HOMES = {
    "ConvergenceWarning": "errors",
    "CrossCat": "models.crosscat.model",
    "CrossCatFit": "models.crosscat.result",
    "DataError": "errors",
    "DataWarning": "errors",
    "DependentPaintbox": "partitions.dependent.chains",
    "Diagnostics": "inference.diagnostics",
    "DirichletProcess": "partitions.laws.pitman_yor",
    "FactorialPaintbox": "partitions.factorial",
    "FeatureFrequencies": "partitions.allocations.finite",
    "FeaturePaintbox": "partitions.allocations.finite",
    "FeaturePartition": "partitions.feature_partition",
    "FiniteDirichlet": "partitions.laws.finite",
    "FragmentationChain": "partitions.dependent.chains",
    "GibbsType": "partitions.laws.gibbs_type",
    "Gnedin": "partitions.laws.finite",
    "IndianBuffet": "partitions.allocations.buffet",
    "LatentAttributes": "models.attributes.model",
    "LatentAttributesFit": "models.attributes.result",
    "LatentFeatures": "models.features.model",
    "LatentFeaturesFit": "models.features.result",
    "Law": "partitions.laws.base",
    "MixtureOfFiniteMixtures": "partitions.laws.mixture",
    "Multiview": "models.multiview.model",
    "OverlappingViews": "models.overlapping.model",
    "OverlappingViewsFit": "models.overlapping.result",
    "Paintbox": "partitions.laws.kingman",
    "PitmanYor": "partitions.laws.pitman_yor",
    "Program": "models.programs.model",
    "ProgramFit": "models.programs.result",
    "StickBreaking": "partitions.laws.stick_breaking",
    "evidence": "fitting",
    "fit": "fitting",
    "inspect": "tables.inspection",
    "load": "loading",
    "pool": "core.questions.pooling",
    "program": "models.programs.model",
    "read_table": "tables.reading",
}
_MODULES = {*__all__} - {*_HOMES}
_MODULES |= {"core", "errors", "fitting", "inference", "loading", "models", "options", "partitions"}
_MODULES |= {"registry", "samplers", "segments", "storage", "tables"}

if _typing.TYPE_CHECKING:
    from paintbox import datasets, eppf, extend, families, plots, priors, vote
    from paintbox.core.questions.pooling import pool
    from paintbox.errors import ConvergenceWarning, DataError, DataWarning
    from paintbox.fitting import evidence, fit
    from paintbox.inference.diagnostics import Diagnostics
    from paintbox.loading import load
    from paintbox.models.attributes.model import LatentAttributes
    from paintbox.models.attributes.result import LatentAttributesFit
    from paintbox.models.crosscat.model import CrossCat
    from paintbox.models.crosscat.result import CrossCatFit
    from paintbox.models.features.model import LatentFeatures
    from paintbox.models.features.result import LatentFeaturesFit
    from paintbox.models.multiview.model import Multiview
    from paintbox.models.overlapping.model import OverlappingViews
    from paintbox.models.overlapping.result import OverlappingViewsFit
    from paintbox.models.programs.model import Program, program
    from paintbox.models.programs.result import ProgramFit
    from paintbox.partitions.allocations.buffet import IndianBuffet
    from paintbox.partitions.allocations.finite import FeatureFrequencies, FeaturePaintbox
    from paintbox.partitions.dependent.chains import DependentPaintbox, FragmentationChain
    from paintbox.partitions.factorial import FactorialPaintbox
    from paintbox.partitions.feature_partition import FeaturePartition
    from paintbox.partitions.laws.base import Law
    from paintbox.partitions.laws.finite import FiniteDirichlet, Gnedin
    from paintbox.partitions.laws.gibbs_type import GibbsType
    from paintbox.partitions.laws.kingman import Paintbox
    from paintbox.partitions.laws.mixture import MixtureOfFiniteMixtures
    from paintbox.partitions.laws.pitman_yor import DirichletProcess, PitmanYor
    from paintbox.partitions.laws.stick_breaking import StickBreaking
    from paintbox.tables.inspection import inspect
    from paintbox.tables.reading import read_table

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            value = getattr(_import_module(f"paintbox.{_HOMES[name]}"), name)
        elif name in _MODULES:
            value = _import_module(f"paintbox.{name}")
        elif name == "__version__":
            value = _import_module("importlib.metadata").version("factorial-paintbox")
        else:
            raise AttributeError(f"module 'paintbox' has no attribute {name!r}")
        _open_packages()
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, *_MODULES, "__version__"})


def _open_packages() -> None:
    """Let a path such as `paintbox.models.features.model` work, whichever of its parts were imported so far."""
    for name, module in _sys.modules.copy().items():
        if name.startswith("paintbox.") and hasattr(module, "__path__"):
            vars(module).setdefault("__getattr__", _partial(_submodule, name))


def _submodule(package: str, name: str) -> object:
    if name.startswith("_") or not name.isidentifier() or not _find_spec(f"{package}.{name}"):
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    module = _import_module(f"{package}.{name}")
    _open_packages()
    return module


def _import_homes() -> None:
    """A file may hold any model or law, and each becomes known to files when it is imported."""
    for home in _HOMES.values():
        _import_module(f"paintbox.{home}")
    _open_packages()


_registry.DEFERRED.append(_import_homes)
