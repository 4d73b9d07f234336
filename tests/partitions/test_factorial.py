"""Definition 2 and Theorem 3."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import integrate, stats

import paintbox as pb
from paintbox import FactorialPaintbox, FeaturePartition

LAW = pb.PitmanYor(1.0, 0.3)
DUSTY = pb.Paintbox([0.5, 0.3])
BOX = FactorialPaintbox([LAW, DUSTY])
WIDE = pb.priors.Gamma(shape=0.5, rate=0.25)


def agreement(labels, partitions, probabilities):
    """The p-value of sampled labels under these probabilities."""
    seen = Counter(one.tobytes() for one in np.asarray(labels, dtype=np.int64))
    observed = [seen[f.labels.tobytes()] for f in partitions]
    assert sum(observed) == len(labels)
    return stats.chisquare(observed, len(labels) * np.asarray(probabilities)).pvalue


def test_probabilities_sum_to_one_and_match_samples():
    partitions = list(FeaturePartition.enumerate(4, features=2))
    probabilities = np.exp(BOX.logpmf(partitions))
    assert probabilities.sum() == pytest.approx(1, abs=1e-12)
    assert agreement(BOX.sample(4, size=50_000, seed=0), partitions, probabilities) > 1e-3
    swapped = FactorialPaintbox([DUSTY, LAW]).sample(4, size=50_000, seed=0)
    assert agreement(swapped, partitions, probabilities) < 1e-9


def test_the_addition_rule():
    larger, totals = list(FeaturePartition.enumerate(4, features=2)), Counter()
    for f, probability in zip(larger, np.exp(BOX.logpmf(larger)), strict=True):
        totals[f.restrict(items=range(3))] += probability
    assert list(totals.values()) == pytest.approx(np.exp(BOX.logpmf(totals.keys())), rel=1e-12)


def test_drawing_paintboxes_first_gives_the_same_law():
    rng, partitions = np.random.default_rng(0), list(FeaturePartition.enumerate(3, features=2))
    labels = [BOX.paintboxes(seed=rng).sample(3, seed=rng).labels for _ in range(2000)]
    assert agreement(labels, partitions, np.exp(BOX.logpmf(partitions))) > 1e-3


def test_drawn_paintboxes_stay_put_and_differ_between_features():
    drawn = FactorialPaintbox(pb.DirichletProcess(3.0), features=2).paintboxes(seed=0)
    once, again = ([max(n) / 100_000 for n in drawn.sample(100_000, seed=seed).counts] for seed in (1, 2))
    assert once == pytest.approx(again, abs=0.01)
    assert abs(once[0] - once[1]) > 0.01


@given(
    arrays(np.int64, (6, 3), elements=st.integers(0, 3)), st.permutations(range(6)), st.permutations(range(3))
)
def test_exchangeable_in_items_and_with_one_law_in_features(labels, items, features):
    f, laws = FeaturePartition(labels), [LAW, DUSTY, pb.DirichletProcess(2.0)]
    mixed, same = FactorialPaintbox(laws), FactorialPaintbox(DUSTY, features=3)
    assert mixed.logpmf(f.permute(items=items)) == pytest.approx(mixed.logpmf(f))
    assert same.logpmf(f.permute(items=items, features=features)) == pytest.approx(same.logpmf(f))


def test_different_laws_are_not_exchangeable_in_features():
    f = FeaturePartition([[0, 0], [0, 1]])
    assert np.exp(BOX.logpmf([f, f.permute(features=[1, 0])])) == pytest.approx([0.35 * 0.66, 0.65 * 0.34])


def test_one_feature_is_kingmans_paintbox():
    """The oracle colours each item independently: 0 and 1 are the intervals, and 2 is dust."""
    expected = Counter()
    for colours in itertools.product(range(3), repeat=5):
        f = FeaturePartition([[colour if colour < 2 else 2 + item] for item, colour in enumerate(colours)])
        expected[f] += np.prod(np.array([0.5, 0.3, 0.2])[list(colours)])
    partitions = list(FeaturePartition.enumerate(5))
    scores = FactorialPaintbox([DUSTY]).logpmf(partitions)
    assert np.exp(scores) == pytest.approx([expected[f] for f in partitions], rel=1e-12)
    assert (scores == -np.inf).tolist() == [f not in expected for f in partitions]


def test_every_form_of_input_scores_alike():
    labels = BOX.sample(5, size=20, seed=0)
    expected = [LAW.logpmf(one[:, 0]) + DUSTY.logpmf(one[:, 1]) for one in labels]
    forms = [labels, 4 - labels, labels.astype(str), labels.tolist(), map(FeaturePartition, labels)]
    for form in forms:
        assert BOX.logpmf(form) == pytest.approx(expected)
    for form in [labels[0], labels[0].tolist(), FeaturePartition(labels[0], off=0)]:
        assert isinstance(BOX.logpmf(form), float)
        assert BOX.logpmf(form) == pytest.approx(expected[0])


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("through_paintboxes", [False, True])
def test_a_shared_prior_ties_features_within_a_sample_only(shared, through_paintboxes):
    box = FactorialPaintbox(pb.DirichletProcess(WIDE, shared=shared), features=2)
    rng = np.random.default_rng(0)
    if through_paintboxes:
        labels = [box.paintboxes(seed=rng).sample(2, seed=rng).labels for _ in range(1000)]
    else:
        labels = box.sample(2, size=3000, seed=rng)
    # Two items share a block with probability 1 / (1 + t).
    prior = stats.gamma(0.5, scale=4)
    one, both = (integrate.quad(lambda t, k=k: prior.pdf(t) / (1 + t) ** k, 0, np.inf)[0] for k in (1, 2))
    partitions = list(FeaturePartition.enumerate(2, features=2))
    right, wrong = (both, one**2) if shared else (one**2, both)
    assert agreement(labels, partitions, [right, one - right, one - right, 1 - 2 * one + right]) > 1e-3
    assert agreement(labels, partitions, [wrong, one - wrong, one - wrong, 1 - 2 * one + wrong]) < 1e-6


def test_paintboxes_are_estimated_back():
    truth = FactorialPaintbox([DUSTY, pb.Paintbox([0.1, 0.9]), pb.Paintbox([])])
    f = truth.sample(100_000, seed=0)
    estimate = FactorialPaintbox.estimate(f)
    for law, weights in zip(estimate.laws, [[0.5, 0.3], [0.9, 0.1], []], strict=True):
        assert list(law.weights) == pytest.approx(weights, abs=4 * np.sqrt(0.25 / 100_000))
    assert np.isfinite(estimate.logpmf(f))


def test_theorem_3_needs_its_condition():
    """One partition copied to two features is exchangeable, yet no mixture of factorial paintboxes."""
    law = pb.DirichletProcess(1.0)
    copied = {
        f: np.exp(law.logpmf(f.labels[:, 0])) * (f.labels[:, 0] == f.labels[:, 1]).all()
        for f in FeaturePartition.enumerate(3, features=2)
    }
    assert sum(copied.values()) == pytest.approx(1)
    for items, features in itertools.product(itertools.permutations(range(3)), [(0, 1), (1, 0)]):
        moved = [copied[f.permute(items=items, features=features)] for f in copied]
        assert moved == pytest.approx(list(copied.values()))
    # Every factorial paintbox sees only counts, so every mixture of them gives these two one probability.
    aligned, crossed = FeaturePartition([[0, 0], [0, 0], [1, 1]]), FeaturePartition([[0, 0], [0, 1], [1, 0]])
    drawn = FactorialPaintbox([DUSTY, pb.Paintbox([0.9, 0.1])])
    assert aligned.counts == crossed.counts
    assert drawn.logpmf(aligned) == drawn.logpmf(crossed) > -np.inf
    assert (copied[aligned], copied[crossed]) == pytest.approx((1 / 6, 0))


def test_a_mixture_of_factorial_paintboxes_is_exchangeable_in_each_feature_separately():
    """The condition that Theorem 3 needs, in samples whose features depend on each other."""
    labels = FactorialPaintbox(pb.DirichletProcess(WIDE, shared=True), features=2).sample(
        3, size=50_000, seed=0
    )
    pairs = labels[(labels.max(axis=1) == 1).all(axis=1)]
    partitions = [f for f in FeaturePartition.enumerate(3, features=2) if set(map(len, f.counts)) == {2}]
    assert agreement(pairs, partitions, np.full(9, 1 / 9)) > 1e-3
    assert agreement(pairs[:, :, [0, 0]], partitions, np.full(9, 1 / 9)) < 1e-9


def test_it_is_a_value_and_seeds_repeat():
    assert len({FactorialPaintbox(LAW, features=2), FactorialPaintbox([LAW, LAW]), BOX}) == 2
    assert BOX.sample(50, seed=1) == BOX.sample(50, seed=1) != BOX.sample(50, seed=2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FactorialPaintbox(LAW), "features=3"),
        (lambda: FactorialPaintbox([]), "empty"),
        (lambda: FactorialPaintbox([LAW, [0.5, 0.5]]), "Feature 1 needs a law"),
        (lambda: FactorialPaintbox([LAW], features=2), "laws lists 1"),
        (lambda: BOX.sample(0), "items must be at least 1"),
        (lambda: BOX.logpmf([[0], [1]]), "has 1 feature"),
        (lambda: BOX.logpmf([0, 1]), r"shape \(items, features\)"),
        (lambda: BOX.logpmf(np.zeros((0, 2))), "empty"),
        (lambda: FactorialPaintbox([pb.DirichletProcess()]).logpmf([[0]]), "monte_carlo"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
