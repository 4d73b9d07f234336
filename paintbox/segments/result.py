"""Segments as the user gets them."""

from typing import Any

import numpy as np
import pandas as pd

from paintbox.samplers.arrays import Bools, Floats, Ints

_SIZES_SHOWN = 8


class Segments:
    """The groups that a person would see in a table's rows. Made by `CrossCatFit.segments`.

    Examples
    --------
    >>> import paintbox as pb
    >>> fit = pb.fit({"a": list("xxy" * 30), "b": list("uuv" * 30)}, chains=2, draws=30, seed=0)
    >>> fit.segments()
    <Segments of view 0: 2 segments, of 60 and 30 rows; no outliers>
    """

    def __init__(
        self, index: "pd.Index[Any]", view: int, labels: Ints, probabilities: Floats, outliers: Bools
    ) -> None:
        self._index = index
        self._view = view
        self._labels = labels
        self._probabilities = probabilities
        self._outliers = outliers

    def __repr__(self) -> str:
        sizes, strays = [f"{size:,}" for size in np.bincount(self._labels)], int(self._outliers.sum())
        if len(sizes) == 1:
            found = f"1 segment, of all {sizes[0]} rows"
        elif len(sizes) > _SIZES_SHOWN:
            found = f"{len(sizes)} segments, of {sizes[0]} down to {sizes[-1]} rows"
        else:
            found = f"{len(sizes)} segments, of {', '.join(sizes[:-1])} and {sizes[-1]} rows"
        outliers = f"{f'{strays:,}' if strays else 'no'} outlier{'' if strays == 1 else 's'}"
        return f"<Segments of view {self._view}: {found}; {outliers}>"

    @property
    def view(self) -> int:
        """The view whose clusters were merged, as numbered in `fit.views`."""
        return self._view

    @property
    def labels(self) -> "pd.Series[int]":
        """Each row's segment, numbered from 0 by decreasing size. An outlier has its nearest."""
        return pd.Series(self._labels, self._index.copy(), name="segment", copy=True)

    @property
    def probabilities(self) -> pd.DataFrame:
        """The probability that each row is in each segment, averaged over the draws: rows x segments."""
        segments = pd.RangeIndex(self._probabilities.shape[1], name="segment")
        return pd.DataFrame(self._probabilities, self._index.copy(), segments, copy=True)

    @property
    def outliers(self) -> "pd.Series[bool]":
        """Whether each row is far from every segment, and has too few like it to make one."""
        return pd.Series(self._outliers, self._index.copy(), name="outlier", copy=True)
