"""What each view brings to a vote."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from paintbox.plots import lettering
from paintbox.plots.fonts import lettered
from paintbox.plots.style import MUTED, PALETTE

if TYPE_CHECKING:
    from paintbox.vote.multiview import MultiviewVote

_SHOWN = 30
_PANELS = {
    "weight": "Weight in the vote",
    "error": "Error alone",
    "gibbs_risk": "Gibbs risk",
    "disagreement": "Disagreement",
}


@lettered
def view_weights(vote: "MultiviewVote", *, figure: Figure | None = None) -> Figure:
    """Draw each view's weight in a fitted vote, beside its error, Gibbs risk and disagreement out of fold.

    The heaviest view comes first, and the constant voters last, in grey. At most 30 views are shown.

    Examples
    --------
    >>> import paintbox as pb
    >>> from paintbox.vote import MultiviewVote
    >>> X = np.random.default_rng(0).normal(size=(40, 2))
    >>> vote = MultiviewVote({"noise": [0], "signal": [1]}, folds=2, random_state=0).fit(X, X[:, 1] > 0)
    >>> pb.plots.view_weights(vote).axes[0].get_yticklabels()[0].get_text()
    'signal'
    """
    if not hasattr(vote, "by_view_"):
        raise TypeError(f"vote must be a fitted MultiviewVote, as its fit(X, y) returns; not {vote!r}.")
    views = len(vote.by_view_) - 1
    heaviest = np.argsort(-vote.by_view_["weight"].to_numpy()[:-1], kind="stable")[:_SHOWN]
    table = vote.by_view_.iloc[[*heaviest, views]]
    figure, grid = lettering.panels(figure, len(_PANELS), across=4, size=(2.2, 0.3 * len(table) + 0.2))
    places, widest = np.arange(len(table)), float(np.nanmax(table[list(_PANELS)[1:]].to_numpy()))
    for ax, (column, title) in zip(grid, _PANELS.items(), strict=True):
        colour, end = (PALETTE[0], table["weight"].max()) if column == "weight" else (PALETTE[1], widest)
        values = table[column].to_numpy()
        bars = ax.barh(places, np.nan_to_num(values), height=0.65, color=[colour] * len(heaviest) + [MUTED])
        labels = ["" if np.isnan(value) else f"{value:.2f}" for value in values]
        ax.bar_label(bars, labels, padding=3, fontsize=lettering.SMALL, color=lettering.NOTE)
        ax.set(xlim=(0, 1.25 * end), ylim=(len(table) - 0.5, -0.5), xticks=[], yticks=[])
        lettering.bare(ax)
        lettering.title(ax, title)
    names = [name if isinstance(name, str) else f"view {name}" for name in table.index]
    grid[0].set_yticks(places, [lettering.short(name) for name in names])
    if views > _SHOWN:
        grid[0].set_xlabel(f"the {_SHOWN} heaviest of {views} views", fontsize=lettering.SMALL)
    return figure
