"""A fit's pictures show what the fit holds, keep users' text, and stay legible on large tables."""

import re
from itertools import combinations
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from handmade import make_fit
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from pictured import AWKWARD, HALVES, SAVED, THIRDS, awkward_fit, large_fit

import paintbox as pb

ONE_PANEL = [pb.plots.table, pb.plots.dependence, pb.plots.profiles, pb.plots.coclustering, pb.plots.crossing]


@pytest.fixture(scope="module")
def fit():
    return awkward_fit()


def texts(artists):
    return [artist.get_text() for artist in artists]


def key(ax):
    (box,) = ax.artists
    swatches = [swatch.get_facecolor() for swatch in box.offsetbox.findobj(Rectangle)]
    return dict(zip(texts(box.offsetbox.findobj(Text))[1:], swatches, strict=True))


def test_each_view_of_the_table_is_sorted_by_its_own_clusters(fit):
    ax = pb.plots.table(fit)
    first, second, _ = (image.get_array() for image in ax.images)
    assert texts(ax.get_xticklabels())[0] == "=1+1"
    assert len(np.unique(first[:40, 0], axis=0)) == len(np.unique(first[40:, 0], axis=0)) == 1
    assert key(ax) == {"<img src=x>": tuple(first[0, 0]), r"\$a\$": tuple(first[-1, 0])}
    assert (first[:, 2] == 1).all(axis=1).sum() == 6  # the missing cells
    darkness = -second[:, :, :3].sum(axis=2)
    for column in darkness.T:
        means = [part.mean() for part in np.split(column, [30, 50])]
        assert abs(means[0] - means[2]) > 1 and min(means) < means[1] < max(means)


def test_dependence_is_labelled_in_its_own_order(fit):
    ax = pb.plots.dependence(fit)
    shown = pd.DataFrame(ax.images[0].get_array(), texts(ax.get_yticklabels()), texts(ax.get_xticklabels()))
    assert shown.loc["_hidden", r"\$x\$"] == 0.75
    assert shown.loc["_hidden", "=1+1"] == 0


def test_coclustering_shows_the_doubtful_row_last_in_its_cluster(fit):
    shares = pb.plots.coclustering(fit).images[0].get_array()
    assert shares[39, [0, 39, 59]].tolist() == [0.75, 1, 0.25]
    assert shares[0, [1, 59]].tolist() == [1, 0]


def test_profiles_give_medians_and_levels_in_the_users_terms(fit):
    ax = pb.plots.profiles(fit, 0, columns=[AWKWARD[0], "=1+1"])
    typical = texts(ax.texts)[::2]
    medians = fit.table[AWKWARD[0]].groupby(HALVES).quantile(0.5, interpolation="higher")
    assert [float(text) for text in typical[:2]] == pytest.approx(medians.tolist(), rel=0.005)
    assert typical[3:] == ["<img src=x> 100%", r"\$a\$ 100%", "<img src=x> 67%"]
    assert texts(ax.get_yticklabels())[-1] == "all rows"
    first, second = (bar.get_facecolor() for bar in ax.patches[-2:])
    assert [bar.get_facecolor() for bar in ax.patches[:4] if bar.get_width()] == [first, second]
    assert key(ax) == {"<img src=x>": first, r"\$a\$": second} and first != second


def test_crossing_counts_rows(fit):
    counts = [int(text) for text in texts(pb.plots.crossing(fit).texts)]
    assert counts == pd.crosstab(HALVES, THIRDS).to_numpy().ravel().tolist()
    assert pb.plots.crossing(fit, second=0).get_ylabel() == "cluster in view 1"


def test_traces_draw_each_chain(fit):
    ax = pb.plots.traces(fit).axes[0]
    assert np.array_equal([line.get_ydata() for line in ax.lines], fit.draws.traces["log_joint"])


def test_replicates_follow_their_rows_clusters(fit):
    copies = fit.replicate(AWKWARD[0], draws=50, seed=0)
    assert copies.shape == (60, 50)
    assert ((copies.median(axis=1) > 55) == HALVES).all()
    assert copies.equals(fit.replicate(AWKWARD[0], draws=50, seed=0))
    assert (fit.replicate("=1+1", seed=0)[0] == fit.table["=1+1"]).mean() > 0.85


def test_the_column_that_the_model_has_wrong_is_shown_first():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 3)), columns=["a", "two humps", "c"])
    frame["two humps"] += rng.choice([-6, 6], 400)
    lumped = make_fit(frame, [[([0, 0, 0], [np.zeros(400)])]], types=dict.fromkeys(frame, "real"))
    worst, *others = pb.plots.predictive_checks(lumped, seed=0).axes

    def covered(ax):
        ends = np.array(ax.collections[0].get_segments())[:, :, 1]
        heights = np.array([bar.get_height() for bar in ax.patches])
        assert heights.sum() == 400
        return np.mean((ends[:, 0] <= heights) & (heights <= ends[:, 1]))

    assert worst.get_title("left") == "two humps"
    assert covered(worst) < 0.4
    assert min(map(covered, others)) > 0.7


def test_changing_the_table_leaves_the_fit_alone(fit):
    table = fit.table
    table.iloc[0, 0] = -1.0
    assert fit.table.iloc[0, 0] > 0


@pytest.mark.parametrize("draw", ONE_PANEL)
def test_a_picture_uses_the_axes_given_and_keeps_their_size(fit, draw):
    ax = Figure(figsize=(3, 2)).add_subplot()
    assert draw(fit, ax=ax) is ax
    assert ax.figure.get_size_inches().tolist() == [3, 2]
    assert plt.get_fignums() == []


def test_pictures_of_a_large_table_have_no_labels_that_overlap():
    large = large_fit(3000, 200, views=10, clusters=40)
    for draw in ONE_PANEL:
        ax = draw(large)
        ax.figure.draw_without_rendering()
        for labels in (ax.get_xticklabels(), ax.get_yticklabels(), ax.texts):
            boxes = [label.get_window_extent().padded(-1) for label in labels if label.get_text()]
            assert not any(one.overlaps(other) for one, other in combinations(boxes, 2)), draw.__name__
        assert ax.get_position().height > 0.45


def test_dates_durations_and_flags_keep_their_units():
    frame = pd.DataFrame(
        {
            "day": pd.date_range("2020-01-01", periods=60, tz="Asia/Tokyo"),
            "wait": pd.to_timedelta(np.arange(60), unit="min"),
            "flag": pd.array([True] * 39 + [None] + [False] * 20),
            ("pair", 1): 1e9 + np.arange(60) / 4,
        }
    )
    types = dict.fromkeys(frame, "real") | {"flag": "category"}
    timed = make_fit(frame, [[([0] * 4, [HALVES])]], types=types)
    typical = texts(pb.plots.profiles(timed, columns=frame.columns).texts)[::6]
    assert typical == ["2020-01-21", "0:20:00", "True 100%", "1,000,000,005"]
    assert len(pb.plots.predictive_checks(timed, seed=0).axes) == 4


def test_an_angle_is_typical_across_north():
    frame = pd.DataFrame({"bearing": np.r_[np.linspace(-20, 20, 41) % 360, np.linspace(80, 100, 19)]})
    windy = make_fit(frame, [[([0], [np.repeat([0, 1], [41, 19])])]], types={"bearing": "angle"})
    assert texts(pb.plots.profiles(windy).texts)[:2] == ["0", "344 to 16"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda fit: pb.plots.table(fit.table), TypeError, "needs a CrossCat fit"),
        (lambda fit: pb.plots.profiles(fit, 3), ValueError, "from 0 to 2"),
        (lambda fit: pb.plots.coclustering(fit, "$x$"), TypeError, r"fit.views\[column\]"),
        (lambda fit: pb.plots.profiles(fit, columns=["hidden"]), pb.DataError, "Did you mean '_hidden'"),
        (lambda fit: pb.plots.predictive_checks(fit, columns="<b>constant"), pb.DataError, "set aside"),
        (lambda fit: pb.plots.predictive_checks(fit, columns=[]), ValueError, "at least one"),
        (lambda fit: pb.plots.traces(fit, figure=Figure().add_subplot()), TypeError, "empty matplotlib"),
        (lambda _: pb.plots.crossing(large_fit(20, 2, views=1, clusters=2)), ValueError, "only one view"),
    ],
)
def test_mistakes_are_named_and_leave_no_figure(fit, call, error, message):
    with pytest.raises(error, match=message):
        call(fit)
    assert plt.get_fignums() == []


@pytest.mark.parametrize("saved", ["overlapping_1", "latent_features_1", "attributes_1"])
def test_a_picture_that_does_not_suit_a_model_names_those_that_do(saved):
    fit, suited = pb.load(SAVED / f"{saved}.paintbox"), {"feature_partition", "traces"}
    if saved == "overlapping_1":
        suited |= {"profiles", "crossing"}
    for name in {draw.__name__ for draw in [*ONE_PANEL, pb.plots.predictive_checks]} - suited:
        with pytest.raises(TypeError, match=f"not {type(fit).__name__}") as refusal:
            getattr(pb.plots, name)(fit)
        assert {*re.findall(r"\w+", str(refusal.value).partition("For this fit")[2])} & {
            *pb.plots.__all__
        } == suited
    assert plt.get_fignums() == []


def test_overlapping_views_have_profiles_and_cross():
    fit = pb.load(SAVED / "overlapping_1.paintbox")
    held = fit.memberships[1] >= 0.5
    assert set(texts(pb.plots.profiles(fit, 1).get_xticklabels())) == set(map(str, held.index[held]))
    counts = [int(text) for text in texts(pb.plots.crossing(fit).texts)]
    assert counts == pd.crosstab(fit.clusters[0], fit.clusters[1]).to_numpy().ravel().tolist()


def test_a_small_fit_names_its_items():
    frame = pd.DataFrame({"x": [0.1, 0.4, 9.2]}, ["ant", "bee", "a very long name indeed, for an elephant"])
    ax = pb.plots.feature_partition(make_fit(frame, [[([0], [[0, 0, 1]])]], types={"x": "real"}))
    ax.figure.draw_without_rendering()
    assert texts(ax.get_yticklabels()) == list(frame.index)
    assert ax.get_yticklabels()[2].get_window_extent().x0 >= 0


def test_pictures_and_the_report_reach_into_a_fit_only_through_one_module():
    package = Path(pb.__file__).parent
    sources = [path for folder in ("plots", "report") for path in (package / folder).glob("*.*")]
    reaching = {path.name for path in sources if re.search(r"(?<!self)\._[a-z]", path.read_text("utf-8"))}
    assert reaching == {"fit_details.py", "sticks.py"}  # the second draws laws


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("draw", ONE_PANEL[:3])
def test_letters_that_the_usual_font_lacks_come_from_another(draw):
    table = pd.DataFrame({"\u306e": HALVES * 5.0 + np.arange(len(HALVES)) / 99, "b": THIRDS * 1.5})
    # One of matplotlib's own fonts has this hiragana.
    draw(
        make_fit(table, [[([0, 0], [HALVES])] * 4] * 2, types=dict.fromkeys(table, "real"))
    ).figure.canvas.draw()
