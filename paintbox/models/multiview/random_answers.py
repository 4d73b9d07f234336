"""Random answers under one draw: what is hidden in rows, given their cells, and then values for more cells."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from paintbox.families.predictives import Categorical, Values
from paintbox.models.crosscat.mixtures import joint_values
from paintbox.models.multiview.joint import Joint
from paintbox.samplers.arrays import Floats, Ints

_ROUNDS = 3  # of exact moves, after a start by matched moments


class Hidden(NamedTuple):
    labels: Ints  # (views, rows)
    factors: Floats  # (rows, factors): f / sqrt(w)
    spreads: Floats  # (rows,): 1 / sqrt(w)


def hidden(joint: Joint, cells: Values, labels: Ints | None, rng: np.random.Generator) -> Hidden:
    """Draw rows' factors, and their clusters unless `labels` has them."""
    found = _filtered(joint, cells, labels, rng)
    low, high = cells[joint.normals.sources.T]
    for _ in range(_ROUNDS if (low < high).any() else 0):
        found = _filtered(joint, latent_cells(joint, cells, found, rng), found.labels, rng)
    return found


def latent_cells(joint: Joint, known: Values, given: Hidden, rng: np.random.Generator) -> Floats:
    """The cells, with a latent value in place of both ends of each interval."""
    sources, cells = joint.normals.sources, np.array(known, np.float64, order="C")
    normals, rows = np.nonzero(cells[sources[:, 0]] < cells[sources[:, 1]])
    centre, scale = (part[normals, rows] for part in _conditionals(joint, given, np.arange(len(sources))))
    ends = (cells[sources[normals].T, rows] - centre) / scale
    sign = np.where(ends[0] > -ends[1], -1.0, 1.0)  # the lower tail keeps its digits
    below, above = special.log_ndtr(np.sort(sign * ends, axis=0))
    share = rng.uniform(np.finfo(float).tiny, 1, len(rows))
    drawn = sign * special.ndtri_exp(np.logaddexp(below + np.log1p(-share), above + np.log(share)))
    cells[sources[normals].T, rows] = centre + scale * drawn.clip(*ends)
    return cells


def complete(
    joint: Joint, cells: Floats | None, holes: Mapping[int, Ints], rng: np.random.Generator
) -> dict[int, Floats]:
    """One joint draw of each column's primitives at its holes, in new rows or (with no `cells`) the table's."""
    if not holes:
        return {}
    wanted, parts = np.unique(np.concatenate(list(holes.values()))), []
    for tile in joint.tiles(len(wanted), (joint.normals.loadings.shape[1] + 1) ** 2):
        labels = joint.draw.labels[:, wanted[tile]].astype(np.int64) if cells is None else None
        parts.append(
            hidden(joint, (joint.table.cells if cells is None else cells)[:, wanted[tile]], labels, rng)
        )
    labels = np.hstack([part.labels for part in parts])
    factors, spreads = (
        np.vstack([part.factors for part in parts]),
        np.hstack([part.spreads for part in parts]),
    )
    found = {}
    for position, rows in holes.items():
        at = np.searchsorted(wanted, rows)
        given = Hidden(labels[:, at], factors[at], spreads[at])
        found[position] = values(joint, given, _primitives(joint, [position]), rng, together=True)
    return found


def new_rows(joint: Joint, count: int, known: Floats, columns: list[int], rng: np.random.Generator) -> Floats:
    """These columns' primitives in independent new rows, given one row of conditions: (primitives, rows)."""
    parts, numbers = [], _primitives(joint, columns)
    for tile in joint.tiles(count, (joint.normals.loadings.shape[1] + 1) ** 2):
        given = hidden(joint, known.repeat(tile.stop - tile.start, axis=1), None, rng)
        parts.append(values(joint, given, numbers, rng))
    return np.hstack(parts)


def replicate(joint: Joint, rng: np.random.Generator) -> Floats:
    """A new value for every cell, from its row's clusters and fresh factors: (primitives, rows)."""
    labels, tails = joint.draw.labels.astype(np.int64), joint.normals.tails
    spreads = np.sqrt(tails / rng.chisquare(tails, labels.shape[1]))
    factors = rng.standard_normal((len(spreads), joint.normals.loadings.shape[1])) * spreads[:, None]
    return values(joint, Hidden(labels, factors, spreads), np.arange(len(joint.table.primitives)), rng)


def values(
    joint: Joint, given: Hidden, numbers: Ints, rng: np.random.Generator, *, together: bool = False
) -> Floats:
    """Shape (these primitives, rows). Rows drawn `together` share one draw of each cluster's parameters."""
    table, draw, found = joint.table, joint.draw, np.empty((len(numbers), len(given.spreads)))
    normal = np.array([number not in joint.factors for number in numbers.tolist()])
    found[normal] = rng.normal(*_conditionals(joint, given, np.searchsorted(joint.numbers, numbers[normal])))
    for place in np.flatnonzero(~normal):
        factor, held = joint.factors[numbers[place]]
        own = given.labels[draw.views[table.primitive_columns[factor.primitive]]]
        found[place] = (
            joint_values(table, draw, factor, held, own, rng)
            if together
            else factor.predictive.sample(own, rng)
        )
    return found


def _primitives(joint: Joint, columns: list[int]) -> Ints:
    return np.flatnonzero(np.isin(joint.table.primitive_columns, columns))


def _filtered(joint: Joint, cells: Values, labels: Ints | None, rng: np.random.Generator) -> Hidden:
    found = (
        joint.filter(cells, None, 1, rng) if labels is None else joint.filter_seated(cells, labels, 1, rng)
    )
    _, df, moments, paths = found.particles
    if labels is None:
        labels = paths.T.copy()
        for view, own in enumerate(labels):
            free = np.flatnonzero(own < 0)
            own[free] = Categorical(found.shares[free, joint.span(view)]).sample(np.arange(len(free)), rng)
    spreads, factors = np.sqrt(moments[:, -1, -1] / rng.chisquare(df)), moments.shape[1] - 1
    roots = np.linalg.cholesky(1e-10 * np.eye(factors) - moments[:, :-1, :-1])
    noise = (roots @ rng.standard_normal((len(df), factors, 1)))[:, :, 0]
    return Hidden(labels, moments[:, -1, :-1] + noise * spreads[:, None], spreads)


def _conditionals(joint: Joint, given: Hidden, normals: Ints) -> tuple[Floats, Floats]:
    """The means and standard deviations of these normal primitives: each (normals, rows)."""
    model = joint.normals
    own = normals[:, None], given.labels[model.views[normals]]
    return model.means[own] + model.loadings[normals] @ given.factors.T, np.sqrt(
        model.variances[own]
    ) * given.spreads
