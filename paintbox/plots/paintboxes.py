"""Paintboxes as coloured intervals of [0, 1]."""

import numbers
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes

from paintbox.options import Seed, check_count, generator
from paintbox.partitions.allocations.finite import FeaturePaintbox
from paintbox.plots import style
from paintbox.plots.sticks import DUST, OFF, REST, THINNEST, NestedSticks, nested_sticks
from paintbox.samplers.arrays import Floats

_HEIGHT = 0.7
_MOST_NUMBERED = 12

Row = list[tuple[float, float, int]]  # start, length and colour


def paintbox(
    law: object, *, points: int | Iterable[float] = 0, seed: Seed = None, ax: Axes | None = None
) -> Axes:
    """Draw a paintbox for each feature, and the items' points: those on one colour share a block.

    Dust is dotted, an off block is blank, and sticks too thin to draw are grey.

    Parameters
    ----------
    law : any law of a partition, a feature partition or a feature allocation
        Random paintboxes are drawn from it. An `IndianBuffet` shows the first six features to appear.
        Where features depend on each other, this is `nested_paintboxes` with points.
    points : int, or a sequence of positions in [0, 1)
        A number of items to place at random: anew in each feature, if features are independent.
    seed : int or Generator, optional
    ax : Axes, optional

    Examples
    --------
    >>> import paintbox as pb
    >>> ax = paintbox(pb.Paintbox([0.5, 0.3]), points=[0.1, 0.6, 0.7, 0.9])
    >>> [text.get_text() for text in ax.texts]
    ['0', '1', '2', '3']
    """
    rng = generator(seed)
    rows, independent = _rows(law, rng, nested=False)
    places = _places(points, len(rows) if independent else 1, rng)
    ax = _draw(rows, ax)
    for feature, own in enumerate(np.broadcast_to(places, (len(rows), places.shape[1]))):
        # Staggered, so that neighbours do not hide each other.
        heights = feature + (np.argsort(np.argsort(own)) % 2 - 0.5) * 0.32
        if len(own) > _MOST_NUMBERED:
            ax.scatter(own, heights, s=12, c="white", edgecolors=style.INK, linewidths=0.6, zorder=3)
            continue
        for item, (x, y) in enumerate(zip(own, heights, strict=True)):
            disc = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": style.INK, "lw": 0.6}
            ax.text(x, y, str(item), ha="center", va="center", size=8, c=style.INK, bbox=disc)
    return ax


def nested_paintboxes(law: object, *, seed: Seed = None, ax: Axes | None = None) -> Axes:
    """Draw each feature's paintbox inside every stick of the one above, so that one point settles them all.

    In a `FactorialPaintbox` the nested paintboxes are identical. In a `DependentPaintbox` each colour has
    its own. Dust is dotted, an off block is blank, and what is too fine to draw is grey.

    Parameters
    ----------
    law : any law of a partition, a feature partition or a feature allocation
    seed : int or Generator, optional
    ax : Axes, optional

    Examples
    --------
    >>> import paintbox as pb
    >>> ax = nested_paintboxes(pb.FactorialPaintbox(pb.Paintbox([0.6, 0.4]), features=2))
    >>> [round(float(bar.get_width()), 2) for bar in ax.patches]
    [0.6, 0.4, 0.36, 0.24, 0.24, 0.16]
    """
    return _draw(_rows(law, generator(seed), nested=True)[0], ax)


def _rows(law: object, rng: np.random.Generator, *, nested: bool) -> tuple[list[Row], bool]:
    """The rows to draw, and whether each takes its own points."""
    if isinstance(law, FeaturePaintbox):
        return [_overlapping(feature, own) for feature, own in enumerate(law.sets)], False
    boxes = nested_sticks(law, rng)
    separate = boxes.independent and not nested
    rows: list[Row] = []
    for feature in range(boxes.features):
        above = rows[-1] if rows and not separate else [(0.0, 1.0, 0)]
        rows.append([stick for parent in above for stick in _inside(boxes, feature, *parent)])
    return rows, separate


def _overlapping(feature: int, intervals: Iterable[tuple[float, float]]) -> Row:
    edges = [0.0, *(end for interval in intervals for end in interval), 1.0]
    spans = enumerate(pairwise(edges))
    return [(a, b - a, feature if place % 2 else OFF) for place, (a, b) in spans if a < b]


def _inside(boxes: NestedSticks, feature: int, start: float, length: float, colour: int) -> Row:
    if colour == REST:
        return [(start, length, REST)]
    shares, colours = boxes.inside(feature, colour)
    colours = np.where(shares * length < THINNEST, REST, colours)
    runs = np.flatnonzero(np.append(True, colours[1:] != colours[:-1]))
    lengths, colours = np.add.reduceat(shares * length, runs), colours[runs]
    sticks = zip(start + np.cumsum(lengths) - lengths, lengths, colours.tolist(), strict=True)
    return [stick for stick in sticks if stick[1] > 1e-12]


def _places(points: int | Iterable[float], rows: int, rng: np.random.Generator) -> Floats:
    if isinstance(points, numbers.Number) or not isinstance(points, Iterable):
        return rng.random((rows, check_count("points", points, minimum=0)))
    places = np.array([list(points)], dtype=float)
    if places.ndim != 2 or not ((places >= 0) & (places < 1)).all():
        raise ValueError(f"points must be a number of items, or positions in [0, 1), not {points!r}.")
    return places


def _draw(rows: list[Row], ax: Axes | None) -> Axes:
    ax = style.axes(ax, size=(7, min(0.7 + 0.65 * len(rows), 9)))
    for feature, row in enumerate(rows):
        starts, lengths, colours = map(np.array, zip(*row, strict=True))
        bars = ax.barh(feature, lengths, _HEIGHT, starts, color=style.colours(colours), edgecolor="white")
        for bar, length, colour in zip(bars, lengths, colours, strict=True):
            bar.set_linewidth(min(1.0, 60 * length))
            if colour == DUST:
                bar.set(hatch="....", edgecolor=style.MUTED, linewidth=0)
            elif colour == REST:
                bar.set_facecolor(style.MUTED)
    ax.set(xlim=(0, 1), ylim=(max(len(rows), 1) - 0.5, -0.5), ylabel="feature" if len(rows) > 1 else "")
    ax.set_yticks(range(0, len(rows), 1 + len(rows) // 30) if len(rows) > 1 else [])
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "right", "top"]].set_visible(False)
    ax.grid(False)
    return ax
