"""What a variational fit keeps of its restarts, and its verdict on them."""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.summaries.wording import counted
from paintbox.inference.diagnostics import Diagnostics
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.samplers.arrays import Floats
from paintbox.storage.archive import require
from paintbox.storage.registry import register

AGREEMENT = 0.9
TRACES = ("n_views", "n_clusters", "cluster_entropy")
_UNSETTLED = {
    "round limit": "The bound was still rising at the limit on rounds: use method='gibbs'.",
    "time limit": "The bound was still rising at the time limit: raise time_limit=.",
    "interrupted": "The bound was still rising when the fit was interrupted: fit again.",
}


@dataclass(frozen=True)
class Restart:
    bounds: Floats  # at the start, and after each round
    status: str  # "settled", or why not
    views: int
    clusters: int  # in the view that has most
    agreement: float  # with the restart of the highest bound
    truncated: tuple[str, ...]  # the options whose limits it reached


register(Restart, tag="crosscat.restart")


@dataclass(frozen=True, eq=False)
class Approximation(CrossCatSampler):
    """In the sampler's place in a variational fit, whose run is one chain of independent draws."""

    restarts: tuple[Restart, ...]

    @property
    def trace_names(self) -> list[str]:
        return list(TRACES)

    def parts(self) -> dict[str, Any]:
        return super().parts() | {"restarts": self.restarts}

    @classmethod
    def of(cls, sampler: CrossCatSampler, restarts: tuple[Restart, ...]) -> "Approximation":
        require(bool(restarts) and all(map(_is_sound, restarts)), "its restarts are impossible")
        parts = sampler.table, sampler.row_law, sampler.column_law, sampler.grouping, sampler.beginning
        return cls(*parts, restarts)


def _is_sound(restart: object) -> bool:
    return (
        isinstance(restart, Restart)
        and restart.bounds.ndim == 1
        and restart.bounds.size > 0
        and restart.status in ("settled", *_UNSETTLED)
        and set(restart.truncated) <= {"max_views", "max_clusters"}
    )


class RestartDiagnostics(Diagnostics):
    """Diagnostics of a variational fit: `table` has a row for each restart."""

    def _repr_html_(self) -> str:
        return f"<div><p>{html.escape(self.advice)}</p>{self._excerpt()[0].to_html(escape=True)}</div>"

    def _excerpt(self, limit: int = 12) -> tuple[pd.DataFrame, str]:
        hidden = len(self.table) - limit
        shown = self.table.nlargest(limit, "bound").round({"bound": 1, "agreement": 3})
        return shown, f"{hidden} more in .table" if hidden > 0 else ""


def judge(restarts: tuple[Restart, ...]) -> Diagnostics:
    """Converged means that the highest bound settled inside the truncation, and that it was found twice."""
    table = pd.DataFrame(
        [
            (one.bounds[-1], len(one.bounds) - 1, one.views, one.clusters, one.agreement, one.status)
            for one in restarts
        ],
        pd.RangeIndex(len(restarts), name="restart"),
        ["bound", "rounds", "views", "most_clusters", "agreement", "status"],
    )
    best = restarts[int(np.argmax(table["bound"]))]
    agreeing = sum(one.agreement >= AGREEMENT for one in restarts)
    doubts = [] if best.status == "settled" else [_UNSETTLED[best.status]]
    for option in best.truncated:
        count = counted(best.views, "view") if option == "max_views" else counted(best.clusters, "cluster")
        doubts.append(f"The truncation at {count} was reached, so there may be more: raise {option}=.")
    if len(restarts) == 1:
        doubts.append("One restart cannot be checked against another: use restarts=4, or at least 2.")
    elif agreeing == 1:
        doubts.append(
            f"Only one of {len(restarts)} restarts found these clusters, so better ones may exist: raise"
            " restarts=, or use method='gibbs'."
        )
    found = f"The bound converged, and {agreeing} of {len(restarts)} restarts found these clusters."
    caveat = "Mean field understates uncertainty, and no Markov chain was run."
    verdict = ["Approximate, and not converged.", *doubts] if doubts else ["Approximate.", found]
    return RestartDiagnostics(not doubts, table, " ".join([*verdict, caveat]))
