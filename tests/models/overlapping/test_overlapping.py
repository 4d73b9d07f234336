"""`OverlappingViews`, as a user meets it."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from places import ROOT
from scipy import special, stats

import paintbox as pb
from paintbox.models.overlapping import mixture as row_mixture
from paintbox.partitions.distances import adjusted_rand_index

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
SAVED = ROOT / "tests" / "saved" / "overlapping_1.paintbox"
QUICK = {"chains": 2, "warmup": 10, "draws": 10, "workers": 1, "seed": 0}


def two_causes(rows, seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(2, size=(2, rows))
    means = {"a1": a, "a2": -a, "a3": a, "both": a + b, "b1": b, "b2": b, "b3": -b, "noise": 0 * a}
    table = pd.DataFrame(means) + rng.normal(0, 0.15, (rows, len(means)))
    table["colour"] = np.array(["red", "green", "blue"])[np.where(a, 2, rng.integers(2, size=rows))]
    table["words"] = b * rng.integers(1, 9, rows)
    return table.set_axis(pd.RangeIndex(100, 100 + rows)), a, b


@pytest.fixture(scope="module")
def fit():
    table = two_causes(200, 0)[0]
    table.loc[100:104, "both"], table.loc[103:107, "colour"] = np.nan, None
    return pb.fit(table, pb.OverlappingViews(types={"words": "count"}), **QUICK)


def test_a_shared_column_is_in_both_views(fit):
    _, a, b = two_causes(200, 0)
    held = fit.memberships > 0.5
    for truth, columns in [(a, "a1 a2 a3 both colour"), (b, "both b1 b2 b3 words")]:
        view = held.loc[columns.split()[1]].idxmax()
        assert held.index[held[view]].tolist() == columns.split()
        assert adjusted_rand_index(fit.clusters[view], truth) > 0.97
    assert fit.feature_partition() == pb.FeaturePartition(fit.clusters)
    assert [one.shape[0] for one in fit.draws.feature_partitions()] == [200] * 20
    assert "1 column in several views\n  both" in repr(fit.summary())
    assert "2 views, 1 shared column" in repr(fit)
    assert fit.types["words"] == "presence"


def test_the_density_is_the_sum_over_all_clusters_and_sampling_agrees(fit, monkeypatch):
    mixture, rng = fit._predictor.states(40)[0], np.random.default_rng(0)
    cells = fit._table.encode(two_causes(5, 1)[0])[0]
    terms = []
    for choice in itertools.product(*(range(len(weights)) for weights in mixture.log_weights)):
        term = sum(weights[k] for weights, k in zip(mixture.log_weights, choice, strict=True))
        for column, levels in enumerate(mixture.layout[:, 2]):
            totals = mixture.totals(column, np.array(choice))
            if levels:
                term = term + special.log_softmax([0, *totals][-levels:])[cells[column].astype(int)]
            else:
                term = term + stats.norm.logpdf(cells[column], totals[1] / totals[0], totals[0] ** -0.5)
        terms.append(term)
    exact = special.logsumexp(terms, axis=0)
    np.testing.assert_allclose(mixture.weigh(cells, 1, rng).log_density, exact)
    monkeypatch.setattr(row_mixture, "MOST_ENUMERATED", 1)
    sampled = mixture.weigh(cells, 2000, rng)
    assert (0 < sampled.variance).all() and (sampled.variance < 0.01).all()
    assert (np.abs(sampled.log_density - exact) < 4 * np.sqrt(sampled.variance)).all()


def test_densities_are_normalised_and_simulations_follow_them(fit):
    grid, given = np.linspace(-3, 5, 801), {"a1": 1.0}
    density = np.exp(fit.logpdf(pd.DataFrame({"both": grid}), given=given))
    assert density.sum() * 0.01 == pytest.approx(1, abs=0.005)
    drawn = fit.simulate(1500, given=given, seed=0)
    assert (
        stats.kstest(drawn["both"], lambda x: np.interp(x, grid + 0.005, density.cumsum() * 0.01)).pvalue
        > 0.001
    )
    colours = fit.logpdf(pd.DataFrame({"colour": ["red", "green", "blue", "never seen"]}))
    assert np.exp(colours).sum() == pytest.approx(1)
    assert fit.logpdf({"words": 7})[0] == fit.logpdf({"words": 1})[0]


@pytest.mark.filterwarnings("error::paintbox.DataWarning")  # counts are no unseen labels
def test_predictions_use_both_views(fit):
    new, a, b = two_causes(60, 2)
    assert np.abs(fit.predict("both", new) - (a + b)).max() < 0.2
    ends = fit.predict_interval("both", new)
    assert (
        0.75 < new["both"].between(ends["lower"], ends["upper"]).mean()
        and (ends["upper"] - ends["lower"]).max() < 1
    )
    assert (np.abs(fit.predict_proba("colour", new)["blue"] - a) < 0.1).all()
    assert fit.predict("words", new).tolist() == b.tolist()
    assert fit.predict("a1").empty


def test_imputing_fills_only_the_holes(fit):
    _, a, b = two_causes(200, 0)
    for filled, error in [
        (fit.impute(), 0.2),
        (fit.impute(fit.table), 0.2),
        (fit.impute(draws=2, seed=0)[1], 0.7),
    ]:
        assert filled.notna().all(axis=None)
        pd.testing.assert_frame_equal(filled.where(fit.table.notna()), fit.table)
        assert np.abs(filled["both"] - (a + b)).loc[:104].max() < error


def test_resuming_a_saved_fit_continues_the_chains(fit, tmp_path):
    fit.save(tmp_path / "fit.paintbox")
    loaded = pb.load(tmp_path / "fit.paintbox")
    pd.testing.assert_frame_equal(loaded.memberships, fit.memberships)
    pd.testing.assert_series_equal(loaded.logpdf(fit.table.head()), fit.logpdf(fit.table.head()))
    in_two, in_one = (
        loaded.resume(draws=2, workers=1).resume(draws=3, workers=1),
        fit.resume(draws=5, workers=2),
    )
    np.testing.assert_array_equal(in_two.draws.traces["log_joint"], in_one.draws.traces["log_joint"])
    assert pickle.loads(pickle.dumps(fit.sampler)).trace_names == list(fit.draws.traces)


def test_a_file_of_the_first_release_opens():
    old = pb.load(SAVED)
    assert old.memberships.loc["both"].round().tolist() == [1, 1]
    assert old.predict("both", {"a1": 1, "b1": 1})[0] == pytest.approx(2, abs=0.2)
    assert old.resume(draws=1, workers=1).draws.traces["n_views"].shape == (1, 5)


def test_a_damaged_state_is_refused(tmp_path):
    old = pb.load(SAVED)
    old._run.members[0].state.labels[1, 0] = 50
    old.save(tmp_path / "bad.paintbox")
    with pytest.raises(pb.DataError, match="misnumbered"):
        pb.load(tmp_path / "bad.paintbox")


def test_the_groups_for_arviz(fit):
    groups = fit._groups(True, True, np.random.default_rng(0))
    scores = groups["log_likelihood"].variables["rows"][1]
    assert scores.shape == (2, 10, 200)
    assert scores.mean() == pytest.approx(fit.logpdf(fit.table).mean(), abs=0.2)
    assert groups["posterior_predictive"].variables["numbers"][1].shape == (2, 10, 200, 8)


def test_noise_has_no_views_and_guessed_counts_are_announced():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"x": rng.normal(size=200), "word": rng.poisson(0.8, 200), "y": rng.normal(size=200)}
    )
    with pytest.warns(pb.DataWarning, match="as presence, 0 or 1: word"):
        fit = pb.fit(table, pb.OverlappingViews(), **QUICK | {"warmup": 100, "draws": 200})
    assert fit.feature_partition().shape == (200, 0)
    assert "no clusters found" in repr(fit.summary())
    assert fit.predict_proba("word", {"x": 0})[1][0] == pytest.approx((table["word"] > 0).mean(), abs=0.05)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"types": {"x": "angle"}}, pb.DataError, "column 'x' as 'angle'.*'real'.*CrossCat"),
        ({"types": {"x": pb.families.Real(shape=2)}}, pb.DataError, "own priors.*'x'"),
        ({"types": {"x": "count"}}, pb.DataError, "cannot be negative"),
        ({"types": {"one": "category"}}, pb.DataError, "'one' has one level"),
        ({"columns": pb.DirichletProcess()}, TypeError, "IndianBuffet"),
        ({"rows": pb.IndianBuffet()}, TypeError, "Gibbs-type"),
    ],
)
@pytest.mark.filterwarnings("ignore::paintbox.DataWarning")
def test_what_it_cannot_take_is_refused_by_name(options, error, words):
    with pytest.raises(error, match=words):
        pb.fit(pd.DataFrame({"x": [1.0, -2.0, 3.0], "one": "a"}), pb.OverlappingViews(**options), **QUICK)
