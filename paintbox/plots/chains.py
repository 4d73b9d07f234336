"""Whether a fit's chains, or its restarts, agree."""

import re
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from paintbox.core.fit import Fit
from paintbox.models.crosscat.variational.result import VariationalFit
from paintbox.partitions.labels import evenly_spaced
from paintbox.plots import lettering
from paintbox.plots.fonts import lettered
from paintbox.plots.lettering import SMALL
from paintbox.plots.style import colours

_TRACES = 6
_POINTS = 600  # of a chain


@lettered
def traces(fit: Fit[Any], *, figure: Figure | None = None) -> Figure:
    """Draw up to six scalar traces, a line for each chain, with each trace's R-hat and status.

    Chains that agree overlap in one level band. A long chain is drawn by 600 evenly spaced draws. A
    variational fit has no chains, so its picture is of the bound, with a line for each restart.

    Examples
    --------
    >>> import paintbox as pb
    >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
    >>> len(pb.plots.traces(fit).axes[0].lines)
    4
    """
    if not isinstance(fit, Fit):
        raise TypeError(f"This picture needs a fit, from pb.fit; not {type(fit).__name__}.")
    if isinstance(fit, VariationalFit):
        return _bounds(fit, figure)
    verdicts = fit.diagnostics().table
    # Traces that never move go last, since they show nothing.
    shown = sorted(fit.draws.traces.items(), key=lambda item: np.ptp(item[1]) == 0)[:_TRACES]
    figure, grid = lettering.panels(figure, len(shown), across=2, size=(4.1, 1.7))
    for ax, (name, trace) in zip(grid, shown, strict=True):
        draws = evenly_spaced(trace.shape[1], _POINTS)
        for chain, line in enumerate(trace):
            colour = tuple(colours([chain])[0])
            ax.plot(draws, line[draws], color=colour, lw=0.7, alpha=0.75, label=f"chain {chain}")
        r_hat, status = verdicts["r_hat"][name], verdicts["status"][name]
        verdict = f"{status}, R-hat {r_hat:.3f}" if r_hat < 100 else status
        words = re.sub("^n ", "number of ", name.replace("_", " "))
        ax.set_title(f"{lettering.short(words)} ({verdict})", loc="left", fontsize=9)
        ax.yaxis.set_major_locator(MaxNLocator(4, integer=bool((trace % 1 == 0).all()), min_n_ticks=1))
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.ticklabel_format(useOffset=False)
    for ax in grid[-2:]:
        ax.set_xlabel("draw", fontsize=SMALL)
    key = figure.legend(
        handles=grid[0].lines[:8], loc="outside lower center", ncols=4, frameon=False, fontsize=9
    )
    for line in key.get_lines():
        line.set_linewidth(2)
    lettering.heading(figure, "Do the chains agree?")
    return figure


def _bounds(fit: VariationalFit, figure: Figure | None) -> Figure:
    figure, (ax,) = lettering.panels(figure, 1, across=1, size=(6.5, 2.8))
    gaps = fit.bounds.max().max() - fit.bounds
    for restart, gap in enumerate(gaps.to_numpy().T):
        ax.plot(gap, ".-", color=tuple(colours([restart])[0]), lw=1, alpha=0.75, label=f"restart {restart}")
    ax.set_yscale("symlog", linthresh=1)
    ax.set_ylim(2 * max(gaps.max().max(), 1), -0.3)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    ax.set_xlabel("round", fontsize=SMALL)
    ax.set_ylabel("nats below the highest bound", fontsize=SMALL)
    figure.legend(handles=ax.lines[:8], loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    lettering.heading(figure, "Do the restarts reach the same bound?")
    return figure
