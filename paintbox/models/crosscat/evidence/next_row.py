"""The density of one more row under each of many states, and a state that holds the row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from paintbox.families.predictives import StudentT, StudentTInterval, Values
from paintbox.models.crosscat.evidence.factors import Hint, draw_hidden, pick
from paintbox.models.crosscat.setting import Setting
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.state import State
from paintbox.samplers.likelihoods.layout import LATENT, ROW_WEIGHTS, SOURCE, UNIT, UPPER


class _Normal(NamedTuple):
    """The new row's cell of a normal primitive, and each cluster's posterior as (states, 1, slots)."""

    cell: Values  # its value, or its two bounds
    latent: int  # the row of `State.latent`, or -1
    clusterings: Ints
    df: Floats
    centre: Floats
    variance: Floats
    strength: Floats

    def hint(self) -> Hint:
        variances = self.variance * (1 + 1 / self.strength) + np.ptp(self.cell) ** 2 / 12
        return Hint(self.latent - 1, self.clusterings, self.cell.mean() - self.centre[:, 0], variances[:, 0])


def take_row(
    setting: Setting, states: Sequence[State], cells: Values, rng: np.random.Generator
) -> tuple[float, State]:
    """The states hold all rows of `cells` but the last. Weigh them by its density, and extend one that is so drawn.

    The row's clusters are summed out. Returns the log of the mean weight, which is on the scale of the cells.
    """
    labels = np.concatenate([state.labels for state in states]).astype(np.int64)
    firsts = np.cumsum([0, *(len(state.labels) for state in states[:-1])])
    seating = _seating(setting.row_law, labels, np.concatenate([state.row_parameters for state in states]))
    normals = _score_cells(setting, states, cells, labels, firsts, seating)
    weighted = len(states[0].loadings) > 0
    hints = [one.hint() for one in normals if weighted and np.isfinite(one.cell).all()]
    hidden = draw_hidden(states, hints, seating, rng)
    scores, students = np.repeat(seating[:, None], hidden.weights.shape[1], axis=1), []
    for one in normals:
        part = hidden.parts[one.latent - 1, :, :, None] if weighted else 0.0
        scale = np.sqrt(one.variance * (1 / hidden.weights[:, :, None] + 1 / one.strength))
        students.append(np.broadcast_arrays(one.df, one.centre + part, scale))
        student = (StudentTInterval if len(one.cell) > 1 else StudentT)(*(x.ravel() for x in students[-1]))
        scores[one.clusterings] += student.log_scores(one.cell).reshape(scale.shape)
    totals = np.add.reduceat(np.logaddexp.reduce(scores, axis=2), firsts) + hidden.log_ratios

    chosen, attempt = divmod(int(pick(totals.ravel(), rng)), totals.shape[1])
    state, seats = states[chosen], pick(scores[:, attempt], rng)
    new = np.full(len(state.latent), np.nan)
    if weighted:
        new[ROW_WEIGHTS] = hidden.weights[chosen, attempt]
        new[1 + len(state.loadings) :] = hidden.factors[chosen, attempt, : len(state.scales)]
    for one, parameters in zip(normals, students, strict=True):
        if one.latent >= 0:
            own = (float(x[chosen, attempt, seats[one.clusterings[chosen]]]) for x in parameters)
            value = _between(float(one.cell[0, 0]), float(one.cell[-1, 0]), *own, rng=rng)
            new[one.latent] = value - (hidden.parts[one.latent - 1, chosen, attempt] if weighted else 0.0)
    longer = state._replace(
        labels=np.column_stack([state.labels, seats[firsts[chosen] :][: len(state.labels)]]).astype(np.int32),
        latent=np.column_stack([state.latent, new]).astype(np.float32),
    )
    return float(np.logaddexp.reduce(totals, axis=None) - np.log(totals.size)), longer


def _score_cells(
    setting: Setting, states: Sequence[State], cells: Values, labels: Ints, firsts: Ints, scores: Floats
) -> list[_Normal]:
    """Add the last row's cells to each slot's score, but return the normal ones, which wait for its factors."""
    count, slots, normals = len(states), scores.shape[1], []
    views, hypers = np.array([state.views for state in states]), np.array([state.hypers for state in states])
    weights = np.array([s.latent[ROW_WEIGHTS] for s in states]) if len(states[0].loadings) else np.ones(1)
    for number, (primitive, layout) in enumerate(
        zip(setting.primitives, setting.problem.data.layout, strict=True)
    ):
        source, latent, cell = layout[SOURCE], layout[LATENT], cells[layout[SOURCE] : layout[UPPER] + 1, -1:]
        if np.isnan(cell[0, 0]):
            continue
        own = firsts + views[:, layout[UNIT]]
        places = labels[own] + slots * np.arange(count)[:, None]
        values = np.array([s.latent[latent] if latent >= 0 else cells[source, :-1] for s in states])
        each = np.repeat(hypers[:, number], slots, axis=0).T
        if primitive._takes_factors:
            posterior = (x.reshape(count, 1, slots) for x in _posterior(values, weights, places, each))
            normals.append(_Normal(cell, latent, own, *posterior))
        else:
            statistics = primitive.statistics(values.ravel(), places.ravel(), count * slots)
            scores[own] += primitive.predictive(statistics, each).log_scores(cell).reshape(count, slots)
    return normals


def _seating(law: GibbsLaw, labels: Ints, parameters: Floats) -> Floats:
    """For each clustering, the log probability of each cluster and then a new one, padded with minus infinity."""
    (count, rows), each = labels.shape, np.arange(len(labels))
    if rows == 0:
        return np.zeros((count, 1))
    blocks = labels.max(axis=1) + 1
    slots = int(blocks.max()) + 1
    sizes = np.bincount((labels + slots * each[:, None]).ravel(), minlength=count * slots).reshape(
        count, slots
    )
    joining, opening = (law._log_v(np.array(rows + 1), blocks + more, parameters) for more in (0, 1))
    weights = np.log(np.maximum(sizes, 1) - law._discount(parameters)[:, None])
    weights[sizes == 0] = -np.inf
    weights[each, blocks] = opening - joining
    return np.asarray(weights - np.logaddexp.reduce(weights, axis=1, keepdims=True))


def _posterior(values: Values, weights: Floats, places: Ints, hypers: Floats) -> tuple[Floats, ...]:
    """Each slot's degrees of freedom, centre, variance and strength, given weighted values."""
    mean, strength, shape, variance = hypers
    seen = ~np.isnan(values)
    gaps, held = np.where(seen, values - mean[places], 0.0), seen * weights.astype(np.float64)
    count, weight, total, squares = (
        np.bincount(places.ravel(), terms.ravel(), len(mean))
        for terms in (seen, held, held * gaps, held * gaps**2)
    )
    strength, df = strength + weight, 2 * shape + count
    spread = (2 * shape * variance + np.maximum(squares - total**2 / strength, 0)) / df
    return df, mean + total / strength, spread, strength


def _between(
    low: float, high: float, df: float, location: float, scale: float, *, rng: np.random.Generator
) -> float:
    """A draw of Student's t given that it is between two bounds."""
    if low == high:
        return low
    ends = (np.array([low, high]) - location) / scale
    sign = -1.0 if ends[0] > -ends[1] else 1.0  # the lower tail keeps its digits
    below, above = special.stdtr(df, np.sort(sign * ends))
    chance = max(above - rng.random() * (above - below), 1e-300)
    return float(np.clip(location + scale * sign * special.stdtrit(df, chance), low, high))
