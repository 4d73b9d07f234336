"""Whether a fit reproduces each column: posterior predictive checks."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from paintbox.families.numbers import is_time
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.options import Seed, generator
from paintbox.partitions.labels import evenly_spaced
from paintbox.plots import fit_details, lettering
from paintbox.plots.columns import Values, positions_of, read, round_robin
from paintbox.plots.fonts import lettered
from paintbox.plots.style import PALETTE
from paintbox.plots.views import check_fit
from paintbox.samplers.arrays import Floats

_PANELS = 12
_REPLICATES = 30
_CHECKED_CELLS, _CHECKED_COLUMNS = 500_000, 48
_BINS = 20
_LEVELS = 7
_OBSERVED = "#C8C8C8"


@dataclass(frozen=True, eq=False)
class _Check:
    """A column's counts in some bins, as observed and in each replicate."""

    values: Values
    observed: Floats  # (bins,)
    replicated: Floats  # (replicates, bins)
    ticks: dict[float, str]  # in units of bins
    scale: str = ""

    def misfit(self) -> float:
        """The share of cells that the replicates put in other bins, beyond their own scatter."""
        centre = self.replicated.mean(axis=0)
        excess = np.abs(self.observed - centre).sum() - np.abs(self.replicated - centre).sum(axis=1).mean()
        return float(excess / (2 * max(self.observed.sum(), 1)))


@lettered
def predictive_checks(
    fit: CrossCatFit,
    *,
    columns: Iterable[Hashable] | None = None,
    seed: Seed = None,
    figure: Figure | None = None,
) -> Figure:
    """Draw each column's histogram beside the middle 90% of those of 30 replicates from `fit.replicate`.

    The first and last bins of a number hold all that lies beyond them.

    Parameters
    ----------
    columns : list, optional
        By default up to 48 are checked, fewer on a long table, and the 12 that fit worst are shown.

    Examples
    --------
    >>> import paintbox as pb
    >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
    >>> len(pb.plots.predictive_checks(fit, seed=0).axes)
    4
    """
    check_fit(fit)
    rng, views = generator(seed), fit_details.views(fit).to_numpy()
    if columns is None:
        affordable = int(np.clip(_CHECKED_CELLS // len(fit.draws.index), _PANELS, _CHECKED_COLUMNS))
        groups = [np.flatnonzero(views == view).tolist() for view in np.unique(views)]
        positions = round_robin(groups, affordable)
    else:
        positions = positions_of(fit, columns)
    checks = [_check(fit, values, rng) for values in read(fit, positions)]
    heading = "Does the model reproduce each column?"
    if columns is None:
        checks = sorted(checks, key=lambda check: -check.misfit())[:_PANELS]
        heading += " Worst first" if len(checks) == len(positions) else f" The worst {len(checks)}"
        if len(checks) < len(views):
            heading += f" of {len(positions)} checked"
        if len(positions) < len(views):
            heading += f" ({len(views):,} in all)"

    figure, grid = lettering.panels(figure, len(checks), across=3, size=(3.0, 1.8))
    for ax, check in zip(grid, checks, strict=True):
        _draw(ax, check)
    handles = [Patch(color=_OBSERVED), Line2D([], [], color=PALETTE[0], marker="o", markersize=3)]
    names = ["rows observed", "rows simulated: median and 90% range"]
    figure.legend(handles, names, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    lettering.heading(figure, heading)
    return figure


def _check(fit: CrossCatFit, values: Values, rng: np.random.Generator) -> _Check:
    seen = ~np.isnan(values.floats)
    copies = fit.replicate(values.column.name, draws=_REPLICATES, seed=rng)
    samples = [values.floats[seen], *(values.like(copy)[seen] for _, copy in copies.items())]
    if values.levels is None:
        cuts, ticks, scale = _bins(values, samples[0])
    else:
        names = [lettering.short(level, 16) for level in values.levels[:_LEVELS]]
        if max(sample.max(initial=0) for sample in samples) >= len(names):
            names.append("(other)")
        cuts = np.arange(0.5, len(names) - 1, dtype=np.float64)
        ticks, scale = {float(place): name for place, name in enumerate(names)}, ""
    counts = np.array(
        [np.bincount(np.searchsorted(cuts, x), minlength=len(cuts) + 1) for x in samples], float
    )
    return _Check(values, counts[0], counts[1:], ticks, scale)


def _bins(values: Values, seen: Floats) -> tuple[Floats, dict[float, str], str]:
    """The cuts between a number's bins, a few labels, and a note on the scale."""
    if not len(seen):
        return np.empty(0), {0.0: "no values"}, ""
    low, median, high = np.quantile(seen, [0.005, 0.5, 0.995], method="nearest")
    centres: Floats = np.unique(seen[(seen >= low) & (seen <= high)])
    scale = ""
    gaps, timed = np.diff(centres), is_time(values.column)
    unit = gaps.min(initial=np.inf)
    marks = np.empty(0)
    if len(centres) <= _BINS:
        scale = "" if np.allclose(gaps / unit, 1) else "a bar for each value"
    elif low >= 0 and median - low < (high - low) / 12 and not timed:
        least, zero = centres[centres > 0][0], int(low == 0)
        centres, scale = np.r_[[0.0] * zero, np.geomspace(least, high, _BINS - zero)], "log scale"
        marks = 10.0 ** np.arange(np.ceil(np.log10(least)), np.log10(high))
        marks = marks[:: len(marks) // 4 + 1]
    else:
        # On a rounded column, bins that hold unequal numbers of its possible values would make a comb.
        step = np.ceil(((high - low) / unit + 1) / _BINS) * unit
        centres = low + (step - unit) / 2 + step * np.arange(int((high - low + unit / 2) // step) + 1)
        if not timed:
            marks = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high))
            marks = marks[(marks >= centres[0]) & (marks <= centres[-1])]
    if len(marks) < 2:
        marks = centres[evenly_spaced(len(centres), 2 if timed else 4)]
    places = np.interp(marks, centres, np.arange(len(centres)))
    ticks = {float(place): values.text(float(mark)) for place, mark in zip(places, marks, strict=True)}
    return centres[:-1] / 2 + centres[1:] / 2, ticks, scale


def _draw(ax: Axes, check: _Check) -> None:
    places = np.arange(len(check.observed))
    low, median, high = np.quantile(check.replicated, [0.05, 0.5, 0.95], axis=0)
    if check.values.levels is None:
        ax.bar(places, check.observed, width=0.92, color=_OBSERVED)
        ax.vlines(places, low, high, color=PALETTE[0], lw=1.2)
        ax.plot(places, median, "o", color=PALETTE[0], markersize=2.5)
        ax.set_xticks(list(check.ticks), list(check.ticks.values()))
        ax.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    else:
        ax.barh(places, check.observed, color=_OBSERVED)
        ax.hlines(places, low, high, color=PALETTE[0], lw=1.2)
        ax.plot(median, places, "o", color=PALETTE[0], markersize=2.5)
        ax.set_yticks(list(check.ticks), list(check.ticks.values()))
        ax.xaxis.set_major_locator(MaxNLocator(3, integer=True))
        ax.invert_yaxis()
    ax.set_title(lettering.short(check.values.column.name, 26), loc="left", fontsize=9)
    ax.set_xlabel(check.scale, fontsize=7, labelpad=1)
