"""The report's first lines: what was found, in a sentence and a few points."""

from typing import Any

import numpy as np

from paintbox.core.fit import Fit
from paintbox.core.summaries.wording import counted, name, percent
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.crosscat.summary import loaded, outliers
from paintbox.plots import fit_details
from paintbox.plots.columns import telling
from paintbox.plots.views import clustered_views, members
from paintbox.segments.result import Segments

_NAMED = 4  # columns in a sentence
_SIZES = 6  # segments whose shares are given
_FACTORS = 2


def opening(fit: Fit[Any]) -> dict[str, Any]:
    """The `lead`, its `points`, and the `key` to the details. Other models open as their summaries do."""
    overview = fit_details.findings(fit)[0]
    if not isinstance(fit, CrossCatFit):
        return {"lead": overview.heading, "points": overview.paragraphs, "key": [overview.footer]}
    groupings = fit_details.groupings(fit)
    if groupings:
        lead = f"The rows fall into {groupings[0].labels.nunique()} segments: groups with gaps between them."
        points = [f"They are {_told_apart(fit, groupings[0])}", *outliers(groupings[0])]
        points += [
            f"The rows also fall, separately, into {other.labels.nunique()} segments {_told_apart(fit, other)}"
            for other in groupings[1:]
        ]
    else:
        finding = fit_details.findings(fit)[1]
        lead, points = f"{finding.heading}.", list(finding.paragraphs)
    loadings = fit.loadings
    for factor in loadings.to_numpy().T[:_FACTORS]:
        columns = loaded(factor)
        along, against = (list(loadings.index[columns[factor[columns] * sign > 0]]) for sign in (1, -1))
        if along:
            among = "Within clusters, these" if clustered_views(fit) else "These"
            opposite = f"; and, the other way, {_first_few(against)}" if against else ""
            points.append(f"{among} move together: {_first_few(along)}{opposite}.")
    if loadings.shape[1] > _FACTORS:
        points[-1] += f" There is more below, on {counted(loadings.shape[1] - _FACTORS, 'smaller factor')}."
    if fit.set_aside:
        points.append(f"Set aside, and not modelled: {_first_few(list(fit.set_aside))}.")
    return {"lead": lead, "points": points, "key": overview.paragraphs}


def _told_apart(fit: CrossCatFit, segments: Segments) -> str:
    labels = np.asarray(segments.labels, dtype=np.int64)
    ranked = telling(fit, members(fit, segments.view), labels)
    shares = [percent(size / len(labels)) for size in np.bincount(labels)]
    held = _joined(shares) if len(shares) <= _SIZES else f"from {shares[0]} down to {shares[-1]}"
    return f"told apart by {_first_few(list(fit.views.index[ranked]))}. They hold {held} of the rows."


def _first_few(columns: list[Any]) -> str:
    names = [name(column) for column in columns[: _NAMED + 1]]
    if len(columns) > _NAMED + 1:
        names[-1] = f"{len(columns) - _NAMED:,} more columns"
    return _joined(names)


def _joined(words: list[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"
