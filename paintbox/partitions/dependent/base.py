"""What all chains of dependent features share."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from paintbox.partitions.factorial import FeatureLaw
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Floats, Ints


class DependentFeatures(FeatureLaw):
    """A law of a feature partition, exchangeable in items, in which each feature depends on the one before."""

    @property
    @abstractmethod
    def features(self) -> int:
        """The number of features."""

    @abstractmethod
    def _logpmf(self, labels: Ints) -> float:
        """Score labels in order of appearance, shape (items, features)."""

    def logpmf(self, partition: FeaturePartition | ArrayLike) -> float | Floats:
        """Return the exact log probability of a `FeaturePartition`, of its labels, or of each in a batch."""
        array = np.asarray(partition, dtype=object if isinstance(partition, list | tuple) else None)
        if array.ndim == 3:
            return np.array([self.logpmf(labels) for labels in array])
        labels = FeaturePartition(partition).labels
        if len(labels) == 0 or labels.shape[1] != self.features:
            raise ValueError(
                f"The labels need shape (items, {self.features}), with one or more items and a column for "
                f"each of the law's features, not {labels.shape}."
            )
        return self._logpmf(labels)


def number_rows(labels: Ints) -> Ints:
    """Number each row's non-negative labels from 0 in order of appearance."""
    apart = labels + np.arange(len(labels))[:, None] * (labels.max() + 1)
    codes = canonical(apart.ravel()).reshape(labels.shape)
    return codes - codes[:, :1]
