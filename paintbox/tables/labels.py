"""New rows' labels, matched to a fitted column's levels."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from paintbox.families.base import Column, Encoding
from paintbox.families.category import factorize
from paintbox.tables.files.cells import ANSWERS
from paintbox.tables.files.options import Note

_NAMED = 3


def levels_by_column(
    encodings: Mapping[Hashable, Encoding], frame: pd.DataFrame
) -> dict[Hashable, Sequence[Hashable]]:
    found = ((name, encodings[name]) for name in frame.columns if name in encodings)
    return {
        name: own.levels
        for name, own in found
        if not own.numeric and hasattr(own, "levels") and own._reads_labels
    }


def matched(column: Column, levels: Sequence[Hashable]) -> Column | None:
    """With a level in place of each label that differs from it only in type or spaces; None if there are none."""
    (codes, labels), known = factorize(column), set(levels)
    if known.issuperset(labels):
        return None
    answers = len(levels) == 2 and all(_key(level, False).lower() in ANSWERS for level in levels)
    keys = [_key(level, answers) for level in levels]
    shared = Counter(keys)
    by_key = {key: level for key, level in zip(keys, levels, strict=True) if shared[key] == 1}
    found = [label if label in known else by_key.get(_key(label, answers), label) for label in labels]
    if all(new is old for new, old in zip(found, labels, strict=True)):
        return None
    return pd.Series(
        np.fromiter([*found, np.nan], object)[codes], column.index, name=column.name
    ).infer_objects()


def unseen(column: Column, levels: Sequence[Hashable]) -> Counter[Hashable]:
    """How many rows have each label that is not a level."""
    (codes, labels), known = factorize(column), set(levels)
    counts = np.bincount(codes + 1, minlength=len(labels) + 1)[1:].tolist()
    plain = (label.item() if isinstance(label, np.generic) else label for label in labels)
    return Counter({label: count for label, count in zip(plain, counts, strict=True) if label not in known})


def note_of(name: Hashable, counts: Counter[Hashable], levels: Sequence[Hashable], fate: str) -> Note:
    by_text, parts = {str(level).casefold(): level for level in levels}, []
    for label, count in counts.most_common(_NAMED):
        near = difflib.get_close_matches(str(label).casefold(), by_text, n=1)
        parts.append(
            f"{label!r} in {count:,}" + "".join(f" (the nearest level is {by_text[text]!r})" for text in near)
        )
    more = f", and {len(counts) - _NAMED:,} more" * (len(counts) > _NAMED)
    rows = "1 row has a label" if counts.total() == 1 else f"{counts.total():,} rows have labels"
    return Note(
        name,
        f"{rows} that the fit has not seen: {', '.join(parts)}{more}. {fate} Correct any that are misspelt.",
    )


def _key(label: Hashable, answers: bool) -> str:
    """The same for 2, 2.0 and "2 "; and among `answers`, for every spelling of yes."""
    text = " ".join(unicodedata.normalize("NFKC", str(label)).split()).removesuffix(" 00:00:00")
    with suppress(ValueError):
        number = int(text) if text.isdecimal() else float(text)
        text = str(int(number)) if number % 1 == 0 else f"{number:.7g}"  # the digits that a float32 has
    if answers and text.lower() in ANSWERS:
        return str(ANSWERS[text.lower()])
    return text.lower() if text.lower() in ("true", "false") else text
