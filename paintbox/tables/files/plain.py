"""A file's column that Arrow can read at once, since nothing in it is in doubt."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from paintbox.tables.files.cells import MISSING

_BLANK = pa.array(["", *sorted(MISSING)])
_PROBED = 200


def plain_values(texts: Any, decimal: str | None) -> Any:
    """Whole numbers, numbers with this `decimal` mark, or ISO dates; or None, if the column needs a closer look."""
    for kind in (pa.int64(), *[pa.float64()] * bool(decimal), pa.timestamp("us")):
        with suppress(pa.ArrowInvalid):
            mark = decimal if kind == pa.float64() else "."
            _cast(texts[:_PROBED], kind, mark)
            values = _cast(texts, kind, mark).to_numpy()
            coded = values.dtype.kind in "if" and _holds_codes(texts, values)
            return None if coded or pd.isna(values).all() else np.require(values, requirements="W")
    return None


def _cast(texts: Any, kind: Any, mark: str | None) -> Any:
    if mark == ",":  # and a point, which may set off thousands, must then fail
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".")
    with suppress(pa.ArrowInvalid):
        return texts.cast(kind)
    texts = pc.ascii_trim_whitespace(texts)
    return pc.if_else(pc.is_in(texts, _BLANK), None, texts).cast(kind)


def _holds_codes(texts: Any, values: Any) -> bool:
    """Whether a number would lose its leading zeros, or its last digits."""
    if values.dtype.kind == "f" and (np.abs(np.modf(values)[0]) > 0).any():
        return False
    padded = pc.and_(pc.starts_with(texts, "0"), pc.greater(pc.binary_length(texts), 1))
    return bool(
        np.nanmax(np.abs(values), initial=0) >= 1e18
        or pc.any(pc.match_substring_regex(texts.filter(padded), r"^0\w")).as_py()
    )
