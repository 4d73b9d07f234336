"""LatentFeatures as a user meets it."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from places import ROOT
from scipy import stats

import paintbox as pb
from paintbox.core import matching
from paintbox.models.features import left_out
from paintbox.models.features.estimate import rewritten
from paintbox.storage.fits import write

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

QUICK = {"chains": 2, "warmup": 20, "draws": 30, "workers": 1, "seed": 0}
CORNERS = ["010111010", "111101111", "100110111", "111010010"]


def four_shapes(rows=100, noise=0.5, seed=0):
    """Images of 6 x 6 pixels, each with any of four shapes, one to a corner."""
    rng, shapes = np.random.default_rng(seed), np.zeros((4, 2, 3, 2, 3))
    for k, corner in enumerate(CORNERS):
        shapes[k, k // 2, :, k % 2] = np.array(list(corner), dtype=float).reshape(3, 3)
    held, shapes = rng.random((rows, 4)) < 0.5, shapes.reshape(4, 36)
    return held, shapes, held @ shapes + rng.normal(0, noise, (rows, 36))


@pytest.fixture(scope="module")
def holed():
    held, shapes, images = four_shapes(noise=0.25)
    table = pd.DataFrame(10 * images + 500, [f"image {n}" for n in range(100)]).add_prefix("p")
    hidden = np.random.default_rng(1).random(table.shape) < 0.2
    hidden[-1] = True
    return 10 * held @ shapes + 500, hidden, pb.fit(table.mask(hidden), pb.LatentFeatures(), **QUICK)


@pytest.mark.parametrize("seed", range(3))
def test_the_four_shapes_are_found(seed):
    held, shapes, images = four_shapes(seed=seed)
    fit = pb.fit(images, pb.LatentFeatures(), **QUICK)
    found = fit.feature_partition().to_binary().T.astype(bool)
    order = matching.match(held.T, found)
    assert len(found) == 4
    assert (found[order] == held.T).mean() > 0.96
    assert ((fit.weights.to_numpy()[order] > 0.5) == shapes).all()


@pytest.mark.parametrize("seed", range(3))
def test_features_drawn_from_the_prior_are_found(seed):
    rng = np.random.default_rng(seed)
    held = pb.IndianBuffet(1.5, 1.0, 0.0).sample(120, seed=rng).to_binary().T.astype(bool)
    deviations = np.sqrt(2 / rng.gamma(2, size=30))
    table = (held.T @ rng.normal(0, 3, (len(held), 30)) + rng.normal(size=(120, 30))) * deviations
    fit = pb.fit(table, pb.LatentFeatures(), **QUICK)
    found = np.vstack([np.ones(120, bool), fit.feature_partition().to_binary().T.astype(bool)])
    assert abs(len(found) - 1 - len(held)) <= 1
    assert (
        rewritten(held, found) != held
    ).sum() <= 0.02 * held.sum()  # up to complements, sums and differences
    assert fit.draws.traces["weight_scale"].mean() == pytest.approx(3, rel=0.25)


def test_noise_has_no_features(tmp_path):
    fit = pb.fit(np.random.default_rng(0).normal(size=(80, 10)), pb.LatentFeatures(), **QUICK)
    assert fit.features.shape == fit.feature_partition().shape == (80, 0)
    assert "0 features" in repr(fit)
    assert "No feature" in fit.report(tmp_path / "report.html").read_text(encoding="utf-8")


def test_answers_are_in_the_users_units(holed):
    signal, _, fit = holed
    rebuilt = fit.features @ fit.weights + fit.offsets
    assert rebuilt.index.equals(fit.table.index)
    assert rebuilt.columns.equals(fit.table.columns)
    assert np.sqrt(((rebuilt - signal)[:-1] ** 2).to_numpy().mean()) < 1  # the noise is 2.5
    assert fit.features.iloc[-1].between(0.2, 0.8).all()  # the empty row
    assert "4 features" in repr(fit.summary())


def test_missing_cells_are_filled(holed):
    signal, hidden, fit = holed
    filled = fit.impute()
    pd.testing.assert_frame_equal(filled.mask(hidden), fit.table)
    assert np.sqrt(((filled.to_numpy() - signal)[:-1][hidden[:-1]] ** 2).mean()) < 1
    completions = np.array(fit.impute(draws=20, seed=0))
    assert (completions - signal)[:, :-1][:, hidden[:-1]].std() == pytest.approx(2.5, rel=0.15)


def test_draws_are_feature_partitions(holed):
    draws = holed[2].draws
    shapes = [partition.shape for partition in draws.feature_partitions()]
    assert shapes == [(100, count) for count in draws.traces["n_features"].ravel()]
    with pytest.raises(IndexError, match="no chain 2"):
        draws.feature_partition(2, 0)


def test_a_saved_fit_resumes_as_if_it_had_never_stopped(holed, tmp_path):
    fit = holed[2]
    fit.save(tmp_path / "fit.paintbox")
    loaded = pb.load(tmp_path / "fit.paintbox")
    pd.testing.assert_frame_equal(loaded.features, fit.features)
    longer = pb.fit(fit.table, fit.model, **QUICK | {"draws": 40})
    for name, trace in loaded.resume(draws=10, workers=1).draws.traces.items():
        np.testing.assert_array_equal(trace, longer.draws.traces[name])
    assert pickle.loads(pickle.dumps(fit.sampler)).trace_names == fit.sampler.trace_names


def test_a_file_from_the_first_release_opens():
    fit = pb.load(ROOT / "tests" / "saved" / "latent_features_1.paintbox")
    assert fit.feature_partition().to_binary().ravel().tolist() == [1] * 6 + [0] * 14
    assert fit.resume(draws=2, workers=1).impute().notna().all(axis=None)


@pytest.mark.parametrize("field", ["held", "imputed", "variances", "parameters"])
def test_a_damaged_state_is_refused(holed, tmp_path, field):
    fit = holed[2]
    first, *others = fit._run.members
    state = first.state._replace(**{field: getattr(first.state, field)[..., 1:]})
    run = replace(fit._run, members=(replace(first, state=state), *others))
    write(tmp_path / "fit.paintbox", fit.model, fit.sampler, run)
    with pytest.raises(pb.DataError, match="is due"):
        pb.load(tmp_path / "fit.paintbox")


def test_arviz_gets_replicates(holed):
    _, hidden, fit = holed
    replicates = fit.to_arviz(posterior_predictive=True, seed=0)["posterior_predictive"]["numbers"].to_numpy()
    assert (np.isnan(replicates) == hidden).all()
    assert np.nanmean(replicates) == pytest.approx(np.nanmean(fit.table), abs=0.2)


def test_the_log_likelihood_is_thinned_to_bounded_work_or_refused(holed, monkeypatch):
    fit = holed[2]
    whole = fit.to_arviz(log_likelihood=True)["log_likelihood"]["rows"]
    assert whole.shape == (2, 30, 100)
    np.testing.assert_allclose(whole[..., -1], 0, atol=1e-8)  # the empty row
    monkeypatch.setattr(left_out, "FEWEST_DRAWS", 10)
    patterns = sum(2 ** (len(draw.held) - 1) for chain in fit._chains.kept for draw in chain)
    monkeypatch.setattr(left_out, "MOST_TERMS", 0.4 * 100 * patterns)
    data = fit.to_arviz(log_likelihood=True, posterior_predictive=True)
    thinned = data["log_likelihood"]["rows"]
    assert 5 <= thinned.sizes["draw"] < 15
    np.testing.assert_array_equal(thinned["draw"], data["posterior"]["draw"])
    np.testing.assert_allclose(thinned, whole.sel(draw=thinned["draw"]), atol=1e-8)
    monkeypatch.setattr(left_out, "MOST_TERMS", 1_000)
    with pytest.raises(ValueError, match=r"too much work.*fit\.logpdf"):
        fit.to_arviz(log_likelihood=True)


def test_new_rows_are_predicted_in_the_users_units(holed):
    fit, (held, shapes, images) = holed[2], four_shapes(60, noise=0.25, seed=5)
    new, signal = pd.DataFrame(10 * images + 500).add_prefix("p"), 10 * held @ shapes + 500
    hidden = np.random.default_rng(2).random(new.shape) < 0.3
    filled = fit.impute(new.mask(hidden))
    pd.testing.assert_frame_equal(filled.mask(hidden), new.mask(hidden))
    assert np.sqrt(((filled.to_numpy() - signal)[hidden] ** 2).mean()) < 1  # the noise is 2.5
    completions = np.array(fit.impute(new.mask(hidden), draws=10, seed=0))
    assert (completions - signal)[:, hidden].std() == pytest.approx(2.5, rel=0.15)
    assert np.abs(fit.predict("p1", new) - signal[:, 1]).max() < 1.5
    truth = 36 * stats.norm(0, 2.5).entropy() + 4 * np.log(2)
    assert -fit.logpdf(new).mean() == pytest.approx(truth, abs=3)


def test_intervals_of_the_tables_own_holes(holed):
    signal, hidden, fit = holed
    ends, best = fit.predict_interval("p1"), fit.predict("p1")
    pd.testing.assert_series_equal(best, fit.impute()["p1"][hidden[:, 1]])
    np.testing.assert_allclose(ends.mean(axis=1)[:-1], signal[hidden[:, 1], 1][:-1], atol=1.5)
    np.testing.assert_allclose((ends["upper"] - ends["lower"])[:-1], 2 * 1.645 * 2.5, rtol=0.25)
    with pytest.raises(pb.DataError, match="no levels.*CrossCat"):
        fit.predict_proba("p1")


def test_other_types_are_refused_by_name():
    table = pd.DataFrame({"x": [0.1, 0.5, 2.0, 1.1], "kind": list("abab"), "flag": [True, False] * 2})
    with pytest.raises(pb.DataError, match=r"'kind' \(category\), 'flag' \(category\).*CrossCat"):
        pb.fit(table, pb.LatentFeatures())
    with pytest.raises(pb.DataError, match="'x' 'count'.*CrossCat"):
        pb.LatentFeatures(types={"x": "count"})
    with pytest.warns(pb.DataWarning, match="'kind'"):
        fit = pb.fit(table.assign(kind="a"), pb.LatentFeatures(types={"flag": "real"}), **QUICK)
    assert list(fit.weights.columns) == ["x", "flag"]


def test_bad_options_are_named():
    with pytest.raises(TypeError, match="features must be a pb.IndianBuffet"):
        pb.LatentFeatures(features=4)
    with pytest.raises(ValueError, match="noise must lie"):
        pb.LatentFeatures(noise=0)
    with pytest.raises(ValueError, match="no start='apart'"):
        pb.fit(four_shapes()[2], pb.LatentFeatures(), start="apart")


def test_matching_finds_the_features_that_draws_share():
    held = four_shapes()[0].T
    draws = [held, held[::-1], held[[2, 0, 1]], held[:0]]
    found = matching.consensus(draws)
    assert matching.distance(held, held[::-1]) == 0
    assert matching.distance(held, held[1:]) == held[0].sum()
    for feature, probabilities in enumerate(found.probabilities):
        reference = draws[found.reference][found.matches[found.reference, feature]]
        np.testing.assert_array_equal(probabilities, reference * found.support[feature])
