"""ArviZ's usual calls work on an export with no extra arguments, under 0.23 and 1.x alike."""

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from handmade import make_fit

import paintbox as pb
from paintbox.core import export

OLD = az.__version__.startswith("0.")
ROWS = 30
GROUP = np.arange(ROWS) % 2


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    columns = {
        "km/h": rng.normal(1000 + 100 * GROUP, 5),
        "chain": rng.poisson(2 + 20 * GROUP),
        "é": np.where(GROUP, "yes", "no"),
    }
    frame = pd.DataFrame(columns, index=[f"car {i}" for i in range(ROWS)])
    frame.iloc[0, [0, 2]] = None
    return frame


@pytest.fixture(scope="module")
def known(frame):
    return make_fit(frame, [[((0, 0, 0), [GROUP])] * 30] * 2, stride=3)


@pytest.fixture(scope="module", params=[pb.CrossCat, pb.Multiview])
def fit(frame, request):
    return pb.fit(frame, request.param(), chains=2, warmup=30, draws=50, progress=False, seed=0)


@pytest.fixture(scope="module")
def data(fit):
    return fit.to_arviz(log_likelihood=True, posterior_predictive=True, seed=0)


def test_traces_are_whole_unless_a_group_needs_the_kept_draws(known):
    trace = known.draws.traces["log_joint"]
    np.testing.assert_array_equal(known.to_arviz()["posterior"]["log_joint"], trace)
    thinned = known.to_arviz(log_likelihood=True)
    np.testing.assert_array_equal(thinned["sample_stats"]["lp"], trace[:, ::3])
    for group in ("posterior", "log_likelihood"):
        np.testing.assert_array_equal(thinned[group]["draw"], np.arange(0, 90, 3))


def test_a_constant_trace_is_a_sample_statistic(known):
    data = known.to_arviz()
    assert set(data["posterior"].data_vars) == {"log_joint", "clusters"}
    assert data["posterior"]["clusters"].dtype.kind == "i"
    assert (data["sample_stats"]["views"] == 2).all()


def test_replicates_resemble_each_rows_cluster(known, frame):
    data = known.to_arviz(posterior_predictive=True, seed=0)
    observed, replicates = data["observed_data"], data["posterior_predictive"]
    np.testing.assert_array_equal(observed["numbers"].sel(number_column="km/h"), frame["km/h"])
    for name in ("numbers", "levels"):
        assert (replicates[name].isnull() == observed[name].isnull()).all()
    speeds = replicates["numbers"].sel(number_column="km/h").values
    assert np.nanmedian(speeds[..., GROUP == 0]) == pytest.approx(1000, abs=10)
    assert np.nanmedian(speeds[..., GROUP == 1]) == pytest.approx(1100, abs=10)
    assert (replicates["levels"] == observed["levels"]).mean() > 0.9
    again = known.to_arviz(posterior_predictive=True, seed=0)["posterior_predictive"]
    assert again["numbers"].equals(replicates["numbers"])


def test_replicates_are_thinned_to_fit_in_memory(known, monkeypatch):
    monkeypatch.setattr(export, "PREDICTIVE_CELLS", 2 * 3 * ROWS * 3)
    replicates = known.to_arviz(posterior_predictive=True, seed=0)["posterior_predictive"]
    assert replicates["draw"].values.tolist() == [15, 45, 75]


@pytest.mark.parametrize(
    "index",
    [[5, 5, 6], pd.date_range("2020", periods=3, tz="UTC"), pd.MultiIndex.from_product([["a"], [1, 2, 3]])],
)
def test_any_labels_survive_a_file(index, tmp_path):
    frame = pd.DataFrame({"a/b": [0.5, 1.5, 4.0], 7: [2.5, 0.1, 0.7]}).set_axis(index)
    data = make_fit(frame, [[((0, 0), [[0, 0, 1]])] * 4] * 2).to_arviz(log_likelihood=True)
    data.to_netcdf(tmp_path / "run.nc")
    loaded = az.from_netcdf(tmp_path / "run.nc")["observed_data"]["numbers"]
    np.testing.assert_array_equal(loaded.sel(number_column="a/b"), frame["a/b"])


def test_summary_r_hat_and_ess(fit, data):
    assert az.summary(data).shape[0] == len(data["posterior"].data_vars)
    ours = fit.diagnostics().table.loc["log_joint"]
    assert float(az.rhat(data)["log_joint"]) == pytest.approx(ours["r_hat"])
    assert float(az.ess(data)["log_joint"]) == pytest.approx(ours["ess_bulk"])


@pytest.mark.filterwarnings("ignore::UserWarning")  # so short a run has poor Pareto tails
def test_loo_prefers_the_fit_to_arbitrary_clusters(data, frame):
    apart = make_fit(frame, [[((0, 0, 0), [np.arange(ROWS) // size]) for size in range(5, 30)] * 2] * 2)
    ranking = az.compare({"blind": apart.to_arviz(log_likelihood=True), "fitted": data})
    assert ranking.index.tolist() == ["fitted", "blind"]
    loo = az.loo(data)
    scores = data["log_likelihood"]["rows"].values
    unsmoothed = -np.log(np.exp(-scores).mean(axis=(0, 1))).sum()
    assert (loo.elpd_loo if OLD else loo.elpd) == pytest.approx(unsmoothed, abs=1)


def test_loo_takes_a_partition_that_never_changes(known):
    data = known.to_arviz(log_likelihood=True)
    loo = az.loo(data, pointwise=True)
    exact = float(data["log_likelihood"]["rows"][0, 0].sum())
    assert (loo.elpd_loo if OLD else loo.elpd) == pytest.approx(exact)
    assert (loo.pareto_k < 0.5).all()


@pytest.mark.parametrize("plot", ["plot_trace", "plot_rank", "plot_ppc" if OLD else "plot_ppc_dist"])
def test_plots(data, plot):
    getattr(az, plot)(data)
    figure = plt.gcf()
    figure.canvas.draw()
    assert any(axes.has_data() for axes in figure.axes)


def test_a_predictive_panel_for_each_column(data):
    if OLD:
        az.plot_ppc(data, flatten=["row"], var_names="numbers", num_pp_samples=5)
    else:
        az.plot_ppc_dist(data, cols=["number_column"], var_names="numbers", num_samples=5)
    assert sum(axes.has_data() for axes in plt.gcf().axes) == 2
