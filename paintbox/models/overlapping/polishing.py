"""Local search in the model itself: change the structure boldly, sweep a little, and keep it if it scores higher."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import special

from paintbox.models.overlapping.additive import Additive
from paintbox.models.overlapping.chain import Chain
from paintbox.models.overlapping.experts import log_scores
from paintbox.models.overlapping.factoring import factors
from paintbox.models.overlapping.regrouping import discover, k_means
from paintbox.models.overlapping.state import State, slots_of, with_room
from paintbox.samplers.arrays import Bools, Cells, Floats, Ints
from paintbox.samplers.buffet import log_efpf
from paintbox.samplers.overlapping.state import LEVELS, OFFSET, WIDTH, Views

if TYPE_CHECKING:
    from paintbox.models.overlapping.sampler import OverlappingSampler

_ROUNDS = 15
_SWEEPS = 4  # after each change
_WORTHWHILE = 20.0  # nats in two rounds; the score is of one random state, so less is noise
_MOST_FUSED = 40  # clusters
_FACTORED_COLUMNS = 60
_FAINT = 0.1  # the precision with which a new view starts


class Scored(NamedTuple):
    score: float
    state: State


def settle(chain: Chain, sweeps: int, hurry: Callable[[], bool]) -> Scored:
    """Fit the experts, sweep, and score the state with a BIC-like charge in place of the experts' prior."""
    for _ in range(sweeps // 2):
        if not hurry():
            chain.update_columns(0)
    for _ in range(sweeps):
        if not hurry():
            chain.update_columns(2)
            chain.seat_rows()
    score = chain.update_columns(0)[0] + chain.learn()
    score += log_efpf(chain.buffet, chain.holders[1:], len(chain.problem.layout))
    state = chain.state()
    slots = state.members @ chain.problem.layout[:, WIDTH]
    return Scored(
        score - float(slots @ [_charge(np.bincount(labels)).sum() for labels in state.labels]), state
    )


class Polisher:
    """Tries changes until they stop paying, or `work`, in the units of `Cost.sweep`, is spent."""

    def __init__(
        self, sampler: "OverlappingSampler", rng: np.random.Generator, hurry: Callable[[], bool], work: float
    ) -> None:
        self.sampler, self.rng, self.hurry, self.work = sampler, rng, hurry, work

    def polish(self, best: Scored) -> Scored:
        heights = [-np.inf]
        for _ in range(_ROUNDS):
            heights.append(best.score)
            best = self._try(best, _add, 0)
            for change in (_merge, _factorise, _split, _fuse, _drop):
                for view in reversed(range(1, len(best.state.labels))):
                    best = self._try(best, change, view)
            if best.score < heights[-2] + _WORTHWHILE:
                break
        return best

    def _try(self, best: Scored, change: Callable[[Chain, int], bool], view: int) -> Scored:
        if self.work <= 0 or self.hurry():
            return best
        chain, sweeps = (
            Chain(self.sampler, best.state, self.rng),
            _SWEEPS * (3 if change is _factorise else 1),
        )
        if not change(chain, view):
            return best
        self.work -= 2 * sweeps * self.sampler.cost(best.state).sweep
        tried = settle(chain, sweeps, self.hurry)
        if change is _factorise:  # the factors are rough at first
            for repair in (_split, _split, _merge) * 2:
                for factor in (1, 2):
                    tried = self._try(tried, repair, len(tried.state.labels) - factor)
        return max(best, tried, key=lambda one: one.score)


def _merge(chain: Chain, view: int) -> bool:
    """Join the pairs of clusters whose rows each other's experts explain nearly as well."""
    members, labels, clusters, experts = chain.views
    count, sizes = clusters[view], np.bincount(labels[view])
    scores, others = np.zeros((labels.shape[1], count)), np.arange(len(members)) != view
    for column in np.flatnonzero(members[view]).tolist():
        first, width, levels = chain.problem.layout[column]
        totals = chain.totals(column, members[:, column] & others)[:, None]
        totals = totals + experts[view, first : first + width, :count].T
        scores += log_scores(totals, chain.problem.cells[column, :, None], levels)
    crossed = np.eye(count)[labels[view]].T @ scores
    losses = np.maximum(crossed.diagonal()[:, None] - crossed, 1e-3)
    each = special.gammaln(sizes) - slots_of(chain.problem.layout, members[view]).sum() * _charge(sizes)
    both = sizes[:, None] + sizes
    gains = special.gammaln(both) - slots_of(chain.problem.layout, members[view]).sum() * _charge(both)
    gains -= each[:, None] + each + 1 / (1 / losses + 1 / losses.T)  # as if the log likelihood were quadratic
    np.fill_diagonal(gains, -np.inf)
    targets = np.arange(count)
    while gains.max() > 0:
        pair = list(np.unravel_index(gains.argmax(), gains.shape))
        experts[view, :, pair[0]] = sizes[pair] @ experts[view, :, pair] / sizes[pair].sum()
        targets[pair[1]] = pair[0]
        gains[pair] = gains[:, pair] = -np.inf
    kept, codes = np.unique(targets, return_inverse=True)
    labels[view], clusters[view] = codes[labels[view]], len(kept)
    experts[view, :, : len(kept)] = experts[view][:, kept]
    return bool(len(kept) < count)


def _drop(chain: Chain, view: int) -> bool:
    """Remove a view, and give its average expert to the background."""
    members, labels, clusters, experts = chain.views
    slots, shares = slots_of(chain.problem.layout, members[view]), np.bincount(labels[view]) / labels.shape[1]
    experts[0, slots, 0] += experts[view, slots, : clusters[view]] @ shares
    _remove(chain, view)
    return True


def _fuse(chain: Chain, view: int) -> bool:
    """Replace a view, and one that shares many of its columns, by the product of their clusterings."""
    members, labels = chain.views.members, chain.views.labels
    likeness = ((members & members[view]).sum(axis=1) / (members | members[view]).sum(axis=1)) ** 3
    likeness[[0, view]] = 0
    if not likeness.any():
        return False
    other = chain.rng.choice(len(likeness), p=likeness / likeness.sum())
    pairs, codes = np.unique(
        labels[other].astype(np.int64) * labels.shape[1] + labels[view], return_inverse=True
    )
    if len(pairs) > min(_MOST_FUSED, chain.sampler.row_law._most_blocks(labels.shape[1])):
        return False
    chain.views = views = with_room(chain.views, len(pairs))
    parts = zip((other, view), np.divmod(pairs, labels.shape[1]), strict=True)
    views.experts[other, :, : len(pairs)] = sum(
        slots_of(chain.problem.layout, members[one])[:, None] * views.experts[one][:, own]
        for one, own in parts
    )
    members[other] |= members[view]
    labels[other], views.clusters[other] = codes, len(pairs)
    _remove(chain, view)
    for _ in range(3):
        chain.update_columns(0)
        _merge(chain, other - (other > view))
    return True


def _remove(chain: Chain, view: int) -> None:
    chain.views = Views._make(np.delete(part, view, axis=0) for part in chain.views)
    chain.parameters = np.delete(chain.parameters, view, axis=0)


def _split(chain: Chain, view: int) -> bool:
    """Halve a cluster by what is left unexplained in its real columns."""
    members, labels, clusters, experts = chain.views
    cluster = chain.rng.choice(labels[view])
    rows = np.flatnonzero(labels[view] == cluster)
    points = np.nan_to_num(_residuals(chain)[members[view]][:, rows]).T
    moved = rows[k_means(points, 2, chain.rng)[:, 1] > 0]
    if not 0 < len(moved) < len(rows) or clusters[view] >= chain.sampler.row_law._most_blocks(
        labels.shape[1]
    ):
        return False
    labels[view, moved], experts[view, :, clusters[view]] = clusters[view], experts[view, :, cluster]
    clusters[view] += 1
    return True


def _add(chain: Chain, _: int) -> bool:
    """Look for a view in what is left unexplained in the real columns."""
    layout, rows = chain.problem.layout, chain.views.labels.shape[1]
    if layout[:, LEVELS].all():
        return False
    as_real = chain.problem._replace(cells=_residuals(chain), layout=np.zeros_like(layout))
    left = Additive(as_real, np.arange(rows))
    discover(left, layout[:, LEVELS] == 0, chain.rng, lambda: False, most=1)
    if not left.layers:
        return False
    labels = np.unique(left.layers[0].weights.argmax(axis=1), return_inverse=True)[1]
    if labels.max() >= chain.sampler.row_law._most_blocks(rows):
        return False
    _append(chain, left.layers[0].members, labels)
    return True


def _factorise(chain: Chain, view: int) -> bool:
    """Replace a view by two of which it may be the product."""
    members, labels = chain.views.members[view], chain.views.labels[view].astype(np.int64)
    real = chain.rng.permutation(np.flatnonzero(members & (chain.problem.layout[:, LEVELS] == 0)))
    if not 4 <= chain.views.clusters[view] <= _MOST_FUSED or len(real) < 3:
        return False
    pair = factors(chain.problem.cells[real[:_FACTORED_COLUMNS]], labels, chain.problem.prior, chain.rng)
    _drop(chain, view)
    for factor in pair:
        _append(chain, members, factor)
    return bool(pair)


def _append(chain: Chain, members: Bools, labels: Ints) -> None:
    """Add a view whose experts say next to nothing yet."""
    layout, views = chain.problem.layout, with_room(chain.views, int(labels.max()) + 1)
    experts = np.zeros_like(views.experts[0])
    experts[layout[layout[:, LEVELS] == 0, OFFSET]] = _FAINT
    new = members, labels.astype(np.int32), labels.max() + 1, experts
    chain.views = Views(*(np.concatenate([old, [part]]) for old, part in zip(views, new, strict=True)))
    chain.parameters = np.vstack([chain.parameters, chain.parameters[-1]])


def _residuals(chain: Chain) -> Cells:
    """Each real cell's distance from its mean, in its own standard deviations; NaN for the others."""
    residuals = np.full_like(chain.problem.cells, np.nan)
    for column in np.flatnonzero(chain.problem.layout[:, LEVELS] == 0).tolist():
        precision, weighted = chain.totals(column, chain.views.members[:, column]).T
        residuals[column] = (precision * chain.problem.cells[column] - weighted) / np.sqrt(precision)
    return residuals


def _charge(sizes: Ints) -> Floats:
    """For one parameter of clusters of these sizes."""
    return np.asarray(1 + np.log1p(sizes) / 2)
