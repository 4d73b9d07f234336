"""Names, numbers and lists as a summary prints them."""

import itertools
import math
from collections.abc import Sequence

LONGEST_NAME = 40
LONGEST_LIST = 340


def plain(text: str) -> str:
    """Text with its line breaks and terminal codes spelt out, so that a user's cannot reshape the output."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def name(label: object) -> str:
    """A column's name or a level. A long one loses its middle, since names often differ only at the end."""
    text = plain(str(label)) or "''"
    return text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME - 15]}...{text[-12:]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """A share, which rounding never turns into all or none.

    >>> [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)]
    ['0%', '<1%', '50%', '>99%', '100%']
    """
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def listed(items: Sequence[str], separator: str = ", ") -> str:
    """As many items as fit in a few lines, and a count of the rest."""
    ends = itertools.accumulate(len(item) + len(separator) for item in items)
    limit = max(1, sum(end <= LONGEST_LIST for end in ends))
    more = f"{separator}and {len(items) - limit:,} more" if len(items) > limit else ""
    return separator.join(items[:limit]) + more


def span(low: float, high: float) -> str:
    """A range, with about the digits that its width warrants.

    >>> span(36.1234, 41.789), span(1e9 + 0.25, 1e9 + 0.5), span(2007, 2007), span(2e-9, 3.5e-8)
    ('36.12 to 41.79', '1,000,000,000.25 to 1,000,000,000.5', '2007', '2e-09 to 3.5e-08')
    """
    if low == high:
        return f"{low:,.10g}" if abs(low) >= 1e4 else f"{low:.6g}"
    width = abs(high - low) if math.isfinite(high - low) else high
    return f"{_number(low, width)} to {_number(high, width)}"


def _number(value: float, width: float) -> str:
    if value == 0:
        return "0"
    place = math.floor(math.log10(abs(value)))
    digits = min(15, 3 + max(0, place - math.floor(math.log10(width))))
    if not -5 < place < 15:
        return f"{value:.{digits}g}"
    text = f"{value:{',' if place >= 4 else ''}.{max(0, digits - 1 - place)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text
