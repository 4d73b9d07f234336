"""The checks that a saved feature model must pass: kernels do not check their indices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paintbox.core.checks import check_array, check_parameters, check_table
from paintbox.families.real import RealEncoding
from paintbox.inference.run import Chain
from paintbox.models.features.sampler import FeatureSampler
from paintbox.models.features.state import Draw, State
from paintbox.storage.archive import require
from paintbox.storage.registry import register
from paintbox.tables import EncodedTable

register(Draw, tag="features.draw")
register(State, tag="features.state")


def check(sampler: FeatureSampler, chains: Sequence[Chain[Any]]) -> None:
    table = sampler.table
    require(isinstance(table, EncodedTable) and len(table.frame) > 1, "it has no table")
    check_table(table)
    require(all(type(encoding) is RealEncoding for encoding in table.encodings), "a column is not real")
    rows, columns = sampler.cells.shape
    for chain in chains:
        state = chain.state
        ours = isinstance(state, State) and all(isinstance(draw, Draw) for draw in chain.kept)
        require(ours, "its draws are not those of LatentFeatures")
        for point in (state, *chain.kept):
            check_array("features", point.held, (len(point.held), rows), np.bool_)
            check_array("variances", point.variances, (columns,), np.float64)
            require(len(point.held) > 0 and point.held[0].all(), "it has no offset")
            require(point.held.any(axis=1).all(), "no row holds one of its features")
            require(
                (np.isfinite(point.variances) & (point.variances > 0)).all(), "a variance is out of range"
            )
        for draw in chain.kept:
            check_array("weights", draw.weights, (len(draw.held), columns), np.float64)
            require(bool(np.isfinite(draw.weights).all()), "a weight is not finite")
        check_array("imputed cells", state.imputed, (int(sampler.missing.sum()),), np.float64)
        check_array("parameters", state.parameters, (len(sampler.parameters),), np.float64)
        require(np.isfinite(state.imputed).all(), "an imputed cell is not finite")
        check_parameters("a parameter", sampler.parameters, state.parameters)
        require((state.parameters[:3] > 0).all(), "a parameter is out of range")
