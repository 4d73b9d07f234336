"""Segments, given clusters that were made by hand: slices of one group are merged, and gaps are kept."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from handmade import make_fit
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score as agreement

import paintbox as pb
from paintbox.partitions.estimates import minimise_vi
from paintbox.segments import space, voting


def fitted(values, *clusterings, types=None):
    """One view, and a chain for each clustering."""
    frame = pd.DataFrame(values)
    views = np.zeros(frame.shape[1], int)
    return make_fit(frame, [[(views, [labels])] * 4 for labels in clusterings], types=types)


def slices(values, count, seed=0):
    return KMeans(count, n_init=1, random_state=seed).fit_predict(values)


def correlated(rows, columns, rng, share=0.7):
    return share**0.5 * rng.normal(size=(rows, 1)) + (1 - share) ** 0.5 * rng.normal(size=(rows, columns))


@pytest.fixture(scope="module")
def three():
    """Groups of 150, 100 and 50 rows, the last two nearest, each cut into several clusters."""
    rng, truth = np.random.default_rng(0), np.repeat([2, 0, 1], [50, 150, 100])
    values = rng.normal(size=(300, 3)) + np.array([[0, 0, 0], [20, 0, 0], [20, 8, 0]])[truth]
    frame = pd.DataFrame(values, index=pd.Index([f"r{row}" for row in range(300)], name="bird"))
    return fitted(frame, slices(values, 8), slices(values, 6, 1)), truth


SHAPES = {
    "normal": (lambda x, rng: x, "real"),
    "skewed": (lambda x, rng: np.exp(x / 2), "real"),
    "heavy": (lambda x, rng: x / np.sqrt(rng.chisquare(3, (len(x), 1)) / 3), "real"),
    "likert": (lambda x, rng: np.digitize(x, [-1.2, -0.4, 0.4, 1.2]), "ordinal"),
    "counts": (lambda x, rng: rng.poisson(np.exp(x / 2)), "count"),
}


@pytest.mark.parametrize("count", [2, 9])
@pytest.mark.parametrize("shape", SHAPES)
def test_slices_of_one_group_are_merged(shape, count):
    rng, (change, family) = np.random.default_rng(0), SHAPES[shape]
    values = change(correlated(800, 4, rng), rng)
    fit = fitted(values, slices(values, count), types=dict.fromkeys(range(4), family))
    assert fit.clusters[0].nunique() == count
    assert fit.segments().probabilities.shape == (800, 1)
    assert "No groups: these columns vary together continuously" in str(fit.summary())


def test_segments_have_the_tables_rows_and_are_numbered_by_size(three):
    fit, truth = three
    segments = fit.segments()
    pd.testing.assert_series_equal(segments.labels, pd.Series(truth, fit.table.index, name="segment"))
    np.testing.assert_allclose(segments.probabilities, np.eye(3)[truth])
    assert repr(segments) == "<Segments of view 0: 3 segments, of 150, 100 and 50 rows; no outliers>"
    labels = segments.labels
    labels.iloc[:] = 7
    assert segments.labels.max() == 2


def test_any_number_of_segments_is_nested_in_the_last(three):
    fit, truth = three
    found = [fit.segments(k) for k in range(1, 13)]
    assert agreement(found[1].labels, truth > 0) == 1
    for k, (coarse, fine) in enumerate(pairwise(found), start=2):
        sizes = np.bincount(fine.labels)
        assert len(sizes) == k and sizes.min() > 0 and (np.diff(sizes) <= 0).all()
        assert (coarse.labels.groupby(fine.labels).nunique() == 1).all()
        np.testing.assert_allclose(fine.probabilities.sum(axis=1), 1)
        assert (fine.probabilities.idxmax(axis=1) == fine.labels).all()


def test_independent_columns_are_not_said_to_vary_together():
    fit = fitted(np.random.default_rng(0).normal(size=(100, 3)), np.zeros(100))
    assert "No groups: these columns seem unrelated" in str(fit.summary())


def test_one_cluster_is_cut_across_its_main_direction():
    values = correlated(400, 3, np.random.default_rng(0))
    halves = fitted(values, np.zeros(400)).segments(2)
    assert agreement(halves.labels, values.sum(axis=1) > 0) > 0.8
    assert 0.5 <= halves.probabilities.max(axis=1).min() < 0.6


def test_as_many_segments_as_rows_even_if_they_are_alike():
    fit = fitted({"a": list("xxxyyy")}, np.zeros(6))
    assert sorted(fit.segments(6).labels) == list(range(6))
    with pytest.raises(ValueError, match="cannot be 7 segments: the table has only 6 rows"):
        fit.segments(7)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"k": 0}, ValueError, "k must"),
        ({"k": 2.5}, TypeError, "k must"),
        ({"k": 101}, ValueError, "the most is 100"),
        ({"view": 1}, ValueError, "no view 1"),
        ({"view": "a"}, TypeError, "fit.views"),
    ],
)
def test_impossible_requests(three, options, error, message):
    with pytest.raises(error, match=message):
        three[0].segments(**options)


def test_slices_of_a_flat_column_are_merged_but_two_heaps_are_not():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        flat = rng.uniform(size=(300, 2))
        assert fitted(flat, slices(flat[:, :1], 6)).segments().labels.max() == 0
        heaps = rng.normal(size=(300, 1)) + 5 * (flat[:, :1] > 0.5)
        assert fitted(heaps, slices(heaps, 6)).segments().labels.max() == 1


def test_two_camps_are_found_even_if_the_draws_have_one_cluster():
    rng, camp = np.random.default_rng(0), np.arange(300) % 2
    votes = (rng.uniform(size=(300, 12)) < 0.15) ^ (camp[:, None] == 1)
    assert agreement(fitted(votes, np.zeros(300)).segments().labels, camp) > 0.95


def test_a_gap_across_the_main_direction_is_seen():
    rng, truth = np.random.default_rng(0), np.arange(300) % 2
    values = correlated(300, 4, rng, 0.99) + np.outer(truth, [0.5, -0.5, 0, 0])
    assert agreement(fitted(values, 2 * slices(values, 3) + truth).segments().labels, truth) == 1


def test_many_columns_make_no_gap_but_hide_none():
    rng, halves = np.random.default_rng(0), np.arange(60) % 2
    noise = rng.normal(size=(60, 200))
    assert fitted(noise[:, :28], halves).segments().labels.max() == 0
    assert agreement(fitted(noise + halves[:, None], halves).segments().labels, halves) == 1


@pytest.mark.parametrize("family", ["category", "ordinal", "count"])
@pytest.mark.parametrize("levels", [2, 3])
def test_one_columns_levels_are_no_groups_but_several_that_agree_are(family, levels):
    rng = np.random.default_rng(0)
    codes = rng.integers(levels, size=3000)
    alone = np.column_stack([codes, rng.integers(levels, size=(3000, 4))])
    types = dict.fromkeys(range(5), family)
    assert fitted(alone, codes, types=types).segments().labels.max() == 0
    assert agreement(fitted(np.tile(codes, (5, 1)).T, codes, types=types).segments().labels, codes) == 1


def test_missing_cells_fill_no_gap():
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    values = rng.normal(size=(400, 4)) + 5 * truth[:, None]
    values[rng.uniform(size=values.shape) < 0.3] = values[:150] = np.nan
    assert agreement(fitted(values, truth).segments().labels, truth) == 1


@pytest.mark.parametrize("alone", [True, False], ids=["in clusters of their own", "in the tails"])
def test_strays_are_outliers_and_a_small_far_group_is_a_segment(alone):
    rng, truth = np.random.default_rng(0), np.repeat([0, 1, 2], [600, 390, 10])
    values = rng.normal(size=(1000, 3)) + np.array([[0, 0, 0], [9, 0, 0], [0, 15, 0]])[truth]
    values[[0, 600]] = [[-30, 0, 20], [500, 0, 0]]
    clusters = truth.copy()
    clusters[[0, 600]] = [3, 4] if alone else [0, 1]
    segments = fitted(values, clusters).segments()
    np.testing.assert_array_equal(segments.labels, truth)
    assert np.flatnonzero(segments.outliers).tolist() == [0, 600]


def test_a_sample_misses_no_small_group(monkeypatch):
    monkeypatch.setattr(voting, "_SAMPLE", 200)
    monkeypatch.setattr(space, "_CHUNK_CELLS", 5000)
    rng, truth = np.random.default_rng(0), np.repeat([0, 1], [19_990, 10])
    values = correlated(20_000, 2, rng) + 12 * truth[:, None]
    segments = fitted(values, np.where(truth, 2, values[:, 0] > 0)).segments()
    np.testing.assert_array_equal(segments.labels, truth)


def test_every_chain_has_a_say(three):
    (fit, truth), doubtful = three, three[1].copy()
    doubtful[0] = 1
    segments = fitted(fit.table, truth, truth, doubtful, truth > 0).segments()
    np.testing.assert_array_equal(segments.labels, truth)
    np.testing.assert_allclose(segments.probabilities.iloc[0], [0, 0.25, 0.75], atol=1e-3)
    # A split that only one chain found is still the first to be offered.
    outvoted = fitted(fit.table, truth > 0, truth > 0, truth > 0, truth)
    assert outvoted.segments().labels.max() == 1
    np.testing.assert_array_equal(outvoted.segments(3).labels, truth)


def test_the_most_telling_view_and_crossing_it_with_another():
    rng, first, second = np.random.default_rng(0), np.arange(400) % 2, np.arange(400) // 2 % 2
    skewed, coin = np.exp(correlated(400, 4, rng) / 2), rng.integers(2, size=400)
    shifts = 8 * np.column_stack([second, first, first, first])
    values = np.column_stack([skewed, coin, shifts + rng.normal(size=(400, 4))])
    state = ([0, 0, 0, 0, 1, 2, 3, 3, 3], [slices(skewed, 3), coin, second, first])
    fit = make_fit(pd.DataFrame(values), [[state] * 4] * 2)
    assert fit.segments().view == fit.views[8] != 0
    assert agreement(fit.segments().labels, first) == 1
    assert agreement(fit.segments(view=fit.views[5]).labels, second) == 1
    assert agreement(fit.segments(4).labels, 2 * first + second) == 1
    assert "Another way to group the rows: 2 segments" in str(fit.summary())


@pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
@pytest.mark.parametrize("options", [{"chains": 2}, {"method": "variational", "restarts": 2}], ids=str)
def test_the_penguins_species(options):
    model = pb.CrossCat() if "method" in options else pb.Multiview()
    penguins = pb.datasets.penguins().dropna()
    fit = pb.fit(penguins.filter(regex="_mm|_g"), model, draws=60, seed=0, **options)
    assert agreement(fit.segments(3).labels, penguins["species"]) > 0.8


@pytest.mark.parametrize("spare", [0, 10])
def test_the_estimate_has_no_more_clusters_or_lone_rows_than_the_draws(spare):
    """Twenty rows wander among eight clusters, so that expected VI would put each on its own.

    With spare clusters, each a pair of rows that differs from draw to draw, the estimate has room for them.
    """
    rng, draws = np.random.default_rng(0), []
    for _ in range(60):
        draws.append(np.r_[np.arange(800) % 8, rng.integers(8, size=20)])
        draws[-1][rng.choice(800, 2 * spare, replace=False)] = 8 + np.arange(2 * spare) // 2
    fit = make_fit(pd.DataFrame(rng.normal(size=(820, 1))), [[([0], [draw]) for draw in draws]])
    assert (np.bincount(minimise_vi(draws)) == 1).sum() > 10
    assert fit.clusters[0].nunique() <= 8 + spare and fit.clusters[0].value_counts().min() > 1
    assert minimise_vi(draws, most=8 + spare).max() < 8 + spare
    with pytest.raises(ValueError, match="every draw has at least"):
        minimise_vi(draws, most=7)
