"""The colours of a category's levels, and the key to them."""

from collections.abc import Hashable, Iterable

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.offsetbox import AnnotationBbox, DrawingArea, HPacker, TextArea, VPacker
from matplotlib.patches import Rectangle

from paintbox.core.summaries.wording import counted
from paintbox.plots.columns import Values
from paintbox.plots.lettering import NOTE, SMALL, short
from paintbox.plots.style import INK
from paintbox.samplers.arrays import Floats

# From Paul Tol's muted scheme, so that a level is not taken for a segment or a cluster.
_LEVELS = ("#44AA99", "#DDCC77", "#882255", "#88CCEE", "#999933", "#CC6677")
_RARE = "#CCCCCC"
_KEYED = 10  # sets of levels in one key
_LETTERS_AN_INCH = 14
_LINE = 0.175  # inches

Entry = tuple[str, Floats]  # a level, and its colour
KeyLine = tuple[str, list[Entry]]


def shades(values: Values) -> Floats:
    """RGBA for each level. Ordered ones darken in turn; of others, the rare ones share a grey."""
    assert values.levels is not None
    count = len(values.levels)
    if values.ordered:
        return np.asarray(colormaps["Purples"](np.linspace(0.22, 0.95, count)))
    return to_rgba_array([*_LEVELS, _RARE])[np.minimum(np.arange(count), len(_LEVELS))]


def pooled(values: Values, totals: Floats) -> Floats:
    """Each level's total, along the last axis, with those that share the grey added together."""
    count = totals.shape[-1] if values.ordered else min(totals.shape[-1], len(_LEVELS) + 1)
    return np.asarray(np.add.reduceat(totals, np.arange(count), axis=-1))


def entries(values: Values) -> list[Entry]:
    """What the colours mean. A long scale is shown by a few of its steps."""
    assert values.levels is not None
    found = [(str(level), shade) for level, shade in zip(values.levels, shades(values), strict=True)]
    if len(found) <= len(_LEVELS) + 1:
        return found
    if values.ordered:
        return [found[place] for place in np.linspace(0, len(found) - 1, len(_LEVELS)).round().astype(int)]
    return [*found[: len(_LEVELS)], (counted(len(found) - len(_LEVELS), "other"), np.array(to_rgba(_RARE)))]


def key_lines(columns: Iterable[tuple[Hashable, Values]], width: float) -> list[KeyLine]:
    """The lines of a key so many inches wide. Columns with the same levels share theirs."""
    alike: dict[tuple[object, ...], tuple[list[Hashable], list[Entry]]] = {}
    for name, values in columns:
        if values.levels is not None and (own := entries(values)):
            alike.setdefault((values.ordered, *(level for level, _ in own)), ([], own))[0].append(name)
    lines: list[KeyLine] = []
    for names, own in list(alike.values())[:_KEYED]:
        more = f" and {len(names) - 2} more" if len(names) > 2 else ""
        lines.append((f"{', '.join(short(name, 18) for name in names[:2])}{more}:", []))
        used = len(lines[-1][0])
        for level, shade in own:
            text = short(level, 20)
            if (used := used + len(text) + 4) > width * _LETTERS_AN_INCH:
                lines.append(("   ", []))
                used = len(text) + 7
            lines[-1][1].append((text, shade))
    if rest := sum(len(names) for names, _ in list(alike.values())[_KEYED:]):
        lines.append((f"In {counted(rest, 'more column')}, levels take these colours in the same order.", []))
    return lines


def key_height(lines: list[KeyLine]) -> float:
    """In inches."""
    return _LINE * len(lines)


def draw_key(ax: Axes, lines: list[KeyLine]) -> None:
    """Beneath the label of the x axis, and flush with the left of the axes."""
    rows: list[Artist] = []
    for heading, own in lines:
        parts: list[Artist] = [TextArea(heading, textprops={"size": SMALL, "color": NOTE})]
        for text, shade in own:
            swatch = DrawingArea(10, 7)
            swatch.add_artist(Rectangle((3, 0), 7, 7, facecolor=tuple(shade), linewidth=0))
            parts += [swatch, TextArea(text, textprops={"size": SMALL, "color": INK})]
        rows.append(HPacker(children=parts, align="baseline", pad=0, sep=3))
    if rows:
        key = AnnotationBbox(
            VPacker(children=rows, align="left", pad=0, sep=4),
            (0, 0),
            (0, -6),
            xycoords=(ax.transAxes, ax.xaxis.label),
            boxcoords="offset points",
            box_alignment=(0, 1),
            frameon=False,
            pad=0,
            annotation_clip=False,
        )
        ax.add_artist(key).set_clip_on(False)
