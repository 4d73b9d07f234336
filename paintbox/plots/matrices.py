"""A feature partition as a coloured matrix."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from paintbox.core.fit import Fit
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.plots import style
from paintbox.plots.fonts import lettered

_MOST_NAMED = 30
_MOST_ROWS = 4000  # more than any screen has pixels for


@lettered
def feature_partition(
    partition: Any,
    *,
    sort: bool = False,
    items: Iterable[object] | None = None,
    features: Iterable[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a row for each item and a column for each feature, coloured by block. Off blocks are blank.

    Colours, and the labels written in a small matrix, mean something only within a column.

    Parameters
    ----------
    partition : FeaturePartition, a fit, or labels of shape (items, features)
        A fit or a DataFrame also gives names. In a boolean matrix, False is off.
    sort : bool
        Whether to sort the rows by their blocks, the first feature's first.
    items, features : sequence, optional
        Names for the rows and the columns, shown if there are at most 30.
    ax : Axes, optional

    Examples
    --------
    >>> ax = feature_partition([[0, 0], [1, 0], [2, 1], [0, 1]], features=["person", "pose"])
    >>> [tick.get_text() for tick in ax.get_xticklabels()]
    ['person', 'pose']
    """
    if isinstance(partition, pd.DataFrame):
        items = partition.index if items is None else items
        features = partition.columns if features is None else features
    elif hasattr(partition, "feature_partition"):
        items = partition.draws.index if items is None and isinstance(partition, Fit) else items
        partition = partition.feature_partition()
    binary = isinstance(partition, np.ndarray | pd.DataFrame) and np.asarray(partition).dtype == bool
    value = FeaturePartition(partition, off=False if binary else None)
    height, width = value.shape
    row_names, column_names = _names("items", items, height), _names("features", features, width)

    # Number the blocks that are on, so that an allocation has one colour.
    off = np.array([height if label is None else label for label in value.off], dtype=np.int64)
    codes = np.where(value.labels == off, -1, value.labels - (value.labels > off))
    order = np.lexsort(codes.T[::-1]) if sort and width else np.arange(height)
    codes = codes[order]

    letters = max((len(style.plain(name)) for name in row_names), default=0) if height <= _MOST_NAMED else 0
    ax = style.axes(ax, size=(min(1.5 + 0.5 * width, 8) + 0.09 * letters, min(1.2 + 0.35 * height, 5)))
    ax.set(xlabel="feature", ylabel="item, sorted" if sort else "item")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    if codes.size == 0:
        ax.set(xticks=[], yticks=[])
        ax.text(0.5, 0.5, "empty", ha="center", va="center", color=style.MUTED, transform=ax.transAxes)
        return ax
    rgba = style.colours(codes[:: -(-height // _MOST_ROWS)])
    ax.imshow(rgba, aspect="auto", interpolation="nearest", extent=(-0.5, width - 0.5, height - 0.5, -0.5))
    ax.grid(False)
    _ticks(ax.xaxis, column_names, np.arange(width))
    _ticks(ax.yaxis, row_names, order)
    if column_names and max(len(str(name)) for name in column_names) > 6:
        for tick in ax.get_xticklabels():
            tick.set(rotation=45, ha="right", rotation_mode="anchor")
    if width <= 2 * _MOST_NAMED:
        ax.vlines(np.arange(width - 1) + 0.5, -0.5, height - 0.5, color="white", linewidth=min(3, 40 / width))
    if height <= _MOST_NAMED:
        ax.hlines(np.arange(height - 1) + 0.5, -0.5, width - 0.5, color="white", linewidth=1)
    if max(height, width) <= 16 and codes.max() > 0:
        for item, feature in np.argwhere(codes >= 0):
            ink = style.ink_on(rgba[item, feature])
            ax.text(feature, item, str(value.labels[order[item], feature]), ha="center", va="center", c=ink)
    return ax


def _names(option: str, names: Iterable[object] | None, count: int) -> list[object]:
    listed = [] if names is None else list(names)
    if names is not None and len(listed) != count:
        raise ValueError(f"{option} must give a name for each of the {count} {option}, not {len(listed)}.")
    return listed


def _ticks(axis: Axis, names: list[object], order: np.ndarray) -> None:
    if len(order) <= _MOST_NAMED:
        axis.set_ticks(range(len(order)), [style.plain(names[i] if names else i) for i in order])
    else:
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
