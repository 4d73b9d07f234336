"""Over many samples with a known true risk, the bounds hold as often as they promise, and misuse is caught."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binom, binomtest

from paintbox import vote
from paintbox.vote import Hierarchy, bounds, expected
from paintbox.vote.deviation import Deviation

DELTA = 0.25
ROWS = 1000
UNLABELLED = 5000


@dataclass(frozen=True)
class Trial:
    """What a learner sees on one sample, and the truth about the vote that it chose."""

    risk: float
    disagreement: float
    joint_error: float
    unlabelled_disagreement: float
    errors: int
    divergence: float
    true_risk: float


def observe(outputs, labels, posterior, prior, unlabelled, true_risk):
    weights = posterior.flat
    return Trial(
        vote.gibbs_risk(outputs, labels, weights),
        vote.disagreement(outputs, weights),
        vote.joint_error(outputs, labels, weights),
        vote.disagreement(unlabelled, weights),
        round(ROWS * vote.vote_risk(outputs, labels, weights)),
        posterior.divergence(prior),
        true_risk,
    )


def hellinger(a, b):
    return 2 - 2 * np.sqrt(a * b) - 2 * np.sqrt((1 - a) * (1 - b))


BOUNDS = {
    "mcallester": lambda t, **options: bounds.mcallester(t.risk, **options),
    "seeger": lambda t, **options: bounds.seeger(t.risk, **options),
    "catoni": lambda t, **options: bounds.catoni(t.risk, c=2, **options),
    "general": lambda t, **options: bounds.general(t.risk, deviation=hellinger, **options),
    "tandem": lambda t, **options: bounds.tandem(t.joint_error, **options),
    "c_bound": lambda t, **options: bounds.c_bound(t.risk, t.disagreement, **options),
    "joint_c_bound": lambda t, **options: bounds.joint_c_bound(t.joint_error, t.disagreement, **options),
    "semi_supervised": lambda t, **options: bounds.c_bound(
        t.risk, t.unlabelled_disagreement, unlabelled_rows=UNLABELLED, **options
    ),
    "holdout": lambda t, rows, divergence, delta: bounds.holdout(t.errors, rows=rows, delta=delta),
}
UNIFORM_BOUNDS = [name for name in BOUNDS if name != "holdout"]


@pytest.fixture(scope="module", autouse=True)
def each_moment_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(expected, "Deviation", cache(Deviation))
        yield


@cache
def certificate(name, trial):
    try:
        return BOUNDS[name](trial, rows=ROWS, divergence=trial.divergence, delta=DELTA)
    except ValueError as error:
        # Unlabelled rows can expose a sample that flatters the vote. That counts as a failed bound.
        if "No vote has" not in str(error):
            raise
        return 0.0


def covers(name, trials):
    """Whether a binomial test accepts that the bound fails at most DELTA of the time."""
    failures = sum(certificate(name, trial) < trial.true_risk for trial in trials)
    return binomtest(failures, len(trials), DELTA, alternative="greater").pvalue > 0.001


# A world that leaves the bounds little slack. Rows fall in two halves. Each of two views has VOTERS voters, who err
# independently, and only on the view's own half. The learner gives equal weight to each view's luckiest voter. Every
# error of theirs is a tie, so the vote's true risk equals 2R, 4e and the C-bound, all at once.
VOTERS = 1e26
VOTER_RISK = 0.1


@pytest.fixture(scope="module")
def lucky():
    rng, trials = np.random.default_rng(0), []
    # A view's second column stands for all the voters that were not chosen.
    prior = Hierarchy([0.5, 0.5], [[1 / VOTERS, 1]] * 2)
    posterior = Hierarchy([0.5, 0.5], [[1, 0]] * 2)

    def outputs(errors, rows):
        first, second = np.repeat([[-1, 1, 1], [1, -1, 1]], [*errors, rows - sum(errors)], axis=1)
        return np.column_stack([first, np.zeros(rows), second, np.zeros(rows)])

    for _ in range(100):
        # The least of many binomial counts, by inverting its distribution function.
        halves = rng.multinomial(ROWS, [0.5, 0.5])
        fewest = [
            np.argmax(VOTERS * binom.cdf(range(60), n, 2 * VOTER_RISK) > rng.exponential()) for n in halves
        ]
        unlabelled = outputs(rng.multinomial(UNLABELLED, [VOTER_RISK, VOTER_RISK, 0.8])[:2], UNLABELLED)
        trials.append(
            observe(outputs(fewest, ROWS), np.ones(ROWS), posterior, prior, unlabelled, 2 * VOTER_RISK)
        )
    return trials


def neighbours(leak, learn=True):
    """Nearest-neighbour voters, one per column, in a finite population that gives each vote's risk exactly."""
    rng, trials = np.random.default_rng(1), []
    classes = rng.choice([-1, 1], 5000)
    features = classes[:, None] * np.array([2, 1.5, 1.5, 1]) + rng.normal(size=(len(classes), 4))
    ranks = features.argsort(axis=0).argsort(axis=0)
    labels = np.where(rng.random(len(classes)) < 0.1, -classes, classes)
    prior = Hierarchy.uniform([1, 3])
    for _ in range(40):
        fitting, certifying = rng.integers(len(labels), size=(2, ROWS))
        fitting, columns = certifying if leak else fitting, []
        for rank in ranks.T:
            seen = fitting[np.argsort(rank[fitting])]
            columns.append(labels[seen[np.searchsorted((rank[seen[1:]] + rank[seen[:-1]]) / 2, rank)]])
        everyone = np.column_stack(columns)
        outputs, answers = everyone[certifying], labels[certifying]
        weights = softmax(np.log(prior.flat) + learn * 5 * answers @ outputs / ROWS)
        unlabelled = everyone[rng.integers(len(labels), size=UNLABELLED)]
        truth = np.mean(labels * (everyone @ weights) < 1e-12)
        trials.append(
            observe(outputs, answers, Hierarchy.from_flat(weights, [1, 3]), prior, unlabelled, truth)
        )
    return trials


@pytest.fixture(scope="module")
def honest():
    return neighbours(leak=False)


@pytest.fixture(scope="module")
def leaked():
    return neighbours(leak=True)


@pytest.mark.parametrize("name", UNIFORM_BOUNDS)
@pytest.mark.parametrize("world", ["lucky", "honest"])
def test_each_bound_fails_no_more_often_than_delta(name, world, request):
    trials = request.getfixturevalue(world)
    assert covers(name, trials)
    assert max(certificate(name, trial) for trial in trials) < 0.9


@pytest.mark.parametrize("name", UNIFORM_BOUNDS)
def test_leaving_out_the_divergence_is_caught(name, lucky):
    assert not covers(name, [replace(trial, divergence=0) for trial in lucky])


@pytest.mark.parametrize("name", ["seeger", "catoni"])
def test_even_four_fifths_of_the_divergence_is_caught(name, lucky):
    assert not covers(name, [replace(trial, divergence=0.8 * trial.divergence) for trial in lucky])


@pytest.mark.parametrize("name", BOUNDS)
def test_voters_fitted_on_the_certifying_rows_are_caught(name, leaked):
    assert not covers(name, leaked)


def test_holdout_covers_fixed_weights_but_not_learned_ones(lucky):
    assert covers("holdout", neighbours(leak=False, learn=False))
    assert not covers("holdout", lucky)


def mean(trials, field):
    return np.mean([getattr(trial, field) for trial in trials])


@pytest.mark.parametrize(
    "bound",
    [
        expected.mcallester,
        expected.seeger,
        lambda risk, **options: expected.catoni(risk, c=2, **options),
        lambda risk, **options: expected.general(risk, deviation=hellinger, **options),
    ],
    ids=["mcallester", "seeger", "catoni", "general"],
)
def test_expected_risk_bounds_hold_on_average_and_need_the_divergence(bound, lucky):
    risk, divergence = mean(lucky, "risk"), mean(lucky, "divergence")
    assert (
        bound(risk, rows=ROWS, divergence=0)
        < VOTER_RISK
        <= bound(risk, rows=ROWS, divergence=divergence)
        < 0.25
    )


@pytest.mark.parametrize("deviation", [None, hellinger])
def test_expected_disagreement_holds_on_average_and_needs_the_divergence(deviation, lucky):
    # The two voters differ on the errors of either, and a pair holds both of them half of the time.
    truth, observed, options = VOTER_RISK, mean(lucky, "disagreement"), {"rows": ROWS, "deviation": deviation}
    low, high = expected.disagreement(observed, divergence=mean(lucky, "divergence"), **options)
    assert low <= truth <= high < 0.25
    assert expected.disagreement(observed, divergence=0, **options)[1] < truth


def test_the_expected_semi_supervised_bound_holds_on_average_and_needs_the_divergence(lucky):
    observed = mean(lucky, "joint_error"), mean(lucky, "unlabelled_disagreement")
    without, full = (
        expected.semi_supervised(*observed, rows=ROWS, unlabelled_rows=UNLABELLED, divergence=divergence)
        for divergence in (0, mean(lucky, "divergence"))
    )
    assert without < VOTER_RISK <= full < 0.25
