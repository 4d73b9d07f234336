"""Whether a run that was given no number of draws ends at a check. It depends on the draws so far alone.

A Monte Carlo error falls with the root of the draws, and an effective sample size grows in proportion to them. So
each check foresees how many draws would do, if the chains went on mixing as they have.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from paintbox.inference.chains import Ending
from paintbox.inference.diagnostics import ESS_PER_CHAIN, FAILURES, SCALAR_R_HAT, STRUCTURE_R_HAT, Diagnostics
from paintbox.inference.findings import Finding
from paintbox.inference.planning import FIRST_CHECK, end_of_overtime
from paintbox.inference.run import Run
from paintbox.inference.sampler import Cost

NEARLY_AGREED = 1.05  # the R-hat up to which chains need only more draws, and get overtime
SPARE_WORK = 1e9  # a chain, in the units of `Cost.sweep`: convergence within this is waited for in any case
_FAIR_TRIAL = 1 / 8  # of the allowance, before a run may be given up
_BENEFIT_OF_DOUBT = 2  # for traces, whose effective sample size errs low until the chains meet
_CONSOLATION = 1 / 4  # of the allowance, for the other findings once one is out of reach


class Awaited(NamedTuple):
    what: str
    draws: float  # a chain, in all


def decide(run: Run[Any], cost: Cost, traces: Diagnostics, findings: Iterable[Finding]) -> Ending | Awaited:
    """`traces` is the verdict on them alone. Findings cost more, so only as many are taken as are needed."""
    within = run.draws < run.plan.draws
    if traces.converged:
        return _hopeful(run, findings)[0] or "converged"
    slowest, r_hat = _slowest_trace(run, traces)
    if within and slowest.draws * cost.sweep <= SPARE_WORK:
        return slowest
    if not run.resumed_at:  # whoever resumes a run that ended early wants more than that
        awaited, settled = _hopeful(run, findings)
        if awaited:
            return awaited
        if settled and all(settled):
            return "settled"
        if within and _given_up(
            run, slowest, run.plan.draws if settled else _BENEFIT_OF_DOUBT * end_of_overtime(run)
        ):
            return "stalled"
    return (
        slowest if within or (r_hat <= NEARLY_AGREED and run.draws < end_of_overtime(run)) else "work limit"
    )


def _hopeful(run: Run[Any], findings: Iterable[Finding]) -> tuple[Awaited | None, list[bool]]:
    """The first finding that may yet settle within the allowance, and whether each before it has."""
    settled: list[bool] = []
    for finding in findings:
        if not finding.settled and run.draws < run.plan.draws:
            awaited = Awaited(str(finding), run.draws * (finding.error / finding.limit) ** 2)
            if not _given_up(run, awaited, run.plan.draws * (1 if all(settled) else _CONSOLATION)):
                return awaited, settled
        settled.append(finding.settled)
    return None, settled


def _slowest_trace(run: Run[Any], traces: Diagnostics) -> tuple[Awaited, float]:
    """The failing trace that needs most draws, and the highest R-hat of any. R-hat less one falls as 1 / draws."""
    failing = traces.table[traces.table["status"].isin(FAILURES)]
    if failing.empty:  # one chain, or nothing moves: no check can pass or improve, so the allowance decides
        return Awaited("the limit on work", run.plan.draws), math.inf
    scalar, r_hat = failing.index.isin(run.trace_names), failing["r_hat"].fillna(math.inf)
    by_size = (ESS_PER_CHAIN * len(run.members) / failing["ess_bulk"]).where(scalar, 1.0)
    by_r_hat = (r_hat - 1) / (scalar * (SCALAR_R_HAT - 1) + ~scalar * (STRUCTURE_R_HAT - 1))
    # Among chains that are far apart, R-hat says how far and not how slow.
    times = by_size.fillna(ESS_PER_CHAIN).clip(lower=by_r_hat.clip(upper=ESS_PER_CHAIN))
    at = int(times.argmax())
    what = (
        f"{failing.index[at]} (R-hat {r_hat.iloc[at]:.2f}, ESS {failing['ess_bulk'].fillna(0).iloc[at]:.0f})"
    )
    return Awaited(what, run.draws * float(times.iloc[at])), float(r_hat.max())


def _given_up(run: Run[Any], awaited: Awaited, most: float) -> bool:
    fair = run.draws >= max(_FAIR_TRIAL * run.plan.draws, FIRST_CHECK)
    return fair and awaited.draws > most and not _climbing(run)


def _climbing(run: Run[Any]) -> bool:
    """Whether the log joint's last third is clearly above its middle third, so that the past is no guide."""
    heights, third = run.chains.traces[run.trace_names[0]], max(1, run.draws // 3)
    middle, last = heights[:, -2 * third : -third], heights[:, -third:]
    return bool(last.mean() - middle.mean() > last.std(axis=1).mean())
