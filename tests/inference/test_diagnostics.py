import numpy as np
import pandas as pd
import pytest

from paintbox.inference.chains import Chains
from paintbox.inference.diagnostics import diagnose
from paintbox.models.crosscat.monitor import structure_traces
from paintbox.models.crosscat.state import Draw

pytestmark = pytest.mark.filterwarnings("error")

MIXED = np.random.default_rng(0).normal(size=(4, 1000))


def judge(structure=None, ending="work limit", **traces):
    return diagnose(Chains(traces or {"log_joint": MIXED}, [], 1, 0, ending), structure or {})


def test_mixed_chains_pass_and_a_shifted_one_fails():
    result = judge(log_joint=MIXED, n_views=np.full((4, 1000), 3.0))
    assert result.converged
    assert result.table["status"].tolist() == ["ok", "constant"]
    assert result.table.loc["log_joint", "ess_bulk"] == pytest.approx(4000, rel=0.15)
    result = judge(log_joint=MIXED + [[0], [0], [0], [0.5]])
    assert not result.converged
    assert "log_joint (R-hat 1.0" in result.advice


def test_slow_chains_fail_on_ess_alone():
    result = judge(slow=np.tile(np.sin(np.arange(1000) * 2 * np.pi / 100), (4, 1)))
    assert result.table.loc["slow", "status"] == "low ESS"
    assert not result.converged


def test_constant_traces():
    assert "no evidence" in judge(n_views=np.ones((4, 500))).advice
    result = judge(log_joint=MIXED, n_views=np.ones((4, 1000)) * [[1], [1], [1], [2]])
    assert not result.converged
    assert "stuck at different values of n_views" in result.advice
    rounding = np.full((4, 1000), 0.3)
    rounding[0] = 0.1 + 0.2
    assert judge(log_joint=MIXED, entropy=rounding).converged


@pytest.mark.parametrize(
    ("trace", "reason"),
    [
        (MIXED[:1], "chains="),
        (MIXED[:, :0], "too few draws"),
        (MIXED[:, :1], "too few draws"),
        (MIXED[:, :5], "too few draws"),
        (np.where(MIXED > 3, np.nan, MIXED), "not finite"),
    ],
)
def test_what_cannot_be_judged_gives_its_reason(trace, reason):
    result = judge(log_joint=trace)
    assert not result.converged
    assert reason in str(result)


@pytest.mark.parametrize(
    ("ending", "remedy"),
    [("requested draws", "draws="), ("time limit", "time_limit="), ("interrupted", "fit.resume()")],
)
def test_advice_follows_the_ending(ending, remedy):
    assert remedy in judge(ending=ending, log_joint=MIXED[:, :20]).advice


@pytest.mark.parametrize("draws", [25, 50, 201])
def test_a_blip_passes_and_a_disagreement_fails(draws):
    for start in (0, draws // 2):
        for length in (1, draws // 10):
            pair = np.ones((4, draws))
            pair[0, start : start + length] = 0
            assert judge({"pair": pair}).converged
    shares = np.array([[0.05], [0.95], [0.95], [0.95]])
    pair = (np.random.default_rng(0).random((4, draws)) < shares).astype(float)
    assert not judge({"pair": pair}).converged


def test_an_evenly_split_indicator_is_judged():
    pair = np.zeros((4, 50))
    pair[:2] = 1
    pair[:, 0] = 1 - pair[:, 0]
    assert judge({"pair": pair}).table.loc["pair", "status"] == "disagrees"


def test_names_stay_text_in_html():
    page = judge({"<script>{0}": np.ones((4, 50)) * [[0], [1], [1], [1]]})._repr_html_()
    assert page.startswith('<div class="tex2jax_ignore mathjax_ignore">')
    assert "<script>" not in page
    assert page.count("&lt;script&gt;{0}") == 2


def chain(views, clusters, draws, rng, noise=0.1):
    """Independent noisy copies of one structure, each with its own numbering."""

    def blur(labels):
        blocks = labels.max() + 1
        blurred = np.where(rng.random(labels.shape) < noise, rng.integers(blocks, size=labels.shape), labels)
        return rng.permutation(blocks)[blurred].astype(np.uint8)

    kept = []
    for _ in range(draws):
        order = rng.permutation(len(clusters))
        moved = np.where(rng.random(len(views)) < noise, rng.integers(len(order), size=len(views)), views)
        used, numbers = np.unique(np.argsort(order)[moved], return_inverse=True)
        kept.append(Draw(numbers, blur(clusters[order[used]]), None, None, None, None))
    return kept


def monitor(kept):
    draw = kept[0][0]
    columns = pd.Index([f"c{number}" for number in range(len(draw.views))])
    return structure_traces(kept, columns, pd.RangeIndex(draw.labels.shape[1]))


@pytest.mark.parametrize(("chains", "draws", "columns"), [(4, 25, 300), (2, 25, 12), (4, 100, 12)])
def test_independent_draws_pass(chains, draws, columns):
    rng = np.random.default_rng(0)
    for noise in (0.01, 0.05, 0.2, 0.5, 1.0):
        views, clusters = np.arange(columns) % 3, rng.integers(4, size=(3, 300))
        kept = [chain(views, clusters, draws, rng, noise) for _ in range(chains)]
        assert judge(monitor(kept)).converged


@pytest.mark.parametrize("columns", [9, 5000])
def test_one_column_stuck_in_another_view_is_named(columns):
    rng = np.random.default_rng(1)
    views, clusters = np.arange(columns) % 3, rng.integers(4, size=(3, 50))
    other = views.copy()
    other[-2] = (other[-2] + 1) % 3
    result = judge(monitor([chain(v, clusters, 25, rng, 0.02) for v in (views, views, views, other)]))
    assert not result.converged
    assert f"'c{columns - 2}'" in result.advice


@pytest.mark.parametrize("chains", [2, 4])
def test_chains_stuck_in_different_clusterings_of_equal_sizes_fail(chains):
    rng = np.random.default_rng(2)
    views, clusters = np.arange(9) % 3, rng.integers(4, size=(3, 1000))
    other = clusters.copy()
    rng.shuffle(other[2])
    kept = [chain(views, c, 25, rng) for c in [other] + [clusters] * (chains - 1)]
    result = judge(monitor(kept))
    assert not result.converged
    assert result.table.loc["distance from chain 0's clusters", "status"] == "disagrees"


def test_traces_repeat_and_survive_the_smallest_fits():
    rng = np.random.default_rng(3)
    kept = [chain(np.arange(6) % 2, rng.integers(3, size=(2, 500)), 30, rng) for _ in range(2)]
    np.testing.assert_equal(monitor(kept), monitor(kept))
    repeated = structure_traces(kept, pd.RangeIndex(6), pd.Index(["same"] * 500))
    assert len(repeated) == len(monitor(kept))
    tiny = chain(np.zeros(1, int), np.array([[0, 1]]), 1, rng)
    assert "too few draws" in judge(monitor([tiny, tiny])).advice
    assert "One chain" in judge(monitor([tiny])).advice


def test_advice_names_one_trace_once():
    apart = MIXED + np.arange(len(MIXED))[:, None]
    advice = judge(first=2 * apart + MIXED, copy=2 * apart + MIXED, other=apart).advice
    assert "first (" in advice and "other (" in advice and "copy" not in advice and "and 1 more" in advice
