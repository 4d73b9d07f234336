"""A table's cells, and their replicates, as groups for ArviZ."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.questions.predictor import Predictor
from paintbox.families.base import Column, Encoding, OrderedEncoding
from paintbox.families.category import CategoryEncoding
from paintbox.families.numbers import to_numbers
from paintbox.inference.arviz import Group, kept_numbers, untied
from paintbox.inference.chains import Chains, DrawT
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable

PREDICTIVE_CELLS = 1 << 24  # 128 MB

_VARIABLES = {"numbers": ("number_column", True), "levels": ("level_column", False)}


def thinned(chains: Chains[DrawT], step: int) -> Chains[DrawT]:
    return replace(chains, kept=[chain[::step] for chain in chains.kept], stride=chains.stride * step)


def groups(
    predictor: Predictor[DrawT, Any],
    log_likelihood: bool,
    posterior_predictive: bool,
    rng: np.random.Generator,
) -> dict[str, Group]:
    """The modelled cells, and the groups asked for, under ArviZ's names."""
    table, chains = predictor.table, predictor.affordable() if log_likelihood else predictor.chains
    found = {"observed_data": as_group(table, {}, lambda position: _observed(table, position))}
    if log_likelihood:
        axes = {**_axes(chains, slice(None)), "row": table.frame.index}
        scores = np.empty([len(labels) for labels in axes.values()])
        for chain, number in np.ndindex(scores.shape[:2]):
            scores[chain, number] = predictor.rows_left_out(chains, chain, number)
        scores += table.encode(table.frame)[1].sum(axis=0)
        found["log_likelihood"] = Group({"rows": (tuple(axes), untied(scores))}, axes)
    if posterior_predictive:
        found["posterior_predictive"] = _replicated(predictor, chains, rng)
    return found


def _axes(chains: Chains[DrawT], chosen: Ints | slice) -> dict[str, pd.Index]:
    return {"chain": pd.RangeIndex(len(chains.kept)), "draw": pd.Index(kept_numbers(chains)[chosen])}


def _replicated(predictor: Predictor[DrawT, Any], chains: Chains[DrawT], rng: np.random.Generator) -> Group:
    """A model's replicates, each (primitives, rows), at as many kept draws as fit in memory."""
    table, whole = predictor.table, predictor.chains
    affordable = max(1, PREDICTIVE_CELLS // (table.cells.size * len(chains.kept)))
    chosen = evenly_spaced(len(chains.kept[0]), affordable)
    places = np.arange(len(whole.kept))[:, None] * len(whole.kept[0]) + chosen * (
        chains.stride // whole.stride
    )
    values = np.stack([predictor.replicate(number, rng) for number in places.ravel()], axis=1)

    def replicates(position: int) -> Floats:
        encoding, held = table.encodings[position], values[table.primitive_columns == position]
        numbers = _as_numbers(encoding, encoding.decode(held.reshape(len(held), -1)))
        missing = np.isnan(_observed(table, position))
        return np.where(missing, np.nan, numbers.reshape(len(chains.kept), len(chosen), -1))

    return as_group(table, _axes(chains, chosen), replicates)


def as_group(table: EncodedTable, leading: dict[str, pd.Index], column: Callable[[int], Floats]) -> Group:
    """Stack each column's values, (*leading, row), into a variable of numbers and one of levels."""
    variables, axes = {}, {**leading, "row": table.frame.index}
    for name, (dimension, numeric) in _VARIABLES.items():
        positions = [place for place, encoding in enumerate(table.encodings) if encoding.numeric == numeric]
        if positions:
            values = np.stack([column(position) for position in positions], axis=-1)
            variables[name] = ((*leading, "row", dimension), values)
            axes[dimension] = table.columns[positions]
    return Group(variables, axes)


def _observed(table: EncodedTable, position: int) -> Floats:
    return _as_numbers(table.encodings[position], table.frame[table.columns[position]])


def _as_numbers(encoding: Encoding, column: Column) -> Floats:
    if encoding.numeric:
        return to_numbers(column, encoding.dtype)
    if isinstance(encoding, OrderedEncoding):
        return encoding.to_numbers(column)
    assert isinstance(encoding, CategoryEncoding)
    return np.asarray(encoding.positions(column)[0][0])
