"""Whether to trust the fit: in one line for the top of the page, and in tables for its end."""

import math
from typing import Any, NamedTuple

from paintbox.core.fit import Fit
from paintbox.core.summaries.wording import counted, plain
from paintbox.inference.diagnostics import SOUND
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.plots import fit_details
from paintbox.segments.choosing import STABLE

_TRACES = 8
_FINDINGS = {
    "segments": "which rows are in which segment",
    "other views' segments": "the same, for other ways to group the rows",
    "shares": "the segments' shares of the rows",
    "dependence": "which columns share a view",
}


class Verdict(NamedTuple):
    sound: bool
    lead: str
    reason: str


def verdict(fit: Fit[Any]) -> Verdict:
    diagnostics = fit.diagnostics()
    if fit.method == "variational":
        lead = f"This fit is approximate{'' if diagnostics.converged else ', and has not converged'}:"
        return Verdict(False, lead, "the method is surer of its answer than the data warrant.")
    # The diagnostics judge the segments that the gaps give, and not those that were chosen.
    stability = fit_details.chosen_stability(fit)
    if stability < STABLE:
        reason = "separate runs of the analysis draw their borders in different places."
        return Verdict(False, "Treat these segments as provisional:", reason)
    if diagnostics.settled:
        return Verdict(True, "The findings are settled:", "separate runs of the analysis agree on them.")
    if fit_details.same_segments(fit) or stability >= STABLE:
        reason = "separate runs of the analysis agree on the main finding, but not yet on the rest."
        return Verdict(False, "Treat the finer points as provisional:", reason)
    reason = "separate runs of the analysis have not been shown to agree."
    return Verdict(False, "Treat this as provisional:", reason)


def of_chains(fit: Fit[Any]) -> dict[str, Any]:
    diagnostics, (chains, draws) = fit.diagnostics(), next(iter(fit.draws.traces.values())).shape
    table, stability = diagnostics.table, fit_details.chosen_stability(fit)
    worst = table.assign(sound=table["status"].isin(SOUND))
    worst = worst.sort_values(["sound", "r_hat"], ascending=[True, False]).head(_TRACES)
    meanings = _FINDINGS if isinstance(fit, CrossCatFit) else {}
    findings = [
        (
            f"{finding}: {meanings[finding]}" if finding in meanings else plain(str(finding)),
            _figure(error, ".3f"),
            f"{limit:g}",
            "yes" if settled else "no",
        )
        for finding, error, limit, settled in diagnostics.findings[["error", "limit", "settled"]].itertuples()
    ]
    return {
        "run": f"{counted(chains, 'chain')} of {counted(draws, 'draw')}",
        "advice": plain(diagnostics.advice),
        "segments": fit_details.on_segments(fit),
        "stability": "" if math.isnan(stability) else f"{stability:.2f}",
        "findings": findings,
        "rows": [
            (plain(str(trace)), _figure(r_hat, ".3f"), _figure(ess, ",.0f"), status)
            for trace, r_hat, ess, status in worst[["r_hat", "ess_bulk", "status"]].itertuples()
        ],
        "count": len(table),
    }


def of_restarts(fit: Fit[Any]) -> dict[str, Any]:
    diagnostics = fit.diagnostics()
    best = diagnostics.table.nlargest(_TRACES, "bound")[["bound", "views", "agreement", "status"]]
    rows = [
        (restart, f"{bound:,.1f}", views, f"{agreement:.2f}", status)
        for restart, bound, views, agreement, status in best.itertuples()
    ]
    return {"advice": diagnostics.advice, "rows": rows}


def _figure(value: float, style: str) -> str:
    return "–" if math.isnan(value) else "huge" if value > 1e6 else format(value, style)
