"""The table itself, sorted by views and clusters."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from paintbox.core.summaries.wording import counted
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.partitions.labels import evenly_spaced
from paintbox.plots import columns, fit_details, lettering, levels, style
from paintbox.plots.fonts import lettered
from paintbox.plots.lettering import NOTE, SMALL
from paintbox.plots.style import INK
from paintbox.plots.views import check_fit, clustered_views
from paintbox.samplers.arrays import Floats, Ints

_ROWS = 500
_COLUMNS = 48
_VIEWS = 8
_BOLD = 0.035  # of the rows, for a cluster to have a bold outline


@lettered
def table(fit: CrossCatFit, *, ax: Axes | None = None) -> Axes:
    """Draw the table with its columns grouped by view, and each view's rows sorted by its own clusters.

    Numbers are purple, darker for a higher rank in their column. A category's commonest levels each have a
    colour, which the key gives, and the rest are grey. Missing cells are white. A large table is shown by 500
    evenly spaced rows, its first 8 views with clusters, and the 48 columns that differ most between their view's
    clusters.

    Examples
    --------
    >>> import paintbox as pb
    >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
    >>> len(pb.plots.table(fit).get_xticklabels())
    4
    """
    check_fit(fit)
    views, clusters = fit_details.views(fit).to_numpy(), fit.clusters.to_numpy()
    clustered = clustered_views(fit)
    blocks = [(view, np.flatnonzero(views == view), clusters[:, view]) for view in clustered[:_VIEWS]]
    if len(loose := np.flatnonzero(~np.isin(views, clustered))):
        blocks.append((-1, loose, np.zeros(len(clusters), dtype=np.int64)))
    ranked = [columns.telling(fit, positions, labels) for _, positions, labels in blocks]
    chosen = set(columns.round_robin(ranked, _COLUMNS))

    places = [at for order in ranked for at in order if at in chosen]
    read = dict(zip(places, columns.read(fit, places), strict=True))
    inches = float(np.clip(3.5 + 0.2 * len(chosen) + 0.3 * len(blocks), 7.5, 10))
    legend = levels.key_lines(((fit.types.index[place], read[place]) for place in places), inches - 1)
    ax = style.axes(ax, size=(inches, 6 + levels.key_height(legend)))
    gutter, narrowest = 0.035 * len(chosen) + 0.1, 0.07 * len(chosen)
    left = 0.0
    ticks: dict[float, int] = {}
    for (view, _, labels), order in zip(blocks, ranked, strict=True):
        shown = [place for place in order if place in chosen]
        left += gutter
        width = max(len(shown), narrowest)
        _block(ax, [read[place] for place in shown], labels, (left, left + width))
        heading = f"view {view}" if view >= 0 else "no\nclusters"
        ax.text(left + width / 2, -0.01, heading, ha="center", va="bottom", fontsize=9, color=INK)
        ticks |= {left + (step + 0.5) * width / len(shown): place for step, place in enumerate(shown)}
        left += width

    names = [lettering.short(name) for name in fit.types.index[list(ticks.values())]]
    ax.set_xticks(list(ticks), names, rotation=45 if len(names) <= 24 else 90, rotation_mode="anchor")
    for label in ax.get_xticklabels():
        label.set(ha="right", va="center")
    ax.set(xlim=(0, left), ylim=(1.002, -0.002), yticks=[])
    lettering.bare(ax)
    ax.tick_params(pad=6)
    ax.set_ylabel("rows, sorted by cluster in each view", fontsize=9)
    key = "Purple: numbers, darker is higher. White: missing."
    ax.set_xlabel(key + _left_out(clusters.shape[0], len(chosen), len(views), len(clustered)))
    ax.xaxis.label.set(fontsize=SMALL, color=NOTE)
    levels.draw_key(ax, legend)
    lettering.title(ax, "The table, sorted by views and clusters", pad=28 if len(loose) else 20)
    return ax


def _block(ax: Axes, shown: list[columns.Values], labels: Ints, span: tuple[float, float]) -> None:
    rows = np.argsort(labels, kind="stable")[evenly_spaced(len(labels), _ROWS)]
    cells = np.stack([_paint(values, rows) for values in shown], axis=1)
    ax.imshow(cells, extent=(*span, 1, 0), aspect="auto", interpolation="nearest")
    for _, start, end in lettering.runs(labels[rows]):
        top, height = start / len(rows), (end - start) / len(rows)
        weight = 1.0 if height >= _BOLD else 0.25
        ax.add_patch(Rectangle((span[0], top), span[1] - span[0], height, fill=False, ec=INK, lw=weight))
    for middle, number in lettering.numbered(labels[rows]).items() if labels.any() else ():
        place = (span[0], middle / len(rows))
        ax.annotate(number, place, (-2, 0), textcoords="offset points", ha="right", va="center", size=SMALL)


def _paint(values: columns.Values, rows: Ints) -> Floats:
    missing = np.isnan(values.floats[rows])
    if values.levels is None:
        rgba = colormaps["Purples"](0.18 + 0.82 * values.ranks()[rows])
    else:
        rgba = levels.shades(values)[np.where(missing, 0, values.floats[rows]).astype(np.int64)]
    return np.where(missing[:, None], 1.0, rgba)


def _left_out(rows: int, shown: int, modelled: int, views: int) -> str:
    parts = []
    if rows > _ROWS:
        parts.append(f"{_ROWS} of {counted(rows, 'row')}")
    if views > _VIEWS:
        parts.append(f"{_VIEWS} of {views} views with clusters")
    if shown < modelled:
        parts.append(f"the {shown} most telling of {counted(modelled, 'column')}")
    return f"\nShown: {'; '.join(parts)}." if parts else ""
