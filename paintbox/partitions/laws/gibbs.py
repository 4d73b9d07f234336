"""Gibbs-type laws, which the compiled samplers can use for rows and for columns."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from paintbox import priors
from paintbox.priors import Parameter, Prior
from paintbox.samplers import laws as kernels
from paintbox.samplers.arrays import Floats
from paintbox.samplers.state import PackedLaw


class GibbsLaw(ABC):
    """A law under which blocks of sizes n_1..n_k have probability V(n, k) prod_i (1 - d)_(n_i - 1)."""

    _kind: ClassVar[int]
    shared: bool

    @property
    @abstractmethod
    def _parameters(self) -> tuple[Parameter, Parameter]:
        """The two parameters, in the order of `samplers.laws`."""

    @property
    @abstractmethod
    def _parameter_names(self) -> tuple[str, ...]: ...

    def _log_weights(self, items: int) -> Floats:
        """log V(items, k) by k, for a law whose kernels have no formula."""
        return np.zeros(0)

    def _most_blocks(self, items: int) -> int:
        """The most blocks that this many items can form."""
        return items

    def _pack(self, items: int) -> PackedLaw:
        packed = np.array([priors.pack(parameter) for parameter in self._parameters], dtype=float)
        return PackedLaw(self._kind, self.shared, packed, self._log_weights(items))

    def _learned(self) -> dict[str, int]:
        """The learned parameters' names and positions."""
        named = enumerate(zip(self._parameter_names, self._parameters, strict=False))
        return {name: which for which, (name, parameter) in named if isinstance(parameter, Prior)}

    def _draw_parameters(self, features: int, rng: np.random.Generator) -> Floats:
        """Parameters from the prior, shape (features, 2)."""
        drawn = [
            [priors.draw(p, rng) for p in self._parameters] for _ in range(1 if self.shared else features)
        ]
        return np.array(np.broadcast_to(drawn, (features, 2)), dtype=float)

    def log_seating(self, counts: ArrayLike, parameters: Floats) -> Floats:
        """The log probabilities that the next item joins each block, and last that it opens one."""
        sizes = np.asarray(counts, dtype=float)
        items = int(sizes.sum()) + 1
        law = self._pack(items)
        joining = np.log(sizes - kernels.discount_of(law, parameters))
        weights = np.append(joining, kernels.log_opening(law, parameters, items, len(sizes)))
        return np.asarray(weights - np.logaddexp.reduce(weights))
