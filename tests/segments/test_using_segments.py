"""The analyst's job: choose, name, explain, compare and apply segments."""

import pickle

import numpy as np
import pandas as pd
import pytest
from handmade import make_fit
from scipy import stats

import paintbox as pb
from paintbox.segments import comparing, statistics
from paintbox.tables import encode_table

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

SHORT = {"chains": 2, "warmup": 20, "draws": 20, "seed": 0, "progress": False}
NAMES = ["low", "<b>mid</b>", "high"]


def customers(rows, seed):
    rng = np.random.default_rng(seed)
    group = rng.permutation(np.repeat([0, 1, 2], [rows // 2, rows // 3, rows - rows // 2 - rows // 3]))
    table = pd.DataFrame(
        {
            "x": 10.0 * group + rng.normal(size=rows),
            "y": 10.0 * (group == 1) + rng.normal(size=rows),
            "plan": np.array(["basic", "plus", "pro"])[np.where(rng.random(rows) < 0.9, group, 0)],
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(300 * group + rng.integers(90, size=rows), "D"),
            "noise": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "spent": 5.0 * group + rng.normal(size=rows),
            "weight": rng.integers(1, 4, rows),
        },
        index=[f"c{seed}-{number}" for number in range(rows)],
    )
    return table, group


TABLE, GROUP = customers(120, 0)
NEW, NEW_GROUP = customers(60, 1)


@pytest.fixture(scope="module", params=[pb.Multiview, pb.CrossCat])
def fit(request):
    return pb.fit(TABLE, request.param(ignore=["spent", "weight"]), **SHORT)


@pytest.fixture(scope="module")
def sure():
    """Segments that are the planted groups, with no doubt."""
    return make_fit(TABLE.drop(columns=["spent", "weight"]), [[([0] * 5, [GROUP])] * 2] * 2)


def test_ignored_columns_stay_in_the_table_and_change_no_draw(fit, recwarn):
    model = type(fit.model)
    without = pb.fit(TABLE.drop(columns=["spent", "weight"]), model(), **SHORT)
    np.testing.assert_array_equal(fit.draws.traces["log_joint"], without.draws.traces["log_joint"])
    assert fit.table.equals(TABLE) and fit.set_aside == {"spent": "ignored", "weight": "ignored"}
    assert fit.add_rows(NEW, draws=2, warmup=1, seed=0).set_aside == fit.set_aside
    assert not [one for one in recwarn if one.category is pb.DataWarning]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"ignore": ["spend"]}, pb.DataError, "ignore= names a column 'spend'.*Did you mean 'spent'"),
        ({"ignore": "spent"}, TypeError, "must be a list"),
        ({"ignore": ["x"], "types": {"x": "real"}}, ValueError, "both ignore= and types="),
        ({"ignore": ["x"], "together": [["x", "y"]]}, ValueError, "'x'"),
    ],
)
def test_a_wrong_ignore_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        pb.fit(TABLE, pb.Multiview(**options), **SHORT)


def test_the_table_of_segmentations_recommends_the_planted_number(fit):
    table = fit.segmentations(5)
    assert (
        table.index[table["recommended"]].tolist() == [3]
        and table["gaps"].tolist() == [True] * 3 + [False] * 2
    )
    assert table["separation"][3] > 5 > table["separation"][4] and table["stability"][3] == 1
    assert table["smallest_share"].tolist() == [fit.segments(k).shares["share"].min() for k in table.index]
    widths = [bar.get_width() for bar in pb.plots.segmentations(fit, 5).patches[3:6]]
    assert sorted(widths) == pytest.approx([1 / 6, 1 / 3, 1 / 2])


def test_segments_that_only_one_chain_has_are_not_recommended():
    fit = make_fit(
        TABLE[["x", "y"]], [[([0, 0], [labels])] * 2 for labels in (GROUP, GROUP, np.minimum(GROUP, 1))]
    )
    table = fit.segmentations(3)
    assert table["gaps"].all() and table["recommended"].sum() == 1
    assert table["stability"][table["recommended"]].item() >= 0.9


def test_chosen_segments_survive_saving_resuming_and_new_rows(fit, tmp_path):
    named = fit.with_segments(4, names=[*NAMES, "slice"])
    labels = fit.segments(4).labels
    assert fit.segments().names == ["Segment 0", "Segment 1", "Segment 2"]
    named.save(tmp_path / "fit.paintbox")
    resumed = pb.load(tmp_path / "fit.paintbox").resume(draws=5, checkpoint=tmp_path / "run.paintbox")
    for later in (resumed, pb.load(tmp_path / "run.paintbox"), pickle.loads(pickle.dumps(named))):
        assert later.segments().labels.equals(labels) and later.segments().names == [*NAMES, "slice"]
    assert "4 segments, as chosen" in repr(resumed) and "slices of one group" in str(resumed.summary())
    assert "<b>mid" not in resumed.summary()._repr_html_() and len(resumed.segments(2).shares) == 2

    # So many new rows join the smallest segment that it becomes the largest, and it keeps its number.
    crowd = pd.concat([NEW[NEW_GROUP == 2]] * 8).reset_index(drop=True).rename(index=str)
    longer = fit.with_segments(names=NAMES).add_rows(crowd, draws=5, warmup=5, seed=0).segments()
    assert longer.labels.tolist() == [*GROUP, *[2] * 80] and longer.shares["name"].tolist() == NAMES


@pytest.mark.parametrize(
    ("names", "message"),
    [(["a", "b"], "has 2 for 3 segments"), (["a", "a", "b"], "'a' twice"), ("abc", "list of texts")],
)
def test_wrong_names_are_refused(sure, names, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sure.with_segments(names=names)


def test_a_profile_has_the_textbook_values_and_intervals(sure):
    profile = sure.segments().profile().query("segment == 1").set_index(["column", "statistic"])
    own, ends = TABLE[GROUP == 1], ["lower", "upper"]
    assert profile.loc["x", "mean"]["overall"] == pytest.approx(TABLE["x"].mean())
    assert profile.loc["x", "mean"][ends].tolist() == pytest.approx(
        stats.ttest_1samp(own["x"], 0).confidence_interval()
    )
    assert profile.loc["x", "median"]["value"] == np.quantile(own["x"], 0.5, method="inverted_cdf")
    assert profile.loc["noise", "missing"]["value"] == pytest.approx(own["noise"].isna().mean())
    assert abs(profile.loc["joined", "mean"]["value"] - own["joined"].mean()) <= pd.Timedelta("1D")
    plus = profile.query("level == 'plus'").iloc[0]
    expected = stats.binomtest(int((own["plan"] == "plus").sum()), len(own)).proportion_ci(method="wilson")
    assert plus[ends].tolist() == pytest.approx(expected)


def test_a_quantiles_interval_covers_at_its_level():
    samples = np.random.default_rng(0).exponential(size=(400, 150))
    found = [statistics.quantiles(sample, np.ones((150, 1)), [0.75], 0.9)[0] for sample in samples]
    assert 0.86 < np.mean([one.lower[0] <= np.log(4) <= one.upper[0] for one in found]) < 0.95


def test_whole_weights_give_the_values_of_repeated_rows(sure):
    segments, repeated = sure.segments(weights=TABLE["weight"]), np.repeat(np.arange(120), TABLE["weight"])
    rows, groups = TABLE.iloc[repeated], GROUP[repeated]
    np.testing.assert_allclose(segments.shares["share"], np.bincount(groups) / len(groups))
    means = segments.profile().query("column == 'y' and statistic == 'mean'")["value"].astype(float)
    np.testing.assert_allclose(means, rows["y"].groupby(groups).mean())
    np.testing.assert_allclose(segments.compare(TABLE["spent"])["mean"], rows["spent"].groupby(groups).mean())
    assert segments.labels.equals(sure.segments().labels)


def test_importance_and_typical_rows(sure):
    importance = sure.segments().importance()
    assert importance.index[-1] == "noise" and importance["noise"] < 0.05 and importance["x"] > 0.6
    typical = sure.segments().typical(4)
    assert (
        typical.notna().all(axis=None)
        and typical.index.get_level_values("segment").tolist() == [0] * 4 + [1] * 4 + [2] * 4
    )
    offsets = (TABLE[["x", "y"]] - TABLE[["x", "y"]].groupby(GROUP).transform("mean")).abs()
    assert offsets.loc[typical.index.get_level_values(1)].mean(axis=None) < 0.7 * offsets.mean(axis=None)


@pytest.mark.parametrize("binary", [False, True])
def test_compare_is_unbiased_and_covers_where_grouping_by_labels_is_not(binary):
    rng, rows, truth, found, naive = np.random.default_rng(0), 500, np.array([0.2, 0.7]), [], []
    table = encode_table(pd.DataFrame({"x": rng.normal(size=rows)}))
    for _ in range(300):
        group = (rng.random(rows) < 0.5).astype(int)
        second = stats.logistic.cdf(
            1.6 * (1.6 * (group - 0.5) + rng.normal(size=rows))
        )  # the exact posterior
        outcome = rng.random(rows) < truth[group] if binary else truth[group] + 0.3 * rng.normal(size=rows)
        found.append(
            comparing.compare(table, outcome, np.column_stack([1 - second, second]), np.ones(rows), 0.95)
        )
        naive.append(pd.Series(outcome).groupby(second > 0.5).mean())
    means, lower, upper = np.transpose(found, (2, 0, 1))
    assert np.abs(means.mean(axis=0) - truth).max() < 0.01
    assert np.abs(np.mean(naive, axis=0) - truth).min() > 0.08
    assert 0.92 < np.mean((lower <= truth) & (truth <= upper)) < 0.98


def test_compare_takes_names_series_in_any_order_and_labels(fit):
    segments = fit.segments()
    by_name = segments.compare("spent")
    np.testing.assert_allclose(by_name["mean"], TABLE["spent"].groupby(GROUP).mean(), atol=0.01)
    assert segments.compare(TABLE["spent"][::-1]).equals(by_name)
    large = pd.Series(np.where(TABLE["spent"] > 5, "large", "small"), TABLE.index)
    expected = pd.crosstab(GROUP, large, normalize="index")
    np.testing.assert_allclose(
        segments.compare(large)["share"].unstack()[expected.columns], expected, atol=0.01
    )
    assert segments.compare(TABLE["spent"].where(GROUP < 2))["mean"].isna().tolist() == [False, False, True]
    with pytest.warns(pb.DataWarning, match=r"'x' took part in the fit.*ignore=\['x'\]"):
        segments.compare("x")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda fit: fit.segments().compare("nois"),
            "no column 'nois' for the outcome. Did you mean 'noise'",
        ),
        (
            lambda fit: fit.segments().compare(pd.Series(GROUP)),
            "lacks 120 of the table's 120 rows, such as 'c0-0'",
        ),
        (lambda fit: fit.segments().compare(GROUP[:5]), "one value for each of the 120 rows"),
        (lambda fit: fit.segments().compare(TABLE.index.to_series()), "has 120 levels"),
        (lambda fit: fit.segments(weights=-TABLE["weight"]), "weight of row 'c0-0' is -"),
        (lambda fit: fit.segments(weights=0 * TABLE["weight"]), "Every weight is zero"),
        (lambda fit: fit.segments(weights="plan"), "must be numbers"),
    ],
)
def test_wrong_outcomes_and_weights_are_refused(sure, call, message):
    with pytest.raises(pb.DataError, match=message):
        call(sure)


def test_new_rows_are_assigned_to_their_groups_whatever_comes_with_them(fit):
    segments = fit.with_segments(names=NAMES).segments()
    found = segments.assign(NEW.assign(note="extra"))
    assert found["segment"].tolist() == NEW_GROUP.tolist() and found.index.equals(NEW.index)
    assert found["name"].tolist() == [NAMES[k] for k in NEW_GROUP] and found["outlier"].mean() < 0.05
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(segments)).assign(NEW.iloc[7:9]), found.iloc[7:9])
    assert segments.assign(NEW.iloc[:0]).empty
    assert segments.assign(NEW.iloc[:1].assign(x=-60.0, y=90.0))["outlier"].item()


def test_rows_that_lack_columns_get_a_notice_and_honest_probabilities(fit):
    with pytest.warns(pb.DataWarning, match="The rows lack 'x'.*Did you mean 'plans'"):
        found = fit.segments().assign({"y": [0.0, 10.0], "plans": ["pro", "pro"]})
    # Both the first and the last segment have a y near 0, and the first has three times the rows.
    assert found["segment"].tolist() == [0, 1] and found["probability"].tolist() == pytest.approx(
        [0.75, 1], abs=0.1
    )
    with pytest.raises(pb.DataError, match="none of the modelled columns"):
        fit.segments().assign({"spent": 1.0})
