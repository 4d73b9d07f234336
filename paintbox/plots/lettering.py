"""Titles, labels and panels of a fit's pictures."""

import re
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from paintbox.plots.style import INK, plain
from paintbox.samplers.arrays import Ints

SMALL = 8
NOTE = "#555555"

_THINNEST, _APART = 0.015, 0.04  # shares of an axis
_WORD = re.compile(r"[^\s_/-]*[\s_/-]?")


def short(name: object, width: int = 28) -> str:
    """A name in one line. A long one loses its middle, since names often differ only at the end."""
    text, tail = str(name), width // 3
    return plain(text if len(text) <= width else f"{text[: width - tail - 1]}…{text[-tail:]}", width=width)


def folded(name: object, width: int = 15) -> str:
    """A name in up to two lines, broken at a space or an underscore if there is one."""
    text = str(name)
    if len(text) <= width:
        return short(text, width)
    cut = max(
        (word.end() for word in _WORD.finditer(text) if width // 3 < word.end() <= width), default=width
    )
    return f"{short(text[:cut], width)}\n{short(text[cut:], width)}"


def title(ax: Axes, text: str, *, pad: float = 6) -> None:
    ax.set_title(text, loc="left", fontsize=11, color=INK, pad=pad)


def heading(figure: Figure, text: str) -> None:
    figure.suptitle(text, x=0.01, ha="left", fontsize=11, color=INK)


def bare(ax: Axes) -> None:
    """No frame and no tick marks, as for a grid of cells."""
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, labelsize=SMALL)


def colour_key(ax: Axes, image: ScalarMappable, ticks: dict[float, str], label: str) -> None:
    bar = ax.figure.colorbar(image, ax=ax, shrink=0.6, aspect=18, pad=0.03)
    bar.set_ticks(list(ticks), labels=list(ticks.values()), fontsize=SMALL)
    bar.set_label(label, fontsize=SMALL)


def panels(
    figure: Figure | None, count: int, *, across: int, size: tuple[float, float]
) -> tuple[Figure, list[Axes]]:
    """A grid of `count` axes, each of this size in inches, on a new figure or on the user's empty one."""
    if figure is None:
        figure = plt.figure()
    elif not isinstance(figure, Figure) or figure.axes:
        raise TypeError("figure must be an empty matplotlib Figure, since this picture has several panels.")
    across = min(across, count)
    down = -(-count // across)
    figure.set_layout_engine("constrained")
    figure.set_size_inches(max(across * size[0], 5.5), down * size[1] + 0.7)
    grid = [figure.add_subplot(down, across, place + 1) for place in range(count)]
    for ax in grid:
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=SMALL)
    return figure, grid


def runs(labels: Ints) -> list[tuple[int, int, int]]:
    """Each run of equal labels, as its label, start and end."""
    edges = [0, *(np.flatnonzero(np.diff(labels)) + 1).tolist(), len(labels)]
    return [(int(labels[start]), start, end) for start, end in pairwise(edges)]


def numbered(labels: Ints) -> dict[float, str]:
    """The middle of each run of equal labels that has room for its number, and that number."""
    found, last = {}, -float(len(labels))
    for label, start, end in runs(labels):
        middle = (start + end) / 2
        if end - start >= _THINNEST * len(labels) and middle - last >= _APART * len(labels):
            found[last := middle] = str(label)
    return found
