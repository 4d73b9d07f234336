"""Gibbs-type laws, which the compiled samplers can use for rows and for columns."""

import dataclasses
from abc import abstractmethod
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import ArrayLike

from paintbox import priors
from paintbox.options import Seed, generator
from paintbox.partitions.laws.base import IMPOSSIBLE, Law, importance
from paintbox.partitions.laws.batches import fill_in_parts
from paintbox.partitions.laws.factorials import log_rising
from paintbox.partitions.laws.realised import RealisedPaintbox
from paintbox.partitions.laws.urn import NO_BLOCKS, UrnSticks, draw_fractions, further_labels
from paintbox.priors import Parameter, Prior
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions import laws as kernels
from paintbox.samplers.partitions.laws import PackedLaw
from paintbox.samplers.partitions.urns import blocks_chain, draw_labels


class GibbsLaw(Law):
    """A law under which blocks of sizes n_1..n_k have probability V(n, k) prod_i (1 - d)_(n_i - 1).

    Arrays named `parameters` hold the law's two parameters on their last axis.
    """

    _kind: ClassVar[int]
    _parameter_names: ClassVar[tuple[str, ...]] = ()  # those that may be learned

    def __repr__(self) -> str:
        names = [field.name for field in dataclasses.fields(cast(Any, self)) if field.name != "shared"]
        shown = [f"{name}={getattr(self, name)!r}" for name in names] + ["shared=True"] * self.shared
        return f"{type(self).__name__}({', '.join(shown)})"

    def _store(self, **checked: object) -> None:
        """Store the checked options of a frozen law, and check `shared`."""
        if self.shared not in (True, False):
            raise TypeError(f"shared must be True or False, not {self.shared!r}.")
        for name, value in {**checked, "shared": bool(self.shared)}.items():
            object.__setattr__(self, name, value)

    @property
    def _parameters(self) -> tuple[Parameter, Parameter]:
        """The two parameters that kernels take. By default those that are named, padded with 0."""
        first, second, *_ = *(getattr(self, name) for name in self._parameter_names), 0.0
        return first, second

    @abstractmethod
    def _discount(self, parameters: Floats) -> Floats:
        """d."""

    @abstractmethod
    def _log_v(self, items: Ints, blocks: Ints, parameters: Floats) -> Floats:
        """log V(items, blocks), for one or more of each."""

    def _urns(
        self, parameters: Floats, counts: Ints, size: int, rng: np.random.Generator
    ) -> tuple[int, Floats]:
        """The kind and parameters of the urns that continue these blocks in `size` samples."""
        return self._kind, parameters

    def _stick_urns(self, size: int, rng: np.random.Generator) -> tuple[int, Floats]:
        """`size` Pitman-Yor or finite Dirichlet urns, of which the law is a mixture."""
        kind, parameters = self._urns(self._draw_each(size, rng), NO_BLOCKS, size, rng)
        return kind, np.broadcast_to(parameters, (size, 2))

    def paintbox(self, *, seed: Seed = None) -> RealisedPaintbox:
        """Draw the law's random paintbox, with its sticks in size-biased order."""
        rng = generator(seed)
        kind, parameters = self._stick_urns(1, rng)
        return RealisedPaintbox(UrnSticks(kind, *parameters[0].tolist()), int(rng.integers(2**63)))

    def _sample(self, items: int, size: int, rng: np.random.Generator, features: int = 1) -> Ints:
        """Each sample's `features` partitions lie side by side, and share one draw of the learned parameters."""

        def fill(out: Ints, rng: np.random.Generator) -> None:
            rows = out.reshape(-1, items)
            parameters = np.repeat(self._draw_each(len(out), rng), features, axis=0)
            draw_labels(*self._urns(parameters, NO_BLOCKS, len(rows), rng), NO_BLOCKS, rows, rng)

        return fill_in_parts(fill, size, features * items, rng)

    def _seat(self, parameters: Floats, counts: Ints, items: int, rng: np.random.Generator) -> Ints:
        """The labels of further items, after blocks of these sizes, under these parameters."""
        if items == 0:
            return NO_BLOCKS
        return further_labels(*self._urns(np.array([parameters]), counts, 1, rng), counts, items, rng)

    def _frequencies(self, blocks: int, draws: int, rng: np.random.Generator) -> Floats:
        fractions = draw_fractions(*self._stick_urns(draws, rng), 0, blocks, rng)
        fractions[:, 1:] *= np.cumprod(1 - fractions[:, :-1], axis=1)
        return fractions

    def _log_eppf(self, counts: Ints) -> Floats:
        if self._learned():
            raise ValueError(
                f"{self} has a prior on {' and '.join(self._learned())}, and exact scoring needs numbers. "
                "Give numbers, or use pb.eppf.monte_carlo."
            )
        parameters, items = np.array(self._parameters, dtype=float), counts.sum(axis=1)
        sizes = log_rising(1 - self._discount(parameters), np.maximum(counts - 1, 0)).sum(axis=1)
        blocks = np.count_nonzero(counts, axis=1)
        return np.asarray(sizes + self._log_v(np.maximum(items, 1), np.maximum(blocks, 1), parameters))

    def _posterior(self, counts: Ints, draws: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Parameters, and their weights given a partition with these block sizes."""
        if len(counts) > self._most_blocks(int(counts.sum())):
            raise ValueError(IMPOSSIBLE)
        parameters = self._draw_each(draws, rng)
        if not self._learned():
            return parameters, np.ones(1)
        sizes, repeats = np.unique(counts, return_counts=True)
        scores = log_rising(1 - self._discount(parameters)[:, None], sizes - 1) @ repeats
        return parameters, importance(scores + self._log_v(counts.sum(), np.array(len(counts)), parameters))

    def _next(self, counts: Ints, draws: int, rng: np.random.Generator) -> Floats:
        parameters, weights = self._posterior(counts, draws, rng)
        discounts, items, blocks = self._discount(parameters), int(counts.sum()), len(counts)
        opening = self._log_opening(items + 1, blocks, parameters)
        total = np.logaddexp(opening, np.log(items - blocks * discounts))
        scales = weights * np.exp(-total)
        return np.append(counts * scales.sum() - scales @ discounts, weights @ np.exp(opening - total))

    def _extend(self, counts: Ints, items: int, draws: int, rng: np.random.Generator) -> Ints:
        parameters, weights = self._posterior(counts, draws, rng)
        return self._seat(parameters[rng.choice(len(weights), p=weights)], counts, items, rng)

    def _blocks_pmf(self, items: int) -> Floats | None:
        first, second = self._parameters
        if isinstance(first, Prior) or isinstance(second, Prior):
            return None
        return blocks_chain(self._kind, first, second, items)

    def _log_opening(self, items: int, blocks: int, parameters: Floats) -> Floats:
        """log V(items, blocks + 1) - log V(items, blocks), for each row of parameters."""
        law = self._pack(items)
        return np.array([kernels.log_opening(law, row, items, blocks) for row in parameters])

    def _log_seating(self, counts: ArrayLike, parameters: Floats) -> Floats:
        """The log probabilities that the next item joins each block, and last that it opens one."""
        sizes = np.asarray(counts, dtype=float)
        opening = self._log_opening(int(sizes.sum()) + 1, len(sizes), parameters[None]) if len(sizes) else 0.0
        weights = np.append(np.log(sizes - self._discount(parameters)), opening)
        return np.asarray(weights - np.logaddexp.reduce(weights))

    def _log_weights(self, items: int) -> Floats:
        """log V(items, k) by k, for a law whose kernels have no formula."""
        return np.zeros(0)

    def _most_blocks(self, items: int) -> int:
        """The most blocks that this many items can form."""
        return items

    def _check_reach(self, items: int, blocks: int) -> None:
        """Warn if a chain with this many blocks has reached the end of `_log_weights`."""

    def _pack(self, items: int) -> PackedLaw:
        packed = np.array([priors.pack(parameter) for parameter in self._parameters], dtype=float)
        return PackedLaw(self._kind, self.shared, packed, self._log_weights(items))

    def _learned(self) -> dict[str, int]:
        named = enumerate(zip(self._parameter_names, self._parameters, strict=False))
        return {name: which for which, (name, parameter) in named if isinstance(parameter, Prior)}

    def _fixed(self, rng: np.random.Generator) -> Law:
        drawn = {name: priors.draw(self._parameters[which], rng) for name, which in self._learned().items()}
        return cast(Law, dataclasses.replace(cast(Any, self), **drawn)) if drawn else self

    def _draw_each(self, size: int, rng: np.random.Generator) -> Floats:
        """Independent parameters from the prior, shape (size, 2); or one row, if none is learned."""
        drawn = [p.sample(size, seed=rng) if isinstance(p, Prior) else [p] for p in self._parameters]
        return np.column_stack(np.broadcast_arrays(*drawn))

    def _draw_parameters(self, features: int, rng: np.random.Generator) -> Floats:
        """Parameters from the prior, shape (features, 2), tied if they are shared."""
        drawn = [
            [priors.draw(p, rng) for p in self._parameters] for _ in range(1 if self.shared else features)
        ]
        return np.array(np.broadcast_to(drawn, (features, 2)), dtype=float)
