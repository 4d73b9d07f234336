"""States that are made outside the kernels, to start from: factors that suit given clusters, and new rows."""

import math

import numpy as np

from paintbox.core.packing import first_latent
from paintbox.samplers import priors as packed
from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.likelihoods.layout import SOURCE, UNIT, UPPER, weighted_mask

_FIRST_TAILS = 12.0
_FIRST_SCALE = 0.1
_ROUNDS = 8  # of the factor analysis
_LEAST_UNIQUE = 1e-3  # share of a column's variance that the factor analysis leaves to its errors
_CHUNK = 1 << 15  # rows


def weighted_primitives(problem: Problem) -> Ints:
    return np.flatnonzero(weighted_mask(problem.data))


def values_of(state: State) -> Cells:
    """The weighted primitives' values, latent or exact: (primitives, rows)."""
    count = len(state.loadings)
    return np.asarray(state.latent[1 : 1 + count] + state.loadings @ state.latent[1 + count :], np.float32)


def without_rows(problem: Problem, state: State) -> State:
    """A blank CrossCat state, given the fewest factors allowed, which load on nothing."""
    count, factors = len(weighted_primitives(problem)), problem.factors.fewest
    return state._replace(
        latent=np.zeros((1 + count + factors, 0), np.float32),
        loadings=np.zeros((count, factors)),
        scales=np.full(factors, _FIRST_SCALE),
        tails=np.array([_FIRST_TAILS]),
    )


def fitted_to(problem: Problem, state: State, values: Cells, rng: np.random.Generator) -> State:
    """The state's views and clusters, with factors, weights and hyperparameters that suit them and the values."""
    primitives, prior = weighted_primitives(problem), problem.factors
    views, seen = state.views[problem.data.layout[primitives, UNIT]], ~np.isnan(values)
    errors, apart = np.where(seen, values, np.float32(0)), np.zeros(len(values))
    for n, labels in enumerate(state.labels[view] for view in views):
        means = np.bincount(labels, errors[n]) / np.maximum(np.bincount(labels, seen[n]), 1)
        errors[n], apart[n] = (errors[n] - means[labels]) * seen[n], np.mean(means**2)
    least = np.array([_within(one, 0.0) for one in problem.priors[primitives, 3]])
    spreads = np.sqrt(
        np.maximum((errors**2).sum(axis=1) / np.maximum(seen.sum(axis=1), 1), np.maximum(least, 1e-12))
    )
    errors /= spreads[:, None]
    loadings, unique = _factor_analysis(errors[:, :_CHUNK], least / spreads**2, prior.fewest, prior.most, rng)

    weighed = loadings.T / unique
    covariance = np.linalg.inv(np.eye(len(weighed)) + weighed @ loadings)
    noise = np.linalg.cholesky(covariance) @ rng.standard_normal((len(weighed), errors.shape[1]))
    scores = (covariance @ weighed).astype(np.float32) @ errors + noise
    loadings, variances = loadings * spreads[:, None], unique * spreads**2
    hypers = state.hypers.copy()
    for primitive, variance, square in zip(primitives, variances, apart, strict=True):
        wanted = 0.0, variance / (square + variance), 16.0, variance
        hypers[primitive] = [_within(*pair) for pair in zip(problem.priors[primitive], wanted, strict=True)]
    return state._replace(
        hypers=hypers,
        latent=np.vstack([np.ones(errors.shape[1]), values - loadings @ scores, scores], dtype=np.float32),
        loadings=np.ascontiguousarray(loadings),
        scales=np.array([_within(prior.scale, math.sqrt(np.mean(column**2))) for column in loadings.T]),
        tails=np.array([_within(prior.tails, _FIRST_TAILS)]),
    )


def new_latent(problem: Problem, state: State) -> Cells:
    """For the rows that the state lacks: what a regression on the rows that it has predicts, and weights of 1."""
    data, (count, factors), seated = problem.data, state.loadings.shape, state.labels.shape[1]
    latent = np.ones((1 + count + factors, data.cells.shape[1] - seated), np.float32)
    layout, known = data.layout[weighted_primitives(problem)], slice(min(seated, _CHUNK))
    middles, values = first_latent(data, known), values_of(state._replace(latent=state.latent[:, known]))
    design = np.nan_to_num(middles).astype(np.float64)
    slopes: np.ndarray = np.zeros((factors, count))
    if factors and seated:
        slopes = np.linalg.solve(
            design @ design.T + np.eye(count), design @ state.latent[1 + count :, known].T
        ).T
    for start in range(0, latent.shape[1], _CHUNK):
        rows, out = slice(seated + start, seated + start + _CHUNK), latent[:, start : start + _CHUNK]
        new = first_latent(data, rows)
        out[1 + count :] = slopes @ np.nan_to_num(new)
        for n in np.flatnonzero(layout[:, UPPER] != layout[:, SOURCE]):
            seen = ~np.isnan(middles[n])
            if seen.any():  # where in each bin the latent values lie
                bins, places = np.unique(middles[n, seen], return_inverse=True)
                typical = np.interp(new[n], bins, np.bincount(places, values[n, seen]) / np.bincount(places))
                new[n] = np.clip(typical, *data.cells[layout[n, [SOURCE, UPPER]], rows])
        out[1 : 1 + count] = new - state.loadings @ out[1 + count :]
    return latent


def _factor_analysis(
    errors: Cells, least: Floats, fewest: int, most: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Loadings and unique variances for standardised columns, near their maximum likelihood (Lawley 1940).

    A factor is kept if its eigenvalue is beyond what noise would give, and gains more than its loadings cost.
    """
    (columns, rows), least = errors.shape, np.clip(least, _LEAST_UNIQUE, 1.0)
    unique, basis = np.ones(columns), rng.standard_normal((columns, min(columns, most + 2)))
    correlations = (errors @ errors.T).astype(np.float64) / rows
    if 3 * columns < rows:
        unique = np.clip(
            1 / np.diag(np.linalg.inv(correlations + _LEAST_UNIQUE * np.eye(columns))), least, 1.0
        )
    for _ in range(_ROUNDS):
        roots = np.sqrt(unique)[:, None]
        basis = np.linalg.qr(correlations @ (basis / roots) / roots)[0]
        sizes, turn = np.linalg.eigh((basis / roots).T @ correlations @ (basis / roots))
        sizes, basis = np.maximum(sizes[::-1], 1.0001), basis @ turn[:, ::-1]
        gains = rows * (sizes - 1 - np.log(sizes)) - 0.5 * columns * math.log(rows)
        count = np.clip(np.sum((gains > 0) & (sizes > (1 + math.sqrt(columns / rows)) ** 2)), fewest, most)
        loadings = roots * basis[:, :count] * np.sqrt(sizes[:count] - 1)
        unique = np.clip(1 - (loadings**2).sum(axis=1), least, 1.0)
    return loadings, unique


def _within(prior: Floats, value: float) -> float:
    """The value, or the nearest that a packed prior allows."""
    kind, low, high = int(prior[0]), float(prior[1]), float(prior[2])
    if kind == packed.FIXED:
        return low
    if kind in (packed.UNIFORM, packed.LOG_UNIFORM):
        margin = 0.01 * min(high - low, abs(low) or high - low)
        return min(max(value, low + margin), high - margin)
    return (
        value if kind == packed.NORMAL else min(max(value, 1e-6), 0.99 if kind == packed.BETA else math.inf)
    )
