"""The feature model's moves against its posterior, enumerated on tiny tables by independent code."""

import functools
import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln, logsumexp, poch

import paintbox as pb
from paintbox.extend import Budget
from paintbox.samplers.features import recoding, rows
from paintbox.samplers.features import sweep as kernel

from .harness import Comparison, Swap, assert_twins

Uniform = pb.priors.Uniform
TABLE = np.array([[2.0, 1.1, 0.0], [1.8, 1.0, 1.0], [0.1, -0.9, 1.2], [0.0, 0.2, -1.0]])
HOLED = np.where([[0, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 1]], np.nan, TABLE)
FIXED = pb.LatentFeatures(features=pb.IndianBuffet(0.25, 1.5, 0.3), noise=0.4, weight_scale=2.5)
LEARNED = pb.LatentFeatures(
    features=pb.IndianBuffet(Uniform(0.1, 0.9), Uniform(0.2, 3), Uniform(0, 0.8)),
    noise=Uniform(0.2, 1.2),
    weight_scale=Uniform(0.5, 4),
)
# The table, the model, and the most features enumerated.
CASES = {"whole": (TABLE, FIXED, 6), "holed": (HOLED, FIXED, 6), "learned": (HOLED[:3], LEARNED, 8)}


def bound(case):
    table, model, _ = CASES[case]
    return model.bind(pd.DataFrame(table), "together")


def nodes(parameter):
    """Gauss-Legendre points and log weights for a uniform prior."""
    if isinstance(parameter, float):
        return [(parameter, 0.0)]
    points, weights = np.polynomial.legendre.leggauss(6)
    return list(
        zip(parameter.low + (parameter.high - parameter.low) * (points + 1) / 2, np.log(weights), strict=True)
    )


def log_prior(copies, patterns, mass, concentration, discount):
    """Each pattern of holders occurs a Poisson number of times."""
    items, holders = patterns.shape[1], patterns.sum(axis=1)
    rates = mass * poch(1 - discount, holders - 1) * poch(concentration + discount, items - holders)
    rates /= poch(concentration + 1, items - 1)
    return copies @ np.log(rates) - rates.sum() - gammaln(copies + 1).sum(axis=1)


def column_terms(shared, column, weight_scale):
    """A column's observed cells are multivariate t. Also the posterior mean of its last cell's signal."""
    seen = ~np.isnan(column)
    signal = 100.0**2 + weight_scale**2 * shared
    covariance = (signal + np.eye(len(column)))[:, seen][:, :, seen]
    solved = np.linalg.solve(covariance, np.broadcast_to(column[seen, None], (len(shared), seen.sum(), 1)))[
        ..., 0
    ]
    mean = (signal[:, -1, seen] * solved).sum(axis=1)
    return seen.sum(), np.linalg.slogdet(covariance)[1], solved @ column[seen], mean


@functools.cache
def exact(case):
    """The posterior means of the statistics that `compare` follows."""
    sampler, most = bound(case), CASES[case][2]
    patterns = np.array(list(itertools.product([0, 1], repeat=len(sampler.cells))))[1:]
    chosen = np.array(list(itertools.combinations_with_replacement(range(len(patterns) + 1), most)))
    copies = (chosen[:, :, None] == np.arange(len(patterns))).sum(axis=1)
    shared = np.einsum("zp,pi,pj->zij", copies, patterns, patterns, optimize=True)

    buffets = list(itertools.product(*map(nodes, sampler.parameters[2:])))
    priors = np.array(
        [log_prior(copies, patterns, *(v for v, _ in b)) + sum(w for _, w in b) for b in buffets]
    )
    likelihoods, given = [], []
    for weight_scale, outer in nodes(sampler.parameters[1]):
        terms = [column_terms(shared, column, weight_scale) for column in sampler.cells.T]
        for noise, inner in nodes(sampler.parameters[0]):
            rate = 2 * noise**2
            each = [2 * np.log(rate) - det / 2 - (2 + n / 2) * np.log(rate + q / 2) for n, det, q, _ in terms]
            likelihoods.append(sum(each) + outer + inner)
            count, _, squares, _ = terms[1]
            deviation = np.sqrt(rate + squares / 2) * np.exp(
                gammaln(1.5 + count / 2) - gammaln(2 + count / 2)
            )
            given.append(np.broadcast_arrays(noise, weight_scale, deviation, terms[2][3]))
    likelihoods = np.array(likelihoods)
    by_buffet, by_scales = priors + logsumexp(likelihoods, axis=0), likelihoods + logsumexp(priors, axis=0)
    by_buffet, by_scales = (np.exp(scores - logsumexp(scores)) for scores in (by_buffet, by_scales))
    posterior = by_scales.sum(axis=0)
    assert posterior[copies.sum(axis=1) == most].sum() < 0.005  # so what lies beyond is negligible
    noise, weight_scale, deviation, signal = np.einsum("gz,gsz->s", by_scales, np.array(given))
    buffet = by_buffet.sum(axis=1) @ np.array([[value for value, _ in b] for b in buffets])
    events = {name: posterior @ happens for name, happens in events_of(copies).items()}
    return events, [noise, weight_scale, *buffet], deviation, signal


def events_of(copies):
    events = {f"{count} features": copies.sum(axis=1) == count for count in range(5)}
    return events | {f"pattern {p + 1:04b}": copies[:, p] > 0 for p in range(copies.shape[1])}


def compare(case, moves, sweeps):
    sampler, rng = bound(case), np.random.default_rng(0)
    state, items = sampler.start(rng, Budget()), len(sampler.cells)
    place_values, copies, numbers = 2 ** np.arange(items)[::-1], [], []
    for _ in range(sweeps):
        state, draw, _ = sampler.move(state, rng, moves)
        copies.append(np.bincount(state.held[1:] @ place_values, minlength=2**items)[1:])
        numbers.append([*state.parameters, draw.variances[1] ** 0.5, draw.held[:, -1] @ draw.weights[:, 2]])
    (events, parameters, deviation, signal), numbers = exact(case), np.array(numbers)
    comparison = Comparison()
    for name, trace in events_of(np.array(copies)).items():
        comparison.event(name, trace, events[name])
    for which in sampler._learned:
        comparison.mean(f"parameter {which}", numbers[:, which], parameters[which])
    comparison.mean("a column's noise", numbers[:, -2], deviation)
    comparison.mean("a cell's signal", numbers[:, -1], signal)
    return comparison


@pytest.mark.parametrize(
    ("case", "moves"),
    [
        ("holed", kernel.ROWS),
        ("whole", kernel.JUMP),
        ("whole", kernel.JUMP | kernel.RECODE),
        ("holed", kernel.EVERY_MOVE),
        ("learned", kernel.EVERY_MOVE),
    ],
)
def test_moves_are_exact(case, moves):
    compare(case, moves, 10_000).assert_exact()


ROWS_IGNORE_THE_BUFFET = Swap(rows, "take_probability", lambda exact, buffet, others, items: others / items)
RECODING_IGNORES_THE_PRIOR = Swap(recoding, "log_feature", lambda exact, buffet, holders, items: 0.0)
BIRTHS_MISCOUNT = Swap(
    recoding, "_log_birth", lambda exact, expected, features: np.log(expected / features**2)
)


@pytest.mark.parametrize(
    ("moves", "sweeps", "faults"),
    [
        (kernel.ROWS, 2_500, [ROWS_IGNORE_THE_BUFFET]),
        (kernel.JUMP | kernel.RECODE, 2_000, [RECODING_IGNORES_THE_PRIOR, BIRTHS_MISCOUNT]),
    ],
    ids=["rows", "jumps and recoding"],
)
def test_a_broken_move_is_caught(monkeypatch, moves, sweeps, faults):
    """Only plain Python sees a swap, so the twins both run uncompiled."""
    monkeypatch.setattr(kernel, "sweep", getattr(kernel.sweep, "py_func", kernel.sweep))
    assert_twins(functools.partial(compare, "whole", moves, sweeps), *faults)
