"""MultiviewVote as a classifier: its views, its input, its table and its picture."""

import pickle
import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import paintbox as pb
from paintbox.vote import MultiviewVote, default_voters
from paintbox.vote.views import resolve_views, take

VIEWS = {"strong": [0, 1], "weak": [2], "noise": [3]}
FRAME = pd.DataFrame(np.zeros((2, 4)), columns=list("abcd"))


def sample(rows, seed, shares=(0.5, 0.5)):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), size=rows, p=shares)
    return rng.normal(size=(rows, 4)) + y[:, None] * [2.0, 2.0, 1.5, 0.0], y


def fitted(X, y, views=VIEWS, **options):
    return MultiviewVote(views, **{"folds": 2, "random_state": 0, **options}).fit(X, y)


@pytest.mark.parametrize(
    ("views", "X", "expected"),
    [
        (None, FRAME, {"all": [0, 1, 2, 3]}),
        ({"x": ["c", "a"], "y": "d", "z": slice("b", "c")}, FRAME, {"x": [2, 0], "y": [3], "z": [1, 2]}),
        ([slice(2), [-1], FRAME.columns == "c"], FRAME, {0: [0, 1], 1: [3], 2: [2]}),
        (pd.Series({"d": 0, "a": 1, "b": 0}), FRAME, {0: [3, 1], 1: [0]}),
        ([[30, 10]], FRAME.set_axis([10, 20, 30, 40], axis=1), {0: [2, 0]}),
        ([range(1, 3)], sparse.csr_array((2, 4)), {0: [1, 2]}),
    ],
)
def test_ways_to_give_views(views, X, expected):
    assert {name: list(at) for name, at in resolve_views(views, X).items()} == expected


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csc_array, sparse.coo_matrix])
@pytest.mark.parametrize("positions", [[1, 2], [3, 0]])
def test_take(form, positions):
    X = np.arange(8).reshape(2, 4)
    part = take(form(X), np.array(positions))
    assert sparse.issparse(part) == sparse.issparse(form(X))
    np.testing.assert_array_equal(part.toarray() if sparse.issparse(part) else part, X[:, positions])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"views": {"v": []}}, pb.DataError, "View 'v' is empty"),
        ({"views": {"v": ["aa"]}}, pb.DataError, "unknown column 'aa'. Did you mean 'a'"),
        ({"views": {"v": [4]}}, pb.DataError, "unknown column 4"),
        ({"views": {"v": slice(2, 9)}}, pb.DataError, "runs to column 9"),
        ({"views": {"v": [True, False]}}, pb.DataError, "mask of view 'v'"),
        ({"views": {"v": ["a", 0]}}, pb.DataError, "column 'a' twice"),
        ({"views": {}}, ValueError, "views is empty"),
        ({"views": "find"}, ValueError, "Give 'discover'"),
        ({"views": "discover", "discovery": {"checkpoint": "x"}}, ValueError, "cannot take a checkpoint"),
        ({"voters": {"week": GaussianNB()}}, ValueError, "Did you mean 'weak'"),
        ({"voters": []}, ValueError, "has no voters"),
        ({"voters": GaussianNB}, TypeError, "must be a scikit-learn classifier"),
        ({"voters": LogisticRegression(C=-1)}, ValueError, "on view 'strong'"),
        ({"objective": "tandem", "holdout": 0}, ValueError, "Set holdout above 0"),
        ({"objective": "cbound"}, ValueError, "Did you mean 'c_bound'"),
        ({"holdout": 20}, ValueError, "share of the rows"),
        ({"holdout": 0.99}, pb.DataError, "lower holdout"),
        ({"folds": 1}, ValueError, "folds must be at least 2"),
    ],
)
def test_bad_options(options, error, message):
    X, y = sample(30, 0)
    with pytest.raises(error, match=message):
        fitted(pd.DataFrame(X, columns=list("abcd")), y, **options)


def test_bad_data_is_named_and_leaves_the_last_fit_alone():
    X, y = sample(40, 0)
    frame = pd.DataFrame(X, columns=list("abcd"))
    vote = fitted(frame, y)
    before = vote.predict_proba(frame)
    for rows, labels, message in [
        (X[:, :3], np.ones(40), "only one class"),
        (frame, np.r_[np.nan, y[1:]], "y is missing"),
        (frame, y[1:], "39 labels"),
        (frame, np.array([1, "a"] * 20, dtype=object), "y mixes text"),
        (frame.assign(a="text", b=-np.inf).to_numpy(), y, "Column 1 is infinite"),
        (frame.assign(b=np.inf), y, "Column 'b' is infinite in row 0"),
    ]:
        with pytest.raises(pb.DataError, match=message):
            vote.fit(rows, labels)
    with pytest.raises(pb.DataError, match="Column 'c' held numbers"):
        vote.predict(frame.assign(c="high"))
    np.testing.assert_array_equal(vote.predict_proba(frame), before)


def test_columns_named_by_numbers_cannot_be_reordered_unnoticed():
    X, y = sample(40, 0)
    with pytest.raises(pb.DataError, match="in their order"):
        fitted(pd.DataFrame(X), y, voters=GaussianNB()).predict(pd.DataFrame(X)[[3, 2, 1, 0]])


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # scikit-learn's, on infinite labels
def test_scikit_learn_checks():
    check_estimator(MultiviewVote(voters=DecisionTreeClassifier(), folds=2), on_skip=None)


@pytest.mark.parametrize(
    ("dtype", "kind"), [("boolean", "b"), ("Int64", "i"), ("category", "i"), ("string", "O")]
)
def test_labels_come_back_as_they_were_given(dtype, kind):
    X, y = sample(40, 0)
    assert fitted(X, pd.Series(y).astype(dtype), voters=GaussianNB()).predict(X).dtype.kind == kind


def test_grid_search_and_pickle():
    X, y = sample(120, 0)
    vote = MultiviewVote(voters=RidgeClassifier(), folds=2, random_state=0)
    search = GridSearchCV(vote, {"views": [[[3]], VIEWS], "voters__alpha": [1, 10]}, cv=2).fit(X, y)
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert best.views == VIEWS
    np.testing.assert_array_equal(best.predict_proba(X), search.predict_proba(X))
    assert best.certificate(compared=4).bound > search.best_estimator_.certificate().bound


def test_the_table_and_the_picture():
    views = {"$x^$": [0, 1], "weak": [2], "noise": [3]}
    vote = fitted(*sample(600, 0), views, voters=[GaussianNB(), RidgeClassifier()])
    table = vote.by_view_
    assert list(table.index) == [*views, "(constant)"]
    assert table["weight"].sum() == pytest.approx(1)
    assert table["weight"].iloc[0] > table["weight"]["weak"] > table["weight"]["noise"] == 0
    np.testing.assert_allclose(table["error"].iloc[:3], [0.079, 0.227, 0.5], atol=0.05)  # the Bayes errors
    figure = pb.plots.view_weights(vote)
    figure.canvas.draw()  # which would fail on the first name, were it read as mathematics
    assert [bar.get_width() for bar in figure.axes[0].patches] == pytest.approx(list(table["weight"]))
    plt.close(figure)
    with pytest.raises(TypeError, match="fitted MultiviewVote"):
        pb.plots.view_weights(MultiviewVote())


def test_awkward_columns_and_labels():
    X, y = sample(200, 0, (0.4, 0.3, 0.3))
    table = pd.DataFrame(
        {
            "huge": X[:, 0] * 1e200,
            "tiny": X[:, 1] * 1e-200,
            "when": pd.Timestamp("2020", tz="UTC") + pd.to_timedelta(X[:, 0], unit="D"),
            "level": pd.Categorical(y * 10),
            "text": pd.array(np.array(list("pqr"))[y], dtype="string"),
            "count": pd.array(y, dtype="Int64"),
            "mixed": [1.5 if code == 1 else "low" if code else "high" for code in y],
            "same": 1.0,
        }
    ).mask(np.random.default_rng(1).random((200, 8)) < 0.1)
    labels = np.array(["ant", "bee", "cat"])[y]
    vote = fitted(table[:150], labels[:150], {name: [name, "same"] for name in table.columns[:-1]})
    assert vote.by_view_["error"].iloc[:-1].max() < 0.35
    assert vote.score(table[150:].assign(text="unseen"), labels[150:]) > 0.9


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_view_that_a_row_lacks_abstains(form):
    (X, y), (new, truth) = sample(400, 0), sample(400, 1)
    X[::4, :2] = new[:, :2] = np.nan if form is np.asarray else 0
    vote = fitted(form(X), y, voters=RidgeClassifier())  # which would refuse NaN
    assert vote.by_view_["missing"]["strong"] == pytest.approx(0.25, abs=0.03)
    assert vote.score(form(new), truth) > 0.7
    assert vote.predict_proba(form(new[:1, [0, 0, 0, 0]]))[0] == pytest.approx([0.5, 0.5], abs=0.15)


def test_a_view_that_every_row_lacks_is_noticed():
    X, y = sample(60, 0)
    with pytest.warns(pb.DataWarning, match="View 'weak' is empty"):
        vote = fitted(X * [1, 1, np.nan, 1], y, voters=RidgeClassifier())
    assert vote.score(X, y) > 0.8


class Timid(LogisticRegression):
    def decision_function(self, X):
        return super().decision_function(X) - 50


class Sign(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return (X[:, 0] > 1).astype(int)


def test_thresholds_repair_voters_that_never_predict_a_rare_class():
    (X, y), (new, truth) = sample(800, 0, (0.93, 0.07)), sample(3000, 1, (0.93, 0.07))
    vote = fitted(X, y, voters=Timid())
    assert not vote.voters_["strong"][0].predict(new[:, :2]).any()
    assert f1_score(truth, vote.predict(new)) > 0.75


def test_voters_without_scores_and_a_class_of_one_row():
    X, y = sample(200, 0)
    assert fitted(X, y, voters={"strong": Sign(), "weak": Sign()}).score(*sample(300, 1)) > 0.8
    y[0] = 7
    vote = fitted(X, y, holdout=0)
    assert list(vote.classes_) == [0, 1, 7]
    assert vote.score(*sample(300, 1)) > 0.85


def test_probabilities_are_nearly_as_good_as_the_true_model():
    (X, y), (new, truth) = sample(1000, 0), sample(3000, 1)
    best = log_loss(truth, LogisticRegression().fit(X, y).predict_proba(new))
    assert log_loss(truth, fitted(X, y, voters=RidgeClassifier()).predict_proba(new)) < best + 0.04


def test_many_rows_get_an_approximate_kernel(monkeypatch):
    monkeypatch.setattr(default_voters, "_EXACT_KERNEL_ROWS", 50)
    monkeypatch.setattr(default_voters, "_LANDMARKS", 30)
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = X.prod(axis=1) > 0
    voter = default_voters.DefaultVoter("kernel", random_state=0).fit(X[:200], y[:200])
    assert "nystroem" in voter.model_.named_steps
    assert voter.score(X[200:], y[200:]) > 0.85


def test_sparse_input_too_wide_to_make_dense():
    rng, rows, width = np.random.default_rng(0), 1000, 2_000_000  # 16 GB, if dense
    y = rng.integers(3, size=rows)
    words = np.hstack([5 * y[:, None] + rng.integers(7, size=(rows, 4)), rng.integers(width, size=(rows, 6))])
    X = sparse.coo_array(
        (np.ones(words.size), (np.repeat(np.arange(rows), 10), words.ravel())), (rows, width)
    )
    tracemalloc.start()
    try:
        vote = fitted(X, y, {"first": slice(width // 2), "second": slice(width // 2, None)})
        accuracy, peak = vote.score(X, y), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100e6
    assert accuracy > 0.9 and vote.certificate().bound < 0.1
    with pytest.raises(pb.DataError, match="would make sparse X dense"):
        fitted(X, y, "discover")


def test_sparse_columns_of_a_frame_stay_sparse():
    X, y = sample(60, 0)
    frame = pd.DataFrame(X.clip(0)).astype(pd.SparseDtype(float, 0))
    np.testing.assert_allclose(
        fitted(frame, y).predict_proba(frame),
        fitted(sparse.csr_array(X.clip(0)), y).predict_proba(sparse.csr_array(X.clip(0))),
    )
