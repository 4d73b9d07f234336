"""Surprise, mutual information and replicates in the models whose rows' assignments are sampled."""

import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import paintbox as pb
from paintbox.inference.chains import Chains
from paintbox.models.features import left_out
from paintbox.models.features.state import Draw
from paintbox.models.overlapping import mixture
from paintbox.models.overlapping.state import State

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

ROWS, MASS, SCALE = 400, 1.0, 1.5
FEATURES = pb.LatentFeatures(features=pb.IndianBuffet(MASS, 1.0, 0.0), noise=0.4, weight_scale=SCALE)
VIEWS = pb.OverlappingViews(rows=pb.DirichletProcess(1.0), columns=pb.IndianBuffet(1.0, 1.0, 0.0))
GRID = np.linspace(-8, 8, 321)


def fit_at(model, table, *draws):
    """A fit whose draws are given."""
    chains = Chains({"log_joint": np.zeros((1, len(draws)))}, [list(draws)], 1, 0, "requested draws")
    return model.result(model.bind(table, "search"), SimpleNamespace(chains=chains, draws=len(draws)))


def information(joint):
    joint = joint / joint.sum()
    return special.rel_entr(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum()


@pytest.fixture(scope="module")
def features():
    """Two features, the second of which row 0 alone holds."""
    rng = np.random.default_rng(0)
    held = np.array([np.ones(ROWS, bool), np.arange(ROWS) % 2 == 1, np.arange(ROWS) == 0])
    draw = Draw(held, np.array([[-0.8, 0.8, 0], [1.6, -1.6, 0], [0.5, 1, -1]]), np.array([0.36, 0.36, 1]))
    return fit_at(FEATURES, pd.DataFrame(draw.replicate(rng), columns=list("abc")), draw)


@pytest.fixture(scope="module")
def views():
    """Column x is in two views, a in the first and b in the second, where row 0 is alone."""
    rng, rows = np.random.default_rng(0), np.arange(ROWS)
    labels = np.array([0 * rows, rows % 2, np.where(rows, rows // 2 % 2, 2)], np.int32)
    members = np.array([[1, 1, 1], [1, 0, 1], [0, 1, 1]], bool)
    background, first = [0.2, -0.3, 1, 0], [-2, 2, 2, 3, -4, 4]
    second = [-1, 1.5, 0, 1, 2, 9, 1, -2, 30]
    state = State(
        members, labels, np.array(background + first + second), np.tile([1.0, 0], (3, 1)), np.ones(3)
    )
    table = pd.DataFrame({"a": rng.choice(["n", "y"], ROWS), "b": rng.choice(["n", "y"], ROWS)})
    table["x"] = rng.normal(size=ROWS)
    table.loc[3, "a"] = None
    return fit_at(VIEWS, table, state)


def terms(fit, row=None):
    """For each pair of clusters: its chance for a new row, or for this one left out; and the cells' laws."""
    state = fit._predictor.states(1)[0]
    counts = [
        np.bincount(own if row is None else np.delete(own, row), minlength=own.max() + 1)
        for own in fit.kept()[0].labels[1:]
    ]
    chances = [np.append(sizes, 1) / (sizes.sum() + 1) for sizes in counts]
    (a0, b0, t0, m0), first, second = state.experts[0][0], *state.experts[1:]
    choices = [zip(own, experts, strict=True) for own, experts in zip(chances, [first, second], strict=True)]
    for (p, (a, t1, m1)), (q, (b, t2, m2)) in itertools.product(*choices):
        precision = t0 + t1 + t2
        normal = stats.norm((m0 + m1 + m2) / precision, precision**-0.5)
        yield p * q, stats.bernoulli(special.expit(a0 + a)), stats.bernoulli(special.expit(b0 + b)), normal


@pytest.mark.parametrize("row", [0, 1, 3])
def test_a_cell_of_overlapping_views_is_the_plain_sum_given_the_rest_of_its_row(views, row, monkeypatch):
    cells = views._table.cells[:, row].astype(float)
    parts = np.array(
        [[p, a.pmf(cells[0]), b.pmf(cells[1]), x.pdf(cells[2])] for p, a, b, x in terms(views, row)]
    )
    whole = np.nanprod(parts, axis=1).sum()
    expected = [np.log(whole / np.nanprod(np.delete(parts, 1 + c, axis=1), axis=1).sum()) for c in range(3)]
    np.testing.assert_allclose(next(views._predictor.left_out(1))[:, row], expected, atol=1e-6)
    monkeypatch.setattr(mixture, "MOST_ENUMERATED", 1)
    monkeypatch.setattr(mixture, "PARTICLES", 1_000)
    np.testing.assert_allclose(next(views._predictor.left_out(1))[:, row], expected, atol=0.1)


@pytest.mark.parametrize("row", [0, 1, 2])
def test_a_cell_of_features_is_the_regression_on_the_other_rows(features, row):
    (draw,), cells = features.kept(), features.sampler.cells.copy()
    cells[2, 1] = np.nan
    filled = np.where(np.isnan(cells), draw.replicate(np.random.default_rng(0)), cells)
    others = np.delete(draw.held, row, axis=1).astype(float)
    z, others = draw.held[others.any(axis=1), row], others[others.any(axis=1)]
    covariance = np.linalg.inv(others @ others.T + np.diag([1e-4] + [SCALE**-2] * (len(z) - 1)))
    mean, new = z @ covariance @ others @ np.delete(filled, row, axis=0), np.arange(20)[:, None]
    each = stats.norm.pdf(
        cells[row], mean, np.sqrt(draw.variances * (1 + z @ covariance @ z + new * SCALE**2))
    )
    parts = np.hstack([stats.poisson.pmf(new, MASS / ROWS), each])
    whole = np.nanprod(parts, axis=1).sum()
    expected = [np.log(whole / np.nanprod(np.delete(parts, 1 + c, axis=1), axis=1).sum()) for c in range(3)]
    parameters = np.array([0.4, SCALE, MASS, 1, 0])
    found = left_out.cell_log_densities(cells, draw, parameters, np.random.default_rng(0))
    np.testing.assert_allclose(found[:, row], expected, atol=1e-6)


@pytest.mark.parametrize(
    "model", [pb.OverlappingViews(), pb.LatentFeatures()], ids=lambda m: type(m).__name__
)
def test_a_cell_that_contradicts_its_row_is_the_most_surprising(model):
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 120))
    table = pd.DataFrame(np.column_stack([a, a, a, a, b, b, b, b]) + rng.normal(0, 0.1, (120, 8)))
    table.loc[7, 2], table.loc[9, 5] = 1 - a[7], np.nan
    fit = pb.fit(table, model, chains=1, warmup=20, draws=20, workers=1, seed=0)
    found = fit.surprise()
    assert (found.index[0], found["column"].iloc[0], len(found)) == (7, 2, table.size - 1)
    assert fit.surprise(by="row", top=1).index[0] == 7


def test_the_information_in_overlapping_views_is_that_of_the_joint_table(views):
    joint = sum(
        p * np.einsum("i,j,k->ijk", a.pmf([0, 1]), b.pmf([0, 1]), x.pdf(GRID)) for p, a, b, x in terms(views)
    )
    assert views.mutual_information("a", "b") == pytest.approx(0, abs=1e-12)
    found = views.mutual_information("a", "x", samples=20_000, seed=0)
    assert found == pytest.approx(information(joint.sum(axis=1)), abs=0.015) and found > 0.2
    # The views are independent until the column that they share is known.
    at = np.flatnonzero(GRID == 0)[0]
    given = {"x": views._table.encodings[2].decode(GRID[None, [at]])[0]}
    seen = np.prod([1 - one.shares[-1] for one in views._table.encodings[:2]])  # an unseen level says nothing
    assert views.mutual_information("a", "b", given=given) == pytest.approx(
        seen * information(joint[..., at])
    )


def test_the_information_in_features_is_that_of_the_joint_density(features):
    (draw,), joint = features.kept(), 0
    chances = draw.held[1:].sum(axis=1) / (1 + ROWS)
    for *z, new in itertools.product([0, 1], [0, 1], range(4)):
        chance = np.where(z, chances, 1 - chances).prod() * stats.poisson.pmf(new, MASS / (ROWS + 1))
        each = stats.norm.pdf(
            GRID[:, None], [1, *z] @ draw.weights, np.sqrt(draw.variances * (1 + new * SCALE**2))
        )
        joint = joint + chance * np.outer(each[:, 0], each[:, 1])
    found = features.mutual_information("a", "b", samples=20_000, seed=0)
    assert found == pytest.approx(information(joint), abs=0.015) and found > 0.2
    assert features.mutual_information("a", "c", samples=20_000, seed=0) < 0.005


def test_replicates_follow_each_rows_own_assignments(features, views):
    (draw,), copies = features.kept(), features.replicate("b", draws=3, seed=0)
    cells = np.array([features._table.encode({"b": copies[k]})[0][1] for k in copies])
    assert stats.kstest((cells - draw.signal()[:, 1]).ravel() / 0.6, "norm").pvalue > 0.01
    shares = (views.replicate("a", draws=20, seed=0) == "y").groupby(np.arange(ROWS) % 2).mean().mean(axis=1)
    np.testing.assert_allclose(shares, special.expit([-1.8, 2.2]), atol=0.02)


def test_overlapping_views_say_how_sure_their_clusters_are(views):
    (state,) = views.kept()
    moved = state._replace(labels=state.labels.copy())
    moved.labels[1, 5] = 0
    fit = fit_at(VIEWS, views.table, state, state, state, moved)
    expected = np.where(np.arange(ROWS) == 5, 0.75, 1)
    np.testing.assert_array_equal(fit.certainty[fit.memberships.loc["a"].idxmax()], expected)
