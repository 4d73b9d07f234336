"""same=, different= and labels=, as the user meets them."""

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.partitions.distances import adjusted_rand_index

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

SHORT = {"chains": 2, "warmup": 15, "draws": 20, "seed": 0}
GROUPS = np.arange(120) % 3


@pytest.fixture(scope="module")
def table():
    cells = 7 * np.eye(3, 4)[GROUPS] + np.random.default_rng(0).normal(size=(120, 4))
    return pd.DataFrame(cells, [f"r{row}" for row in range(120)], list("abcd"))


def test_demands_against_the_data_hold_in_every_draw_and_segmentation(table, tmp_path):
    model = pb.Multiview(same=[["r0", "r1"], ["r1", "r4"]], different=[["r2", "r5", "r8"], ["r3", "r6"]])
    first = pb.fit(table, model, **SHORT)
    first.save(tmp_path / "fit")
    longer = first.add_rows(table[:5].set_axis(list("vwxyz")), warmup=5, draws=10, seed=0)
    for fit in (first, pb.load(tmp_path / "fit").resume(draws=5), longer):
        count = len(fit.segments().names)
        segments = [fit.segments(k).labels.to_numpy()[None, None] for k in (None, count + 1, count + 3)]
        for z in (*map(fit.draws.clusters, "abcd"), *segments):
            assert ((z[..., 0] == z[..., 1]) & (z[..., 0] == z[..., 4])).all()
            assert all((z[..., a] != z[..., b]).all() for a, b in [(2, 5), (2, 8), (5, 8), (3, 6)])
    assert adjusted_rand_index(first.segments().labels[9:], GROUPS[9:]) > 0.95
    assert np.isfinite(first.logpdf(table)).all()
    with pytest.raises(ValueError, match="keep apart more rows than 2 segments"):
        first.segments(2)


def test_a_large_group_holds_against_the_data():
    cells = 9 * np.eye(3).repeat(4, axis=1)[np.arange(300) % 3] + np.random.default_rng(0).normal(
        size=(300, 12)
    )
    z = pb.fit(cells, pb.Multiview(same=[range(150)], factors=0), **SHORT).draws.clusters(0)
    assert (z[..., :150] == z[..., :1]).all()


def test_many_pairs_part_groups_that_have_no_gap():
    rng, side = np.random.default_rng(0), np.arange(150) % 2
    cells = rng.normal(size=(150, 2)) + np.outer(side, [2.3, 0])
    pairs = rng.integers(150, size=(130, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    alike = side[pairs[:, 0]] == side[pairs[:, 1]]
    labels = (
        pb.fit(cells, pb.Multiview(same=pairs[alike], different=pairs[~alike]), **SHORT).segments().labels
    )
    assert adjusted_rand_index(labels, side) > 0.7
    assert np.array_equal(labels.to_numpy()[pairs[:, 0]] == labels.to_numpy()[pairs[:, 1]], alike)


@pytest.mark.parametrize("as_column", [False, True])
def test_labels_name_their_segments_and_join_those_of_one_class(table, as_column):
    known = pd.Series({"r0": "cat", "r3": "cat", "r1": "dog"})
    data, labels = (table.assign(kind=known), "kind") if as_column else (table, known)
    segments = pb.fit(data, pb.Multiview(labels=labels), **SHORT).segments()
    assert [segments.names[k] for k in segments.labels[:2]] == ["cat", "dog"]
    assert segments.names[segments.labels["r2"]].startswith("Segment")
    assert segments.assign(table[6:8])["name"].tolist() == ["cat", "dog"]
    joined = pb.fit(table, pb.Multiview(labels={"r0": 1, "r1": 1, "r2": 2}), **SHORT).segments()
    assert joined.names == ["1", "2"] and joined.labels.tolist() == (GROUPS == 2).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"same": [["r0", "r1"], ["r1", "r2"]], "different": [["r0", "r2"]]},
            "'r0' and 'r2' are listed in different",
        ),
        ({"same": [["r0", "r1"]], "labels": {"r0": 1, "r1": 2}}, "have different labels="),
        ({"different": [["r0", "r1"]], "labels": {"r0": 1, "r1": 1}}, "one of the labels="),
        ({"different": [["r0", "r0"]]}, "'r0' and 'r0'"),
        ({"same": [["r0", "nobody"]]}, "same= names a row 'nobody'"),
        ({"labels": {0: "cat"}}, "labels of its index, such as 'r0'"),
        ({"labels": "kind"}, "labels= names a column 'kind'"),
        ({"labels": ["cat", None]}, "pd.Series"),
        ({"labels": {"r0": None}}, "no row a label"),
        ({"same": ["r0", "r1"]}, "must list groups of rows"),
        ({"same": [["r0"]]}, "fewer than two"),
        ({"same": [["r0", "r1"]], "views": [["a"], ["b"]]}, "all columns share a view"),
        ({"different": [["r0", "r1", "r2"]], "rows": pb.FiniteDirichlet(2, 1.0)}, "Allow more clusters"),
    ],
)
def test_a_demand_that_cannot_hold_is_named(table, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pb.fit(table, pb.Multiview(**options), **SHORT)


def test_one_class_names_its_segment(table):
    segments = pb.fit(table, pb.Multiview(labels={"r0": "fraud", "r3": "fraud"}), **SHORT).segments()
    assert (np.array(segments.names)[segments.labels] == "fraud").tolist() == (GROUPS == 0).tolist()


def test_added_rows_join_chosen_segments_by_their_class_and_their_own_site(table):
    rows = table.assign(site=np.repeat(["north", "south", "new"], 40), known=None)
    rows.loc[rows["site"] == "new", ["a", "b"]] -= 9
    rows.loc[["r0", "r1", "r118"], "known"] = "A", "B", "A"
    fit = pb.fit(rows[:80], pb.Multiview(adjust_for=["site"], labels="known"), **SHORT).with_segments(3)
    segments = fit.add_rows(rows[80:], warmup=15, draws=20, seed=0).segments()
    assert segments.names[segments.labels["r118"]] == "A"
    assert adjusted_rand_index(segments.labels[:118], GROUPS[:118]) == 1


def test_new_sources_must_have_the_fitted_widths(table):
    first, rest = np.split(table.to_numpy(), [1], axis=1)
    segments = pb.fit([first, rest], pb.Multiview(views=1), **SHORT).segments()
    assert segments.assign([None, rest])["segment"].tolist() == segments.labels.tolist()
    with pytest.raises(pb.DataError, match=r"have \[3, 1\] columns, and the fitted ones had \[1, 3\]"):
        segments.assign([rest, first])


def test_classes_that_overlap_each_get_their_rows():
    rng = np.random.default_rng(0)
    classes = np.arange(400) % 3
    cells = rng.normal(size=(400, 6)) + 2.5 / np.sqrt(2) * np.eye(6)[classes]
    model = pb.Multiview(labels={row: "abc"[row % 3] for row in range(15)})
    segments = pb.fit(cells, model, chains=2, warmup=50, draws=100, seed=0).segments()
    assert np.mean(np.array(segments.names)[segments.labels] == np.array(list("abc"))[classes]) > 0.7
