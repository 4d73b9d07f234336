"""Small charts with a line for each group. They are HTML, so that they fit any screen."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from paintbox.report.groups import Group, Paint
from paintbox.samplers.arrays import Floats


class Part(NamedTuple):
    """A level's piece of a bar."""

    name: str
    paint: Paint
    share: float = 0.0


class Line(NamedTuple):
    """A figure with a range around it, or a bar of `parts`. With neither, the group has no values."""

    group: Group
    figure: str = ""
    span: str = ""
    places: tuple[float, ...] = ()  # of the figure and the range's ends, from 0 to 1
    parts: tuple[Part, ...] = ()


class Panel(NamedTuple):
    title: str
    note: str
    lines: list[Line]
    key: tuple[Part, ...] = ()
    bars: bool = False  # whether the figures are drawn as bars from zero


def ranged(
    groups: Sequence[Group],
    places: Floats,
    written: Floats,
    text: Callable[[float], str],
    *,
    bars: bool = False,
) -> list[Line]:
    """Lines on one scale. `places` and `written` are (groups, 3): a figure, and its lower and upper ends."""
    known = places[np.isfinite(places)]
    low, high = 0.0 if bars else known.min(initial=np.inf), known.max(initial=-np.inf)
    scaled = (places - low) / (high - low) if high > low else np.full(places.shape, 0.0 if bars else 0.5)
    lines = []
    for group, own, (figure, lower, upper) in zip(groups, scaled, written, strict=True):
        if np.isnan(figure):
            lines.append(Line(group))
        elif upper == lower or np.isnan(upper - lower):
            lines.append(Line(group, text(figure), "", (float(own[0]),) * 3))
        else:
            lines.append(Line(group, text(figure), f"{text(lower)} to {text(upper)}", tuple(own.tolist())))
    return lines
