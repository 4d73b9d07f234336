"""Laws at their limits: bad input, lazy sticks, batches on many cores, and large tables."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import paintbox as pb
from paintbox.extend import Budget
from paintbox.partitions.laws import batches, mixture, realised

Mixture = pb.MixtureOfFiniteMixtures
DP = pb.DirichletProcess(1.0)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: pb.Paintbox([0.7, 0.4]), "sum to at most 1"),
        (lambda: pb.Gnedin(shared="no"), "shared must be True or False"),
        (lambda: pb.Paintbox([0.7, np.nan]), "weight 1 is nan"),
        (lambda: pb.Paintbox(0.5), "flat list"),
        (lambda: pb.Paintbox([0.5]).locate([1.0]), "points must lie"),
        (lambda: pb.PitmanYor(1, 1), "discount must lie"),
        (lambda: pb.Gnedin(1), "gamma must lie"),
        (lambda: pb.FiniteDirichlet(2.5), "blocks must be a whole number"),
        (lambda: Mixture(stats.poisson(3)), "loc=1"),
        (lambda: Mixture([0.5, 0.4]), "must sum to 1"),
        (lambda: Mixture([1.5, -0.5]), "probability of 2 blocks"),
        (lambda: Mixture(3), "pb.FiniteDirichlet"),
        (lambda: Mixture(stats.norm()), "discrete"),
        (lambda: Mixture([1], pb.priors.Gamma(1, 1)), "needs a number"),
        (lambda: pb.StickBreaking([0.5]), "must be callable"),
        (lambda: pb.StickBreaking(lambda index, rng: 2).sample(3), "gave 2 for stick 0"),
        (lambda: pb.StickBreaking(lambda index, rng: 0.5).logpmf([0]), "pb.eppf.monte_carlo"),
        (lambda: pb.PitmanYor(1.0).logpmf([0]), "prior on discount.*pb.eppf.monte_carlo"),
        (lambda: pb.Paintbox([0.05] * 20).logpmf(np.repeat(range(20), range(1, 21))), "pb.eppf.monte_carlo"),
        (lambda: pb.PitmanYor(1, 0.7).paintbox(seed=0).logpmf([0, 0]), "pb.eppf.monte_carlo"),
        (lambda: DP.logpmf([]), "one or more items"),
        (lambda: DP.logpmf([0, None]), "missing"),
        (lambda: DP.logpmf([[0, 1], [0]]), "one label per item"),
        (lambda: DP.sample(0), "items must be at least 1"),
        (lambda: pb.DirichletProcess().extend(range(500), 1, seed=0), "Raise draws="),
        (lambda: pb.CrossCat(rows=pb.Paintbox([1])), "Gibbs-type"),
        (lambda: pb.CrossCat(columns=Mixture([1]), views=[["x0"], ["x1"]]).simulate(5, 2), "at most 1 views"),
    ],
)
def test_bad_input_says_what_to_do(attempt, words):
    with pytest.raises((ValueError, TypeError), match=words):
        attempt()


@pytest.mark.parametrize("law", [pb.FiniteDirichlet(2, 1), Mixture([0.5, 0.5]), pb.Paintbox([0.5, 0.5])])
def test_an_impossible_partition_scores_minus_infinity_and_has_no_next_item(law):
    assert law.logpmf([0, 1, 2]) == -math.inf
    assert law.next_probabilities([0, 1])[-1] == 0
    for attempt in (law.next_probabilities, lambda labels: law.extend(labels, 1)):
        with pytest.raises(ValueError, match="impossible"):
            attempt([0, 1, 2])


def test_dust():
    assert pb.Paintbox([0.1] * 10).dust == 0
    assert pb.Paintbox([]).sample(3).tolist() == [0, 1, 2]
    assert pb.Paintbox([]).logpmf([[0, 1], [0, 0]]).tolist() == [0, -math.inf]
    assert pb.Paintbox([]).next_probabilities([0]).tolist() == [0, 1]
    labels = np.append(np.zeros(500_000, int), np.arange(500_000) + 1)
    assert pb.Paintbox([0.5]).logpmf(labels) == pytest.approx(10**6 * math.log(0.5), abs=1e-6)


def test_batches_keep_their_leading_axes():
    labels = DP.sample(5, size=6, seed=0)
    assert DP.logpmf(labels.astype(str).reshape(2, 3, 5)).ravel().tolist() == [DP.logpmf(x) for x in labels]
    assert DP.logpmf([1, "1"]) == DP.logpmf([0, 1])


@pytest.mark.parametrize("law", [pb.PitmanYor(), Mixture([0.5, 0.5]), pb.Paintbox([0.5, 0.3])])
def test_large_batches_are_the_same_on_any_number_of_cores(law, monkeypatch):
    found = []
    for cores in (1, 3):
        monkeypatch.setattr(batches, "cores", lambda cores=cores: cores)
        found.append(law.sample(16, size=4 * batches.LABELS_PER_PART // 16, seed=0))
    assert np.array_equal(*found)
    assert len({part.tobytes() for part in np.split(found[0], 4)}) == 4


def test_sticks_grow_as_needed_whatever_was_asked_before():
    first, second = (pb.PitmanYor(1, 0.4).paintbox(seed=0) for _ in range(2))
    at_first = len(first.weights)
    second.locate([0.99])
    stick = first.locate(0.9999)
    assert at_first < stick == second.locate(0.9999)
    assert np.array_equal(first.weights, second.weights)
    assert first.weights[:stick].sum() <= 0.9999 < first.weights[: stick + 1].sum()
    assert first.weights.sum() + first.remainder == pytest.approx(1)


def test_points_beyond_the_last_stick_laid_out_follow_the_law(monkeypatch):
    monkeypatch.setattr(realised.RealisedPaintbox._break_until, "__defaults__", (16,))
    law, rng = pb.PitmanYor(30, 0.5), np.random.default_rng(0)
    blocks = [law.paintbox(seed=rng).sample(60, seed=rng).max() + 1 for _ in range(1_000)]
    assert np.mean(blocks) == pytest.approx(law.blocks_pmf(60) @ np.arange(61), abs=4 * stats.sem(blocks))


def test_an_endless_paintbox_scores_pairs_by_its_squared_weights():
    box = DP.paintbox(seed=0)
    assert math.exp(box.logpmf([0, 0])) == pytest.approx((box.weights**2).sum(), rel=1e-12)


def test_a_mixture_reaches_far_into_its_priors_tail():
    labels, numbers = np.arange(20_000) % 5_000, range(5_000, 6_500)
    terms = [
        m * math.log(0.5) + pb.FiniteDirichlet(m, 1)._log_eppf(np.full((1, 5_000), 4))[0] for m in numbers
    ]
    assert Mixture(stats.geom(0.5)).logpmf(labels) == pytest.approx(np.logaddexp.reduce(terms), abs=1e-6)


def test_a_prior_may_overflow_far_from_its_mass():
    by_hand = Mixture(lambda m: math.exp(-1) / math.factorial(m - 1))
    assert by_hand.blocks_pmf(5) == pytest.approx(Mixture(stats.poisson(1, loc=1)).blocks_pmf(5))


def test_a_fit_warns_at_the_end_of_a_mixtures_table(monkeypatch):
    monkeypatch.setattr(mixture, "TABULATED_BLOCKS", 2)
    table = pd.DataFrame({"x": np.repeat([0, 50, 100], 20) + np.random.default_rng(0).normal(size=60)})
    sampler = pb.CrossCat(rows=Mixture(stats.geom(0.123))).bind(table, "search")
    rng = np.random.default_rng(0)
    with pytest.warns(pb.ConvergenceWarning, match="cut off"):
        sampler.advance(sampler.start(rng, Budget()), 20, 0, 1, rng)


@pytest.mark.parametrize("shared", [False, True])
def test_a_law_prints_as_the_call_that_makes_it(shared):
    names = {name: getattr(module, name) for module in (pb, pb.priors) for name in module.__all__}
    kinds = (pb.PitmanYor, pb.DirichletProcess, pb.Gnedin)
    for law in [*(kind(shared=shared) for kind in kinds), pb.FiniteDirichlet(3, shared=shared)]:
        assert eval(repr(law), names) == law
        assert ("shared" in repr(law)) == shared
