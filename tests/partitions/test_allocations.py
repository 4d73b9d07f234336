"""Feature allocations against enumeration, the buffet's own story, and the factorial paintbox."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import paintbox as pb

OVERLAPPING = pb.FeaturePaintbox([(0.0, 0.5), [(0.1, 0.5), (0.9, 1.0)]])
FINITE = [
    pb.FeatureFrequencies([0.7, 0.2]),
    pb.FeatureFrequencies([pb.priors.Beta(0.5, 2), 0.4, 1.0]),
    OVERLAPPING,
    pb.FeaturePaintbox([(0.0, 0.4), (0.3, 0.8), (0.35, 0.6)]),
]
BUFFETS = [pb.IndianBuffet(0.6, 1.0, 0.0), pb.IndianBuffet(0.5, 2.5, 0.4), pb.IndianBuffet(0.7, -0.2, 0.3)]


def every_matrix(law, items):
    width = len(law.frequencies)
    return np.array(list(itertools.product([0, 1], repeat=items * width))).reshape(-1, items, width)


def multiset(matrix):
    return tuple(sorted(tuple(column) for column in np.asarray(matrix, dtype=int).T.tolist() if any(column)))


def matrix_of(columns, items):
    return np.array(columns, dtype=int).reshape(-1, items).T


def agreement(seen, probabilities):
    """The chi-square p-value, with rare and unlisted outcomes pooled."""
    total = sum(seen.values())
    common = [key for key, chance in probabilities.items() if chance * total > 10]
    observed, expected = [seen[key] for key in common], [probabilities[key] * total for key in common]
    observed.append(total - sum(observed))
    expected.append(max(total - sum(expected), 1e-6))
    return stats.chisquare(observed, expected, sum_check=False).pvalue


def buffet_story(law, items, most):
    """The chance of every multiset of up to `most` features, following the customers one by one."""
    states, rate = {(): 1.0}, law.mass
    for n in range(items):
        after = Counter()
        for columns, chance in states.items():
            takes = [(sum(column) - law.discount) / (law.concentration + n) for column in columns]
            for row in itertools.product([0, 1], repeat=len(columns)):
                old = math.prod(p if taken else 1 - p for p, taken in zip(takes, row, strict=True))
                grown = [(*column, taken) for column, taken in zip(columns, row, strict=True)]
                for new in range(most - len(columns) + 1):
                    poisson = math.exp(-rate) * rate**new / math.factorial(new)
                    after[tuple(sorted(grown + [(0,) * n + (1,)] * new))] += chance * old * poisson
        states, rate = after, rate * (law.concentration + law.discount + n) / (law.concentration + 1 + n)
    return states


@pytest.mark.parametrize("law", BUFFETS, ids=repr)
def test_the_buffet_scores_and_samples_as_its_story_goes(law):
    story = buffet_story(law, 3, most=5)
    scored = [law.logpmf(matrix_of(columns, 3), order="none") for columns in story]
    assert np.exp(scored) == pytest.approx(list(story.values()), rel=1e-10)
    seen = Counter(map(multiset, law.sample(3, size=20_000, seed=0)))
    assert agreement(seen, story) > 1e-3
    wrong = pb.IndianBuffet(law.mass, law.concentration + 0.5, law.discount)
    assert agreement(seen, buffet_story(wrong, 3, most=5)) < 1e-6


def test_the_buffet_lists_features_in_random_order():
    law = BUFFETS[1]
    seen = Counter(
        tuple(c for c in map(tuple, z.T.tolist()) if any(c)) for z in law.sample(2, size=20_000, seed=1)
    )
    lists = [c for k in range(4) for c in itertools.product([(0, 1), (1, 0), (1, 1)], repeat=k)]
    assert agreement(seen, {c: math.exp(law.logpmf(matrix_of(c, 2))) for c in lists}) > 1e-3


def test_the_buffet_obeys_the_addition_rule():
    law, counts = BUFFETS[1], np.array([2, 1])
    total = sum(
        math.comb(2 + new, new) * math.exp(law.log_efpf([*(counts + row), *[1] * new], items=4))
        for row in itertools.product([0, 1], repeat=2)
        for new in range(25)
    )
    assert total == pytest.approx(math.exp(law.log_efpf(counts, items=3)), rel=1e-10)


def test_the_buffet_is_the_limit_of_frequency_models():
    many = pb.FeatureFrequencies([pb.priors.Beta(2.0 * 1.5 / 3000, 1.5)] * 3000)
    limit = pb.IndianBuffet(2.0, 1.5, 0.0).log_efpf([3, 1], items=4)
    assert many.log_efpf([3, 1], items=4) == pytest.approx(limit, abs=0.01)


def test_a_prior_is_drawn_anew_for_each_sample():
    law = pb.IndianBuffet(pb.priors.Gamma(2, 1), 1.0, 0.0)
    seen = Counter(law.sample(1, size=20_000, seed=0).sum(axis=(1, 2)).tolist())
    assert agreement(seen, {k: stats.nbinom.pmf(k, 2, 0.5) for k in range(20)}) > 1e-3


@pytest.mark.parametrize("law", FINITE, ids=repr)
def test_finite_laws_sum_to_one_add_up_and_match_their_samples(law):
    matrices = every_matrix(law, 3)
    chances = np.exp(law.logpmf(matrices))
    assert chances.sum() == pytest.approx(1)
    assert np.exp(law.logpmf(every_matrix(law, 14 // len(law.frequencies)))).sum() == pytest.approx(1)
    fewer = np.exp(law.logpmf(every_matrix(law, 2)))
    assert chances.reshape(len(fewer), -1).sum(axis=1) == pytest.approx(fewer)
    seen = Counter(z.tobytes() for z in law.sample(3, size=20_000, seed=0))
    assert agreement(seen, {z.tobytes(): p for z, p in zip(matrices == 1, chances, strict=True)}) > 1e-3


@pytest.mark.parametrize("law", FINITE, ids=repr)
def test_forgetting_the_order_sums_over_matrices(law):
    matrices, totals = every_matrix(law, 3), Counter()
    for matrix, score in zip(matrices, law.logpmf(matrices), strict=True):
        totals[multiset(matrix)] += math.exp(score)
    for columns, total in totals.items():
        orders = len(set(itertools.permutations(columns)))
        assert math.exp(law.logpmf(matrix_of(columns, 3), order="none")) == pytest.approx(total)
        assert math.exp(law.logpmf(matrix_of(columns, 3), order="random")) == pytest.approx(total / orders)


def test_only_independent_sets_have_an_efpf():
    apart, together = [[1, 0], [0, 1]], [[0, 0], [1, 1]]  # both have counts (1, 1)
    assert math.exp(OVERLAPPING.logpmf(apart, order="random")) == pytest.approx(0.1 * 0.1)
    assert math.exp(OVERLAPPING.logpmf(together, order="random")) == pytest.approx(0.4 * 0.4)
    with pytest.raises(ValueError, match="no EFPF"):
        OVERLAPPING.log_efpf([1, 1], items=2)
    box = pb.FeatureFrequencies([0.7, 0.2]).paintbox()
    for matrix in (apart, together):
        assert box.logpmf(matrix, order="random") == pytest.approx(box.log_efpf([1, 1], items=2))


def test_a_frequency_model_is_its_paintbox():
    law = pb.FeatureFrequencies([0.7, 0.0, 0.2, 1.0])
    matrices = every_matrix(law, 2)
    assert law.paintbox().logpmf(matrices) == pytest.approx(law.logpmf(matrices))


def test_two_values_per_feature_give_a_frequency_model():
    """The factorial paintbox forgets which block is off, so it sums over the ways to mark one."""
    law = pb.FeatureFrequencies([0.7, 0.2])
    box = pb.FactorialPaintbox([pb.Paintbox([0.7, 0.3]), pb.Paintbox([0.2, 0.8])])
    for matrix in every_matrix(law, 3):
        markings = [matrix ^ flips for flips in itertools.product([0, 1], repeat=2)]
        assert box.logpmf(matrix) == pytest.approx(np.logaddexp.reduce(law.logpmf(markings)))


@given(st.sampled_from(FINITE + BUFFETS), st.permutations(range(6)), st.integers(0, 1000))
def test_items_are_exchangeable(law, order, seed):
    drawn = law.sample(6, seed=seed)
    assert drawn == law.sample(6, seed=seed)
    for listing in ("given", "random", "none"):
        score = law.logpmf(drawn, order=listing)
        assert math.isfinite(score)
        assert law.logpmf(drawn.permute(items=order), order=listing) == pytest.approx(score)


@pytest.mark.parametrize("law", [BUFFETS[0], FINITE[0], OVERLAPPING], ids=repr)
def test_a_list_of_samples_is_scored_by_what_is_on_and_not_by_labels(law):
    drawn = [law.sample(4, seed=seed) for seed in range(6)]
    assert law.logpmf(drawn).tolist() == law.logpmf(iter(drawn)).tolist() == [*map(law.logpmf, drawn)]


def test_the_impossible_scores_minus_infinity():
    assert pb.FeatureFrequencies([0.0, 1.0]).logpmf([[1, 1]]) == -math.inf
    assert pb.FeaturePaintbox([(0, 0.5), (0.5, 1)]).logpmf([[1, 1]], order="none") == -math.inf
    for law in (FINITE[0], OVERLAPPING):
        assert law.logpmf([[1, 1, 1]], order="random") == -math.inf


def test_many_items_score_finitely():
    assert math.isfinite(BUFFETS[1].log_efpf([600_000, 1], items=10**6))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pb.IndianBuffet(0.0), "mass must lie"),
        (lambda: pb.IndianBuffet(1.0, 1.0, 1.0), "discount must lie"),
        (lambda: pb.IndianBuffet(1.0, -0.5, 0.2), "concentration must lie"),
        (lambda: pb.IndianBuffet(1.0, 1.0).logpmf([[1]]), "discount has the prior"),
        (lambda: pb.FeatureFrequencies([0.5, 1.5]), "feature 1 must lie"),
        (lambda: pb.FeatureFrequencies([pb.priors.Gamma(1, 1)]), "number or a pb.priors.Beta"),
        (lambda: pb.FeatureFrequencies([]), "one or more features"),
        (lambda: pb.FeatureFrequencies([0.5] * 13).paintbox(), "at most 12"),
        (lambda: pb.FeatureFrequencies([0.5] * 30).log_efpf(range(1, 31), items=30), "too many ways"),
        (lambda: pb.FeaturePaintbox([(0, 1), (0.6, 0.2)]), "set of feature 1"),
        (lambda: pb.FeaturePaintbox([(0, 0.5)] * 9).logpmf(np.eye(9), order="none"), "too many to sum"),
        (lambda: OVERLAPPING.logpmf([[1, 0], [0, 2]]), "item 1 has 2 for feature 1"),
        (lambda: OVERLAPPING.logpmf([[1]]), "has 2 features"),
        (lambda: OVERLAPPING.logpmf([[1, 0]], order="randon"), "Did you mean 'random'"),
        (lambda: OVERLAPPING.logpmf(pb.FeaturePartition([[0, 0], [0, 1]])), "Feature 1 has several"),
        (lambda: BUFFETS[0].log_efpf([0, 1], items=2), "between 1 and items"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
