"""Each of Multiview's moves alone: applied to exact draws of states and data, it must leave their law alone."""

import copy
import functools
import itertools
from typing import NamedTuple

import numpy as np
import pytest

import paintbox as pb
from paintbox.models.multiview import priors
from paintbox.priors import LogNormal, LogUniform
from paintbox.samplers.crosscat import bulk
from paintbox.samplers.crosscat.factors import moves, values, weights
from paintbox.samplers.crosscat.factors.moves import FactorSchedule
from paintbox.samplers.crosscat.factors.normals import Normals
from paintbox.samplers.crosscat.sweep import Schedule

from .factor_cases import (
    CAPPED,
    EDGES,
    GNEDIN,
    Setting,
    bounds_of,
    from_the_prior,
    moved,
    packed,
    sampler_of,
)
from .factor_statistics import EXPLICIT, statistics
from .harness import assert_twins, compare_pairs

SETTING, SWEEPS = Setting(), 6
TILE = max(bulk.TILE, weights.TILE)
LONG = Setting(CAPPED, rows=TILE + 44, cases=400, fewest=1)


class Flaw(NamedTuple):
    """How a control misleads the kernels: by other priors, or by another value of a field that stays."""

    priors: dict | None = None
    field: str = ""
    distort: object = None


WRONG_LAW = Flaw({"law": pb.PitmanYor(1.0, 0.3)})
WRONG_ODDS = Flaw({"log_odds": -0.2})
WRONG_TAILS = Flaw({"tails": LogUniform(2.5, 25)})
WRONG_SCALE = Flaw({"scale": LogNormal(-0.3, 0.5)})
NO_WEIGHTS = Flaw(field="weights", distort=np.ones_like)
WIDER_LOADINGS = Flaw(field="scales", distort=lambda scales: 1.2 * scales)


class Move(NamedTuple):
    rate: float
    changes: str  # a statistic that it must often change
    flaw: Flaw
    laws: tuple = ()  # besides the setting's own
    tiled: bool = False


# To prove another move, add a line under the name of its field in the schedule.
FACTOR_MOVES = {
    "jumps": Move(3, "clusters", WRONG_LAW, (CAPPED, GNEDIN)),
    "rows": Move(6, "rows together", Flaw(field="tails", distort=lambda nu: 3 * nu), (CAPPED,), tiled=True),
    "centres": Move(3, "factors: clusters' means", NO_WEIGHTS),
    "births": Move(3, "factors", WRONG_ODDS),
    "weights": Move(1, "tails: rank", WRONG_TAILS, tiled=True),
    "factors": Move(1, "factors: squares", NO_WEIGHTS, tiled=True),
    "loadings": Move(1, "loadings: squares", WIDER_LOADINGS),
    "basis": Move(1, "scales: rank", WRONG_SCALE),
    "latent": Move(1, "values", NO_WEIGHTS),
}
CROSSCAT_MOVES = {
    "collapsed_rows": Move(7, "rows together", NO_WEIGHTS, (CAPPED,)),
    "cluster_jumps": Move(1, "clusters", NO_WEIGHTS, (CAPPED,)),
    "bulk": Move(1, "rows together", NO_WEIGHTS, (CAPPED, GNEDIN), tiled=True),
    "columns": Move(1, "columns together", NO_WEIGHTS),
    "births": Move(3, "views", WRONG_LAW, (CAPPED,)),
    "view_jumps": Move(1, "views", WRONG_LAW, (CAPPED,)),
    "fresh_view_jumps": Move(1, "views", WRONG_LAW, (CAPPED,)),
    "hypers": Move(1, "normal hyperparameter 3: rank", NO_WEIGHTS),
}
MOVES = {
    **{
        f"factors.{name}": (Schedule(factors=FactorSchedule(**{name: float(move.rate)})), move)
        for name, move in FACTOR_MOVES.items()
    },
    **{name: (Schedule(**{name: float(move.rate)}), move) for name, move in CROSSCAT_MOVES.items()},
}


def apply(setting, schedule, flaw=None, sweeps=SWEEPS):
    """The statistics before and after."""
    (world, before), rng, flaw = from_the_prior(setting), np.random.default_rng(1), flaw or Flaw()
    true = {flaw.field: getattr(world, flaw.field)} if flaw.field else {}
    told = world.but(**{field: flaw.distort(value) for field, value in true.items()})
    after = moved(setting.but(**flaw.priors or {}), told, schedule, sweeps, rng).but(**true)
    return before, statistics(setting.prior, after)


def comparison_for(name, setting, flaw=None, sweeps=SWEEPS):
    schedule, move = MOVES[name]
    before, after = apply(setting, schedule, flaw, sweeps)
    assert np.mean(abs(after[move.changes] - before[move.changes]) > 1e-3) > 0.2, "it hardly moves"
    if flaw:  # any sweep draws means and variances, so a flaw could show in them whatever the move did
        before = {key: value for key, value in before.items() if not key.startswith(EXPLICIT)}
    return compare_pairs(before, after)


def test_every_move_of_the_factors_has_a_proof():
    rates = {name for name, default in FactorSchedule._field_defaults.items() if isinstance(default, float)}
    assert rates == set(FACTOR_MOVES)


@pytest.mark.parametrize("name", MOVES)
def test_move_alone(name):
    assert_twins(functools.partial(comparison_for, name, SETTING), {"flaw": MOVES[name][1].flaw})


@pytest.mark.parametrize(
    ("name", "law"), [(name, law) for name, (_, move) in MOVES.items() for law in move.laws], ids=str
)
def test_move_under_another_law(name, law):
    comparison_for(name, SETTING.but(law=law)).assert_exact()


@pytest.mark.parametrize("name", ["factors.births", "factors.weights", "factors.basis"])
def test_move_under_the_models_own_priors(name):
    """Among other things, a stretch of the basis is right only if the scale is sampled as its logarithm."""
    setting = SETTING.but(scale=priors.SCALE, tails=priors.TAILS, log_odds=priors.LOG_ODDS, fewest=1)
    comparison_for(name, setting).assert_exact()


@pytest.mark.parametrize("name", [name for name, (_, move) in MOVES.items() if move.tiled])
def test_move_past_the_edge_of_a_tile(name):
    test = functools.partial(comparison_for, name, LONG, sweeps=3)
    if name == "factors.factors":  # its control has weights that are wrong only past the edge
        flaw = Flaw(field="weights", distort=lambda true: np.where(np.arange(LONG.rows) < TILE, true, 1.0))
        assert_twins(test, {"flaw": flaw})
    else:
        test().assert_exact()


def test_kept_means_and_variances():
    def test(flaw=None):
        return compare_pairs(*apply(SETTING, Schedule(), flaw, sweeps=1))

    assert_twins(test, {"flaw": NO_WEIGHTS})


@pytest.mark.parametrize("setting", [SETTING.but(law=GNEDIN), LONG], ids=["short", "long"])
def test_all_moves_in_the_default_schedule(setting):
    def test(flaw=None):
        return compare_pairs(*apply(setting, sampler_of(setting).schedule, flaw, sweeps=2))

    assert_twins(test, {"flaw": Flaw({"scale": LogNormal(0.2, 0.5)})})


def stretch_about_the_cut(prior_at_the_cut=False):
    (world, before), normal, rng = from_the_prior(SETTING), SETTING.prior.normal, np.random.default_rng(1)
    n, column, (low, high) = len(normal) - 1, normal[-1], bounds_of(world.values)
    after = copy.deepcopy(world)
    if prior_at_the_cut:
        after.hypers[:, column, 0] = EDGES[column][1]
    for case, (_, state) in enumerate(packed(SETTING, after)):
        clusters, precisions = state.labels.max(axis=1) + 1, 1 / world.variances[case]
        normals = Normals(normal, state.views[normal], clusters, after.means[case], precisions)
        state.latent[1 + n], part = world.values[case, column], world.loadings[case, n] @ world.factors[case]
        for _ in range(SWEEPS):
            values._stretch_about_cut(state, normals, n, low[case, column], high[case, column], part, rng)
        after.values[case, column] = state.latent[1 + n]
    assert (after.loadings != world.loadings).any(axis=(1, 2)).mean() > 0.5
    return compare_pairs(before, statistics(SETTING.prior, after.but(hypers=world.hypers)))


def test_stretch_of_a_binary_column_apart_from_the_latent_move():
    """The control puts the means' prior at the cut, so that every stretch is accepted."""
    assert_twins(stretch_about_the_cut, {"prior_at_the_cut": True})


def test_an_accepted_jump_redraws_the_parameters_of_its_own_view_only(monkeypatch):
    """The others helped to decide it. Redrawing them too is a bias that takes many more cases to see."""
    cases = packed(SETTING, from_the_prior(SETTING)[0])
    problem, state = next(case for case in cases if len(set(case[1].views[SETTING.prior.normal])) > 2)
    seen = []

    def accept(problem, state, normals, view, rng):
        seen.append((view, normals))
        return True

    monkeypatch.setattr(moves, "jump_with_factors", accept)
    moves.move_rows_with_factors(problem, state, FactorSchedule(jumps=12.0), np.random.default_rng(0))
    assert len({view for view, _ in seen}) > 2
    for (view, old), (_, new) in itertools.pairwise(seen):
        assert ((new.means != old.means).any(axis=1) == (old.views == view)).all()
        assert ((new.precisions != old.precisions).any(axis=1) == (old.views == view)).all()
