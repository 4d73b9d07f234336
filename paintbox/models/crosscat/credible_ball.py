"""A credible ball around a clustering (Wade and Ghahramani 2018)."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paintbox.errors import DataError
from paintbox.models.crosscat.estimate import PointEstimate, matching_view
from paintbox.models.crosscat.state import Draw
from paintbox.partitions.distances import variation_of_information, variations_of_information
from paintbox.partitions.labels import by_size

_ROUNDING = 1e-10  # nats; equal distances may be summed in different orders


@dataclass(frozen=True, eq=False, repr=False)
class CredibleBall:
    """The clusterings within `radius` of a view's point estimate. Made by `CrossCatFit.credible_ball`.

    Attributes
    ----------
    level : float
        The least share of the draws that it holds.
    radius : float
        In variation of information, in nats.
    clusterings : DataFrame
        Rows x four clusterings: the `estimate`; the `farthest` draw in the ball; and the farthest among
        its draws with the fewest clusters, `coarsest`, and with the most, `finest`.
    """

    level: float
    radius: float
    clusterings: pd.DataFrame

    def __repr__(self) -> str:
        counts = self.clusterings.nunique()
        return (
            f"<CredibleBall: {100 * self.level:g}% within {self.radius:.3g} nats of the estimate; clusters: "
            f"{counts['estimate']} estimated, {counts['coarsest']} to {counts['finest']} in the ball>"
        )

    def contains(self, labels: ArrayLike) -> bool:
        """Whether a clustering is in the ball. It has a label per row; a Series is matched by its index."""
        index = self.clusterings.index
        if isinstance(labels, pd.Series) and not labels.index.equals(index):
            if labels.index.has_duplicates or not index.isin(labels.index).all():
                raise DataError("The labels' index must name each of the table's rows once. Or give a list.")
            labels = labels.reindex(index)
        return variation_of_information(self.clusterings["estimate"], labels) <= self.radius + _ROUNDING


def credible_ball(
    draws: Sequence[Draw], estimate: PointEstimate, view: int, level: float, index: "pd.Index[Any]"
) -> CredibleBall:
    """The least ball around the view's estimate that holds this share of the draws."""
    if isinstance(level, bool) or not isinstance(level, numbers.Real) or not 0 < level <= 1:
        raise ValueError(f"level must be above 0 and at most 1, such as 0.95; not {level!r}.")
    columns, centre = np.flatnonzero(estimate.views == view), estimate.clusters[:, view]
    labels = np.stack([draw.labels[matching_view(draw, columns)] for draw in draws])
    distances = variations_of_information(labels, centre)
    needed = max(1, math.ceil(round(level * len(draws), 9)))
    radius = float(np.sort(distances)[needed - 1])
    inside, sizes = distances <= radius + _ROUNDING, labels.max(axis=1)
    candidates = {
        "farthest": inside,
        "coarsest": inside & (sizes == sizes[inside].min()),
        "finest": inside & (sizes == sizes[inside].max()),
    }
    bounds = {
        name: by_size(labels[np.where(among, distances, -1).argmax()]) for name, among in candidates.items()
    }
    return CredibleBall(float(level), radius, pd.DataFrame({"estimate": centre, **bounds}, index.copy()))
