"""Which columns move together. The report draws it."""

import numpy as np
from matplotlib.axes import Axes

from paintbox.models.crosscat.result import CrossCatFit
from paintbox.plots import lettering, style
from paintbox.plots.clusters import tiles
from paintbox.plots.columns import round_robin
from paintbox.plots.lettering import NOTE, SMALL

_COLUMNS = 30
_FACTORS = 8
_WRITTEN = 0.2  # the least loading that is written in its cell


def loadings(fit: CrossCatFit, *, ax: Axes | None = None) -> Axes:
    """Draw `fit.loadings`, with each column beside the others that its main factor moves."""
    frame = fit.loadings
    values = frame.to_numpy()[:, :_FACTORS]
    sizes = np.abs(values)
    order = np.argsort(-sizes.max(axis=1), kind="stable")
    groups = [order[sizes[order].argmax(axis=1) == factor].tolist() for factor in range(values.shape[1])]
    chosen = set(round_robin(groups, _COLUMNS))
    shown = [column for group in groups for column in group if column in chosen]
    cells = values[shown]

    ax = style.axes(ax, size=(max(3.6 + 0.6 * cells.shape[1], 5), max(1.1 + 0.22 * len(shown), 2.4)))
    image = tiles(ax, cells)
    image.set(cmap="RdBu_r", clim=(-1.15, 1.15))
    shades = image.to_rgba(cells)
    for y, x in np.argwhere(np.abs(cells) >= _WRITTEN):
        ink = style.ink_on(shades[y, x])
        ax.text(x, y, f"{cells[y, x]:+.2f}", ha="center", va="center", size=SMALL, color=ink)
    ax.set_xticks(range(cells.shape[1]), [f"factor {factor}" for factor in range(cells.shape[1])])
    ax.set_yticks(range(len(shown)), [lettering.short(name) for name in frame.index[shown]])
    ax.xaxis.tick_top()
    lettering.bare(ax)
    lettering.colour_key(ax, image, {-1.0: "-1", 0.0: "0", 1.0: "+1"}, "correlation")
    if cells.shape != frame.shape:
        left_out = f"{len(shown)} of {len(frame):,} columns, {cells.shape[1]} of {frame.shape[1]} factors"
        ax.set_xlabel(f"Shown: {left_out}.", fontsize=SMALL, color=NOTE)
    lettering.title(ax, "Which columns move together")
    return ax
