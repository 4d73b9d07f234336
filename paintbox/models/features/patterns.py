"""The patterns of features that a row might hold: all of them, or a weighted sample of the likely ones."""

import numpy as np

from paintbox.samplers.arrays import Bools, Floats


def every_pattern(features: int) -> Floats:
    """Zeros and ones, (2**features, features)."""
    return np.asarray((np.arange(1 << features)[:, None] >> np.arange(features)) & 1, dtype=np.float64)


def likely_patterns(
    gram: Floats, pull: Floats, chances: Floats, beam: int, searches: int, rng: np.random.Generator
) -> tuple[Bools, Floats]:
    """Patterns (rows, searches, beam, features), and the log of the number of patterns that each stands for.

    A sum over one search, so weighted, is an unbiased estimate of the sum over all patterns, of any function.
    It is precise for a row's ``prior(z) exp(pull . z - z' gram z / 2)``, where feature k has prior `chances[k]`.

    Features are decided one at a time, while a normal with the prior's mean and variance stands in for each of
    the rest. Partial patterns are cut back to the beam by priority sampling (Duffield, Lund and Thorup 2007).
    """
    (rows, features), spread = pull.shape, chances * (1 - chances)
    precision = gram + np.diag(1 / spread)
    means = np.linalg.solve(precision, (pull + chances / spread)[..., None])[..., 0]
    # From the last feature to the first, lower[k:, k] . (z - means)[k:] are independent standard normals.
    lower, values = np.linalg.cholesky(precision), np.array([0.0, 1.0])
    steps = np.log([1 - chances, chances]).T + (values - chances[:, None]) ** 2 / (2 * spread[:, None])
    origins, lanes = np.einsum("rjk,rj->rk", lower, means), np.arange(rows * searches)[:, None]
    held = np.zeros((len(lanes), 1, features), dtype=bool)
    scores, log_counts = np.zeros(lanes.shape), np.zeros(lanes.shape)
    for k in reversed(range(features)):
        decided = held[..., k + 1 :].reshape(rows, searches * held.shape[1], -1).astype(np.float64)
        shift = decided @ lower[:, k + 1 :, k, None] - origins[:, k, None, None]
        gains = steps[k] - 0.5 * (shift + lower[:, k, k, None, None] * values) ** 2
        scores = scores.repeat(2, axis=1) + gains.reshape(len(lanes), -1)
        log_counts = log_counts.repeat(2, axis=1)
        scores -= scores.max(axis=1, keepdims=True)
        kept = np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
        if scores.shape[1] > beam:
            priorities = scores + rng.standard_exponential(scores.shape)
            order = np.argpartition(-priorities, beam, axis=1)
            kept, threshold = order[:, :beam], priorities[lanes, order[:, beam, None]]
            raised = np.maximum(threshold - scores[lanes, kept], 0)
            scores, log_counts = scores[lanes, kept] + raised, log_counts[lanes, kept] + raised
        held = held[lanes, kept // 2]
        held[..., k] = kept % 2
    shape = rows, searches, held.shape[1]
    return held.reshape(*shape, features), log_counts.reshape(shape)
