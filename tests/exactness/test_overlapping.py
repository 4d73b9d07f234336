"""Each of OverlappingViews' moves alone: applied to exact draws of states and cells, it must keep their law.

One compiled kernel makes all the moves on a column. To be parted, and broken, they run here as plain Python.
"""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.models.overlapping import chain as moves
from paintbox.models.overlapping.experts import PRIOR
from paintbox.models.overlapping.search import state_for
from paintbox.priors import Uniform
from paintbox.samplers.overlapping import categories, columns, reals
from paintbox.samplers.overlapping.state import ExpertPrior, Views, gather

from . import factor_oracle
from . import overlapping_oracle as oracle
from .harness import BATCHES, Swap, assert_twins, compare_pairs
from .overlapping_oracle import LEVELS, ROWS, SLOTS, Prior, World

REAL, CATEGORICAL = (0, 1), (2, 3)
RANGES = (0.3, 3.0), (0.0, 0.6)
PITMAN_YOR = Prior(factor_oracle.pitman_yor, RANGES)
# The rows' law, and the oracle's prior.
SETTINGS = {
    "own": (pb.PitmanYor(*(Uniform(*ends) for ends in RANGES)), PITMAN_YOR),
    "shared": (
        pb.PitmanYor(*(Uniform(*ends) for ends in RANGES), shared=True),
        dataclasses.replace(PITMAN_YOR, shared=True),
    ),
    "capped": (
        pb.FiniteDirichlet(3, Uniform(0.3, 2.0)),
        Prior(lambda weight, most: factor_oracle.finite_dirichlet(most, weight), ((0.3, 2.0), (3, 3))),
    ),
    "gnedin": (
        pb.Gnedin(Uniform(0.2, 0.8)),
        Prior(lambda gamma, _: factor_oracle.gnedin(gamma), ((0.2, 0.8), (0, 0))),
    ),
}
SETTINGS["the model's experts"] = SETTINGS["own"][0], dataclasses.replace(PITMAN_YOR, **PRIOR._asdict())


def moved(setting, world, move, rng):
    """The world after `move` has been made on a chain at each of its cases."""
    law, prior = SETTINGS[setting]
    model = pb.OverlappingViews(
        rows=law,
        columns=pb.IndianBuffet(*(Uniform(*ends) for ends in oracle.BUFFET.tolist())),
        types={column: "category" if levels else "real" for column, levels in enumerate(LEVELS)},
    )
    table = pd.DataFrame({column: np.arange(ROWS) % (levels or ROWS) for column, levels in enumerate(LEVELS)})
    sampler, ends = model.bind(table, "search"), []
    empty = state_for(sampler, np.zeros((0, len(LEVELS)), bool), np.zeros((0, ROWS), int), rng)
    chain = moves.Chain(sampler, empty, rng)
    problem = chain.problem._replace(prior=ExpertPrior(prior.shape, prior.rate, prior.strength, prior.spread))
    # There is no room to spare, so that a scan of the rows must often stop for more.
    parts = (
        world.members,
        world.labels,
        world.labels.max(axis=1) + np.int64(1),
        world.experts,
        world.parameters,
    )
    cuts = np.flatnonzero(world.background)[1:]
    for cells, buffet, *views, parameters in zip(
        world.cells, world.buffet.copy(), *(np.split(part.copy(), cuts) for part in parts), strict=True
    ):
        chain.problem, chain.views = problem._replace(cells=cells), Views(*views)
        chain.parameters, chain.buffet = parameters, buffet
        move(chain)
        members, labels, clusters, experts = chain.views
        assert (clusters == labels.max(axis=1) + 1).all()
        ends.append((members, labels, experts[:, :, :ROWS], chain.parameters, chain.buffet[None]))
    case = np.repeat(np.arange(len(ends)), [len(end[0]) for end in ends])
    return World(case, *map(np.concatenate, zip(*ends, strict=True)), world.cells)


@functools.cache
def from_the_prior(setting, cases):
    prior = SETTINGS[setting][1]
    world = oracle.draw_world(prior, cases, np.random.default_rng(0))
    return world, oracle.statistics(prior, world)


# The parts of `update_columns`, each on the given columns.


def others(chain, column, without):
    rest = np.zeros((SLOTS[column].stop - SLOTS[column].start, ROWS))
    gather(chain.problem.layout, chain.views, column, without, rest, 0)
    return rest


def join_or_leave(chosen, chain):
    holders = chain.holders
    for column in chosen:
        rest = others(chain, column, -1)
        for _ in range(2):
            columns._jump(chain.problem, chain.views, holders, chain.buffet, column, rest, chain.rng)
    assert (holders == chain.holders).all()


def update_experts(chosen, chain):
    problem, views = chain.problem, chain.views
    for column in chosen:
        for view in np.flatnonzero(views.members[:, column]):
            given = (
                problem.cells[column],
                others(chain, column, view),
                views.labels[view],
                views.clusters[view],
            )
            experts, levels = views.experts[view, SLOTS[column]], LEVELS[column]
            if levels:
                columns.visit_levels(
                    *given, experts, levels, problem.prior.spread, categories.UPDATE, chain.rng
                )
            else:
                columns.update_real(*given, experts, problem.prior, chain.rng)


def trade(chosen, chain):
    for column in chosen * 3:
        for view in 1 + np.flatnonzero(chain.views.members[1:, column]):
            columns._trade(chain.problem, chain.views, column, view, chain.rng)


def rescale(chain):
    for column in REAL:
        columns._rescale(chain.problem, chain.views, column, others(chain, column, -1), chain.rng)


def thrice(move):
    return lambda chain: [move(chain) for _ in range(3)]


# Faults. Each takes the exact function first.


def misled(**wrong):
    """For a function whose first argument is the problem: it believes in another prior of the experts."""
    return lambda exact, problem, *rest: exact(problem._replace(prior=problem.prior._replace(**wrong)), *rest)


def ignoring_other_views(exact, problem, views, view, *rest):
    """And the background."""
    members = views.members & (np.arange(len(views.members)) == view)[:, None]
    return exact(problem, views._replace(members=members), view, *rest)


def ignoring_the_discount(exact, problem, views, view, held, law, parameters, *rest):
    return exact(problem, views, view, held, law, parameters * [1, 0], *rest)


def unnormalised(exact, totals, cells, levels):
    """The product of experts without its normaliser, as the paper has it."""
    return exact(totals, cells, levels) - (0.5 * np.log(totals[..., 0]) if levels == 0 else 0)


def without_the_lattices_step(exact, cells, rest, labels, clusters, *more):
    return exact(cells, rest, labels, clusters, *more) - clusters * math.log(reals._STEP)


def without_the_jacobian(exact, cells, rest, labels, precisions, prior, out):
    exact(cells, rest, labels, precisions, prior._replace(shape=prior.shape - 1), out)


def with_a_row_misplaced(exact, views, *rest):
    labels = views.labels.copy()
    labels[:, -1] = labels[:, 0]
    return exact(views._replace(labels=labels), *rest)


def with_a_holder_too_many(exact, views, holders, *rest):
    return exact(views, np.minimum(holders + 1, len(LEVELS)), *rest)


UNNORMALISED = Swap(moves, "log_scores", unnormalised)
MISPLACED = Swap(moves, "learn_laws", with_a_row_misplaced)
WRONG_SPARE = Swap(moves, "seat_rows", misled(strength=0.1, spread=4.0))
WRONG_RATE = Swap(moves, "new_feature_rate", lambda exact, buffet, items: exact(buffet, items) * 1.5)
WRONG_EXPERTS = Swap(moves, "update_columns", misled(rate=1.0, spread=1.2))
NO_HASTINGS = Swap(categories, "_log_normal", lambda exact, gap, precision: 0.0)
PLAIN_BUFFET = Swap(columns, "take_probability", lambda exact, buffet, holders, items: holders / items)


class Move(NamedTuple):
    make: object
    changes: str  # a statistic that it must often change
    faults: list
    cases: int = 1_000


# To prove another move, add a line.
MOVES = {
    "rows": Move(
        thrice(moves.Chain.seat_rows),
        "rows together",
        [
            WRONG_SPARE,
            Swap(moves, "seat_rows", ignoring_other_views),
            Swap(moves, "seat_rows", ignoring_the_discount),
        ],
        1_500,
    ),
    "births and deaths": Move(
        thrice(moves.Chain.renew_private_views), "views", [UNNORMALISED, WRONG_RATE], 700
    ),
    "a real column joins or leaves": Move(
        functools.partial(join_or_leave, REAL),
        "memberships",
        [Swap(columns, "offer_real", without_the_lattices_step)],
    ),
    "a category joins or leaves": Move(
        functools.partial(join_or_leave, CATEGORICAL),
        "memberships",
        [NO_HASTINGS, PLAIN_BUFFET],
        700,
    ),
    "real experts": Move(
        functools.partial(update_experts, REAL),
        "column 0: precision",
        [Swap(reals, "_weigh", without_the_jacobian)],
    ),
    "categorical experts": Move(
        functools.partial(update_experts, CATEGORICAL), "column 3: chances", [NO_HASTINGS], 600
    ),
    "real trades": Move(
        functools.partial(trade, REAL),
        "column 0, slot 0, background: rank",
        [Swap(columns, "real_log_prior", lambda exact, t, *rest: exact(t, *rest) + math.log(t) / 2)],
        2_000,
    ),
    "categorical trades": Move(
        functools.partial(trade, CATEGORICAL),
        "column 3, slot 0, background: rank",
        [Swap(columns, "_trade", misled(spread=1.8))],
        2_500,
    ),
    "a common scale": Move(rescale, "column 0: precision", [Swap(columns, "_rescale", misled(shape=2.0))]),
    "the compiled moves on columns": Move(
        thrice(lambda chain: chain.update_columns(2)), "memberships", [WRONG_EXPERTS], 4_000
    ),
    "the law's parameters": Move(thrice(moves.Chain.learn), "law 0: rank", [MISPLACED], 3_000),
    "the buffet's parameters": Move(
        thrice(moves.Chain.learn),
        "buffet 2: rank",
        [Swap(moves, "learn_laws", with_a_holder_too_many)],
        3_000,
    ),
}


def comparison_for(move, setting="own"):
    world, before = from_the_prior(setting, move.cases)
    after = oracle.statistics(
        SETTINGS[setting][1], moved(setting, world, move.make, np.random.default_rng(1))
    )
    assert np.mean(abs(after[move.changes] - before[move.changes]) > 1e-3) > 0.2, "it hardly moves"
    return compare_pairs(before, after)


@pytest.mark.parametrize("name", MOVES)
def test_move_alone(name):
    assert_twins(functools.partial(comparison_for, MOVES[name]), *MOVES[name].faults)


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        *(("rows", setting) for setting in ("capped", "gnedin", "the model's experts")),
        *(("births and deaths", setting) for setting in ("shared", "the model's experts")),
        *(("the law's parameters", setting) for setting in ("shared", "capped", "gnedin")),
        ("the compiled moves on columns", "the model's experts"),
    ],
)
def test_move_under_another_prior(name, setting):
    comparison_for(MOVES[name], setting).assert_exact()


def geweke(steps=24):
    """Whole sweeps alternate with new cells. Each batch is a chain, which starts from the prior."""
    rng, found = np.random.default_rng(1), []
    world = oracle.draw_world(PITMAN_YOR, BATCHES, rng)
    for _ in range(steps):
        world = moved("own", world, moves.Chain.sweep, rng)
        found.append(oracle.statistics(PITMAN_YOR, world))
        world = oracle.with_new_cells(world, rng)
    for name in ("views", "clusters", "buffet 0: rank", "column 0: precision"):
        assert np.corrcoef(found[0][name], found[-1][name])[0, 1] < 0.5, f"{name} hardly moves"
    by_chain = {name: np.array([one[name] for one in found]).T.ravel() for name in found[0]}
    return compare_pairs(from_the_prior("own", BATCHES * steps)[1], by_chain)


def test_geweke_with_the_whole_sweep():
    assert_twins(geweke, UNNORMALISED)
