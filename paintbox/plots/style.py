"""What every picture shares: colours, axes, and users' text."""

import re

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from paintbox.samplers.arrays import Floats

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
INK = "#222222"
MUTED = "#999999"
BLANK = "#F2F2F2"  # off blocks, and dust

_TINTS = np.array([0.0, 0.55, -0.4])  # each round of the palette is mixed with this much white, or black
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def colours(labels: ArrayLike) -> Floats:
    """RGBA for labels numbered from 0, and `BLANK` for negative ones. Colours repeat after 21 labels."""
    codes = np.asarray(labels, dtype=np.int64)
    rounds, places = np.divmod(codes, len(PALETTE))
    rgba, tint = to_rgba_array(list(PALETTE))[places], _TINTS[rounds % len(_TINTS)][..., None]
    rgba[..., :3] = rgba[..., :3] * (1 - np.abs(tint)) + np.maximum(tint, 0)
    return np.where(codes[..., None] < 0, to_rgba_array(BLANK)[0], rgba)


def ink_on(rgba: Floats) -> str:
    """The colour of text that can be read on this background."""
    return "white" if rgba[:3] @ [0.299, 0.587, 0.114] < 0.5 else INK


def plain(text: object, *, width: int = 40) -> str:
    """A user's name or value as one line that matplotlib will not read as mathematics."""
    line = _CONTROL.sub(" ", str(text))
    return (line if len(line) <= width else line[: width - 1] + "…").replace("$", r"\$")


class ReportFigure(Figure):
    """A figure that pyplot does not know of, and that takes the size which its picture asks for."""


def axes(ax: Axes | None, *, size: tuple[float, float]) -> Axes:
    """The user's axes, or those of a new figure of this size in inches."""
    if ax is None:
        return plt.subplots(figsize=size, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    if isinstance(ax.figure, ReportFigure):
        ax.figure.set_size_inches(size)
    return ax
