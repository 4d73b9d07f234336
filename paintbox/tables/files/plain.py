"""A file's column that Arrow can read at once, since nothing in it is in doubt."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paintbox.tables.files.cells import ANSWERS, MISSING, NEAR_VALUE, NO_VALUE, PROBED, find_twins, is_value
from paintbox.tables.files.numbers import PLAIN
from paintbox.tables.limits import MOST_LEVELS

_BLANK = pa.array(sorted(MISSING))
_ODD = rf"(?i)^[\pZ\pC']|[\pZ\pC]$|^({'|'.join(map(re.escape, [*NO_VALUE, *ANSWERS]))})$"
_KINDS = {
    pa.int64(): re.compile(r"-?\d+"),
    pa.timestamp("us"): re.compile(r"\d{4}-\d\d-\d\d.*"),
    pa.float64(): re.compile(r"[-+.,\deE]+"),
}


def hold_fractions(texts: Sequence[str]) -> bool:
    return bool(re.search(r"\.0*[1-9]", " ".join(texts))) and all(
        map(PLAIN["."].fullmatch, filter(None, texts))
    )


def plain_values(texts: Any, decimal: str | None) -> Any:
    """Whole numbers, numbers with this `decimal` mark, ISO dates or labels; or None, if it needs a closer look."""
    if texts.type == pa.float64():
        return _as_numpy(texts)
    top = [text for text in texts[:20].to_pylist() if text]
    filled = [text for text in top if text not in MISSING]
    for kind, pattern in _KINDS.items():
        mark = decimal if kind == pa.float64() else "."
        if filled and mark and all(map(pattern.fullmatch, filled)):
            with suppress(pa.ArrowInvalid):
                values = _as_numpy(_cast(texts, kind, mark, gaps=top != filled))
                return None if _holds_codes(texts, values) else values
    return texts.to_pandas().fillna(np.nan).array if filled and _holds_labels(texts) else None


def _as_numpy(values: Any) -> Any:
    return np.concatenate([part.to_numpy(zero_copy_only=False) for part in values.chunks])


def _cast(texts: Any, kind: Any, mark: str | None, gaps: bool) -> Any:
    if mark == ",":  # and a point, which may set off thousands, must then fail
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".")
    if not gaps:
        with suppress(pa.ArrowInvalid):
            return texts.cast(kind)
    return pc.if_else(pc.is_in(texts, _BLANK), None, texts).cast(kind)


def _holds_codes(texts: Any, values: Any) -> bool:
    """Whether a number would lose its leading zeros, or its last digits."""
    kind = values.dtype.kind
    if kind == "M" or (kind == "f" and (abs(np.modf(values[:PROBED])[0]) > 0).any()):
        return False
    padded = texts.filter(pc.starts_with(texts, "0"))
    largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
    return bool(largest >= 1e18 or pc.any(pc.match_substring_regex(padded, r"^0\w")).as_py())


def _holds_labels(texts: Any) -> bool:
    """Twins are not looked for among more labels than can be modelled."""
    distinct = texts.unique().drop_null()
    probed = distinct[:: 1 + len(distinct) // PROBED].to_pylist()
    return not (
        any(is_value(text) or NEAR_VALUE.fullmatch(text) or re.match(r"-?\d+ days", text) for text in probed)
        or pc.any(pc.match_substring_regex(distinct, _ODD)).as_py()
        or (len(distinct) <= MOST_LEVELS and find_twins(distinct.to_pylist()))
    )
