"""Draw a table and its features from the prior."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from paintbox import priors
from paintbox.models.features.state import Draw
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.samplers.features.evidence import OFFSET_SCALE, SHAPE


@dataclass(frozen=True, eq=False)
class SimulatedFeatures:
    """A `table` that is ``features @ weights + offsets`` and noise. `features` holds zeros and ones."""

    table: pd.DataFrame
    features: pd.DataFrame
    weights: pd.DataFrame
    offsets: "pd.Series[float]"


def simulate(
    buffet: IndianBuffet,
    noise: priors.Parameter,
    weight_scale: priors.Parameter,
    names: Sequence[Hashable],
    rows: int,
    rng: np.random.Generator,
) -> SimulatedFeatures:
    held = buffet._sample(rows, 1, rng)[0]
    columns, numbers = pd.Index(list(names)), pd.RangeIndex(held.shape[1], name="feature")
    variances = SHAPE * priors.draw(noise, rng) ** 2 / rng.gamma(SHAPE, size=len(columns))
    scales = np.append(OFFSET_SCALE, np.full(len(numbers), priors.draw(weight_scale, rng)))
    weights = rng.normal(0, np.outer(scales, np.sqrt(variances)))
    cells = Draw(np.vstack([np.ones(rows, bool), held.T]), weights, variances).replicate(rng)
    return SimulatedFeatures(
        pd.DataFrame(cells, columns=columns),
        pd.DataFrame(held.astype(np.int64), columns=numbers),
        pd.DataFrame(weights[1:], numbers, columns),
        pd.Series(weights[0], columns, name="offset"),
    )
