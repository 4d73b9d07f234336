"""What a file holds of CrossCat, and the checks that it must pass: kernels do not check their indices."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from paintbox.core.checks import check_array, check_law, check_numbers, check_table, check_types, is_partition
from paintbox.inference.run import Chain
from paintbox.models.crosscat.grouping import Grouping
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.state import Draw
from paintbox.models.crosscat.variational.record import Approximation
from paintbox.samplers.crosscat.state import State
from paintbox.samplers.likelihoods.layout import HYPERPARAMETERS
from paintbox.storage.archive import require
from paintbox.storage.registry import register
from paintbox.tables import EncodedTable

register(Draw, tag="crosscat.draw")
register(Grouping, tag="crosscat.grouping")
register(State, tag="crosscat.state")


def from_saved(
    build: Callable[[EncodedTable, Grouping, str], CrossCatSampler],
    data: Mapping[str, Any],
    chains: Sequence[Chain[Any]],
) -> CrossCatSampler:
    table, grouping = data["table"], data["grouping"]
    require(isinstance(grouping, Grouping), "it has no groups of columns")
    check_table(table)
    _check_grouping(grouping, len(table.columns))
    sampler = build(table, grouping, data["start"])
    check_types(chains, State, Draw, "CrossCat")
    for chain in chains:
        _check_state(chain.state, sampler)
        _check_points(chain.kept, len(table.columns), sampler)
        sampler.check_extras(chain.state, chain.kept)
    return Approximation.of(sampler, data["restarts"]) if "restarts" in data else sampler


def _check_grouping(grouping: Grouping, columns: int) -> None:
    check_array("groups of columns", grouping.units, (columns,), np.int64)
    check_array("columns kept apart", grouping.apart, (len(grouping.apart), 2), np.int64)
    require(is_partition(grouping.units), "its groups of columns are misnumbered")
    require(np.isin(grouping.apart, grouping.units).all(), "its columns kept apart are out of range")


def _check_state(state: State, sampler: CrossCatSampler) -> None:
    require(state.views.dtype == np.int64 and state.labels.dtype == np.int32, "a state has the wrong dtypes")
    _check_points((state,), sampler.grouping.count, sampler)
    require(all(is_partition(labels) for labels in state.labels), "a state's clusters are misnumbered")
    require(sampler.grouping.allows(state.views), "a state joins columns that must be apart")


def _check_points(points: tuple[State | Draw, ...], items: int, sampler: CrossCatSampler) -> None:
    """States or draws, whose views group this many items."""
    if not points:
        return
    primitives, rows = sampler.table.primitives, len(sampler.table.frame)
    positive = np.zeros((len(primitives), HYPERPARAMETERS), dtype=bool)
    for row, primitive in zip(positive, primitives, strict=True):
        row[primitive._signed : len(primitive.parameters)] = True
    for point in points:
        views, labels = len(point.labels), point.labels
        check_array("views", point.views, (items,), np.integer)
        check_array("clusters", labels, (views, rows), np.integer)
        check_array("row law's parameters", point.row_parameters, (views, 2), np.float64)
        check_array("column law's parameters", point.column_parameters, (2,), np.float64)
        check_numbers("hyperparameters", point.hypers, positive.shape, positive=positive)
        require(is_partition(point.views) and point.views.max() == views - 1, "its views are misnumbered")
        require(labels.min() >= 0 and labels.max() < rows, "its clusters are out of range")
    check_law(sampler.row_law, np.concatenate([point.row_parameters for point in points]))
    check_law(sampler.column_law, np.stack([point.column_parameters for point in points]))
