"""Bold changes of structure, for the search to try. Each says whether it found anything to change."""

import numpy as np
from scipy import special

from paintbox.models.overlapping.chain import Chain
from paintbox.models.overlapping.experts import log_scores
from paintbox.models.overlapping.factoring import factors
from paintbox.models.overlapping.proposing import Residuals
from paintbox.models.overlapping.state import slots_of, with_room
from paintbox.partitions.distances import normalised_mutual_information
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.samplers.overlapping.state import LEVELS, OFFSET, Views

THRIFTY = 2.0  # times the charge for each expert, which favours coarse views
_MOST_FUSED = 40  # clusters
_FACTORED_COLUMNS = 60
_DEPENDENT = 0.05  # normalised mutual information
_TILE = 1 << 20  # numbers held at once
_FAINT = 0.1  # the precision with which a new view starts


def merge(chain: Chain, view: int) -> bool:
    """Join the pairs of clusters whose rows each other's experts explain nearly as well."""
    members, labels, clusters, experts = chain.views
    count, sizes = clusters[view], np.bincount(labels[view])
    scores, others = np.zeros((labels.shape[1], count)), np.arange(len(members)) != view
    for column in np.flatnonzero(members[view]).tolist():
        first, width, levels = chain.problem.layout[column]
        totals = chain.totals(column, members[:, column] & others)[:, None]
        own, step = experts[view, first : first + width, :count].T, max(1, _TILE // (count * width))
        for tile in (slice(start, start + step) for start in range(0, len(scores), step)):
            scores[tile] += log_scores(totals[tile] + own, chain.problem.cells[column, tile, None], levels)
    crossed = np.eye(count)[labels[view]].T @ scores
    losses = np.maximum(crossed.diagonal()[:, None] - crossed, 1e-3)
    slots, both = slots_of(chain.problem.layout, members[view]).sum(), sizes[:, None] + sizes
    each = special.gammaln(sizes) - slots * _charge(sizes)
    gains = special.gammaln(both) - slots * _charge(both)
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


def drop(chain: Chain, view: int) -> bool:
    """Remove a view, and give its average expert to the background."""
    members, labels, clusters, experts = chain.views
    slots, shares = slots_of(chain.problem.layout, members[view]), np.bincount(labels[view]) / labels.shape[1]
    experts[0, slots, 0] += experts[view, slots, : clusters[view]] @ shares
    _remove(chain, view)
    return True


def fuse(chain: Chain, view: int) -> bool:
    """Replace a view, and one like it, by the product of their clusterings."""
    other = _partner(chain, view)
    return other > 0 and _fuse(chain, view, other)


def absorb(chain: Chain, view: int) -> bool:
    """Fuse a view with the one that its clusters depend on most, as it may be only a part that the other lacks."""
    dependence = _dependence(chain, view)
    return dependence.max() > _DEPENDENT and _fuse(chain, view, int(dependence.argmax()))


def _fuse(chain: Chain, view: int, other: int) -> bool:
    members, labels = chain.views.members, chain.views.labels
    pairs, codes = np.unique(
        labels[other].astype(np.int64) * labels.shape[1] + labels[view], return_inverse=True
    )
    if len(pairs) > min(_MOST_FUSED, chain.setting.most_clusters):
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
        merge(chain, other - (other > view))
    return True


def hand_over(chain: Chain, view: int) -> bool:
    """Merge one cluster into another, and let a view like this one set its rows apart instead."""
    _, labels, clusters, experts = chain.views
    other, sizes = _partner(chain, view), np.bincount(labels[view])
    if not other or len(sizes) < 2 or clusters[other] >= chain.setting.most_clusters:
        return False
    kept, gone = chain.rng.choice(len(sizes), 2, replace=False, p=sizes / sizes.sum())
    rows = labels[view] == gone
    experts[other, :, clusters[other]] = experts[other, :, np.bincount(labels[other, rows]).argmax()]
    labels[view, rows], labels[other, rows] = kept, clusters[other]
    for one in (view, other):
        used, labels[one] = np.unique(labels[one], return_inverse=True)
        experts[one, :, : len(used)], clusters[one] = experts[one][:, used], len(used)
    for _ in range(3):
        chain.update_columns(0)
    merge(chain, other)
    return True


def _partner(chain: Chain, view: int) -> int:
    """Another view, most often one that shares its columns or whose clusters depend on its own; else 0."""
    members = chain.views.members
    if chain.rng.random() < 0.5:
        likeness = ((members & members[view]).sum(axis=1) / (members | members[view]).sum(axis=1)) ** 3
    else:
        likeness = _dependence(chain, view) ** 3
    likeness[[0, view]] = 0
    return int(chain.rng.choice(len(likeness), p=likeness / likeness.sum())) if likeness.any() else 0


def _dependence(chain: Chain, view: int) -> Floats:
    """The normalised mutual information of each other view's clusters with this one's."""
    labels = chain.views.labels
    others = (normalised_mutual_information(labels[view], own) for own in labels[1:])
    return np.where(np.arange(len(labels)) == view, 0.0, [0.0, *others])


def _remove(chain: Chain, view: int) -> None:
    chain.views = Views._make(np.delete(part, view, axis=0) for part in chain.views)
    chain.parameters = np.delete(chain.parameters, view, axis=0)


def split(chain: Chain, view: int) -> bool:
    """Halve a cluster by what is left unexplained in the view's columns."""
    members, labels, clusters, experts = chain.views
    cluster = chain.rng.choice(labels[view])
    rows = np.flatnonzero(labels[view] == cluster)
    if len(rows) < 2 or clusters[view] >= chain.setting.most_clusters:
        return False
    moved = rows[Residuals(chain.problem, chain.views).halve(members[view], rows, chain.rng)]
    if not 0 < len(moved) < len(rows):
        return False
    labels[view, moved], experts[view, :, clusters[view]] = clusters[view], experts[view, :, cluster]
    clusters[view] += 1
    return True


def add(chain: Chain, _: int, thrift: float = 1.0, most: float = np.inf) -> bool:
    """Look for a view, of at most `most` clusters, in what is left unexplained."""
    most = min(most, chain.setting.most_clusters)
    found = Residuals(chain.problem, chain.views).propose(thrift, most, chain.rng)
    labels = np.unique(found.weights.argmax(axis=1), return_inverse=True)[1]
    if found.gain < 0 or not labels.any():
        return False
    _append(chain, found.members, labels)
    return True


def renew(chain: Chain, view: int, most: float = np.inf) -> bool:
    """Drop a view, and look for another: those found after it may have taken over part of its work."""
    drop(chain, view)
    chain.update_columns(1)
    return add(chain, view, THRIFTY, most)


def rebuild(chain: Chain, view: int) -> bool:
    """Replace a view by a much coarser one, and a second for what that leaves."""
    clusters = int(chain.views.clusters[view])
    if clusters < 4 or not renew(chain, view, most=np.ceil(clusters**0.5)):
        return False
    for _ in range(3):
        chain.update_columns(0)
    return add(chain, view)


def factorise(chain: Chain, view: int) -> bool:
    """Replace a view by two of which it may be the product."""
    members, labels = chain.views.members[view], chain.views.labels[view].astype(np.int64)
    real = chain.rng.permutation(np.flatnonzero(members & (chain.problem.layout[:, LEVELS] == 0)))
    if not 4 <= chain.views.clusters[view] <= _MOST_FUSED or len(real) < 3:
        return False
    pair = factors(chain.problem.cells[real[:_FACTORED_COLUMNS]], labels, chain.problem.prior, chain.rng)
    drop(chain, view)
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


def _charge(sizes: Ints) -> Floats:
    """For one parameter of clusters of these sizes."""
    return np.asarray(1 + np.log1p(sizes) / 2)
