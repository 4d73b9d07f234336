"""The nested segmentations, to choose among."""

import numpy as np
from matplotlib.axes import Axes

from paintbox.core.summaries.wording import percent
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.plots import fit_details, lettering, style
from paintbox.plots.lettering import NOTE, SMALL
from paintbox.samplers.arrays import Ints

_WRITTEN = 0.06  # the least share that is written in its bar
_FIGURES = {"separation": 1.1, "stability": 1.26}  # and where each stands


def segmentations(
    fit: CrossCatFit, most: int = 10, *, view: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw `fit.segmentations`: a bar for each number of segments, cut where the bar above it is cut and once more.

    A segment keeps its colour while it is cut, and the smaller part gets a new one. Bars that the gaps do not
    support are pale, and the recommended one is framed.

    Examples
    --------
    >>> import paintbox as pb
    >>> fit = pb.fit({"a": list("xxy" * 30), "b": list("uuv" * 30)}, chains=2, draws=30, seed=0)
    >>> len(pb.plots.segmentations(fit, 3).patches)
    7
    """
    table, nested = fit_details.segmentations(fit, most, view)
    ax = style.axes(ax, size=(7.5, 1.3 + 0.34 * len(table)))
    for count, (order, shares) in enumerate(_lineages(nested), 1):
        shades, starts = style.colours(order), shares.cumsum() - shares
        if not table["gaps"][count]:
            shades[:, :3] = 0.55 + 0.45 * shades[:, :3]
        ax.barh(count, shares, 0.78, starts, color=shades, edgecolor="white", linewidth=1)
        for start, share, shade in zip(starts, shares, shades, strict=True):
            if share >= _WRITTEN:
                ax.text(
                    start + share / 2,
                    count,
                    percent(share),
                    ha="center",
                    va="center",
                    size=SMALL,
                    color=style.ink_on(shade),
                )
        for name, place in _FIGURES.items():
            figure = table[name][count]
            text = (
                "–"
                if np.isnan(figure) or count == 1
                else f"{figure:.2f}"
                if name == "stability"
                else f"{figure:.1f}"
                if figure < 100
                else ">99"
            )
            ax.text(place, count, text, ha="center", va="center", size=SMALL, color=style.INK)
    for name, place in _FIGURES.items():
        ax.text(place, 0.3, name, ha="center", va="center", size=SMALL, color=NOTE)
    ax.barh(
        table.index[table["recommended"]], 1.35, 0.96, -0.01, fill=False, edgecolor=style.INK, linewidth=1.2
    )
    ax.set(xlim=(-0.02, 1.36), ylim=(len(table) + 0.6, 0), xticks=[], yticks=table.index, ylabel="segments")
    ax.set_xlabel(
        "Framed: recommended. Pale: some segments are slices, with no gap between them.",
        fontsize=SMALL,
        color=NOTE,
    )
    lettering.bare(ax)
    lettering.title(ax, "How the rows divide")
    return ax


def _lineages(nested: list[Ints]) -> list[tuple[Ints, np.ndarray]]:
    """For each segmentation, its segments' colours from left to right, and their shares."""
    colours, order, found = np.zeros(len(nested[0]), np.int64), [0], []
    for new, labels in enumerate(nested):
        sizes, firsts = np.bincount(labels), np.unique(labels, return_index=True)[1]
        parents = colours[firsts]
        for parent in np.flatnonzero(np.bincount(parents) > 1).tolist():
            colours[labels == min(np.flatnonzero(parents == parent), key=lambda part: sizes[part])] = new
            order.insert(order.index(parent) + 1, new)
        found.append((np.array(order), np.bincount(colours)[order] / len(labels)))
    return found
