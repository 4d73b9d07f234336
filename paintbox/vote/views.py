"""Which columns of one X make each view."""

import numbers
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from paintbox.errors import DataError
from paintbox.options import suggest
from paintbox.samplers.arrays import Ints

# Messages count the columns of X as "feature(s)", since scikit-learn's checks look for that word.


def resolve_views(views: Any, X: Any) -> dict[Hashable, Ints]:
    """The positions in `X` of each view's columns. Views may overlap, and need not cover `X`.

    `views` is a dict from a view's name to its columns, a list of such columns (named 0, 1, ...), a fit's `views`,
    or None for one view of everything. Columns are names, positions, slices of either, or a boolean mask. A whole
    number is a position, unless `X` is a DataFrame whose columns are named by whole numbers.

    >>> resolve_views({"left": slice(2), "right": [-1]}, np.zeros((5, 4)))
    {'left': array([0, 1]), 'right': array([3])}
    """
    width = X.shape[1]
    names = X.columns if isinstance(X, pd.DataFrame) else None
    if views is None:
        views = {"all": slice(None)}
    elif isinstance(views, pd.Series):
        views = {view: list(part.index) for view, part in views.groupby(views, observed=True)}
    elif isinstance(views, list | tuple):
        views = dict(enumerate(views))
    elif not isinstance(views, Mapping):
        raise TypeError(
            f"views must be a dict from names to columns, a list of columns or a fit's views, not {views!r}."
        )
    if not views:
        raise ValueError("views is empty. Give at least one view, or None for one view of every column.")
    return {view: _positions(view, columns, names, width) for view, columns in views.items()}


def named_views(positions: Mapping[Hashable, Ints], X: Any) -> dict[Hashable, Any]:
    """Each view's columns as an estimator's `views_` gives them: by name, if `X` has names."""
    return {
        view: list(X.columns[at]) if isinstance(X, pd.DataFrame) else at for view, at in positions.items()
    }


def take(X: Any, positions: Ints) -> Any:
    """These columns, as the same kind of thing as `X`; or as a sparse matrix, if they are all sparse."""
    if isinstance(X, pd.DataFrame):
        view = X.iloc[:, positions]
        if all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in view.dtypes):
            return cast(Any, view).sparse.to_coo().tocsr()
        return view
    if not sparse.issparse(X):
        return X[:, positions]
    adjacent = (np.diff(positions) == 1).all()  # a slice costs nothing for the columns it leaves out
    return X.tocsr()[:, slice(positions[0], positions[-1] + 1) if adjacent else positions]


def _positions(view: Hashable, columns: Any, names: "pd.Index[Any] | None", width: int) -> Ints:
    if isinstance(columns, slice):
        found = _sliced(view, columns, names, width)
    else:
        several = isinstance(columns, Iterable) and not isinstance(columns, str)
        listed = list(columns) if several else [columns]
        if listed and all(isinstance(column, bool | np.bool_) for column in listed):
            if len(listed) != width:
                raise DataError(
                    f"The mask of view {view!r} has {len(listed)} entries. Give one for each of {width} columns."
                )
            found = np.flatnonzero(listed)
        else:
            found = np.array([_position(view, column, names, width) for column in listed], dtype=np.int64)
    if not len(found):
        raise DataError(f"View {view!r} is empty. Give it some of the {width} columns of X, or leave it out.")
    unique, counts = np.unique(found, return_counts=True)
    if counts.max() > 1:
        twice = int(unique[counts.argmax()])
        raise DataError(
            f"View {view!r} has column {twice if names is None else names[twice]!r} twice. Give it once."
        )
    return found


def _sliced(view: Hashable, span: slice, names: "pd.Index[Any] | None", width: int) -> Ints:
    """A slice of names includes its end, as in pandas; one of numbers is always of positions."""
    start, stop = span.start, span.stop
    if not (start is None or isinstance(start, numbers.Integral)):
        start = _position(view, start, names, width)
    if not (stop is None or isinstance(stop, numbers.Integral)):
        stop = _position(view, stop, names, width) + 1
    if stop is not None and int(stop) > width:
        raise DataError(f"View {view!r} runs to column {stop}, but X has {width} feature(s). Shorten it.")
    return np.arange(*slice(start, stop, span.step).indices(width))


def _position(view: Hashable, column: Any, names: "pd.Index[Any] | None", width: int) -> int:
    if not isinstance(column, Hashable) or isinstance(column, bool | np.bool_):
        raise TypeError(f"View {view!r} must list names or positions of columns, not {column!r}.")
    whole = isinstance(column, numbers.Integral)
    if names is not None and (not whole or names.inferred_type in ("integer", "mixed-integer")):
        if column not in names:
            raise DataError(f"View {view!r} has the unknown column {column!r}. {suggest(column, names)}")
        place = names.get_loc(column)
        if not isinstance(place, numbers.Integral):
            raise DataError(f"View {view!r} asks for {column!r}, which names several columns. Rename them.")
        return int(place)
    if not isinstance(column, numbers.Integral):
        raise DataError(
            f"View {view!r} has the column {column!r}, but X has no names. Give positions, or pass a DataFrame."
        )
    if not -width <= int(column) < width:
        raise DataError(
            f"View {view!r} has the unknown column {column}: X has {width} feature(s), numbered from 0."
        )
    return int(column) % width
