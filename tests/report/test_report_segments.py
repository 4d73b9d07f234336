"""The report's first part gives the segments' own figures, and says no more of them than is true."""

import html
import re
from functools import partial

import handmade
import numpy as np
import pandas as pd
import pytest
from pictured import SAVED
from undrawn import page_of

import paintbox as pb
from paintbox.report.directions import plane
from paintbox.segments.space import Cloud
from paintbox.tables.encoded import encode_adapted

RNG, GROUP = np.random.default_rng(0), np.repeat([0, 1, 2], [60, 40, 20])
MODELLED = pd.DataFrame(
    {
        "x": 10.0 * GROUP + RNG.normal(size=120),
        "y": 10.0 * (GROUP == 1) + RNG.normal(size=120),
        "home": np.where(GROUP == 2, "<i>rent", RNG.choice(["own", "parents"], 120)),
    }
)
IGNORED = pd.DataFrame(
    {
        "status": np.where(np.arange(120) % 10 < 1 + 3 * GROUP, "<b>bad", "good"),
        "spent": np.where(np.arange(120) == 7, np.nan, 100.0 * GROUP + RNG.normal(size=120)),
        "shop": np.array(["a", "b", "c"])[GROUP],
        "weight": np.where(GROUP == 2, 7.0, 1.0) * RNG.uniform(0.5, 1.5, 120),
        "number": np.arange(120),
        "household_id": np.arange(120) // 2,
        "remark": [f"remark {row}" for row in range(120)],
        "joined": pd.date_range("2020-01-01", periods=120),
    }
)


def make_fit(frame, labels):
    encode = partial(
        encode_adapted, adapt=lambda name, encoding, column: encoding, aside=dict.fromkeys(IGNORED, "ignored")
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(handmade, "encode_table", encode)
        return handmade.make_fit(frame.join(IGNORED), [[([0] * frame.shape[1], [labels])] * 2] * 2)


@pytest.fixture(scope="module")
def fit():
    return make_fit(MODELLED, GROUP)


@pytest.fixture
def write(tmp_path):
    return lambda fit, **options: page_of(fit, tmp_path / "a.html", **options)


def part(page, name):
    return re.search(f'<section id="{name}">(.*?)</section>', page, re.DOTALL)[1]


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def panels(page, name):
    found = re.findall(r'<div class="panel">\s*<h3>(.*?) <span(.*?)</div>', part(page, name), re.DOTALL)
    return {html.unescape(title): body for title, body in found}


def figures(panel):
    return re.findall(r'class="figure">(\S+)', panel)


def test_it_opens_with_sizes_marks_and_outcomes_and_ends_with_the_sampler(fit, write):
    page = write(fit)
    order = ["findings", "outcomes", "map", "profiles", "details", "whole", "view-0", "columns", "checks"]
    assert re.findall('<section id="(.*?)"', page) == order
    assert page.index("<h3>The model") < page.index("<h3>The sampler")
    opening = words(part(page, "findings"))
    assert "Segment 2 17% 20 rows home: <i>rent for 100% (all rows: 17%)" in opening
    assert "x: low, typically" in opening and "y: high" in opening
    assert "status: <b>bad" in opening and "All rows 100% 120 rows 30%" in opening
    assert "<b>" not in page and "<i>rent" not in page


def test_default_outcomes_are_the_ignored_columns_that_measure_something(fit, write):
    page = write(fit, weights=IGNORED["weight"].to_numpy() * 3)
    shown = ["status: <b>bad", "spent: average", "shop: a", "shop: b", "shop: c"]
    assert list(panels(page, "outcomes")) == shown
    assert "not compared: number, household_id, remark, joined." in page
    assert "spent is missing in 1 row" in page
    assert 'id="outcomes"' not in write(fit, outcomes=[])


@pytest.mark.parametrize("weights", [None, "weight"])
def test_the_figures_are_those_of_the_segments(fit, write, weights):
    page = write(fit, outcomes=["status", "spent"], weights=weights)
    segments, outcomes, profiles = (
        fit.segments(weights=weights),
        *map(partial(panels, page), ["outcomes", "profiles"]),
    )
    assert re.findall('"size"><strong>(.*?)<', page)[:3] == [
        f"{share:.0%}" for share in segments.shares["share"]
    ]
    bad = segments.compare("status").xs("<b>bad", level="level")["share"].tolist()
    bad.append(np.average(IGNORED["status"] != "good", weights=IGNORED.get(weights)))
    assert figures(outcomes["status: <b>bad"]) == [f"{share:.0%}" for share in bad]
    means = segments.compare("spent")["mean"].tolist()
    assert list(map(float, figures(outcomes["spent: average"])))[:3] == pytest.approx(means, rel=0.005)

    assert list(profiles) == segments.importance().index.tolist()
    profile = segments.profile().query("column == 'x' and statistic == 'median'")
    medians = [*profile["value"], profile["overall"].iloc[0]]
    assert list(map(float, figures(profiles["x"]))) == pytest.approx(medians, rel=0.005)
    own = segments.profile().query("level == 'own'")
    assert re.findall('title="own: (.*?)"', profiles["home"])[-1] == f"{own['overall'].iloc[0]:.0%}"
    key = re.search('<p class="key">(.*?)</p>', profiles["home"])[1]
    assert set(words(key).split()) == set(MODELLED["home"]) and len(set(re.findall("#\\w+", key))) == 3
    assert ("use the survey weights" in page) == (weights is not None)


def test_chosen_segments_have_their_names_and_slices_are_called_slices(fit, write):
    names = ["<b>one", "two", "three", "$four$"]
    page = write(fit.with_segments(4, names=names))
    for name in ("findings", "outcomes", "map", "profiles"):
        assert all(title in words(part(page, name)) for title in names)
    assert "Gaps part only 3 groups, so some of these are slices" in page
    assert "fall into" not in page and "<b>" not in page
    assert "The data show 3 groups" in write(fit.with_segments(1))


def test_the_map_shows_each_segment_apart_in_the_colour_of_its_key(fit, write):
    drawn = part(write(fit), "map")
    dots = pd.DataFrame(re.findall(r'cx="(\d+)" cy="(\d+)" r="\d" fill="(.*?)"', drawn))
    places = dots[[0, 1]].astype(int)
    centres = places.groupby(dots[2]).mean()
    nearest = np.linalg.norm(places.to_numpy()[:, None] - centres.to_numpy(), axis=2).argmin(axis=1)
    assert (centres.index[nearest] == dots[2]).all()
    assert dots[2].value_counts()[re.findall(r"background: (#\w+)", drawn)[:3]].tolist() == [60, 40, 20]
    assert "higher x" in drawn and "higher y" in drawn


def test_the_plane_finds_a_narrow_gap_and_owns_up_to_what_it_hides():
    def of(centres, spread):
        labels = np.arange(400) % len(centres)
        points = np.array(centres)[labels] + np.random.default_rng(0).normal(size=(400, 3)) * spread
        cloud = Cloud(
            points, np.ones(400), np.eye(3), np.zeros(3, bool), np.zeros((400, 0)), np.zeros((3, 3))
        )
        return labels, *plane(cloud, labels)

    labels, points, hidden = of([[0, 0, 0], [0, 0, 1]], [50, 20, 0.1])
    assert abs(np.corrcoef(points[:, 0], labels)[0, 1]) > 0.95 and hidden == []
    assert of([[0, 0, 0], [0, 0, 5], [30, 0, 0], [0, 30, 0], [-30, -30, 0]], 1)[2] == [0, 1]


def test_views_that_were_given_are_no_finding(write):
    forced = make_fit(MODELLED, GROUP)
    assert "90% sure" in write(forced)
    forced.sampler.grouping.fixed = True
    page = write(forced)
    assert "a setting and not a finding" in page and "Columns, as given: x, y, home." in page
    assert not re.search("90% sure|These share a view|Which columns share a view", page)


def test_without_segments_the_options_still_show(write):
    page = write(
        make_fit(pd.DataFrame({"x": np.random.default_rng(0).normal(size=120)}), 0 * GROUP), weights="weight"
    )
    assert "no segments to compare" in page and "weights apply only to outcomes" in page
    assert len(figures(panels(page, "outcomes")["spent: average"])) == 1


def test_a_segment_whose_rows_have_no_weight_has_no_values(fit, write):
    page = write(fit, outcomes=["status", "spent", "shop"], weights=1.0 * (GROUP < 2))
    assert all(
        "no values" in body for name in ("outcomes", "profiles") for body in panels(page, name).values()
    )
    assert not re.search(r"\bnan\b", page)


def test_an_outcome_that_was_modelled_is_flagged(fit, write):
    with pytest.warns(pb.DataWarning, match="took part in the fit"):
        assert "x helped to make the segments" in write(fit, outcomes=["x"])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"outcomes": ["stats"]}, pb.DataError, "Did you mean 'status'"),
        (
            {"outcomes": ["joined"]},
            pb.DataError,
            "'joined', which cannot be compared.*Turn them into numbers",
        ),
        ({"outcomes": IGNORED["spent"]}, TypeError, "names of columns"),
        ({"weights": "remark"}, pb.DataError, "weights must be numbers"),
    ],
)
def test_mistakes_are_named_and_leave_no_page(fit, tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        fit.report(tmp_path / "a.html", **options)
    assert not list(tmp_path.iterdir())


def test_a_model_without_segments_refuses_both_options(write):
    other = pb.load(SAVED / "latent_features_1.paintbox")
    for option in ("outcomes", "weights"):
        with pytest.raises(
            ValueError, match=f"{option}= applies to segments, and a fit of LatentFeatures has none"
        ):
            write(other, **{option: []})


def test_segments_that_would_read_the_same_are_told_apart(write):
    group, noise = np.repeat([0, 1, 2], [60, 30, 30]), np.random.default_rng(0).normal(size=120)
    table = pd.DataFrame({name: np.where(group > 0, "town", "farm") for name in "abc"})
    table["rent"] = 20.0 * np.where(group > 0, group, 1 + np.arange(120) % 2) + noise
    opening = words(part(write(make_fit(table, group)), "findings"))
    assert "rent: low, typically" in opening and "rent: high, typically" in opening
