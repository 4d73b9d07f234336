"""The poster's figures show what their objects hold."""

import io
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from handmade import make_fit

import paintbox as pb
from paintbox.plots import style

PY = pb.PitmanYor(1.0, 0.3)
LAWS = [
    pb.Paintbox([0.5, 0.3]),
    pb.Paintbox([]),
    pb.PitmanYor(),
    pb.PitmanYor(1.0, 0.9),
    pb.Gnedin(0.5),
    pb.FactorialPaintbox(PY, features=3),
    pb.IndianBuffet(2.0, 1.0, 0.2),
    pb.FeatureFrequencies([0.5, pb.priors.Beta(1, 1), 0.0]),
    pb.FeaturePaintbox([(0, 0.5), [(0.1, 0.5), (0.9, 1)], []]),
    pb.DependentPaintbox([PY, pb.Paintbox([0.5]), PY], colours=pb.Paintbox([0.4, 0.4])),
    pb.DependentPaintbox.from_weights([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]]),
    pb.FragmentationChain(pb.Paintbox([0.5, 0.3]), features=3),
]


def rows(ax):
    found = {}
    for bar in ax.patches:
        found.setdefault(round(bar.get_center()[1]), []).append(bar)
    return list(found.values())


def widths(ax):
    return [[round(bar.get_width(), 6) for bar in row] for row in rows(ax)]


@pytest.mark.parametrize("law", LAWS, ids=lambda law: type(law).__name__)
@pytest.mark.parametrize("plot", [pb.plots.paintbox, pb.plots.nested_paintboxes])
def test_every_law_tiles_the_interval_on_the_given_axes(plot, law):
    ax = plt.subplots()[1]
    assert plot(law, seed=0, ax=ax) is ax
    assert len(plt.get_fignums()) == 1
    assert rows(ax)
    for row in rows(ax):
        ends = np.cumsum([bar.get_width() for bar in row])
        assert [bar.get_x() for bar in row] + [1] == pytest.approx([0, *ends], abs=1e-9)


def test_a_paintbox_shows_its_weights_dust_and_points():
    ax = pb.plots.paintbox(pb.Paintbox([0.5, 0.3]), points=[0.1, 0.9])
    assert widths(ax) == [[0.5, 0.3, 0.2]]
    assert [bool(bar.get_hatch()) for bar in ax.patches] == [False, False, True]
    assert [text.get_position()[0] for text in ax.texts] == [0.1, 0.9]


def test_only_independent_features_take_points_of_their_own():
    for law, distinct in [(pb.FactorialPaintbox(PY, features=3), 12), (LAWS[8], 4), (LAWS[11], 4)]:
        ax = pb.plots.paintbox(law, points=4, seed=0)
        assert len({text.get_position()[0] for text in ax.texts}) == distinct


def test_nested_paintboxes_differ_only_if_features_depend():
    first, second = pb.Paintbox([0.6, 0.4]), pb.Paintbox([0.75, 0.25])
    dust = pb.DependentPaintbox([first, pb.Paintbox([])], colours=second)
    for law in (pb.FactorialPaintbox([first, second]), dust):
        assert widths(pb.plots.nested_paintboxes(law, seed=0)) == [[0.6, 0.4], [0.45, 0.15, 0.3, 0.1]]
    assert widths(pb.plots.nested_paintboxes(LAWS[10])) == [[0.5, 0.5], [0.45, 0.05, 0.05, 0.45]]
    fragments = rows(pb.plots.nested_paintboxes(pb.FragmentationChain([first, second]), seed=0))[1]
    assert len({bar.get_facecolor() for bar in fragments}) == 4


def test_the_seed_settles_the_picture():
    first, again, other = (widths(pb.plots.paintbox(PY, seed=seed)) for seed in (0, 0, 1))
    assert first == again != other


def test_the_matrix_colours_blocks_and_leaves_off_blank():
    partition = pb.FeaturePartition([["a", "-"], ["b", "x"], ["a", "y"]], off="-")
    image = np.asarray(pb.plots.feature_partition(partition).images[0].get_array())
    assert image == pytest.approx(style.colours([[0, -1], [1, 0], [0, 1]]))
    ax = pb.plots.feature_partition(partition, sort=True, items="pqr")
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["p", "r", "q"]
    binary = pb.plots.feature_partition(np.array([[True, False]])).images[0].get_array()
    assert np.asarray(binary) == pytest.approx(style.colours([[0, -1]]))


def test_a_fit_is_drawn_as_its_point_estimate():
    frame = pd.DataFrame({"x": [0.1, 0.4, 5.2, 5.9], "y": [1.5, 7.5, 1.1, 7.2]})
    fit = make_fit(frame, [[([0, 1], [[0, 0, 1, 1], [0, 1, 0, 1]])] * 4] * 2)
    image = np.asarray(pb.plots.feature_partition(fit).images[0].get_array())
    assert image == pytest.approx(style.colours([[0, 0], [0, 1], [1, 0], [1, 1]]))


def test_empty_and_long_partitions_are_drawn():
    assert pb.plots.feature_partition(np.zeros((3, 0))).texts[0].get_text() == "empty"
    ax = pb.plots.feature_partition(np.arange(100_000)[:, None] % 3, sort=True)
    assert len(np.unique(ax.images[0].get_array(), axis=0)) == 3
    assert ax.get_ylim() == (99_999.5, -0.5)


def test_names_stay_text():
    ax = pb.plots.feature_partition(pd.DataFrame({r"$\oops{$": [0, 1], "a\nb": [0, 0]}))
    ax.figure.savefig(io.BytesIO())  # read as mathematics, the first name would raise
    assert [tick.get_text() for tick in ax.get_xticklabels()] == [r"\$\oops{\$", "a b"]


def test_the_first_colours_are_distinct():
    assert len(np.unique(style.colours(range(-1, 21)), axis=0)) == 22


def test_plots_load_on_first_use():
    code = "import paintbox as pb; pb.plots.paintbox; print('plots' in dir(pb), hasattr(pb, 'plot'))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True", "False"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pb.plots.paintbox([0.5, 0.5]), "has no paintbox"),
        (lambda: pb.plots.paintbox(PY, points=[1.5]), "positions in"),
        (lambda: pb.plots.paintbox(PY, points=0.5), "points must be a whole number"),
        (lambda: pb.plots.paintbox(PY, ax="left"), "one matplotlib Axes"),
        (lambda: pb.plots.feature_partition([[0, 0]], features=["a"]), "each of the 2 features"),
    ],
)
def test_bad_input_is_explained_and_opens_no_figure(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
    assert plt.get_fignums() == []
