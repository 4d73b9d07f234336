"""Hand a run to whichever ArviZ is installed: an InferenceData for 0.x, and a DataTree for 1.x."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paintbox.inference.chains import Chains
from paintbox.inference.diagnostics import load_arviz
from paintbox.samplers.arrays import Floats, Ints

_LOG_JOINT = "log_joint"
_TIE_BREAK = 1e-9


@dataclass(frozen=True)
class Group:
    """One of ArviZ's groups. Users' names belong in `coordinates`: files restrict the names of variables."""

    variables: Mapping[str, tuple[tuple[str, ...], NDArray[Any]]]  # name: dimensions, values
    coordinates: Mapping[str, pd.Index]


def kept_numbers(chains: Chains[Any]) -> Ints:
    """The position of each kept draw in the scalar traces."""
    return np.arange(len(chains.kept[0]), dtype=np.int64) * chains.stride


def untied(log_likelihood: Floats) -> Floats:
    """Shift each draw of (chain, draw, observation), in place, by its own amount of at most 1e-9.

    `loo` fits a tail to each observation's least likely draws, and 1.x raises if they are equal: as for an
    empty row, or a partition that recurs under fixed hyperparameters.
    """
    chains, draws, _ = log_likelihood.shape
    log_likelihood -= np.linspace(0, _TIE_BREAK, chains * draws).reshape(chains, draws, 1)
    return log_likelihood


def export(chains: Chains[Any], groups: Mapping[str, Group], *, thinned: bool, method: str = "gibbs") -> Any:
    """Join a run's traces, whole or `thinned` to the kept draws, to a model's own groups."""
    import xarray as xr

    attributes = {
        "inference_library": "paintbox",
        "inference_method": method,
        "tuning_steps": chains.warmup,
        "ending": chains.ending or "running",
    }
    if method == "variational":
        attributes["approximate"] = (
            "Independent draws from a mean-field approximation: R-hat and ESS do not apply."
        )
    datasets = {
        name: xr.Dataset(
            dict(group.variables),
            {dimension: _labels(labels) for dimension, labels in group.coordinates.items()},
            attributes,
        )
        for name, group in {**_trace_groups(chains, thinned), **groups}.items()
    }
    tree = xr.DataTree.from_dict(datasets)
    library = load_arviz()
    return library.from_datatree(tree) if library.__version__.startswith("0.") else tree


def _trace_groups(chains: Chains[Any], thinned: bool) -> dict[str, Group]:
    """Traces that move are the posterior. A constant one breaks ArviZ's plots, so is a sample statistic."""
    count, length = next(iter(chains.traces.values())).shape
    draws = kept_numbers(chains) if thinned else np.arange(length)
    traces = {name: trace[:, draws] for name, trace in chains.traces.items()}
    moving = {name: trace for name, trace in traces.items() if _moves(trace)}
    statistics = {name: trace for name, trace in traces.items() if name not in moving}
    if _LOG_JOINT in traces:
        statistics["lp"] = traces[_LOG_JOINT].copy()
    coordinates = {"chain": pd.RangeIndex(count), "draw": pd.Index(draws)}
    return {
        name: Group({key: (("chain", "draw"), _typed(trace)) for key, trace in held.items()}, coordinates)
        for name, held in {"posterior": moving or traces, "sample_stats": statistics}.items()
    }


def _moves(trace: Floats) -> bool:
    return not np.allclose(trace, trace[0, 0], rtol=1e-11, atol=0)


def _typed(trace: Floats) -> NDArray[Any]:
    """ArviZ draws a histogram, and not a density, for a trace of integers."""
    whole = (np.abs(trace) < 2**53).all() and (trace == np.round(trace)).all()
    return trace.astype(np.int64) if whole else trace


def _labels(index: pd.Index) -> NDArray[Any]:
    """Labels that ArviZ can select by and netCDF can store: integers or text, or positions if any repeats."""
    integers = index.dtype.kind in "iu" and not index.hasnans
    labels = index.to_numpy(np.int64, copy=True) if integers else np.array([str(x) for x in index], dtype=str)
    return labels if pd.Index(labels).is_unique else np.arange(len(index))
