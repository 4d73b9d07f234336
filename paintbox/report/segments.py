"""The first part of a report, for a reader who has not met the model: segments, outcomes and the map."""

from typing import NamedTuple

import numpy as np

from paintbox.models.crosscat.result import CrossCatFit
from paintbox.plots import fit_details
from paintbox.report.groups import Groups
from paintbox.report.maps import Map, maps
from paintbox.report.outcomes import Outcomes, outcomes
from paintbox.report.profiles import Profiles, profiles


class Segmentation(NamedTuple):
    groups: Groups
    profiles: Profiles


class Segmented(NamedTuple):
    main: Segmentation
    outcomes: Outcomes
    maps: list[Map]
    others: list[Segmentation]  # of other views
    weighted: bool


def segmented(fit: CrossCatFit, asked: object, weights: object, rng: np.random.Generator) -> Segmented:
    groups = Groups(fit.segments(weights=weights))
    compared = outcomes(fit, groups, asked, weights)
    main = Segmentation(groups, profiles(fit, groups))
    views = [other.view for other in fit_details.groupings(fit) if other.view != groups.source.view]
    # Colours are kept for the main segments, so that each means one thing on the page.
    rest = [Groups(fit.segments(view=view, weights=groups.weights), coloured=False) for view in views]
    others = [Segmentation(other, profiles(fit, other)) for other in rest]
    return Segmented(main, compared, maps(groups, main.profiles.columns, rng), others, weights is not None)
