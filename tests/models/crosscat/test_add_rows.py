"""Adding rows: the chains go on from where they were, to the longer table's posterior."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from family_columns import column_for

import paintbox as pb
from paintbox.families.registry import FAMILIES
from paintbox.models.crosscat import growth
from paintbox.partitions.distances import adjusted_rand_index

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
QUICK = {"warmup": 10, "draws": 20, "workers": 1, "seed": 0}


@pytest.fixture(scope="module")
def table():
    rng, first, second = np.random.default_rng(0), np.arange(120) % 2, np.arange(120) // 2 % 3
    return pd.DataFrame(
        {
            "x": 8.0 * first + rng.normal(size=120),
            "y": -8.0 * first + rng.normal(size=120),
            "flag": first == 1,
            "z": 9.0 * second + rng.normal(size=120),
            "kind": pd.Categorical(np.array(["a", "b", "c"])[second]),
            "grade": pd.Categorical(np.array(["lo", "mid", "hi"])[second], ["lo", "mid", "hi"], ordered=True),
            "site": "north",
        }
    )


@pytest.fixture(scope="module")
def fit(table):
    with pytest.warns(pb.DataWarning, match="site"):
        return pb.fit(table.head(80), pb.CrossCat(apart=[["x", "z"]]), chains=2, **QUICK)


def test_new_rows_join_their_clusters(table, fit):
    longer = fit.add_rows(table.tail(40), **QUICK)
    pd.testing.assert_frame_equal(longer.table, table)
    pd.testing.assert_series_equal(longer.types, fit.types)
    assert longer.set_aside == fit.set_aside
    assert longer.draws.clusters("x").shape == (2, 20, 120)
    assert adjusted_rand_index(longer.clusters[longer.views["x"]], table["flag"]) == 1
    assert adjusted_rand_index(longer.clusters[longer.views["z"]], table["kind"]) == 1
    assert longer.dependence().loc["x", "z"] == 0


def test_a_chain_keeps_its_views_and_clusters(table, fit):
    state, sampler = fit._run.members[0].state, fit.add_rows(table.tail(40), **QUICK)._sampler
    carried = growth.carry(state, fit._table, sampler, np.random.default_rng(0))
    np.testing.assert_array_equal(carried.views, state.views)
    assert carried.labels.shape == (len(state.labels), 120)
    assert all(adjusted_rand_index(a[:80], b) == 1 for a, b in zip(carried.labels, state.labels, strict=True))


def partitions(size):
    if size == 0:
        return [()]
    return [(*rest, label) for rest in partitions(size - 1) for label in range(max(rest, default=-1) + 2)]


def chance_together(frame, one, other):
    """By enumeration, in one view, under a Dirichlet process of 1 and a weight of 0.2 on each level."""
    weights, together = [], []
    for labels in partitions(len(frame)):
        blocks = [[row for row, own in enumerate(labels) if own == label] for label in set(labels)]
        log = sum(math.lgamma(len(block)) for block in blocks)
        for block, values in itertools.product(blocks, frame.to_dict("list").values()):
            total, inside = 0.2 * len(set(values)), [values[row] for row in block]
            log += math.lgamma(total) - math.lgamma(total + len(block))
            log += sum(math.lgamma(0.2 + inside.count(level)) - math.lgamma(0.2) for level in set(inside))
        weights.append(math.exp(log))
        together.append(labels[one] == labels[other])
    return np.average(together, weights=weights)


def test_draws_follow_the_longer_tables_posterior():
    frame = pd.DataFrame({"a": list("xxyzyx"), "b": list("uvvwuv")})  # the new rows bring new levels
    family = pb.families.Category(concentration=0.2)
    model = pb.CrossCat(rows=pb.DirichletProcess(1.0), views=1, types={"a": family, "b": family})
    longer = pb.fit(frame.head(3), model, chains=2, **QUICK).add_rows(
        frame.tail(3), **QUICK | {"draws": 4000}
    )
    labels = longer.draws.clusters("a")

    def z_score(one, other, expected):
        batches = (labels[..., one] == labels[..., other]).reshape(40, -1).mean(axis=1)
        return abs(batches.mean() - expected) / (batches.std(ddof=1) / math.sqrt(40))

    for pair in [(0, 1), (1, 2), (1, 5), (2, 4), (3, 4)]:
        assert z_score(*pair, chance_together(frame, *pair)) < 4
    assert z_score(0, 2, chance_together(frame.head(3), 0, 2)) > 4  # and not the old table's


def test_new_levels_far_values_and_absent_columns(fit):
    with pytest.warns(pb.DataWarning, match="Still set aside.*'site'"):
        longer = fit.add_rows({"x": 1e3, "kind": "d", "site": "south"}, **QUICK)
    assert longer.clusters.index.tolist() == list(range(81))
    assert longer.table["kind"].cat.categories.tolist() == list("abcd")
    assert longer.logpdf({"x": 1e3}).item() > fit.logpdf({"x": 1e3}).item()
    assert adjusted_rand_index(longer.clusters[longer.views["x"]][:80], np.arange(80) % 2) == 1


def test_every_family_takes_a_wider_range():
    rng, side = np.random.default_rng(0), np.arange(70) % 2
    values = np.append(1 + 20 * side[:60] + rng.integers(0, 4, 60), 41 + rng.integers(0, 4, 10))
    frame = pd.DataFrame({name: column_for(name, values) for name in FAMILIES})
    frame.loc[::6, "spike"], frame.loc[69, "spike"] = 0, -3  # no longer positive off its spike
    model = pb.CrossCat(types={name: name for name in FAMILIES})
    longer = pb.fit(frame.head(60), model, chains=2, **QUICK).add_rows(frame.tail(10), **QUICK)
    assert longer.types.tolist() == list(FAMILIES)
    assert np.isfinite(longer.draws.traces["log_joint"]).all() and np.isfinite(longer.logpdf(frame)).all()
    labels = longer.clusters[longer.views["real"]]
    assert set(labels[:60]).isdisjoint(labels[60:])


def test_a_row_as_a_series_keeps_the_dtypes(table, fit):
    pd.testing.assert_frame_equal(fit.add_rows(table.iloc[80], **QUICK).table, table.head(81))


def test_the_old_fit_is_unchanged_also_by_a_failure(table, fit):
    before = fit.resume(draws=5, workers=1).draws.traces["log_joint"]
    once, again = (fit.add_rows(table.tail(5), **QUICK | {"workers": workers}) for workers in (1, 2))
    np.testing.assert_array_equal(once.draws.traces["log_joint"], again.draws.traces["log_joint"])
    for rows, words in [
        ({"x": "tall"}, "'x'"),
        ({"x": np.inf}, "'x'"),
        ({"kynd": "a"}, "Did you mean 'kind'"),
        ({"grade": "top"}, "'top'"),
        (table.iloc[78:82], "already has a row labelled 78"),
        (table.head(0), "no rows to add"),
    ]:
        with pytest.raises(pb.DataError, match=words):
            fit.add_rows(rows, **QUICK)
    pd.testing.assert_frame_equal(fit.table, table.head(80))
    np.testing.assert_array_equal(fit.resume(draws=5, workers=1).draws.traces["log_joint"], before)
