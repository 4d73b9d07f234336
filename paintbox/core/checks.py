"""Checks of what a file holds, which the models share: kernels do not check their indices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paintbox.inference.run import Chain
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.priors import Parameter, Prior
from paintbox.storage.archive import Array, require
from paintbox.tables import EncodedTable
from paintbox.tables.rules.limits import Limits
from paintbox.tables.rules.relations import Relation


def check_types(chains: Sequence[Chain[Any]], state: type, draw: type, model: str) -> None:
    for chain in chains:
        require(isinstance(chain.state, state), f"its states are not those of {model}")
        require(all(isinstance(kept, draw) for kept in chain.kept), f"its draws are not those of {model}")


def check_table(table: EncodedTable) -> None:
    require(isinstance(table, EncodedTable), "it has no table")
    require(
        len(table.columns) == len(table.encodings) > 0, "its columns and their encodings differ in number"
    )
    require(set(table.columns) <= set(table.frame.columns), "a modelled column is not in its table")
    for rule in table.rules:
        require(isinstance(rule, Limits | Relation) and rule.is_sound(), "one of its rules is none")
        require(
            all(name in table.frame.columns for name in rule.columns), "a rule's column is not in its table"
        )
    sources = sum(primitive.sources for primitive in table.primitives)
    check_array("cells", table.cells, (sources, len(table.frame)), np.float32)
    for primitive, source in zip(table.primitives, table.primitive_sources, strict=True):
        fault = primitive._fault(table.cells[source : source + primitive.sources])
        require(not fault, fault or "")


def check_law(law: GibbsLaw, parameters: Array) -> None:
    check_parameters("a law's parameter", law._parameters, parameters)


def check_parameters(name: str, parameters: Sequence[Parameter], drawn: Array) -> None:
    """`drawn` has a column for each parameter."""
    for parameter, values in zip(parameters, drawn.T, strict=True):
        low, high = parameter.support if isinstance(parameter, Prior) else (parameter, parameter)
        inside = np.isfinite(values) & (low <= values) & (values <= high)
        require(inside.all(), f"{name} is out of range")


def check_array(name: str, array: Array, shape: tuple[int, ...], dtype: Any) -> None:
    if array.shape != shape or not issubclass(array.dtype.type, dtype):
        raise ValueError(f"its {name} are {array.dtype} of shape {array.shape}, where {shape} is due")


def check_numbers(name: str, array: Array, shape: tuple[int, ...], *, positive: bool | Array = False) -> None:
    """Finite doubles, which are above zero wherever `positive` says."""
    check_array(name, array, shape, np.float64)
    require(np.isfinite(array).all() and (array > 0).all(where=positive), f"its {name} are out of range")


def is_partition(labels: Array) -> bool:
    """Whether the labels run from 0 without gaps."""
    return bool(labels.min() == 0 and labels.max() < len(labels) and np.bincount(labels).all())
