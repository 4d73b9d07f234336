"""The report's first lines: what was found, in a sentence and a few points."""

from typing import Any, NamedTuple

from paintbox.core.fit import Fit
from paintbox.core.summaries.wording import counted, name
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.crosscat.summary import loaded, outliers
from paintbox.plots import fit_details
from paintbox.plots.views import clustered_views
from paintbox.report.segments import Segmented
from paintbox.tables.encoded import ASKED

_NAMED = 4  # columns in a sentence
_FACTORS = 2


class Opening(NamedTuple):
    lead: str
    about: str  # the lead's meaning
    points: list[str]


def opening(fit: Fit[Any], found: Segmented | None) -> Opening:
    """Models without segments open as their summaries do."""
    if found is None or not isinstance(fit, CrossCatFit):
        overview = fit_details.findings(fit)[0]
        return Opening(overview.heading, "", list(overview.paragraphs))
    segments, count = found.main.groups.source, found.main.groups.count
    natural, points = fit_details.natural_count(fit, segments), list(outliers(segments))
    if fit_details.chosen(fit) and (count > 1 or natural > 1):
        lead, about = f"The rows were divided into {counted(count, 'segment')}.", _on_choice(count, natural)
    elif count > 1:
        lead = f"The rows fall into {count} segments{', if any' * fit_details.undecided(fit)}."
        about = "A segment is a group of similar rows, with a gap between it and the others."
    else:
        finding = fit_details.findings(fit)[1]
        lead, about = f"{finding.heading}.", finding.paragraphs[0]
        points += _on_factors(fit)
    if found.weighted:
        points.append(
            "Shares, typical values and outcomes use the survey weights. Counts of rows, the map and the search"
            " for segments do not."
            if count > 1
            else "With no segments to describe, the survey weights apply only to outcomes, if there are any."
        )
    points += [
        f"The rows also fall, separately, into {other.groups.count} segments told apart by"
        f" {_first_few([column for column, _ in other.profiles.columns])}."
        for other in found.others
    ]
    if unasked := [column for column, reason in fit.set_aside.items() if reason not in ASKED]:
        points.append(f"Set aside, and not modelled: {_first_few(unasked)}.")
    return Opening(lead, about, points)


def _on_choice(count: int, natural: int) -> str:
    slices = "rows on either side of a border are much alike, and another sample may be cut elsewhere"
    if count == natural:
        return "That number was chosen, and the data agree: there are gaps between these groups."
    if count < natural:
        return f"That number was chosen. The data show {natural} groups with gaps between them, and some are joined here."
    if natural == 1:
        return f"That number was chosen. The data show no gaps, so these are slices of one group: {slices}."
    return f"That number was chosen. Gaps part only {natural} groups, so some of these are slices of one: {slices}."


def _on_factors(fit: CrossCatFit) -> list[str]:
    loadings, points = fit.loadings, []
    for factor in loadings.to_numpy().T[:_FACTORS]:
        columns = loaded(factor)
        along, against = (list(loadings.index[columns[factor[columns] * sign > 0]]) for sign in (1, -1))
        if along:
            among = "Within clusters, these" if clustered_views(fit) else "These"
            opposite = f"; and, the other way, {_first_few(against)}" if against else ""
            points.append(f"{among} move together: {_first_few(along)}{opposite}.")
    if points and loadings.shape[1] > _FACTORS:
        points[-1] += f" There is more below, on {counted(loadings.shape[1] - _FACTORS, 'smaller factor')}."
    return points


def _first_few(columns: list[Any]) -> str:
    names = [name(column) for column in columns[: _NAMED + 1]]
    if len(columns) > _NAMED + 1:
        names[-1] = "others"
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
