"""Theorem 4: exactly, by Monte Carlo, as a criterion, and as a likelihood."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

import paintbox as pb
from paintbox import eppf
from paintbox.partitions.integrand import largest_integrand, log_integrand

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::paintbox.ConvergenceWarning")

DP = pb.DirichletProcess(1.0)
LAWS = [
    DP,
    pb.PitmanYor(1.3, 0.4),
    pb.FiniteDirichlet(4, 0.7),
    pb.Gnedin(0.5),
    pb.MixtureOfFiniteMixtures([0.1, 0.2, 0.3, 0.4], 1.5),
    pb.Paintbox([0.2, 0.5, 0.3]),
    pb.Paintbox([0.5, 0.3]),
]
BOX = pb.FactorialPaintbox([pb.PitmanYor(1.0, 0.3), pb.Paintbox([0.5, 0.3])])
each_law = pytest.mark.parametrize("law", LAWS, ids=lambda law: type(law).__name__)


def ewens(sizes, t):
    return t ** len(sizes) * math.prod(math.factorial(n - 1) for n in sizes) / special.poch(t, sum(sizes))


def within_error(estimate, value):
    return abs(estimate.value - value) < 4 * estimate.standard_error


def test_a_value_worked_by_hand():
    pitman_yor = (1.3 * 1.6 * 0.7) / (2 * 3 * 4)
    paintbox = 2 * 0.5**2 * 0.3**2
    assert eppf.log_probability([[2, 1, 1], [2, 2]], BOX) == pytest.approx(math.log(pitman_yor * paintbox))


def test_batches_score_as_their_members_do():
    partitions = list(pb.FeaturePartition.enumerate(3, features=2))
    expected = [BOX.logpmf(f) for f in partitions]
    padded = np.array([[(0, *n, 0, 0)[:4] for n in f.counts] for f in partitions])
    for batch in [partitions, iter(partitions), [f.counts for f in partitions], padded]:
        assert eppf.log_probability(batch, BOX) == pytest.approx(expected)


def test_one_law_scores_any_number_of_features():
    batch = [[[2, 1]], pb.FeaturePartition(np.zeros((3, 0))), [[4], [1, 3], [2, 2]]]
    expected = [ewens([2, 1], 1), 1, ewens([4], 1) * ewens([1, 3], 1) * ewens([2, 2], 1)]
    assert np.exp(eppf.log_probability(batch, DP)) == pytest.approx(expected)
    assert eppf.monte_carlo(batch[1], DP).value == 1
    assert eppf.log_probability([2, 1], DP) == pytest.approx(math.log(1 / 6))


@each_law
@given(sizes=st.lists(st.integers(1, 5), min_size=1, max_size=4), data=st.data())
def test_the_function_is_symmetric_and_obeys_the_addition_rule(law, sizes, data):
    score = eppf.log_probability(sizes, law)
    assert eppf.log_probability(data.draw(st.permutations(sizes)), law) == pytest.approx(score)
    grown = [[[n + (i == j) for j, n in enumerate(sizes)]] for i in range(len(sizes))] + [[[*sizes, 1]]]
    assert np.logaddexp.reduce(eppf.log_probability(grown, law)) == pytest.approx(score, abs=1e-9)


def test_a_million_items():
    box = pb.FactorialPaintbox([DP, pb.Paintbox([0.5, 0.3])])
    counts = [[10**6], [500_000, 300_000] + [1] * 200_000]
    # The other way to colour the two blocks is less probable by a factor of 0.6 ** 200_000.
    expected = -math.log(10**6) + 10**6 * sum(w * math.log(w) for w in (0.5, 0.3, 0.2))
    assert eppf.log_probability(counts, box) == pytest.approx(expected, rel=1e-12)


@each_law
@pytest.mark.parametrize("sizes", [[4], [1, 1, 1], [3, 1, 2]])
def test_monte_carlo_matches_the_exact_value(law, sizes):
    estimate = eppf.monte_carlo(sizes, law, draws=40_000, seed=0)
    exact = math.exp(eppf.log_probability(sizes, law))
    assert within_error(estimate, exact)
    assert not within_error(estimate, 1.25 * exact)


def test_monte_carlo_puts_a_users_sticks_in_size_biased_order():
    estimate = eppf.monte_carlo([2, 1], pb.StickBreaking(lambda i, rng: rng.beta(2, 2)), draws=3000, seed=0)
    # p(2, 1) = E[sum w ** 2 - sum w ** 3], and each sum is a geometric series. Unsorted sticks would give 0.2.
    assert within_error(estimate, 0.3 / 0.7 - 0.2 / 0.8)
    assert not within_error(estimate, 0.2)


def test_the_standard_error_is_the_spread_of_repeats():
    counts, rng = [[2, 1, 1], [2, 2]], np.random.default_rng(0)
    estimates = [eppf.monte_carlo(counts, BOX, draws=500, seed=rng) for _ in range(400)]
    exact = math.exp(eppf.log_probability(counts, BOX))
    z = np.array([(estimate.value - exact) / estimate.standard_error for estimate in estimates])
    assert abs(z.mean()) < 4 / math.sqrt(400)
    assert abs(z.std() - 1) < 4 / math.sqrt(2 * 400)


@pytest.mark.parametrize("shared", [False, True])
def test_learned_parameters_are_integrated_out(shared):
    def expected(*features):
        def density(t):
            return stats.gamma.pdf(t, 1, scale=2) * math.prod(ewens(sizes, t) for sizes in features)

        return integrate.quad(density, 0, 100)[0]

    counts = [[4], [2, 2], [3, 1], [4]]
    law = pb.DirichletProcess(pb.priors.Gamma(shape=1, rate=0.5), shared=shared)
    estimate = eppf.monte_carlo(counts, pb.FactorialPaintbox([law, DP, law, law]), draws=20_000, seed=0)
    tied = ewens([2, 2], 1) * expected([4], [3, 1], [4])
    apart = ewens([2, 2], 1) * expected([4]) ** 2 * expected([3, 1])
    assert (within_error(estimate, tied), within_error(estimate, apart)) == (shared, not shared)


def test_logs_survive_underflow():
    counts = [[60, 40]] * 12
    estimate = eppf.monte_carlo(counts, DP, seed=0)
    assert estimate.value == 0
    assert abs(estimate.log_value - eppf.log_probability(counts, DP)) < 4 * estimate.relative_error < 1
    assert estimate.log_standard_error == pytest.approx(
        estimate.log_value + math.log(estimate.relative_error)
    )


def test_an_estimate_that_rests_on_few_draws_warns():
    with pytest.warns(pb.ConvergenceWarning, match="draws carry the estimate"):
        eppf.monte_carlo([100] * 20, DP, draws=1000, seed=0)


@pytest.mark.parametrize("law", [pb.Paintbox([0.1, 0.2, 0.7]), pb.FiniteDirichlet(3, 1.0)], ids=repr)
def test_an_impossible_partition_is_never_nan(law):
    counts = [[1, 1, 1, 1], [4]]
    assert eppf.log_probability(counts, law) == -math.inf
    with pytest.warns(pb.ConvergenceWarning, match="impossible"):
        estimate = eppf.monte_carlo(counts, law, draws=1000, seed=0)
    assert (estimate.value, estimate.standard_error, estimate.log_value) == (0, 0, -math.inf)


def sticks(fractions):
    return fractions * np.cumprod(np.insert(1 - fractions[:, :-1], 0, 1, axis=1), axis=1)


@each_law
def test_every_law_meets_the_criterion(law):
    verdict = eppf.symmetry(law, draws=40_000, seed=0)
    assert verdict
    assert verdict.resolution < 0.01


def test_sticks_out_of_size_biased_order_fail_the_criterion():
    rng = np.random.default_rng(0)
    dirichlet = sticks(rng.beta(1, 2, (20_000, 30)))
    assert eppf.symmetry(dirichlet)
    assert not eppf.symmetry(-np.sort(-dirichlet, axis=1))
    # With fractions V from Beta(2, 2), p(2, 1) = E[V (1 - V)] and p(1, 2) = E[(1 - V) ** 2] E[V].
    other = sticks(rng.beta(2, 2, (20_000, 30)))
    verdict = eppf.symmetry(other)
    assert verdict.counter_example == ((2, 1), (1, 2))
    assert verdict.probabilities == pytest.approx((0.2, 0.15), abs=verdict.resolution)
    # Sorting by exponential clocks puts the same sticks in size-biased order.
    order = np.argsort(rng.exponential(size=other.shape) / other, axis=1)
    assert eppf.symmetry(np.take_along_axis(other, order, axis=1))


def test_fixed_and_endless_frequencies():
    assert eppf.symmetry([0.25] * 4, items=7)
    assert eppf.symmetry([])
    assert not eppf.symmetry([0.5001, 0.4999])
    assert not eppf.symmetry(lambda rng: (0.5**i for i in itertools.count(1)), draws=2000, seed=0)


def test_rare_large_terms_give_no_false_counter_example():
    rng = np.random.default_rng(0)
    assert all(eppf.symmetry(pb.DirichletProcess(0.01), draws=50, seed=rng) for _ in range(50))


@pytest.mark.parametrize("sizes", [(2, 1), (1, 2), (1, 3, 1), (2, 2, 1)])
def test_the_bound_behind_the_criterion_is_the_maximum(sizes):
    grid = np.array(list(itertools.product(np.linspace(0, 1, 31), repeat=len(sizes))))
    largest = np.exp(log_integrand(np.array(sizes), sticks(grid))).max()
    assert largest - 1e-12 <= largest_integrand(np.array(sizes)) <= 1.01 * largest


def test_the_fitted_concentration_solves_ewens_equation():
    sizes = [50, 30, 10, 5, 3, 1, 1]
    root = optimize.brentq(lambda t: (t / (t + np.arange(100))).sum() - len(sizes), 0.01, 100)
    assert eppf.maximum_likelihood(sizes, pb.DirichletProcess()).concentration == pytest.approx(
        root, rel=1e-5
    )
    bounded = pb.DirichletProcess(pb.priors.Uniform(5, 10))
    assert eppf.maximum_likelihood(sizes, bounded).concentration == pytest.approx(5, rel=1e-5)


@pytest.mark.parametrize(
    ("truth", "free", "names"),
    [
        (pb.PitmanYor(5.0, 0.4), pb.PitmanYor(), ["concentration", "discount"]),
        (pb.PitmanYor(5.0, 0.4), pb.PitmanYor(5.0), ["discount"]),
        (pb.FiniteDirichlet(6, 0.7), pb.FiniteDirichlet(6), ["concentration"]),
    ],
)
def test_parameters_are_recovered(truth, free, names):
    f = pb.FactorialPaintbox(truth, features=400).sample(300, seed=0)
    fitted = eppf.maximum_likelihood(f, free)
    gain = eppf.log_probability(f, fitted) - eppf.log_probability(f, truth)
    assert 0 <= 2 * gain < stats.chi2.isf(1e-3, len(names))
    assert [getattr(fitted, n) for n in names] == pytest.approx([getattr(truth, n) for n in names], rel=0.1)


@pytest.mark.parametrize("seed", range(8))
def test_no_search_from_the_truth_beats_the_fit(seed):
    rng = np.random.default_rng(seed)
    start = [rng.uniform(-1, 5), rng.uniform(0, 0.9)]
    sizes = np.bincount(pb.PitmanYor(np.exp(start[0]), start[1]).sample(1000, seed=rng))

    def loss(point):
        return -eppf.log_probability(sizes, pb.PitmanYor(np.exp(point[0]), point[1]))

    rival = optimize.minimize(loss, start, method="Nelder-Mead", bounds=[(-18, 18), (0, 0.999)])
    assert eppf.log_probability(sizes, eppf.maximum_likelihood(sizes, pb.PitmanYor())) > -rival.fun - 1e-4


def test_features_are_fitted_apart_unless_they_share():
    counts = [[8, 1, 1], [3, 2, 2, 1, 1, 1], [5, 5]]
    free, shared = pb.DirichletProcess(), pb.DirichletProcess(shared=True)
    apart = eppf.maximum_likelihood(counts, pb.FactorialPaintbox([free, free, DP]))
    assert apart.laws == (*(eppf.maximum_likelihood(sizes, free) for sizes in counts[:2]), DP)
    tied = eppf.maximum_likelihood(counts, pb.FactorialPaintbox([shared, shared, DP]))
    pooled = eppf.maximum_likelihood(counts[:2], free).concentration
    assert [law.concentration for law in tied.laws] == [pooled, pooled, 1.0]


def test_a_likelihood_with_no_maximum_warns():
    with pytest.warns(pb.ConvergenceWarning, match="no upper limit on the concentration"):
        eppf.maximum_likelihood([1] * 10, pb.DirichletProcess())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: eppf.log_probability([], BOX), "counts are empty"),
        (lambda: eppf.log_probability([[], [2]], BOX), "feature 0 are empty"),
        (lambda: eppf.log_probability([[2], []], BOX), "feature 1 are empty"),
        (lambda: eppf.log_probability([[2], [2, 0]], BOX), "feature 1 must be at least 1"),
        (lambda: eppf.log_probability([[2], [1.5, 0.5]], BOX), "whole numbers"),
        (lambda: eppf.log_probability([[2], [2, 1]], BOX), "same items"),
        (lambda: eppf.log_probability([[[2], [2]], [[2]]], BOX), "Partition 1 has 1 feature"),
        (lambda: eppf.log_probability(np.zeros((1, 2, 3), int), BOX), "none may be empty"),
        (lambda: eppf.log_probability(BOX, [[2], [2]]), "law must be"),
        (lambda: eppf.log_probability([2], pb.DirichletProcess()), "monte_carlo"),
        (lambda: eppf.monte_carlo([[[2]], [[2]]], DP), "one feature partition"),
        (lambda: eppf.monte_carlo([2], DP, draws=1), "draws must be at least 2"),
        (lambda: eppf.symmetry([0.7, 0.7]), "sum to at most 1"),
        (lambda: eppf.symmetry([0.7, np.nan]), "at least 0"),
        (lambda: eppf.symmetry(lambda rng: rng.random()), "sequence of frequencies"),
        (lambda: eppf.symmetry(BOX), "one feature's law"),
        (lambda: eppf.symmetry(DP, items=40), "at most 12"),
        (lambda: eppf.maximum_likelihood([2], DP), "no parameter to fit"),
        (lambda: eppf.maximum_likelihood([1, 1, 1], pb.FiniteDirichlet(2)), "impossible"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
