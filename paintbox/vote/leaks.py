"""Ways in which a vote may have seen the rows that would certify it, as far as they can be detected."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from paintbox.errors import DataWarning, warn
from paintbox.vote import bounds

FRESH = "Or certify on rows that nothing has seen, with certificate(X=..., y=...)."

_FALSE_ALARM = 1e-4


def why_void(views: Any, voters: Iterable[Any], held_out: int) -> str | None:
    """Why the held-out rows cannot certify a vote with these settings, and the remedy; None if they can."""
    if not held_out:
        return f"No rows were held out. Fit with holdout=0.2, say. {FRESH}"
    if isinstance(views, pd.Series):
        return (
            "The views come from a fit, which may have seen the held-out rows. Use views='discover', which "
            f"leaves them out; if that fit saw none of these rows, give its views as a dict of columns. {FRESH}"
        )
    for voter in voters:
        for part in [voter, *voter.get_params().values()]:
            if _has_learned(part):
                return (
                    f"{type(part).__name__} was fitted or frozen beforehand, so it or its settings may depend on "
                    f"the held-out rows. Give voters that are not fitted, with any search inside them. {FRESH}"
                )
    return None


def _has_learned(part: Any) -> bool:
    if isinstance(part, type) or not (hasattr(part, "get_params") and hasattr(part, "fit")):
        return False
    # check_is_fitted would also accuse transformers that learn nothing, such as Normalizer.
    return clone(part) is part or any(name.endswith("_") and name[0] != "_" for name in vars(part))


def fingerprints(X: Any) -> Any:
    """A hash of each row, which does not depend on the types that hold its numbers."""
    if sparse.issparse(X):
        cells = pd.DataFrame({"column": X.indices.astype(np.int64), "value": _coarse(pd.Series(X.data))})
        hashes = pd.util.hash_pandas_object(cells, index=False).to_numpy() * (X.data != 0)
        return np.diff(np.concatenate([np.zeros(1, np.uint64), hashes.cumsum()])[X.indptr])
    columns = enumerate(pd.DataFrame(X).infer_objects().items())
    frame = pd.DataFrame({place: _coarse(column) for place, (_, column) in columns})
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _coarse(column: "pd.Series[Any]") -> Any:
    if column.dtype.kind not in "biuf":
        return column.to_numpy(dtype=object, na_value=cast(Any, None))  # the stubs lack None
    with np.errstate(over="ignore"):
        return column.to_numpy(dtype=np.float32, na_value=np.nan)


def check_unseen(name: str, new: Any, seen: Any) -> None:
    """Refuse rows that repeat the fitted ones far more often than those repeat each other, as new rows would."""
    repeats, twins = int(np.isin(new, seen).sum()), int(pd.Series(seen).duplicated(keep=False).sum())
    at_least = 1 - bounds.holdout(len(new) - repeats, rows=len(new), delta=_FALSE_ALARM)
    if at_least > bounds.holdout(twins, rows=len(seen), delta=_FALSE_ALARM):
        raise ValueError(
            f"No certificate: {repeats} of the {len(new)} rows of {name} were used to fit the vote. "
            "Give only rows that it has not seen."
        )
    if repeats and not twins:
        warn(
            f"{repeats} of the {len(new)} rows of {name} equal rows that fitted the vote, of which no two are "
            "equal. If they are the same rows, the certificate is void: leave them out.",
            DataWarning,
        )
