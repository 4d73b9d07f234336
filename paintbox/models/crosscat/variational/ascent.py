"""One restart: from a first guess to a local maximum of the bound, and draws from where it ends."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paintbox.core.packing import first_hypers, first_latent, first_law_parameters
from paintbox.inference.sampler import Budget
from paintbox.models.crosscat.search import first_views
from paintbox.models.crosscat.setting import Setting
from paintbox.models.crosscat.variational.field import Field, Target, learn_hypers, learn_laws, move_columns
from paintbox.models.crosscat.variational.jumps import FIRST_STEPS, STEPS, Jumps, dissolve_views, points_of
from paintbox.models.crosscat.variational.mixture import Mixture
from paintbox.models.crosscat.variational.seeding import certain
from paintbox.partitions.labels import by_size
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.pitman_yor import DirichletProcess, PitmanYor
from paintbox.samplers.crosscat.state import State

MAX_VIEWS, MAX_CLUSTERS = 30, 50
MAX_ROUNDS = 200
FIRST_ROWS = 2_000
SEEDS = 16  # clusters in a view, at first
JUMP_GAIN = 50  # in tolerances: jumps are tried once a round gains less, and go on while they gain more
FAILURES = 2  # rounds of jumps in a row that must fail, since they are random


class Ascent(NamedTuple):
    field: Field
    bounds: list[float]  # at the start, and after each round on the whole table
    settled: bool


def breaks_sticks(law: GibbsLaw) -> bool:
    return isinstance(law, DirichletProcess | PitmanYor)


def ascend(
    setting: Setting, target: Target, rng: np.random.Generator, out_of_time: Callable[[], bool]
) -> Ascent:
    """On a long table, the structure is first found on a sample of the rows."""
    rows, regroup = target.values.shape[1], not setting.grouping.fixed
    jumps = Jumps(first_hypers(setting.table.primitives, rng), rng, out_of_time)
    if rows <= 2 * FIRST_ROWS:
        return _climb(_first_field(setting, target, jumps), jumps, regroup, FAILURES)
    sample = target.of_rows(rng.choice(rows, FIRST_ROWS, replace=False))
    found = _climb(_first_field(setting, sample, jumps), jumps, regroup, FAILURES).field
    return _climb(_spread(found, target), jumps, regroup, 1)


def draw_states(field: Field, count: int, rng: np.random.Generator) -> Iterator[State]:
    """Independent draws of the views and clusters, each with the point estimates of the hyperparameters."""
    ladders = [view.chances.cumsum(axis=0)[:-1] for view in field.views]
    ladder, rows = field.membership.cumsum(axis=1), field.target.values.shape[1]
    latent = first_latent(field.target.problem.data)
    for _ in range(count):
        picks = (ladder <= rng.random((len(ladder), 1)) * ladder[:, -1:]).sum(axis=1)
        used, views = np.unique(picks, return_inverse=True)
        labels = np.empty((len(used), rows), np.int32)
        for own, view in zip(labels, used, strict=True):
            drawn = (ladders[view] <= rng.random(rows)).sum(axis=0)
            own[:] = (np.cumsum(np.bincount(drawn) > 0) - 1)[drawn]
        laws = np.array([field.views[view].law for view in used])
        yield State(views.astype(np.int64), labels, laws, field.law, field.hypers, latent)


def first_state(setting: Setting, rng: np.random.Generator, budget: Budget) -> State:
    """Where a Gibbs chain starts: a draw from a restart of its own. Any law and any family will do for that."""
    rows, columns = len(setting.table.frame), len(setting.table.columns)
    row_law, column_law = (
        law if breaks_sticks(law) else DirichletProcess() for law in (setting.row_law, setting.column_law)
    )
    problem = setting.problem._replace(row_law=row_law._pack(rows), column_law=column_law._pack(columns))
    views = max(MAX_VIEWS, len(np.unique(setting.grouping.apart)))
    target = Target.build(
        problem,
        min(views, setting.column_law._most_blocks(columns)),
        min(MAX_CLUSTERS, setting.row_law._most_blocks(rows)),
    )
    with_sticks = replace(setting, row_law=row_law, column_law=column_law)
    field = ascend(with_sticks, target, rng, budget.out_of_time).field
    state = next(draw_states(field, 1, rng))
    return state._replace(
        row_parameters=first_law_parameters(setting.row_law, len(state.labels), rng),
        column_parameters=first_law_parameters(setting.column_law, 1, rng)[0],
    )


def _first_field(setting: Setting, target: Target, jumps: Jumps) -> Field:
    rng, rows = jumps.rng, target.values.shape[1]
    groups = np.minimum(by_size(first_views(setting.beginning, target.problem, rng)), target.max_views - 1)
    groups = setting.grouping.nearest_allowed(groups, len(groups))
    if groups.max() >= target.max_views:
        raise ValueError(
            f"The columns that must be apart need more than {target.max_views} views. "
            "Allow more, with max_views= or in the column law, or keep fewer columns apart."
        )
    membership = certain(groups).T
    law = first_law_parameters(setting.column_law, 1, rng)[0]
    field, views = Field(target, membership, (), jumps.first_hypers, law), []
    laws = first_law_parameters(setting.row_law, membership.shape[1], rng)
    for held, own in zip(membership.T, laws, strict=True):
        seeds = min(SEEDS, target.max_clusters, 2 + rows // 8)
        chances = certain(points_of(field, held).seeded(np.arange(rows), seeds, rng))
        mixture = Mixture(target.blocks, held[target.units], field.hypers, own)
        begun = mixture.settle(mixture.clustering(chances), FIRST_STEPS, target.tolerance)
        views.append(target.view(begun.chances, own))
    return replace(field, views=tuple(views))


def _spread(field: Field, target: Target) -> Field:
    """From a field for a sample of the rows, one for all of them."""
    views = []
    for view, held in zip(field.views, field.membership.T, strict=True):
        known, whole = (
            Mixture(each.blocks, held[each.units], field.hypers, view.law) for each in (field.target, target)
        )
        chances = whole.reassigned(known.clustering(view.chances).statistics, view.sizes).chances
        views.append(target.view(chances, view.law))
    return replace(field, target=target, views=tuple(views))


def _climb(field: Field, jumps: Jumps, regroup: bool, stalls: int) -> Ascent:
    bounds, failures = [field.bound], 0
    while len(bounds) <= MAX_ROUNDS and not jumps.out_of_time():
        field = _round(field, regroup, jumps.out_of_time)
        tolerance = field.target.tolerance * len(field.views)
        if failures < stalls and field.bound - bounds[-1] < JUMP_GAIN * tolerance:
            before, field = field.bound, jumps.try_all(field, regroup=regroup)
            failures = 0 if field.bound - before > JUMP_GAIN * tolerance else failures + 1
        bounds.append(field.bound)
        if failures >= stalls and bounds[-1] - bounds[-2] < tolerance and not jumps.out_of_time():
            return Ascent(field, bounds, True)
    return Ascent(field, bounds, False)


def _round(field: Field, regroup: bool, out_of_time: Callable[[], bool]) -> Field:
    for view in range(len(field.views)):
        mixture = field.mixture(view)
        found = mixture.refine(
            mixture.clustering(field.views[view].chances), STEPS, field.target.tolerance, out_of_time
        )
        field = field.with_chances(view, found.chances)
    if regroup:
        field = dissolve_views(move_columns(field))
    return learn_laws(learn_hypers(field))
