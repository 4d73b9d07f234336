"""The distribution of a new row given one draw: a mixture over the features that it might hold.

It takes each existing feature with the buffet's probability, and a Poisson number j of new ones. Their weights
are integrated out, which multiplies every column's variance by ``1 + j weight_scale**2``.
"""

import math

import numpy as np
from scipy import special

from paintbox.core.questions.sampled import Weighed, resample
from paintbox.families.predictives import Values
from paintbox.models.features.patterns import every_pattern, likely_patterns
from paintbox.models.features.state import Draw
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.samplers.maths import LOG_2PI

MOST_ENUMERATED = 512
BEAM, NARROW_BEAM = 64, 8  # patterns kept for a row with no new feature, and for each number of new ones
TILE = 1 << 20  # numbers held at once
_NEGLECTED = 1e-12  # the Poisson tail


def buffet_terms(parameters: Floats, holders: Ints, others: int) -> tuple[Floats, Floats]:
    """For a row that follows `others`: its chance of each feature, and its log chance of 0, 1, ... new ones."""
    mass, concentration, discount = parameters[2:]
    rate = mass * math.exp(
        special.betaln(concentration + discount + others, 1 - discount)
        - special.betaln(concentration + discount, 1 - discount)
    )
    counts = np.arange(int(rate + 10 * math.sqrt(rate)) + 20)
    counts = counts[: 1 + np.count_nonzero(special.pdtrc(counts, rate) > _NEGLECTED)]
    chances = np.clip((holders - discount) / (concentration + others), 0, 1 - _NEGLECTED)
    return chances, special.xlogy(counts, rate) - rate - special.gammaln(counts + 1)


class Mixture:
    """One draw. A row's assignments are a zero or one for each feature, and then its number of new ones."""

    def __init__(self, draw: Draw, parameters: Floats) -> None:
        self.state, self.weights = draw, draw.weights[1:]
        self.chances, self.log_new = buffet_terms(parameters, draw.held[1:].sum(axis=1), draw.held.shape[1])
        self.widths = 1 + parameters[1] ** 2 * np.arange(len(self.log_new))

    def own(self, rows: Ints) -> Ints:
        return np.column_stack([self.state.held[1:, rows].T, np.zeros(len(rows), self._dtype)])

    def totals(self, column: int, choices: Ints) -> Floats:
        means, variances = self._moments(column, choices)
        return np.stack([1 / variances, means / variances], axis=-1)

    def draw(self, column: int, choices: Ints, rng: np.random.Generator) -> Floats:
        means, variances = self._moments(column, choices)
        return rng.normal(means, np.sqrt(variances))

    def weigh(self, cells: Values, count: int, rng: np.random.Generator) -> Weighed:
        """For cells (columns, rows)."""
        (columns, rows), features, seen = cells.shape, len(self.weights), ~np.isnan(cells.T)
        found = Weighed(np.zeros(rows), np.zeros(rows), np.zeros((rows, count, features + 1), self._dtype))
        if not seen.any():
            found.choices[..., :-1] = rng.random((rows, count, features)) < self.chances
            found.choices[..., -1] = rng.choice(
                len(self.widths), (rows, count), p=special.softmax(self.log_new)
            )
            return found
        exact, beam = 2**features <= MOST_ENUMERATED, max(BEAM, count)
        each = len(self.widths) * 2**features if exact else features * max(features, columns, 4 * beam)
        step = max(1, TILE // max(each, columns, count))
        for tile in (slice(start, start + step) for start in range(0, rows, step)):
            residuals = np.where(seen[tile], cells.T[tile] - self.state.weights[0], 0.0)
            precisions = seen[tile] / self.state.variances
            if exact:
                held, new, scores = self._enumerate(residuals, precisions)
            else:
                held, new, scores = self._search(residuals, precisions, beam, rng)
            scores += self.log_new[new] - 0.5 * seen[tile].sum(axis=1)[:, None] * np.log(self.widths[new])
            top = scores.max(axis=1)
            shares = np.exp(scores - top[:, None])
            total = shares.sum(axis=1)
            found.log_density[tile] = (
                top + np.log(total) - 0.5 * seen[tile] @ (LOG_2PI + np.log(self.state.variances))
            )
            if not exact:  # the two halves are independent searches
                found.variance[tile] = (2 * shares[:, : len(new) // 2].sum(axis=1) / total - 1) ** 2
            picked, lanes = resample(shares, count, rng), np.arange(len(shares))[:, None]
            found.choices[tile, :, :-1] = held[picked % len(held)] if exact else held[lanes, picked]
            found.choices[tile, :, -1] = new[picked]
        return found

    @property
    def _dtype(self) -> "np.dtype[np.int64]":
        return np.min_scalar_type(len(self.widths))

    def _moments(self, column: int, choices: Ints) -> tuple[Floats, Floats]:
        means = self.state.weights[0, column] + choices[..., :-1] @ self.weights[:, column]
        return means, self.state.variances[column] * self.widths[choices[..., -1]]

    def _log_prior(self, held: Floats | Bools) -> Floats:
        return np.asarray(held @ special.logit(self.chances) + np.log1p(-self.chances).sum())

    def _enumerate(self, residuals: Floats, precisions: Floats) -> tuple[Bools, Ints, Floats]:
        """Every pattern; and for each with each number of new features, that number and the rows' scores."""
        held = every_pattern(len(self.weights))
        misfit = misfits(residuals, precisions, held @ self.weights)
        scores = self._log_prior(held) - 0.5 * misfit[:, None] / self.widths[:, None]
        return held > 0, np.arange(len(self.widths)).repeat(len(held)), scores.reshape(len(misfit), -1)

    def _search(
        self, residuals: Floats, precisions: Floats, beam: int, rng: np.random.Generator
    ) -> tuple[Bools, Ints, Floats]:
        """Each row's own sample of patterns, from two searches for each number of new features."""
        order = np.argsort(
            (self.weights**2 / self.state.variances).sum(axis=1)
        )  # the plainest is decided first
        weights, chances, back = self.weights[order], self.chances[order], np.argsort(order)
        gram, pull = (weights * precisions[:, None]) @ weights.T, (precisions * residuals) @ weights.T
        squares = (precisions * residuals**2).sum(axis=1)[:, None, None]
        patterns, new, scores = [], [], []
        for number, width in enumerate(self.widths):
            size = NARROW_BEAM * (beam // BEAM) if number else beam
            held, log_counts = likely_patterns(gram / width, pull / width, chances, size, 2, rng)
            misfit = squares + ((held @ gram[:, None] - 2 * pull[:, None, None]) * held).sum(axis=3)
            patterns.append(held[..., back])
            new.append(np.full(held.shape[2], number))
            scores.append(log_counts - math.log(2) + self._log_prior(patterns[-1]) - 0.5 * misfit / width)
        numbers = np.tile(np.concatenate(new), 2)
        shape = len(gram), len(numbers)
        held = np.concatenate(patterns, axis=2).reshape(*shape, len(order))
        return held, numbers, np.concatenate(scores, axis=2).reshape(shape)


def misfits(residuals: Floats, precisions: Floats, means: Floats) -> Floats:
    """Each row's precision-weighted squared distance from each pattern's means: (rows, patterns)."""
    weighted = precisions * residuals
    squares = (weighted * residuals).sum(axis=1)[:, None]
    return np.asarray(squares - 2 * weighted @ means.T + precisions @ (means**2).T)
