"""Collapsed Gibbs sampling of each row's features, with rank-one updates of the weights' posterior.

Given the other rows, a row's cell d is normal, with mean z . means[:, d] and variance v_d (1 + z' covariance z).
Its own missing cells are summed out while its features change, and are then drawn anew.
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.features.evidence import Tally, copy_feature, factorise, solve_back
from paintbox.samplers.maths import random_index, random_pair
from paintbox.samplers.partitions.buffet import new_feature_rate, take_probability

OWN_STEPS = 2  # on the number of features that a row alone holds; each may add one


class Row(NamedTuple):
    """The weights' posterior, and the row in hand."""

    held: Bools
    counts: Ints
    covariance: Floats  # in units of a column's noise variance
    means: Floats
    leverage: Floats  # covariance z
    residuals: Floats
    precisions: Floats  # zero where the cell is missing
    order: Ints


@helper
def sweep_rows(
    tally: Tally,
    size: int,
    first: int,
    cells: Floats,
    values: Floats,
    variances: Floats,
    weight_scale: float,
    buffet: Floats,
    rng: np.random.Generator,
) -> tuple[int, int]:
    """Update rows from `first` on while there is room for new features; return the size and the next row.

    Of the tally, only `held` is left up to date.
    """
    (rows, columns), room = values.shape, len(tally.gram)
    row = Row(
        tally.held,
        np.zeros(room, np.int64),
        np.zeros((room, room)),
        tally.solved,
        np.zeros(room),
        np.zeros(columns),
        np.zeros(columns),
        np.zeros(room, np.int64),
    )
    _set_posterior(row, tally, size, weight_scale)
    rate, spread = new_feature_rate(buffet, rows), weight_scale * weight_scale
    for n in range(first, rows):
        if size + OWN_STEPS > room:
            return size, n
        _shift(row, size, n, values, -1)
        shared = _drop_unheld(row, size)
        own, seen = size - shared, 0
        for d in range(columns):
            missing = math.isnan(cells[n, d])
            row.precisions[d] = 0.0 if missing else 1.0 / variances[d]
            seen += not missing
        width = 1.0 + _predict(row, shared, n, values) + own * spread
        width, misfit = _flip_shared(row, shared, n, width, seen, buffet, rng)
        width -= own * spread
        own = _step_own(own, rate, width, spread, misfit, seen, rng)
        for d in range(columns):
            if math.isnan(cells[n, d]):
                deviation = math.sqrt(variances[d] * (width + own * spread))
                values[n, d] += deviation * rng.standard_normal() - row.residuals[d]
        size = shared + own
        for k in range(shared, size):
            _open(row, k, n, spread)
        _shift(row, size, n, values, 1)
    return size, rows


@leaf
def _set_posterior(row: Row, tally: Tally, size: int, weight_scale: float) -> None:
    factorise(tally, size, weight_scale)
    lower, inverse = tally.lower, row.covariance
    for k in range(size):
        row.counts[k] = int(tally.gram[k, k])
        for j in range(k + 1):
            entry = 1.0 if j == k else 0.0
            for i in range(j, k):
                entry -= lower[k, i] * inverse[i, j]
            inverse[k, j] = entry / lower[k, k]
    solve_back(lower, size, inverse)
    solve_back(lower, size, row.means)


@leaf
def _predict(row: Row, size: int, n: int, values: Floats) -> float:
    """Fill `leverage` and `residuals`, and return z' covariance z."""
    for k in range(size):
        row.leverage[k] = 0.0
    for d in range(values.shape[1]):
        row.residuals[d] = values[n, d]
    for k in range(size):
        if row.held[k, n]:
            _add_feature(row, size, k, 1.0)
    total = 0.0
    for k in range(size):
        total += row.leverage[k] if row.held[k, n] else 0.0
    return total


@leaf
def _add_feature(row: Row, size: int, k: int, sign: float) -> None:
    for j in range(size):
        row.leverage[j] += sign * row.covariance[k, j]
    for d in range(len(row.residuals)):
        row.residuals[d] -= sign * row.means[k, d]


@leaf
def _shift(row: Row, size: int, n: int, values: Floats, sign: int) -> None:
    """Put a row into the posterior, or take it out (Sherman and Morrison's formula)."""
    gain = sign / max(1.0 + sign * _predict(row, size, n, values), 1e-14)
    for k in range(size):
        row.counts[k] += sign if row.held[k, n] else 0
        step = gain * row.leverage[k]
        for j in range(size):
            row.covariance[k, j] -= gain * (row.leverage[k] * row.leverage[j])  # keeps it symmetric
        for d in range(len(row.residuals)):
            row.means[k, d] += step * row.residuals[d]


@leaf
def _drop_unheld(row: Row, size: int) -> int:
    for k in range(size - 1, 0, -1):
        if row.counts[k] == 0:
            size -= 1
            copy_feature(row.held, row.covariance, row.means, size, k)
            row.counts[k] = row.counts[size]
    return size


@leaf
def _open(row: Row, k: int, n: int, spread: float) -> None:
    """A feature for row n alone, whose weights have their prior."""
    for other in range(row.held.shape[1]):
        row.held[k, other] = other == n
    for j in range(k):
        row.covariance[k, j] = row.covariance[j, k] = 0.0
    for d in range(len(row.residuals)):
        row.means[k, d] = 0.0
    row.covariance[k, k], row.counts[k] = spread, 0


@leaf
def _log_density(width: float, misfit: float, seen: int) -> float:
    return -0.5 * (seen * math.log(width) + misfit / width)


@leaf
def _flip_shared(
    row: Row, size: int, n: int, width: float, seen: int, buffet: Floats, rng: np.random.Generator
) -> tuple[float, float]:
    """Flip each feature that others hold, then pairs, which lets a row trade one feature for a similar one.

    The order is random: a feature's place tells of its history, so a fixed order would be biased.
    """
    features, rows, misfit = size - 1, row.held.shape[1], 0.0
    for d in range(len(row.residuals)):
        misfit += row.precisions[d] * row.residuals[d] * row.residuals[d]
    for i in range(features):
        place = random_index(i + 1, rng)
        row.order[i] = row.order[place]
        row.order[place] = i
    density = _log_density(width, misfit, seen)
    for step in range(features + features // 2):
        k, j = (row.order[step], -1) if step < features else random_pair(features, rng)
        k, j = k + 1, j + 1  # alone, a feature is paired with the offset, which stays
        up = -1.0 if row.held[k, n] else 1.0
        also = 0.0 if j == 0 else -1.0 if row.held[j, n] else 1.0
        new_width = width + 2.0 * (up * row.leverage[k] + also * row.leverage[j]) + row.covariance[k, k]
        new_width += also * (also * row.covariance[j, j] + 2.0 * up * row.covariance[k, j])
        new_misfit = 0.0
        for d in range(len(row.residuals)):
            residual = row.residuals[d] - up * row.means[k, d] - also * row.means[j, d]
            new_misfit += row.precisions[d] * residual * residual
        new_density = _log_density(new_width, new_misfit, seen)
        odds = math.exp(min(new_density - density, 300.0)) * _odds(buffet, row.counts[k], rows, up)
        if j:
            odds *= _odds(buffet, row.counts[j], rows, also)
        if rng.random() * (1.0 + odds) < odds:
            width, misfit, density = new_width, new_misfit, new_density
            row.held[k, n] = up > 0
            _add_feature(row, size, k, up)
            if j:
                row.held[j, n] = also > 0
                _add_feature(row, size, j, also)
    return width, misfit


@leaf
def _odds(buffet: Floats, others: int, rows: int, direction: float) -> float:
    take = take_probability(buffet, others, rows)
    return take / (1.0 - take) if direction > 0 else (1.0 - take) / take


@leaf
def _step_own(
    own: int, rate: float, width: float, spread: float, misfit: float, seen: int, rng: np.random.Generator
) -> int:
    """Metropolis steps of one on the Poisson number of a row's own features. Each only widens its density."""
    for _ in range(OWN_STEPS):
        proposed = own + 1 if rng.random() < 0.5 else own - 1
        if proposed >= 0:
            gain = math.log(rate / proposed if proposed > own else own / rate)
            gain += _log_density(width + proposed * spread, misfit, seen)
            if gain - _log_density(width + own * spread, misfit, seen) > -rng.standard_exponential():
                own = proposed
    return own
