"""What `MultiviewVote` accepts as rows, labels and voters."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from paintbox.errors import DataError
from paintbox.options import suggest
from paintbox.samplers.arrays import Ints
from paintbox.tables.reading import read_table
from paintbox.vote.default_voters import default_voters
from paintbox.vote.views import take


def read_X(X: Any) -> Any:
    """A DataFrame, an array or a CSR matrix. Nothing is learned from it, and cells may be missing."""
    if hasattr(X, "columns"):
        frame = X if isinstance(X, pd.DataFrame) else read_table(X)
        if not frame.size:
            raise DataError(f"X has shape {frame.shape}. Give at least one row and one column.")
        for name, column in frame.items():
            infinite = column.isin([np.inf, -np.inf]) if column.dtype.kind in "fO" else np.zeros(1)
            if infinite.any():
                row = frame.index[np.asarray(infinite, dtype=bool)][0]
                raise DataError(f"Column {name!r} is infinite in row {row!r}. Give a number, or NaN.")
        return frame
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        X = np.array(X, dtype=object)  # or its numbers would become text
    X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite="allow-nan", input_name="X")
    if X.dtype == object:
        for cell in X.flat:
            if not pd.api.types.is_scalar(cell):
                raise TypeError(f"Each cell of the argument must be a string or a number, not {cell!r}.")
        read_X(pd.DataFrame(X, dtype=object))  # scikit-learn does not look for infinities among objects
    if sparse.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def read_y(y: Any, rows: int) -> Any:
    """One label for each row."""
    if y is None:
        raise DataError("MultiviewVote requires y to be passed, but the target y is None.")
    nullable = isinstance(getattr(y, "dtype", None), pd.api.extensions.ExtensionDtype)
    labels = column_or_1d(np.asarray(y, dtype=object) if nullable else y, warn=True)  # or they become floats
    if len(labels) != rows:
        raise DataError(f"X has {rows} rows, but y has {len(labels)} labels. Give one for each row.")
    if pd.isna(labels).any():
        raise DataError(
            f"y is missing (NaN) at position {pd.isna(labels).argmax()}. Drop rows without a label."
        )
    if labels.dtype == object:
        kind = pd.api.types.infer_dtype(labels)
        if kind in ("mixed", "mixed-integer"):
            raise DataError("Unknown label type: y mixes text with other values. Make them all text.")
        labels = labels if kind == "string" else np.array(labels.tolist())
    check_classification_targets(labels)
    return labels


def view_of(X: Any, positions: Ints) -> Any:
    """A view's columns. A DataFrame's sparse columns become a sparse matrix, if the view has no others."""
    view = take(X, positions)
    dtypes = getattr(view, "dtypes", [None])
    if all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes):
        return view.sparse.to_coo().tocsr()
    return view


def voters_by_view(voters: Any, views: Mapping[Hashable, Any]) -> dict[Hashable, list[Any]]:
    """A list of classifiers for each view. Views that a dict leaves out get the default ones."""
    by_view = voters if isinstance(voters, Mapping) else dict.fromkeys(views, voters)
    for name in by_view:
        if name not in views:
            raise ValueError(f"voters names the unknown view {name!r}. {suggest(name, views)}")
    found = {}
    for name, view in views.items():
        given = by_view.get(name)
        if given is None:
            given = default_voters(view)
        found[name] = list(given) if isinstance(given, list | tuple) else [given]
        if not found[name]:
            raise ValueError(f"View {name!r} has no voters. Give a classifier, or None for the defaults.")
        for voter in found[name]:
            if isinstance(voter, type) or not hasattr(voter, "__sklearn_tags__") or not is_classifier(voter):
                raise TypeError(
                    f"Each voter must be a scikit-learn classifier, such as LogisticRegression(), not {voter!r}."
                )
            if any(
                key.endswith("decision_function_shape") and how == "ovo"
                for key, how in voter.get_params().items()
            ):
                raise ValueError(f"{voter!r} scores pairs of classes. Use decision_function_shape='ovr'.")
    return found
