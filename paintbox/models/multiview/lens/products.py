"""Whether a clustering is the product of independent ones, whose means add up."""

import numpy as np

from paintbox.models.multiview import geometry
from paintbox.partitions.labels import canonical, entropy
from paintbox.samplers.arrays import Bools, Floats, Ints

BALANCE = 0.5  # the least entropy of a clustering that is worth a view, in nats
_INDEPENDENT = 0.1  # the most information that two such share, over the lesser entropy
_PARALLEL = 0.35  # of a step's length, by which a copy of it may miss
_UNEXPLAINED = 0.1  # of the variance between groups


def factorised(points: Floats, labels: Ints) -> list[Ints]:
    """The independent clusterings; this one, if there are none; or nothing, if it is one group.

    A step between two groups that differ in one clustering alone recurs at every level of the other.
    """
    if labels.max() < 3:
        return [labels] * bool(labels.max())
    centres, sizes = geometry.means(points - points.mean(axis=0), labels), np.bincount(labels)
    steps = centres - centres[sizes.argmax()]
    starts = np.array([_starts(centres, step) for step in steps])
    for own in sorted(starts, key=lambda own: -own.sum()):
        if not 2 <= own.sum() <= len(centres) * 0.6:
            continue
        levels = steps[(starts & own).sum(axis=1) > 0.7 * own.sum()]
        misses = (
            ((centres[:, None, None] - levels[:, None] - centres[own]) ** 2)
            .sum(axis=3)
            .reshape(len(centres), -1)
        )
        halves = [canonical(one[labels]) for one in np.divmod(misses.argmin(axis=1), own.sum())]
        least, fits = (
            min(map(entropy, halves)),
            sizes @ misses.min(axis=1) < _UNEXPLAINED * sizes @ (centres**2).sum(axis=1),
        )
        if fits and least >= BALANCE and information(*halves) < _INDEPENDENT * least:
            effects = geometry.effects(points - points.mean(axis=0), halves)
            return [
                found
                for effect, half in zip(effects, halves, strict=True)
                for found in factorised(effect, half)
            ]
    return [labels]


def information(first: Ints, second: Ints) -> float:
    return entropy(first) + entropy(second) - entropy(canonical(first * (second.max() + 1) + second))


def _starts(centres: Floats, step: Floats) -> Bools:
    """Whether this step leads from each centre to one."""
    misses = (((centres + step)[:, None] - centres) ** 2).sum(axis=2).min(axis=1)
    return np.asarray(misses <= _PARALLEL**2 * (step @ step))
