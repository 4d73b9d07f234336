"""The primitives as exponential families, so that every pass over the table is a matrix product.

A *slot* is a few statistics of a primitive, with a term of their own in its marginal likelihood. A normal or
Poisson primitive is one slot. A categorical one has a slot for each level, and one of negative sign for their
total. The formulas are members of the primitives' classes.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from paintbox.families.primitives import PRIMITIVES, Primitive, classes_in
from paintbox.samplers.arrays import Bools, Cells, Floats, Ints
from paintbox.samplers.likelihoods.layout import SHARES, WIDTH, Data

DENSE_SLOTS = 10  # for each categorical primitive; with more, sparse products are quicker


@dataclass(frozen=True)
class Block:
    """The slots of all primitives of one kind."""

    primitive: type[Primitive]
    features: Any  # (statistics x slots, rows), dense or sparse; zero where a cell is missing
    owners: Ints  # (slots,): each one's primitive, in rising order
    constants: Floats  # (2, slots): shares and signs

    def tally(self, chances: Floats) -> Floats:
        """Expected statistics, (statistics, clusters, slots), for chances of shape (clusters, rows)."""
        sums = np.asarray(self.features @ chances.T)
        return sums.reshape(self.primitive._slot_width, len(self.owners), -1).transpose(0, 2, 1)

    def parameters(self, hypers: Floats) -> Floats:
        return np.vstack([hypers[self.owners].T, self.constants])

    def scores(self, statistics: Floats, parameters: Floats, weights: Floats) -> Floats:
        """Each row's expected log likelihood in each cluster, (clusters, rows), with a weight on each slot."""
        coefficients = self.primitive._slot_coefficients(statistics, parameters)
        return np.asarray(np.hstack([part * weights for part in coefficients]) @ self.features)

    def of(self, primitives: Bools) -> "Block":
        kept = primitives[self.owners]
        if kept.all():
            return self
        features = self.features[np.flatnonzero(np.tile(kept, self.primitive._slot_width))]
        return replace(self, features=features, owners=self.owners[kept], constants=self.constants[:, kept])


def make_blocks(data: Data, values: Cells) -> list[Block]:
    """A block for each kind of primitive that the table has. `values` is (primitives, rows)."""
    blocks, classes = [], classes_in(data)
    for cls in (cls for cls in PRIMITIVES if cls in classes):
        members = np.flatnonzero([own is cls for own in classes])
        if cls._has_levels:
            blocks.append(_levels(cls, data, members, values[members]))
            continue
        features = np.empty((cls._slot_width, len(members), values.shape[1]))
        features[0], features[1] = ~np.isnan(values[members]), np.nan_to_num(values[members])
        features[2:] = features[1] ** 2
        blocks.append(Block(cls, features.reshape(-1, values.shape[1]), members, np.ones((2, len(members)))))
    return blocks


def _levels(cls: type[Primitive], data: Data, members: Ints, codes: Cells) -> Block:
    widths = data.layout[members, WIDTH]
    totals = widths.cumsum() - widths
    constants = np.ones((2, widths.sum()))
    for total, width, offset in zip(totals, widths, data.layout[members, SHARES], strict=True):
        shares = data.shares[offset : offset + width - 1]
        constants[0, total + 1 : total + width], constants[:, total] = shares, (shares.sum(), -1)
    member, row = np.nonzero(~np.isnan(codes))
    slots = np.concatenate([totals[member], totals[member] + 1 + codes[member, row].astype(np.int64)])
    features = sparse.csr_array(
        (np.ones(len(slots)), (slots, np.tile(row, 2))), shape=(widths.sum(), codes.shape[1])
    )
    dense = widths.mean() <= DENSE_SLOTS
    return Block(cls, features.toarray() if dense else features, members.repeat(widths), constants)
