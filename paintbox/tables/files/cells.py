"""A column of text as the numbers, dates or labels that it spells. Each distinct text is looked at once."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.tables.files import dates, numbers
from paintbox.tables.files.options import Note, ReadOptions

FEW = 10  # so few distinct numbers make a fair category too
PROBED = 200  # distinct texts that decide whether the rest are worth parsing

# Missing among labels too. Case matters there: Na is sodium, and Nan a name.
MISSING = {"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "n.a.", "N.A."}
_MARKS = {"?", "-", "--", "---", ".", "..", "...", "\u2013", "\u2014"}
_SHEET_ERRORS = {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_WORDS = {"none", "nil", "missing", "unknown", "nat", "n/d", "-nan", "(null)", "(blank)", "not available"}
NO_VALUE = {spelling.lower() for spelling in MISSING} | _MARKS | _SHEET_ERRORS | _WORDS
ANSWERS = dict.fromkeys(["yes", "y", "true", "t", "1"], True) | dict.fromkeys(
    ["no", "n", "false", "f", "0"], False
)
_GROUPS = re.compile(r"\d{1,3}([. ]\d{1,3}){2,}")
# With a unit; a month that might be a season, or whose year might be a day; or a clock that dates.py does not read.
NEAR_VALUE = re.compile(
    r"-?\d[\d.,]* [^\d\s]{1,6}|-?\d+[.,]\d+[^\d\s]{1,6}|\d{4}-\d\d|\d\d?/\d{4}|[A-Z][a-z]{2}-\d\d|[\d/ -]+:\d\d.*"
)
ESCAPED = re.compile(r"'+([\t\r]|\s*[=+\-@])")  # as text that a spreadsheet would run is written


@dataclass
class Context:
    """What the rest of the table says about a column's text.

    `marks` are the decimal marks that its other numbers prove, and `usual` is the one that its kind of
    file has. `locate` names the place of a row, given its position.
    """

    options: ReadOptions
    notes: list[Note]
    locate: Callable[[int], str]
    marks: Collection[str] = ()
    usual: str | None = "."
    asking: bool = False  # whether these are a question's rows, and so come with no options


def lacks_value(text: str) -> bool:
    """Whether stripped text, among numbers or dates, stands for a missing cell."""
    return not text or text.lower() in NO_VALUE


def is_value(text: str) -> bool:
    return numbers.is_number(text) or bool(dates.match_date(text))


def find_twins(labels: Iterable[str]) -> tuple[str, str] | None:
    """The first two labels that differ only in case, in Unicode form or by a final point."""
    first: dict[str, str] = {}
    for text in labels:
        twin = first.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text)
        if twin != text:
            return twin, text
    return None


class TextColumn:
    """One column's text, and the ways to read it."""

    def __init__(self, column: Column, context: Context) -> None:
        self.name: Hashable = column.name
        self.index, self.context, self.options = column.index, context, context.options
        self.codes, distinct = column.factorize()
        self.texts: list[str] = [str(text).strip() for text in distinct.tolist()]
        self.counts = np.bincount(self.codes + 1, minlength=len(distinct) + 1)[1:].tolist()
        self.missing = self.options.missing_in(self.name)
        self.given = {at: text for at, text in enumerate(self.texts) if text and text not in self.missing}
        self.filled = {at: text for at, text in self.given.items() if not lacks_value(text)}

    def as_values(self, *, in_file: bool) -> Column | None:
        """The column as numbers, dates or durations, or None if it holds labels."""
        if self._is_dotted_codes():
            return None
        if self._mostly(numbers.is_number):
            return self._as_numbers(in_file)
        if self._mostly(dates.match_date):
            return self._as_dates(in_file)
        if self.filled and all(map(dates.DURATION.fullmatch, self.filled.values())):
            if any(text.count(":") == 1 for text in self.filled.values()):
                self._note(
                    "times with one colon were read as hours and minutes. To keep them, name it in text=."
                )
            return self._spread(self.filled, dates.to_durations(list(self.filled.values())))
        if len(texts := list(self.filled.values())) > FEW and all(map(NEAR_VALUE.fullmatch, texts)):
            self._note(
                f"{texts[0]!r} was kept as a label. If it is a value, write it as 1.5, 2024-02-13 or 13:05."
            )
        return None

    def as_text(self) -> Column:
        """The column as written, less stray spaces. A Categorical, so that no later reading parses it."""
        return self._spread(self.given, _unescaped(self.given)).astype("category")

    def as_labels(self) -> Column:
        """The column as labels, with missing cells found and the spellings of yes and no made one."""
        absent = self._missing_labels()
        labels = {at: text for at, text in self.given.items() if text not in absent}
        if not labels:
            return pd.Series(np.nan, index=self.index, name=self.name)
        lowered = {text.lower() for text in labels.values()}
        if lowered <= {"true", "false"}:
            truths = self._spread(
                labels, pd.Series([text.lower() == "true" for text in labels.values()], dtype="boolean")
            )
            return truths if truths.hasnans else truths.astype(bool)
        if lowered <= ANSWERS.keys() and len({ANSWERS[text] for text in lowered}) == 2:
            labels = self._one_spelling(labels)
        elif twins := find_twins(labels.values()):
            self._note(f"{twins[0]!r} and {twins[1]!r} are spelt almost alike, and were kept as two labels.")
        return self._spread(labels, _unescaped(labels))

    def _missing_labels(self) -> set[str]:
        present, others = set(self.given.values()), set(self.filled.values())
        absent = present & MISSING | {text for text in present if text.lower() in _SHEET_ERRORS}
        answers = {text.lower() for text in others} <= ANSWERS.keys()
        if answers:
            return present - others
        codes = sum(bool(re.fullmatch("[A-Z]{2}", text)) for text in others)
        if "NA" in present and 2 * codes >= len(others):
            absent.remove("NA")
            self._note(
                "'NA' was kept as a label, among other two-letter codes. If it is not one, list it in missing=."
            )
        elif "NA" in present and codes:
            self._note("'NA' was read as missing. If it is a code, name the column in text=.")
        for mark in sorted(present & _MARKS if "+" not in present else ()):
            absent.add(mark)
            self._note(f"{mark!r} was read as missing. If it is a label, name the column in text=.")
        for word in sorted(present - others - absent - _MARKS - {"NA"}):
            if word.lower() not in ("unknown", "na") and word != "none":
                self._note(f"{word!r} was kept as a label. If it is not one, list it in missing=.")
        return absent

    def _one_spelling(self, labels: dict[int, str]) -> dict[int, str]:
        seen = Counter[str]()
        for at, text in labels.items():
            seen[text] += self.counts[at]
        usual = {ANSWERS[text.lower()]: text for text, _ in reversed(seen.most_common())}
        if len(seen) > 2:
            self._note(f"the spellings {sorted(seen)} were read as {usual[True]!r} and {usual[False]!r}.")
        return {at: usual[ANSWERS[text.lower()]] for at, text in labels.items()}

    def _is_dotted_codes(self) -> bool:
        """Addresses and telephone numbers have the same three or more groups in every row, as amounts seldom do."""
        texts = list(self.filled.values())
        if self.options.thousands or not all(map(_GROUPS.fullmatch, texts or [""])):
            return False
        shapes = {re.sub(r"\d", "", text) for text in texts}
        if self.options.decimal and (shapes != {"..."} or max(map(int, ".".join(texts).split("."))) > 255):
            return False
        full = all(len(group) == 3 for text in texts for group in re.split("[. ]", text))
        if len(shapes) > 1 or not (full or shapes == {"..."}):
            return False
        if full:
            self._note(f"{texts[0]!r} was kept as a label. If it is a number, give thousands=.")
        return True

    def _as_numbers(self, in_file: bool) -> Column | None:
        code = next(filter(numbers.CODE.fullmatch, self.filled.values()), None)
        if code and not any("." in text or "," in text for text in self.filled.values()):
            if in_file:
                self._note(
                    f"{code!r} looks like a code, so the column was kept as text. If it holds quantities, declare it in types=."
                )
            return None
        parts = {at: numbers.split_digits(text) for at, text in self.filled.items()}
        point, comma = (
            {at: numbers.to_number(digits, mark) for at, (digits, _) in parts.items()} for mark in ".,"
        )
        if self._has_strays(
            [at for at in parts if point[at] is None and comma[at] is None], "number", in_file
        ):
            return None
        mark = self._decimal_mark(point, comma)
        if point != comma:
            self.options.found.setdefault("decimal", set()).add(mark)
        values = point if mark == "." else comma
        told = self.options.decimal or self.options.habits.get("decimal")
        if mark == "," != told and self.context.usual:  # "1,3" may list two answers
            self._note("its commas were read as decimal marks. If they are not, name the column in text=.")
        for at, value in values.items():
            if value is None:
                self._refuse(
                    at, f"That is no number with {mark!r} as its decimal mark. Correct it, or give decimal=."
                )
        units = {unit: at for at, (_, unit) in reversed(parts.items()) if unit}
        bare = next((at for at, (_, unit) in parts.items() if not unit and values[at]), None)
        if len(units) > 1 or ("%" in units and bare is not None):
            odd = max(units.values()) if bare is None or len(units) > 1 else max(bare, units["%"])
            self._refuse(
                odd, "Earlier cells have another unit. Give them all in one, or name the column in text=."
            )
        for unit, at in units.items():
            self._note(f"the sign {unit} was dropped, so {self.texts[at]!r} is {values[at]}.")
        read = self._spread(values, pd.Series(list(values.values())))
        listed = [numbers.to_number(text, mark) for text in self.missing]
        return read.mask(read.isin([value for value in listed if value is not None]))

    def _decimal_mark(self, point: dict[int, Any], comma: dict[int, Any]) -> str:
        if self.options.decimal:
            return self.options.decimal
        misfits = [sum(value is None for value in values.values()) for values in (point, comma)]
        doubtful = next((at for at in point if point[at] != comma[at]), None)
        if any(misfits) or doubtful is None:
            return "." if misfits[0] <= misfits[1] else ","
        text, marks = self.texts[doubtful], self.context.marks
        habit, larger = self.options.habits.get("decimal"), max(abs(point[doubtful]), abs(comma[doubtful]))
        if habit and {*marks} != {habit} and self._far_above_fitted(larger):
            return "," if "," in text else "."  # so it sets off no thousands, whatever else suggests it
        if len(marks) == 1:
            return next(iter(marks))
        if habit:
            return str(habit)
        if self.context.usual and "," not in text:
            self._note(
                f"{text!r} was read with a decimal point. If it is {comma[doubtful]}, give decimal=','."
            )
            return "."
        self._refuse(
            doubtful,
            f"That is {point[doubtful]} with decimal='.' and {comma[doubtful]} with decimal=','. Give one.",
        )

    def _far_above_fitted(self, value: Any) -> bool:
        fitted = None if self.options.fitted is None else self.options.fitted.get(self.name)
        return fitted is not None and fitted.dtype.kind in "iuf" and bool(value > 30 * fitted.abs().max())

    def _as_dates(self, in_file: bool) -> Column | None:
        matches = {at: dates.match_date(text) for at, text in self.filled.items()}
        if self._has_strays([at for at, date in matches.items() if not date], "date", in_file):
            return None
        found = {at: date for at, date in matches.items() if date}
        dayfirst = self._dayfirst({at: date.day.order for at, date in found.items() if date.day.order})
        read = dates.to_dates(list(found.values()), dayfirst)
        if read.hasnans:
            at = list(found)[int(read.isna().argmax())]
            order = f" with the {'day' if dayfirst else 'month'} first" * bool(found[at].day.order)
            self._refuse(at, f"There is no such date{order}. Correct it, or name the column in text=.")
        for place, date in [pair for pair in enumerate(found.values()) if pair[1].day.short_year][:1]:
            example = f"{date.day.text!r} is {read.iloc[place].date()}"
            self._note(
                f"two-digit years were read as 1969 to 2068, so {example}. If not, write them in full."
            )
        if len({date.zoned for date in found.values()}) > 1:
            self._note("only some times name their zone, and the others were read as UTC.")
        return self.options.without_missing(self._spread(found, read))

    def _dayfirst(self, orders: dict[int, tuple[int, int]]) -> bool:
        if self.options.dayfirst is not None:
            return self.options.dayfirst
        for at, (first, second) in orders.items():
            if max(first, second) > 12:
                self.options.found.setdefault("dayfirst", set()).add(first > 12)
                if self.options.habits.get("dayfirst", first > 12) != (first > 12):
                    shown = f"{'day' if first > 12 else 'month'} first, as {self.texts[at]!r} must be"
                    self._note(f"its dates were read {shown}, unlike the fitted table's.")
                return first > 12
        for at, (first, second) in orders.items():
            if first != second and "dayfirst" not in self.options.habits:
                self._refuse(
                    at,
                    "No date shows whether the day or the month is first. Give dayfirst=True or dayfirst=False"
                    f"{' to read_table' * self.context.asking}.",
                )
            if first != second:
                self.options.found.setdefault("dayfirst", set()).add(self.options.habits["dayfirst"])
        return bool(self.options.habits.get("dayfirst"))

    def _mostly(self, test: Callable[[str], object]) -> bool:
        probed = list(self.filled)[:: max(1, len(self.filled) // PROBED)]
        passed = [at for at in probed if test(self.texts[at])]
        cells = sum(self.counts[at] for at in passed) / max(1, sum(self.counts[at] for at in probed))
        return cells >= 0.5 or (len(passed) > FEW and 2 * len(passed) > len(probed))

    def _has_strays(self, strays: list[int], kind: str, in_file: bool) -> bool:
        """Whether words make this a column of labels. A few words among many values are an error."""
        if not strays:
            return False
        if self.name in self.options.labels:
            return True
        values = len(self.filled) - len(strays)
        if values > FEW and len(strays) <= max(5, values // 20):
            remedy = "Correct it, list it in missing=, or name the column in text=."
            self._refuse(strays[0], f"Most of its cells are {kind}s, and that is not. {remedy}")
        if in_file:
            self._note(
                f"{self.texts[strays[0]]!r} in {self._locate(strays[0])} is not a {kind}, so the column was "
                "read as labels. If it stands for no value, list it in missing=."
            )
        return True

    def _spread(self, kept: Collection[int], values: Column) -> Column:
        """A value for each row, from one for each kept text."""
        positions = np.full(len(self.texts) + 1, -1)
        positions[list(kept)] = np.arange(len(kept))
        spread = values.array.take(positions[self.codes], allow_fill=True)
        return pd.Series(spread, self.index, name=self.name)

    def _locate(self, at: int) -> str:
        return self.context.locate(int((self.codes == at).argmax()))

    def _note(self, text: str) -> None:
        self.context.notes.append(Note(self.name, text))

    def _refuse(self, at: int, remedy: str) -> NoReturn:
        raise DataError(f"Column {self.name!r} has {self.texts[at]!r} in {self._locate(at)}. {remedy}")


def _unescaped(texts: dict[int, str]) -> Column:
    return pd.Series(
        [text[1:] if text[0] == "'" and ESCAPED.match(text) else text for text in texts.values()]
    )


def read_cells(column: Column, context: Context) -> Column:
    """A file's column of text as what it spells."""
    text = TextColumn(column, context)
    if column.name in context.options.text:
        return text.as_text()
    values = text.as_values(in_file=True)
    return text.as_labels() if values is None else values
