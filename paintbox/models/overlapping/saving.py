"""The checks that a saved fit of overlapping views must pass: kernels do not check their indices."""

from collections.abc import Sequence

import numpy as np

from paintbox.core.checks import check_array, check_law, check_numbers, check_table, check_types, is_partition
from paintbox.inference.run import Chain
from paintbox.models.overlapping.encoding import TAKEN
from paintbox.models.overlapping.sampler import OverlappingSampler
from paintbox.models.overlapping.state import State, slots_of
from paintbox.samplers.overlapping.state import LEVELS, OFFSET, WIDTH
from paintbox.storage.archive import require
from paintbox.storage.registry import register

register(State, tag="overlapping.state")


def check(sampler: OverlappingSampler, chains: Sequence[Chain[State]]) -> None:
    table = sampler.table
    check_table(table)
    require(
        all(e.family.name in TAKEN for e in table.encodings), "a column's family is not one of its model's"
    )
    require(len(table.cells) == len(table.columns), "its cells do not match its columns")
    levels = sampler.problem.layout[:, LEVELS, None]
    require(not ((levels == 1) | ((levels > 0) & (table.cells >= levels))).any(), "a level is out of range")
    check_types(chains, State, State, "OverlappingViews")
    for chain in chains:
        for state in (chain.state, *chain.kept):
            _check_state(state, sampler)


def _check_state(state: State, sampler: OverlappingSampler) -> None:
    layout, views = sampler.problem.layout, len(state.members)
    check_array("memberships", state.members, (views, len(layout)), np.bool_)
    check_array("clusters", state.labels, (views, len(sampler.table.frame)), np.int32)
    check_array("row law's parameters", state.row_parameters, (views, 2), np.float64)
    check_numbers("buffet's parameters", state.buffet, (3,))
    require(views > 0 and state.members[0].all() and not state.labels[0].any(), "a state has no background")
    require(state.members.any(axis=1).all(), "a view has no column")
    require(all(is_partition(labels) for labels in state.labels), "its clusters are misnumbered")
    check_law(sampler.row_law, state.row_parameters)
    mass, concentration, discount = state.buffet
    require(mass > 0 and 0 <= discount < 1 and concentration > -discount, "its buffet is out of range")
    held, slots = np.nonzero(slots_of(layout, state.members))
    precision = np.zeros(layout[:, WIDTH].sum(), dtype=bool)
    precision[layout[layout[:, LEVELS] == 0, OFFSET]] = True
    positive = np.repeat(precision[slots], state.clusters[held])
    check_numbers("experts", state.experts, positive.shape, positive=positive)
