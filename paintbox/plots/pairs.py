"""How often two columns share a view, or two rows a cluster."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.programs.result import ProgramFit
from paintbox.options import check_count
from paintbox.partitions.labels import evenly_spaced
from paintbox.plots import fit_details, lettering, style
from paintbox.plots.fonts import lettered
from paintbox.plots.style import PALETTE
from paintbox.plots.views import check_fit, choose_view
from paintbox.samplers.arrays import Floats, Ints

_NAMED = 50  # columns
_BOLD = 0.035  # of the side, for a group to have a bold outline
_DRAWS = 400
_SHARES = {0.0: "0", 0.5: "0.5", 1.0: "1"}


@lettered
def dependence(fit: CrossCatFit, *, ax: Axes | None = None) -> Axes:
    """Draw the probability that two columns share a view, with the estimated views outlined.

    Under `Multiview`, columns in different views may still be correlated. Up to 50 columns are named;
    past that, the axes name the views.

    Examples
    --------
    >>> import paintbox as pb
    >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
    >>> pb.plots.dependence(fit).images[0].get_array().shape
    (4, 4)
    """
    check_fit(fit)
    views = fit_details.views(fit)
    named = len(views) <= _NAMED
    side = float(np.clip(3.6 + 0.11 * len(views), 5, 8.5)) if named else 6
    ax = style.axes(ax, size=(side + 1, side))
    order = _matrix(ax, fit.dependence().to_numpy(), np.asarray(views, dtype=np.int64), "view")
    if named:
        names = [lettering.short(name) for name in views.index[order]]
        ax.set_xticks(range(len(names)), names, rotation=90)
        ax.set_yticks(range(len(names)), names)
    else:
        ax.set_xlabel(f"{len(views):,} columns, sorted by view", fontsize=9)
        ax.set_ylabel("view", fontsize=9)
    lettering.title(ax, "Which columns share a view")
    return ax


@lettered
def coclustering(
    fit: CrossCatFit | ProgramFit,
    view: int | None = None,
    *,
    rows: int = 200,
    name: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the probability that two rows share a cluster, with the estimated clusters outlined.

    Each draw gives the clusters of whichever view holds this view's most typical column.

    Parameters
    ----------
    view : int, optional
        By default, the first that has clusters. For a program it is a feature, by default the first.
    rows : int
        The most rows to show. They are evenly spaced, so clusters keep their shares.
    name : str, optional
        Which of a program's partitions, by default its first.

    Examples
    --------
    >>> import paintbox as pb
    >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
    >>> pb.plots.coclustering(fit, 0, rows=30).images[0].get_array().shape
    (30, 30)
    """
    rows = check_count("rows", rows)
    if isinstance(fit, ProgramFit):
        title, labels, blocks = fit_details.feature_of(fit, name, 0 if view is None else view)
        chosen, (item, cluster) = _sample(labels, rows), ("item", "block")
        draws: NDArray[np.integer[Any]] = blocks[:, chosen]
    else:
        check_fit(fit)
        if name is not None:
            raise ValueError(
                "name= chooses among a program's partitions. For a table, give the view's number."
            )
        view = choose_view(fit, view)
        members = np.flatnonzero(fit_details.views(fit) == view)
        typical = members[fit.dependence().to_numpy()[np.ix_(members, members)].sum(axis=1).argmax()]
        title, labels = f"View {view}", fit.clusters[view].to_numpy()
        chosen, (item, cluster) = _sample(labels, rows), ("row", "cluster")
        draws = fit.draws.clusters(fit.types.index[typical], positions=chosen).reshape(-1, len(chosen))
    draws = draws[evenly_spaced(len(draws), _DRAWS)]
    together = np.zeros((len(chosen), len(chosen)))
    for draw in draws:
        together += draw[:, None] == draw

    ax = style.axes(ax, size=(5.4, 4.6))
    _matrix(ax, together / len(draws), labels[chosen], cluster)
    sample = f"{len(chosen):,} of " if len(chosen) < len(labels) else ""
    ax.set_xlabel(f"{sample}{len(labels):,} {item}s, sorted by {cluster}", fontsize=9)
    ax.set_ylabel(cluster, fontsize=9)
    lettering.title(ax, f"{lettering.short(title)}: which {item}s belong together")
    return ax


def _sample(labels: Ints, rows: int) -> Ints:
    return np.argsort(labels, kind="stable")[evenly_spaced(len(labels), rows)]


def _matrix(ax: Axes, shares: Floats, groups: Ints, noun: str) -> Ints:
    """Draw `shares` sorted by group, each group's firmest members first, and return that order."""
    order = np.lexsort((-(shares * (groups[:, None] == groups)).sum(axis=1), groups))
    image = ax.imshow(shares[np.ix_(order, order)], cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    for _, start, end in lettering.runs(groups[order]):
        size, roomy = end - start, end - start >= _BOLD * len(order)
        corner = (start - 0.5, start - 0.5)
        weight = 1.2 if roomy else 0.4
        ax.add_patch(Rectangle(corner, size, size, fill=False, ec=PALETTE[1], lw=weight, clip_on=False))
    ticks = lettering.numbered(groups[order])
    ax.set_xticks([])
    ax.set_yticks([middle - 0.5 for middle in ticks], list(ticks.values()))
    lettering.bare(ax)
    lettering.colour_key(ax, image, _SHARES, f"probability of sharing a {noun}")
    return order
