"""What all laws of a feature allocation share: their input, and the three ways to list the features."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from paintbox.options import Seed, check_count, generator, suggest
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Bools, Floats, Ints

_ORDERS = ("given", "random", "none")


class AllocationLaw(ABC):
    """An exchangeable law of a feature partition with two values per feature, "on" and "off"."""

    @abstractmethod
    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Bools:
        """Matrices, shape (size, items, features)."""

    @abstractmethod
    def _log_given(self, matrices: Bools) -> Floats:
        """The log probability that `_sample` gives each of these matrices."""

    @abstractmethod
    def _log_efpf(self, counts: Ints, items: int) -> float: ...

    def _log_random(self, held: Bools) -> float:
        """The log probability of a matrix with no empty column, once the features are shuffled."""
        return self._log_efpf(held.sum(axis=0), len(held))

    @overload
    def sample(self, items: int, *, size: None = None, seed: Seed = None) -> FeaturePartition: ...
    @overload
    def sample(self, items: int, *, size: int, seed: Seed = None) -> Bools: ...
    def sample(self, items: int, *, size: int | None = None, seed: Seed = None) -> FeaturePartition | Bools:
        """Draw a `FeaturePartition` with "off" blocks, or `size` binary matrices, (size, items, features).

        Where the number of features varies, a batch is padded on the right with empty columns.

        >>> import paintbox as pb
        >>> pb.FeatureFrequencies([1.0, 0.0]).sample(2, seed=0).to_binary().tolist()
        [[1, 0], [1, 0]]
        """
        count = 1 if size is None else check_count("size", size)
        matrices = self._sample(check_count("items", items), count, generator(seed))
        return FeaturePartition.from_binary(matrices[0]) if size is None else matrices

    def logpmf(
        self,
        allocation: FeaturePartition | Iterable[FeaturePartition] | ArrayLike,
        *,
        order: Literal["given", "random", "none"] = "given",
    ) -> float | Floats:
        """Return the log probability of an allocation, or of each in a batch.

        Parameters
        ----------
        allocation : FeaturePartition, a list of them, or binary array_like of shape ([size,] items, features)
        order : {"given", "random", "none"}
            What the order of the columns means. "given": they are as `sample` lists them. "random": the
            features that some item has were shuffled, which gives the ordered EFPF where there is one.
            "none": they are a multiset, so K features, with K_h copies of column h, are
            K! / prod_h K_h! times as probable as under "random".

        Examples
        --------
        >>> import paintbox as pb
        >>> model = pb.FeatureFrequencies([0.5, 0.2])
        >>> [round(math.exp(model.logpmf([[1, 0]], order=order)), 2) for order in ("given", "none")]
        [0.4, 0.5]
        """
        if order not in _ORDERS:
            raise ValueError(f"There is no order {order!r}. {suggest(order, _ORDERS)}")
        given: Any = allocation
        if isinstance(given, Iterable) and not hasattr(given, "shape"):
            given = list(given)
            if any(isinstance(one, FeaturePartition) for one in given):  # NumPy would read its labels
                return np.array([self.logpmf(one, order=order) for one in given])
        binary = as_binary(given)
        matrices = binary if binary.ndim == 3 else binary[None]
        if order == "given":
            scores = self._log_given(matrices)
        else:
            held = [matrix[:, matrix.any(axis=0)] for matrix in matrices]
            scores = np.array([self._log_random(matrix) for matrix in held])
            if order == "none":
                scores += [log_arrangements(matrix) for matrix in held]
        return scores if binary.ndim == 3 else float(scores[0])

    def log_efpf(self, counts: ArrayLike, *, items: int) -> float:
        """Return the log of the exchangeable feature probability function (EFPF).

        That is the probability of any one randomly ordered allocation of `items` items in which feature k
        is held by ``counts[k]`` of them.

        >>> import paintbox as pb
        >>> round(pb.IndianBuffet(1.0, 1.0, 0.0).log_efpf([1], items=1), 4)  # a Poisson(1) count is 1
        -1.0
        """
        items, sizes = check_count("items", items), np.asarray(counts)
        if sizes.ndim != 1 or (sizes.size and sizes.dtype.kind not in "iu"):
            raise ValueError(f"counts must list a whole number for each feature, not {counts!r}.")
        if ((sizes < 1) | (sizes > items)).any():
            raise ValueError(
                f"Each count must lie between 1 and items={items}, not {sizes.tolist()}. "
                "Leave out the features that no item has."
            )
        return self._log_efpf(sizes.astype(np.int64), items)


def as_binary(allocation: FeaturePartition | ArrayLike) -> Bools:
    """Check one allocation or a batch, and return it as booleans."""
    if isinstance(allocation, FeaturePartition):
        for feature, (counts, off) in enumerate(zip(allocation.counts, allocation.off, strict=True)):
            if len(counts) - (off is not None) > 1:
                raise ValueError(
                    f"Feature {feature} has several blocks that are not off, so this is no allocation. Mark "
                    "the off block with FeaturePartition(labels, off=...), or pass its to_binary()."
                )
        allocation = allocation.to_binary()
    values = np.asarray(allocation)
    if values.ndim not in (2, 3) or values.shape[-2] == 0:
        raise ValueError(
            f"An allocation needs shape (items, features), with one or more items, not {values.shape}."
        )
    wrong = np.argwhere((values != 0) & (values != 1))
    if len(wrong):
        *_, item, feature = wrong[0]
        raise ValueError(
            f"An allocation holds only 0 and 1, but item {item} has {values[tuple(wrong[0])]} "
            f"for feature {feature}."
        )
    return values.astype(bool)


def check_width(matrices: Bools, features: int) -> None:
    if matrices.shape[-1] != features:
        raise ValueError(
            f"The law has {features} features, but the allocation has {matrices.shape[-1]}. Give a column "
            "for each, or pass order='random' or order='none' if it is unknown which is which."
        )


def log_arrangements(matrix: Bools) -> float:
    """The log of the number of distinct matrices that reordering the columns gives."""
    copies = Counter(column.tobytes() for column in matrix.T).values()
    return math.lgamma(matrix.shape[1] + 1) - sum(math.lgamma(count + 1) for count in copies)
