"""Each row's density given the other rows, with its features summed out and the weights integrated out.

Given the other rows, cell d is normal with mean ``z . means[:, d]`` and variance ``v_d (1 + z' covariance z)``,
where the weights' posterior loses the row by a rank-one update. Other rows' missing cells are drawn, as part of
the state. The sum over z is never estimated: an unbiased density would make a biased importance weight.
"""

import math

import numpy as np

from paintbox.core.export import thinned
from paintbox.inference.chains import Chains
from paintbox.models.features.mixture import TILE, buffet_terms, misfits
from paintbox.models.features.patterns import every_pattern
from paintbox.models.features.state import Draw
from paintbox.samplers.arrays import Floats
from paintbox.samplers.features.evidence import OFFSET_SCALE
from paintbox.samplers.maths import LOG_2PI

MOST_TERMS = 2e8  # rows x patterns, over all draws
FEWEST_DRAWS = 100  # in all chains; importance sampling needs a tail to fit
_MOST_HELD = 1 << 24  # numbers in a table of patterns
_COLUMNS_PER_TERM = 300  # whose sums of products cost as much as a term's logarithms


def affordable(chains: Chains[Draw]) -> Chains[Draw]:
    """The chains, thinned until their log likelihood takes bounded work."""
    rows, columns = chains.kept[0][0].held.shape[1], len(chains.kept[0][0].variances)
    features = np.array([[len(draw.held) - 1 for draw in chain] for chain in chains.kept])
    patterns, most = 2.0 ** np.minimum(features, 100), int(features.max())
    for step in range(1, max(1, features.size // FEWEST_DRAWS) + 1):
        work = rows * (1 + columns / _COLUMNS_PER_TERM) * patterns[:, ::step].sum()
        if work <= MOST_TERMS and patterns[:, ::step].max() * max(columns, most) <= _MOST_HELD:
            return thinned(chains, step)
    raise ValueError(
        f"log_likelihood sums over every set of features that each of {rows:,} rows might hold, and with up to "
        f"{most} features that is too much work. To compare models, hold out some rows and score them with "
        "fit.logpdf(rows). to_arviz() works without log_likelihood."
    )


def log_density_left_out(cells: Floats, draw: Draw, parameters: Floats, rng: np.random.Generator) -> Floats:
    """For the fitted table's cells, (rows, columns)."""
    seen, own, spread = ~np.isnan(cells), draw.held.T.astype(float), parameters[1] ** 2
    (values, covariance, means), (rows, size) = _regression(cells, draw, spread, rng), own.shape
    held = np.column_stack([np.ones(1 << (size - 1)), every_pattern(size - 1)])
    signals, usual_widths = held @ means, 1 + ((held @ covariance) * held).sum(axis=1)
    others = draw.held[1:].sum(axis=1) - draw.held[1:].T
    chances, log_new = buffet_terms(parameters, others, rows - 1)
    scores = -0.5 * seen @ (LOG_2PI + np.log(draw.variances))
    step = math.ceil(TILE / (len(held) * len(log_new)))
    for tile in (slice(start, start + step) for start in range(0, rows, step)):
        x, precisions, leverage = values[tile], seen[tile] / draw.variances, own[tile] @ covariance
        overlap, residuals = leverage @ held.T, x - own[tile] @ means
        gain = overlap / np.maximum(1 - (leverage * own[tile]).sum(axis=1), 1e-14)[:, None]
        weighted = precisions * residuals
        across = (weighted * x).sum(axis=1)[:, None] - weighted @ signals.T
        misfit = misfits(x, precisions, signals)
        misfit += gain * (2 * across + gain * (weighted * residuals).sum(axis=1)[:, None])
        # A feature that the row alone holds is one of its new ones, and cannot also be taken from others.
        odds = np.log(np.where(others[tile] > 0, chances[tile], 1.0)) - np.log1p(-chances[tile])
        prior = odds @ held[:, 1:].T + np.log1p(-chances[tile]).sum(axis=1)[:, None]
        prior[(others[tile] == 0) @ held[:, 1:].T > 0] = -np.inf
        widths = usual_widths + gain * overlap + spread * np.arange(len(log_new))[:, None, None]
        terms = (
            prior
            + log_new[:, None, None]
            - 0.5 * (seen[tile].sum(axis=1)[:, None] * np.log(widths) + misfit / widths)
        )
        top = terms.max(axis=(0, 2))
        scores[tile] += top + np.log(np.exp(terms - top[:, None]).sum(axis=(0, 2)))
    return np.asarray(scores)


def cell_log_densities(cells: Floats, draw: Draw, parameters: Floats, rng: np.random.Generator) -> Floats:
    """Of each cell given all others: (columns, rows).

    The features that its row alone holds are summed out. Those that it shares count as part of the draw, so that
    the cost is linear in the features.
    """
    own, spread = draw.held.T.astype(float), parameters[1] ** 2
    values, covariance, means = _regression(cells, draw, spread, rng)
    inflation = 1 / np.maximum(1 - ((own @ covariance) * own).sum(axis=1, keepdims=True), 1e-14)
    squares = ((values - own @ means) * inflation) ** 2 / draw.variances
    alone = own[:, draw.held.sum(axis=1) == 1].sum(axis=1, keepdims=True)
    whole, without = np.full((len(own), 1), -np.inf), np.full(cells.shape, -np.inf)
    for new, log_chance in enumerate(buffet_terms(parameters, np.zeros(0, np.int64), len(own) - 1)[1]):
        width = np.maximum(inflation - alone * spread, 1) + new * spread
        each = np.where(
            np.isnan(cells), 0, -0.5 * (LOG_2PI + np.log(width * draw.variances) + squares / width)
        )
        row = log_chance + each.sum(axis=1, keepdims=True)
        whole, without = np.logaddexp(whole, row), np.logaddexp(without, row - each)
    return np.asarray(whole - without).T


def _regression(
    cells: Floats, draw: Draw, spread: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """The cells with the missing ones drawn, and the weights' posterior covariance (per unit noise) and means."""
    missing, own = np.isnan(cells), draw.held.T.astype(float)
    values = np.where(missing, draw.replicate(rng), cells) if missing.any() else cells
    covariance = np.linalg.inv(own.T @ own + np.diag([OFFSET_SCALE**-2] + [1 / spread] * (own.shape[1] - 1)))
    return values, covariance, covariance @ (own.T @ values)
