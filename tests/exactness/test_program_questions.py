"""A program's evidence and predictions against enumeration, and the end of its tuning."""

import math
import warnings

import numpy as np
import pytest
from scipy import stats

import paintbox as pb
from paintbox.errors import ConvergenceWarning
from paintbox.inference import python_workers
from paintbox.models.programs import evidence, predictive
from paintbox.models.programs.draws import draw_of

from .harness import Comparison, Swap, assert_twins
from .program_cases import KINDS, LAWS, case_of, tuning_for
from .program_oracle import log_evidence


@pytest.fixture(autouse=True)
def in_one_process(monkeypatch):
    monkeypatch.setattr(python_workers, "SECONDS_ALONE", math.inf)


def exact_evidence(case):
    return log_evidence(case.prior, case.posterior.y, case.posterior.noise)


@pytest.mark.filterwarnings("ignore:About .* particles carry")  # so few are near its threshold
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("law", [law for law in LAWS if law not in ("pitman-yor", "finite", "dirichlet")])
def test_the_evidence_is_within_its_error(law, kind, monkeypatch):
    monkeypatch.setattr(evidence, "_WARMUP", 2)  # any pilot is valid, and a short one is quick
    monkeypatch.setattr(evidence, "_PILOT_HEATS", evidence._PILOT_HEATS[:2])
    case = case_of(law, kind)
    found = pb.evidence(case.data, case.program, particles=200, steps=3, seed=0)
    assert abs(found.log_value - exact_evidence(case)) < 4 * found.relative_error < 1


def at_full_heat(exact, walker):
    heat, walker.heat = walker.heat, 1.0
    exact(walker)
    walker.heat = heat


def test_a_particles_weight_is_unbiased():
    case, schedule = case_of("dirichlet", "itemwise"), np.array([0.0, 0.3, 1.0])
    tuned = tuning_for(case.sampler, case.starts(1)[0])

    def test():
        rng, comparison = np.random.default_rng(0), Comparison(independent=True)
        weights = np.array([evidence.log_weight(case.sampler, tuned, schedule, rng) for _ in range(400)])
        comparison.mean("weight", np.exp(weights - exact_evidence(case)) / 4, 1 / 4)
        return comparison

    assert_twins(test, Swap(evidence, "sweep", at_full_heat))


def test_the_evidence_warns_only_when_its_weights_degenerate():
    @pb.program
    def level(m, y, sd):
        m.observe("y", pb.priors.Normal(m.sample("mean", pb.priors.Normal(0, 1)), sd), y)

    with pytest.warns(ConvergenceWarning, match="carry the evidence"):
        pb.evidence({"y": [1.0], "sd": 0.1}, level, particles=100, steps=1, seed=0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        found = pb.evidence({"y": [1.0], "sd": 0.1}, level, particles=100, steps=40, seed=0)
    assert abs(found.log_value - stats.norm.logpdf(1.0, 0, math.hypot(1, 0.1))) < 4 * found.relative_error


def left_out(case, y):
    """Each item's log density, given the others. Items are exchangeable, so the others may as well come first."""
    others = [log_evidence(case.prior, np.delete(y, item), case.posterior.noise) for item in range(len(y))]
    return log_evidence(case.prior, y, case.posterior.noise) - np.array(others)


@pytest.mark.parametrize("law", ["gibbs", "dusty", "dependent", "given", "frequencies", "buffet"])
def test_the_weights_that_leave_an_item_out_are_exact_with_few_further_items(law, monkeypatch):
    monkeypatch.setattr(predictive, "COPIES", 8)
    case, rng = case_of(law, "itemwise"), np.random.default_rng(0)
    tuned = tuning_for(case.sampler, case.starts(1)[0])
    draws = [draw_of(case.sampler.walker(state | tuned, rng), state) for state in case.starts(400)]

    def test():
        rng, comparison = np.random.default_rng(0), Comparison(independent=True)
        scores = np.array([predictive.summed_out(case.sampler, None, draw, rng) for draw in draws])
        for item, weights in enumerate(np.exp(left_out(case, case.posterior.y) - scores).T):
            comparison.mean(f"item {item}", weights / 8, 1 / 8)
        return comparison

    if law == "gibbs":
        assert_twins(test, Swap(predictive, "Counter", lambda exact, rows: exact(set(rows))))
    else:
        test().assert_exact()


def is_near_one(ratios, mean):
    """Whether a mean of such ratios is 1, within the error that batches of these show."""
    error = stats.sem(np.reshape(ratios, (20, -1)).mean(axis=1))
    return abs(mean - 1) < 4.5 * error and error < 0.06


@pytest.mark.filterwarnings("ignore:Not converged")
@pytest.mark.parametrize("law", ["pitman-yor", "buffet"])
def test_a_fit_leaves_items_out_and_scores_new_ones(law, monkeypatch):
    monkeypatch.setattr(predictive, "COPIES", 10)
    case, rng = case_of(law, "itemwise"), np.random.default_rng(0)
    y, new = case.posterior.y[:-1], np.array([-1.0, 0.3, 1.5])
    fit = pb.fit({"y": y}, case.program, chains=2, warmup=20, draws=800, keep=800, progress=False, seed=0)
    scores = fit.to_arviz(log_likelihood=True, seed=0)["log_likelihood"]["items"].to_numpy()
    for weights in np.exp(left_out(case, y) - scores).reshape(1600, -1).T:
        assert is_near_one(weights, weights.mean())

    exact, draws = np.array([left_out(case, np.append(y, value))[-1] for value in new]), fit.kept(400)
    bound = predictive.for_new_items(fit._sampler, {"y": new}, draws[0], simulating=False)
    by_draw = np.exp([predictive.summed_out(fit._sampler, bound, draw, rng) - exact for draw in draws])
    assert all(map(is_near_one, by_draw.T, np.exp(fit.logpdf({"y": new}, seed=0) - exact)))


@pytest.mark.filterwarnings("ignore:Not converged")
def test_tuning_ends_with_warm_up_even_when_draws_are_thinned():
    case = case_of("given", "itemwise")

    def tuning(warmup, draws):
        fit = pb.fit(
            case.data, case.program, chains=1, warmup=warmup, draws=draws, keep=10, progress=False, seed=0
        )
        state = fit._run.members[0].state
        return np.concatenate([state["tuning"]["z"].ravel(), state["information"].ravel()])

    assert np.array_equal(tuning(8, 4), tuning(8, 60))
    assert not np.array_equal(tuning(8, 4), tuning(9, 4))
