"""Definition 1, as a value."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import paintbox as pb
from paintbox import FeaturePartition

SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=5)
LABELS = arrays(np.int64, SHAPES, elements=st.integers(0, 3))


def together(labels):
    return labels[:, None, :] == labels[None, :, :]


def test_figure_2_of_the_poster():
    blocks = [
        {(0, 0), (3, 0)},
        {(1, 0)},
        {(2, 0)},
        {(0, 1), (1, 1)},
        {(2, 1), (3, 1)},
        {(0, 2), (1, 2), (2, 2), (3, 2)},
    ]
    f = FeaturePartition.from_blocks(reversed(blocks))
    assert f.labels.tolist() == [[0, 0, 0], [1, 0, 0], [2, 1, 0], [0, 1, 0]]
    assert f.counts == ((2, 1, 1), (2, 2), (4,))
    assert list(f.blocks) == blocks


@given(LABELS)
def test_only_the_blocks_matter(labels):
    f = FeaturePartition(labels)
    assert (together(f.labels) == together(labels)).all()
    same = [
        FeaturePartition(7 - labels),
        FeaturePartition(labels.astype(str).tolist()),
        FeaturePartition(pd.DataFrame(labels)),
        FeaturePartition.from_blocks(f.blocks),
        pickle.loads(pickle.dumps(f)),
    ]
    assert {f, *same} == {f}


@given(arrays(np.int64, SHAPES, elements=st.integers(0, 1)))
def test_a_binary_matrix_comes_back_and_differs_from_its_complement(matrix):
    f = FeaturePartition.from_binary(matrix)
    assert (f.to_binary() == matrix).all()
    assert f == FeaturePartition.from_binary(matrix.astype(bool)) == FeaturePartition(f) == eval(repr(f))
    complement = FeaturePartition.from_binary(1 - matrix)
    assert f != complement
    assert f.blocks == complement.blocks


@given(LABELS, st.data())
def test_restriction_and_permutation_follow_the_cells(labels, data):
    rows, columns = (data.draw(st.permutations(range(count))) for count in labels.shape)
    f = FeaturePartition(labels, off=0)
    moved = f.permute(items=rows, features=columns)
    assert moved == FeaturePartition(labels[rows][:, columns], off=0)
    assert moved.permute(items=np.argsort(rows), features=np.argsort(columns)) == f
    assert f.restrict(items=rows[1:], features=columns[1:]) == FeaturePartition(
        labels[rows[1:]][:, columns[1:]], off=0
    )


@pytest.mark.parametrize(("items", "features", "count"), [(1, 3, 1), (3, 3, 125), (4, 2, 225), (7, 1, 877)])
def test_enumeration_gives_each_once(items, features, count):
    found = list(FeaturePartition.enumerate(items, features=features))
    assert len(found) == len(set(found)) == count
    assert {f.shape for f in found} == {(items, features)}


def test_enumeration_is_lazy():
    assert next(FeaturePartition.enumerate(50, features=2)).counts == ((50,), (50,))


def test_it_cannot_be_changed():
    source = np.array([[0], [1]])
    f = FeaturePartition(source)
    source[1] = 0
    assert f.counts == ((1, 1),)
    with pytest.raises(ValueError, match="read-only"):
        f.labels[0] = 1
    with pytest.raises(AttributeError):
        f.labels = source


def test_labels_that_look_alike_stay_apart():
    assert FeaturePartition([[1], ["1"]]).counts == ((1, 1),)
    assert FeaturePartition(pd.DataFrame({"a": [2**60, 2**60 + 1], "b": [0.5, 0.5]})).counts == ((1, 1), (2,))


def test_no_features_is_a_value_too():
    f = FeaturePartition.from_binary(np.zeros((3, 0)))
    assert (f.shape, f.counts, f.blocks, f.to_binary().shape) == ((3, 0), (), (), (3, 0))
    assert f != FeaturePartition(np.zeros((2, 0)))
    assert "3 items x 0 features" in repr(f)


def test_displays_are_bounded_and_show_off_blocks():
    large = FeaturePartition(np.arange(100_000).reshape(1000, 100) % 7)
    assert len(repr(large)) < 120
    assert large._repr_html_().count("<td") == 20 * 24
    assert "1,000 items x 100 features; showing the first 20 items" in large._repr_html_()
    assert FeaturePartition.from_binary([[0, 1], [0, 0]])._repr_html_().count(">off<") == 3


F = FeaturePartition([[0, 0], [1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FeaturePartition([0, 0, 1]), r"shape \(items, features\)"),
        (lambda: FeaturePartition([[0, 0], [1]]), "same length"),
        (lambda: FeaturePartition([[0, 0], [1, None]]), "feature 1: The label of item 1 is missing"),
        (lambda: FeaturePartition([[0, 0]], off=[0]), "each of 2 features"),
        (lambda: FeaturePartition.from_blocks([[(0, 0), (1, 0)], [(1, 0)]]), "Blocks 0 and 1 overlap"),
        (lambda: FeaturePartition.from_blocks([[(0, 0), (0, 1)]]), "spans features 0 and 1"),
        (lambda: FeaturePartition.from_blocks([[(0, 0)], []]), "Block 1 is empty"),
        (lambda: FeaturePartition.from_blocks([[(1, 1), (10**12, 1)]]), "item 0 in feature 0"),
        (lambda: FeaturePartition.from_blocks([[0, 1]]), "pairs"),
        (lambda: FeaturePartition.from_binary([[0, 1], [2, 1]]), "Item 1 has 2 in feature 0"),
        (lambda: FeaturePartition.from_binary([[np.nan]]), "not 0 or 1"),
        (lambda: F.restrict(items=[3]), "items lists 3, but there are 3"),
        (lambda: F.restrict(items=2), r"range\(2\)"),
        (lambda: F.restrict(items=[True, False, True]), "mask"),
        (lambda: F.permute(items=[0, 0, 1]), "0 more than once"),
        (lambda: F.permute(features=[1]), "features lists 1 of 2"),
        (lambda: FeaturePartition.enumerate(0), "items must be at least 1"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
def test_a_fit_gives_its_estimate_and_draws_as_feature_partitions():
    fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, chains=2, draws=6, seed=0)
    assert fit.feature_partition() == FeaturePartition(fit.clusters)
    draws = fit.draws
    everything = list(draws.feature_partitions())
    assert everything == [draws.feature_partition(chain, draw) for chain, draw in np.ndindex(2, 6)]
    for (chain, draw), f in zip(np.ndindex(2, 6), everything, strict=True):
        views = draws.views[chain, draw]
        assert f.shape == (40, views.max() + 1)
        for column, view in zip(draws.columns, views, strict=True):
            assert (f.labels[:, view] == draws.clusters(column)[chain, draw]).all()
    assert draws.feature_partition(-1, -1) == everything[-1]
    with pytest.raises(IndexError, match="no draw 6"):
        draws.feature_partition(0, 6)
