"""The distribution of a new cell in each cluster, with the cluster's parameters integrated out."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

from paintbox.samplers.arrays import Floats

Values: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]

LARGEST_RATE = 1e15  # NumPy's Poisson sampler refuses rates near 2**63


class Predictive(ABC):
    """One distribution per cluster."""

    @abstractmethod
    def __len__(self) -> int:
        """The number of clusters."""

    @abstractmethod
    def sample(self, clusters: Indices, rng: np.random.Generator) -> Floats:
        """One value from each of these clusters."""

    @abstractmethod
    def _score(self, cells: Floats, clusters: Indices) -> Floats:
        """The log scores of observed cells, (sources, ...), broadcast against the clusters."""

    @abstractmethod
    def cdf(self, values: Floats) -> Floats:
        """The probability of at most each value in every cluster: (values, clusters)."""

    def log_scores(self, cells: Values) -> Floats:
        """The log density or mass of cells (sources, rows) in every cluster: (rows, clusters), 0 if missing."""
        missing = np.isnan(cells[0])
        filled = np.where(missing, 0.0, cells).astype(np.float64, copy=False)
        scores = self._score_everywhere(filled)
        scores[missing] = 0.0
        return scores

    def log_scores_in(self, cells: Values, clusters: Indices) -> Floats:
        """The log score of each row's cell in that row's cluster: (rows,), 0 if missing."""
        seen = ~np.isnan(cells[0])
        scores = np.zeros(seen.size)
        scores[seen] = self._score(cells[:, seen].astype(np.float64), clusters[seen])
        return scores

    def _score_everywhere(self, cells: Floats) -> Floats:
        return self._score(cells[:, :, None], np.arange(len(self)))


@dataclass(frozen=True, eq=False)
class StudentT(Predictive):
    """Student's t with these degrees of freedom, location and scale."""

    df: Floats
    location: Floats
    scale: Floats

    def __len__(self) -> int:
        return len(self.df)

    def sample(self, clusters: Indices, rng: np.random.Generator) -> Floats:
        return self.location[clusters] + self.scale[clusters] * rng.standard_t(self.df[clusters])

    def cdf(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return _t_cdf((values[:, None] - self.location) / self.scale, self.df)

    def _score(self, cells: Floats, clusters: Indices) -> Floats:
        scale = self.scale[clusters]
        scores = _t_log_density((cells[0] - self.location[clusters]) / scale, self.df[clusters])
        scores -= np.log(scale)
        return scores


class StudentTInterval(StudentT):
    """The mass of Student's t between a cell's bounds, or its density if they are equal. Samples are latent."""

    def _score_everywhere(self, cells: Floats) -> Floats:
        # A pair as one complex number sorts many times faster than along an axis.
        pairs = np.ascontiguousarray(cells.T).view(np.complex128)[:, 0]
        distinct, inverse = np.unique(pairs, return_inverse=True)
        return super()._score_everywhere(np.stack([distinct.real, distinct.imag]))[inverse]

    def _score(self, cells: Floats, clusters: Indices) -> Floats:
        low, high = (cells - self.location[clusters]) / self.scale[clusters]
        df = np.broadcast_to(self.df[clusters], low.shape)
        # By symmetry, work in the lower tail, where the CDF keeps its digits.
        flip = low > -high
        low, high = np.where(flip, -high, low), np.where(flip, -low, high)
        upper = _t_log_cdf(high, df)
        with np.errstate(divide="ignore", invalid="ignore"):
            gap = _t_log_cdf(low, df) - upper
            scores: Floats = upper + np.log(-np.expm1(gap))
            narrow = gap > -1e-6  # the difference cancels, but the density is flat
            low, high = low[narrow], high[narrow]
            scale = np.broadcast_to(self.scale[clusters], df.shape)[narrow]
            widths = np.where(low < high, high - low, 1 / scale)
            scores[narrow] = _t_log_density((low + high) / 2, df[narrow]) + np.log(widths)
        return scores


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Predictive):
    """A Poisson count whose rate is ``Gamma(shape, rate)``."""

    shape: Floats
    rate: Floats

    def __len__(self) -> int:
        return len(self.shape)

    def sample(self, clusters: Indices, rng: np.random.Generator) -> Floats:
        rates = rng.gamma(self.shape[clusters], 1 / self.rate[clusters])
        return rng.poisson(np.minimum(rates, LARGEST_RATE)).astype(np.float64)

    def cdf(self, values: Floats) -> Floats:
        counts = np.floor(np.clip(values, 0, 1e3 * LARGEST_RATE))[:, None]
        below = special.betainc(self.shape, counts + 1, self.rate / (1 + self.rate))
        return np.where(values[:, None] < 0, 0.0, below)

    def _score_everywhere(self, cells: Floats) -> Floats:
        distinct, inverse = np.unique(cells[0], return_inverse=True)
        return super()._score_everywhere(distinct[None])[inverse]

    def _score(self, cells: Floats, clusters: Indices) -> Floats:
        count, shape, rate = cells[0], self.shape[clusters], self.rate[clusters]
        ways = -special.betaln(shape, count + 1) - np.log(shape + count)
        return np.asarray(ways - shape * np.log1p(1 / rate) - count * np.log1p(rate))


@dataclass(frozen=True, eq=False)
class Categorical(Predictive):
    """Probabilities of shape (clusters, levels). If `unseen`, the last level is scored but never sampled."""

    probabilities: Floats
    unseen: bool = False

    def __len__(self) -> int:
        return len(self.probabilities)

    def sample(self, clusters: Indices, rng: np.random.Generator) -> Floats:
        cumulative = self.probabilities[:, : -1 if self.unseen else None].cumsum(axis=1)
        levels = cumulative.shape[1]
        # With cluster k's distribution laid over (k, k + 1), one search serves every row.
        edges = cumulative / cumulative[:, -1:] + np.arange(len(self))[:, None]
        found = np.searchsorted(edges.ravel(), clusters + rng.random(len(clusters)), side="right")
        return np.asarray(
            np.minimum(found - clusters.astype(np.int64) * levels, levels - 1), dtype=np.float64
        )

    def cdf(self, values: Floats) -> Floats:
        cumulative = np.vstack([np.zeros(len(self)), self.probabilities.T.cumsum(axis=0)])
        return np.asarray(cumulative[np.clip(np.floor(values) + 1, 0, len(cumulative) - 1).astype(np.int64)])

    def _score_everywhere(self, cells: Floats) -> Floats:
        return np.asarray(np.log(self.probabilities.T, order="C")[cells[0].astype(np.int64)])

    def _score(self, cells: Floats, clusters: Indices) -> Floats:
        return np.asarray(np.log(self.probabilities[clusters, cells[0].astype(np.int64)]))


def _t_log_density(z: Floats, df: Floats) -> Floats:
    constant = -special.betaln(df / 2, 0.5) - np.log(df) / 2
    return np.asarray(constant - (df + 1) / 2 * np.log1p(z * z / df))


def _t_cdf(z: Floats, df: Floats) -> Floats:
    """For z of shape (values, clusters).

    From 8 degrees of freedom, Hill's expansion (1970, Algorithm 395) is within 3e-9 and several times as fast.
    """
    few, result = df < 8, np.empty(z.shape)
    result[:, few] = special.stdtr(df[few], z[:, few])
    z, df = np.clip(z[:, ~few], -1e100, 1e100), df[~few]
    y, b = (df - 0.5) * np.log1p(z * z / df), 48 * (df - 0.5) ** 2
    correction = ((((-0.4 * y - 3.3) * y - 24) * y - 85.5) / (0.8 * y * y + 100 + b) + y + 3) / b
    result[:, ~few] = special.ndtr(np.copysign((1 + correction) * np.sqrt(y), z))
    return result


def _t_log_cdf(z: Floats, df: Floats) -> Floats:
    cdf = special.stdtr(df, z)
    with np.errstate(divide="ignore"):
        result: Floats = np.log(cdf)
    # Where the CDF underflows it is density * (df + z^2) / (df |z|) * 2F1(1/2, 1; df/2 + 1; -df / z^2).
    # There |z| > 35, so the series' terms fall a hundredfold each.
    far = (cdf < 1e-280) & np.isfinite(z)
    z, df = z[far], df[far]
    term, series = np.ones_like(z), np.ones_like(z)
    for k in range(6):
        term *= -(k + 0.5) / (df / 2 + 1 + k) * df / (z * z)
        series += term
    result[far] = _t_log_density(z, df) + np.log(series * (df + z * z) / (df * -z))
    return result
