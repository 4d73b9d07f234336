"""Run chains side by side, in steps short enough for a progress bar, a time limit and Ctrl-C."""

import math
import os
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from paintbox.inference.chains import Ending
from paintbox.inference.diagnostics import diagnose
from paintbox.inference.planning import SEARCH_WORK, extend_plan, make_plan, next_stop
from paintbox.inference.progress import compile_notice, progress_bar
from paintbox.inference.run import Chain, Run, Step, take_step
from paintbox.inference.sampler import Cost, Sampler
from paintbox.options import check_count
from paintbox.priors import check_number

DrawT = TypeVar("DrawT")

STEP_SECONDS = 0.1


@dataclass(frozen=True)
class Execution:
    """How a run is carried out. These options can cut it short, and otherwise never change its draws."""

    workers: int | None = None
    time_limit: float | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            check_count("workers", self.workers)
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit)
        if self.progress not in (None, True, False):
            raise TypeError(f"progress must be True, False or None, not {self.progress!r}.")


def sample(
    sampler: Sampler[DrawT],
    execution: Execution,
    *,
    chains: int,
    warmup: int | None,
    draws: int | None,
    rng: np.random.Generator,
) -> Run[DrawT]:
    """Start new chains, warm them up and draw."""
    with _Driver(sampler, execution, chains) as driver:
        rngs = [np.random.default_rng(seed) for seed in rng.integers(2**63, size=(chains, 2))]
        members = driver.start(rngs, SEARCH_WORK if warmup is None else 0.0)
        plan = make_plan(_mean_cost(sampler, members), chains, warmup, draws)
        return driver.finish(Run(plan, tuple(sampler.trace_names), members))


def resume(
    sampler: Sampler[DrawT], run: Run[DrawT], execution: Execution, *, draws: int | None
) -> Run[DrawT]:
    """Continue a run, which is left as it was."""
    plan = extend_plan(run.plan, _mean_cost(sampler, run.members), run.draws, draws)
    with _Driver(sampler, execution, len(run.members)) as driver:
        return driver.finish(replace(run, plan=plan, ending=None))


def _mean_cost(sampler: Sampler[DrawT], members: tuple[Chain[DrawT], ...]) -> Cost:
    return Cost(*np.mean([sampler.cost(chain.state) for chain in members], axis=0))


def _timed_step(*arguments: Any) -> tuple[Step[Any], float]:
    started = time.perf_counter()
    return take_step(*arguments), time.perf_counter() - started


class _Driver(Generic[DrawT]):
    run: Run[DrawT]

    def __init__(self, sampler: Sampler[DrawT], execution: Execution, chains: int) -> None:
        with compile_notice(execution.progress):
            sampler.compile()
        self.sampler = sampler
        self.deadline = time.monotonic() + (execution.time_limit or math.inf)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.pool = ThreadPoolExecutor(min(execution.workers or cores, chains), "paintbox")
        self.bar = progress_bar(execution.progress)
        self.over = threading.Event()
        self.step_sweeps = 1

    def __enter__(self) -> "_Driver[DrawT]":
        return self

    def __exit__(self, *_: object) -> None:
        self.over.set()
        self.pool.shutdown(wait=False, cancel_futures=True)  # steps change nothing, so none needs waiting for
        self.bar.close()

    def start(self, rngs: list[np.random.Generator], patience: float) -> tuple[Chain[DrawT], ...]:
        def hurry() -> bool:
            return self.over.is_set() or time.monotonic() > self.deadline

        futures = [self.pool.submit(self.sampler.start, rng, hurry, patience) for rng in rngs]
        while wait(futures, timeout=STEP_SECONDS).not_done:
            self.bar.refresh()
        return tuple(Chain(future.result(), rng) for future, rng in zip(futures, rngs, strict=True))

    def finish(self, run: Run[DrawT]) -> Run[DrawT]:
        self.run = run
        try:
            ending = self._draw_until_ended()
        except KeyboardInterrupt:
            if self.run.draws == 0:
                raise
            ending = "interrupted"
        return replace(self.run, ending=ending)

    def _draw_until_ended(self) -> Ending:
        plan = self.run.plan
        while True:
            if not self._reach(plan.warmup + next_stop(plan, self.run.draws), self.deadline):
                if (
                    self.run.draws == 0
                ):  # out of time in warm-up: end it here, so that there is a draw to return
                    reached = min(plan.warmup, max(chain.sweeps for chain in self.run.members))
                    self.run = replace(self.run, plan=replace(plan, warmup=reached))
                    self._reach(reached + 1, math.inf)
                return "time limit"
            if not plan.until_converged:
                return "requested draws"
            self.bar.set_description("checking")
            if diagnose(self.run.chains, self.sampler.structure_traces(self.run.chains)).converged:
                return "converged"
            if self.run.draws >= plan.draws:
                return "work limit"

    def _reach(self, target: int, deadline: float) -> bool:
        """Bring every chain to `target` sweeps, in turns; return whether that was done in time."""
        plan, members = self.run.plan, list(self.run.members)
        self.bar.total = target * len(members)
        pending: dict[Future[tuple[Step[DrawT], float]], int] = {}
        while True:
            for number, chain in enumerate(members):
                if chain.sweeps < target and number not in pending.values():
                    sweeps = min(self.step_sweeps, target - chain.sweeps)
                    arguments = (self.sampler, chain.state, chain.rng, chain.sweeps, sweeps, plan)
                    pending[self.pool.submit(_timed_step, *arguments)] = number
            if not pending:
                return True
            if time.monotonic() > deadline:
                for future in pending:
                    future.cancel()
                return False
            for future in wait(pending, timeout=STEP_SECONDS, return_when=FIRST_COMPLETED).done:
                number, (step, seconds) = pending.pop(future), future.result()
                members[number] = members[number].extended(step, plan)
                self.step_sweeps = max(
                    1, min(int(len(step.traces) * STEP_SECONDS / seconds), 4 * self.step_sweeps)
                )
            self.run = replace(self.run, members=tuple(members))
            self.bar.set_description("sampling" if self.run.draws else "warming up", refresh=False)
            self.bar.update(sum(chain.sweeps for chain in members) - self.bar.n)
