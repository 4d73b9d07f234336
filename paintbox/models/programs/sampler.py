"""A program bound to its data, for the chain driver."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paintbox.inference.chains import Chains
from paintbox.inference.run import Chain
from paintbox.inference.sampler import Budget, Cost, Sampler
from paintbox.models.programs import traces
from paintbox.models.programs.arguments import as_argument, as_saved
from paintbox.models.programs.bound import Bound
from paintbox.models.programs.draws import Draw, blocks_of, draw_of, value_of
from paintbox.models.programs.moves.shifts import Shifts, shifted
from paintbox.models.programs.moves.sweep import sweep
from paintbox.models.programs.moves.walker import State, Strategy, Walker
from paintbox.models.programs.probe import choose_strategy, untuned
from paintbox.models.programs.search import first_state
from paintbox.models.programs.statements import GLOBAL, Outline, Statement
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Floats
from paintbox.storage.archive import require

_SWEEP_WORK = 300e3  # beside the runs and the offers, in the units of `Cost.sweep`
_MEASURED = frozenset([0, *(5 * 2**doubling for doubling in range(20))])  # sweeps of tuning


@dataclass(frozen=True, eq=False)
class ProgramSampler(Sampler[Draw]):
    """Its states are a walker's, with the count of sweeps "tuned", and the last one's "work" and "log_joint"."""

    bound: Bound
    strategy: Strategy
    index: "pd.Index[Any]"
    names: tuple[str, ...]
    _holds_the_gil = True

    @classmethod
    def probing(cls, bound: Bound, index: "pd.Index[Any] | None", itemwise: bool) -> "ProgramSampler":
        """Trial runs have a seed of their own, so that the moves depend on the program and its data alone."""
        rng = np.random.default_rng(0)
        bound, first = bound.outlined(rng)
        strategy = choose_strategy(bound, first, itemwise, rng)
        with np.errstate(all="ignore"):
            names = tuple(traces.scalar_traces(Walker(bound, strategy, untuned(first), rng)))
        items = bound.outline.partitions[0].shape[0] if bound.outline.partitions else 0
        return cls(
            bound,
            strategy,
            index if index is not None and len(index) == items else pd.RangeIndex(items),
            names,
        )

    @classmethod
    def restored(cls, name: str, parts: Mapping[str, Any], chains: Sequence[Chain[Draw]]) -> "ProgramSampler":
        outline = Outline(Statement(**fields) for fields in parts["statements"])
        arguments = {key: as_argument(value) for key, value in parts["data"].items()}
        for draw in (draw for chain in chains for draw in chain.kept):
            _check_draw(draw, outline)
        bound, strategy = Bound(name, None, arguments, outline), Strategy(**parts["strategy"])
        return cls(bound, strategy, parts["items"], tuple(parts["traces"]))

    @property
    def items(self) -> "pd.Index[Any]":
        return self.index

    @property
    def trace_names(self) -> Sequence[str]:
        return self.names

    def parts(self) -> Mapping[str, Any]:
        return {
            "data": {name: as_saved(value) for name, value in self.bound.arguments.items()},
            "items": self.index,
            "statements": [statement._asdict() for statement in self.bound.outline.statements],
            "strategy": self.strategy._asdict(),
            "traces": list(self.names),
        }

    def observing(self, observed: Mapping[str, Any]) -> "ProgramSampler":
        """With these in place of the data of some statements."""
        return replace(self, bound=replace(self.bound, observed=observed))

    def walker(self, state: State, rng: np.random.Generator, **options: float) -> Walker:
        return Walker(self.bound, self.strategy, state, rng, **options)

    def compile(self) -> None:
        self.bound.code()

    def start(self, rng: np.random.Generator, budget: Budget) -> State:
        state = first_state(self.bound, self.strategy, rng, budget) | {"tuned": 0}
        return self._swept(state, rng, tuning=True)[1]

    def advance(
        self, state: State, sweeps: int, first_kept: int, stride: int, rng: np.random.Generator
    ) -> tuple[State, Floats, list[Draw]]:
        rows, kept = np.empty((sweeps, len(self.names))), []
        for number in range(sweeps):
            walker, state = self._swept(state, rng, tuning=stride == 1 and number < first_kept)
            rows[number] = list(traces.scalar_traces(walker).values())
            if number >= first_kept and (number - first_kept) % stride == 0:
                kept.append(draw_of(walker, state))
        return state, rows, kept

    def _swept(self, state: State, rng: np.random.Generator, *, tuning: bool) -> tuple[Walker, State]:
        tuned = state["tuned"]
        walker = self.walker(state, rng, rate=2 / math.sqrt(tuned + 4) if tuning else 0.0)
        if tuning and tuned in _MEASURED and shifted(walker.outline):
            walker.information, walker.work = Shifts(walker).information(), 0.0
        sweep(walker)
        return walker, walker.state() | {
            "tuned": tuned + tuning,
            "work": walker.work,
            "log_joint": walker.log_joint(),
        }

    def cost(self, state: State) -> Cost:
        arrays = [array for seating in state["seatings"].values() for array in seating.values()]
        numbers = sum(scores.size for scores in state["scores"].values())
        return Cost(
            state["work"] + _SWEEP_WORK, sum(2 * array.size + 200 for array in arrays) + 16 * numbers + 500
        )

    def partition(self, draw: Draw) -> FeaturePartition:
        """The program's first."""
        for first in self.bound.outline.partitions:
            return FeaturePartition(value_of(draw, first), off=0 if first.binary else None)
        raise ValueError(
            f"Program {self.bound.name!r} has no m.partition. Read its values, as fit.draws[name]."
        )

    def structure_traces(self, chains: Chains[Draw]) -> Mapping[str, Floats]:
        return traces.structure_traces(chains, self.bound.outline, self.strategy)


def _check_draw(draw: Draw, outline: Outline) -> None:
    for partition in outline.partitions:
        blocks = blocks_of(draw, partition.name)
        require(
            blocks.ndim == 2 and blocks.shape[: len(partition.shape)] == partition.shape,
            "a draw is misshapen",
        )
        known = (blocks >= -partition.binary) & (blocks < len(draw[f"{partition.name}/scores"]))
        require(known.all(), "a draw has an item in no block")
    for one in outline.values:
        rows = () if one.owner == GLOBAL else (len(draw[f"{one.owner}/scores"]) + 1,)
        require(draw[one.name].shape == rows + one.shape + one.event, f"its {one.name!r} is misshapen")
