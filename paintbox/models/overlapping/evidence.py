"""How well a structure explains the table, and what it leaves unexplained. For the search alone."""

from typing import NamedTuple

import numpy as np
from scipy import special

from paintbox.models.overlapping.state import slots_of
from paintbox.samplers.arrays import Cells
from paintbox.samplers.overlapping.state import LEVELS, OFFSET, WIDTH, Problem, Views


class Misfit(NamedTuple):
    """Arrays of (slots, rows), 0 where a cell is missing. A real column's first slot is its precision's."""

    slopes: Cells  # of each cell's log likelihood; left at 0 for precisions
    curvatures: Cells  # its Fisher information


def misfit(problem: Problem, views: Views) -> Misfit:
    layout, totals = problem.layout, _totals(problem, views)
    slopes, curvatures = np.zeros_like(totals), np.zeros_like(totals)
    for levels in np.unique(layout[:, LEVELS]).tolist():
        columns = np.flatnonzero(layout[:, LEVELS] == levels)
        slots = layout[columns, OFFSET, None] + np.arange(layout[columns[0], WIDTH])
        cells, own = problem.cells[columns], totals[slots]
        if levels == 0:
            variances = 1 / own[:, 0]
            slopes[slots[:, 1]] = cells - own[:, 1] * variances
            curvatures[slots] = np.stack([variances**2 / 2, variances], axis=1)
        else:
            chances = special.expit(own) if levels == 2 else special.softmax(own, axis=1)
            slopes[slots] = (cells[:, None] == np.arange(levels)[-slots.shape[1] :, None]) - chances
            curvatures[slots] = chances * (1 - chances)
    missing = np.repeat(np.isnan(problem.cells), layout[:, WIDTH], axis=0)
    slopes[missing] = curvatures[missing] = 0
    return Misfit(slopes, curvatures)


def experts_entropy(problem: Problem, views: Views) -> float:
    """Of a normal approximation to the experts' posterior, in the coordinates of their log prior.

    A view's experts are taken as independent, except that all can trade an amount with the background.
    """
    prior, curvatures = problem.prior, misfit(problem, views).curvatures
    first = problem.layout[problem.layout[:, LEVELS] == 0, OFFSET]
    total = 0.0
    for view, (members, labels, count, experts) in enumerate(zip(*views, strict=True)):
        slots = slots_of(problem.layout, members)
        information = np.zeros((len(slots), count))
        information[slots] = curvatures[slots] @ np.eye(count, dtype=np.float32)[labels]
        held = first[slots[first]]
        precisions = experts[held, :count]
        scales = np.full(information.shape, prior.spread**2)
        scales[held], scales[held + 1] = precisions**2, precisions / prior.strength
        floor = np.ones((len(slots), 1))
        floor[held] = prior.shape
        tightness = np.log(floor + information * scales)[slots]
        loose = tightness.mean(axis=1).sum() if view else 0.0
        total += (tightness.size * np.log(2 * np.pi * np.e) - tightness.sum() + loose) / 2
    return total


def _totals(problem: Problem, views: Views) -> Cells:
    """The sum of each cell's experts, (slots, rows)."""
    totals = np.zeros((views.experts.shape[1], views.labels.shape[1]), np.float32)
    for members, labels, count, experts in zip(*views, strict=True):
        slots = slots_of(problem.layout, members)
        totals[slots] += experts[slots, :count].astype(np.float32)[:, labels]
    return totals
