"""What a file holds of CrossCat, and the checks that it must pass: kernels do not check their indices."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from paintbox.inference.run import Run
from paintbox.inference.saving.archive import Array, require
from paintbox.inference.saving.registry import register
from paintbox.models.crosscat.draw import Draw
from paintbox.models.crosscat.grouping import Grouping
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.variational.record import Approximation
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.priors import Prior
from paintbox.samplers.state import CATEGORICAL, HYPERPARAMETERS, NORMAL, State
from paintbox.tables import EncodedTable

register("crosscat.draw", Draw)
register("crosscat.grouping", Grouping)
register("crosscat.state", State)


def to_save(sampler: CrossCatSampler) -> dict[str, Any]:
    """The schedule of moves is left out: it is the running release's to choose."""
    data = {"table": sampler.table, "grouping": sampler.grouping, "start": sampler.beginning}
    return data | {"restarts": sampler.restarts} if isinstance(sampler, Approximation) else data


def from_saved(rows: GibbsLaw, columns: GibbsLaw, data: Mapping[str, Any], run: Run[Any]) -> CrossCatSampler:
    table, grouping = data["table"], data["grouping"]
    require(isinstance(table, EncodedTable) and isinstance(grouping, Grouping), "it has no table")
    _check_table(table)
    _check_grouping(grouping, len(table.columns))
    sampler = CrossCatSampler.build(table, rows, columns, grouping, data["start"])
    for chain in run.members:
        _check_state(chain.state, sampler)
        require(all(isinstance(draw, Draw) for draw in chain.kept), "its draws are not CrossCat's")
        _check_points(chain.kept, len(table.columns), sampler)
    return Approximation.of(sampler, data["restarts"]) if "restarts" in data else sampler


def _check_table(table: EncodedTable) -> None:
    require(
        len(table.columns) == len(table.encodings) > 0, "its columns and their encodings differ in number"
    )
    require(set(table.columns) <= set(table.frame.columns), "a modelled column is not in its table")
    sources = sum(primitive.sources for primitive in table.primitives)
    _check_array("cells", table.cells, (sources, len(table.frame)), np.float32)
    for primitive, source in zip(table.primitives, table.primitive_sources, strict=True):
        cells = table.cells[source]
        if primitive.sources == 2:
            require(not (cells > table.cells[source + 1]).any(), "a cell's bounds are in the wrong order")
            continue
        require(not np.isinf(cells).any(), "a cell is infinite")
        if primitive.kind != NORMAL:
            limit = primitive.width - 1 if primitive.kind == CATEGORICAL else np.inf
            impossible = (cells < 0) | (cells >= limit) | (cells > np.floor(cells))
            require(not impossible.any(), "a count or a level is out of range")


def _check_grouping(grouping: Grouping, columns: int) -> None:
    _check_array("groups of columns", grouping.units, (columns,), np.int64)
    _check_array("columns kept apart", grouping.apart, (len(grouping.apart), 2), np.int64)
    require(_is_partition(grouping.units), "its groups of columns are misnumbered")
    require(np.isin(grouping.apart, grouping.units).all(), "its columns kept apart are out of range")


def _check_state(state: State, sampler: CrossCatSampler) -> None:
    require(isinstance(state, State), "its states are not CrossCat's")
    require(state.views.dtype == np.int64 and state.labels.dtype == np.int32, "a state has the wrong dtypes")
    _check_points((state,), sampler.grouping.count, sampler)
    require(all(_is_partition(labels) for labels in state.labels), "a state's clusters are misnumbered")
    require(sampler.grouping.allows(state.views), "a state joins columns that must be apart")


def _check_points(points: tuple[State | Draw, ...], items: int, sampler: CrossCatSampler) -> None:
    """States or draws, whose views group this many items."""
    if not points:
        return
    primitives, rows = sampler.table.primitives, len(sampler.table.frame)
    latent = sum(primitive.sources == 2 for primitive in primitives)
    positive = np.zeros((len(primitives), HYPERPARAMETERS), dtype=bool)
    for row, primitive in zip(positive, primitives, strict=True):
        row[int(primitive.kind == NORMAL) : len(primitive.parameters)] = True  # all but a normal's mean
    for point in points:
        views, labels = len(point.labels), point.labels
        _check_array("views", point.views, (items,), np.integer)
        _check_array("clusters", labels, (views, rows), np.integer)
        _check_array("row law's parameters", point.row_parameters, (views, 2), np.float64)
        _check_array("column law's parameters", point.column_parameters, (2,), np.float64)
        _check_array("hyperparameters", point.hypers, positive.shape, np.float64)
        _check_array("latent values", point.latent, (latent, rows), np.float32)
        require(_is_partition(point.views) and point.views.max() == views - 1, "its views are misnumbered")
        require(labels.min() >= 0 and labels.max() < rows, "its clusters are out of range")
    hypers = np.stack([point.hypers for point in points])
    require(np.isfinite(hypers).all() and (hypers[:, positive] > 0).all(), "a hyperparameter is out of range")
    _check_law(sampler.row_law, np.concatenate([point.row_parameters for point in points]))
    _check_law(sampler.column_law, np.stack([point.column_parameters for point in points]))


def _check_law(law: GibbsLaw, parameters: Array) -> None:
    for parameter, values in zip(law._parameters, parameters.T, strict=True):
        low, high = parameter.support if isinstance(parameter, Prior) else (parameter, parameter)
        inside = np.isfinite(values) & (low <= values) & (values <= high)
        require(inside.all(), "a law's parameter is out of range")


def _check_array(name: str, array: Array, shape: tuple[int, ...], dtype: Any) -> None:
    if array.shape != shape or not issubclass(array.dtype.type, dtype):
        raise ValueError(f"its {name} are {array.dtype} of shape {array.shape}, where {shape} is due")


def _is_partition(labels: Array) -> bool:
    """Whether the labels run from 0 without gaps."""
    return bool(labels.min() == 0 and labels.max() < len(labels) and np.bincount(labels).all())
