"""The primitives as exponential families, so that every pass over the table is a matrix product.

A *slot* is a few statistics of a primitive, with a term of their own in its marginal likelihood. A normal or
Poisson primitive is one slot. A categorical one has a slot for each level, and one of negative sign for their
total. Each formula takes a slot's statistics and its parameters: the hyperparameters, a share and a sign.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln

from paintbox.samplers.arrays import Bools, Cells, Floats, Ints
from paintbox.samplers.crosscat.state import CATEGORICAL, KIND, NORMAL, POISSON, SHARES, WIDTH, Data
from paintbox.samplers.maths import LOG_2PI

Arrays = Sequence[Floats] | Floats

STATISTICS = {NORMAL: 3, POISSON: 2, CATEGORICAL: 1}  # of a slot
DENSE_SLOTS = 10  # for each categorical primitive; with more, sparse products are quicker


def log_marginal(kind: int, statistics: Arrays, parameters: Arrays) -> Floats:
    """Each slot's term in the log marginal likelihood, less a Poisson cell's log x!. Counts may be fractions."""
    if kind == NORMAL:
        _, strength, shape, rate = _normal_posterior(statistics, parameters)
        _, old_strength, old_shape, variance = parameters[:4]
        spread = _log_gamma_integral(shape, rate) - _log_gamma_integral(old_shape, old_shape * variance)
        return np.asarray(spread + 0.5 * (np.log(old_strength / strength) - statistics[0] * LOG_2PI))
    if kind == POISSON:
        shape, rate = parameters[0], parameters[0] / parameters[1]
        after = _log_gamma_integral(shape + statistics[1], rate + statistics[0])
        return after - _log_gamma_integral(shape, rate)
    weight = parameters[0] * parameters[-2]
    return np.asarray(parameters[-1] * (gammaln(weight + statistics[0]) - gammaln(weight)))


def coefficients(kind: int, statistics: Arrays, parameters: Arrays) -> list[Floats]:
    """What multiplies each of a cell's statistics in its expected log likelihood, under the posterior."""
    if kind == NORMAL:
        mean, strength, shape, rate = _normal_posterior(statistics, parameters)
        precision = shape / rate
        constant = digamma(shape) - np.log(rate) - LOG_2PI - 1 / strength - precision * mean**2
        return [0.5 * constant, precision * mean, -0.5 * precision]
    if kind == POISSON:
        shape, rate = parameters[0] + statistics[1], parameters[0] / parameters[1] + statistics[0]
        return [-shape / rate, digamma(shape) - np.log(rate)]
    return [parameters[-1] * digamma(parameters[0] * parameters[-2] + statistics[0])]


def _normal_posterior(statistics: Arrays, parameters: Arrays) -> tuple[Floats, Floats, Floats, Floats]:
    (count, total, squares), (mean, strength, shape, variance) = statistics, parameters[:4]
    weight, shift = strength + count, total - count * mean
    spread = np.maximum(squares - mean * (total + shift) - shift**2 / weight, 0)
    return mean + shift / weight, weight, shape + count / 2, shape * variance + spread / 2


def _log_gamma_integral(shape: Floats, rate: Floats) -> Floats:
    return np.asarray(gammaln(shape) - shape * np.log(rate))


@dataclass(frozen=True)
class Block:
    """The slots of all primitives of one kind."""

    kind: int
    features: Any  # (statistics x slots, rows), dense or sparse; zero where a cell is missing
    owners: Ints  # (slots,): each one's primitive, in rising order
    constants: Floats  # (2, slots): shares and signs

    def tally(self, chances: Floats) -> Floats:
        """Expected statistics, (statistics, clusters, slots), for chances of shape (clusters, rows)."""
        sums = np.asarray(self.features @ chances.T)
        return sums.reshape(STATISTICS[self.kind], len(self.owners), -1).transpose(0, 2, 1)

    def parameters(self, hypers: Floats) -> Floats:
        return np.vstack([hypers[self.owners].T, self.constants])

    def scores(self, statistics: Floats, parameters: Floats, weights: Floats) -> Floats:
        """Each row's expected log likelihood in each cluster, (clusters, rows), with a weight on each slot."""
        weighted = np.hstack([part * weights for part in coefficients(self.kind, statistics, parameters)])
        return np.asarray(weighted @ self.features)

    def of(self, primitives: Bools) -> "Block":
        kept = primitives[self.owners]
        if kept.all():
            return self
        features = self.features[np.flatnonzero(np.tile(kept, STATISTICS[self.kind]))]
        return replace(self, features=features, owners=self.owners[kept], constants=self.constants[:, kept])


def make_blocks(data: Data, values: Cells) -> list[Block]:
    """A block for each kind of primitive that the table has. `values` is (primitives, rows)."""
    blocks = []
    for kind in np.unique(data.layout[:, KIND]).tolist():
        members = np.flatnonzero(data.layout[:, KIND] == kind)
        if kind == CATEGORICAL:
            blocks.append(_levels(data, members, values[members]))
            continue
        features = np.empty((STATISTICS[kind], len(members), values.shape[1]))
        features[0], features[1] = ~np.isnan(values[members]), np.nan_to_num(values[members])
        features[2:] = features[1] ** 2
        blocks.append(Block(kind, features.reshape(-1, values.shape[1]), members, np.ones((2, len(members)))))
    return blocks


def _levels(data: Data, members: Ints, codes: Cells) -> Block:
    widths = data.layout[members, WIDTH]
    totals = widths.cumsum() - widths
    constants = np.ones((2, widths.sum()))
    for total, width, offset in zip(totals, widths, data.layout[members, SHARES], strict=True):
        shares = data.shares[offset : offset + width - 1]
        constants[0, total + 1 : total + width], constants[:, total] = shares, (shares.sum(), -1)
    member, row = np.nonzero(~np.isnan(codes))
    slots = np.concatenate([totals[member], totals[member] + 1 + codes[member, row].astype(np.int64)])
    features = sparse.csr_array(
        (np.ones(len(slots)), (slots, np.tile(row, 2))), shape=(widths.sum(), codes.shape[1])
    )
    dense = widths.mean() <= DENSE_SLOTS
    return Block(CATEGORICAL, features.toarray() if dense else features, members.repeat(widths), constants)
