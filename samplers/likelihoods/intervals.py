"""Redraw the latent values of cells that are known only to lie in an interval."""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Labels
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.likelihoods.layout import LATENT, SOURCE, Data
from paintbox.samplers.likelihoods.tiles import draw_normal


@leaf
def truncated_normal(low: float, high: float, rng: np.random.Generator) -> float:
    """A standard normal draw between two bounds, by rejection (Robert 1995)."""
    sign = 1.0
    if high < -low:
        low, high, sign = -high, -low, -1.0
    nearest = max(low, 0.0)
    if high * high - nearest * nearest < 2.5:  # nearly flat
        while True:
            x = low + (high - low) * rng.random()
            if 2.0 * rng.standard_exponential() >= x * x - nearest * nearest:
                return sign * x
    if low < 0.3:
        while True:
            x = rng.standard_normal()
            x = abs(x) if low >= 0.0 else x
            if low <= x <= high:
                return sign * x
    rate = 0.5 * (low + math.sqrt(low * low + 4.0))
    while True:
        x = low + rng.standard_exponential() / rate
        if x <= high and 2.0 * rng.standard_exponential() >= (x - rate) ** 2:
            return sign * x


@helper
def redraw_latent(
    data: Data, latent: Cells, primitive: int, hypers: Floats, statistics: Floats, offset: int, labels: Labels,
    rng: np.random.Generator,
) -> None:  # fmt: skip
    """Draw the clusters' parameters, then each cell's value given them. The statistics go out of date."""
    means, scales = np.zeros(len(statistics)), np.zeros(len(statistics))
    for k in range(len(statistics)):
        means[k], log_precision = draw_normal(data, primitive, hypers, statistics[k], offset, rng)
        scales[k] = math.exp(-0.5 * log_precision)
    source, values = data.layout[primitive, SOURCE], latent[data.layout[primitive, LATENT]]
    for i in range(len(labels)):
        low, high = np.float64(data.cells[source, i]), np.float64(data.cells[source + 1, i])
        if low < high:
            mean, scale = means[labels[i]], scales[labels[i]]
            x = mean + scale * truncated_normal((low - mean) / scale, (high - mean) / scale, rng)
            values[i] = min(max(x, low), high)
