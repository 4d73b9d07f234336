"""LatentAttributes as it is used: what it recovers, what it answers, and its files."""

import pickle
import runpy
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from places import ROOT
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

import paintbox as pb
from paintbox.extend import Budget
from paintbox.models.attributes import estimate, links
from paintbox.samplers.attributes.state import State
from paintbox.tables.networks import read_network

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

SAVED = ROOT / "tests" / "saved"
QUICK = {"chains": 2, "workers": 1, "warmup": 20, "draws": 30, "seed": 0}
CLIQUES = [(a, b) for group in ("abcdef", ["<u>", *"vwxyz"]) for a in group for b in group if a < b]


@pytest.fixture(scope="module")
def fit():
    return pb.fit(CLIQUES[1:], pb.LatentAttributes(), **QUICK)


@pytest.mark.parametrize("directed", [False, True])
def test_it_recovers_networks_from_its_own_prior(directed):
    """On held-out pairs, the fit must be nearer the truth than one exact draw from the posterior is.

    With V the posterior variance, the exact mean errs by V on average, one draw by 2 V, and a mean of n
    independent draws by V + V / n. So this asks that a fit be worth more than one independent draw, however
    much or little a network reveals. The seeds were fixed before the first run: do not change them to pass.
    """
    errors = runpy.run_path(str(ROOT / "benchmarks" / "network_recovery.py"))["errors"]
    table = pd.DataFrame(
        errors(seed, directed, chains=2, warmup=200, draws=200) for seed in (1000, 1001, 1002)
    )
    assert (table["fit"] < table["draw from the truth"]).all(), table
    assert table["density"].mean() > table["draw from the truth"].mean(), "learning nothing would pass"


def test_planted_blocks_become_one_feature():
    """Several features can explain the same links, with a far lower log joint, and no move would join them."""
    blocks = np.arange(80) % 4
    upper = np.triu(
        np.random.default_rng(3).random((80, 80)) < np.where(blocks[:, None] == blocks, 0.5, 0.05), 1
    )
    fit = pb.fit((upper | upper.T).astype(float), pb.LatentAttributes(), **QUICK | {"chains": 4})
    for chain in fit._chains.kept:
        assert max(adjusted_rand_score(blocks, labels) for labels in chain[-1].labels) > 0.8


def test_the_block_model_recovers_blocks_from_its_own_prior():
    model = pb.LatentAttributes(
        features=1, subclusters=pb.FiniteDirichlet(4, 5.0), directed=True, scale=2.0, bias=-1.0
    )
    truth = model.simulate(60, seed=0)
    fit = pb.fit(truth.adjacency, pb.LatentAttributes(features=1), **QUICK | {"warmup": 100})
    assert fit.feature_partition().off == (None,)
    assert adjusted_rand_score(truth.feature_partition.labels[:, 0], fit.clusters[0]) > 0.9


def test_link_probability_is_the_mean_over_draws(fit):
    each = []
    for draw in (draw for chain in fit._chains.kept for draw in chain):
        logits, weights = np.full((12, 12), draw.link[0]), iter(draw.weights)
        for labels in draw.labels:
            for a, b in np.ndindex(labels.max() + 1, labels.max() + 1):
                logits[np.ix_(labels == a, labels == b)] += next(weights)
        each.append(expit(logits) * (1 - np.eye(12)))
    np.testing.assert_allclose(fit.link_probability(), np.mean(each, axis=0), rtol=1e-10)


def test_missing_links_are_absent_pairs_or_else_the_unobserved_ones(fit):
    ranked = fit.missing_links(1000)
    assert ranked.iloc[0].tolist() == ["a", "b", fit.link_probability().loc["a", "b"]]
    assert len(ranked) == 66 - 29
    assert ranked["probability"].is_monotonic_decreasing
    partial = fit.adjacency
    partial.loc["c", "z"] = partial.loc["z", "c"] = np.nan
    ranked = pb.fit(partial, pb.LatentAttributes(), **QUICK).missing_links()
    assert ranked[["source", "target"]].values.tolist() == [["c", "z"]]


def test_missing_links_are_the_same_by_rows_and_from_a_shortlist(fit, monkeypatch):
    draws, network = fit.kept(), fit.sampler.network
    pairs, chances = links.likeliest(draws, network, 3)
    monkeypatch.setattr(links, "_CELLS", 60)
    for cells in (10**9, 0):
        monkeypatch.setattr(links, "_SCREENED_CELLS", cells)
        found = links.likeliest(draws, network, 3)
        assert found[0][0] == pairs[0]
        np.testing.assert_allclose(found[1], chances)


def test_features_whose_weights_are_nil_are_not_reported():
    """Beside the halves: tiny weights, a feature that only adds to the bias, and one that has no pair."""
    nodes = np.arange(40)
    labels = np.array([nodes % 2, nodes * 0, nodes // 20, np.where(nodes, -1, 0)], np.int16)
    weights = np.array([0.02, -0.03, -0.03, 0.01, 2.0, 2.0, -2.0, -2.0, 2.0, 9.0])
    draw = State(labels, weights, np.ones((5, 2)), np.ones(3), np.array([-3.0, 2.0]))
    shown, _ = estimate.features([draw], read_network(np.zeros((40, 40)), None), always_on=False)
    assert shown.T.tolist() == [labels[2].tolist()]


def test_a_sparse_network_is_never_held_as_a_matrix(fit):
    """`fit` has loaded the kernels."""
    nodes = 6_000
    star = sparse.coo_array((np.ones(40), (np.zeros(40, int), np.arange(1, 41))), (nodes, nodes))
    tracemalloc.start()
    try:
        sampler = pb.LatentAttributes().bind(star + star.T, "search")
        state = sampler.sweep(
            sampler.start(np.random.default_rng(0), Budget(out_of_time=lambda: True)),
            np.random.default_rng(0),
        )[0]
        sampler.cost(state)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < nodes**2 / 4


def test_it_describes_itself(fit, tmp_path):
    assert "12 nodes, 29 links" in repr(fit)
    assert "a and b" in repr(fit.summary())
    assert "2 chains of 30 draws" in repr(fit.summary()).splitlines()[0]
    assert "<u>" not in fit.summary()._repr_html_() + fit.report(tmp_path / "page.html").read_text()
    assert fit.feature_partition() == pb.FeaturePartition(fit.clusters, off=-1)
    assert [partition.shape[0] for partition in fit.draws.feature_partitions()] == [12] * 60
    data = fit.to_arviz(log_likelihood=True, posterior_predictive=True, seed=0)
    total = data["log_likelihood"]["links"].sum("pair")
    np.testing.assert_allclose(total, fit.draws.traces["link_log_likelihood"], atol=1e-5)
    assert data["posterior_predictive"]["links"].shape == (2, 30, 66)


@pytest.mark.parametrize("matrix", [np.zeros((2, 2)), np.ones((6, 6)), np.full((5, 5), np.nan)])
@pytest.mark.parametrize("features", [1, pb.IndianBuffet(0.01, 1.0, 0.0)])
def test_networks_with_no_structure(matrix, features):
    fit = pb.fit(matrix, pb.LatentAttributes(features=features, subclusters=pb.Gnedin()), **QUICK)
    chance = fit.link_probability().iloc[0, 1]
    assert chance > 0.8 if matrix[0, 1] == 1 else 0 < chance < 0.8
    assert f"{len(matrix)} nodes" in repr(fit.summary())
    assert fit.feature_partition().shape[0] == len(matrix)


def test_a_saved_fit_resumes_as_if_it_had_never_stopped(fit, tmp_path):
    path = tmp_path / "run.paintbox"
    pb.fit(CLIQUES[1:], pb.LatentAttributes(), **QUICK | {"draws": 11, "workers": 2}, checkpoint=path)
    resumed = pb.load(path).resume(draws=19, workers=1)
    pd.testing.assert_frame_equal(resumed.link_probability(), fit.link_probability(), check_exact=True)
    assert pickle.loads(pickle.dumps(resumed)).clusters.equals(fit.clusters)
    with pytest.raises(pb.DataError, match="differs in its network"):
        pb.fit(CLIQUES, pb.LatentAttributes(), checkpoint=path)


def test_a_file_from_the_first_release_opens(tmp_path):
    """It holds `pb.fit(CLIQUES[1:], pb.LatentAttributes(), **QUICK | {"draws": 5})`. Never write it again."""
    old = pb.load(SAVED / "attributes_1.paintbox")
    assert old.missing_links(1).iloc[0].tolist() == ["a", "b", pytest.approx(0.391482403)]
    assert old.resume(draws=2, workers=1).draws.traces["bias"].shape == (2, 7)
    (tmp_path / "old.paintbox").write_bytes((SAVED / "attributes_1.paintbox").read_bytes())
    again = pb.fit(CLIQUES[1:], pb.LatentAttributes(), chains=2, checkpoint=tmp_path / "old.paintbox")
    assert again.link_probability().equals(old.link_probability())


@pytest.mark.parametrize(
    "damage", [{"labels": lambda x: x + 2}, {"weights": lambda x: x[1:]}, {"link": lambda x: x * np.nan}]
)
def test_a_damaged_state_never_reaches_the_kernels(fit, damage, tmp_path):
    chain = fit._run.members[0]
    state = chain.state._replace(
        **{name: change(getattr(chain.state, name)) for name, change in damage.items()}
    )
    run = replace(fit._run, members=(replace(chain, state=state),))
    fit.model.result(fit.sampler, run).save(tmp_path / "bad.paintbox")
    with pytest.raises(pb.DataError, match="subclusters"):
        pb.load(tmp_path / "bad.paintbox")


@pytest.mark.parametrize("damage", [lambda x: x + 144, lambda x: x[::-1], lambda x: x[:1] * 0, np.float64])
def test_damaged_links_never_reach_the_kernels(fit, damage, tmp_path):
    network = replace(fit.sampler.network, links=damage(fit.sampler.network.links))
    fit.model.result(replace(fit.sampler, network=network), fit._run).save(tmp_path / "bad.paintbox")
    with pytest.raises(pb.DataError, match="links"):
        pb.load(tmp_path / "bad.paintbox")


@pytest.mark.parametrize(
    "options",
    [{"features": 3}, {"subclusters": 2}, {"directed": "yes"}, {"scale": 0}, {"scale": 100}, {"bias": -99}],
)
def test_bad_options_are_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        pb.LatentAttributes(**options)
