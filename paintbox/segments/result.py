"""Segments as the user gets them."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import numpy as np
import pandas as pd

from paintbox.core.questions.conditions import check_level
from paintbox.options import check_count
from paintbox.samplers.arrays import Floats, Ints
from paintbox.segments import assigning, choosing, comparing, dask_frames, profiles
from paintbox.segments.chosen import Chosen
from paintbox.segments.errors import probability_errors
from paintbox.segments.placing import Placer, Seating
from paintbox.segments.seen import Seen
from paintbox.storage.spreadsheets import with_row_heading, write_csv
from paintbox.tables import EncodedTable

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
    joined, again and again. For more, the cut that gains most is made. The draws' consensus offers cuts, and so do
    other views' segments, unless ``view=`` was given. So do single draws and 2-means, whose gains count for less.
    Without a gap, at least 3% of a segment is cut off. Nesting fixes the labels: where that leaves a row with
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
        table: EncodedTable,
        seen: Seen,
        view: int,
        chosen: Chosen,
        by_chain: Callable[[], Iterable[tuple[Ints, Floats]]],
        seatings: Callable[[], Iterable[Seating]],
        weights: object = None,
    ) -> None:
        self._table, self._index, self._view, self._chosen = table, table.frame.index, view, chosen
        self._labels, self._probabilities, self._outliers = (
            chosen.labels,
            chosen.probabilities,
            chosen.outliers,
        )
        self._seen, self._by_chain, self._seatings = seen, by_chain, seatings
        self._weights = comparing.survey_weights(table, weights)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_placer"}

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
        """Each segment's number of `rows`, its `share` of the table or of the weights, and that share's Monte Carlo `error`.

        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xxxy" * 20), "b": list("uuuv" * 20)}, chains=2, draws=30, seed=0)
        >>> fit.segments().shares.loc[0].tolist()
        [60.0, 0.75, 0.0]
        """
        shares = np.bincount(self._labels, self._weights) / self._weights.sum()
        table = pd.DataFrame({"rows": np.bincount(self._labels), "share": shares}).rename_axis("segment")
        return self._named(table.assign(error=np.broadcast_to(self._errors[1], len(shares)).copy()))

    @property
    def names(self) -> list[str]:
        """Each segment's name, from `CrossCatFit.with_segments` or the model's ``labels=``; or else "Segment 0" and so on."""
        return list(self._chosen.names) or [f"Segment {number}" for number in range(self._chosen.count)]

    @cached_property
    def stability(self) -> float:
        """The mean adjusted Rand index between `labels` and each chain's own, for as many segments. NaN for one chain."""
        return choosing.stability(self._labels, [labels for labels, _ in self._by_chain()])

    @cached_property
    def _errors(self) -> tuple[Floats, Floats]:
        return probability_errors(self._labels, self._weights, self._by_chain())

    @property
    def outliers(self) -> "pd.Series[bool]":
        """Whether each row is far from every segment, and has too few like it to make one."""
        return pd.Series(self._outliers, self._index.copy(), name="outlier", copy=True)

    def profile(self, *, level: float = 0.95) -> pd.DataFrame:
        """What each segment is like in each modelled column, beside the whole table.

        A row counts for its probability of being in the segment, times its survey weight. The intervals are for the
        error of sampling rows: Student's for a mean, Wilson's for a share, and Woodruff's for a quantile.

        Returns
        -------
        DataFrame
            A line for each `segment`, `column`, `statistic` and `level`, with its `value`, `lower`, `upper`, and the
            table's `overall` value. Numbers have the statistics "mean", "25%", "median" and "75%"; labels have a
            "share" for each level, among the cells that are not missing; and a column with gaps has "missing".

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xxxy" * 20), "b": list("uuuv" * 20)}, chains=2, draws=30, seed=0)
        >>> fit.segments().profile().round(2).loc[:1, ["segment", "column", "level", "value", "overall"]]
           segment column level  value  overall
        0        0      a     x    1.0     0.75
        1        0      a     y    0.0     0.25
        """
        return self._named(
            profiles.profile(self._table, self._probabilities, self._weights, check_level(level))
        )

    def importance(self) -> "pd.Series[float]":
        """How much each column alone tells the segments apart, from 0 to 1, the most first.

        It is the mutual information of the segment and the column, less what chance gives, over the segments' entropy.
        Numbers are cut into tenths, and a missing cell is a level of its own.

        >>> import paintbox as pb
        >>> table = {"a": list("xxxy" * 20), "b": list("uuuv" * 20), "c": list("p" * 40 + "q" * 40)}
        >>> pb.fit(table, chains=2, draws=30, seed=0).segments().importance().round(2).to_dict()
        {'a': 1.0, 'b': 1.0, 'c': 0.0}
        """
        return profiles.importance(self._table, self._probabilities, self._weights)

    def typical(self, n: int = 3) -> pd.DataFrame:
        """Each segment's `n` rows nearest its centre, by Mahalanobis distance, under the index (segment, row).

        Rows with fewer missing cells come first. On a long table they are taken from a sample of about 3,000.

        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xxxy" * 20), "b": list("uuuv" * 20)}, chains=2, draws=30, seed=0)
        >>> fit.segments().typical(1)["a"].tolist()
        ['x', 'y']
        """
        rows = self._placer.typical(check_count("n", n))
        return pd.concat({k: self._table.frame.iloc[own] for k, own in enumerate(rows)}, names=["segment"])

    def compare(self, outcome: object, *, level: float = 0.95) -> pd.DataFrame:
        """An outcome's mean, or its levels' shares, in each segment, corrected for uncertain membership.

        Grouping by `labels` mixes the segments, and so shrinks their differences. If the outcome depends on a row only
        through its segment, then ``E[y_i] = sum_k p_ik m_k``, where p is `probabilities`. So the means m are those of a
        weighted regression of y on p, with sandwich errors. That is the three-step correction of Bolck, Croon and
        Hagenaars (2004), with proportional assignment (Vermunt 2010). The outcome never moves the segments.

        Parameters
        ----------
        outcome : label, Series or array
            A column of the fitted table, best one in ``ignore=``; a Series with its rows; or a value for each row in
            order. Missing values are left out.
        level : float
            Of the intervals.

        Returns
        -------
        DataFrame
            For numbers or booleans, each segment's `mean`, `lower` and `upper`. For labels, `share`, `lower` and
            `upper` under the index (segment, level).

        Examples
        --------
        >>> import paintbox as pb
        >>> table = {"a": list("xxxy" * 20), "b": list("uuuv" * 20), "spent": [1, 2, 3, 9] * 20}
        >>> fit = pb.fit(table, pb.Multiview(ignore=["spent"]), chains=2, draws=30, seed=0)
        >>> fit.segments().compare("spent")["mean"].round(1).tolist()
        [2.0, 9.0]
        """
        return self._named(
            comparing.compare(self._table, outcome, self._probabilities, self._weights, check_level(level))
        )

    @overload
    def assign(self, rows: object, *, out: None = None, **reading: Any) -> pd.DataFrame: ...

    @overload
    def assign(self, rows: object, *, out: str | os.PathLike[str], **reading: Any) -> Path: ...

    def assign(self, rows: object, *, out: str | os.PathLike[str] | None = None, **reading: Any) -> Any:
        """Each new row's likeliest `segment`, its `probability`, and whether the row is an `outlier`.

        In each of eight draws the row joins a cluster by its posterior probability, and the clusters vote as they do
        for the table's rows. An outlier is far from every segment, or more likely than not to open a new cluster.

        Parameters
        ----------
        rows : DataFrame, Dask DataFrame, array, Series, dict or path
            Columns that were not modelled are passed over. Missing cells are marginalised, and so are absent
            columns, with a notice. A Dask DataFrame gives a lazy one. A CSV or Parquet file is read in pieces.
        out : path, optional
            Write the answers here as CSV, piece by piece, and return the path: the rows of a file then need not
            fit in memory. An existing file is replaced only once the new one is whole.
        **reading
            For a file, the options of `read_table`. ``index="id"`` labels the answers by that column.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xxxy" * 20), "b": list("uuuv" * 20)}, chains=2, draws=30, seed=0)
        >>> fit.segments().assign({"a": "y", "b": "v", "note": "new"})["segment"].tolist()
        [1]
        """
        assigning.check_reading(rows, reading)
        if dask_frames.is_dask_frame(rows):
            if out is not None:
                raise ValueError("A Dask DataFrame gives a lazy one. Drop out=, and call its to_parquet.")
            return dask_frames.assign_lazily(self._assigner, rows)
        if out is None:
            return pd.concat(list(self._assigner.pieces(rows, reading)))
        path = assigning.check_out(out, rows)
        write_csv(map(with_row_heading, self._assigner.pieces(rows, reading)), path)
        return path

    @property
    def _assigner(self) -> assigning.Assigner:
        return assigning.Assigner(self._seen, self._placer, self._chosen.names)

    @cached_property
    def _placer(self) -> Placer:
        return Placer(self._seen.inner, self._chosen, self._seatings())

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        """With a last column of names, if the segments have any."""
        if not self._chosen.names:
            return table
        numbers = table["segment"] if "segment" in table else table.index.get_level_values("segment")
        return table.assign(name=np.array(self._chosen.names, dtype=object)[np.asarray(numbers)])
