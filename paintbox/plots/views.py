"""Which fits a picture suits, and the views of those that have them."""

import numbers
from typing import TypeAlias

import numpy as np

from paintbox.core.fit import Fit
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.overlapping.result import OverlappingViewsFit
from paintbox.plots import fit_details
from paintbox.samplers.arrays import Ints

WithViews: TypeAlias = CrossCatFit | OverlappingViewsFit


def check_fit(fit: object, *, overlapping: bool = False) -> None:
    """Refuse all but CrossCat's fits, and those of overlapping views if allowed. Name what would work."""
    if isinstance(fit, WithViews if overlapping else CrossCatFit):
        return
    needed = "CrossCat or OverlappingViews" if overlapping else "CrossCat"
    problem = f"This picture needs a {needed} fit, from pb.fit(table); not {type(fit).__name__}."
    if isinstance(fit, Fit):
        pictures = "profiles, crossing, " * isinstance(fit, WithViews) + "feature_partition or traces"
        problem += f" For this fit, use {pictures} from pb.plots, or fit.report(path)."
    raise TypeError(problem)


def members(fit: WithViews, view: int) -> Ints:
    """The places of a view's columns. Where views overlap, those that half the draws put in it."""
    return np.flatnonzero(
        fit_details.views(fit) == view if isinstance(fit, CrossCatFit) else fit.memberships[view] >= 0.5
    )


def clustered_views(fit: WithViews) -> list[int]:
    """The views with more than one cluster."""
    return [int(view) for view in np.flatnonzero(fit.clusters.max() > 0)]


def choose_view(fit: WithViews, view: object, *, besides: int | None = None) -> int:
    """The view asked for, or by default the first that has clusters."""
    count = fit.clusters.shape[1]
    if count == 0:
        raise ValueError("This fit found no view with clusters, so there is nothing to draw.")
    if view is None:
        others = [other for other in (*clustered_views(fit), *range(count)) if other != besides]
        if not others:
            raise ValueError("This fit has only one view, and the picture needs two.")
        return others[0]
    if isinstance(view, bool) or not isinstance(view, numbers.Integral):
        where = (
            "view is fit.views[column]" if isinstance(fit, CrossCatFit) else "views are in fit.memberships"
        )
        raise TypeError(f"A view is a number, not {view!r}. A column's {where}.")
    if not 0 <= int(view) < count:
        raise ValueError(f"There is no view {view}: they are numbered from 0 to {count - 1}.")
    return int(view)
