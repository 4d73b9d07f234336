"""Directions among a block's features in which separate clusterings show, so that each can have a view.

A short search clusters the leading components. If its groups are the product of independent clusterings, each gets
the directions of its own means. What is orthogonal to them all is then searched too (Cui, Fern and Dy 2007).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paintbox.inference.progress import compile_notice
from paintbox.inference.sampler import Budget
from paintbox.models.crosscat.grouping import Grouping
from paintbox.models.multiview import geometry, priors
from paintbox.models.multiview.lens import blocks
from paintbox.models.multiview.lens.blocks import Block
from paintbox.models.multiview.lens.products import BALANCE, factorised, information
from paintbox.models.multiview.sampler import MultiviewSampler
from paintbox.partitions.labels import entropy
from paintbox.partitions.laws.pitman_yor import DirichletProcess
from paintbox.priors import LogUniform, pack
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.state import FactorPrior
from paintbox.segments.ladder import Ladder
from paintbox.segments.space import principal_axes
from paintbox.tables import EncodedTable

COMPONENTS = 30
_PILOT_ROWS = 1_000
_FIXED = 0.3  # the share of a direction's variance that labels must explain, for it to be theirs
_PART_OF = 0.3  # of a clustering's entropy that another explains, beyond which it is a part of that
_MATTERS = 0.01  # of the variance
_MOST_FACTORS = 6  # more could stand in for many groups, each along an axis of its own
_LIGHT_TAILS = LogUniform(30, 300)


@dataclass(frozen=True, eq=False)
class ComponentSampler(MultiviewSampler):
    """Heavy tails would let the rows' weights shrink every variance, and so defeat the components' floors."""

    @cached_property
    def _prior(self) -> FactorPrior:
        usual = priors.factor_prior(self.factors, self.table.primitives)
        floored = any(isinstance(one, blocks.ComponentEncoding) for one in self.table.encodings)
        most = max(usual.fewest, min(usual.most, _MOST_FACTORS))
        return usual._replace(most=most, tails=np.array(pack(_LIGHT_TAILS), np.float64)) if floored else usual


def spectrum(points: Floats, most: int, noise: float = 0.0) -> tuple[Floats, Floats]:
    """The leading axes and their variances, in the rows that are not missing. Past the second, they exceed `noise`."""
    seen = ~np.isnan(points).all(axis=1)
    axes, squares = principal_axes(np.nan_to_num(points - np.nanmean(points, axis=0))[seen], most)
    real = (squares > 1e-9 * squares[0]) & ((squares > noise * seen.sum()) | (np.arange(len(squares)) < 2))
    return axes[:, real], squares[real] / seen.sum()


def floor_of(points: Floats, most: int) -> float:
    """The geometric mean of the leading variances: finer differences than that are not taken for groups."""
    return float(np.exp(np.log(spectrum(points, most)[1]).mean()))


def leading(points: Floats, most: int, noise: float, floor: float) -> tuple[Floats, float]:
    """The axes of the components, each of length 1, and their floor, which is at most this one.

    Where a few directions stand clear of plain noise, the weakest must still be resolved. And they are turned to be
    independent, so that groups lie along some of them, and strong factors along the others.
    """
    axes, variances = spectrum(points, most, noise)
    if not noise or len(variances) == most:
        return axes, floor
    scores = points[~np.isnan(points[:, 0])] @ axes
    scores = (scores - scores.mean(axis=0))[:: 1 + len(scores) // (5 * _PILOT_ROWS)]
    axes = (
        axes @ np.linalg.lstsq(scores, geometry.independent(scores, np.random.default_rng(0)), rcond=None)[0]
    )
    return axes / np.linalg.norm(axes, axis=0), min(floor, max(variances[-1] / 8, noise / 2))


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
    sample, (axes, floor) = (
        sample - sample.mean(axis=0),
        leading(points, most, block.noise, floor_of(points, most)),
    )
    scores = sample @ axes
    labels = _pilot(scores, floor, block.documents, rng)[0]
    found = factorised(geometry.whitened(scores, scores - geometry.means(scores, labels)[labels]), labels)
    beyond = None if block.documents else _beyond(sample, found, floor, block.noise, rng)
    if beyond is not None:
        ties = [information(one, beyond.labels) / entropy(beyond.labels) for one in found]
        if max(ties) > _PART_OF:  # the first search missed a split
            found[np.argmax(ties)], beyond = geometry.crossed(found[np.argmax(ties)], beyond.labels), None
    effects = geometry.effects(sample, found)
    turns = _discriminants(sample - sum(effects), effects, floor)
    floors = [floor] * len(turns)
    if beyond is not None:
        turns, floors, effects = [*turns, beyond.axes], [*floors, beyond.floor], [*effects, beyond.effect]
    if len(turns) < 2 or not all(turn.shape[1] for turn in turns):
        return blocks.with_components(block, points, [axes], [floor], np.zeros(len(block.columns), np.int64))
    shown_in = np.array([((block.basis @ (one.T @ one)) * block.basis).sum(axis=1) for one in effects])
    shown_in /= shown_in.sum(axis=1, keepdims=True)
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

    def matters(self, least: float) -> bool:
        return entropy(self.labels) >= BALANCE and bool((self.effect**2).sum() > least)


def _beyond(
    points: Floats, found: list[Ints], floor: float, noise: float, rng: np.random.Generator
) -> _Beyond | None:
    """A clustering in the directions that those found do not use, if there is one that matters."""
    rest = points - points @ _projector(
        [_span(one, floor) for one in geometry.effects(points, found)], points
    )
    least = _MATTERS * (points**2).sum()
    if not found or (rest**2).sum() < least:
        return None
    tried: list[_Beyond] = []
    for depth in (COMPONENTS, 2 * COMPONENTS):  # groups that one floor hides may have gaps under a lower one
        axes, lower = leading(rest, COMPONENTS, noise, floor_of(rest, depth))
        if not tried or lower < tried[0].floor:
            segments, clusters = (
                _Beyond(labels, geometry.means(rest, labels)[labels], axes, lower)
                for labels in _pilot(rest @ axes, lower, False, rng)
            )
            if segments.matters(least):
                return segments
            tried.append(clusters)
    return tried[0] if tried[0].matters(least) else None


def _pilot(points: Floats, floor: float, documents: bool, rng: np.random.Generator) -> list[Ints]:
    """The segments of one chain's first state, and its clusters."""
    frame = pd.DataFrame(points / points.std(axis=0))
    encodings = blocks.encodings(blocks.standard_floors(floor, points.var(axis=0)), documents, len(points))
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
    return [ladder.at(ladder.count, list)[0], labels]


def _discriminants(errors: Floats, effects: list[Floats], floor: float) -> list[Floats]:
    """For each clustering, directions that show its means, hide the others', and discount what varies within groups."""
    variances, axes = np.linalg.eigh(errors.T @ errors / len(errors))
    shrink = axes * np.sqrt(floor / (floor + variances)) @ axes.T
    effects = [one @ shrink for one in effects]
    spans = [_span(one, floor) for one in effects]
    others = (_projector(spans[:at] + spans[at + 1 :], errors) for at in range(len(spans)))
    return [shrink @ _span(one - one @ rest, floor) for one, rest in zip(effects, others, strict=True)]


def _span(effect: Floats, floor: float) -> Floats:
    if not effect.var(axis=0).sum() > 0:
        return np.zeros((effect.shape[1], 0))
    axes, variances = spectrum(effect, COMPONENTS)
    return axes[:, variances > max(0.1 * floor, 0.002 * variances[0])]


def _projector(spans: list[Floats], like: Floats) -> Floats:
    basis = np.hstack([np.zeros((like.shape[1], 0)), *spans])
    return np.asarray(basis @ np.linalg.pinv(basis))
