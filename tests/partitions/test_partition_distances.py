import numpy as np
import pytest
from sklearn import metrics

from paintbox.partitions.distances import (
    adjusted_rand_index,
    normalised_mutual_information,
    variation_of_information,
    variations_of_information,
)
from paintbox.partitions.labels import by_size, canonical, evenly_spaced


def test_labels_are_numbered_by_appearance_or_size():
    assert canonical([1, "1", (1, 2), 1]).tolist() == [0, 1, 2, 0]
    assert canonical(np.array([9, -3, 9], dtype=np.int8)).dtype == np.int64
    assert by_size([5, 7, 8, 8]).tolist() == [1, 2, 0, 0]
    assert evenly_spaced(3, 10).tolist() == [0, 1, 2]
    assert evenly_spaced(9, 3).tolist() == [1, 4, 7]


@pytest.mark.parametrize("labels", [[0, None], [0.0, np.nan], [[0, 1], [1, 0]], np.zeros((2, 2)), 3])
def test_bad_labels_are_refused(labels):
    with pytest.raises(ValueError, match="label"):
        canonical(labels)


def test_distances_match_scikit_learn():
    rng = np.random.default_rng(0)
    information = metrics.mutual_info_score
    for items in [1, 2, 3, 5, 40, 200_000]:
        for blocks in [(1, 1), (1, 3), (2, 2), (4, 50)]:
            a, b = (rng.integers(k, size=items) for k in blocks)
            expected = information(a, a) + information(b, b) - 2 * information(a, b)
            assert variation_of_information(a, b) == pytest.approx(expected, abs=1e-10)
            assert variations_of_information([a, b], b) == pytest.approx([expected, 0], abs=1e-10)
            assert adjusted_rand_index(a, b) == pytest.approx(metrics.adjusted_rand_score(a, b))
            expected = metrics.normalized_mutual_info_score(a, b, average_method="geometric")
            assert normalised_mutual_information(a, b) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("distance", [variation_of_information, adjusted_rand_index])
def test_partitions_of_different_items_are_refused(distance):
    with pytest.raises(ValueError, match="2 and 3 labels"):
        distance([0, 1], [0, 1, 2])
