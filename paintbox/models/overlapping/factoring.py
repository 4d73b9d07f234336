"""Guess the two clusterings of which a view's is the product.

A column that follows only one of them cannot tell apart the clusters that differ only in the other. So small
sets of the least discerning columns each give a coarser clustering, and a good pair of those is nearly
independent, and together nearly as fine as the view.
"""

import itertools

import numpy as np
from scipy import special

from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.overlapping.state import ExpertPrior

_SEEDS = 12
_LARGEST_SET = 4  # columns
_PER_CLUSTER = 0.01  # nats a row


def factors(cells: Cells, labels: Ints, prior: ExpertPrior, rng: np.random.Generator) -> list[Ints]:
    """From real cells (columns, rows), two coarsenings of `labels`; or none."""
    sizes, seen = np.bincount(labels), ~np.isnan(cells)
    powers = np.stack([seen, np.nan_to_num(cells), np.nan_to_num(cells) ** 2]).astype(np.float64)
    sums = powers @ np.eye(len(sizes))[labels]  # (3, columns, clusters)
    alike = (_merging_gains(sums, prior) > 0).reshape(len(cells), -1) * np.outer(sizes, sizes).ravel()
    found = []
    for seed in rng.permutation(len(cells))[:_SEEDS]:
        chosen, common = [seed], alike[seed]
        for _ in range(min(_LARGEST_SET, len(cells) - 1)):
            found.append(_coarsen(sums[:, chosen], prior))
            # The next column leaves together most of what the set does, beyond what chance would.
            shared = np.minimum(alike, common).sum(axis=1) / np.sqrt(alike.sum(axis=1) + 1)
            shared[chosen] = -1
            chosen.append(int(shared.argmax()))
            common = np.minimum(common, alike[chosen[-1]])
    singles, repeats = np.unique(
        [_coarsen(sums[:, [c]], prior) for c in range(len(cells))], axis=0, return_counts=True
    )
    for one, other in itertools.combinations(singles[np.argsort(-repeats, kind="stable")[:_SEEDS]], 2):
        found.append(np.unique(one * len(sizes) + other, return_inverse=True)[1])
    options = np.unique(found, axis=0)
    options = options[options.any(axis=1)]
    if len(options) < 2:
        return []
    blocks = np.eye(options.max() + 1)[options]  # (options, clusters, blocks)
    joint = np.stack(
        [special.entr((one.T * sizes / len(labels)) @ blocks).sum(axis=(1, 2)) for one in blocks]
    )
    shared = joint.diagonal()[:, None] + joint.diagonal() - joint
    counts = options.max(axis=1) + 1
    merits = joint - 2 * shared - _PER_CLUSTER * (counts[:, None] + counts) + rng.normal(0, 0.02, joint.shape)
    return [options[which][labels] for which in np.unravel_index(merits.argmax(), merits.shape)]


def _coarsen(sums: Floats, prior: ExpertPrior) -> Ints:
    """Merge clusters for as long as the marginal likelihood of these columns rises."""
    sums, targets = sums.copy(), np.arange(sums.shape[2])
    while sums.shape[2] > 1:
        gains = _merging_gains(sums, prior).sum(axis=0)
        np.fill_diagonal(gains, -np.inf)
        if gains.max() < 0:
            break
        kept, gone = sorted(np.unravel_index(gains.argmax(), gains.shape))
        sums[:, :, kept] += sums[:, :, gone]
        sums = np.delete(sums, gone, axis=2)
        targets = np.where(targets == gone, kept, targets - (targets > gone))
    return targets


def _merging_gains(sums: Floats, prior: ExpertPrior) -> Floats:
    """(columns, clusters, clusters)."""
    own = _log_marginal(sums, prior)
    return np.asarray(
        _log_marginal(sums[..., None] + sums[:, :, None], prior) - own[..., None] - own[:, None]
    )


def _log_marginal(sums: Floats, prior: ExpertPrior) -> Floats:
    """Of a cluster's cells under one expert alone, without the factors of 2 pi."""
    count, total, squares = sums
    shape, rate = prior.shape + count / 2, prior.rate + (squares - total**2 / (count + prior.strength)) / 2
    constant = prior.shape * np.log(prior.rate) - special.gammaln(prior.shape)
    return np.asarray(
        constant + special.gammaln(shape) - shape * np.log(rate) - np.log1p(count / prior.strength) / 2
    )
