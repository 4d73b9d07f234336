"""Fonts for letters that matplotlib's own lacks, such as Chinese and Japanese."""

import functools
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.text import Text

P = ParamSpec("P")
DrawnT = TypeVar("DrawnT", bound=Artist)


def lettered(draw: Callable[P, DrawnT]) -> Callable[P, DrawnT]:
    """Let a picture's texts fall back on those of the system's fonts that have their letters."""

    @functools.wraps(draw)
    def with_fonts(*arguments: P.args, **options: P.kwargs) -> DrawnT:
        drawn = draw(*arguments, **options)
        for text in drawn.findobj(Text):
            if not text.get_text().isascii():
                lacking = set(map(ord, text.get_text())) - _letters(
                    font_manager.findfont(text.get_fontproperties())
                )
                text.set_fontfamily(
                    [*text.get_fontfamily(), *sorted(set(filter(None, map(_family_with, lacking))))]
                )
        return drawn

    return with_fonts


@functools.cache
def _family_with(letter: int) -> str | None:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name))
    usable = (font for font in fonts if "Last Resort" not in font.name)  # which draws the boxes
    return next((font.name for font in usable if letter in _letters(font.fname)), None)


@functools.cache
def _letters(path: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):
        return frozenset({ord("\n"), *font_manager.get_font(path).get_charmap()})
    return frozenset()
