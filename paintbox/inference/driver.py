"""Run chains side by side, in steps short enough for a progress bar, a time limit and Ctrl-C."""

import copy
import math
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, Generic, Self

import numpy as np

from paintbox.inference.chains import DrawT, Ending
from paintbox.inference.diagnostics import diagnose, load_arviz
from paintbox.inference.findings import findings_of
from paintbox.inference.memory import Footprint, check_memory
from paintbox.inference.planning import FIRST_CHECK, SEARCH_WORK, extended, make_plan, next_stop
from paintbox.inference.progress import compile_notice, progress_bar
from paintbox.inference.python_workers import PythonWorkers
from paintbox.inference.run import Chain, Run, Step, take_step
from paintbox.inference.sampler import Budget, Cost, Sampler
from paintbox.inference.stopping import Awaited, decide
from paintbox.inference.workers import RemoteWorkers, Workers, is_dask_client, is_remote
from paintbox.options import check_count
from paintbox.partitions.laws.batches import cores
from paintbox.priors import check_number

Save = Callable[[Run[Any]], None]

RUN_SO_FAR = "_paintbox_run"  # the attribute under which an exception carries the run that it ended
SEARCH_SHARE = 0.6  # of a time limit
STEP_SECONDS = 0.1
REMOTE_STEP_SECONDS = 1.0  # a state travels both ways with each step
SAVE_SECONDS = 20.0
SAVE_SPACING = 20.0  # the time between saves, as a multiple of the time that one takes, at least


@dataclass(frozen=True)
class Execution:
    """How a run is carried out. These options can cut it short, and otherwise never change its draws."""

    workers: int | None = None
    time_limit: float | None = None
    progress: bool | None = None
    executor: Any = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            check_count("workers", self.workers)
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit)
        if self.progress not in (None, True, False):
            raise TypeError(f"progress must be True, False or None, not {self.progress!r}.")
        if self.executor is not None:
            if not (isinstance(self.executor, Executor) or is_dask_client(self.executor)):
                raise TypeError(
                    f"executor must be a concurrent.futures executor or a Dask client, not {self.executor!r}."
                )
            if self.workers is not None:
                raise ValueError("An executor has its own workers. Leave out workers=.")

    def threads(self, chains: int) -> int:
        """How many chains run at once in this process."""
        if is_remote(self.executor):
            return 0
        return min(self.workers or getattr(self.executor, "_max_workers", 0) or cores(), chains)

    def spare_threads(self, chains: int) -> int:
        """How many more help with their sweeps, unless there is an executor."""
        return max((self.workers or cores()) - chains, 0)


def check_room(
    footprint: Footprint, execution: Execution, *, chains: int, draws: int | None, keep: int | None
) -> None:
    """Refuse a run for which there is no memory. Draws that it may never reach are not counted."""
    keep = make_plan(Cost(1.0, max(footprint.draw, 1.0)), chains, 0, draws, keep).keep
    if draws is None or execution.time_limit is not None:
        draws = min(draws or FIRST_CHECK, FIRST_CHECK)
    check_memory(footprint, chains=chains, running=execution.threads(chains), draws=draws, keep=keep)


def chain_generators(rng: np.random.Generator, chains: int) -> list[np.random.Generator]:
    return [np.random.default_rng(seed) for seed in rng.integers(2**63, size=(chains, 2))]


def sample(
    sampler: Sampler[DrawT],
    execution: Execution,
    *,
    chains: int,
    warmup: int | None,
    draws: int | None,
    rng: np.random.Generator,
    keep: int | None = None,
    save: Save | None = None,
) -> Run[DrawT]:
    """Start new chains, warm them up and draw. `save` is given the run now and then, and at the end."""
    with _Driver(sampler, execution, chains, save) as driver:
        members = driver.start(chain_generators(rng, chains), SEARCH_WORK if warmup is None else 0.0)
        plan = make_plan(mean_cost(sampler, members), chains, warmup, draws, keep)
        driver.run = Run(plan, tuple(sampler.trace_names), members)
        del members  # each first state can be as large as the data
        return driver.finish()


def resume(
    sampler: Sampler[DrawT],
    run: Run[DrawT],
    execution: Execution,
    *,
    draws: int | None,
    save: Save | None = None,
) -> Run[DrawT]:
    """Continue a run, which is left as it was."""
    chains, cost = len(run.members), mean_cost(sampler, run.members)
    cut_short = draws is None and not run.finished
    if not cut_short:
        run = extended(run, cost, draws)
    plan = run.plan
    check_room(
        Footprint(draw=cost.draw, traces=len(run.trace_names)),
        execution,
        chains=chains,
        draws=None if plan.until_converged else max(1, plan.draws - run.draws),
        keep=max(1, plan.keep - len(run.members[0].kept)),
    )
    with _Driver(sampler, execution, chains, save) as driver:
        driver.run = replace(run, ending=None)
        return driver.finish(check_again=cut_short)


def mean_cost(sampler: Sampler[DrawT], members: tuple[Chain[DrawT], ...]) -> Cost:
    return Cost(*np.mean([sampler.cost(chain.state) for chain in members], axis=0))


def _timed_step(*arguments: Any) -> tuple[Step[Any], float]:
    started = time.perf_counter()
    return take_step(*arguments), time.perf_counter() - started


def _search(sampler: Sampler[DrawT], rng: np.random.Generator, budget: Budget) -> Chain[DrawT]:
    """Like a step, it changes no argument."""
    rng = copy.deepcopy(rng)
    return Chain(sampler.start(rng, budget), rng)


class _Driver(Generic[DrawT]):
    run: Run[DrawT]

    def __init__(self, sampler: Sampler[DrawT], execution: Execution, chains: int, save: Save | None) -> None:
        with compile_notice(execution.progress):
            sampler.compile()
        if execution.time_limit is not None:
            load_arviz()  # before the clock starts, since it takes seconds
        self.sampler, self.save, self.save_due = sampler, save, -math.inf
        self.began, self.time_limit = time.monotonic(), execution.time_limit or math.inf
        self.deadline = self.began + self.time_limit
        self.at_once = execution.threads(chains) or chains
        self.workers: Workers
        self.step_seconds = STEP_SECONDS
        if is_remote(execution.executor):
            self.workers, self.step_seconds = (
                RemoteWorkers(sampler, execution.executor, self.deadline),
                REMOTE_STEP_SECONDS,
            )
        elif sampler._holds_the_gil and execution.executor is None:
            self.workers = PythonWorkers(sampler, execution.threads(chains))
        else:
            threads, spare = execution.threads(chains), execution.spare_threads(chains)
            self.workers = Workers(sampler, execution.executor, threads, spare)
        self.bar = progress_bar(execution.progress)
        self.step_sweeps = 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception):
            vars(error)[RUN_SO_FAR] = getattr(self, "run", None)  # there is none during the search
        self.workers.close()
        self.bar.close()

    def start(self, rngs: list[np.random.Generator], patience: float) -> tuple[Chain[DrawT], ...]:
        for number, rng in enumerate(rngs):
            # Searches take turns, and each gets its part of the time, so that some is left for the draws.
            turn = (number // self.at_once + 1) / math.ceil(len(rngs) / self.at_once)
            out_of_time = self.workers.out_of_time(self.began + SEARCH_SHARE * turn * self.time_limit)
            self.workers.submit(number, _search, rng, Budget(out_of_time, patience))
        found: dict[int, Chain[DrawT]] = {}
        while self.workers.busy:
            found |= self.workers.collect(STEP_SECONDS)
            self.bar.refresh()
        return tuple(found[number] for number in range(len(rngs)))

    def finish(self, *, check_again: bool = False) -> Run[DrawT]:
        """With `check_again`, the run may have been cut between reaching a stop and checking there."""
        try:
            ending = self._draw_until_ended(self.run.draws - check_again)
            self.run = self.run.ended(ending)
        except KeyboardInterrupt:
            if self.run.draws == 0:
                raise
            self.run = replace(self.run, ending="interrupted")
        finally:  # also when the executor breaks
            self.workers.abandon()
            self._save()
        return self.run

    def _save(self) -> None:
        if self.save is not None:
            started = time.monotonic()
            self.save(self.run)
            now = time.monotonic()
            self.save_due = now + max(SAVE_SECONDS, SAVE_SPACING * (now - started))

    def _draw_until_ended(self, checked: int) -> Ending:
        plan = self.run.plan
        while True:
            if not self._reach(plan.warmup + next_stop(self.run, checked), self.deadline):
                if self.run.draws == 0:
                    self._cut_warmup()
                return "time limit"
            if not plan.until_converged:
                return "requested draws"
            self.bar.set_description("checking")
            chains, cost = self.run.chains, mean_cost(self.sampler, self.run.members)
            traces = diagnose(chains, self.sampler.structure_traces(chains))
            decision = decide(self.run, cost, traces, findings_of(self.sampler, chains))
            if not isinstance(decision, Awaited):
                return decision
            self.bar.set_postfix_str(f"awaiting {decision.what}")
            checked = self.run.draws

    def _cut_warmup(self) -> None:
        """End warm-up here, so that there is a draw to return. What is saved keeps its whole warm-up."""
        self._save()
        self.save, plan = None, self.run.plan
        reached = min(plan.warmup, max(chain.sweeps for chain in self.run.members))
        self.run = replace(self.run, plan=replace(plan, warmup=reached))
        self._reach(reached + 1, math.inf)

    def _reach(self, target: int, deadline: float) -> bool:
        """Bring every chain to `target` sweeps, in turns; return whether that was done in time."""
        plan, members = self.run.plan, list(self.run.members)
        self.bar.total = target * len(members)
        while any(chain.sweeps < target for chain in members):
            if time.monotonic() > deadline:
                self.workers.abandon()
                return False
            busy = self.workers.busy
            for number, chain in enumerate(members):
                if chain.sweeps < target and number not in busy:
                    sweeps = min(self.step_sweeps, target - chain.sweeps)
                    self.workers.submit(
                        number, _timed_step, chain.state, chain.rng, chain.sweeps, sweeps, plan
                    )
            if time.monotonic() >= self.save_due:
                self._save()
            for number, (step, seconds) in self.workers.collect(STEP_SECONDS).items():
                members[number] = members[number].extended(step, plan)
                self.step_sweeps = max(
                    1, min(int(len(step.traces) * self.step_seconds / seconds), 4 * self.step_sweeps)
                )
            self.run = replace(self.run, members=tuple(members))
            self.bar.set_description("sampling" if self.run.draws else "warming up", refresh=False)
            self.bar.update(sum(chain.sweeps for chain in members) - self.bar.n)
        return True
