"""A model bound to its data: what the chain driver runs."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple

import numpy as np
import pandas as pd

from paintbox.inference.chains import Chains, DrawT
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Floats

_PLAIN_SWEEP = 1e6  # nanoseconds: a few dozen calls of NumPy


class Cost(NamedTuple):
    """Estimates from sizes alone, so that nothing decided by them depends on the clock."""

    sweep: float  # roughly, nanoseconds
    draw: float  # bytes
    effort: float = 1.0  # the share of the usual work that a default run is worth, where sweeps are cheap


def _never() -> bool:
    return False


class Budget(NamedTuple):
    """What a chain's search may spend. It should end soon after ``out_of_time()`` turns true."""

    out_of_time: Callable[[], bool] = _never
    patience: float = 0.0  # extra work, in the units of `Cost.sweep`, for as long as the state improves


class Sampler(ABC, Generic[DrawT]):
    """A model bound to its data. Chains share it, and may be sent a copy, so it holds nothing that changes.

    A *state* is all that a chain carries from sweep to sweep, and a *draw* is what is kept of one. To be saved,
    each is a dict of arrays, or a registered named tuple or dataclass of them.
    """

    _holds_the_gil: ClassVar[bool] = False  # if so, chains share the cores as processes

    @property
    @abstractmethod
    def items(self) -> "pd.Index[Any]":
        """The labels of what is partitioned, such as a table's rows."""

    @property
    @abstractmethod
    def trace_names(self) -> Sequence[str]:
        """The scalars on which convergence is judged, "log_joint" first. None may depend on labels."""

    @abstractmethod
    def parts(self) -> Mapping[str, Any]:
        """What a file needs, beside the model, for `Model.restore` to make this sampler with nothing guessed."""

    @abstractmethod
    def start(self, rng: np.random.Generator, budget: Budget) -> Any:
        """A chain's first state, found by any means."""

    @abstractmethod
    def partition(self, draw: DrawT) -> FeaturePartition:
        """A draw's partitions of the items."""

    def sweep(self, state: Any, rng: np.random.Generator) -> tuple[Any, Sequence[float], DrawT]:
        """Make exact moves from `state`, which is left as it is: the new state, its traces and its draw."""
        raise NotImplementedError(f"{type(self).__name__} must define sweep, or else advance.")

    def advance(
        self, state: Any, sweeps: int, first_kept: int, stride: int, rng: np.random.Generator
    ) -> tuple[Any, Floats, list[DrawT]]:
        """Make many sweeps: the last state, a row of traces for each sweep, and the draws that are kept.

        Sweeps `first_kept`, `first_kept + stride`, ... are kept. Two calls must equal one of their total length.
        Those before `first_kept` are warm-up if `stride` is 1, and only they may tune the moves.
        A sampler whose loop is compiled defines this in place of `sweep`.
        """
        traces, kept = np.empty((sweeps, len(self.trace_names))), []
        for number in range(sweeps):
            state, traces[number], draw = self.sweep(state, rng)
            if number >= first_kept and (number - first_kept) % stride == 0:
                kept.append(draw)
        return state, traces, kept

    def compile(self) -> None:
        """Make any kernels ready, before the clock of a time limit starts."""

    def cost(self, state: Any) -> Cost:
        """It sets the length of a default run, and how many draws are kept. By default a sweep is 1 ms."""
        return Cost(_PLAIN_SWEEP, len(pickle.dumps(state)))

    def structure_traces(self, chains: Chains[DrawT]) -> Mapping[str, Floats]:
        """More traces, each (chain, kept draw), that show whether the chains have found the same structure."""
        return {}

    def finding_errors(self, chains: Chains[DrawT]) -> Iterable[tuple[str, float, float]]:
        """For each answer that users read, the cheapest first: its name, its Monte Carlo error, and a limit on that.

        A fit is *settled* when every error is within its limit, and a default run may then end. With none, it is
        settled only when it has converged. There are at least two chains, of 20 kept draws each.
        """
        return ()


installed: dict[str, Sampler[Any]] = {}  # in a Dask worker: by token, for as long as a fit lasts
