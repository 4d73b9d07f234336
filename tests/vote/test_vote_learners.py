"""CqBoost, MinCq and late fusion: known optima, an independent solver, and scikit-learn's conventions."""

import tracemalloc
from types import SimpleNamespace

import clarabel
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import paintbox as pb
from paintbox.vote import CqBoost, LateFusion, MinCq, fusion, programs

TOY = np.array([[1, 1, -1], [1, -1, 1], [-1, 1, 1], [1, 1, 1], [1, 1, -1], [1, -1, -1]])
TOY_LABELS = np.array([1, -1, 1, -1, 1, -1])
SMALL = {"costs": [1], "gammas": [1], "margins": [0.001, 1e-8], "folds": 2, "random_state": 0}
LEARNERS = [CqBoost(), MinCq(), LateFusion(**SMALL), LateFusion(second_level="svm", **SMALL)]
HALVES = {"left": slice(2), "right": slice(2, 4)}


def toy(learner, **options):
    return learner(voters="precomputed", **options).fit(TOY * TOY_LABELS[:, None], TOY_LABELS)


def noisy(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    return X, np.where(X[:, 0] + X[:, 2] ** 2 + random.normal(0, 0.5, rows) > 1.5, 1, -1)


def blobs(classes):
    X, y = make_blobs(90, n_features=4, centers=classes, random_state=1)
    return X / 5, np.array(["cat", "ant", "bee"])[y]


def independent_optimum(agreement, margin, box):
    """The least second moment, over margin squared, by Clarabel's interior points."""
    columns = agreement if box else np.hstack([agreement, -agreement])
    rows, count = columns.shape
    mean, identity = columns.mean(axis=0), np.eye(count)
    if box:
        constraints, limits = [mean, identity, -identity], [1, *[1 / (count * margin)] * (2 * count)]
    else:
        constraints, limits = [np.ones(count), -mean, -identity], [1 / margin, -1, *[0] * count]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    found = clarabel.DefaultSolver(
        sparse.csc_matrix(np.triu(2 * columns.T @ columns / rows)),
        np.zeros(count),
        sparse.csc_matrix(np.vstack(constraints)),
        np.array(limits, dtype=float),
        [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(len(limits) - 1)],
        settings,
    ).solve()
    assert str(found.status) == "Solved"
    return found.obj_val


@pytest.mark.parametrize("options", [{}, {"stopping": "absolute", "tol": 1e-8}])
@pytest.mark.parametrize(
    ("margin", "weights", "bound"),
    [
        (0.1, [27 / 220, 12 / 220, 9 / 220], 7 / 18),
        (0.5, [5 / 8, 2 / 8, 1 / 8], 2 / 5),
        (0.6, [0.8, 0.2, 0], 8 / 17),
        (2 / 3, [1, 0, 0], 5 / 9),
    ],
)
def test_known_optima(margin, weights, bound, options):
    vote = toy(CqBoost, margin=margin, **options)
    assert vote.weights_[0] == pytest.approx(weights, abs=1e-6)
    assert vote.c_bound_[0] == pytest.approx(bound, abs=1e-6)


@pytest.mark.parametrize(
    ("learner", "rows", "margin"),
    [(CqBoost, 50, 0.1), (CqBoost, 50, 0.01), (CqBoost, 150, 0.02), (MinCq, 50, 0.03), (MinCq, 50, 0.005)],
)
def test_the_optimum_is_that_of_an_independent_solver(learner, rows, margin):
    X, y = noisy(rows)
    weights = learner(margin=margin, gamma=0.3).fit(X, y).weights_[0]
    agreement = rbf_kernel(X, gamma=0.3) * y[:, None]
    assert (np.abs(weights).max() * rows if learner is MinCq else np.abs(weights).sum()) <= 1 + 1e-12
    assert np.mean(agreement @ weights) == pytest.approx(margin, rel=1e-6)
    expected = independent_optimum(agreement, margin, box=learner is MinCq)
    assert np.mean((agreement @ weights / margin) ** 2) == pytest.approx(expected, rel=1e-5)


def test_a_tiny_margin_reaches_the_least_c_bound_unless_the_stop_is_absolute():
    X, y = noisy(60)
    outputs = rbf_kernel(X, X[:20], gamma=0.3)
    agreement = outputs * y[:, None]
    least = nnls(np.hstack([agreement, -agreement]), np.ones(60))[1] ** 2 / 60
    exact = CqBoost(margin=1e-8, voters="precomputed")
    assert exact.fit(outputs, y).c_bound_[0] == pytest.approx(least, rel=1e-6)
    early = clone(exact).set_params(stopping="absolute", tol=1e-8).fit(outputs, y)
    assert early.c_bound_[0] > least + 0.01


@pytest.mark.parametrize("gamma", fusion.GAMMAS)
def test_the_whole_grid_is_solved_and_warm_starts_change_nothing(gamma):
    X, y = noisy(40)
    agreement, warm = rbf_kernel(X, gamma=gamma) * y[:, None], None
    for margin in [m for m in fusion.MARGINS[::-1] if m <= programs.largest_margin(agreement)]:
        cold = programs.solve_cqboost(agreement, margin, tol=1e-4)
        warm = programs.solve_cqboost(agreement, margin, tol=1e-4, guess=warm)
        assert agreement @ warm / margin == pytest.approx(agreement @ cold / margin, abs=1e-3)


@pytest.mark.parametrize(("learner", "largest"), [(CqBoost, 2 / 3), (MinCq, 1 / 3)])
def test_an_infeasible_margin_names_the_largest_which_works(learner, largest):
    with pytest.raises(
        ValueError, match=f"margin=0.7 is infeasible: the largest feasible margin is {largest}"
    ):
        toy(learner, margin=0.7)
    assert np.mean(TOY @ toy(learner, margin=largest).weights_[0]) == pytest.approx(largest)


def gives_up(*_, **__):
    raise RuntimeError("Maximum number of iterations reached.")


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (gives_up, "failed at margin=0.5: Maximum"),
        (lambda A, b, **_: (np.full(A.shape[1], np.nan), 0), "no distribution"),
        (lambda A, b, **_: (np.ones(A.shape[1]), 0), "reached a mean margin of"),
        (lambda A, b, **_: (np.eye(A.shape[1])[0], 0), "short of the optimum"),
    ],
)
def test_a_failure_of_cqboosts_solver_is_raised(monkeypatch, broken, message):
    monkeypatch.setattr(programs, "nnls", broken)
    with pytest.raises(RuntimeError, match=message):
        toy(CqBoost, margin=0.5)


@pytest.mark.parametrize(
    ("found", "message"),
    [([0, 0, 0], "mean margin of 0"), ([np.nan] * 3, "of nan"), ([0.45, 0, 0], "short of")],
)
def test_a_failure_of_mincqs_solver_is_raised(monkeypatch, found, message):
    monkeypatch.setattr(programs, "lsq_linear", lambda *_, **__: SimpleNamespace(x=np.array(found)))
    with pytest.raises(RuntimeError, match=message):
        toy(MinCq, margin=0.1)


def test_fusion_reports_failures_of_the_solver(monkeypatch):
    monkeypatch.setattr(programs, "nnls", gives_up)
    learner = LateFusion(**SMALL)
    with pytest.warns(FitFailedWarning, match="Maximum"), pytest.raises(RuntimeError, match="every feasible"):
        learner.fit(*noisy(40))
    with pytest.raises(NotFittedError):
        learner.predict(noisy(40)[0])


@parametrize_with_checks([*LEARNERS, CqBoost(voters="stumps")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("learner", LEARNERS, ids=["CqBoost", "MinCq", "fusion", "fusion by SVM"])
def test_any_labels_and_any_kind_of_table(learner, classes):
    X, y = blobs(classes)
    if isinstance(learner, MinCq):
        learner = MinCq(tol=1e-6)  # scores are only as close as the square root of the objective's tolerance
    fitted = clone(learner).fit(X[:60], y[:60])
    assert fitted.score(X[60:], y[60:]) > 0.9
    for kind in (sparse.csc_array, lambda cells: pd.DataFrame(cells, columns=list("abcd"))):
        scores = clone(learner).fit(kind(X[:60]), y[:60]).decision_function(kind(X[60:]))
        assert scores == pytest.approx(fitted.decision_function(X[60:]), abs=1e-2)
    far = X * 8  # where the scores are tiny
    assert (fitted.classes_[fitted.predict_proba(far).argmax(axis=1)] == fitted.predict(far)).all()
    with pytest.raises(pb.DataError, match="only one class, 'cat'"):
        clone(learner).fit(X, ["cat"] * len(X))


@pytest.mark.parametrize("learner", LEARNERS[:3], ids=["CqBoost", "MinCq", "fusion"])
def test_sparse_rows_are_never_made_dense(learner):
    X, y = blobs(2)
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((90, 2_000_000))], format="csr")
    tracemalloc.start()
    try:
        assert clone(learner).fit(wide, y).score(wide, y) > 0.9
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 90 * 2_000_000 / 10


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("second_level", ["cqboost", "svm"])
def test_fusion_equals_the_same_steps_in_plain_scikit_learn(second_level, classes):
    X, y = noisy(100, seed=3)
    y = (y > 0) + (classes - 2) * 2 * (X[:, 1] > 0.6)
    y = np.minimum(y, classes - 1)
    costs, gammas, margins = [0.01, 1, 10], [0.001, 0.1], [0.01, 0.0001]
    grids = {"costs": costs, "gammas": gammas, "margins": margins, "folds": 3}
    fitted = LateFusion(HALVES, second_level=second_level, random_state=0, **grids).fit(X, y)

    first, second = fusion._split(np.arange(classes), y, np.random.RandomState(0))
    assert (len(first), len(second), len({*first, *second})) == (60, 40, 100)
    assert np.abs(np.bincount(y[second]) - 0.4 * np.bincount(y)).max() < 1
    scores = np.column_stack(
        [
            OneVsRestClassifier(SVC(kernel="linear", C=cost))
            .fit(X[first, v], y[first])
            .decision_function(X[:, v])
            for v in HALVES.values()
            for cost in costs
        ]
    )
    if second_level == "svm":
        final = OneVsRestClassifier(SVC())
        grid = [{"estimator__gamma": [gamma], "estimator__C": costs} for gamma in gammas]
    else:
        final, grid = CqBoost(), [{"gamma": [gamma], "margin": margins} for gamma in gammas]
    search = GridSearchCV(
        final, grid, cv=PredefinedSplit(np.arange(40) % 3), scoring=lambda f, X, y: (f.predict(X) == y).sum()
    ).fit(scores[second], y[second])
    assert fitted.best_params_ == {name.split("__")[-1]: value for name, value in search.best_params_.items()}
    assert fitted.decision_function(X) == pytest.approx(search.decision_function(scores), abs=0.02)


@pytest.mark.parametrize("learner", LEARNERS[:3], ids=["CqBoost", "MinCq", "fusion"])
def test_nullable_labels_stay_whole_and_a_missing_one_is_named(learner):
    X, y = noisy(40)
    labels = pd.Series(y, dtype="Int64")
    assert clone(learner).fit(X, labels).predict(X).dtype.kind == "i"
    with pytest.raises(pb.DataError, match="position 3"):
        clone(learner).fit(X, labels.mask(labels.index == 3))


def test_fusion_names_its_views_columns_and_refuses_them_in_another_order():
    X, y = noisy(40)
    table = pd.DataFrame(X, columns=[10, 20, 30, 40])
    fitted = LateFusion({"a": [10, 20], "b": [40]}, **SMALL).fit(table, y)
    assert fitted.views_ == {"a": [10, 20], "b": [40]}
    with pytest.raises(pb.DataError, match="in their order"):
        fitted.predict(table[[40, 30, 20, 10]])


def test_grid_search_over_named_views_beside_a_text_column():
    X, y = blobs(3)
    table = pd.DataFrame(X, columns=list("abcd")).assign(note="text")
    views = pd.Series({"a": 0, "b": 0, "c": 1, "d": 1})
    search = GridSearchCV(
        LateFusion(views, **SMALL), {"second_level": ["cqboost", "svm"]}, cv=2, error_score="raise"
    )
    assert search.fit(table, y).best_score_ > 0.9


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (LateFusion({"a": []}), "View 'a' is empty"),
        (LateFusion({"a": [9]}), "unknown column 9"),
        (LateFusion(second_level="tree"), "second_level='tree' is unknown"),
        (LateFusion(gammas=[]), "gammas must be a list"),
        (LateFusion(costs=[1, -1]), "Each of costs must be positive"),
        (LateFusion(**SMALL | {"margins": [0.99]}), r"largest feasible margin is 0\.\d"),
        (CqBoost(margin=0), "margin must be positive"),
        (CqBoost(stopping="never"), "stopping='never' is unknown"),
        (MinCq(voters="stump"), "Did you mean 'stumps'"),
        (CqBoost(voters="precomputed"), r"must lie in \[-1, 1\], but voter 2 gives .* in row 1"),
    ],
)
def test_bad_options(learner, message):
    with pytest.raises(ValueError, match=message):
        learner.fit(*noisy(40))


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
def test_fusion_refuses_a_missing_view_and_a_rare_class(kind):
    X, y = noisy(40)
    learner = LateFusion(HALVES, **SMALL).fit(kind(X), y)
    with pytest.raises(pb.DataError, match="Class 7 has 1 row"):
        learner.fit(kind(X), [7, *y[1:]])
    X[5, 2:] = np.nan
    for call in (learner.predict, lambda rows: learner.fit(rows, y)):
        with pytest.raises(pb.DataError, match="Row 5 has NaN in view 'right'.*MultiviewVote"):
            call(kind(X))
