"""The harness itself, on Gaussian chains whose mean and memory are known."""

import collections
import functools

import numpy as np
import pytest
from scipy import signal

from .harness import LIMIT, Comparison, Swap, TooShortError, assert_twins


def chains(draws=10_000, memory=5.0, *, bias=0.0, count=3, seed=0, name="chain"):
    """Stationary autoregressions about `bias`, with `memory` draws for each effective one, judged against 0."""
    rng, kept = np.random.default_rng(seed), (memory - 1) / (memory + 1)
    noise = rng.standard_normal((count, draws))
    noise[:, 1:] *= np.sqrt(1 - kept**2)
    comparison = Comparison()
    for number, trace in enumerate(signal.lfilter([1], [1, -kept], noise)):
        comparison.mean(f"{name} {number}", bias + trace / 4, 0.0)
    return comparison


def verdict(comparison):
    try:
        comparison.assert_exact()
    except TooShortError:
        return "refused"
    except AssertionError:
        return "biased"
    return "exact"


@pytest.mark.parametrize(("draws", "memory"), [(500, 30), (2_000, 150), (10_000, 750)])
def test_an_unbiased_chain_that_is_too_short_is_refused_where_its_z_scores_would_reject_it(draws, memory):
    found = [chains(draws, memory, count=30, seed=seed) for seed in range(10)]
    assert sum(one.table["z"].abs().max() > LIMIT for one in found) >= 5
    assert {verdict(one) for one in found} == {"refused"}


def test_false_alarms_are_rare_on_either_side_of_the_shortest_chain_that_is_judged():
    found = (
        chains(2_000, memory, count=30, seed=seed) for seed, memory in enumerate(np.linspace(2, 14, 100))
    )
    verdicts = collections.Counter(map(verdict, found))
    assert verdicts["biased"] <= 1
    assert min(verdicts["exact"], verdicts["refused"]) > 20


@pytest.mark.parametrize(
    ("trace", "independent", "message"),
    [
        (np.repeat([0, 1, 0, 1], 5_000), False, "too few effective draws"),
        (np.arange(1_900) % 2, False, "a verdict takes 2000"),
        (np.arange(300) % 2, True, "a verdict takes 400"),
        (np.arange(99) % 2, True, "99 draws for 100 batches"),
        (np.repeat([0, 1, 0, 1], 5_000), True, "errors are too wide"),
    ],
)
def test_what_proves_nothing_is_refused(trace, independent, message):
    def judge():
        comparison = Comparison(independent=independent)
        comparison.event("heads", trace, 0.5)
        comparison.assert_exact()

    with pytest.raises(TooShortError, match=message):
        judge()


def test_twins_that_differ_by_a_bias_pass():
    shifted = Swap(signal, "lfilter", lambda exact, *arguments: exact(*arguments) + 0.3)
    assert_twins(chains, shifted, {"bias": 0.1})
    assert verdict(chains()) == "exact"  # the swap is undone


@pytest.mark.parametrize(
    ("options", "faults", "message"),
    [
        ({}, [], "without a control"),
        ({"bias": 0.1}, [{"bias": 0.2}], "biased"),
        ({}, [{"bias": 0.1}, {"bias": 0.001}], "went unseen"),
        ({}, [{"memory": 5_000, "count": 3, "bias": 0.3}], "went unseen"),
        ({}, [{"bias": 0.1, "draws": 5_000}], "5000 draws against 10000"),
        ({}, [{"bias": 0.1, "name": "another"}], "other statistics"),
    ],
)
def test_a_control_that_proves_nothing_fails(options, faults, message):
    with pytest.raises(AssertionError, match=message):
        assert_twins(functools.partial(chains, **options), *faults)
