"""The built-in table, and the generator of planted ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from paintbox.datasets import penguins, planted


def test_penguins_are_the_published_table():
    table = penguins()
    assert table.shape == (344, 8)
    assert table["species"].value_counts().to_dict() == {"Adelie": 152, "Gentoo": 124, "Chinstrap": 68}
    assert table.isna().sum().tolist() == [0, 0, 2, 2, 2, 2, 11, 0]


def test_changing_the_penguins_does_not_change_the_next_copy():
    table = penguins()
    table.loc[0, "year"] = 0
    assert penguins().loc[0, "year"] == 2007


def test_the_truth_labels_the_table():
    truth = planted(31, 7, views=3, clusters=[1, 2, 5], seed=0)
    assert truth.table.shape == (31, 7)
    assert truth.views.index.equals(truth.table.columns)
    assert truth.clusters.index.equals(truth.table.index)
    assert truth.views.tolist() == [0, 0, 0, 1, 1, 2, 2]
    assert sorted(truth.clusters[2].value_counts()) == [6, 6, 6, 6, 7]
    assert repr(truth) == "<Simulation: 31 rows x 7 columns, clusters per view [1, 2, 5]>"


def test_the_seed_decides_the_table():
    pd.testing.assert_frame_equal(planted(seed=1).table, planted(seed=np.random.default_rng(1)).table)
    assert not planted(seed=1).table.equals(planted(seed=2).table)


@pytest.mark.parametrize("separation", [0.0, 4.0])
def test_a_column_depends_on_its_own_view_alone(separation):
    truth = planted(separation=separation, seed=0)
    for name, column in truth.table.items():
        values = column.cat.codes if name.startswith("category") else column
        for view, labels in truth.clusters.items():
            p = stats.kruskal(*[group for _, group in values.groupby(labels)]).pvalue
            assert (p < 1e-4) == (separation > 0 and view == truth.views[name]), (name, view)


def test_cells_follow_the_documented_distributions():
    size = 10_000
    truth = planted(3 * size, 4, views=1, clusters=3, separation=2.0, seed=0)
    table, labels = truth.table, truth.clusters[0]
    usual = np.exp(2) / (np.exp(2) + 2)
    shares = pd.crosstab(labels, table["category_1"], normalize="index").max(axis=1)
    for found, expected, variance in [
        (table["real_0"].groupby(labels).mean(), [-2, 0, 2], 1),
        (table["real_0"].groupby(labels).var(), 1, 2),
        ((4 * np.log(table["positive_2"])).groupby(labels).mean(), [-2, 0, 2], 1),
        (table["count_3"].groupby(labels).mean(), [4, 9, 16], np.array([4, 9, 16])),
        (shares, usual, usual * (1 - usual)),
    ]:
        assert np.all(np.abs(np.sort(found) - expected) < 4 * np.sqrt(variance / size))


def test_missing_cells_hide_part_of_the_same_table():
    whole, holed = planted(seed=0).table, planted(missing=0.2, seed=0).table
    assert not whole.isna().any(axis=None)
    assert stats.binomtest(int(holed.isna().sum().sum()), holed.size, 0.2).pvalue > 1e-3
    assert ((holed == whole) | holed.isna()).all(axis=None)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"rows": 0}, ValueError, "rows must be at least 1"),
        ({"columns": 2}, ValueError, "views must be at most"),
        ({"rows": 3}, ValueError, "clusters must be at most"),
        ({"clusters": [2, 3]}, ValueError, "each of the 3 views"),
        ({"clusters": 2.5}, TypeError, "clusters must be a whole number"),
        ({"types": "reel"}, ValueError, "Did you mean 'real'"),
        ({"types": []}, ValueError, "at least one family"),
        ({"types": {"a": "real"}}, TypeError, "types must be"),
        ({"missing": 1}, ValueError, r"missing must lie in \[0, 1\)"),
        ({"missing": "some"}, TypeError, "missing must be a number"),
        ({"separation": np.nan}, ValueError, "separation must lie"),
        ({"separation": 1e4}, ValueError, "Lower separation"),
    ],
)
def test_a_bad_option_is_named(options, error, message):
    with pytest.raises(error, match=message):
        planted(**options)
