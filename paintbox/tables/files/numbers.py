"""Numbers as people write them: 1,234.5 and 1.234,5, with a currency or per cent sign."""

import re
from collections.abc import Iterable

_CURRENCY = "[$€£¥₹]"
_DRESSED = re.compile(
    rf"([+-]?) ?({_CURRENCY}?) ?([+-]?)([0-9.,][0-9.,' ]*?(?:[eE][+-]?[0-9]+)?) ?(%|{_CURRENCY}|)(-?)"
)
_TYPOGRAPHY = str.maketrans("\u2212\u2013\xa0\u202f\u2009\u2019", "--   '") | {
    code + 0xFEE0: code
    for code in range(0x21, 0x7F)  # the full-width forms
}
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
CODE = re.compile(r"0[0-9]+|[0-9]{19,}")  # as a number it would lose its zeros, or its last digits
PLAIN = {
    mark: re.compile(rf" *[+-]?([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)([eE][+-]?[0-9]+)? *") for mark in ".,"
}
# Groups of two before the last are the Indian way: 12,34,567.
_GROUPED = {
    mark: re.compile(
        rf"[+-]?[1-9][0-9]{{0,2}}(([{other}' ])[0-9]{{3}}(\2[0-9]{{3}})*|(,[0-9]{{2}})+,[0-9]{{3}})([{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}


def split_digits(text: str) -> tuple[str, str]:
    """A number's signed digits and its unit. Other text comes back with no digits.

    >>> split_digits("($1,200.50)"), split_digits("12 %"), split_digits("twelve")
    (('-1,200.50', '$'), ('12', '%'), ('', ''))
    """
    if PLAIN["."].fullmatch(text) or _INFINITY.fullmatch(text):
        return text, ""
    text = text.translate(_TYPOGRAPHY)
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = f"-{text[1:-1].strip()}"
    found = _DRESSED.fullmatch(text)
    if not found:
        return "", ""
    return found[1] + found[3] + found[6] + found[4], found[2] + found[5]


def to_number(digits: str, decimal: str) -> int | float | None:
    """The value of bare digits with this decimal mark, or None if they cannot be read so.

    >>> to_number("1.234", "."), to_number("1.234", ","), to_number("1.23", ",")
    (1.234, 1234, None)
    """
    if not PLAIN[decimal].fullmatch(digits):
        if _INFINITY.fullmatch(digits):
            return float(digits)
        if not _GROUPED[decimal].fullmatch(digits) or digits.count(decimal) > 1:
            return None
        digits = re.sub("[,' ]" if decimal == "." else "[.' ]", "", digits)
    if len(digits) < 19 and digits.lstrip("+-").isdigit():
        return int(digits)
    return float(digits.replace(",", "."))


def is_number(text: str) -> bool:
    """Whether the text is a number with either decimal mark."""
    digits = split_digits(text)[0]
    return to_number(digits, ".") is not None or to_number(digits, ",") is not None


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some text proves: "1.5" and "1,234,567" prove a point, and "1.234" nothing."""
    marks = set[str]()
    for text in texts:
        if "." in marks and "," not in text and text.count(".") < 2:
            continue  # it can only prove a point again
        if "." in text or "," in text:
            digits = split_digits(text)[0]
            fitting = [mark for mark in ".," if to_number(digits, mark) is not None]
            if len(fitting) == 1:
                marks.add(fitting[0])
    return marks
