"""Definition 2: a paintbox for each feature."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import cast, overload

import numpy as np
from numpy.typing import ArrayLike

from paintbox.options import Seed, check_count, generator
from paintbox.partitions.block_counts import BlockCounts, from_labels
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.partitions.laws.base import Law
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.kingman import Paintbox
from paintbox.samplers.arrays import Floats, Ints


class FeatureLaw(ABC):
    """A law of a feature partition that can be drawn from."""

    __slots__ = ()

    @abstractmethod
    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Ints:
        """Labels in order of appearance, shape (size, items, features)."""

    @overload
    def sample(self, items: int, *, size: None = None, seed: Seed = None) -> FeaturePartition: ...
    @overload
    def sample(self, items: int, *, size: int, seed: Seed = None) -> Ints: ...
    def sample(self, items: int, *, size: int | None = None, seed: Seed = None) -> FeaturePartition | Ints:
        """Draw a `FeaturePartition`, or the labels of `size` independent ones, (size, items, features)."""
        count = 1 if size is None else check_count("size", size)
        labels = self._sample(check_count("items", items), count, generator(seed))
        return FeaturePartition(labels[0]) if size is None else labels


class FactorialPaintbox(FeatureLaw):
    """The law of a feature partition: each feature draws a paintbox from its law, and partitions the items.

    Given the paintboxes, all cells are drawn independently. So items are exchangeable, and features are too
    if they have the same law. A parameter that has a prior is drawn anew in each feature, unless its law has
    ``shared=True``: then all features with that same law have one value, and depend on each other through it.

    Parameters
    ----------
    laws : Law, or a list of one Law per feature
    features : int, optional
        The number of features, when one law is given for all.

    Examples
    --------
    >>> import paintbox as pb
    >>> box = FactorialPaintbox([pb.DirichletProcess(1.0), pb.Paintbox([0.5, 0.5])])
    >>> box.sample(4, seed=0).shape, box.sample(4, size=10, seed=0).shape
    ((4, 2), (10, 4, 2))
    >>> float(np.exp(box.logpmf([[0, 0], [0, 1]])).round(6))
    0.25
    """

    __slots__ = ("_laws",)

    def __init__(self, laws: Law | Iterable[Law], *, features: int | None = None) -> None:
        self._laws = each_feature(laws, features)

    @classmethod
    def estimate(cls, partition: ArrayLike | FeaturePartition) -> "FactorialPaintbox":
        """Estimate the paintboxes behind one feature partition, or its labels.

        The weights are the blocks' shares of the items, largest first, and items alone in a block count as
        dust. By Kingman's theorem these converge to the true ones; a weight w has standard error
        ``sqrt(w (1 - w) / items)``. To fit a law's parameters, see `paintbox.eppf.maximum_likelihood`.

        >>> FactorialPaintbox.estimate([[0], [1], [0], [0]]).laws[0].dust
        0.25
        """
        sample = FeaturePartition(partition)
        if 0 in sample.shape:
            raise ValueError(f"The feature partition is empty: its shape is {sample.shape}.")
        ranked = (sorted(counts, reverse=True) for counts in sample.counts)
        return cls(Paintbox([n / sample.shape[0] for n in counts if n > 1]) for counts in ranked)

    @property
    def laws(self) -> tuple[Law, ...]:
        """The law of each feature."""
        return self._laws

    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Ints:
        labels = np.empty((size, items, len(self._laws)), dtype=np.int64)
        for law, features in self._groups():
            if len(features) == 1:
                labels[:, :, features[0]] = law.sample(items, size=size, seed=rng)
            else:  # only Gibbs-type laws have parameters to share
                tied = cast(GibbsLaw, law)._sample(items, size, rng, len(features))
                labels[:, :, features] = tied.reshape(size, len(features), items).transpose(0, 2, 1)
        return labels

    def paintboxes(self, *, seed: Seed = None) -> "FactorialPaintbox":
        """Draw the directing paintboxes of Theorem 3. Samples from the result are given these paintboxes.

        >>> import paintbox as pb
        >>> drawn = FactorialPaintbox(pb.PitmanYor(1.0, 0.3), features=2).paintboxes(seed=0)
        >>> drawn.sample(100, seed=0).shape
        (100, 2)
        """
        rng = generator(seed)
        drawn: dict[int, Law] = {}
        for law, features in self._groups():
            fixed = law._fixed(rng)
            drawn |= {feature: fixed.paintbox(seed=rng) for feature in features}
        return FactorialPaintbox(drawn[feature] for feature in range(len(self._laws)))

    def logpmf(self, partition: ArrayLike | FeaturePartition | Iterable[FeaturePartition]) -> float | Floats:
        """The exact log probability, by Theorem 4: the sum of each feature's under its law.

        Parameters
        ----------
        partition : FeaturePartition, or labels of shape (items, features)
            Or a batch: FeaturePartitions, or labels of shape (size, items, features). Only the blocks are
            scored, not which of them are off.

        Returns
        -------
        float, or an array for a batch
            -inf where impossible. A law with no exact value raises, and names `paintbox.eppf.monte_carlo`.
        """
        return self._log_probability(from_labels(partition))

    def _log_probability(self, counts: BlockCounts) -> float | Floats:
        self._check_features(counts)
        scores = np.zeros(len(counts.features))
        for feature, law in enumerate(self._laws):
            scores += law._log_eppf(counts.select([feature]))
        return scores if counts.batch else float(scores[0])

    def _check_features(self, counts: BlockCounts) -> None:
        wrong = np.flatnonzero(counts.features != len(self._laws))
        if wrong.size:
            which = f"Partition {wrong[0]}" if counts.batch else "The partition"
            raise ValueError(
                f"{which} has {counts.features[wrong[0]]} feature(s), but the factorial paintbox has "
                f"{len(self._laws)}. To use one law for any number of features, give it to pb.eppf directly."
            )

    def _groups(self) -> list[tuple[Law, list[int]]]:
        """Independent groups of features: those that share parameters, and each other one alone."""
        groups: list[tuple[Law, list[int]]] = []
        for feature, law in enumerate(self._laws):
            tied = (members for other, members in groups if other == law)
            if law.shared and law._learned() and (members := next(tied, None)):
                members.append(feature)
            else:
                groups.append((law, [feature]))
        return groups

    def __eq__(self, other: object) -> bool:
        return self._laws == other._laws if isinstance(other, FactorialPaintbox) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._laws)

    def __repr__(self) -> str:
        if all(law == self._laws[0] for law in self._laws):
            return f"FactorialPaintbox({self._laws[0]!r}, features={len(self._laws)})"
        return f"FactorialPaintbox({list(self._laws)!r})"


def each_feature(laws: Law | Iterable[Law], features: int | None) -> tuple[Law, ...]:
    """A law for each feature, from a list of them or from one law and a number of features."""
    if isinstance(laws, Law):
        if features is None:
            raise TypeError("With one law for all features, say how many: features=3, for example.")
        laws = [laws] * check_count("features", features)
    if not isinstance(laws, Iterable):
        raise TypeError(f"laws must be a law such as pb.DirichletProcess(1.0), or a list, not {laws!r}.")
    listed = tuple(laws)
    if not listed:
        raise ValueError("laws is empty. Give a law for each feature.")
    for feature, law in enumerate(listed):
        if not isinstance(law, Law):
            raise TypeError(
                f"Feature {feature} needs a law, such as pb.DirichletProcess(1.0) or "
                f"pb.Paintbox([0.5, 0.3]), not {law!r}."
            )
    if features is not None and check_count("features", features) != len(listed):
        raise ValueError(f"features is {features}, but laws lists {len(listed)}. Leave features out.")
    return listed
