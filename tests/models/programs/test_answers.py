"""What a user reads from a program and its fit."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from written import QUICK, TWO_GROUPS, mixture

import paintbox as pb
from paintbox.inference.diagnostics import load_arviz
from paintbox.partitions.distances import adjusted_rand_index
from paintbox.priors import Normal

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
NAMES = list("abcdefghijk")


@pytest.fixture(scope="module")
def fit():
    frame = pd.DataFrame({"y": TWO_GROUPS, "unused": "text"}, NAMES)
    return pb.fit(frame, mixture, **QUICK | {"draws": 60})


def words(fit):
    return " ".join(str(fit.summary()).split())


def test_the_estimate_by_item_and_by_block(fit):
    assert fit.labels()[0].to_dict() == dict(zip(NAMES, [0] * 7 + [1] * 4, strict=True))
    blocks = fit.blocks()
    assert blocks["items"].tolist() == [7, 4] and (blocks["certainty"] > 0.9).all()
    assert blocks["mean"].to_numpy() == pytest.approx([-6.01, 5.0], abs=0.1)
    assert (fit.blocks(quantile=0.05)["mean"] < blocks["mean"]).all()


def test_draws_by_name(fit):
    assert {name: value.shape for name, value in dict(fit.draws).items()} == {
        "z": (2, 60, 11, 1),
        "mean": (2, 60, 11),
        "noise": (2, 60),
    }
    z, mean = fit.draws["z"][..., 0], fit.draws["mean"]
    assert ((z[..., None] == z[..., None, :]) == (mean[..., None] == mean[..., None, :])).all()
    with pytest.raises(KeyError, match="'noise'"):
        fit.draws["nois"]


def test_the_summary_tells_the_findings_and_the_inference(fit):
    assert "z has 11 items in 2 blocks" in words(fit) and "all items at once" in words(fit)
    assert "tail of the prior" not in words(fit)
    assert "pull mean" in words(pb.fit({"y": TWO_GROUPS + 100}, mixture, **QUICK))


def test_new_items_join_blocks_in_proportion(fit):
    y = fit.simulate({"y": [np.nan]}, draws=600, seed=0)["y"]
    assert (np.abs(y + 6) < 1.5).mean() == pytest.approx(7 / 11.5, abs=0.06)
    grid = np.linspace(-50, 50, 801)
    assert np.trapezoid(np.exp(fit.logpdf({"y": grid}, seed=0)), grid) == pytest.approx(1, abs=0.01)


def test_replicates_stay_in_their_blocks(fit):
    assert np.abs(fit.simulate(draws=50, seed=0)["y"].mean(axis=0) - TWO_GROUPS).max() < 0.7


def test_arviz_has_every_value_and_can_compare(fit):
    data = fit.to_arviz(log_likelihood=True, posterior_predictive=True, seed=0)
    assert {"z", "mean", "noise"} <= set(data["posterior"].data_vars)
    assert list(data["posterior"]["mean"]["item"].values) == NAMES
    assert data["posterior_predictive"]["y"].dims == ("chain", "draw", "item")
    assert np.array_equal(data["observed_data"]["y"], TWO_GROUPS)
    assert load_arviz().loo(data, pointwise=True).n_data_points == 11


def test_pictures_and_the_report(fit, tmp_path):
    shares = pb.plots.coclustering(fit).images[0].get_array()
    assert shares[:7, :7].mean() > 0.9 and shares[:7, 7:].max() == 0
    assert "Which items belong together in z" in fit.report(tmp_path / "page.html").read_text()
    with pytest.raises(ValueError, match="'z' has 1 feature"):
        pb.plots.coclustering(fit, 1)


def test_missing_observations_are_left_out_and_imputed():
    @pb.program
    def pairs(m, y):
        rate = m.per_block(
            "rate", m.partition("z", pb.DirichletProcess(0.5), items=len(y)), stats.expon(0, 30)
        )
        m.observe("y", stats.poisson(rate[:, None]), y)

    y = np.array([[2, 3], [1, np.nan], [3, 2], [60, 55], [np.nan, 58], [62, 57]])
    fit = pb.fit({"y": y}, pairs, **QUICK)
    filled, several = fit.impute(seed=0)["y"], fit.impute(draws=4, seed=0)["y"]
    assert np.array_equal(filled[~np.isnan(y)], y[~np.isnan(y)]) and (filled % 1 == 0).all()
    assert filled[1, 1] < 6 and 50 < filled[4, 0] < 66
    assert several.shape == (4, 6, 2) and np.ptp(several[:, 4, 0]) > 0


def test_features_that_can_swap_places_are_matched():
    @pb.program
    def sums(m, y):
        z = m.partition("z", pb.FactorialPaintbox(pb.FiniteDirichlet(2, 5.0), features=2), items=len(y))
        m.observe("y", Normal(m.per_block("part", z, Normal(0, 3), shape=2).sum(axis=1), 0.2), y)

    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=(40, 2))
    fit = pb.fit({"y": rng.normal(truth * [3, 5], 0.2)}, sums, **QUICK | {"chains": 8})
    assert len({adjusted_rand_index(chain[-1, :, 0], truth[:, 0]) > 0.9 for chain in fit.draws["z"]}) == 2
    assert fit.blocks()["certainty"].min() > 0.99 and "can swap places" in words(fit)
    assert not fit.diagnostics().table["status"].eq("stuck apart").any()


def test_priors_that_follow_the_data_do_not_carry_over():
    @pb.program
    def centred(m, y):
        z = m.partition("z", pb.DirichletProcess(1.0), items=len(y))
        m.observe("y", Normal(m.per_block("mean", z, Normal(y.mean(), 5)), 1), y)

    with pytest.raises(ValueError, match=r"prior of m\.per_block\('mean'\) changes with the data"):
        pb.fit({"y": TWO_GROUPS}, centred, **QUICK).logpdf({"y": [1.0]})


def test_a_program_needs_no_partition(tmp_path):
    @pb.program
    def shares(m, counts):
        m.observe(
            "counts", stats.multinomial(counts.sum(), m.sample("p", stats.dirichlet([1, 1, 1]))), counts
        )

    fit = pb.fit({"counts": [70, 20, 7]}, shares, **QUICK | {"draws": 100})
    assert fit.draws["p"].mean(axis=(0, 1)) == pytest.approx([0.71, 0.21, 0.08], abs=0.02)
    assert "p[0] 0.7" in fit.report(tmp_path / "page.html").read_text()


def test_the_prior_can_be_simulated():
    drawn = mixture.simulate({"y": np.zeros(2)}, draws=500, seed=0)
    assert (drawn["z"][:, 1, 0] == 0).mean() == pytest.approx(1 / 1.5, abs=0.06)
    assert drawn["y"].std() == pytest.approx(10, abs=1)


class Overconfident:
    """It may draw with more spread than its density claims."""

    def __init__(self, mean, spread):
        self.logpdf, self._drawn = Normal(mean, 1).logpdf, Normal(mean, spread)

    def rvs(self, size, random_state):
        return self._drawn.sample(size, seed=random_state)


@pytest.mark.parametrize(("spread", "status"), [(1, "ok"), (4, "miscalibrated")])
def test_check_tells_a_sound_program_from_a_broken_one(spread, status):
    @pb.program
    def level(m, y):
        m.observe("y", Overconfident(m.sample("mean", Normal(0, 3)), spread), y)

    table = level.check({"y": np.zeros(3)}, simulations=25, draws=40, seed=0)
    assert table.loc["mean", "status"] == status


def test_check_cannot_simulate_a_factor():
    with pytest.raises(ValueError, match=r"m\.factor\('f'\)"):
        pb.program(lambda m: m.factor("f", m.sample("a", Normal(0, 1)))).check({})
