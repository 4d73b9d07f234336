"""Views found by CrossCat."""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd
from scipy import sparse

from paintbox.core import fitting
from paintbox.errors import ConvergenceWarning, DataError, warn
from paintbox.models.crosscat.model import CrossCat
from paintbox.models.crosscat.result import CrossCatFit

_ROWS = 1000
_OPTIONS = {"workers": 1, "progress": False}


def discover(X: Any, options: Mapping[str, Any] | None, seed: int) -> CrossCatFit:
    """Fit CrossCat, within its own cap on work, to the first of these rows, which come in random order."""
    if sparse.issparse(X) or any(isinstance(dtype, pd.SparseDtype) for dtype in getattr(X, "dtypes", ())):
        raise DataError("views='discover' would make sparse X dense. Name the views, or pass a dense table.")
    options = {**_OPTIONS, "seed": seed, **(options or {})}
    if "checkpoint" in options:
        raise ValueError("discovery cannot take a checkpoint, since each fit has other rows. Leave it out.")
    options["model"] = options.get("model") or CrossCat()  # whose views hold all of the columns' dependence
    if not isinstance(options["model"], CrossCat):
        raise TypeError(f"discovery's model must be a pb.CrossCat, not {options['model']!r}.")
    table = pd.DataFrame(X).iloc[:_ROWS].infer_objects()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # its advice is for those who call pb.fit
        found: CrossCatFit = fitting.fit_model(table, **options)
    if not _views_are_sure(found):
        warn(
            "The search for views has not converged, so they may depend on random_state. The vote and its "
            "certificate hold for the views that were found. See discovery_.diagnostics(), and give "
            "more draws, as in discovery={'draws': 5000}, or leave them out to run until the chains agree.",
            ConvergenceWarning,
        )
    return found


def _views_are_sure(found: CrossCatFit) -> bool:
    """The vote uses no segments, so doubt about them is none of its concern."""
    diagnostics = found.diagnostics()
    return diagnostics.converged or bool(diagnostics.findings["settled"].get("dependence", False))
