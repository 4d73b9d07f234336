"""The checks that a saved feature model must pass: kernels do not check their indices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paintbox.core.checks import check_array, check_numbers, check_parameters, check_table, check_types
from paintbox.families.real import RealEncoding
from paintbox.inference.run import Chain
from paintbox.models.features.sampler import FeatureSampler
from paintbox.models.features.state import Draw, State
from paintbox.storage.archive import require
from paintbox.storage.registry import register

register(Draw, tag="features.draw")
register(State, tag="features.state")


def check(sampler: FeatureSampler, chains: Sequence[Chain[Any]]) -> None:
    check_table(sampler.table)
    require(
        all(type(encoding) is RealEncoding for encoding in sampler.table.encodings), "a column is not real"
    )
    rows, columns = sampler.cells.shape
    require(rows > 1, "it has no table")
    check_types(chains, State, Draw, "LatentFeatures")
    for chain in chains:
        for point in (chain.state, *chain.kept):
            check_array("features", point.held, (len(point.held), rows), np.bool_)
            check_numbers("variances", point.variances, (columns,), positive=True)
            require(len(point.held) > 0 and point.held[0].all(), "it has no offset")
            require(point.held.any(axis=1).all(), "no row holds one of its features")
        for draw in chain.kept:
            check_numbers("weights", draw.weights, (len(draw.held), columns))
        check_numbers("imputed cells", chain.state.imputed, (int(sampler.missing.sum()),))
        check_numbers("parameters", chain.state.parameters, (5,), positive=np.arange(5) < 3)
        check_parameters("a parameter", sampler.parameters, chain.state.parameters)
