"""Dependent features whose paintboxes are drawn from laws."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from paintbox.partitions.dependent.base import DependentFeatures, number_rows
from paintbox.partitions.dependent.given import GivenPaintboxes
from paintbox.partitions.dependent.step import log_coloured, log_fragmentation, split
from paintbox.partitions.factorial import each_feature
from paintbox.partitions.laws.base import Law
from paintbox.samplers.arrays import Ints


@dataclass(frozen=True, init=False)
class DependentPaintbox(DependentFeatures):
    """Each block of a feature draws its own paintbox for the next feature, from colours that all share.

    A block's paintbox breaks it into pieces. The pieces of all blocks are then partitioned by the law of
    the colours, and those of one colour form a block of the next feature. With Dirichlet processes for
    both, a step is a hierarchical Dirichlet process whose groups are the blocks. Paintboxes of pure dust
    give independent features; colours of pure dust give the `FragmentationChain`.

    `logpmf` sums over the unseen pieces, and refuses past 200,000 terms: typically at 40 to 60 items.

    Parameters
    ----------
    laws : law, or a sequence of one for each feature
        The law of the first feature, then of each block's paintbox for each later one. A parameter with
        a prior is drawn anew for each paintbox.
    colours : law or None, or a sequence of one for each feature after the first
        The law that colours the pieces. With None, no two share a colour.
    features : int, optional
        The number of features, if `laws` is one law.

    Examples
    --------
    >>> import paintbox as pb
    >>> law = pb.DirichletProcess(1.0)
    >>> box = pb.DependentPaintbox(law, colours=law, features=2)
    >>> box.sample(5, seed=0).shape
    (5, 2)
    >>> round(math.exp(box.logpmf([[0, 0], [0, 0]])), 4)
    0.375
    """

    laws: tuple[Law, ...]
    colours: tuple[Law | None, ...]

    def __init__(
        self,
        laws: Law | Iterable[Law],
        *,
        colours: Law | None | Iterable[Law | None],
        features: int | None = None,
    ) -> None:
        own = each_feature(laws, features)
        shared = tuple(colours) if isinstance(colours, Iterable) else (colours,) * (len(own) - 1)
        if len(shared) != len(own) - 1:
            raise ValueError(
                f"colours must be one law, or list one for each of the {len(own) - 1} features after the "
                f"first, not {len(shared)}."
            )
        for law in (*own, *shared):
            if not isinstance(law, Law | None):
                raise TypeError(f"colours must hold laws, such as pb.DirichletProcess(1.0), not {law!r}.")
            if law is not None and law.shared and law._learned():
                raise ValueError(
                    f"{law} ties its parameters, but here each paintbox draws its own. "
                    "To tie them, draw a value from the prior and give that number."
                )
        object.__setattr__(self, "laws", own)
        object.__setattr__(self, "colours", shared)

    @staticmethod
    def from_weights(first: ArrayLike, *later: ArrayLike) -> DependentFeatures:
        """Give every paintbox: the first feature's weights, then for each later feature a row per colour.

        Row a holds the weights of the next feature's colours among the items of colour a, and sums to 1.
        Equal rows give independent features. The result has `sample` and `logpmf`, for any number of items.

        >>> box = DependentPaintbox.from_weights([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]])
        >>> round(math.exp(box.logpmf([[0, 0], [0, 0]])), 4)
        0.41
        """
        return GivenPaintboxes.checked([first, *later])

    @property
    def features(self) -> int:
        """The number of features."""
        return len(self.laws)

    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Ints:
        # Blocks are numbered across the whole batch, so that all of one size are split in one call.
        owners = np.repeat(np.arange(size), items)
        blocks, columns = owners, []
        for law, colours in zip(self.laws, (None, *self.colours), strict=True):
            blocks = split(blocks, law, rng)
            if colours is not None:
                piece_owners = np.empty(blocks.max() + 1, dtype=np.int64)
                piece_owners[blocks] = owners
                blocks = split(piece_owners, colours, rng)[blocks]
            columns.append(number_rows(blocks.reshape(size, items)))
        return np.stack(columns, axis=-1)

    def _logpmf(self, labels: Ints) -> float:
        for each in (*self.laws, *self.colours):
            if each is not None and each._learned():
                raise ValueError(f"{each} has a prior, and exact scoring needs numbers. Give numbers.")
        parents, total = np.zeros(len(labels), dtype=np.int64), 0.0
        for law, colours, children in zip(self.laws, (None, *self.colours), labels.T, strict=True):
            if colours is None:
                total += log_fragmentation(parents, children, law)
            else:
                total += log_coloured(parents, children, law, colours)
            if total == -math.inf:
                break
            parents = children
        return total


class FragmentationChain(DependentPaintbox):
    """Each feature refines the one before: every block is split by its own draw from the next law.

    It is the dependent paintbox in which no two pieces share a colour (after Bertoin 2006). Its probability
    is the product, over features and over the blocks before them, of the EPPF of the block's pieces.

    Parameters
    ----------
    laws : law, or a sequence of one for each feature
    features : int, optional
        The number of features, if `laws` is one law.

    Examples
    --------
    >>> import paintbox as pb
    >>> chain = pb.FragmentationChain(pb.DirichletProcess(1.0), features=2)
    >>> round(math.exp(chain.logpmf([[0, 0], [0, 1]])), 4)
    0.25
    >>> chain.logpmf([[0, 0], [1, 0]])  # blocks never join
    -inf
    """

    def __init__(self, laws: Law | Iterable[Law], *, features: int | None = None) -> None:
        super().__init__(laws, colours=None, features=features)

    def __repr__(self) -> str:
        return f"FragmentationChain({list(self.laws)})"
