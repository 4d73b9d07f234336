"""The search that starts each chain of `OverlappingViews`, and the estimate of the evidence that guides it."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import paintbox as pb
from paintbox.core.search import Search
from paintbox.extend import Budget
from paintbox.models.overlapping import changes
from paintbox.models.overlapping.chain import Chain
from paintbox.models.overlapping.evidence import experts_entropy
from paintbox.models.overlapping.experts import PRIOR
from paintbox.models.overlapping.model import _check_state
from paintbox.models.overlapping.polishing import Polisher, settle
from paintbox.models.overlapping.search import state_for
from paintbox.partitions.distances import adjusted_rand_index

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")


def best_match(truth, labellings):
    return max(adjusted_rand_index(truth, labels) for labels in labellings)


def test_structure_from_the_prior_is_recovered():
    """A view counts if a chain started at the truth keeps it: the data say too little about the others."""
    rows, columns, scores = 200, 16, []
    laws = {"rows": pb.DirichletProcess(0.6), "columns": pb.IndianBuffet(1.3, 1.0, 0.0)}
    model = pb.OverlappingViews(**laws, types=dict.fromkeys(range(columns), "real"))
    for seed in (200, 201, 202):
        rng = np.random.default_rng(seed)
        members = model.columns.sample(columns, seed=rng).to_binary().T.astype(bool)
        labels = model.rows.sample(rows, size=len(members), seed=rng)
        totals = np.zeros((2, rows, columns))
        for held, own in [(True, np.zeros(rows, int)), *zip(members, labels, strict=True)]:
            precisions = rng.gamma(PRIOR.shape, 1 / PRIOR.rate, (own.max() + 1, columns))
            totals += (
                held * np.stack([precisions, rng.normal(0, np.sqrt(precisions / PRIOR.strength))])[:, own]
            )
        table = rng.normal(totals[1] / totals[0], totals[0] ** -0.5)
        fit = pb.fit(table, model, chains=1, draws=20, seed=0)
        chain = Chain(fit.sampler, state_for(fit.sampler, members, labels, rng), rng)
        kept = settle(chain, 100, Budget()).state.labels
        firm = [truth for truth in labels if truth.any() and best_match(truth, kept) > 0.9]
        scores += [best_match(truth, fit.clusters.to_numpy().T) for truth in firm]
    assert len(scores) >= 3
    assert np.mean(scores) > 0.8, scores


@pytest.mark.parametrize("kind", ["real", "category"])
def test_views_that_share_every_column_are_told_apart(kind):
    rng = np.random.default_rng(0)
    truths = rng.integers(3, size=(2, 300))
    values = sum(rng.normal(0, 1.5, (3, 60))[truth] for truth in truths) + rng.logistic(size=(300, 60))
    table = pd.DataFrame(values > 0 if kind == "category" else values).mask(rng.random(values.shape) < 0.05)
    model = pb.OverlappingViews(types=dict.fromkeys(table.columns, kind))
    found = pb.fit(table, model, chains=1, warmup=10, draws=10, seed=0).clusters.to_numpy().T
    assert min(best_match(truth, found) for truth in truths) > 0.9


def test_a_faint_broad_view_is_grown_beneath_a_strong_one():
    rng = np.random.default_rng(0)
    strong, faint = rng.integers(4, size=300), rng.integers(2, size=300)
    logits = rng.normal(0, 2, (4, 200))[strong] + rng.normal(0, 1, (2, 200))[faint]
    sampler = pb.OverlappingViews().bind(pd.DataFrame(logits > rng.logistic(size=logits.shape)), "search")
    empty = state_for(sampler, np.zeros((0, len(sampler.table.columns)), bool), np.zeros((0, 300), int), rng)
    grown = Polisher(sampler, rng, Search(Budget(), tries=8)).grow(
        settle(Chain(sampler, empty, rng), 4, Budget())
    )
    assert min(best_match(truth, grown.state.labels) for truth in (strong, faint)) > 0.9


@pytest.mark.parametrize(
    ("rows", "law", "glances"),
    [
        (2, pb.DirichletProcess(), np.inf),
        (30, pb.FiniteDirichlet(2), np.inf),
        *((30, pb.Gnedin(), glances) for glances in (0, 20, 60, 200)),
    ],
)
def test_an_awkward_table_gets_a_sound_state_whenever_time_runs_out(rows, law, glances):
    rng, looked = np.random.default_rng(0), itertools.count()
    groups = np.arange(rows) % 4
    table = pd.DataFrame({"tied": groups, "near": rng.normal(groups, 0.1), "same": 1.0, "one cell": np.nan})
    table.loc[0, "one cell"] = 1.0
    types = dict.fromkeys(table, "real") | {"name": "category"}
    sampler = pb.OverlappingViews(rows=law, types=types).bind(table.assign(name=range(rows)), "search")
    state = sampler.start(rng, Budget(lambda: next(looked) >= glances))
    _check_state(state, sampler)
    assert state.clusters.max() <= law._most_blocks(rows)
    assert np.isfinite(sampler.advance(state, 2, 0, 1, rng)[1]).all()


def test_merging_in_tiles_joins_only_the_halves_of_a_cluster(monkeypatch):
    monkeypatch.setattr(changes, "_TILE", 50)
    rng, halves = np.random.default_rng(0), np.arange(80) % 4
    table = rng.normal(halves[:, None] // 2, 0.1, (80, 3))
    sampler = pb.OverlappingViews().bind(table, "search")
    chain = Chain(sampler, state_for(sampler, np.ones((1, 3), bool), halves[None], rng), rng)
    assert changes.merge(chain, 1)
    assert adjusted_rand_index(chain.views.labels[1], halves // 2) == 1


def test_log_joint_plus_entropy_is_near_the_evidence_found_by_quadrature():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((400, 30)) < rng.uniform(0.1, 0.9, 30))
    sampler = pb.OverlappingViews().bind(table, "search")
    logits, hits = np.linspace(-8, 8, 3201), table.sum().to_numpy()[:, None]
    joint = hits * logits - 400 * np.logaddexp(0, logits) + stats.norm.logpdf(logits, 0, PRIOR.spread)
    exact = (special.logsumexp(joint, axis=1) + np.log(logits[1] - logits[0])).sum()
    chain = Chain(sampler, state_for(sampler, np.zeros((0, 30), bool), np.zeros((0, 400), int), rng), rng)
    joints, entropies = np.transpose(
        [(sum(chain.update_columns(0)), experts_entropy(chain.problem, chain.views)) for _ in range(200)]
    )
    assert np.mean(joints + entropies) == pytest.approx(exact, abs=2)
    assert abs(np.mean(joints) - exact) > 20
