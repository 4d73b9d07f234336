"""Propose one more view, from what the present ones leave unexplained.

Each cell's log likelihood is expanded about the present fit, so that a clustering is scored, and improved by
EM, with a few matrix products. First guesses come from the residuals' principal axes, which show broad views,
and from small sets of related columns, which show narrow ones.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from paintbox.models.overlapping.evidence import misfit
from paintbox.samplers.arrays import Bools, Cells, Floats, Ints
from paintbox.samplers.overlapping.state import LEVELS, OFFSET, WIDTH, Problem, Views

_TREE_ROWS = 1_000
_BROAD = {2: (2, 3), 4: (3, 4, 6), 10: (4, 6, 9, 13), 30: (13, 18, 24, 32, 45)}  # axes: numbers of clusters
_NARROW = (2, 3, 4, 2, 3, 6)  # clusters
_NEIGHBOURS = 4
_JOINING = 2.0  # nats for a column to be in a view


class Proposal(NamedTuple):
    gain: float
    members: Bools  # (columns,)
    weights: Cells  # (rows, clusters); each row sums to one
    steps: Cells  # (signals, clusters): what each cluster adds to a natural parameter


class Residuals:
    """A *signal* is a slot that moves a mean: a logit, or a real column's second."""

    def __init__(self, problem: Problem, views: Views) -> None:
        layout, self.variance = problem.layout, problem.prior.spread**2
        self.slots = np.delete(np.arange(layout[:, WIDTH].sum()), layout[layout[:, LEVELS] == 0, OFFSET])
        self.owners = np.repeat(np.arange(len(layout)), layout[:, WIDTH])[self.slots]
        self.real = (layout[:, LEVELS] == 0)[self.owners]
        self.slopes, self.curvatures = (part[self.slots] for part in misfit(problem, views))
        # A real cell is weighed by its precision: the step is then one of its mean.
        self.curvatures[self.real] = _inverse(self.curvatures[self.real])
        self.slopes[self.real] *= self.curvatures[self.real]
        self.counts = np.count_nonzero(self.curvatures, axis=1)
        self.squares = (self.slopes**2 * _inverse(self.curvatures)).sum(axis=1) + 1e-3 * self.counts + 1e-6

    def propose(self, thrift: float, most: float, rng: np.random.Generator) -> Proposal:
        """`thrift` multiplies the charge for each expert: above 1, it favours few clusters that explain much."""
        tried = sorted(
            (self._refine(one, 2, thrift) for one in self._guesses(most, rng)), key=lambda one: -one.gain
        )
        best = max((self._refine(one.weights, 6, thrift) for one in tried[:3]), key=lambda one: one.gain)
        return best._replace(members=self._fit(best.weights, 1.0)[0].members)

    def halve(self, columns: Bools, rows: Ints, rng: np.random.Generator) -> Bools:
        """One of two groups of these rows, by their residuals in these columns."""
        points = self._scaled()[columns[self.owners]][:, rows]
        axis = _principal_axes(points - points.mean(axis=1, keepdims=True), 1, rng)
        return np.asarray(next(_cuts(axis, {2}, rng))[:, 0] > 0)

    def _refine(self, weights: Cells, steps: int, thrift: float) -> Proposal:
        found, sharpness = self._fit(weights, thrift)
        for _ in range(steps):
            if found.members.any():
                found, sharpness = self._fit(self._reweigh(found, sharpness), thrift)
        return found

    def _scaled(self) -> Cells:
        return np.asarray(self.slopes / (np.linalg.norm(self.slopes, axis=1, keepdims=True) + 1e-6))

    def _fit(self, weights: Cells, thrift: float) -> tuple[Proposal, Floats]:
        """The view with these clusters, and the factor by which it would raise each signal's precision."""
        weights = weights[:, weights.sum(axis=0) > 0.5]
        sizes, real = weights.sum(axis=0), self.real[:, None]
        pulls, information = self.slopes @ weights, self.curvatures @ weights + np.float32(1 / self.variance)
        newton = pulls / information
        # A logit's step is damped as in Bennett's bound: Newton's overshoots on rare levels.
        damped = np.log1p(np.abs(newton))
        steps = np.where(real, newton, np.sign(newton) * damped)
        bounded = (information + np.abs(pulls)) * damped - np.abs(pulls)
        rises = np.where(real, pulls * newton, bounded).sum(axis=1)
        left = np.where(self.real, np.maximum(1 - rises / self.squares, 1e-3), 1)
        gains = np.where(self.real, -self.counts * np.log(left) / 2, rises)
        costs = np.where(
            self.real, np.log1p(sizes).sum(), np.log(information * self.variance).sum(axis=1) / 2
        )
        profits = np.bincount(self.owners, gains - thrift * costs * (1 - 1 / len(sizes))) - _JOINING
        naming = special.entr(sizes / len(weights)).sum() * len(weights) - special.entr(weights).sum()
        members = profits > 0
        gain = profits[members].sum() - naming - np.log1p(sizes).sum() / 2 if members.any() else -np.inf
        return Proposal(float(gain), members, weights, steps), 1 / left

    def _reweigh(self, found: Proposal, sharpness: Floats) -> Cells:
        held = np.flatnonzero(found.members[self.owners])
        steps, scales = found.steps[held], sharpness[held, None].astype(np.float32)
        bends = np.where(
            self.real[held, None], steps**2 / 2, np.expm1(np.minimum(np.abs(steps), 20)) - np.abs(steps)
        )
        scores = self.slopes[held].T @ (steps * scales) - self.curvatures[held].T @ (bends * scales)
        return np.asarray(
            special.softmax(scores + np.log(found.weights.mean(axis=0)), axis=1), dtype=np.float32
        )

    def _guesses(self, most: float, rng: np.random.Generator) -> Iterator[Cells]:
        scaled = self._scaled()
        axes = _principal_axes(scaled / (np.linalg.norm(scaled, axis=0) + 1e-6) ** 0.5, max(_BROAD), rng)
        for count, sizes in _BROAD.items():
            yield from _cuts(axes[:, :count], {int(min(size, most)) for size in sizes}, rng)
        seeds = rng.permutation(len(scaled))[:64]
        ties = np.abs(scaled[seeds] @ scaled.T)
        nearest = np.argsort(-ties, axis=1)[:, :_NEIGHBOURS]
        strengths = np.take_along_axis(ties, nearest, axis=1).sum(axis=1) * rng.uniform(0.7, 1, len(seeds))
        for size, seed in zip(_NARROW, np.resize(np.argsort(-strengths), len(_NARROW)), strict=True):
            yield from _cuts(scaled[nearest[seed]].T * ties[seed, nearest[seed]], {int(min(size, most))}, rng)


def _inverse(values: Cells) -> Cells:
    return np.asarray(np.divide(1, values, out=np.zeros_like(values), where=values > 0))


def _principal_axes(signals: Cells, count: int, rng: np.random.Generator) -> Cells:
    """Each row's scores on the leading axes, by a few rounds of subspace iteration."""
    basis = rng.standard_normal((signals.shape[1], count + 5), dtype=np.float32)
    for _ in range(3):
        basis = np.linalg.qr(signals.T @ (signals @ basis))[0]
    _, lengths, turn = np.linalg.svd(signals @ basis, full_matrices=False)
    return np.asarray((basis @ turn.T * lengths)[:, :count])


def _cuts(points: Cells, sizes: set[int], rng: np.random.Generator) -> Iterator[Cells]:
    """Ward's tree of a sample of the points, cut into each number of clusters; all go to the nearest centre."""
    from scipy.cluster import hierarchy, vq

    sample = points[rng.permutation(len(points))[:_TREE_ROWS]]
    tree = hierarchy.linkage(sample, "ward")
    for size in sorted(sizes):
        codes: Ints = hierarchy.fcluster(tree, size, "maxclust") - 1
        held = np.eye(codes.max() + 1, dtype=np.float32)[codes]
        nearest = vq.vq(points, (sample.T @ held / held.sum(axis=0)).T)[0]
        yield np.eye(held.shape[1], dtype=np.float32)[nearest]
