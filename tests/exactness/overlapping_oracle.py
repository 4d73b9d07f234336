"""OverlappingViews' joint law of states and cells, from its definition. It imports nothing from the library.

A world holds many cases. The views of all of them are stacked, each case's background first.
"""

import dataclasses
import itertools
from collections.abc import Callable

import numpy as np
from scipy import special

ROWS, MISSING = 5, 0.15
LEVELS = (0, 0, 2, 3)  # of each column; 0 if it is real
SLOTS = (slice(0, 2), slice(2, 4), slice(4, 5), slice(5, 8))  # precision and precision * mean, or logits
BUFFET = np.array([(0.5, 2.0), (0.3, 3.0), (0.0, 0.6)])  # uniform priors: mass, concentration and discount


@dataclasses.dataclass(frozen=True)
class Prior:
    law: Callable  # of its two parameters, as in factor_oracle
    ranges: tuple  # of their uniform priors
    shared: bool = False
    shape: float = 2.5
    rate: float = 1.5
    strength: float = 0.5
    spread: float = 1.5


@dataclasses.dataclass(frozen=True)
class World:
    case: np.ndarray  # (views,)
    members: np.ndarray  # (views, columns)
    labels: np.ndarray  # (views, rows)
    experts: np.ndarray  # (views, slots, clusters)
    parameters: np.ndarray  # (views, 2)
    buffet: np.ndarray  # (cases, 3)
    cells: np.ndarray = None  # (cases, columns, rows)

    @property
    def background(self):
        return np.diff(self.case, prepend=-1) > 0

    def totals(self, column):
        """Each row's experts for a column, summed over the views that hold it: (slots, cases, rows)."""
        own = np.take_along_axis(self.experts[:, SLOTS[column]], self.labels[:, None], axis=2)
        held = np.where(self.members[:, column, None, None], own, 0)
        return np.add.reduceat(held, np.flatnonzero(self.background)).swapaxes(0, 1)

    def logits(self, column):
        totals = self.totals(column)
        return np.concatenate([0 * totals, totals]) if LEVELS[column] == 2 else totals


def draw_world(prior, cases, rng):
    buffet = rng.uniform(*BUFFET.T, (cases, 3))
    case, members = _draw_members(buffet, rng)
    parameters = rng.uniform(*np.transpose(prior.ranges), (len(case), 2))
    if prior.shared:
        parameters = parameters[np.searchsorted(case, case)]
    experts = rng.normal(0, prior.spread, (len(case), SLOTS[-1].stop, ROWS))
    for first in (0, 2):
        experts[:, first] = precisions = rng.gamma(prior.shape, 1 / prior.rate, (len(case), ROWS))
        experts[:, first + 1] = precisions * rng.normal(0, (prior.strength * precisions) ** -0.5)
    world = World(
        case,
        members,
        _draw_labels(prior.law(*parameters.T[..., None]), len(case), rng),
        experts,
        parameters,
        buffet,
    )
    world.labels[world.background] = 0
    return with_new_cells(world, rng)


def _draw_members(buffet, rng):
    """Under a beta process, each set of columns is that of a Poisson number of views."""
    patterns = np.array(list(itertools.product([False, True], repeat=len(LEVELS))))[1:]
    (mass, concentration, discount), held = buffet.T[..., None], patterns.sum(axis=1)
    rates = special.beta(held - discount, len(LEVELS) - held + concentration + discount)
    copies = rng.poisson(mass * rates / special.beta(1 - discount, concentration + discount))
    case, pattern = np.divmod(np.repeat(np.arange(copies.size), copies.ravel()), len(patterns))
    case = np.concatenate([np.arange(len(buffet)), case])
    members = np.concatenate([np.ones((len(buffet), len(LEVELS)), bool), patterns[pattern]])
    order = np.lexsort((np.concatenate([np.zeros(len(buffet)), 1 + rng.random(len(pattern))]), case))
    return case[order], members[order]


def _draw_labels(law, views, rng):
    labels, sizes = np.zeros((views, ROWS), np.int32), np.zeros((views, ROWS))
    sizes[:, 0] = 1
    for row in range(1, ROWS):
        blocks = (sizes > 0).sum(axis=1, keepdims=True)
        joining, opening = law(sizes, row, blocks)
        weights = np.where(sizes > 0, joining, opening * (np.arange(ROWS) == blocks))
        labels[:, row] = np.argmax(weights / rng.standard_exponential(weights.shape), axis=1)
        sizes[np.arange(views), labels[:, row]] += 1
    return labels


def with_new_cells(world, rng):
    """From the normalised product of experts."""
    cells = np.empty((len(world.buffet), len(LEVELS), ROWS), np.float32)
    for column, levels in enumerate(LEVELS):
        if levels:
            logits = world.logits(column)
            cells[:, column] = (logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
        else:
            precision, weighted = world.totals(column)
            cells[:, column] = rng.normal(weighted / precision, precision**-0.5)
    cells[rng.random(cells.shape) < MISSING] = np.nan
    return dataclasses.replace(world, cells=cells)


def statistics(prior, world):
    """Functions whose means an exact move leaves alone; one number for each case."""
    found = {name: np.bincount(world.case, terms) for name, terms in _of_views(prior, world)}
    return found | dict(_of_cases(world))


def _ranks(name, ranks, counted=True):
    """Of numbers that are uniform, summed over their last axis."""
    yield f"{name}: rank", np.where(counted, ranks - 0.5, 0).sum(axis=-1)
    yield f"{name}: spread", np.where(counted, (ranks - 0.5) ** 2 - 1 / 12, 0).sum(axis=-1)


def _of_views(prior, world):
    views, held = ~world.background, world.members.sum(axis=1)
    sizes = (world.labels[..., None] == np.arange(ROWS)).sum(axis=1)
    clusters = (sizes > 0).sum(axis=1)
    yield "views", views
    yield "clusters", views * (clusters - 2.5)
    yield "rows alone", (sizes == 1).sum(axis=1)
    yield "rows together", views * (sizes**2).sum(axis=1)
    yield "the first and last rows together", views & (world.labels[:, 0] == world.labels[:, -1])
    yield "memberships", views * held
    for count in range(1, len(LEVELS) + 1):
        yield f"views of {count}", views & (held == count)
    for which, (low, high) in enumerate(prior.ranges):
        if low < high:
            ranks = (world.parameters[:, [which]] - low) / (high - low)
            yield from _ranks(f"law {which}", ranks, views[:, None] | prior.shared)
            yield f"law {which} by clusters", views * (ranks[:, 0] - 0.5) * (clusters - 2.5)
    for which, (low, high) in enumerate(BUFFET):
        gaps = (world.buffet[world.case, which] - low) / (high - low) - 0.5
        yield f"buffet {which} by views", views * gaps
        yield f"buffet {which} by holders", views * gaps * (held - 1.5)
    for column, levels in enumerate(LEVELS):
        holds = world.members[:, column]
        yield f"views of column {column}", views & holds
        yield f"clusters of column {column}", (views & holds) * (clusters - 2.5)
        used = holds[:, None] & (sizes > 0)
        experts = np.where(used, world.experts[:, SLOTS[column]].swapaxes(0, 1), 1)
        if levels:
            ranks = special.ndtr(experts / prior.spread)
        else:
            means = experts[1] * np.sqrt(prior.strength / experts[0])
            ranks = special.gammainc(prior.shape, prior.rate * experts[0]), special.ndtr(means)
        for slot, own in enumerate(ranks):
            for kind, chosen in {"background": ~views, "views": views}.items():
                yield from _ranks(f"column {column}, slot {slot}, {kind}", own, used & chosen[:, None])


def _of_cases(world):
    for which, (low, high) in enumerate(BUFFET):
        yield from _ranks(f"buffet {which}", (world.buffet[:, [which]] - low) / (high - low))
    fit = 0
    for column, levels in enumerate(LEVELS):
        seen, cells = ~np.isnan(world.cells[:, column]), np.nan_to_num(world.cells[:, column])
        if levels:
            chances = special.softmax(world.logits(column), axis=0)
            own = np.take_along_axis(chances, cells[None].astype(int), axis=0)[0]
            yield f"column {column}: chances", (own * seen).sum(axis=1)
            yield f"column {column}: calibration", ((own - (chances**2).sum(axis=0)) * seen).sum(axis=1)
            fit += (np.log(own) * seen).sum(axis=1)
        else:
            precision, weighted = world.totals(column)
            errors = (cells - weighted / precision) * np.sqrt(precision)
            yield from _ranks(f"column {column}: errors", special.ndtr(errors), seen)
            yield f"column {column}: precision", np.log(precision).sum(axis=1)
            fit += ((np.log(precision) - errors**2) / 2 * seen).sum(axis=1)
    yield "log likelihood", fit
