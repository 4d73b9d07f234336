"""Tables simulated by `OverlappingViews` and `LatentFeatures` have their priors' known laws."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import paintbox as pb

BUFFET = pb.IndianBuffet(2.0, 1.0, 0.0)


def harmonic(n):
    return (1 / np.arange(1, n + 1)).sum()


def assert_mean(values, expected):
    assert abs(np.mean(values) - expected) < 3.5 * stats.sem(values)


def test_features_and_their_weights():
    model = pb.LatentFeatures(features=BUFFET, noise=0.5, weight_scale=3.0)
    found = [model.simulate(6, 2, seed=seed) for seed in range(600)]
    assert_mean([one.features.shape[1] for one in found], 2 * harmonic(6))
    assert_mean([one.features.iloc[-1].sum() for one in found], 2)
    # With an inverse gamma variance of shape 2, each is Student's t with 4 degrees of freedom.
    noise = [(one.table - one.features @ one.weights - one.offsets).iloc[0, 1] for one in found]
    weights = [one.weights.iloc[0, 0] for one in found if len(one.weights)]
    for values, scale in [(noise, 0.5), (weights, 1.5), ([one.offsets["x0"] for one in found], 50)]:
        assert stats.kstest(values, stats.t(4, scale=scale).cdf).pvalue > 0.01


def test_overlapping_views_and_their_experts():
    model = pb.OverlappingViews(rows=pb.DirichletProcess(1.0), columns=BUFFET, types={"n": "count"})
    found = [model.simulate(8, 3, seed=seed) for seed in range(600)]
    assert_mean([one.memberships.shape[1] for one in found], 2 * harmonic(3))
    assert_mean([one.memberships.loc["x1"].sum() for one in found], 2)
    assert_mean([count for one in found for count in one.clusters.nunique()], harmonic(8))
    # A sum of k experts has a Gamma(k / 2, 0.05) precision t, and a mean of variance 20 / t.
    experts = np.array([1 + one.memberships.loc["x0"].sum() for one in found])
    cells = np.array([one.table["x0"][0] for one in found])
    assert stats.kstest(stats.t.cdf(cells / np.sqrt(21 * 0.1 / experts), experts), "uniform").pvalue > 0.01
    # Two rows' logits are normal, and share the experts of the background and of their common clusters.
    rng, surplus = np.random.default_rng(0), []
    for one in found:
        same = np.diff(one.clusters.loc[:1, one.memberships.loc["n"]], axis=0)[0] == 0
        common, apart = 2 * np.sqrt(1 + same.sum()), 2 * np.sqrt((~same).sum())
        chances = stats.logistic.cdf(rng.normal(0, common, 200) + rng.normal(0, apart, (2, 200)))
        surplus.append((one.table["n"][0] == one.table["n"][1]) - 2 * chances.prod(axis=0).mean())
    assert_mean(surplus, 0)


def test_every_family_that_overlapping_views_take_is_simulated():
    types = {name: name for name in ["real", "positive", "date", "category", "count"]}
    model = pb.OverlappingViews(types=types)
    for seed in range(20):
        table = model.simulate(30, seed=seed).table
        assert list(table) == list(types) and table.notna().all(axis=None)
        assert (table["positive"] > 0).all() and table["count"].isin([0, 1]).all()
        assert table["date"].dtype.kind == "M" and table["category"].isin(list("abc")).all()


@pytest.mark.parametrize(
    "model", [pb.OverlappingViews(), pb.LatentFeatures()], ids=lambda m: type(m).__name__
)
def test_columns_are_named_as_for_crosscat(model):
    pd.testing.assert_frame_equal(*(model.simulate(5, ["p", "q"], seed=1).table for _ in range(2)))
    assert all(model.simulate(1, ["p"], seed=seed).table.shape == (1, 1) for seed in range(10))
    with pytest.raises(ValueError, match="how many columns"):
        model.simulate(5)
