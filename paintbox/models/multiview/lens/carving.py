"""Directions among a block's features in which separate clusterings show, so that each can have a view.

A short search clusters the leading components. If its groups are the product of independent clusterings, each gets
the directions of its own means. What is orthogonal to them all is then searched too (Cui, Fern and Dy 2007).
"""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from paintbox.inference.progress import compile_notice
from paintbox.inference.sampler import Budget
from paintbox.models.crosscat.grouping import Grouping
from paintbox.models.multiview import geometry, priors
from paintbox.models.multiview.lens import blocks
from paintbox.models.multiview.lens.blocks import Block
from paintbox.models.multiview.sampler import MultiviewSampler
from paintbox.partitions.labels import canonical
from paintbox.partitions.laws.pitman_yor import DirichletProcess
from paintbox.priors import LogUniform, pack
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.state import FactorPrior
from paintbox.segments.ladder import Ladder
from paintbox.segments.space import principal_axes
from paintbox.tables import EncodedTable

COMPONENTS = 30
_PILOT_ROWS = 1_000
_FIXED = 0.5  # the share of a direction's variance that labels must explain, for it to be theirs
_KEPT = 0.95  # of the variance between groups, when they are joined
_BALANCE = 0.5  # the least entropy of a clustering that is worth a view, in nats
_INDEPENDENT = 0.1  # the most information that two such share, over the lesser entropy
_PART_OF = 0.3  # beyond this, one is a part of the other
_MATTERS = 0.01  # of the variance
_LIGHT_TAILS = LogUniform(30, 300)


@dataclass(frozen=True, eq=False)
class ComponentSampler(MultiviewSampler):
    """Heavy tails would let the rows' weights shrink every variance, and so defeat the components' floors."""

    @cached_property
    def _prior(self) -> FactorPrior:
        usual = priors.factor_prior(self.factors, self.table.primitives)
        floored = any(isinstance(one, blocks.ComponentEncoding) for one in self.table.encodings)
        return usual._replace(tails=np.array(pack(_LIGHT_TAILS), np.float64)) if floored else usual


def spectrum(points: Floats, most: int) -> tuple[Floats, Floats]:
    """The leading axes that have any variance, and theirs, among the rows that are not missing."""
    seen = ~np.isnan(points).all(axis=1)
    axes, squares = principal_axes(np.nan_to_num(points - np.nanmean(points, axis=0))[seen], most)
    real = squares > 1e-9 * squares[0]
    return axes[:, real], squares[real] / seen.sum()


def floor_of(points: Floats, most: int) -> float:
    """The geometric mean of the leading variances: finer differences than that are not taken for groups."""
    return float(np.exp(np.log(spectrum(points, most)[1]).mean()))


def left_by(points: Floats, design: Floats) -> Floats:
    """Less the regressors' effects, and without the directions that they mostly fix."""
    seen = ~np.isnan(points[:, 0])
    if not design.shape[1]:
        return points
    centre, own = points[seen].mean(axis=0), design[seen] - design[seen].mean(axis=0)
    slopes = np.linalg.lstsq(own, points[seen] - centre, rcond=1e-9)[0]
    axes, squares = principal_axes(own @ slopes, min(slopes.shape))
    fixed = axes[:, squares > _FIXED * (((points[seen] - centre) @ axes) ** 2).sum(axis=0)]
    left = points - design @ slopes
    if 2 * fixed.shape[1] > points.shape[1]:  # a narrow source would have nothing left
        return np.asarray(left)
    return np.asarray(left - left @ fixed @ fixed.T)


def into_views(block: Block, points: Floats, shown: "pd.Index[Any]") -> Block:
    """The block with a unit for each clustering found. Every unit owns some of the `shown` columns."""
    rng, most = np.random.default_rng(0), points.shape[1] - 1 if block.documents else COMPONENTS
    sample = points[rng.permutation(np.flatnonzero(~np.isnan(points[:, 0])))[:_PILOT_ROWS]]
    sample, floor = sample - sample.mean(axis=0), floor_of(points, most)
    leading = spectrum(points, most)[0]
    found = _factorised(sample, _pilot(sample @ leading, floor, block.documents, rng), rng)
    beyond = None if block.documents else _beyond(sample, found, floor, rng)
    if beyond is not None:
        ties = [_information(one, beyond.labels) / _entropy(beyond.labels) for one in found]
        if max(ties) > _PART_OF:  # the first search missed a split
            found[np.argmax(ties)], beyond = geometry.crossed(found[np.argmax(ties)], beyond.labels), None
    effects = geometry.effects(sample, found)
    spans = [_span(one, floor) for one in effects]
    turns = [
        _span(one - one @ _projector(spans[:at] + spans[at + 1 :], one), floor)
        for at, one in enumerate(effects)
    ]
    floors = [floor] * len(turns)
    if beyond is not None:
        turns, floors, effects = [*turns, beyond.axes], [*floors, beyond.floor], [*effects, beyond.effect]
    if len(turns) < 2 or not all(turn.shape[1] for turn in turns):
        return blocks.with_components(
            block, points, [leading], [floor], np.zeros(len(block.columns), np.int64)
        )
    shown_in = np.array([((block.basis @ (one.T @ one)) * block.basis).sum(axis=1) for one in effects])
    owners, open_ = shown_in.argmax(axis=0), block.columns.isin(shown)
    for unit, shares in enumerate(shown_in / (shown_in.sum(axis=0) + 1e-12)):
        best = np.argmax(np.where(open_, shares, -1))
        owners[best], open_[best] = unit, False
    return blocks.with_components(block, points, turns, floors, owners)


class _Beyond(NamedTuple):
    labels: Ints
    effect: Floats
    axes: Floats
    floor: float


def _beyond(points: Floats, found: list[Ints], floor: float, rng: np.random.Generator) -> _Beyond | None:
    """A clustering in the directions that those found do not use, if there is one that matters."""
    rest = points - points @ _projector(
        [_span(one, floor) for one in geometry.effects(points, found)], points
    )
    least = _MATTERS * (points**2).sum()
    if not found or (rest**2).sum() < least:
        return None
    axes, lower = spectrum(rest, COMPONENTS)[0], floor_of(rest, COMPONENTS)
    labels = _pilot(rest @ axes, lower, False, rng)
    effect = geometry.means(rest, labels)[labels]
    return (
        _Beyond(labels, effect, axes, lower)
        if _entropy(labels) >= _BALANCE and (effect**2).sum() > least
        else None
    )


def _pilot(points: Floats, floor: float, documents: bool, rng: np.random.Generator) -> Ints:
    """The segments of one chain's first state."""
    frame = pd.DataFrame(points / points.std(axis=0))
    encodings = blocks.encodings(blocks.standard_floors(floor, points.var(axis=0)), documents)
    table = EncodedTable(frame, frame.columns, tuple(encodings), {}, np.array(frame.T, np.float32, order="C"))
    together, law = (
        Grouping(np.zeros(points.shape[1], np.int64), np.zeros((0, 2), np.int64)),
        DirichletProcess(),
    )
    rows, factors = DirichletProcess(priors.CONCENTRATION), 0 if documents else None
    sampler = ComponentSampler(table, rows, law, together, "search", factors)
    with compile_notice(None):
        labels = sampler.start(rng, Budget()).labels[0].astype(np.int64)
    ladder = Ladder(table, np.arange(points.shape[1]), labels, [labels])
    return ladder.at(ladder.count, list)[0]


def _factorised(points: Floats, labels: Ints, rng: np.random.Generator) -> list[Ints]:
    """Independent clusterings of which this one is the product; itself, if there are none; or none, if it is one group."""
    from scipy.cluster import hierarchy

    if labels.max() < 3:
        return [labels] * bool(labels.max())
    centres = geometry.means(points, labels)[labels]
    axes, variances = spectrum(centres, int(labels.max()))
    parts = geometry.independent(centres @ axes[:, variances > 0.02 * variances[0]], rng)
    cuts = [_coarsened(part[:, None], labels) for part in parts.T]
    if len(cuts) < 2:
        return [labels]
    ties = np.array([_information(*pair) for pair in itertools.combinations(cuts, 2)])
    for node in hierarchy.to_tree(hierarchy.linkage(ties.max() - ties, "average"), rd=True)[1][-2::-1]:
        inside = np.isin(np.arange(len(cuts)), node.pre_order())
        halves = [_coarsened(parts[:, side], labels) for side in (inside, ~inside)]
        least = min(map(_entropy, halves))
        if least >= _BALANCE and _information(*halves) < _INDEPENDENT * least:
            return [
                found
                for side, half in zip((inside, ~inside), halves, strict=True)
                for found in _factorised(parts[:, side], half, rng)
            ]
    return [labels]


def _coarsened(points: Floats, labels: Ints) -> Ints:
    """The groups joined for as long as they keep nearly all the variance of these points."""
    room = (1 - _KEPT) * (points**2).sum()
    for cost, merged in geometry.merges(points, labels):
        if (room := room - cost) < 0:
            break
        labels = merged
    return labels


def _span(effect: Floats, floor: float) -> Floats:
    if not effect.var(axis=0).sum() > 0:
        return np.zeros((effect.shape[1], 0))
    axes, variances = spectrum(effect, COMPONENTS)
    return axes[:, variances > max(0.1 * floor, 0.002 * variances[0])]


def _projector(spans: list[Floats], like: Floats) -> Floats:
    basis = np.hstack([np.zeros((like.shape[1], 0)), *spans])
    return np.asarray(basis @ np.linalg.pinv(basis))


def _entropy(labels: Ints) -> float:
    return float(special.entr(np.bincount(labels) / len(labels)).sum())


def _information(first: Ints, second: Ints) -> float:
    return _entropy(first) + _entropy(second) - _entropy(canonical(first * (second.max() + 1) + second))
