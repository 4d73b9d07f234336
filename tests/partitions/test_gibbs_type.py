"""A law made from its weights, beside the built-in laws whose weights they are."""

import math
import pickle

import numpy as np
import pytest
from gibbs_weights import MIXED, THREE_BLOCKS, as_gibbs_type, pitman_yor, three_blocks
from test_laws import agreement, partitions

import paintbox as pb
from paintbox.partitions.laws.urn import NO_BLOCKS

DIRICHLET = pb.GibbsType(discount=0, log_weight=lambda n, k: k * math.log(2) - math.lgamma(2 + n))
MIXTURES = {
    "Pitman-Yor": (as_gibbs_type(0.7, 0.2), [pb.PitmanYor(0.7, 0.2)]),
    "Dirichlet": (DIRICHLET, [pb.DirichletProcess(2.0)]),
    "finite": (THREE_BLOCKS, [pb.FiniteDirichlet(3, 0.7)]),
    "mixed": (MIXED, [pb.PitmanYor(-0.2, 0.4), pb.PitmanYor(3.0, 0.4)]),
}
each_law = pytest.mark.parametrize(("law", "parts"), MIXTURES.values(), ids=MIXTURES)


def truth(parts, labels):
    return np.mean([np.exp(part.logpmf(labels)) for part in parts], axis=0)


@each_law
def test_probabilities_are_those_of_the_same_law_built_in(law, parts):
    for items in (1, 2, 7):
        probabilities = np.exp(law.logpmf(partitions(items)))
        assert probabilities == pytest.approx(truth(parts, partitions(items)), rel=1e-10, abs=0)
        assert probabilities.sum() == pytest.approx(1)
    blocks = np.mean([part.blocks_pmf(600) for part in parts], axis=0)
    assert law.blocks_pmf(600) == pytest.approx(blocks, abs=1e-10)
    joint = truth(parts, [[0, 1, 0, label] for label in range(3)])
    assert law.next_probabilities(["b", "a", "b"]) == pytest.approx(joint / joint.sum())


@each_law
def test_every_way_of_sampling_matches_the_probabilities(law, parts):
    rng, possible = np.random.default_rng(0), partitions(5)
    parameters, exact = law._draw_parameters(1, rng)[0], truth(parts, possible)
    assert agreement(law.sample(5, size=20_000, seed=rng), possible, exact) > 1e-4
    whole = np.array([law._seat(parameters, NO_BLOCKS, 5, rng) for _ in range(4_000)])
    assert agreement(whole, possible, exact) > 1e-4
    given = (possible[:, :3] == [0, 1, 0]).all(axis=1)
    extended = np.array([law.extend([7, 3, 7], 2, seed=rng) for _ in range(1_500)])
    assert agreement(extended, possible[given], exact[given]) > 1e-4


def test_the_comparison_rejects_a_slightly_wrong_law():
    exact = truth([pb.PitmanYor(0.7, 0.2)], partitions(5))
    assert agreement(as_gibbs_type(0.7, 0.24).sample(5, size=20_000, seed=0), partitions(5), exact) < 1e-4


def test_it_is_a_feature_of_any_paintbox():
    ours, theirs = as_gibbs_type(0.7, 0.2), pb.PitmanYor(0.7, 0.2)
    for make in (
        lambda law: pb.FactorialPaintbox(law, features=2),
        lambda law: pb.FragmentationChain(law, features=2),
        lambda law: pb.DependentPaintbox(law, colours=law, features=2),
    ):
        drawn = make(ours).sample(6, seed=0)
        assert make(ours).logpmf(drawn) == pytest.approx(make(theirs).logpmf(drawn))
    counts = [[3, 1], [2, 2]]
    exact = pb.eppf.log_probability(counts, theirs)
    assert pb.eppf.log_probability(counts, ours) == pytest.approx(exact)
    estimate = pb.eppf.monte_carlo(counts, pb.FactorialPaintbox([ours, theirs]), draws=5_000, seed=0)
    assert estimate.log_value == pytest.approx(exact, abs=4 * estimate.relative_error)


def test_it_is_a_value():
    copy = pickle.loads(pickle.dumps(MIXED))
    assert len({MIXED, copy, THREE_BLOCKS}) == 2
    assert np.array_equal(MIXED.sample(30, seed=1), copy.sample(30, seed=1))
    assert repr(MIXED) == "GibbsType(discount=0.4, log_weight=two_concentrations)"


def test_impossible_partitions():
    assert THREE_BLOCKS.logpmf([0, 1, 2, 3]) == -math.inf
    assert (THREE_BLOCKS._most_blocks(50), MIXED._most_blocks(50)) == (3, 50)
    with pytest.raises(ValueError, match="mpossible"):
        THREE_BLOCKS.extend([0, 1, 2, 3], 1)
    with pytest.raises(ValueError, match="mpossible"):
        THREE_BLOCKS.next_probabilities([0, 1, 2, 3])


@pytest.mark.parametrize(
    ("discount", "log_weight", "error", "message"),
    [
        (-0.6, three_blocks, ValueError, r"breaks V\(n, k\).*\(1, 1\)"),
        (-0.7, lambda n, k: three_blocks(n, k) + 1, ValueError, r"log_weight\(1, 1\) must be 0"),
        (-0.7, lambda n, k: math.nan if n == 4 else three_blocks(n, k), ValueError, r"\(4, 2\) gave nan"),
        (0.0, lambda n, k: None, ValueError, "gave None"),
        (0.0, [0.0], TypeError, "must be a function"),
        (1.0, three_blocks, ValueError, "discount"),
        (pb.priors.Beta(1, 1), three_blocks, TypeError, "needs a number"),
    ],
)
def test_a_faulty_law_is_refused_when_it_is_made(discount, log_weight, error, message):
    with pytest.raises(error, match=message):
        pb.GibbsType(discount=discount, log_weight=log_weight)


@pytest.mark.parametrize(("fault", "message"), [(math.nan, "gave nan"), (0.01, "breaks V")])
@pytest.mark.parametrize(
    "use",
    [
        lambda law: law.sample(30, seed=0),
        lambda law: law.logpmf(np.arange(30) % 2),
        lambda law: law.next_probabilities(np.arange(30) % 2),
        lambda law: law.blocks_pmf(30),
        lambda law: pb.fit(np.arange(30.0)[:, None] ** 0.5, pb.CrossCat(rows=law)),
    ],
)
def test_a_fault_among_many_items_is_found_when_it_matters(use, fault, message):
    def log_weight(n, k):
        return pitman_yor(n, k, t=1.0, d=0.3) + (fault * n if n > 20 else 0)

    with pytest.raises(ValueError, match=message):
        use(pb.GibbsType(discount=0.3, log_weight=log_weight))


def test_what_it_cannot_do_is_refused():
    with pytest.raises(ValueError, match="has no sticks"):
        MIXED.paintbox(seed=0)
    with pytest.raises(TypeError, match="subclusters must be"):
        pb.LatentAttributes(subclusters=MIXED)
    table = np.arange(8.0)[:, None] ** 0.5
    with pytest.raises(ValueError, match="not GibbsType"):
        pb.fit(table, pb.CrossCat(rows=MIXED), method="variational")

    def all_or_nothing(n, k):
        return 0.0 if n == 1 else math.log(0.5) - math.lgamma(n) * (k == 1) if k in (1, n) else -math.inf

    with pytest.raises(ValueError, match="cannot cross that gap"):
        pb.fit(table, pb.CrossCat(rows=pb.GibbsType(discount=0, log_weight=all_or_nothing)))
