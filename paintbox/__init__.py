"""Feature partitions and exact multi-view clustering.

>>> import paintbox as pb
>>> fit = pb.fit(pb.datasets.planted(200, 6, views=2, seed=0).table, seed=0)
>>> fit.clusters.shape
(200, 2)
"""

import typing as _typing
from importlib import import_module as _import_module
from importlib.metadata import version as _version

from paintbox import datasets, eppf, extend, families, priors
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

__version__ = _version("factorial-paintbox")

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
    "priors",
    "program",
    "read_table",
    "vote",
]

if _typing.TYPE_CHECKING:
    from paintbox import plots, vote
else:

    def __getattr__(name: str) -> object:
        """Load `plots` and `vote` on first use, to keep `import paintbox` quick."""
        if name in ("plots", "vote"):
            return _import_module(f"paintbox.{name}")
        raise AttributeError(f"module 'paintbox' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
