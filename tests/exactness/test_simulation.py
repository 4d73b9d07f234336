"""`CrossCat.simulate` against the enumerated prior."""

import numpy as np
import pytest
from scipy import stats

import paintbox as pb
from paintbox.priors import LogUniform

from .cases import LAWS, TYPES, Chain, compare, model_of, prior_of

ROWS = 4
CASES = {
    **{repr(law): (model_of(law), lambda views: True) for law in (LAWS[1], LAWS[4])},
    "learned": (model_of(pb.DirichletProcess(LogUniform(0.05, 20))), lambda views: True),
    "views": (model_of(LAWS[1], views=[["real", "count"], ["positive"]]), lambda v: v[0] == v[2] != v[1]),
}


@pytest.mark.parametrize("case", CASES)
def test_simulated_tables_follow_the_prior(case):
    (model, allowed), rng = CASES[case], np.random.default_rng(0)
    drawn = [model.simulate(ROWS, seed=rng) for _ in range(700)]
    views = np.array([one.views.to_numpy() for one in drawn])
    clusters = np.array([one.clusters.to_numpy().T[own] for one, own in zip(drawn, views, strict=True)])
    comparison = compare(Chain(views, clusters), prior_of(model, ROWS, allowed), independent=True)

    cells = np.array([one.table.to_numpy(float) for one in drawn])
    together = clusters[:, :, 0] == clusters[:, :, 1]
    for column, values in enumerate([cells[:, :, 0], np.log(cells[:, :, 1])]):
        family = list(TYPES.values())[column]
        scale = np.sqrt(family.variance * (1 + 1 / family.strength))
        comparison.ranks(family.name, stats.t.cdf(values[:, 0], 2 * family.shape, family.mean, scale))
        gaps = (values[:, 0] - values[:, 1])[together[:, column]] / np.sqrt(2 * family.variance)
        comparison.mean(f"{family.name}: gaps", abs(stats.t.cdf(gaps, 2 * family.shape) - 0.5), 0.25)
    shape, mean, weight = TYPES["count"].shape, TYPES["count"].mean, TYPES["category"].concentration
    for most in (0, 2, 6):
        exact = stats.nbinom.cdf(most, shape, shape / (shape + mean))
        comparison.event(f"count at most {most}", cells[:, 0, 2] <= most, exact)
    chance = np.where(together[:, 3], (weight + 1) / (4 * weight + 1), 1 / 4)
    comparison.mean("equal categories", (cells[:, 0, 3] == cells[:, 1, 3]) - chance, 0.0)
    comparison.assert_exact()
