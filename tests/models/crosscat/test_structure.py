"""Questions about structure, against sums and integrals of `logpdf` and against counts made by hand."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from handmade import CONCENTRATION, DISCOUNT, make_fit
from sklearn.metrics import mutual_info_score

import paintbox as pb
from paintbox.families import Category
from paintbox.models.crosscat import information

FRAME = pd.DataFrame(
    {
        "a": list("xxxxyyyz"),
        "b": list("uuuvvvvv"),
        "c": list("ppqpqqqp"),
        "size": [1.0, 1.5, 0.7, 1.2, 4.0, 4.4, 3.8, 9.0],
    },
    index=list("ABCDEFGH"),
)
LEVELS = {"a": "xyz", "b": "uv", "c": "pq"}
TYPES = {name: Category(concentration=0.4) for name in LEVELS} | {"size": "real"}
THREE, TWO, ODD = [0, 0, 0, 0, 1, 1, 1, 2], [1, 1, 1, 1, 0, 0, 0, 0], [0, 0, 1, 0, 1, 1, 1, 0]
ONE_VIEW, TWO_VIEWS = ((0, 0, 0, 0), [THREE]), ((0, 0, 1, 1), [TWO, ODD])


def fit_of(*states, frame=FRAME, types=TYPES):
    return make_fit(frame, [list(states)], types=types)


def joint_of(fit, levels):
    """The predictive probability of every combination, with an axis per column."""
    rows = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    return np.exp(fit.logpdf(rows).to_numpy()).reshape([len(values) for values in levels.values()])


def information_of(joint):
    joint = joint / joint.sum()
    return float((joint * np.log(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)))).sum())


@pytest.mark.parametrize("state", [ONE_VIEW, TWO_VIEWS])
def test_information_of_categories_is_exact(state):
    fit = fit_of(state)
    joint = joint_of(fit, LEVELS)
    given_c = [information_of(joint[:, :, c]) for c in range(2)]
    assert fit.mutual_information("a", "b") == pytest.approx(information_of(joint.sum(axis=2)))
    assert fit.mutual_information("a", ["b", "c"]) == pytest.approx(information_of(joint.reshape(3, 4)))
    assert fit.mutual_information("b", "a", given={"c": "q"}) == pytest.approx(given_c[1])
    assert fit.mutual_information("a", "b", given=pd.DataFrame({"c": ["q"]})) == pytest.approx(given_c[1])
    assert fit.mutual_information("a", "b", given="c") == pytest.approx(joint.sum(axis=(0, 1)) @ given_c)


def test_draws_are_averaged_and_given_values_weight_them():
    fit, singles = fit_of(ONE_VIEW, TWO_VIEWS), [fit_of(ONE_VIEW), fit_of(TWO_VIEWS)]
    assert fit.mutual_information("a", "c") == pytest.approx(singles[0].mutual_information("a", "c") / 2)
    joints = [joint_of(one, {"a": "xyz", "b": "uv", "size": [8.5]})[:, :, 0] for one in singles]
    expected = np.average([information_of(j) for j in joints], weights=[j.sum() for j in joints])
    assert fit.mutual_information("a", "b", given={"size": 8.5}) == pytest.approx(expected)


def test_columns_in_different_views_share_exactly_nothing():
    assert fit_of(TWO_VIEWS).mutual_information(["a", "b"], "size", given="c") == 0.0


def test_an_unseen_level_counts_as_one_more():
    fit = fit_of(ONE_VIEW, types={"size": "real"})
    joint = joint_of(fit, {"a": "xyz?", "b": "uv?"})
    assert joint.sum() == pytest.approx(1)
    assert fit.mutual_information("a", "b") == pytest.approx(information_of(joint))


def assert_unbiased(fit, expected, *columns, **options):
    runs = [fit.mutual_information(*columns, samples=4000, seed=seed, **options) for seed in range(16)]
    error = np.std(runs, ddof=1) / 4
    assert 0 < error < 0.1 * expected
    assert abs(np.mean(runs) - expected) < 4 * error


def test_monte_carlo_matches_an_integral():
    fit = fit_of(ONE_VIEW)
    angles = (np.arange(2000) + 0.5) / 2000 * np.pi - np.pi / 2
    joint = joint_of(fit, {"a": "xyz", "size": 3 + 3 * np.tan(angles)}) / np.cos(angles) ** 2
    assert_unbiased(fit, information_of(joint), "a", "size")
    assert fit.mutual_information("a", "size", seed=1) == fit.mutual_information("a", "size", seed=1)


def test_monte_carlo_matches_the_exact_sum(monkeypatch):
    fit = fit_of(ONE_VIEW, types={"size": "real"})
    exact = fit.mutual_information("a", "b", given="c")
    monkeypatch.setattr(information, "MOST_COMBINATIONS", 0)
    assert_unbiased(fit, exact, "a", "b", given="c")


@pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
def test_information_of_latent_intervals_and_of_spikes():
    rng, wet = np.random.default_rng(0), np.arange(60) % 2
    rain = np.where(rng.random(60) < 0.3 + 0.5 * wet, rng.lognormal(wet, 0.5), 0)
    frame = pd.DataFrame({"a": wet, "grade": wet + rng.integers(0, 3, 60), "rain": rain})
    model = pb.CrossCat(
        views=1, types={"a": Category(concentration=0.1), "grade": "ordinal", "rain": "spike"}
    )
    fit = pb.fit(frame, model, chains=1, warmup=20, draws=1, seed=0)
    assert_unbiased(fit, information_of(joint_of(fit, {"a": [0, 1], "grade": range(4)})), "a", "grade")
    logs, step = np.linspace(-15, 15, 1500, retstep=True)
    joint = joint_of(fit, {"a": [0, 1], "rain": [0, *np.exp(logs)]}) * np.append(1, step * np.exp(logs))
    assert_unbiased(fit, information_of(joint), "a", "rain")


def test_similar_rows_count_shared_clusters():
    fit = fit_of(ONE_VIEW, TWO_VIEWS)
    assert list(fit.similar_rows("H", context="a", n=4).items()) == [
        ("E", 0.5),
        ("F", 0.5),
        ("G", 0.5),
        ("A", 0),
    ]
    assert fit.similar_rows("A", context="c", n=4).to_dict() == {"B": 1, "D": 1, "C": 0.5, "H": 0.5}
    overall = fit.similar_rows("A", n=100)
    assert (len(overall), overall["C"], overall["H"]) == (7, 0.75, 0.25)


def seating_by_hand(labels, column, level):
    """Where a row of which only this cell is known sits: in each cluster, then in a new one."""
    clusters, levels = max(labels) + 1, len(LEVELS[column])
    weights = []
    for cluster in range(clusters):
        values = [x for x, label in zip(FRAME[column], labels, strict=True) if label == cluster]
        weights.append((len(values) - DISCOUNT) * (values.count(level) + 0.4) / (len(values) + 0.4 * levels))
    weights.append((CONCENTRATION + DISCOUNT * clusters) / levels)
    return np.array(weights) / sum(weights)


def test_rows_similar_to_a_new_one():
    similar = fit_of(ONE_VIEW).similar_rows({"a": "y"}, context="size", n=8)
    assert similar.index[:3].tolist() == list("EFG")
    np.testing.assert_allclose(similar[FRAME.index], seating_by_hand(THREE, "a", "y")[THREE])


def test_cluster_probabilities_do_not_depend_on_a_draws_numbering():
    renumbered, split = [2, 2, 2, 2, 0, 0, 0, 1], [3, 3, 0, 0, 1, 1, 1, 2]
    fit = fit_of(ONE_VIEW, ((0,) * 4, [renumbered]), ((0,) * 4, [split]))
    assert fit.clusters[0].tolist() == THREE
    found = fit.cluster_probabilities(pd.DataFrame({"a": ["x", "z"]}, index=["one", "two"]), view=0)
    assert found.columns.tolist() == [0, 1, 2, "new"]
    for row, level in [("one", "x"), ("two", "z")]:
        parts = seating_by_hand(split, "a", level)
        rejoined = np.array([parts[0] + parts[3], parts[1], parts[2], parts[4]])
        np.testing.assert_allclose(found.loc[row], (2 * seating_by_hand(THREE, "a", level) + rejoined) / 3)


def test_cluster_probabilities_follow_the_view_and_ignore_the_others():
    fit = fit_of(TWO_VIEWS, ((1, 1, 0, 0), [ODD, TWO]))
    view = fit.views["c"]
    found = fit.cluster_probabilities({"a": "x", "c": "q"}, view=view).iloc[0]
    assert found[fit.clusters.loc["C", view]] == pytest.approx(seating_by_hand(ODD, "c", "q")[1])
    with pytest.warns(pb.DataWarning, match="'c'.*'!'"):
        impossible = fit.cluster_probabilities({"c": "!"}, view=view)
    pd.testing.assert_frame_equal(impossible, fit.cluster_probabilities({"c": None}, view=view))


def test_certainty_is_the_share_of_agreeing_draws():
    fit = fit_of(ONE_VIEW, ONE_VIEW, ONE_VIEW, ((0,) * 4, [[1, 1, 1, 0, 0, 0, 0, 2]]))
    assert fit.certainty[0].to_dict() == dict.fromkeys("ABCEFGH", 1.0) | {"D": 0.75}


def test_credible_ball():
    fine, whole = [3, 3, 0, 0, 1, 1, 1, 2], [0] * 8
    fit = fit_of(*[ONE_VIEW] * 17, *[((0,) * 4, [labels]) for labels in (TWO, fine, whole)])

    def distance(labels):
        own = mutual_info_score(labels, labels) + mutual_info_score(THREE, THREE)
        return own - 2 * mutual_info_score(labels, THREE)

    radii = [fit.credible_ball(0, level=level).radius for level in (0.85, 0.9, 0.95, 1)]
    assert radii == pytest.approx([0, distance(TWO), math.log(2) / 2, distance(whole)], abs=1e-12)
    ball = fit.credible_ball(0)
    assert ball.clusterings.nunique().to_dict() == {"estimate": 3, "farthest": 4, "coarsest": 2, "finest": 4}
    assert ball.contains(fine) and not ball.contains(whole) and not ball.contains(ODD)
    assert ball.contains(pd.Series(THREE, FRAME.index).iloc[[4, 0, 7, 1, 5, 2, 6, 3]])
    assert "2 to 4 in the ball" in repr(ball)


@pytest.mark.parametrize(
    ("ask", "error", "words"),
    [
        (lambda fit: fit.mutual_information("a", "sise"), pb.DataError, "Did you mean 'size'"),
        (lambda fit: fit.mutual_information("a", ["a", "b"]), ValueError, "'a' is in more than one"),
        (lambda fit: fit.mutual_information("a", []), ValueError, "b is empty"),
        (lambda fit: fit.mutual_information("a", "b", given={"c": "!"}), pb.DataError, "'c'.*'!'"),
        (lambda fit: fit.mutual_information("a", "b", given={"c": ["p"]}), pb.DataError, "one value"),
        (lambda fit: fit.mutual_information("a", "b", samples=0), ValueError, "samples"),
        (lambda fit: fit.similar_rows(0), pb.DataError, "no row 0.*such as 'A'"),
        (lambda fit: fit.similar_rows(FRAME), pb.DataError, "not 8 rows"),
        (lambda fit: fit.cluster_probabilities(FRAME, view=1), ValueError, "no view 1"),
        (lambda fit: fit.credible_ball("a"), TypeError, r"fit.views\['a'\]"),
        (lambda fit: fit.credible_ball(0, level=95), ValueError, "level"),
        (lambda fit: fit.credible_ball(0).contains(pd.Series(THREE)), pb.DataError, "index"),
    ],
)
def test_bad_questions(ask, error, words):
    with pytest.raises(error, match=words):
        ask(fit_of(ONE_VIEW))
