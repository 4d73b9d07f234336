"""Steps that move several statements together, along the ridges that the likelihood leaves between them.

A coordinate is one score of a shared value, or one score of all the blocks of a feature. So an offset can pass from
one feature's blocks to another's, or to an intercept, which steps of one value at a time would take ages to do.
"""

import math

import numpy as np

from paintbox.models.programs.moves.walker import Walker, accepts
from paintbox.models.programs.statements import GLOBAL, Outline, Statement, Trace
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats, Ints

_WIDEST, _MOST_COORDINATES = 64, 128  # of one statement, and in all
_MOST_STEPS = 8
_MOST_TERMS = 20_000  # of one statement, from which the information is estimated
_NUDGE = 1e-4


def shifted(outline: Outline) -> list[tuple[Statement, int]]:
    """The statements that take part, each with a feature. One feature alone has no ridge."""
    found: list[tuple[Statement, int]] = []
    for statement in sorted(outline.values, key=lambda one: one.owner != GLOBAL):
        count = 1 if statement.owner == GLOBAL else outline.named[statement.owner].features or 0
        features = range(count) if statement.feature is None else [statement.feature]
        room = _MOST_COORDINATES - sum(one.width for one, _ in found)
        if statement.continuous and statement.width <= _WIDEST and len(features) * statement.width <= room:
            found += [(statement, feature) for feature in features]
    shared = sum(one.width for one, _ in found if one.owner == GLOBAL)
    return found if shared + len({(one.owner, f) for one, f in found if one.owner != GLOBAL}) > 1 else []


class Shifts:
    def __init__(self, walker: Walker) -> None:
        self.walker = walker
        self.places: list[tuple[str, Ints, Ints]] = []
        for statement, feature in shifted(walker.outline):
            rows = [rows for _, rows, _ in walker.groups(statement._replace(feature=feature))]
            self.places.append(
                (statement.owner, np.concatenate([np.zeros(0, np.int64), *rows]), statement.columns)
            )
        self.counts = np.array([len(rows) for _, rows, columns in self.places for _ in columns])

    def run(self, shift: Floats) -> tuple[Trace, float]:
        """The run, and the gain in log prior."""
        scores, start, gain = {owner: self.walker.scores[owner].copy() for owner, *_ in self.places}, 0, 0.0
        for owner, rows, columns in self.places:
            own, start = shift[start : start + len(columns)], start + len(columns)
            gain -= float((own * (scores[owner][rows[:, None], columns] + own / 2)).sum())
            scores[owner][rows[:, None], columns] += own
        return self.walker.run(scores=scores), gain

    def information(self) -> Floats:
        """The likelihood's precision: the outer product of many terms' gradients, or the curvature of a few."""
        size, base = len(self.counts), self.walker.trace.terms
        many = {
            name: evenly_spaced(one.size, _MOST_TERMS) for name, one in base.items() if one.size > 2 * size
        }
        gradients, curvatures = [], []
        for nudge in _NUDGE * np.eye(size):
            up, down = self.run(nudge)[0].terms, self.run(-nudge)[0].terms
            slopes = [
                (up[name] - down[name]).ravel()[some] * math.sqrt(base[name].size / len(some))
                for name, some in many.items()
            ]
            gradients.append(np.concatenate([[], *slopes]) / (2 * _NUDGE))
            bends = [2 * one.sum() - up[n].sum() - down[n].sum() for n, one in base.items() if n not in many]
            curvatures.append(max(sum(bends), 0.0) / _NUDGE**2)
        slope, bend = (
            np.where(np.abs(found) < 1e20, found, 0.0) for found in (gradients, curvatures)
        )  # or an edge
        return np.asarray(slope @ slope.T + np.diag(bend))

    def step(self) -> None:
        """Metropolis steps along the axes of the normal approximation. They depend on the blocks, which stay put."""
        walker, rng = self.walker, self.walker.rng
        if not len(self.counts):
            return
        precisions, axes = np.linalg.eigh(
            walker.heat * walker.information + np.diag(np.maximum(self.counts, 1))
        )
        for axis in rng.permutation(len(precisions))[:_MOST_STEPS]:
            # Now and then far shorter, for a ridge that bends.
            length = 3.5 * math.exp(-0.7 * rng.standard_exponential()) / math.sqrt(max(precisions[axis], 1.0))
            trace, gain = self.run(length * rng.standard_normal() * axes[:, axis])
            if accepts(gain + walker.height(trace) - walker.heat * walker.trace.total, rng):
                walker.move(trace)
