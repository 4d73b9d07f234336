"""A row's log likelihood for leave-one-out in overlapping views, against plain sums."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import paintbox as pb
from paintbox.models.overlapping import mixture as row_mixture
from paintbox.models.overlapping.state import State

MEMBERS = np.array([[1, 1, 1], [1, 1, 0], [0, 1, 1]], dtype=bool)


def handmade(labels, concentration, rng):
    """A mixture of two views of three clusters; its experts (views, clusters, columns, 2); and cells from it."""
    precisions = rng.uniform(0.5, 2, (3, 3, 3))
    experts = (
        np.stack([precisions, precisions * rng.normal(0, 1.5, (3, 3, 3))], axis=-1)
        * MEMBERS[:, None, :, None]
    )
    labels = np.vstack([np.zeros_like(labels[0]), labels]).astype(np.int32)
    totals = sum(experts[view, labels[view]] for view in range(3))
    cells = rng.normal(totals[..., 1] / totals[..., 0], totals[..., 0] ** -0.5)
    flat = [experts[v, :k][:, MEMBERS[v]].reshape(k, -1).T.ravel() for v, k in enumerate([1, 3, 3])]
    state = State(MEMBERS, labels, np.concatenate(flat), np.tile([concentration, 0.0], (3, 1)), np.ones(3))
    model = pb.OverlappingViews(rows=pb.DirichletProcess(concentration))
    problem = model.bind(pd.DataFrame(cells), "search").problem
    return row_mixture.Mixture(problem, model.rows, state, rng), experts, cells


def test_it_is_the_sum_over_the_others_clusters_and_a_new_one():
    labels, rng = np.array([[0, 0, 1, 1, 1, 2], [0, 1, 1, 2, 2, 2]]), np.random.default_rng(0)
    mixture, experts, cells = handmade(labels, 1.5, rng)
    cells[1, 0] = np.nan
    found = mixture.weigh(cells.T, 1, rng, own=True).log_density

    def seats(view, row):
        counts, own = np.bincount(np.delete(labels[view - 1], row), minlength=3), labels[view - 1, row]
        new = np.zeros((3, 2))
        new[MEMBERS[view]] = mixture.experts[view][-1].reshape(-1, 2)
        return [*zip(counts, experts[view], strict=True), (1.5, new if counts[own] else experts[view, own])]

    for row, values in enumerate(cells):
        expected = 0
        for (one, first), (other, second) in itertools.product(seats(1, row), seats(2, row)):
            precision, pull = (experts[0, 0] + first + second).T
            expected += (
                one * other / 6.5**2 * np.nanprod(stats.norm.pdf(values, pull / precision, precision**-0.5))
            )
        assert found[row] == pytest.approx(np.log(expected))


def test_when_the_sum_is_sampled_its_inverse_is_unbiased(monkeypatch):
    rng = np.random.default_rng(0)
    mixture, _, cells = handmade(rng.integers(3, size=(2, 20_000)), 1e-9, rng)
    exact = mixture.weigh(cells.T, 1, rng, own=True).log_density
    monkeypatch.setattr(row_mixture, "MOST_ENUMERATED", 1)
    monkeypatch.setattr(row_mixture, "PARTICLES", 3)

    def z_score(own):
        ratios = np.exp(exact - mixture.weigh(cells.T, 1, rng, own=own).log_density)
        return (ratios.mean() - 1) / stats.sem(ratios)

    assert abs(z_score(own=True)) < 3.5 < z_score(own=False)  # the control is plain importance sampling
