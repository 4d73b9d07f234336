"""What every law must do, judged by enumeration and by formulas written here from the definitions."""

import functools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import paintbox as pb


@functools.cache
def partitions(items):
    found = [()]
    for _ in range(items):
        found = [(*labels, label) for labels in found for label in range(max(labels, default=-1) + 2)]
    return np.array(found)


def rising(x, n):
    return math.prod(x + i for i in range(n))


def pitman_yor(t, d):
    def probability(sizes):
        opened = math.prod(t + i * d for i in range(1, len(sizes)))
        return opened * math.prod(rising(1 - d, n - 1) for n in sizes) / rising(t + 1, sum(sizes) - 1)

    return probability


def mixture(prior, a):
    """Dirichlet-multinomial labels, times the number of ways to label the blocks."""
    return lambda sizes: (
        math.prod(rising(a, n) for n in sizes)
        * sum(p * math.perm(m, len(sizes)) / rising(a * m, sum(sizes)) for m, p in prior.items())
    )


def gnedin(g):
    def probability(sizes):
        total, n = 1.0, 0
        for k, size in enumerate(sizes):
            for s in range(size):
                if n:
                    total *= ((s + 1) * (n - k - 1 + g) if s else k * (k - g)) / (n * (n + g))
                n += 1
        return total

    return probability


def kingman(weights, dust):
    def probability(sizes):
        if not sizes:
            return 1.0
        on_sticks = sum(
            w ** sizes[0] * kingman(weights[:i] + weights[i + 1 :], dust)(sizes[1:])
            for i, w in enumerate(weights)
        )
        return on_sticks + (dust * probability(sizes[1:]) if sizes[0] == 1 else 0.0)

    return probability


def halving(m):
    return 0.5**m


def pitman_yor_sticks(index, rng):
    return rng.beta(0.8, 0.7 + 0.2 * (index + 1))


def smallest_first(index, rng):
    return [0.1, 1 / 3, 1.0][index]


REALISED = pb.FiniteDirichlet(4, 2.0).paintbox(seed=0)
EXACT = {
    pb.DirichletProcess(1.5): pitman_yor(1.5, 0),
    pb.PitmanYor(0.7, 0.2): pitman_yor(0.7, 0.2),
    pb.PitmanYor(-0.3, 0.4): pitman_yor(-0.3, 0.4),
    pb.FiniteDirichlet(3, 0.7): mixture({3: 1}, 0.7),
    pb.Gnedin(0.7): gnedin(0.7),
    pb.MixtureOfFiniteMixtures([0, 0.4, 0, 0, 0.6], 0.5): mixture({2: 0.4, 5: 0.6}, 0.5),
    pb.MixtureOfFiniteMixtures(halving, 2.0): mixture({m: 0.5**m for m in range(1, 90)}, 2.0),
    pb.MixtureOfFiniteMixtures(stats.poisson(2, loc=1)): mixture(
        {m + 1: math.exp(-2) * 2**m / math.factorial(m) for m in range(60)}, 1.0
    ),
    pb.Paintbox([0.2, 0.0, 0.5, 0.1]): kingman([0.2, 0.5, 0.1], 0.2),
    pb.Paintbox([0.3, 0.3, 0.4]): kingman([0.3, 0.3, 0.4], 0.0),
    REALISED: kingman(REALISED.weights.tolist(), 0.0),
}
NODES, WEIGHTS = np.polynomial.legendre.leggauss(30)
SIMULATED = {
    pb.StickBreaking(pitman_yor_sticks): pitman_yor(0.7, 0.2),
    pb.StickBreaking(smallest_first): kingman([0.1, 0.3, 0.6], 0.0),
    pb.DirichletProcess(pb.priors.Uniform(0, 6)): lambda n: pitman_yor(3 * (NODES + 1), 0)(n) @ WEIGHTS / 2,
    pb.Gnedin(pb.priors.Uniform(0.5, 1)): lambda n: gnedin((NODES + 3) / 4)(n) @ WEIGHTS / 2,
}
FORMULAS = EXACT | SIMULATED


def name(law):
    return law.function.__name__ if isinstance(law, pb.StickBreaking) else repr(law)


exact_laws = pytest.mark.parametrize("law", EXACT, ids=name)
all_laws = pytest.mark.parametrize("law", FORMULAS, ids=name)


def truth(law, labels):
    return np.array([FORMULAS[law](np.bincount(row).tolist()) for row in labels])


def agreement(samples, possible, probabilities):
    """The p-value of the samples' frequencies, with rare partitions pooled; 0 if one is impossible."""
    code = samples.shape[1] ** np.arange(samples.shape[1])[::-1]
    seen = np.bincount(np.searchsorted(possible @ code, samples @ code), minlength=len(possible))
    if seen[probabilities == 0].any() or not np.isin(samples @ code, possible @ code).all():
        return 0.0
    expected = len(samples) * probabilities / probabilities.sum()
    cells = np.where(expected < 10, np.argmax(expected), np.arange(len(expected)))
    seen, expected = np.bincount(cells, seen), np.bincount(cells, expected)
    return stats.chisquare(seen[expected > 0], expected[expected > 0]).pvalue


@exact_laws
def test_probabilities_match_the_definition_sum_to_one_and_obey_the_addition_rule(law):
    before = np.ones(1)
    for items in range(1, 8):
        labels = partitions(items)
        probabilities = np.exp(law.logpmf(labels))
        assert probabilities == pytest.approx(truth(law, labels), rel=1e-10, abs=0)
        assert probabilities.sum() == pytest.approx(1, abs=1e-12)
        assert np.add.reduceat(probabilities, np.flatnonzero(labels[:, -1] == 0)) == pytest.approx(before)
        assert law.blocks_pmf(items) == pytest.approx(np.bincount(labels.max(axis=1) + 1, probabilities))
        before = probabilities


@all_laws
@pytest.mark.parametrize("items", [4, 7])
def test_samples_match_the_probabilities(law, items):
    samples = law.sample(items, size=10_000 if isinstance(law, pb.StickBreaking) else 100_000, seed=0)
    assert agreement(samples, partitions(items), truth(law, partitions(items))) > 1e-4


def test_the_comparison_rejects_a_slightly_wrong_law():
    samples = pb.PitmanYor(0.7, 0.22).sample(7, size=100_000, seed=0)
    assert agreement(samples, partitions(7), truth(pb.PitmanYor(0.7, 0.2), partitions(7))) < 1e-4


@all_laws
def test_items_drawn_through_a_paintbox_match_the_probabilities(law):
    rng = np.random.default_rng(0)
    samples = np.array([law.paintbox(seed=rng).sample(4, seed=rng) for _ in range(1_500)])
    assert agreement(samples, partitions(4), truth(law, partitions(4))) > 1e-4


@all_laws
def test_frequencies_in_order_of_appearance_give_theorem_4(law):
    frequencies = law._frequencies(4, 20_000, np.random.default_rng(0))
    for sizes in [(3,), (2, 1), (1, 2), (1, 1, 2), (2, 1, 1), (1, 1, 1, 1)]:
        own = frequencies[:, : len(sizes)]
        terms = (own ** (np.array(sizes) - 1)).prod(axis=1) * (1 - own.cumsum(axis=1)[:, :-1]).prod(axis=1)
        error = terms.std() / len(terms) ** 0.5
        assert terms.mean() == pytest.approx(FORMULAS[law](list(sizes)), abs=4.5 * error + 1e-12)


@all_laws
def test_the_next_item_and_the_number_of_blocks(law):
    exact, joint = law in EXACT, truth(law, [[0, 1, 0, label] for label in range(3)])
    found = law.next_probabilities(["b", "a", "b"], seed=0)
    assert found == pytest.approx(joint / joint.sum(), abs=1e-12 if exact else 0.015)
    blocks = np.bincount(partitions(4).max(axis=1) + 1, truth(law, partitions(4)))
    assert law.blocks_pmf(4, seed=0) == pytest.approx(blocks, abs=1e-12 if exact else 0.02)
    assert law.next_probabilities([]).tolist() == [1.0]


@all_laws
def test_extending_draws_from_the_conditional_law(law):
    rng, slow = np.random.default_rng(0), isinstance(law, pb.StickBreaking)
    samples = np.array([law.extend([7, 3, 7], 2, draws=80, seed=rng) for _ in range(400 if slow else 1_200)])
    possible = partitions(5)[(partitions(5)[:, :3] == [0, 1, 0]).all(axis=1)]
    assert agreement(samples, possible, truth(law, possible)) > 1e-4


@given(st.sampled_from(list(EXACT)), st.lists(st.integers(-2, 3), min_size=1, max_size=12), st.data())
def test_probability_ignores_the_order_of_items_and_the_names_of_blocks(law, labels, data):
    shuffled = [f"block {label}" for label in data.draw(st.permutations(labels))]
    assert law.logpmf(shuffled) == pytest.approx(law.logpmf(np.array(labels)))


@all_laws
def test_laws_are_values_and_samples_follow_the_seed(law):
    copy = pickle.loads(pickle.dumps(law))
    assert len({law, copy}) == 1
    assert list(FORMULAS).count(law) == 1
    assert np.array_equal(law.sample(30, seed=1), copy.sample(30, seed=1))
    assert not np.array_equal(law.sample(30, seed=1), law.sample(30, seed=2))
    assert not law._fixed(np.random.default_rng(0))._learned()


@exact_laws
def test_a_million_items_obey_the_addition_rule(law):
    labels = np.arange(10**6) % 2
    steps = [law.logpmf(np.append(labels, label)) for label in range(3)]
    assert np.logaddexp.reduce(steps) == pytest.approx(law.logpmf(labels), abs=1e-6)
    assert np.isfinite(steps[0])


@pytest.mark.parametrize("law", [pb.PitmanYor(1, 0.5), pb.Gnedin(0.5), pb.FiniteDirichlet(50, 0.1)], ids=name)
def test_the_number_of_blocks_among_many_items(law):
    cumulative = law.blocks_pmf(2_000).cumsum()
    blocks = law.sample(2_000, size=2_000, seed=0).max(axis=1) + 1
    assert cumulative[-1] == pytest.approx(1)
    assert np.abs(np.bincount(blocks, minlength=2_001).cumsum() / 2_000 - cumulative).max() < 0.045


@pytest.mark.parametrize("t", [1e-12, 1.0, 150.0, 1e14])
@pytest.mark.parametrize("d", [0.0, 1e-13, 0.004, 0.999])
def test_extreme_parameters_lose_no_accuracy(t, d):
    expected = math.log(pitman_yor(t, d)([3, 1, 2]))
    assert pb.PitmanYor(t, d).logpmf([0, 0, 0, 1, 2, 2]) == pytest.approx(expected, abs=1e-10)


def test_late_blocks_grow_like_early_ones():
    """Labels from 255 on are stored apart. Given its blocks, an urn's shares are a martingale."""
    law, known, rng = pb.FiniteDirichlet(600, 1.0), np.arange(1_800) % 600, np.random.default_rng(0)
    counts = sum(np.bincount(law.extend(known, 3_000, seed=rng)[1_800:], minlength=600) for _ in range(100))
    variance = 100 * 3_000 * (1 / 600) * (599 / 600) * (3_000 + 2_400) / (1 + 2_400)
    assert np.abs(counts - 500).max() < 4.5 * variance**0.5
