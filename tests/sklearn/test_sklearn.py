"""The scikit-learn estimators: its own checks, and use in pipelines and searches."""

import importlib
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import paintbox as pb
from paintbox.sklearn import CrossCatClustering, CrossCatImputer

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning", "ignore::paintbox.DataWarning")
QUICK = {"chains": 2, "warmup": 10, "draws": 10, "random_state": 0}
TINY = [kind(chains=1, warmup=2, draws=3, random_state=0) for kind in (CrossCatClustering, CrossCatImputer)]
FIRST, SECOND = np.arange(120) % 2, np.arange(120) // 2 % 3


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    columns = {
        "x": 8.0 * FIRST + rng.normal(size=120),
        "side": np.array(["left", "right"])[FIRST],
        "y": 9.0 * SECOND + rng.normal(size=120),
        "z": -9.0 * SECOND + rng.normal(size=120),
        "kind": pd.Categorical(np.array(["a", "b", "c"])[SECOND]),
        "constant": 1.0,
    }
    return pd.DataFrame(columns, index=[f"row {i}" for i in range(120)])


def unanswerable(estimator):
    reason = "the check takes whatever has predict_proba for a classifier"
    names = ["check_estimator_sparse_array", "check_estimator_sparse_matrix"]
    return dict.fromkeys(names, reason) if hasattr(estimator, "predict_proba") else {}


@estimator_checks.parametrize_with_checks(TINY, expected_failed_checks=unanswerable)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("estimator", TINY, ids=lambda estimator: type(estimator).__name__)
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_checks_of_names_and_output(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize(("context", "truth"), [(None, SECOND), ("side", FIRST)])
def test_labels_are_those_of_the_chosen_view(table, context, truth):
    clustering = CrossCatClustering(context=context, **QUICK).fit(table[:90])
    assert adjusted_rand_score([*clustering.labels_, *clustering.predict(table[90:])], truth) == 1
    np.testing.assert_array_equal(clustering.score_samples(table), clustering.fit_.logpdf(table))


def test_a_pipeline_of_tables(table):
    holes = table.mask(np.arange(120)[:, None] % 7 == np.arange(6))
    pipeline = make_pipeline(CrossCatImputer(**QUICK), CrossCatClustering(**QUICK), LogisticRegression())
    pipeline.set_output(transform="pandas").fit(holes[:90], SECOND[:90])
    assert pipeline.score(holes[90:], SECOND[90:]) == 1
    filled, features = pipeline[0].transform(holes), pipeline[:2].transform(holes)
    exact = ["side", "kind", "constant"]
    pd.testing.assert_frame_equal(filled[exact], table[exact])
    pd.testing.assert_frame_equal(filled.mask(holes.isna()), holes)
    assert (filled["y"] - table["y"]).abs().max() < 4
    assert features.index.equals(table.index)
    np.testing.assert_allclose(features.filter(like="view0_").sum(axis=1), 1)


def test_a_search_prefers_several_views(table):
    models = [pb.CrossCat(views=1), pb.CrossCat()]
    search = GridSearchCV(CrossCatClustering(**QUICK), {"model": models}, cv=2, refit=False).fit(table)
    assert search.best_index_ == 1


def test_random_state(table):
    def trace(**options):
        return clone(TINY[0]).set_params(**options).fit(table).fit_.draws.traces["log_joint"].tolist()

    assert trace(random_state=1) == trace(random_state=np.random.RandomState(1), n_jobs=-1)
    assert trace(random_state=1) != trace(random_state=2)


def test_a_failed_fit_keeps_the_last_one(table):
    clustering = CrossCatClustering(context="side", **QUICK).fit(table)
    before = clustering.predict(table)
    with pytest.raises(pb.DataError, match="no column 'side'"):
        clustering.fit(table.drop(columns="side"))
    np.testing.assert_array_equal(clustering.predict(table), before)


def test_without_scikit_learn_the_error_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "paintbox.sklearn")
    monkeypatch.setitem(sys.modules, "sklearn.utils.validation", None)
    with pytest.raises(ImportError, match=r"factorial-paintbox\[sklearn\]"):
        importlib.import_module("paintbox.sklearn")


def test_a_search_reaches_the_models_options(table):
    search = GridSearchCV(CrossCatClustering(**QUICK), {"model__views": [1]}, cv=2).fit(table)
    assert search.best_estimator_.fit_.views.nunique() == 1
    own = CrossCatImputer(model=(model := pb.CrossCat())).set_params(model__views=1)
    assert (type(own.model), clone(own).get_params()["model__views"], model.views) == (pb.CrossCat, 1, None)
    with pytest.raises(ValueError, match="no option 'view'.*'views'"):
        own.set_params(model__view=1)


@pytest.mark.parametrize("output", [None, "polars"])
def test_the_imputer_keeps_polars_types(table, output):
    polars = pytest.importorskip("polars")
    gappy = table.assign(count=FIRST * 7 + SECOND, flag=FIRST == 1).astype({"flag": "boolean"})
    frame = polars.from_pandas(gappy.mask(np.eye(*gappy.shape, dtype=bool)))
    frame = frame.cast({"x": polars.Float32, "count": polars.Int16})
    filled = CrossCatImputer(**QUICK).set_output(transform=output).fit_transform(frame)
    assert filled.schema == frame.schema and filled[8:].equals(frame[8:])
    assert sum(filled.null_count().row(0)) == 0
