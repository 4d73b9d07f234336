"""How long a run is by default, and when it checks whether to end. Nothing here reads the clock."""

from dataclasses import replace
from typing import Any

from paintbox.inference.findings import FEWEST_DRAWS
from paintbox.inference.run import Plan, Run
from paintbox.inference.sampler import Cost

WORK_PER_CHAIN = 30e9  # in the units of `Cost.sweep`: about half a minute
SEARCH_WORK = 6e9  # the most that a search spends waiting for its state to stop improving
WARMUP_WORK = 0.5e9
FIRST_WORK = 1e9  # before the first check
MEMORY_FOR_DRAWS = 256e6  # bytes, over all chains
FIRST_CHECK = 200  # draws, at the latest
OVERTIME = 3  # times the allowance, for chains that nearly agree


def make_plan(
    cost: Cost, chains: int, warmup: int | None, draws: int | None, keep: int | None = None
) -> Plan:
    """Fill in what the user left out."""
    given = keep is not None
    if warmup is None:
        warmup = _clip(WARMUP_WORK / cost.sweep, 20, 200)
    if keep is None:  # thinning halves the draws, so a budget of 50 keeps 25 at least
        keep = _clip(MEMORY_FOR_DRAWS / (chains * cost.draw), 50, 1_000 if draws is None else 10**9)
    first_check = _clip(FIRST_WORK / cost.sweep, FEWEST_DRAWS, FIRST_CHECK)
    return Plan(warmup, _allowance(cost) if draws is None else draws, draws is None, keep, first_check, given)


def extended(run: Run[Any], cost: Cost, draws: int | None) -> Run[Any]:
    """The run to resume: for `draws` more; else what is left of its plan; else a new allowance of work."""
    plan = run.plan
    if draws is not None or run.draws >= plan.draws:
        more = _allowance(cost) if draws is None else draws
        plan = replace(plan, draws=run.draws + more, until_converged=draws is None)
    return replace(run, plan=plan, resumed_at=run.draws)


def next_stop(run: Run[Any], drawn: int) -> int:
    """The first count of draws after `drawn` at which all chains wait for each other."""
    plan, stop = run.plan, run.plan.first_check
    if not plan.until_converged:
        return plan.draws
    while stop <= drawn:
        stop += stop // 2
    return min(stop, plan.draws if drawn < plan.draws else end_of_overtime(run))


def end_of_overtime(run: Run[Any]) -> int:
    return run.resumed_at + OVERTIME * (run.plan.draws - run.resumed_at)


def _allowance(cost: Cost) -> int:
    return _clip(cost.effort * min(WORK_PER_CHAIN / cost.sweep, 50_000), FIRST_CHECK, 50_000)


def _clip(value: float, low: int, high: int) -> int:
    return int(min(max(value, low), high))
