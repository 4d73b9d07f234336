"""What the estimators accept as rows and labels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from paintbox.errors import DataError
from paintbox.samplers.arrays import Ints
from paintbox.tables.reading import read_table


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


def names_of(X: Any) -> "pd.Index[Any] | None":
    return X.columns if isinstance(X, pd.DataFrame) else None


def read_new_X(estimator: Any, X: Any) -> Any:
    """Rows for a fitted estimator, whose `_names` are `names_of` the X that it was fitted on."""
    check_is_fitted(estimator)
    X, names = read_X(X), estimator._names
    validate_data(estimator, X, reset=False, skip_check_array=True)
    # scikit-learn compares only names that are strings.
    if names is not None and isinstance(X, pd.DataFrame) and not X.columns.equals(names):
        raise DataError(f"X must have the fitted columns, in their order: {list(names[:8])}, ...")
    return X


def read_y(y: Any, rows: int) -> Any:
    """One label for each row."""
    if y is None:
        raise DataError("A vote requires y to be passed, but the target y is None.")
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
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise DataError(f"y is infinite at position {np.isinf(labels).argmax()}. Give each row a class.")
    check_classification_targets(labels)
    return labels


def classes_of(y: Any) -> tuple[Any, Ints]:
    """The classes, sorted, and each row's position among them."""
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise DataError(f"y has only one class, {classes.tolist()[0]!r}. Give rows of at least two classes.")
    return classes, codes
