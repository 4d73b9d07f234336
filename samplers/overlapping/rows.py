"""Gibbs sampling of one view's clusters, with a spare cluster whose experts come from the prior.

This is Neal's algorithm 8, with the spare kept from row to row until it is used (Favaro and Teh 2013).
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import kernel, leaf
from paintbox.samplers.maths import choose, exp, log
from paintbox.samplers.overlapping.state import LEVELS, OFFSET, WIDTH, Problem, Views, gather
from paintbox.samplers.partitions.laws import PackedLaw, discount_of, log_opening


@kernel
def seat_rows(
    problem: Problem,
    views: Views,
    view: int,
    columns: Ints,
    law: PackedLaw,
    parameters: Floats,
    start: int,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """Reseat the rows from `start`, stopping early if the experts need more room.

    Returns the row reached, and the log probability of the choices made.
    """
    layout, labels, experts = problem.layout, views.labels[view], views.experts[view]
    rows, room, slots = len(labels), experts.shape[1], 0
    for column in columns:
        slots += layout[column, WIDTH]
    rest, slots = np.zeros((slots, rows)), 0
    for column in columns:
        gather(layout, views, column, view, rest, slots)
        slots += layout[column, WIDTH]
    sizes, scores, scratch = np.zeros(room, np.int64), np.zeros(room), np.zeros(room)
    for row in range(rows):
        sizes[labels[row]] += 1
    discount, clusters, log_choices = discount_of(law, parameters), views.clusters[view], 0.0
    if start == 0:
        _draw_spare(problem, columns, experts, clusters, rng)
    for row in range(start, rows):
        if clusters + 2 > room:
            return row, log_choices
        own = labels[row]
        sizes[own] -= 1
        if sizes[own] == 0:  # its cluster goes last, and becomes the spare
            clusters -= 1
            sizes[own], sizes[clusters] = sizes[clusters], 0
            for slot in range(len(experts)):
                experts[slot, own], experts[slot, clusters] = experts[slot, clusters], experts[slot, own]
            for other in range(rows):
                if labels[other] == clusters:
                    labels[other] = own
        for k in range(clusters):
            scores[k] = log(sizes[k] - discount)
        scores[clusters] = log_opening(law, parameters, rows, clusters)
        _add_scores(problem, columns, experts, rest, row, clusters + 1, scores, scratch)
        chosen, log_choice = choose(scores, clusters + 1, rng.random(), -1)
        log_choices += log_choice
        labels[row] = chosen
        sizes[chosen] += 1
        if chosen == clusters:
            clusters += 1
            _draw_spare(problem, columns, experts, clusters, rng)
        views.clusters[view] = clusters
    return rows, log_choices


@leaf
def _add_scores(
    problem: Problem,
    columns: Ints,
    experts: Floats,
    rest: Floats,
    row: int,
    count: int,
    scores: Floats,
    normalisers: Floats,
) -> None:
    place = 0
    for i in range(len(columns)):
        column = columns[i]
        cell, first = problem.cells[column, row], problem.layout[column, OFFSET]
        width, levels = problem.layout[column, WIDTH], problem.layout[column, LEVELS]
        if levels == 0 and not math.isnan(cell):
            precision, weighted = rest[place, row], rest[place + 1, row]
            for k in range(count):
                total = precision + experts[first, k]
                gap = total * cell - weighted - experts[first + 1, k]
                scores[k] += 0.5 * (log(total) - gap * gap / total)
        elif not math.isnan(cell):
            for k in range(count):
                normalisers[k] = levels - width
            for w in range(width):
                logit = rest[place + w, row]
                for k in range(count):
                    normalisers[k] += exp(logit + experts[first + w, k])
            seen = int(cell) - (levels - width)
            slot, weight = first + max(seen, 0), 1.0 if seen >= 0 else 0.0
            for k in range(count):
                scores[k] += weight * experts[slot, k] - log(normalisers[k])
        place += width


@leaf
def _draw_spare(problem: Problem, columns: Ints, experts: Floats, k: int, rng: np.random.Generator) -> None:
    prior = problem.prior
    for i in range(len(columns)):
        first = problem.layout[columns[i], OFFSET]
        if problem.layout[columns[i], LEVELS] == 0:
            experts[first, k] = rng.standard_gamma(prior.shape) / prior.rate
            experts[first + 1, k] = rng.standard_normal() * math.sqrt(experts[first, k] / prior.strength)
        else:
            for slot in range(first, first + problem.layout[columns[i], WIDTH]):
                experts[slot, k] = prior.spread * rng.standard_normal()
