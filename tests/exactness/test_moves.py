"""Each move, with the least that makes it irreducible, against the enumerated posterior."""

import numpy as np
import pytest

import paintbox as pb
from paintbox.extend import Budget
from paintbox.models.crosscat.sweeping import sweep
from paintbox.samplers.crosscat import sweep as kernel
from paintbox.samplers.crosscat.bulk import TILE
from paintbox.samplers.crosscat.sweep import Schedule

from . import oracle
from .cases import LAWS, TABLE, TYPES, Chain, compare, each_law, model_of, posterior_of, run, run_from

# The bulk move opens and closes clusters only under these laws.
OPEN_IN_BULK = (pb.DirichletProcess, pb.PitmanYor, pb.FiniteDirichlet)
ROW_MOVES = {"bulk": 1.0, "collapsed_rows": 4.0, "cluster_jumps": 1.5}
VIEW_MOVES = {"births": kernel.BIRTHS, "view_jumps": kernel.VIEW_JUMPS, "fresh_view_jumps": kernel.VIEW_JUMPS}
# For what does not touch the law: one that opens clusters in bulk, and one that does not and has a cap.
two_laws = pytest.mark.parametrize("law", [LAWS[1], LAWS[4]], ids=repr)


def row_schedule(move, law):
    jumps = float(move == "bulk" and not isinstance(law, OPEN_IN_BULK))
    return Schedule(**{"cluster_jumps": jumps, move: ROW_MOVES[move]})


@each_law
@pytest.mark.parametrize("move", ROW_MOVES)
def test_row_move_on_each_family_alone(move, law):
    model = model_of(law, views=[[name] for name in TYPES])
    chain = run(model, row_schedule(move, law))
    compare(chain, posterior_of(model, lambda views: views.max() == 3)).assert_exact()


@two_laws
@pytest.mark.parametrize("move", ROW_MOVES)
def test_row_move_on_all_families_in_one_view(move, law):
    model = model_of(law, dict(reversed(TYPES.items())), views=1)
    chain = run(model, row_schedule(move, law), stride=4)
    compare(chain, posterior_of(model, lambda views: views.max() == 0)).assert_exact()


@each_law
def test_column_scan_keeps_the_posterior_given_the_number_of_views(law):
    model, rng = model_of(law), np.random.default_rng(0)
    sampler = model.bind(TABLE, "apart")
    state = sampler.start(rng, Budget())
    state = state._replace(
        views=np.array([0, 1, 0, 1]), labels=state.labels[:2], row_parameters=state.row_parameters[:2]
    )
    chain = run_from(
        sampler, sampler.problem, state, Schedule(columns=0.8, collapsed_rows=6.0), 10_000, 3, rng
    )
    assert chain.traces[:, kernel.COLUMN_MOVES].mean() > 0.1
    compare(chain, posterior_of(model, lambda views: views.max() == 1)).assert_exact()


@each_law
@pytest.mark.parametrize("move", VIEW_MOVES)
def test_view_move_with_no_other(move, law):
    """New views come with new clusterings, so these moves need no row move, which could hide a bias."""
    attempts = 6.0 if move == "births" else 3.0  # the others are multiplied by the law's spread
    if isinstance(law, pb.Gnedin):  # the usual one mostly has a single view, and this one mixes slowly
        law, attempts = pb.Gnedin(0.4), 4 * attempts
    model = model_of(law)
    stride = 4 if move == "births" else 1  # births mix slowest
    if move == "fresh_view_jumps" and isinstance(law, pb.Gnedin):
        stride = 2
    chain = run(model, Schedule(**{move: attempts}), stride=stride)
    assert chain.traces[:, VIEW_MOVES[move]].mean() > 0.3
    compare(chain, posterior_of(model)).assert_exact()


CONSTRAINTS = {
    "together": ({"together": [["real", "category"]]}, lambda v: v[0] == v[3]),
    "apart": ({"apart": [["real", "count"], ["count", "positive"]]}, lambda v: v[0] != v[2] != v[1]),
    "views": ({"views": [["real", "positive"], ["count"]]}, lambda v: v[0] == v[1] != v[2]),
}


@two_laws
@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_constraints_condition_the_posterior(constraint, law):
    options, allowed = CONSTRAINTS[constraint]
    model = model_of(law, **options)
    schedule = Schedule(births=1.0, view_jumps=1.0, fresh_view_jumps=1.0, columns=1.0, bulk=1.0)
    schedule = schedule._replace(cluster_jumps=row_schedule("bulk", law).cluster_jumps)
    compare(run(model, schedule, stride=1), posterior_of(model, allowed)).assert_exact()


@pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
@each_law
def test_fit_with_the_default_schedule(law):
    model, length = model_of(law), 5_000 if isinstance(law, pb.Gnedin) else 2_500
    draws = pb.fit(TABLE, model, chains=2, warmup=200, draws=length, progress=False, seed=0).draws
    clusters = np.stack([np.concatenate(draws.clusters(name)) for name in TABLE], axis=1)
    compare(Chain(np.concatenate(draws.views), clusters), posterior_of(model)).assert_exact()


@each_law
def test_log_joint_is_the_definition_up_to_a_constant(law):
    model = model_of(law)
    chain, exact = run(model, draws=300), posterior_of(model)
    clusterings = oracle.positions(chain.clusters)
    widths = (chain.views[:, :, None] == chain.views[:, None]).sum(axis=2)
    expected = exact.column_law.marginal[oracle.positions(chain.views)]
    expected += (exact.row_law.marginal[clusterings] / widths).sum(axis=1)
    expected += sum(factor.marginal[clusterings[:, c]] for c, factor in enumerate(exact.columns))
    assert np.ptp(expected) > 5
    assert np.ptp(chain.traces[:, kernel.LOG_JOINT] - expected) < 1e-4  # cells are float32


def run_among_blank_rows(model, schedule, places, draws):
    """Rows with no cells leave the posterior of the others as it is, so a long table still has an oracle."""
    sampler, rng = model.bind(TABLE, "together"), np.random.default_rng(0)
    cells = np.full((len(TYPES), max(places) + 1), np.nan, np.float32)
    cells[:, places] = sampler.problem.data.cells
    problem = sampler.problem._replace(
        data=sampler.problem.data._replace(cells=cells), row_law=model.rows._pack(cells.shape[1])
    )
    state = sampler.start(rng, Budget())._replace(labels=np.zeros((1, cells.shape[1]), np.int32))
    chain = run_from(sampler, problem, state, schedule, draws, 1, rng)
    return Chain(chain.views, chain.clusters[:, :, places]), chain.clusters.max(axis=2) + 1.0


def compare_with_cluster_count(chain, counts, model, posterior, rows):
    comparison, law = compare(chain, posterior), model.rows
    if isinstance(law, OPEN_IN_BULK):
        expected = posterior.clusterings[0] @ (oracle.partitions(len(TABLE)).max(axis=1) + 1)
        mass, discount = law.concentration, getattr(law, "discount", 0)
        if isinstance(law, pb.FiniteDirichlet):
            mass, discount = law.blocks * law.concentration, -law.concentration
        for seated in range(len(TABLE), rows):
            expected += (mass + discount * expected) / (mass + seated)
        comparison.mean("clusters among all rows", counts[:, 0] / expected, 1.0)
    return comparison


@pytest.mark.parametrize("law", [law for law in LAWS if not isinstance(law, pb.Gnedin)], ids=repr)
def test_bulk_move_across_tiles(law):
    model, places = model_of(law, views=1), [TILE + 20, 0, TILE - 1, TILE, 100, TILE + 1]
    chain, counts = run_among_blank_rows(model, Schedule(bulk=1.0, cluster_jumps=1.0), places, 10_000)
    posterior = posterior_of(model, lambda views: views.max() == 0)
    compare_with_cluster_count(chain, counts, model, posterior, TILE + 21).assert_exact()


def test_exact_draws_stay_exact_across_tiles_under_gnedins_law():
    """One chain does not reach the dozens of clusters in this law's tail, so many start from the posterior."""
    model, rng, rows = model_of(pb.Gnedin(0.8), views=1), np.random.default_rng(0), TILE + 21
    posterior, sampler = posterior_of(model, lambda views: views.max() == 0), model.bind(TABLE, "together")
    cells, kept = np.full((len(TYPES), rows), np.nan, np.float32), slice(TILE - 3, TILE + 3)
    cells[:, kept] = sampler.problem.data.cells
    problem = sampler.problem._replace(data=sampler.problem.data._replace(cells=cells))
    state, ends = sampler.start(rng, Budget()), []
    for start in rng.choice(oracle.partitions(len(TABLE)), 2_000, p=posterior.clusterings[0]):
        labels = np.roll(model.rows.extend(start, rows - len(TABLE), seed=rng), kept.start)
        state = state._replace(labels=labels.astype(np.int32)[None])
        ends.append(sweep(problem, state, Schedule(bulk=1.0, cluster_jumps=1.0), 10, rng)[0])
    chain = Chain.of(ends, sampler.grouping.units)
    compare(Chain(chain.views, chain.clusters[:, :, kept]), posterior, independent=True).assert_exact()


def test_view_moves_with_more_clusters_than_they_first_make_room_for():
    model = model_of(pb.PitmanYor(3.0, 0.4), columns=pb.DirichletProcess(1.0))
    schedule = Schedule(births=2.0, view_jumps=1.0, fresh_view_jumps=1.0)
    chain, counts = run_among_blank_rows(model, schedule, [3, 19, 0, 7, 12, 8], 10_000)
    assert (counts > 8).mean() > 0.5
    compare_with_cluster_count(chain, counts, model, posterior_of(model), 20).assert_exact()
