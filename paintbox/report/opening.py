"""The report's first lines: what was found, in a sentence and a few points."""

from typing import Any

import numpy as np

from paintbox.models import insides
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.result import Fit
from paintbox.models.summaries.wording import counted, name, percent
from paintbox.plots.columns import telling
from paintbox.plots.views import clustered_views, members
from paintbox.report import pictures

_NAMED = 4  # columns, in a view's sentence


def opening(fit: Fit[Any]) -> dict[str, Any]:
    """The `lead`, its `points`, and the `key` to the details. Other models open as their summaries do."""
    overview = insides.findings(fit)[0]
    if not isinstance(fit, CrossCatFit):
        return {"lead": overview.heading, "points": overview.paragraphs, "key": [overview.footer]}
    clustered = clustered_views(fit)
    points = [_sentence(fit, view) for view in clustered[: pictures.VIEWS]] + _remainder(fit, clustered)
    return {"lead": _lead(len(clustered)), "points": points, "key": overview.paragraphs}


def _lead(views: int) -> str:
    if views == 0:
        return "No clusters were found: the rows look like one group, with columns that do not depend on each other."
    if views == 1:
        return "The rows fall into clusters in one way. The columns that show it are called a view."
    return (
        f"The rows fall into clusters in {views} separate ways. Each way, or view, rests on its own columns."
    )


def _sentence(fit: CrossCatFit, view: int) -> str:
    labels = fit.clusters[view].to_numpy()
    ranked = telling(fit, members(fit, view), labels)
    sizes = np.bincount(labels)
    if len(ranked) == 1:
        return (
            f"View {view} holds only {name(fit.views.index[ranked[0]])}. Its {len(sizes):,} clusters describe"
            " the shape of that column, and no tie to another."
        )
    return (
        f"View {view} has {len(sizes):,} clusters, told apart by {_some(list(fit.views.index[ranked]))}."
        f" The largest holds {percent(sizes.max() / len(labels))} of the rows."
    )


def _remainder(fit: CrossCatFit, clustered: list[int]) -> list[str]:
    points = []
    if more := len(clustered[pictures.VIEWS :]):
        points.append(f"Not pictured one by one: {counted(more, 'smaller view')}.")
    if clustered and (loose := list(fit.views.index[~fit.views.isin(clustered)])):
        points.append(f"No clusters, and no tie to other columns, were found in {_some(loose)}.")
    if fit.set_aside:
        points.append(f"Set aside, and not modelled: {_some(list(fit.set_aside))}.")
    return points


def _some(columns: list[Any]) -> str:
    names = [name(column) for column in columns[: _NAMED + 1]]
    if len(columns) > _NAMED + 1:
        names[-1] = f"{len(columns) - _NAMED:,} more columns"
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
