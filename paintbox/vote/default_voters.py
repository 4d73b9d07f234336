"""The voters that `MultiviewVote` uses unless given others. Each learns its own scaling and encoding."""

import numbers
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import ComplementNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.metaestimators import available_if

from paintbox.errors import DataError
from paintbox.samplers.arrays import Floats

_LEVELS = 50  # of a column; rarer ones share the code of all zeros
_FARTHEST = 10.0  # standard deviations, so that one wild cell cannot decide a row
_EXACT_KERNEL_ROWS, _LANDMARKS = 2000, 500
_NEIGHBOURS = 7


def default_voters(view: Any) -> list["DefaultVoter"]:
    """The voters for a view's columns, which depend only on whether they are sparse."""
    kinds = ("text", "bayes", "scaled") if sparse.issparse(view) else ("linear", "kernel", "neighbours")
    return [DefaultVoter(kind) for kind in kinds]


class DefaultVoter(ClassifierMixin, BaseEstimator):  # type: ignore[misc]  # scikit-learn has no annotations
    """An encoder and a classifier, both sized to the rows that they are fitted on."""

    def __init__(self, kind: str, random_state: int | None = None) -> None:
        self.kind = kind
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self.encoder_ = _SparseEncoder(X, self.kind) if sparse.issparse(X) else _TableEncoder(X)
        encoded = self.encoder_(X)
        self.model_ = self._model(encoded).fit(encoded, y)
        self.classes_ = self.model_.classes_
        return self

    @available_if(lambda self: self.kind != "neighbours")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        if self.kind == "bayes":
            return self.model_.predict_joint_log_proba(self.encoder_(X))
        return self.model_.decision_function(self.encoder_(X))

    @available_if(lambda self: self.kind == "neighbours")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.model_.predict_proba(self.encoder_(X))

    def predict(self, X: Any) -> Any:
        return self.model_.predict(self.encoder_(X))

    def _model(self, encoded: Any) -> Any:
        rows = encoded.shape[0]
        match self.kind:
            case "linear":
                return LogisticRegression(max_iter=1000)
            case "kernel" if rows <= _EXACT_KERNEL_ROWS:
                return SVC(C=3.0)
            case "kernel":
                gamma = 1 / max(encoded.var(axis=0).sum(), 1.0)
                landmarks = Nystroem(gamma=gamma, n_components=_LANDMARKS, random_state=self.random_state)
                return make_pipeline(landmarks, RidgeClassifier(alpha=0.3))
            case "neighbours":
                return KNeighborsClassifier(min(_NEIGHBOURS, rows), weights="distance")
            case "bayes":
                return ComplementNB(alpha=0.1)
        return LinearSVC(class_weight="balanced", tol=1e-2, random_state=self.random_state)


class _TableEncoder:
    """Standardises numbers, puts the mean in empty cells and marks them, and gives each category a column."""

    def __init__(self, X: Any) -> None:
        self.columns = {} if _all_numbers(X) else self._survey(pd.DataFrame(X))
        values = self._values(X)
        seen = ~np.isnan(values)
        filled, count = np.where(seen, values, 0.0), np.maximum(seen.sum(axis=0), 1)
        # Dividing by the largest value first keeps the squares finite on any scale.
        self.unit = np.where(filled.any(axis=0), np.abs(filled).max(axis=0), 1.0)
        self.centre = (filled / self.unit).sum(axis=0) / count
        spread = np.sqrt((seen * (filled / self.unit - self.centre) ** 2).sum(axis=0) / count)
        self.spread = np.where(spread > 1e-14, spread, np.inf)
        self.marked = ~seen.all(axis=0) & seen.any(axis=0)

    def __call__(self, X: Any) -> Floats:
        values = self._values(X)
        scaled = np.clip((values / self.unit - self.centre) / self.spread, -_FARTHEST, _FARTHEST)
        parts = [np.nan_to_num(scaled), np.isnan(values[:, self.marked])]
        for place, levels in self.columns.items():
            codes = levels.get_indexer(pd.Index(pd.DataFrame(X).iloc[:, place], dtype=object))
            parts.append(codes[:, None] == np.arange(len(levels)))
        return np.hstack(parts)

    @staticmethod
    def _survey(frame: pd.DataFrame) -> "dict[int, pd.Index[Any]]":
        """The levels of each column that is not of numbers: those in these rows, not those its dtype lists."""
        found = {}
        for place, (_, column) in enumerate(frame.items()):
            if column.dtype.kind not in "biufmM":
                cells = column.dropna().astype(object)
                if column.dtype == object:
                    cells = cells[np.array([not isinstance(cell, numbers.Number) for cell in cells], bool)]
                found[place] = pd.Index(cells.value_counts().index[:_LEVELS], dtype=object)
        return found

    def _values(self, X: Any) -> Floats:
        if _all_numbers(X) and not self.columns:
            return np.asarray(X, dtype=np.float64)
        columns = enumerate(pd.DataFrame(X).items())
        return np.column_stack([_numbers(column, place in self.columns) for place, (_, column) in columns])


def _all_numbers(X: Any) -> bool:
    dtypes = X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype]
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)


def _numbers(column: "pd.Series[Any]", has_levels: bool) -> Floats:
    """A column's numbers and times, with NaN for its other cells."""
    if column.dtype.kind in "mM":
        times = column if column.dtype.kind == "m" else column - pd.Timestamp(0, tz=column.dt.tz)
        return np.asarray(times.dt.total_seconds(), dtype=np.float64)
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    cells = column.to_numpy(dtype=object)
    is_number = np.array([isinstance(cell, numbers.Number) for cell in cells], dtype=bool)
    text = ~is_number & ~pd.isna(cells)
    if not has_levels and text.any():
        raise DataError(
            f"Column {column.name!r} held numbers when fitted, but now holds {cells[text][0]!r}. "
            "Give a number, or leave the cell empty."
        )
    return np.where(is_number, cells, np.nan).astype(np.float64)


class _SparseEncoder:
    """Keeps the columns in use, so that cost follows the stored cells and not the width.

    The "scaled" voter divides each column by its largest value. The others treat rows as documents: they damp
    large counts by a square root, and give each row unit length.
    """

    def __init__(self, X: Any, kind: str) -> None:
        self.kind = kind
        self.used, places = np.unique(X.indices, return_inverse=True)
        self.largest = np.full(len(self.used), np.finfo(np.float64).tiny)
        np.fmax.at(self.largest, places, np.abs(X.data, dtype=np.float64))

    def __call__(self, X: Any) -> Any:
        X = sparse.csr_matrix(X)
        values, count = np.nan_to_num(X.data.astype(np.float64)), X.shape[0]
        rows = np.repeat(np.arange(count), np.diff(X.indptr))
        places = np.minimum(np.searchsorted(self.used, X.indices), len(self.used) - 1)
        kept = (self.used[places] == X.indices) & (values != 0)
        if self.kind == "scaled":
            limit = _FARTHEST * self.largest[places]
            values = np.clip(values, -limit, limit) / self.largest[places]
        else:
            lengths = np.bincount(rows, np.abs(values), minlength=count)
            signs = 1.0 if self.kind == "bayes" else np.sign(values)
            values = signs * np.sqrt(np.abs(values) / np.where(lengths > 0, lengths, 1.0)[rows])
        starts = np.r_[0, np.bincount(rows[kept], minlength=count).cumsum()]
        return sparse.csr_matrix((values[kept], places[kept], starts), shape=(count, len(self.used)))
