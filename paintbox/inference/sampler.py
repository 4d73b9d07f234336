"""What the driver needs of a model's sampler."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from paintbox.inference.chains import Chains, DrawT
from paintbox.samplers.arrays import Floats


class Cost(NamedTuple):
    """Estimates from sizes alone, so that nothing decided by them depends on the clock."""

    sweep: float  # roughly, nanoseconds
    draw: float  # bytes
    effort: float = 1.0  # the share of the usual work that a default run is worth, where sweeps are cheap


class Sampler(Protocol[DrawT]):
    """A model bound to its data. Chains share it, so it holds nothing that changes."""

    @property
    def trace_names(self) -> Sequence[str]: ...

    def compile(self) -> None:
        """Make the kernels ready."""

    def start(self, rng: np.random.Generator, hurry: Callable[[], bool], patience: float) -> Any:
        """A chain's first state, found by any means, and as soon as possible once `hurry` says so.

        `patience` is the extra work, in the units of `Cost.sweep`, that may be spent while the state improves.
        """

    def advance(
        self, state: Any, sweeps: int, first_kept: int, stride: int, rng: np.random.Generator
    ) -> tuple[Any, Floats, list[DrawT]]:
        """Make exact sweeps from a copy of `state`: the new state, a trace row per sweep, and the kept draws.

        Sweeps `first_kept`, `first_kept + stride`, ... are kept. Two calls must equal one of their total length.
        """

    def cost(self, state: Any) -> Cost: ...

    def structure_traces(self, chains: Chains[DrawT]) -> Mapping[str, Floats]:
        """Traces, each (chain, draw), that show whether the chains have found the same structure."""
