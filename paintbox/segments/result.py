"""Segments as the user gets them."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.segments.errors import probability_errors

_SIZES_SHOWN = 8


class Segments:
    """The groups that a person would see in a table's rows. Made by `CrossCatFit.segments`.

    Notes
    -----
    **Points.** Numbers are on their modelled scale, counts are square roots, and a category has an indicator for
    each common level. A missing cell takes its mean given the row's other cells. Up to 30 principal components of
    the view's columns are kept, and 10 of the other columns, which can show what a correlation hides. On a long
    table, gaps are judged on about 3,000 rows, with more than their share from small clusters.

    **Draws.** Up to 16 are merged, spread over all chains, and four times as many if they differ on the number of
    segments. For the probabilities, each draw's clusters vote for the segment that holds most of their rows. Where
    a cluster straddles segments, each row's own values share out its vote.

    **Outliers.** A row is one if its Mahalanobis distance from every segment is more than three interquartile
    ranges beyond the upper quartile of that segment's own rows, and half as far again as their 95th percentile.
    Outliers are the same for every k.

    **The view.** By default it has the highest score: the share of each of its columns' variance that lies between
    its segments, summed over the columns, times the entropy of the segments' sizes. The 12 largest views with
    clusters compete, and so do the columns without any, together.

    **A given number.** For fewer than the gaps give, the two segments whose joining loses least likelihood are
    joined, again and again. For more, the cut that gains most is made. The draws' own clusters offer cuts; so do
    other views' segments, unless ``view=`` was given; and so does 2-means, whose gain counts for less. A twentieth
    of a segment is the least that is cut off without a gap. Nesting fixes the labels: where that leaves a row with
    a likelier segment than its own, the two probabilities are made a tie.

    **Monte Carlo errors.** Each chain makes segments on its own, and each of those counts for the segment that holds
    most of its rows. An error is the standard deviation of the chains' answers over the root of their number. So it
    is rough with four chains, and NaN with one. It says how far another seed would move an answer, and not how far
    another sample of rows would.

    Examples
    --------
    >>> import paintbox as pb
    >>> fit = pb.fit({"a": list("xxy" * 30), "b": list("uuv" * 30)}, chains=2, draws=30, seed=0)
    >>> fit.segments()
    <Segments of view 0: 2 segments, of 60 and 30 rows; no outliers>
    """

    def __init__(
        self,
        index: "pd.Index[Any]",
        view: int,
        labels: Ints,
        probabilities: Floats,
        outliers: Bools,
        by_chain: Callable[[], Iterable[tuple[Ints, Floats]]] = tuple,
    ) -> None:
        self._by_chain = by_chain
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
    def probability_errors(self) -> pd.DataFrame:
        """The Monte Carlo error of each of `probabilities`."""
        return self.probabilities * 0 + self._errors[0]

    @property
    def shares(self) -> pd.DataFrame:
        """Each segment's number of `rows`, its `share` of the table, and that share's Monte Carlo `error`.

        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xxxy" * 20), "b": list("uuuv" * 20)}, chains=2, draws=30, seed=0)
        >>> fit.segments().shares.loc[0].tolist()
        [60.0, 0.75, 0.0]
        """
        rows = np.bincount(self._labels)
        table = pd.DataFrame({"rows": rows, "share": rows / rows.sum()}).rename_axis("segment")
        return table.assign(error=np.broadcast_to(self._errors[1], len(rows)).copy())

    @cached_property
    def _errors(self) -> tuple[Floats, Floats]:
        return probability_errors(self._labels, self._by_chain())

    @property
    def outliers(self) -> "pd.Series[bool]":
        """Whether each row is far from every segment, and has too few like it to make one."""
        return pd.Series(self._outliers, self._index.copy(), name="outlier", copy=True)
