"""The whole record of a run: enough to present its draws, and to continue it as if it had never stopped."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic

import numpy as np

from paintbox.inference.chains import Chains, DrawT, Ending
from paintbox.inference.sampler import Sampler
from paintbox.samplers.arrays import Floats


@dataclass(frozen=True)
class Plan:
    """How long to run and what to keep, all as counts of sweeps."""

    warmup: int
    draws: int  # where to stop at the latest
    until_converged: bool
    keep: int  # the most draws per chain whose whole state is kept
    first_check: int = 200
    keep_given: bool = False  # whether `keep` is the user's, and so outlasts this run

    def stride(self, draws: int) -> int:
        """The least power of two that thins this many draws to the budget."""
        return 1 << max(0, -(-draws // self.keep) - 1).bit_length()


@dataclass(frozen=True)
class Chain(Generic[DrawT]):
    """One chain so far. Draw number `i * plan.stride(draws)` is `kept[i]`."""

    state: Any
    rng: np.random.Generator
    sweeps: int = 0  # warm-up included
    traces: tuple[Floats, ...] = ()  # blocks of rows, a row per draw
    kept: tuple[DrawT, ...] = ()

    def draws(self, plan: Plan) -> int:
        return max(0, self.sweeps - plan.warmup)

    def extended(self, step: "Step[DrawT]", plan: Plan) -> "Chain[DrawT]":
        """This chain after a step that `take_step` made from it."""
        longer = replace(self, state=step.state, rng=step.rng, sweeps=self.sweeps + len(step.traces))
        before, after = self.draws(plan), longer.draws(plan)
        if after == before:
            return longer
        kept = (self.kept + tuple(step.kept))[:: plan.stride(after) // plan.stride(before)]
        return replace(longer, traces=(*self.traces, step.traces[before - after :]), kept=kept)


@dataclass(frozen=True)
class Step(Generic[DrawT]):
    state: Any
    rng: np.random.Generator
    traces: Floats
    kept: list[DrawT]


def take_step(
    sampler: Sampler[DrawT], state: Any, rng: np.random.Generator, done: int, sweeps: int, plan: Plan
) -> Step[DrawT]:
    """Advance a chain that has made `done` sweeps. It changes no argument, so it may be lost or repeated."""
    rng = copy.deepcopy(rng)
    drawn = done - plan.warmup
    stride = plan.stride(drawn)
    state, traces, kept = sampler.advance(
        state, sweeps, -drawn % stride if drawn > 0 else -drawn, stride, rng
    )
    return Step(state, rng, traces, kept)


@dataclass(frozen=True)
class Run(Generic[DrawT]):
    """Chains that were cut short may differ in length; `chains` shows what all have reached."""

    plan: Plan
    trace_names: tuple[str, ...]
    members: tuple[Chain[DrawT], ...]
    ending: Ending | None = None
    resumed_at: int = 0  # the draws made under earlier plans

    @property
    def draws(self) -> int:
        return min(chain.draws(self.plan) for chain in self.members)

    @property
    def finished(self) -> bool:
        """Whether it ended by its plan, and was not cut short."""
        return self.ending not in (None, "time limit", "interrupted")

    def ended(self, ending: Ending) -> "Run[DrawT]":
        """This run, with the answers that its last check worked out."""
        run = replace(self, ending=ending)
        if "chains" in vars(self):
            run.chains.answers.update(self.chains.answers)
        return run

    @cached_property
    def chains(self) -> Chains[DrawT]:
        draws, plan = self.draws, self.plan
        stride = max(plan.stride(chain.draws(plan)) for chain in self.members)
        rows = np.stack([np.concatenate(chain.traces)[:draws] for chain in self.members])
        kept = [
            list(chain.kept[:: stride // plan.stride(chain.draws(plan))][: -(-draws // stride)])
            for chain in self.members
        ]
        traces = {name: rows[:, :, i] for i, name in enumerate(self.trace_names)}
        return Chains(traces, kept, stride, plan.warmup, self.ending)
