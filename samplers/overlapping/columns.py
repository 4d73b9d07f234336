"""Column by column: join or leave views that others hold, and update the experts."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import helper, kernel, leaf
from paintbox.samplers.maths import LOG_2PI, random_index
from paintbox.samplers.overlapping.categories import (
    JOIN,
    LEAVE,
    UPDATE,
    category_log_likelihood,
    visit_levels,
)
from paintbox.samplers.overlapping.reals import (
    offer_real,
    real_energy,
    real_log_likelihood,
    real_log_prior,
    update_real,
)
from paintbox.samplers.overlapping.state import LEVELS, OFFSET, WIDTH, Problem, Views, gather
from paintbox.samplers.partitions.buffet import take_probability


@kernel
def update_columns(
    problem: Problem, views: Views, holders: Ints, buffet: Floats, jumps: int, rng: np.random.Generator
) -> tuple[float, float]:
    """Return the log likelihood, without factors of 2 pi, and the experts' log prior. `holders` is by view."""
    layout, prior = problem.layout, problem.prior
    likelihood, experts_prior = 0.0, 0.0
    for column in range(len(layout)):
        cells, levels = problem.cells[column], layout[column, LEVELS]
        first, rest = layout[column, OFFSET], np.zeros((layout[column, WIDTH], problem.cells.shape[1]))
        for _ in range(jumps):
            _jump(problem, views, holders, buffet, column, rest, rng)
        for view in range(len(holders)):
            if views.members[view, column]:
                gather(layout, views, column, view, rest, 0)
                labels, clusters = views.labels[view], views.clusters[view]
                experts = views.experts[view][first : first + len(rest)]
                if levels == 0:
                    update_real(cells, rest, labels, clusters, experts, prior, rng)
                else:
                    visit_levels(cells, rest, labels, clusters, experts, levels, prior.spread, UPDATE, rng)
                if view > 0:
                    _trade(problem, views, column, view, rng)
        gather(layout, views, column, -1, rest, 0)
        if levels == 0:
            _rescale(problem, views, column, rest, rng)
            likelihood += real_log_likelihood(cells, rest)
        else:
            likelihood += category_log_likelihood(cells, rest, levels)
        experts_prior += _log_prior(problem, views, column)
    return likelihood, experts_prior


@helper
def _jump(
    problem: Problem,
    views: Views,
    holders: Ints,
    buffet: Floats,
    column: int,
    rest: Floats,
    rng: np.random.Generator,
) -> None:
    """A reversible jump into or out of a view that another column holds."""
    held = rng.random() < 0.5
    candidates, forth, back = np.zeros(len(holders), np.int64), 0, 1
    for view in range(1, len(holders)):
        if holders[view] > 1 or not views.members[view, column]:
            if views.members[view, column] == held:
                candidates[forth] = view
                forth += 1
            else:
                back += 1
    if forth == 0:
        return
    view, layout, prior = candidates[random_index(forth, rng)], problem.layout, problem.prior
    gather(layout, views, column, view, rest, 0)
    cells, labels, clusters = problem.cells[column], views.labels[view], views.clusters[view]
    first, levels = layout[column, OFFSET], layout[column, LEVELS]
    experts = views.experts[view][first : first + len(rest)]
    if levels == 0:
        odds = offer_real(cells, rest, labels, clusters, experts, prior, held, rng)
    else:
        purpose = LEAVE if held else JOIN
        odds = visit_levels(cells, rest, labels, clusters, experts, levels, prior.spread, purpose, rng)
    chance = take_probability(buffet, holders[view] - (1 if held else 0), len(layout))
    odds += math.log(chance) - math.log1p(-chance)
    if (-odds if held else odds) + math.log(forth / back) > -rng.standard_exponential():
        views.members[view, column] = not held
        holders[view] += -1 if held else 1


@leaf
def _trade(problem: Problem, views: Views, column: int, view: int, rng: np.random.Generator) -> None:
    """Move an amount from all of a view's experts to the background. The likelihood cannot tell."""
    experts, clusters, prior = views.experts, views.clusters[view], problem.prior
    first, real = problem.layout[column, OFFSET], problem.layout[column, LEVELS] == 0
    for slot in range(first + (1 if real else 0), first + problem.layout[column, WIDTH]):
        weight = prior.strength / experts[0, first, 0] if real else 1.0 / (prior.spread * prior.spread)
        total, pull = weight, -weight * experts[0, slot, 0]
        for k in range(clusters):
            weight = prior.strength / experts[view, first, k] if real else weight
            total += weight
            pull += weight * experts[view, slot, k]
        _shift(views, view, slot, pull / total + rng.standard_normal() / math.sqrt(total))
    if not real:
        return
    least, background, weighted = math.inf, experts[0, first, 0], experts[0, first + 1, 0]
    for k in range(clusters):
        least = min(least, experts[view, first, k])
    amount = rng.random() * (background + least) - background
    gain = real_log_prior(background + amount, weighted, prior) - real_log_prior(background, weighted, prior)
    for k in range(clusters):
        precision, weighted = experts[view, first, k], experts[view, first + 1, k]
        gain += real_log_prior(precision - amount, weighted, prior) - real_log_prior(
            precision, weighted, prior
        )
    if gain > -rng.standard_exponential():
        _shift(views, view, first, amount)


@leaf
def _shift(views: Views, view: int, slot: int, amount: float) -> None:
    views.experts[0, slot, 0] += amount
    for k in range(views.clusters[view]):
        views.experts[view, slot, k] -= amount


@leaf
def _rescale(problem: Problem, views: Views, column: int, totals: Floats, rng: np.random.Generator) -> None:
    """Multiply all of a real column's experts by one factor, which keeps every mean. Its conditional is a gamma."""
    experts, first = views.experts, problem.layout[column, OFFSET]
    shape, rate = 0.0, 0.0
    for row in range(totals.shape[1]):
        if not math.isnan(problem.cells[column, row]):
            gap = totals[0, row] * problem.cells[column, row] - totals[1, row]
            shape += 0.5
            rate += 0.5 * gap * gap / totals[0, row]
    for view in range(len(experts)):
        for k in range(views.clusters[view] if views.members[view, column] else 0):
            shape += problem.prior.shape + 0.5
            rate += real_energy(experts[view, first, k], experts[view, first + 1, k], problem.prior)
    factor = rng.standard_gamma(shape) / rate
    for w in range(2):
        for row in range(totals.shape[1]):
            totals[w, row] *= factor
        for view in range(len(experts)):
            for k in range(views.clusters[view] if views.members[view, column] else 0):
                experts[view, first + w, k] *= factor


@leaf
def _log_prior(problem: Problem, views: Views, column: int) -> float:
    """The log density of a column's experts: of log precisions and standardised means, or standardised logits."""
    experts, prior, first = views.experts, problem.prior, problem.layout[column, OFFSET]
    constant = prior.shape * math.log(prior.rate) - math.lgamma(prior.shape) - 0.5 * LOG_2PI
    total = 0.0
    for view in range(len(experts)):
        for k in range(views.clusters[view] if views.members[view, column] else 0):
            if problem.layout[column, LEVELS] == 0:
                total += constant + prior.shape * math.log(experts[view, first, k])
                total -= real_energy(experts[view, first, k], experts[view, first + 1, k], prior)
            else:
                for slot in range(first, first + problem.layout[column, WIDTH]):
                    logit = experts[view, slot, k] / prior.spread
                    total -= 0.5 * (logit * logit + LOG_2PI)
    return total
