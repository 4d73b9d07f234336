"""What each cluster is like, and how the clusters of two views cross."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import to_rgba

from paintbox.core.summaries.wording import counted, percent
from paintbox.options import check_count
from paintbox.plots import lettering, levels, style
from paintbox.plots.columns import Values, positions_of, read, telling
from paintbox.plots.fonts import lettered
from paintbox.plots.lettering import NOTE, SMALL
from paintbox.plots.style import ink_on
from paintbox.plots.views import WithViews, check_fit, choose_view, members
from paintbox.samplers.arrays import Bools, Floats, Ints

_COLUMNS = 7
_CROSSED = 12  # clusters of each view
_RATIOS = {-3.0: "an eighth", 0.0: "as many", 3.0: "8 times"}
_LONGEST_RANGE = 20  # characters


class _Cell(NamedTuple):
    colour: Floats
    typical: str
    note: str = ""
    shares: Floats = np.zeros(0)  # of a category's levels


@lettered
def profiles(
    fit: WithViews,
    view: int | None = None,
    *,
    columns: Iterable[Hashable] | None = None,
    clusters: int = 15,
    ax: Axes | None = None,
) -> Axes:
    """Draw each cluster's typical values, in the columns' own units, above those of all rows.

    A number shows its median and its middle 80%, red if it ranks high in its column and blue if low. A
    category shows its commonest level and that level's share, over a bar of all its levels, with a key.

    Parameters
    ----------
    fit : a fit of CrossCat or OverlappingViews
    view : int, optional
        By default, the first that has clusters.
    columns : list, optional
        Modelled columns, of any view. By default, the 7 of this view that differ most between its clusters.
    clusters : int
        The most clusters to show, largest first.

    Examples
    --------
    >>> import paintbox as pb
    >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
    >>> pb.plots.profiles(fit, 0).get_title("left")
    'View 0: what each cluster is like'
    """
    check_fit(fit, overlapping=True)
    view, clusters = choose_view(fit, view), check_count("clusters", clusters)
    labels, own = fit.clusters[view].to_numpy(), members(fit, view)
    shown = telling(fit, own, labels)[:_COLUMNS] if columns is None else positions_of(fit, columns)
    sizes, names, values = np.bincount(labels), fit.types.index[shown], read(fit, shown)
    count = min(clusters, len(sizes))
    groups = [*(labels == cluster for cluster in range(count)), np.ones(len(labels), np.bool_)]
    grid = [_cells(column, groups) for column in values]

    inches = max(1.2 + 1.15 * len(shown), 5.5)
    key = levels.key_lines(zip(names, values, strict=True), inches - 1.2)
    ax = style.axes(ax, size=(inches, 1.5 + 0.4 * len(groups) + levels.key_height(key)))
    tiles(ax, np.array([[cell.colour for cell in cells] for cells in grid]).swapaxes(0, 1))
    for x, cells in enumerate(grid):
        for y, cell in enumerate(cells):
            ink, lift = ink_on(cell.colour), 0.15 * bool(cell.note or len(cell.shares))
            ax.text(x, y - lift, cell.typical, ha="center", va="center", size=SMALL, color=ink)
            ax.text(x, y + 0.22, cell.note, ha="center", va="center", size=6.5, color=ink)
            if len(widths := 0.88 * cell.shares):
                shades = levels.shades(values[x])[: len(widths)]
                ax.barh(y + 0.24, widths, 0.26, x - 0.44 + widths.cumsum() - widths, color=shades)
    ax.axhline(count - 0.5, color=NOTE, linewidth=0.8)
    ax.set_xticks(range(len(shown)), [lettering.folded(name) for name in names])
    ticks = [f"cluster {k}\n{counted(int(sizes[k]), 'row')}" for k in range(count)]
    ax.set_yticks(range(len(groups)), [*ticks, "all rows"])
    ax.xaxis.tick_top()
    lettering.bare(ax)

    notes = ["Numbers: the median and the middle 80%; red is high, blue is low."] * any(
        column.levels is None for column in values
    )
    if key:
        notes.append("Categories: the commonest level, over a bar of all levels' shares.")
    if count < len(sizes):
        rest = percent(sizes[count:].sum() / len(labels))
        notes.append(f"Not shown: {counted(len(sizes) - count, 'smaller cluster')}, with {rest} of the rows.")
    if columns is None and len(shown) < len(own):
        notes.append(f"These are the {len(shown)} most telling of the view's {len(own):,} columns.")
    ax.set_xlabel("\n".join(notes), fontsize=SMALL, color=NOTE)
    levels.draw_key(ax, key)
    lettering.title(ax, f"View {view}: what each cluster is like")
    return ax


def _cells(values: Values, groups: list[Bools]) -> list[_Cell]:
    seen = ~np.isnan(values.floats)
    floats, ranks = values.floats[seen], values.ranks()[seen]
    cells = []
    for group in groups:
        own = group[seen]
        if not own.any():
            cells.append(_Cell(np.ones(4), "no values"))
        elif values.levels is None:
            held = floats[own][np.argsort(ranks[own])]
            tail = len(held) // 10  # as in the summary, so that the two agree
            low, median, high = map(values.text, held[[tail, len(held) // 2, -1 - tail]])
            span = "" if low == high else f"{low} to {high}"
            if len(span) > _LONGEST_RANGE:
                span = f"{low[:7]} to {high[:7]}" if values.column.dtype.kind == "M" and "-" in low else ""
            colour = colormaps["RdBu_r"](0.22 + 0.56 * float(ranks[own].mean()))
            cells.append(_Cell(np.array(colour), median, span))
        else:
            shares = np.bincount(floats[own].astype(np.int64), minlength=len(values.levels)) / own.sum()
            typical = f"{lettering.short(values.levels[int(shares.argmax())], 13)} {percent(shares.max())}"
            cells.append(_Cell(np.array(to_rgba(style.BLANK)), typical, shares=levels.pooled(values, shares)))
    return cells


@lettered
def crossing(
    fit: WithViews, first: int | None = None, second: int | None = None, *, ax: Axes | None = None
) -> Axes:
    """Count the rows in each pair of clusters of two views: by default, the first two that have clusters.

    The colour is ``(count + 1) / (expected + 1)``, where `expected` is what independent clusterings of these
    sizes would give. The model takes two views' clusterings to be independent, so strong colours show
    structure that it leaves out. Past 12 clusters, a view's smallest are pooled.

    Examples
    --------
    >>> import paintbox as pb
    >>> fit = pb.fit(pb.datasets.planted(200, 6, views=2, seed=0).table, draws=20, seed=0)
    >>> sum(int(text.get_text()) for text in pb.plots.crossing(fit).texts)
    200
    """
    check_fit(fit, overlapping=True)
    first = choose_view(fit, first, besides=second)
    second = choose_view(fit, second, besides=first)
    (down, rows), (across, columns) = (_pooled(fit.clusters[view].to_numpy()) for view in (first, second))
    counts = np.zeros((len(rows), len(columns)), dtype=np.int64)
    np.add.at(counts, (down, across), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()

    ax = style.axes(ax, size=(max(2.2 + 0.5 * len(columns), 5.5), max(1.2 + 0.36 * len(rows), 3.2)))
    image = tiles(ax, np.log2((counts + 1) / (expected + 1)))
    image.set(cmap="RdBu_r", clim=(-3.5, 3.5))
    shades = image.to_rgba(np.asarray(image.get_array()))
    for y, x in np.ndindex(counts.shape):
        ax.text(x, y, f"{counts[y, x]:,}", ha="center", va="center", size=SMALL, color=ink_on(shades[y, x]))
    ax.set_xticks(range(len(columns)), columns)
    ax.set_yticks(range(len(rows)), rows)
    ax.set_xlabel(f"cluster in view {second}", fontsize=9)
    ax.set_ylabel(f"cluster in view {first}", fontsize=9)
    lettering.bare(ax)
    lettering.colour_key(ax, image, _RATIOS, "rows, against chance")
    lettering.title(ax, f"Rows by their clusters in views {first} and {second}")
    return ax


def _pooled(labels: Ints) -> tuple[Ints, list[str]]:
    count = int(labels.max()) + 1
    names = [str(cluster) for cluster in range(min(count, _CROSSED))]
    if count > _CROSSED:
        names[-1] += f"–{count - 1}"
    return np.minimum(labels, _CROSSED - 1), names


def tiles(ax: Axes, cells: Floats) -> QuadMesh:
    """A grid of cells centred on whole numbers, the first row on top."""
    x, y = np.arange(cells.shape[1] + 1) - 0.5, np.arange(cells.shape[0] + 1) - 0.5
    mesh = ax.pcolormesh(x, y, cells, edgecolors="white", linewidth=1)
    ax.set(xlim=(x[0], x[-1]), ylim=(y[-1], y[0]))
    return mesh
