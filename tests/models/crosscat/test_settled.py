"""The verdict on findings, and their Monte Carlo errors, for chains whose draws are given."""

import numpy as np
import pandas as pd
import pytest
from handmade import make_fit

import paintbox as pb

DRAWS = 50
RNG = np.random.default_rng(0)
FIRST = np.repeat([0, 1, 2, 3], [100, 70, 58, 12])
SECOND = np.tile([0, 1, 2], 80)
TABLE = pd.DataFrame(
    np.column_stack([9 * np.eye(4)[FIRST], 9 * np.eye(3)[SECOND][:, :2]]) + RNG.normal(size=(240, 6)),
    columns=list("abcdef"),
)
VIEWS = [0, 0, 0, 0, 1, 1]
TRUE = (VIEWS, [FIRST, SECOND])


def with_last_chain(state):
    return make_fit(TABLE, [[TRUE] * DRAWS] * 3 + [[state] * DRAWS])


def unsettled(fit):
    findings = fit.diagnostics().findings
    return set(findings.index[~findings["settled"]])


def test_chains_that_differ_only_within_a_segment_are_settled_and_do_not_warn(recwarn):
    sliced = np.where((FIRST == 0) & (TABLE["b"] > 0), 4, FIRST)
    fit = with_last_chain((VIEWS, [sliced, SECOND]))
    found = fit.diagnostics()
    assert (found.settled, found.converged) == (True, False)
    assert "Finer points still wander" in found.advice and "; settled." in repr(fit)
    assert str(fit.summary()).startswith("Settled: 4 chains of 50 draws agree on the findings")
    fit._warn_unless_converged()
    assert not recwarn


@pytest.mark.parametrize(
    ("state", "disputed"),
    [
        (([0, 0, 0, 0, 1, 0], [FIRST, SECOND]), "dependence"),
        ((VIEWS, [np.array([0, 1, 1, 2])[FIRST], SECOND]), "segments"),
        ((VIEWS, [FIRST, np.minimum(SECOND, 1)]), "other views' segments"),
        ((VIEWS, [np.minimum(FIRST, 2), SECOND]), "shares"),
    ],
    ids=["a column elsewhere", "two segments as one", "the same in a lesser view", "a small segment lost"],
)
def test_one_chain_in_another_mode_is_caught(state, disputed):
    fit = with_last_chain(state)
    assert disputed in unsettled(fit) and not fit.diagnostics().settled
    with pytest.warns(pb.ConvergenceWarning, match=f"The chains disagree about .*{disputed} \\(error"):
        fit._warn_unless_converged()


def test_errors_are_those_of_the_mean_of_the_chains_own_answers():
    fit = with_last_chain(([0, 0, 0, 0, 1, 0], [np.array([0, 1, 1, 2])[FIRST], SECOND]))
    one_in_four = np.std([0, 0, 0, 1], ddof=1) / 2
    errors = fit.dependence_errors()
    assert (errors.loc["a", "f"], errors.loc["e", "f"], errors.loc["a", "b"]) == pytest.approx(
        (one_in_four,) * 2 + (0,)
    )

    segments = fit.segments(view=0)
    assert segments.shares["rows"].tolist() == [100, 70, 58, 12]
    np.testing.assert_allclose(
        segments.shares["error"], one_in_four * np.array([0, 58, 58, 0]) / 240, atol=1e-12
    )
    expected = one_in_four * np.outer(FIRST == 2, [0, 1, 1, 0])
    np.testing.assert_allclose(segments.probability_errors, expected, atol=1e-9)
    assert fit.segments(6, view=0).probability_errors.shape == (240, 6)


def test_chains_that_drift_together_are_not_taken_to_agree():
    fit = make_fit(TABLE, [[TRUE] * 25 + [([0, 0, 0, 0, 1, 0], TRUE[1])] * 25] * 4)
    assert unsettled(fit) == {"dependence"}


def test_one_chain_has_no_errors_and_few_draws_get_no_verdict():
    alone = make_fit(TABLE, [[TRUE] * DRAWS])
    assert alone.dependence_errors().isna().all(axis=None) and alone.segments().shares["error"].isna().all()
    for fit in (alone, make_fit(TABLE, [[TRUE] * (DRAWS - 1)] * 4)):
        assert fit.diagnostics().findings.empty and not fit.diagnostics().settled


@pytest.mark.parametrize(("finding", "headline"), [(1, "groups undecided"), (3, "2 segments, if any")])
def test_the_headline_is_undecided_when_only_some_chains_find_groups(finding, headline):
    # The gap is too shallow to be taken without the model's support.
    rng, halves = np.random.default_rng(1), np.repeat([0, 1], 60)
    table = pd.DataFrame(rng.normal(size=(120, 3)) + 1.8 * halves[:, None])
    chains = [[([0] * 3, [halves * (chain < finding)])] * DRAWS for chain in range(4)]
    fit = make_fit(table, chains)
    assert headline in repr(fit) and "No groups" not in str(fit.summary())
