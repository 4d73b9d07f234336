"""A family of your own, from public names alone: measurements with a detection limit.

An assay reports "at most the limit" for every sample that is too faint to measure. Taken as numbers, those
would make a cluster of their own. Here each is a latent normal value somewhere below the limit (Tobin 1958).

Run it with `python examples/own_family.py`. See docs/extending.md.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

import paintbox as pb
from paintbox.extend import Family, NormalPrimitive, NumberEncoding, register


@register
@dataclass(frozen=True, kw_only=True)
class Censored(Family):
    """Numbers that are normal within each cluster, but read as `limit` when below it: by default the lowest seen."""

    limit: float | None = None
    name = "censored"

    def fit(self, column):
        seen = self.unfitted().to_numbers(column.dropna())
        limit = float(seen.min(initial=math.inf) if self.limit is None else self.limit)
        if not (seen > limit).any():
            raise pb.DataError(f"Column {column.name!r} has no value above its limit. Leave it out.")
        seen = np.maximum(seen, limit)
        centre, scale = float(seen.mean()), float(seen.std()) or 1.0
        return CensoredEncoding(family=self, dtype="float64", limit=limit, centre=centre, scale=scale)

    def unfitted(self):
        limit = self.limit or 0.0
        return CensoredEncoding(family=self, dtype="float64", limit=limit, centre=limit + 1, scale=1.0)


@register
@dataclass(frozen=True, kw_only=True)
class CensoredEncoding(NumberEncoding):
    """Cells are two bounds in standard units. They are equal above the limit; at it, the lower is -inf."""

    limit: float
    centre: float
    scale: float
    has_atoms = True

    @property
    def primitives(self):
        variance = pb.priors.LogUniform(0.001, 4)
        return (NormalPrimitive(mean=0.0, strength=0.02, shape=4.0, variance=variance, interval=True),)

    def encode(self, column):
        values = self.to_numbers(column)
        high = (self.snap(values) - self.centre) / self.scale
        low = np.where(values <= self.limit, -np.inf, high)
        # The limit has a probability, which needs no Jacobian. So does a missing value.
        return np.stack([low, high]), np.where(values > self.limit, -math.log(self.scale), 0.0)

    def decode(self, values):
        return self.from_numbers(self.snap(self.centre + self.scale * values[0]))

    def cdf(self, predictives, values):
        return predictives[0].cdf(np.where(values < self.limit, -np.inf, (values - self.centre) / self.scale))

    def snap(self, values):
        return np.maximum(values, self.limit)


def wells(rows=120, seed=0):
    """Wells of two kinds, in which lead cannot be measured below 1."""
    rng = np.random.default_rng(seed)
    deep = np.arange(rows) % 2
    lead = rng.normal(1 + 3 * deep, 0.5)
    return pd.DataFrame({"depth": rng.normal(10 + 30 * deep, 3), "lead": np.maximum(lead, 1.0)})


if __name__ == "__main__":
    fit = pb.fit(wells(), pb.Multiview(types={"lead": "censored"}), seed=0)
    print(fit.summary())
    print(fit.predict_interval("lead", pd.DataFrame({"depth": [10.0, 40.0]})))
