import numpy as np
import pytest

from paintbox.models.crosscat.estimate import dependence, point_estimate
from paintbox.models.crosscat.state import Draw
from paintbox.partitions import estimates
from paintbox.partitions.estimates import certainty, minimise_vi
from paintbox.partitions.labels import by_size


def all_partitions(items):
    found = [[0]]
    for _ in range(items - 1):
        found = [[*labels, label] for labels in found for label in range(max(labels) + 2)]
    return np.array(found)


def expected_vi(candidates, draws):
    """The definition, item by item, from co-assignment matrices."""
    a, b = ((x[:, :, None] == x[:, None, :]).astype(float) for x in (candidates, draws))
    shared = np.einsum("cij,sij->csi", a, b)
    return np.log(a.sum(2)[:, None] * b.sum(2) / shared**2).mean(axis=(1, 2))


def noisy(truth, draws, noise, rng):
    blocks = truth.max() + 1
    shape = (draws, len(truth))
    labels = np.where(rng.random(shape) < noise, rng.integers(blocks, size=shape), truth)
    return np.stack([rng.permutation(blocks)[draw] for draw in labels]).astype(np.uint8)


def test_search_finds_the_enumerated_optimum():
    rng = np.random.default_rng(0)
    candidates = all_partitions(7)
    beats_every_draw = 0
    for _ in range(60):
        draws = noisy(rng.integers(5, size=7), rng.integers(2, 20), rng.random(), rng)
        least = expected_vi(candidates, draws).min()
        assert expected_vi(minimise_vi(draws)[None], draws)[0] == pytest.approx(least, abs=1e-9)
        beats_every_draw += least < expected_vi(draws, draws).min() - 1e-9
    assert beats_every_draw > 10  # so picking the best draw would fail


@pytest.mark.parametrize(("items", "draws", "blocks"), [(50_000, 40, 5), (30, 3000, 3), (3000, 20, 256)])
def test_noise_is_averaged_away(items, draws, blocks):
    rng = np.random.default_rng(1)
    truth = rng.permutation(items) % blocks
    labels = noisy(truth, draws, 0.1, rng)
    labels.flags.writeable = False
    assert np.array_equal(minimise_vi(labels), by_size(truth))


def test_draws_with_too_many_blocks_give_the_central_one(monkeypatch):
    monkeypatch.setattr(estimates, "_TABLE_CELLS", 1)
    assert minimise_vi([[0, 1, 2, 3], [0, 1, 2, 2], [3, 2, 1, 1]]).tolist() == [1, 2, 0, 0]


def test_smallest_inputs():
    assert minimise_vi([[7]]).tolist() == [0]
    assert minimise_vi([["a", "b", "b"]]).tolist() == [1, 0, 0]
    with pytest.raises(ValueError, match="shape"):
        minimise_vi(np.empty((0, 3)))
    with pytest.raises(ValueError, match="no draws"):
        point_estimate([[]])


def test_a_merge_counts_against_the_smaller_block():
    assert certainty([[0, 0, 0, 1, 1], [0] * 5], [0, 0, 0, 1, 1]).tolist() == [1, 1, 1, 0.5, 0.5]


def test_views_are_matched_across_draws_and_chains():
    def draw(views, labels):
        return Draw(np.array(views, np.uint8), np.array(labels, np.uint8), None, None, None, None)

    first, second = [0, 0, 0, 1, 1], [0, 1, 0, 1, 0]
    kept = [
        [draw([0, 0, 1, 1, 1], [second, first]), draw([1, 1, 0, 0, 0], [first, second])],
        [draw([0, 0, 0, 1, 1], [second, first]), draw([1, 1, 0, 0, 0], [[1, 1, 0, 0, 0], second])],
    ]
    estimate = point_estimate(kept)
    assert estimate.views.tolist() == [1, 1, 0, 0, 0]
    assert estimate.clusters.T.tolist() == [first, second]
    assert estimate.column_certainty.tolist() == [1, 1, 0.75, 1, 1]
    assert estimate.row_certainty.T.tolist() == [[1, 1, 0.75, 1, 1], [1] * 5]
    together = [d.views[:, None] == d.views for chain in kept for d in chain]
    assert np.array_equal(dependence(kept), np.mean(together, axis=0))


def test_a_view_that_is_often_merged_into_a_larger_one_does_not_repeat_its_clusters():
    def draw(views, labels):
        return Draw(np.array(views, np.uint8), np.array(labels, np.uint8), None, None, None, None)

    first, second = [0, 0, 0, 1, 1], [0, 1, 0, 1, 0]
    apart, half = (draw([0, 0, 0, view, 1], [first, second]) for view in (1, 0))
    estimate = point_estimate([[apart] * 3 + [half] * 2 + [draw([0] * 5, [first])] * 2])
    assert estimate.views.tolist() == [0, 0, 0, 1, 1]
    assert estimate.clusters.T.tolist() == [first, second]
