"""MultiviewVote's certificate: nothing sees the certifying rows, it covers the true risk, and it can be refused."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC

import paintbox as pb
from paintbox.core import fitting
from paintbox.vote import Hierarchy, MultiviewVote, bounds, multiview_c_bound, weighting
from paintbox.vote.ballots import Ballots
from paintbox.vote.multiview import OBJECTIVES

VIEWS = {"a": [0, 1], "b": [2, 3]}


def sample(rows, seed, classes=2):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    return rng.normal(size=(rows, 4)) + y[:, None] * [2.0, 1.0, 1.5, 0.0], y


def fitted(X, y, views=VIEWS, **options):
    return MultiviewVote(views, **{"voters": GaussianNB(), "folds": 2, "random_state": 0, **options}).fit(
        X, y
    )


@pytest.fixture(scope="module")
def vote():
    return fitted(*sample(500, 0))


class Spy(RidgeClassifier):
    seen: ClassVar[set] = set()

    def fit(self, X, y):
        Spy.seen.update(np.asarray(X)[:, 0])
        return super().fit(X, y)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_voters_see_every_row_but_the_held_out(objective):
    X, y = sample(100, 1)
    Spy.seen.clear()
    held = fitted(X, y, [[0, 1]], voters=Spy(), objective=objective).holdout_rows_
    assert len(held) == 20
    assert Spy.seen == set(np.delete(X[:, 0], held))


def test_discovery_sees_no_held_out_row_and_says_if_it_has_not_converged(monkeypatch):
    table, tables, real = pb.datasets.planted(80, 6, views=2, seed=0).table, [], fitting.fit_model
    monkeypatch.setattr(
        fitting, "fit_model", lambda rows, **options: tables.append(rows) or real(rows, **options)
    )
    options = {"chains": 2, "warmup": 5, "draws": 5}
    with pytest.warns(pb.ConvergenceWarning, match="search for views"):
        found = fitted(table, table.iloc[:, 0] > 0, "discover", voters=None, discovery=options)
    (given,) = tables
    assert sorted([*given.index, *found.holdout_rows_]) == list(range(80))
    assert {name: view for view, names in found.views_.items() for name in names} == dict(
        found.discovery_.views
    )
    assert found.certificate().rows == 16


def test_rewriting_the_held_out_rows_changes_no_prediction():
    """This covers scalers, levels, thresholds, weights and the list of classes at once."""
    X, y = sample(80, 2)
    X = pd.DataFrame(X, columns=list("abcd")).assign(kind=np.where(y, "p", "q"))
    first = fitted(X, y, None, voters=None)
    other_X, other_y, held = X.copy(), y.copy(), first.holdout_rows_
    other_X.iloc[held, :4], other_X.iloc[held, 4], other_y[held] = 1e6, "new", 2
    with pytest.warns(pb.DataWarning, match=r"Every row of \[2\] was held out"):
        second = fitted(other_X, other_y, None, voters=None)
    np.testing.assert_array_equal(second.predict_proba(X)[:, :2], first.predict_proba(X))
    assert second.certificate().error == second.certificate(kind="tandem").bound == 1


class Tally(ClassifierMixin, BaseEstimator):
    """The classes' frequencies at each of three levels."""

    def fit(self, X, y):
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.counts_ = np.full((3, len(self.classes_)), 0.1)
        np.add.at(self.counts_, (X[:, 0], codes), 1)
        return self

    def predict_proba(self, X):
        return (self.counts_ / self.counts_.sum(axis=1, keepdims=True))[X[:, 0]]


def bounds_and_risks(objective, samples, *, leak=False):
    """The population is finite, so the true risk is a sum. Two columns hint at the class, and the third is noise."""
    for seed in range(samples):
        rng = np.random.default_rng(seed)
        classes, levels = (2, 10_000) if leak else (2 + seed % 2, 2)
        cells = np.indices((classes, classes, classes, levels)).reshape(4, -1).T
        y, X = cells[:, 0], cells[:, 1:]
        chance = np.where(X[:, :2] == y[:, None], [0.88, 0.8], np.array([0.12, 0.2]) / (classes - 1)).prod(
            axis=1
        )
        chance /= chance.sum()
        drawn = rng.choice(len(cells), size=400, p=chance)
        if leak:  # the noise is encoded by the labels of every row, before the vote holds any out
            encoding = np.zeros(levels, dtype=int)
            encoding[X[drawn, 2]] = y[drawn]
            X = np.column_stack([X[:, :2], encoding[X[:, 2]]])
        vote = fitted(
            X[drawn],
            y[drawn],
            [2] if leak else [0, 1, 2],
            voters=Tally(),
            objective=objective,
            holdout=0.7,
            random_state=seed,
        )
        yield vote.certificate(delta=0.2).bound, chance @ (vote.predict(X) != y)


def covers(results):
    failures = sum(bound < risk for bound, risk in results)
    return failures <= stats.binom.ppf(0.999, len(results), 0.2)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_the_certificate_covers_the_true_risk_unless_rows_leak(objective):
    honest = list(bounds_and_risks(objective, 100 if objective == "out_of_fold" else 30))
    assert covers(honest)
    assert np.median([bound for bound, _ in honest]) < 0.8
    assert not covers(list(bounds_and_risks(objective, 8, leak=True)))


def test_the_holdout_bound_counts_the_errors_of_predict(vote):
    X, y = sample(500, 0)
    held, found = vote.holdout_rows_, vote.certificate(delta=0.1, compared=4)
    errors = (vote.predict(X[held]) != y[held]).sum()
    assert (found.kind, found.rows, found.error, found.delta) == ("holdout", 100, errors / 100, 0.1)
    assert found.bound == pytest.approx(stats.beta.ppf(1 - 0.1 / 4, errors + 1, 100 - errors))
    assert found.baseline == pytest.approx(min(y[held].mean(), 1 - y[held].mean()))
    assert "90% confidence" in repr(found) and "4 settings" in repr(found)


@pytest.mark.parametrize("kind", weighting.CERTIFIED)
def test_pac_bayes_certificates_are_those_of_the_voters_outputs(kind):
    X, y = sample(500, 0)
    vote = fitted(X, y, objective=kind)
    X, y, weights = X[vote.holdout_rows_], y[vote.holdout_rows_], vote.posterior_.flat
    said = [vote.voters_[name][0].predict_proba(X[:, at])[np.arange(100), y] for name, at in VIEWS.items()]
    commonest = int(np.delete(sample(500, 0)[1], vote.holdout_rows_).mean() > 0.5)
    margins = 2 * np.column_stack([*said, y == commonest, y != commonest]) - 1
    assert vote.certificate().bound == pytest.approx(bound_of(kind, margins, weights, [2, 2, 1, 1]))
    assert vote.certificate().bound < 1
    with pytest.raises(ValueError, match="weights were learned on the held-out rows"):
        vote.certificate(kind="holdout")
    assert vote.certificate(X=sample(50, 1)[0], y=sample(50, 1)[1]).kind == "holdout"


def bound_of(kind, margins, weights, prior):
    M, common = margins @ weights, {"rows": len(margins), "divergence": stats.entropy(weights, prior)}
    if kind == "tandem":
        return bounds.tandem(np.mean((1 - M) ** 2) / 4, **common)
    if kind == "first_order":
        return bounds.seeger(np.mean(1 - M) / 2, **common)
    return bounds.c_bound(np.mean(1 - M) / 2, np.mean(1 - M**2) / 2, **common)


def least(function, size):
    """By an optimiser that shares nothing with ours, and takes no gradient."""

    def on_simplex(weights):
        return function(np.abs(weights) / np.abs(weights).sum())

    start = np.r_[np.ones(3), np.full(size - 3, 0.02)]
    return minimize(on_simplex, start, method="SLSQP", bounds=[(1e-9, 1)] * size, tol=1e-10).fun


def noisy_ballots(classes):
    rng = np.random.default_rng(classes)
    codes = rng.choice(classes, size=400, p=rng.dirichlet([5] * classes))
    scores = np.exp(
        2 * (rng.normal(size=(3, 400, classes)) + np.multiply.outer([3, 2.7, 2], np.eye(classes)[codes]))
    )
    return Ballots(scores / scores.sum(axis=2, keepdims=True)), codes, Hierarchy.uniform([2, 1, classes]).flat


@pytest.mark.parametrize("kind", weighting.CERTIFIED)
def test_certified_weights_match_an_independent_optimiser(kind):
    ballots, codes, prior = noisy_ballots(3)
    margins = ballots.margins(codes)
    ours = bound_of(kind, margins, weighting.least_bound(margins, prior, kind), prior)
    assert ours == pytest.approx(least(lambda q: bound_of(kind, margins, q, prior), 6), abs=1e-4)
    assert ours < bound_of(kind, margins, prior, prior) - 0.1


def test_default_weights_minimise_the_multiview_c_bound():
    ballots, codes, prior = noisy_ballots(2)
    outputs = np.column_stack([2 * ballots.cast[:, :, 1].T - 1, -np.ones(400), np.ones(400)])

    def value(weights):
        return multiview_c_bound(outputs, 2 * codes - 1, Hierarchy.from_flat(weights, [2, 1, 2]))

    assert value(weighting.least_c_bound(ballots, codes, prior)) == pytest.approx(least(value, 5), abs=1e-6)


def test_default_weights_for_several_classes_come_close_to_the_least_c_bound_of_the_lead():
    ballots, codes, prior = noisy_ballots(4)
    own = np.eye(4, dtype=bool)[codes]

    def value(weights):
        shares = ballots.shares(weights)
        lead = shares[own] - np.where(own, 0, shares).max(axis=1)
        return 1 - lead.mean() ** 2 / np.mean(lead**2)

    assert value(weighting.least_c_bound(ballots, codes, prior)) == pytest.approx(least(value, 7), rel=0.02)


def test_a_search_that_stops_early_warns(monkeypatch):
    monkeypatch.setattr(weighting, "_STEPS", 1)
    with pytest.warns(pb.ConvergenceWarning, match="stopped early"):
        fitted(*sample(200, 0), objective="first_order")


def test_unlabelled_rows_tighten_the_c_bound_of_two_classes(vote):
    found = vote.certificate(unlabelled=sample(5000, 3)[0])
    assert (found.kind, found.unlabelled_rows) == ("c_bound", 5000)
    assert found.error < found.bound < vote.certificate(kind="c_bound").bound
    with pytest.raises(ValueError, match="more than two classes"):
        fitted(*sample(100, 0, classes=3)).certificate(unlabelled=sample(50, 3)[0])


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"holdout": 0}, "No rows were held out"),
        ({"views": pd.Series([0, 0, 1, 1])}, "views come from a fit.*discover"),
        ({"voters": GaussianNB().fit(*sample(50, 0))}, "GaussianNB was fitted or frozen"),
        ({"voters": FrozenEstimator(GaussianNB().fit(sample(50, 0)[0][:, :2], sample(50, 0)[1]))}, "Frozen"),
        (
            {"voters": make_pipeline(FrozenEstimator(StandardScaler().fit(np.eye(2))), GaussianNB())},
            "FrozenEstimator was fitted or frozen",
        ),
    ],
)
def test_what_may_have_seen_the_rows_predicts_but_needs_fresh_rows_to_certify(options, reason):
    vote, (X, y) = fitted(*sample(200, 0), **options), sample(300, 1)
    vote.set_params(views=VIEWS, voters=GaussianNB(), holdout=0.2)  # too late
    with pytest.raises(ValueError, match=f"{reason}.*certificate\\(X="):
        vote.certificate()
    found = vote.certificate(X=X, y=y)
    assert found.error == pytest.approx(1 - vote.score(X, y))
    assert found.bound < 0.25


def test_a_transformer_that_learns_nothing_voids_nothing():
    assert fitted(*sample(100, 0), voters=make_pipeline(Normalizer(), GaussianNB())).certificate().rows == 20


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_fitted_rows_are_not_fresh_but_chance_repeats_are(form):
    (X, y), (new_X, new_y) = sample(200, 0), sample(200, 1)
    vote = fitted(form(X), y, voters=RidgeClassifier())
    with pytest.raises(ValueError, match="60 of the 260 rows of X were used"):
        vote.certificate(X=form(np.vstack([new_X, X[:60]])), y=np.r_[new_y, y[:60]])
    with pytest.raises(ValueError, match="rows of unlabelled were used"):
        vote.certificate(unlabelled=form(X))
    coarse = fitted(form(1.0 * (X > 1)), y, voters=RidgeClassifier())
    assert coarse.certificate(X=form(1.0 * (new_X > 1)), y=new_y).rows == 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 1.5, "compared": 9}, "delta must be"),
        ({"compared": 0}, "compared must be"),
        ({"kind": "tandom"}, "Did you mean 'tandem'"),
        ({"X": np.ones((3, 4))}, "both X and y"),
        ({"X": np.ones((2, 4)), "y": ["no", "yes"]}, "none of the vote's classes"),
        ({"unlabelled": np.ones((3, 4)), "kind": "tandem"}, "Only kind='c_bound'"),
    ],
)
def test_bad_options(vote, options, message):
    with pytest.raises(ValueError, match=message):
        vote.certificate(**options)


@pytest.mark.parametrize("change", [np.float32, object, pd.Float64Dtype()])
def test_fitted_rows_are_known_in_other_types_and_a_few_are_announced(change):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(200, 3))), rng.integers(2, size=200)
    vote = MultiviewVote(voters=RidgeClassifier(), random_state=0).fit(X[:100], y[:100])
    with pytest.raises(ValueError, match="100 of the 100 rows of X were used"):
        vote.certificate(X=X[:100].astype(change), y=y[:100])
    with pytest.warns(pb.DataWarning, match="2 of the 102 rows of X equal"):
        vote.certificate(X=X[98:].astype(change), y=y[98:])


def test_scores_of_pairs_of_classes_are_refused():
    X, y = np.arange(30.0)[:, None], np.arange(30) % 3
    with pytest.raises(ValueError, match="decision_function_shape='ovr'"):
        MultiviewVote(voters=SVC(decision_function_shape="ovo")).fit(X, y)
