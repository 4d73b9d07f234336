"""A vote's quantities against their definitions over pairs of voters, and the two-level weights."""

import copy
import dataclasses
import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import logsumexp
from scipy.stats import entropy

import paintbox as pb
from paintbox import vote
from paintbox.vote import Hierarchy

SIZES = (3, 1, 2)
SEEDS = st.integers(0, 2**32)
# Each row's label times its three voters' outputs.
MARGINS = np.array([(1, 1, -1), (1, -1, 1), (-1, 1, 1), (1, 1, 1), (1, 1, -1), (1, -1, -1)])


def random_hierarchy(rng, concentration=1.0):
    views, *voters = (rng.dirichlet(np.full(size, concentration)) for size in (len(SIZES), *SIZES))
    return Hierarchy(views, voters)


def random_vote(seed, soft=False):
    rng = np.random.default_rng(seed)
    labels = rng.choice([-1, 1], 12)
    right = rng.random((12, sum(SIZES))) < rng.uniform(0.3, 1, sum(SIZES))
    outputs = np.where(right, 1, -1) * labels[:, None] * (rng.random(right.shape) if soft else 1)
    return outputs, labels, random_hierarchy(rng)


def by_definition(outputs, labels, weights):
    """Sum over rows, pairs of voters and the two answers of each, who says +1 with probability (1 + h) / 2."""
    risk = differ = both = 0.0
    for row, label in zip(outputs, labels, strict=True):
        answers = [(say, q * (1 + say * h) / 2) for h, q in zip(row, weights, strict=True) for say in (-1, 1)]
        risk += sum(chance for say, chance in answers if say != label)
        for (first, p), (second, q) in itertools.product(answers, repeat=2):
            differ += p * q * (first != second)
            both += p * q * (first != label and second != label)
    return np.array([risk, differ, both]) / len(labels)


@pytest.mark.parametrize("soft", [False, True])
def test_quantities_match_their_definitions_over_pairs(soft):
    outputs, labels, posterior = random_vote(0, soft)
    weights = posterior.flat
    risk, both = vote.gibbs_risk(outputs, labels, weights), vote.joint_error(outputs, labels, weights)
    differ = vote.disagreement(outputs, weights)
    assert [risk, differ, both] == pytest.approx(by_definition(outputs, labels, weights))
    assert risk == pytest.approx(both + differ / 2)
    assert vote.vote_risk(outputs, labels, weights) == np.mean(np.sign(outputs @ weights) != labels)


def test_each_view_is_its_own_vote_and_the_risks_average():
    outputs, labels, posterior = random_vote(1, soft=True)
    table = vote.by_view(outputs, labels, posterior)
    for view, columns in enumerate([[0, 1, 2], [3], [4, 5]]):
        part, weights = outputs[:, columns], posterior.voters[view]
        wrong = np.mean(np.sign(part @ weights) != labels)
        row = [posterior.views[view], *by_definition(part, labels, weights), wrong]
        assert table.loc[view].tolist() == pytest.approx(row)
    assert table.weight @ table.gibbs_risk == pytest.approx(vote.gibbs_risk(outputs, labels, posterior.flat))


@pytest.mark.parametrize(
    ("signed", "margin", "second_moment", "bound"),
    [
        (np.array([27, 12, 9]) / 220, 0.1, 9 / 550, 7 / 18),
        (np.array([5, 2, 1]) / 8, 0.5, 5 / 12, 2 / 5),
        (np.array([0.8, 0.2, 0]), 0.6, 0.68, 8 / 17),
    ],
)
def test_c_bounds_known_as_fractions(signed, margin, second_moment, bound):
    outputs = np.hstack([MARGINS, -MARGINS])
    weights = np.r_[signed, 0, 0, 0] + (1 - signed.sum()) / 6
    risk, differ = vote.gibbs_risk(outputs, np.ones(6), weights), vote.disagreement(outputs, weights)
    assert [1 - 2 * risk, 1 - 2 * differ] == pytest.approx([margin, second_moment])
    assert vote.c_bound(risk, differ) == pytest.approx(bound)


@settings(max_examples=60)
@given(SEEDS, st.booleans())
def test_the_votes_risk_is_under_each_bound_and_equation_5_under_6(seed, soft):
    outputs, labels, posterior = random_vote(seed, soft)
    wrong = vote.vote_risk(outputs, labels, posterior.flat) - 1e-12
    assert wrong <= 2 * vote.gibbs_risk(outputs, labels, posterior.flat)
    assert wrong <= 4 * vote.joint_error(outputs, labels, posterior.flat)
    fifth = vote.multiview_c_bound(outputs, labels, posterior)
    assert wrong <= fifth <= vote.multiview_c_bound(outputs, labels, posterior, within_views=True) + 1e-12


def test_equation_6_ignores_diversity_between_views():
    posterior, labels = Hierarchy.uniform([1, 1, 1]), np.ones(6)
    risk = vote.gibbs_risk(MARGINS, labels, posterior.flat)
    sixth = vote.multiview_c_bound(MARGINS, labels, posterior, within_views=True)
    assert sixth == pytest.approx(4 * risk * (1 - risk))
    assert vote.multiview_c_bound(MARGINS, labels, posterior) == pytest.approx(4 / 7)


def test_a_vote_no_better_than_chance_has_a_c_bound_of_one():
    assert vote.c_bound(0.5, 0.5) == vote.c_bound(0.9, 0.1) == vote.c_bound(1, 0) == 1
    assert vote.c_bound(0, 0) == 0


def test_a_tie_hidden_by_rounding_is_an_error_but_a_small_margin_is_not():
    outputs, weights = [[0.1, 0.2, -0.3, 0]], [0.25] * 4
    assert (np.array(outputs) @ weights)[0] != 0
    assert vote.vote_risk(outputs, [1], weights) == vote.vote_risk(outputs, [-1], weights) == 1
    assert vote.vote_risk([[1e-30]], [1], [1]) == 0


@settings(max_examples=30)
@given(SEEDS)
def test_flat_and_two_level_divergences_agree_and_pairs_pay_twice(seed):
    rng = np.random.default_rng(seed)
    posterior, prior = random_hierarchy(rng, 0.2), random_hierarchy(rng)
    q, p = posterior.flat, prior.flat
    assert posterior.divergence(prior) == pytest.approx(entropy(q, p))
    assert 2 * posterior.divergence(prior) == pytest.approx(entropy(np.kron(q, q), np.kron(p, p)))
    assert Hierarchy.from_flat(q, SIZES).flat == pytest.approx(q)


@settings(max_examples=30)
@given(SEEDS)
def test_change_of_measure_holds_and_is_tight_at_the_gibbs_posterior(seed):
    rng = np.random.default_rng(seed)
    posterior, prior, phi = random_hierarchy(rng), random_hierarchy(rng), rng.normal(0, 3, sum(SIZES))
    moment = logsumexp(phi, b=prior.flat)
    assert posterior.flat @ phi <= posterior.divergence(prior) + moment
    best = Hierarchy.from_flat(prior.flat * np.exp(phi - moment), SIZES)
    assert best.flat @ phi == pytest.approx(best.divergence(prior) + moment)


def test_a_view_without_weight_costs_nothing_and_a_voter_ruled_out_costs_everything():
    posterior = Hierarchy.from_flat([0, 0, 1], [2, 1])
    assert posterior.voters[0].tolist() == [0.5, 0.5]
    prior = Hierarchy(views=[0.5, 0.5], voters=[[1, 0], [1]])
    assert posterior.divergence(prior) == pytest.approx(np.log(2))
    assert Hierarchy.uniform([2, 1]).divergence(prior) == np.inf


def test_a_hierarchy_cannot_be_changed():
    views = np.array([0.5, 0.5])
    weights = Hierarchy(views, [[1], [1]])
    views[0] = 9
    assert weights.views[0] == 0.5
    with pytest.raises(dataclasses.FrozenInstanceError):
        weights.views = views
    with pytest.raises(ValueError, match="read-only"):
        copy.deepcopy(weights).voters[0][0] = 2


@pytest.mark.parametrize("quantity", [vote.gibbs_risk, vote.joint_error, vote.vote_risk])
@pytest.mark.parametrize(
    ("outputs", "labels", "weights", "error", "message"),
    [
        ([[1, 1]], [1], [1, 1], ValueError, "sum to 1, not 2"),
        ([[1, 1]], [1], [1.5, -0.5], ValueError, "entry 1 is -0.5"),
        ([[1, 1]], [1], [np.nan, 1], ValueError, "entry 0 is nan"),
        ([[1, 2.5]], [1], [1, 0], pb.DataError, "voter 1 gives 2.5 in row 0"),
        ([[1], [np.nan]], [1, 1], [1], pb.DataError, "voter 0 gives nan in row 1"),
        ([[1], [1]], [1, 0], [1], pb.DataError, "row 1 has 0"),
        ([[1]], ["yes"], [1], pb.DataError, "np.where"),
        ([[1]], [[1]], [1], pb.DataError, r"shape \(1,\)"),
        ([[1, 1]], [1], [1], pb.DataError, "2 columns for 1 weights"),
        (np.empty((0, 1)), [], [1], pb.DataError, "at least one row"),
        (sparse.eye(2), [1, 1], [1, 0], pb.DataError, "dense"),
    ],
)
def test_bad_samples_are_refused(quantity, outputs, labels, weights, error, message):
    with pytest.raises(error, match=message):
        quantity(outputs, labels, weights)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Hierarchy([0.5, 0.5], [[1]]), "each of the 2 views"),
        (lambda: Hierarchy([0.5, 0.5], [[1], [0.2]]), r"voters\[1\] must sum to 1"),
        (lambda: Hierarchy.uniform([2, 0]), r"sizes\[1\] must be at least 1"),
        (lambda: Hierarchy.uniform([]), "at least one view"),
        (lambda: Hierarchy.uniform(3), "such as"),
        (lambda: Hierarchy.from_flat([1], [2]), "2 voters, but there are 1"),
        (lambda: Hierarchy.uniform([1, 2]).divergence(Hierarchy.uniform([2, 1])), "prior's views"),
        (lambda: vote.by_view([[1]], [1], [1.0]), "from_flat"),
        (lambda: vote.c_bound(0.1, 0.4), "at most 0.18"),
    ],
)
def test_bad_weights_are_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_the_bounds_work_without_scikit_learn_and_an_estimator_names_the_extra():
    code = """if True:
        import inspect, sys
        sys.modules["sklearn"] = None
        import paintbox
        vote = paintbox.vote
        assert 0 < vote.bounds.joint_c_bound(0.05, 0.3, rows=1000, divergence=2) < 1
        assert "Hierarchy" in dict(inspect.getmembers(vote))
        vote.CqBoost
    """
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "CqBoost needs scikit-learn" in run.stderr
    assert "factorial-paintbox[sklearn]" in run.stderr
