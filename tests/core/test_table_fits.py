"""The same arguments mean the same in the fit of every model of a table."""

import re

import numpy as np
import pandas as pd
import pytest
from places import ROOT

import paintbox as pb
from paintbox.inference.diagnostics import load_arviz

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

MODELS = [pb.CrossCat, pb.OverlappingViews, pb.LatentFeatures]


def two_traits(rows, seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.random((2, rows)) < 0.4).astype(float)
    values = 100 * np.column_stack([a, a, a, a + b, b, b, b]) + rng.normal(0, 15, (rows, 7))
    return pd.DataFrame(values, [f"row {n}" for n in range(rows)], [*"abcdefg"]).assign(same=1)


NEW = two_traits(12, 1)


@pytest.fixture(scope="module")
def fits():
    table = two_traits(80, 0)
    table.iloc[:3, 0] = np.nan
    with pytest.warns(pb.DataWarning, match="'same'"):
        return {m: pb.fit(table, m(), chains=2, warmup=20, draws=50, workers=1, seed=0) for m in MODELS}


@pytest.fixture(params=MODELS)
def fit(request, fits):
    return fits[request.param]


def test_answers_carry_the_users_labels(fit):
    assert list(fit.set_aside) == ["same"] and fit.types.tolist() == ["real"] * 7
    assert fit.predict("a").index.tolist() == ["row 0", "row 1", "row 2"]
    best, ends = fit.predict("d", NEW), fit.predict_interval("d", NEW, level=0.5)
    assert best.index.equals(NEW.index) and best.between(ends["lower"], ends["upper"]).all()
    assert np.abs(best - NEW["d"]).max() < 60
    pd.testing.assert_series_equal(best, fit.predict("d", NEW.assign(d=0.0)))
    pd.testing.assert_series_equal(best, fit.impute(NEW.assign(d=np.nan))["d"])
    for rows, column in ((NEW, "d"), (None, "a")):
        found = fit.predict(column, rows, error=True)
        assert (
            found["prediction"].equals(fit.predict(column, rows)) and found["error"].between(1e-9, 15).all()
        )
    drawn = fit.simulate(50, given={"a": 100.0, "b": 100.0}, seed=0)
    assert drawn.columns.equals(NEW.columns) and (drawn["same"] == 1).all() and drawn["c"].median() > 80


def test_a_summary_opens_with_the_verdict_and_ends_with_what_was_set_aside(fit):
    text = repr(fit.summary())
    assert re.match("(Converged:|Settled:|Not converged after) 2 chains of 50 draws", text)
    assert "80 rows x 7 columns: " in text
    assert text.endswith(f"Set aside\n  same ({fit.set_aside['same']})")


def test_conditions_divide_the_density(fit):
    joint, marginal = fit.logpdf(NEW), fit.logpdf(NEW[["a", "g"]])
    np.testing.assert_allclose(fit.logpdf(NEW, given=["a", "g"]), joint - marginal, atol=0.05)
    assert fit.logpdf({"a": np.nan})[0] == 0
    assert not fit.logpdf(NEW, states=2).equals(joint)
    assert fit.logpdf({"a": 1e300, "b": 0})[0] < -50


def test_nothing_asked_is_nothing_answered(fit):
    for answer in (
        fit.predict("b"),
        fit.predict_interval("b"),
        fit.predict("b", NEW[:0]),
        fit.logpdf(NEW[:0]),
        fit.impute(NEW[:0]),
        fit.simulate(0),
    ):
        assert len(answer) == 0
    pd.testing.assert_frame_equal(fit.impute(NEW), NEW)


@pytest.mark.parametrize(
    ("ask", "error", "words"),
    [
        (lambda fit: fit.predict("same"), pb.DataError, "was set aside"),
        (lambda fit: fit.predict("z", NEW), pb.DataError, "no column 'z'"),
        (lambda fit: fit.predict_proba("a", NEW[:0]), pb.DataError, "Use predict_interval"),
        (lambda fit: fit.predict_interval("a", level=90), ValueError, "between 0 and 1"),
        (lambda fit: fit.impute(draws=0), ValueError, "draws"),
        (lambda fit: fit.logpdf(NEW, states=0), ValueError, "states"),
        (lambda fit: fit.simulate(1, given={"a": [1, 2]}), pb.DataError, "one value for each"),
    ],
)
def test_mistakes_get_the_same_errors(fit, ask, error, words):
    with pytest.raises(error, match=words):
        ask(fit)


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_leave_one_out_is_on_one_scale_and_near_the_truth(fits):
    data = {model.__name__: fit.to_arviz(log_likelihood=True) for model, fit in fits.items()}
    scores = load_arviz().compare(data).filter(regex="^elpd(_loo)?$").iloc[:, 0] / 80
    truth = -7 * np.log(15 * np.sqrt(2 * np.pi * np.e)) + 2 * (0.4 * np.log(0.4) + 0.6 * np.log(0.6))
    assert len(scores) == 3
    np.testing.assert_allclose(scores, truth, atol=0.8)


def test_the_manual_says_which_fits_have_each_method():
    page = (ROOT / "docs" / "models.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*)\|$", page.partition("## What a fit has")[2], re.MULTILINE)
    classes = [pb.CrossCatFit, pb.OverlappingViewsFit, pb.LatentFeaturesFit, pb.LatentAttributesFit]
    for column, cls in enumerate(classes, start=1):
        cells = [row.split("|") for row in rows]
        listed = {
            name for row in cells if row[column].strip() != "no" for name in re.findall(r"`(\w+)", row[0])
        }
        assert listed == {name for name in dir(cls) if not name.startswith("_")}
