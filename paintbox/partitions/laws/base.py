"""What every law of one partition can do."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paintbox.options import Seed, check_count, generator
from paintbox.partitions.labels import block_sizes, canonical
from paintbox.samplers.arrays import Floats, Ints

DRAWS = 10_000
FEWEST_EFFECTIVE_DRAWS = 20
IMPOSSIBLE = (
    "This partition is impossible under the law, so it has no next item. Check the labels or the law."
)


class Law(ABC):
    """The law of an exchangeable partition. Use one of its subclasses, such as `PitmanYor` or `Paintbox`.

    Examples
    --------
    >>> import paintbox as pb
    >>> law = pb.DirichletProcess(1.0)
    >>> law.sample(5, size=3, seed=0).shape
    (3, 5)
    >>> round(law.logpmf(["a", "a", "b"]), 4)
    -1.7918
    >>> law.next_probabilities(["a", "a", "b"])
    array([0.5 , 0.25, 0.25])
    >>> law.blocks_pmf(3).round(3)
    array([0.   , 0.333, 0.5  , 0.167])
    """

    shared: bool = False

    def sample(self, items: int, *, size: int | None = None, seed: Seed = None) -> Ints:
        """Draw labels, numbered from 0 in order of appearance: shape (items,), or (size, items).

        Each partition has its own paintbox, and its own draw of any learned parameter.
        """
        count = 1 if size is None else check_count("size", size)
        labels = self._sample(check_count("items", items), count, generator(seed))
        return labels[0] if size is None else labels

    def logpmf(self, labels: ArrayLike) -> Any:
        """The log probability of a partition given as any labels; minus infinity if it is impossible.

        Items lie along the last axis. One partition gives a float, and a batch an array of its leading shape.
        """
        counts, shape = block_sizes(labels)
        scores = self._log_eppf(counts)
        return scores.reshape(shape) if shape else float(scores[0])

    def next_probabilities(self, labels: ArrayLike, *, draws: int = DRAWS, seed: Seed = None) -> Floats:
        """The probabilities that the next item joins each block, in order of appearance, or last opens one.

        Exact where `logpmf` is. Otherwise it is estimated from `draws` draws, weighted by how well they
        explain the labels.
        """
        counts, draws, rng = np.bincount(canonical(labels)), check_count("draws", draws), generator(seed)
        return self._next(counts, draws, rng) if len(counts) else np.ones(1)

    def extend(self, labels: ArrayLike, items: int, *, draws: int = DRAWS, seed: Seed = None) -> Ints:
        """The labels, renumbered in order of appearance, followed by those of `items` more items.

        Exact where `logpmf` is. Otherwise it continues one of `draws` draws, chosen by how well it explains
        the labels.

        >>> import paintbox as pb
        >>> pb.Paintbox([1.0]).extend(["a", "a"], 3, seed=0)
        array([0, 0, 0, 0, 0])
        """
        known, items, rng = canonical(labels), check_count("items", items, minimum=0), generator(seed)
        if items == 0:
            return known
        if len(known) == 0:
            return self.sample(items, seed=rng)
        return np.append(known, self._extend(np.bincount(known), items, check_count("draws", draws), rng))

    def blocks_pmf(self, items: int, *, draws: int = DRAWS, seed: Seed = None) -> Floats:
        """Entry k is the probability that `items` items form k blocks, for k from 0 to `items`.

        Exact where a formula exists, and otherwise the frequencies among `draws` samples.
        """
        items, draws, rng = check_count("items", items), check_count("draws", draws), generator(seed)
        exact = self._blocks_pmf(items)
        if exact is not None:
            return exact
        step = max(1, 2**22 // items)
        sizes = [min(step, draws - start) for start in range(0, draws, step)]
        blocks = np.concatenate([self._sample(items, size, rng).max(axis=1) + 1 for size in sizes])
        return np.bincount(blocks, minlength=items + 1) / draws

    @abstractmethod
    def paintbox(self, *, seed: Seed = None) -> Any:
        """Draw the law's random paintbox: a law with `weights`, `dust` and `locate(points)`."""

    @abstractmethod
    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Ints: ...

    @abstractmethod
    def _log_eppf(self, counts: Ints) -> Floats:
        """The log probability of each row of block sizes, which is padded with zeros."""

    @abstractmethod
    def _next(self, counts: Ints, draws: int, rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def _extend(self, counts: Ints, items: int, draws: int, rng: np.random.Generator) -> Ints:
        """The labels of further items, after blocks of these sizes."""

    @abstractmethod
    def _frequencies(self, blocks: int, draws: int, rng: np.random.Generator) -> Floats:
        """Frequencies in order of appearance, (draws, blocks): 0 for dust, and past the last block."""

    def _blocks_pmf(self, items: int) -> Floats | None:
        """The exact law of the number of blocks, if there is a formula."""
        return None

    def _learned(self) -> dict[str, int]:
        """The learned parameters' names and positions."""
        return {}

    def _fixed(self, rng: np.random.Generator) -> "Law":
        """The law with each learned parameter replaced by a draw from its prior."""
        return self


def importance(log_weights: Floats) -> Floats:
    """Normalised weights of draws from the prior, if enough of them count."""
    if log_weights.max() == -np.inf:
        raise ValueError(f"No draw can give these labels. {IMPOSSIBLE}")
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    effective = 1 / (weights @ weights)
    if effective < FEWEST_EFFECTIVE_DRAWS:
        raise ValueError(
            f"Only about {effective:.0f} of {len(weights):,} draws explain these labels, too few to trust. "
            "Raise draws=, or use a built-in law with numbers for its parameters, which is exact."
        )
    return np.asarray(weights)
