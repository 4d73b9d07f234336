"""The kernels behind questions, against SciPy and plain sums, on more rows and clusters than fill one tile."""

import handmade
import handmade_factors
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import paintbox as pb
from paintbox.core.questions import threads
from paintbox.models.crosscat import forecasts, records
from paintbox.models.multiview import forecasts as factor_forecasts
from paintbox.samplers.crosscat import quantiles

ROWS, CLUSTERS = 300, 30
LABELS = np.arange(ROWS) % CLUSTERS
TYPES = {"x": pb.families.Real(), "y": pb.families.Real(), "kind": "category", "grade": "ordinal"}


def frame(seed):
    rng = np.random.default_rng(seed)
    x, y = LABELS % 6 + rng.normal(0, 0.1, ROWS), LABELS // 6 + rng.normal(0, 0.1, ROWS)
    table = pd.DataFrame({"x": x, "y": y, "kind": rng.choice([*"abc"], ROWS), "grade": LABELS % 4})
    return table.mask(rng.random(table.shape) < 0.15)


@pytest.fixture(scope="module")
def plain():
    states = [([0, 0, 0], [LABELS]), ([0, 1, 0], [LABELS % 6, LABELS // 6])]
    return handmade.make_fit(frame(0).iloc[:, :3], [states], types=dict([*TYPES.items()][:3]))


@pytest.fixture(scope="module")
def factored():
    return handmade_factors.make_fit(frame(0), TYPES, [([0, 1, 0, 1], [LABELS, LABELS % 4], 2)])


@pytest.mark.parametrize("df", [0.3, 2.5, 9.0, 60.0, 1e6])
def test_tails_of_students_t_match_scipy(df):
    t = np.array([0, 1e-9, 1e-3, 0.4, 1, 2.5, 6, 20])
    found = np.array([quantiles.tail(x, df, quantiles.peak_of(df)) for x in t / np.sqrt(df)])
    np.testing.assert_allclose(found[:, 0], stats.t.sf(t, df), atol=1e-8, rtol=0)
    np.testing.assert_allclose(found[:, 0], stats.t.sf(t, df), rtol=1e-4)
    np.testing.assert_allclose(found[:, 1], stats.t.pdf(t, df) * np.sqrt(df), rtol=1e-7)


@pytest.mark.parametrize("target", [1e-6, 0.05, 0.5, 0.999])
def test_quantiles_of_mixtures_hold_their_weight(target):
    rng, sizes = np.random.default_rng(0), np.tile([1, 2, 7, 90], 10)
    starts, count = np.append(0, sizes.cumsum()), sizes.sum()
    weights = np.concatenate([rng.dirichlet(np.ones(size)) for size in sizes])
    location, scale, df = rng.normal(size=count), *10 ** rng.uniform([[-4], [0]], [[1], [3]], (2, count))
    parts = np.column_stack([weights, location, scale, df])
    found = quantiles.quantiles(starts, parts, np.full(len(sizes), target))
    below = np.add.reduceat(weights * stats.t.cdf(found.repeat(sizes), df, location, scale), starts[:-1])
    np.testing.assert_allclose(below, target, atol=1e-4 * min(target, 1 - target), rtol=0)


def test_passing_over_hopeless_clusters_leaves_the_weights(plain):
    cells, predictor = (
        plain._table.encode(frame(1).iloc[:, :3].assign(y=frame(1)["y"] ** 3))[0],
        plain._predictor,
    )
    cells[0, :3] = 1e100, -1e30, 1e5
    scores = [[view.log_joint(cells) for view in state] for state in predictor.states(2)]
    shares = special.softmax([sum(special.logsumexp(view, axis=1) for view in own) for own in scores], axis=0)
    wanted = [
        special.softmax(own[0], axis=1) * share[:, None] for own, share in zip(scores, shares, strict=True)
    ]
    found = next(predictor.ensemble().evidence(cells))[1].weights(0, np.arange(ROWS))
    np.testing.assert_allclose(found.toarray(), np.hstack(wanted), atol=2e-8)
    assert found.nnz < 0.9 * np.prod(found.shape)


def test_many_candidates_with_an_interval_are_thinned_without_bias(factored):
    rows, table = frame(1).dropna().head(2), factored._table
    wanted = handmade_factors.log_density(factored, rows)  # 155 combinations
    np.testing.assert_allclose(factored.logpdf(rows), wanted, atol=0.03)
    often = handmade_factors.fit_of(table, factored.kept() * 50)
    np.testing.assert_allclose(often.logpdf(rows, states=50), wanted, atol=0.003)


def test_a_cell_in_a_later_tile_is_left_out_as_by_enumeration():
    table = frame(0).iloc[:, :3]
    fit = handmade_factors.make_fit(table, dict([*TYPES.items()][:3]), [([0, 0, 0], [LABELS % 3], 9)])
    (draw,), found = fit.kept(), next(fit._predictor.left_out(1))
    for row in np.flatnonzero(table.count(axis=1) == 2)[-3:]:
        cells = fit._table.cells[:, row].astype(float)
        above, *below = (
            special.logsumexp([*handmade_factors.log_joints(fit._table, draw, some, row).values()])
            for some in (cells, *np.where(np.eye(3), np.nan, cells))
        )
        np.testing.assert_allclose(found[:, row], above - np.array(below), atol=1e-6)


@pytest.mark.parametrize("name", ["plain", "factored"])
def test_answers_do_not_depend_on_threads_or_runs(name, request, monkeypatch):
    fit = request.getfixturevalue(name)
    rows = frame(1)[fit.table.columns].head(60)
    monkeypatch.setattr(threads, "cores", lambda: 1)
    wanted = fit.impute(), fit.impute(rows), fit.surprise().sort_index(kind="stable")
    monkeypatch.setattr(threads, "cores", lambda: 3)
    for module in (records, forecasts, factor_forecasts):
        monkeypatch.setattr(module, "BUDGET", 256 * 90 if module is not forecasts else 1000)
    found = fit.impute(), fit.impute(rows), fit.surprise().sort_index(kind="stable")
    for ours, theirs in zip(found, wanted, strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
