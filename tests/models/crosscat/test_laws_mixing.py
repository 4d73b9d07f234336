"""Under finite laws the bulk move keeps the number of clusters, so the other moves must change it."""

import numpy as np
import pytest

import paintbox as pb
from paintbox.extend import Budget
from paintbox.models.crosscat.sweeping import sweep
from paintbox.samplers.crosscat.sweep import CLUSTERS

ROWS = 10_000
# A larger concentration would have the finite Dirichlet law fill all its blocks, even with duplicates.
LAWS = [pb.FiniteDirichlet(8, 0.05), pb.Gnedin(0.5), pb.MixtureOfFiniteMixtures([0.125] * 8)]


@pytest.mark.parametrize("law", LAWS, ids=repr)
@pytest.mark.parametrize("start", [1, 6])
def test_the_number_of_clusters_leaves_a_wrong_start_on_a_large_table(law, start):
    rng, truth = np.random.default_rng(0), np.arange(ROWS) % 3
    sampler = pb.CrossCat(rows=law, views=1).bind(
        8.0 * truth[:, None] + rng.normal(size=(ROWS, 2)), "together"
    )
    labels = (np.arange(ROWS) % start).astype(np.int32)[None]  # all merged, or each cluster cut in two
    state = sampler.start(rng, Budget())._replace(labels=labels)
    state = sweep(sampler.problem, state, sampler.schedule, 400, rng)[0]
    assert np.count_nonzero(np.bincount(state.labels[0]) > ROWS / 20) == 3


@pytest.mark.parametrize("law", LAWS, ids=repr)
def test_the_number_of_clusters_keeps_moving_where_the_data_say_nothing(law):
    rng = np.random.default_rng(0)
    sampler = pb.CrossCat(rows=law, views=1).bind(rng.normal(size=(ROWS, 1)), "together")
    blank = sampler.problem.data._replace(cells=np.full((1, ROWS), np.nan, np.float32))
    state = sampler.start(rng, Budget())._replace(labels=np.zeros((1, ROWS), np.int32))
    clusters = sweep(sampler.problem._replace(data=blank), state, sampler.schedule, 500, rng)[1][:, CLUSTERS]
    assert np.count_nonzero(np.diff(clusters)) > 20
    assert len(set(clusters)) >= 4
