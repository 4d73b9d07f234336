"""Priors on the clusters' variances that widen, rung by rung, to the model's own.

The model's spans six decades. A few rows are then explained by needles, which later rows refute and sweeps are slow to
leave. So the rows come in under the first rung, and weights undo the change: that alters their spread, not their mean.
"""

import math
from collections.abc import Sequence

import numpy as np

from paintbox.models.crosscat.setting import Setting
from paintbox.priors import LogNormal, LogUniform
from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat.state import State

VARIANCE = 3  # its place among a normal primitive's hyperparameters
Rung = dict[int, LogNormal | LogUniform]  # by primitive; the others keep the model's prior

_RUNGS = 25
_FIRST = LogNormal(-0.7, 0.5)  # about half the column's own variance


def ladder(setting: Setting) -> list[Rung]:
    """The last rung is the model's. It is the only one if no prior is wide."""
    wide: dict[int, LogUniform] = {}
    for number, (primitive, source) in enumerate(
        zip(setting.primitives, setting.table.primitive_sources, strict=True)
    ):
        if primitive._takes_factors and isinstance(prior := primitive.parameters[VARIANCE], LogUniform):
            cells = setting.table.cells[source]
            seen = cells[~np.isnan(cells)]
            # Tied values would pull a variance far below the model's floor, which the rungs lack.
            if (
                prior.low <= 0.01
                and prior.high >= 1
                and (primitive.sources > 1 or len(set(seen)) == len(seen))
            ):
                wide[number] = prior
    heights = np.linspace(0, 1, _RUNGS if wide else 0).tolist()
    rungs: list[Rung] = [
        {number: _widened(own, height) for number, own in wide.items()} for height in heights
    ]
    return [*rungs, {**wide}]


def _widened(prior: LogUniform, height: float) -> LogNormal:
    """From the first rung at height 0, to about the centre and spread of `prior` at 1."""
    centre, spread = math.log(prior.low * prior.high) / 2, math.log(prior.high / prior.low) / 3
    sigma = _FIRST.sigma * (spread / _FIRST.sigma) ** height
    return LogNormal(
        _FIRST.mu + (centre - _FIRST.mu) * (sigma - _FIRST.sigma) / (spread - _FIRST.sigma), sigma
    )


def log_density(rung: Rung, states: Sequence[State]) -> Floats:
    """Of each state's log variances."""
    total = np.zeros(len(states))
    for number, prior in rung.items():
        values = np.array([state.hypers[number, VARIANCE] for state in states])
        if isinstance(prior, LogNormal):
            total -= ((np.log(values) - prior.mu) / prior.sigma) ** 2 / 2 + math.log(
                prior.sigma * math.sqrt(math.tau)
            )
        else:
            total -= math.log(math.log(prior.high / prior.low))
            total[(values < prior.low) | (values > prior.high)] = -math.inf
    return total
