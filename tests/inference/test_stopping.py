"""When a default run ends, for a sampler whose traces and findings are scripted."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

from paintbox.inference import driver, planning
from paintbox.inference.findings import error_of_mean
from paintbox.inference.sampler import Cost, Sampler


@dataclasses.dataclass
class Scripted(Sampler):
    apart: float = 0.0  # how far the chains' own levels differ
    climb: float = 0.0  # in each sweep
    memory: float = 0.0  # the trace's autocorrelation
    errors: tuple = ()  # a function of the draws for each finding, whose limit is 1
    sweep_cost: float = 1e7  # which allows 3,000 draws, and makes the first check at 100

    items, trace_names, parts, partition = pd.RangeIndex(1), ("log_joint",), dict, None

    def start(self, rng, budget):
        return self.apart * rng.normal(), 0.0

    def sweep(self, state, rng):
        level, noise = state[0] + self.climb, self.memory * state[1] + rng.normal()
        return (level, noise), [level + noise], None

    def cost(self, state):
        return Cost(self.sweep_cost, 1.0)

    def finding_errors(self, chains):
        draws = chains.traces["log_joint"].shape[1]
        return [(f"answer {number}", error(draws), 1.0) for number, error in enumerate(self.errors)]


def run_of(sampler, progress=False):
    execution, rng = driver.Execution(workers=1, progress=progress), np.random.default_rng(0)
    return driver.sample(sampler, execution, chains=4, warmup=None, draws=None, rng=rng)


def settles_at(draws):
    return lambda made: (draws / made) ** 0.5


@pytest.mark.parametrize(
    ("sampler", "ending", "draws"),
    [
        (Scripted(apart=9, errors=(settles_at(1),)), "settled", 100),
        (Scripted(apart=9, errors=(settles_at(1), settles_at(1_000))), "settled", 1_135),
        (Scripted(apart=9, errors=(lambda _: 9.0,)), "stalled", 505),
        (Scripted(apart=9, errors=(lambda _: 9.0, settles_at(700))), "stalled", 757),
        (Scripted(apart=9), "stalled", 505),
        (Scripted(apart=9, climb=0.05), "work limit", 3_000),
        (Scripted(apart=9, errors=(lambda _: np.nan,)), "stalled", 505),
    ],
    ids=["at once", "later", "never", "one of two", "no findings", "still climbing", "no number"],
)
def test_chains_that_cannot_converge_end_by_their_findings(sampler, ending, draws):
    run = run_of(sampler)
    assert (run.ending, run.draws, run.finished) == (ending, draws, True)


def test_convergence_is_waited_for_only_where_it_is_cheap():
    slow = Scripted(memory=0.7, errors=(settles_at(1),))
    assert run_of(slow).ending == "settled"
    assert run_of(dataclasses.replace(slow, sweep_cost=1e4)).ending == "converged"


def test_converged_chains_go_on_until_their_findings_are_settled():
    assert run_of(Scripted()).draws < 1_000
    run = run_of(Scripted(errors=(settles_at(1_000),)))
    assert (run.ending, run.draws) == ("converged", 1_135)


def test_resuming_a_settled_run_goes_on_to_convergence():
    sampler = Scripted(memory=0.7, errors=(settles_at(1),))
    longer = driver.resume(sampler, run_of(sampler), driver.Execution(progress=False), draws=None)
    assert longer.ending == "converged" and longer.draws > 2 * planning.FIRST_CHECK


def test_the_progress_bar_says_what_is_awaited(capsys):
    run_of(Scripted(apart=9, errors=(settles_at(121),)), progress=True)
    assert "awaiting answer 0 (error 1.100, limit 1)" in capsys.readouterr().err


def test_the_error_of_a_mean_is_the_textbook_one():
    answers = np.random.default_rng(0).normal(size=(5, 3, 2))
    np.testing.assert_allclose(error_of_mean(iter(answers)), answers.std(axis=0, ddof=1) / 5**0.5)
