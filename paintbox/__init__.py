"""Feature partitions and exact multi-view clustering.

>>> import paintbox as pb
>>> fit = pb.fit(pb.datasets.planted(200, 6, views=2, seed=0).table, seed=0)
>>> fit.clusters.shape
(200, 2)
"""

from importlib.metadata import version as _version

from paintbox import datasets, families, priors
from paintbox.errors import ConvergenceWarning, DataError, DataWarning
from paintbox.inference.diagnostics import Diagnostics
from paintbox.models.crosscat.model import CrossCat
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.fitting import fit
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.partitions.laws.pitman_yor import DirichletProcess, PitmanYor

__version__ = _version("factorial-paintbox")

__all__ = [
    "ConvergenceWarning",
    "CrossCat",
    "CrossCatFit",
    "DataError",
    "DataWarning",
    "Diagnostics",
    "DirichletProcess",
    "FeaturePartition",
    "PitmanYor",
    "datasets",
    "families",
    "fit",
    "priors",
]
