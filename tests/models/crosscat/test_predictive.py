"""`logpdf` and the rows' log likelihood, against ratios of joint probabilities written out by hand."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from handmade import CONCENTRATION, DISCOUNT, make_fit
from scipy import special, stats

from paintbox.errors import DataError
from paintbox.families import Category
from paintbox.models.crosscat import mixtures

FRAME = pd.DataFrame(
    {"mass": [10.0, 14.0, 300.0, 410.0], "eggs": [0, 1, np.nan, 7], "kind": ["a", "a", "b", "c"]},
    index=list("wxyz"),
)
TYPES = {"mass": "positive", "eggs": "count", "kind": Category(concentration=0.4)}
GROUPINGS = [(0, 0, 0), (0, 0, 1), (0, 1, 0), (0, 1, 1)]
STATES = [((0, 1, 0), [[0, 0, 1, 2], [1, 0, 1, 0]]), ((0, 0, 0), [[1, 1, 0, 0]])]


def partitions(size):
    if size == 0:
        return [()]
    return [(*rest, label) for rest in partitions(size - 1) for label in range(max(rest, default=-1) + 2)]


def log_prior(labels):
    total, counts = 0.0, {}
    for seated, label in enumerate(labels):
        weight = counts[label] - DISCOUNT if label in counts else CONCENTRATION + DISCOUNT * len(counts)
        total += math.log(weight / (seated + CONCENTRATION))
        counts[label] = counts.get(label, 0) + 1
    return total


def log_marginal(column, values):
    """One cluster's values, under `handmade.HYPERS`."""
    values = [value for value in values if not pd.isna(value)]
    size = len(values)
    if size == 0:
        return 0.0
    if column == "mass":
        logs, fitted = np.log(values), np.log(FRAME["mass"].to_numpy())
        centre, spread = fitted.mean() + 0.2 * fitted.std(), 0.3 * fitted.var() * (np.eye(size) + 1 / 0.5)
        return stats.multivariate_t.logpdf(logs, [centre] * size, spread, df=4) - logs.sum()
    if column == "eggs":
        shape, rate, total = 2, 2 / 3, sum(values)
        gammas = math.lgamma(shape + total) - math.lgamma(shape) - sum(math.lgamma(x + 1) for x in values)
        return gammas + shape * math.log(rate) - (shape + total) * math.log(rate + size)
    levels = sum(math.lgamma(0.4 + values.count(level)) - math.lgamma(0.4) for level in "abc")
    return levels + math.lgamma(1.2) - math.lgamma(1.2 + size)


def log_view(frame, views, view, labels):
    columns = {name: frame[name].tolist() for name, own in zip(FRAME, views, strict=True) if own == view}
    return log_prior(labels) + sum(
        log_marginal(name, [x for x, label in zip(values, labels, strict=True) if label == cluster])
        for name, values in columns.items()
        for cluster in set(labels)
    )


def posterior(frame):
    """Every state, with its log joint under a flat prior on `GROUPINGS`."""
    states, joints = [], []
    for views in GROUPINGS:
        scores = [
            {labels: log_view(frame, views, view, labels) for labels in partitions(len(frame))}
            for view in range(max(views) + 1)
        ]
        for clusterings in itertools.product(*scores):
            states.append((views, clusterings))
            joints.append(sum(score[labels] for score, labels in zip(scores, clusterings, strict=True)))
    return states, np.array(joints)


def log_new_row(row, state):
    views, clusterings = state
    longer = pd.concat([FRAME, row])
    return sum(
        special.logsumexp([log_view(longer, views, view, [*labels, k]) for k in range(max(labels) + 2)])
        - log_view(FRAME, views, view, labels)
        for view, labels in enumerate(clusterings)
    )


@pytest.fixture(scope="module")
def fit():
    return make_fit(FRAME, [[state] for state in STATES], types=TYPES)


def test_importance_weights_give_the_enumerated_leave_one_out():
    states, joints = posterior(FRAME)
    evidence = special.logsumexp(joints)
    truth = [evidence - special.logsumexp(posterior(FRAME.drop(row))[1]) for row in FRAME.index]

    def harmonic_mean(scores):
        return -special.logsumexp((joints - evidence)[:, None] - scores, axis=0)

    fit = make_fit(FRAME, [states], types=TYPES)
    scores = fit.to_arviz(log_likelihood=True)["log_likelihood"]["rows"].values[0]
    np.testing.assert_allclose(harmonic_mean(scores), truth, atol=1e-5)

    # The control: a density that leaves the row in its cluster is far too kind.
    cells, jacobian = fit._table.encode(FRAME)
    in_sample = next(fit._predictor.ensemble(len(states)).evidence(cells))[1].log_densities()
    assert (harmonic_mean(in_sample + jacobian.sum(axis=0)) > np.add(truth, 0.1)).all()


def test_logpdf_is_the_mean_density_over_draws(fit):
    rows = pd.DataFrame(
        {"kind": ["b", None, "a"], "mass": [25.0, 900.0, np.nan], "eggs": [2, np.nan, 30]}, index=[7, 7, 3]
    )
    each = np.array([[log_new_row(rows.iloc[[i]], state) for state in STATES] for i in range(3)])
    expected = pd.Series(special.logsumexp(each, axis=1) - np.log(2), rows.index, name="logpdf")
    pd.testing.assert_series_equal(fit.logpdf(rows), expected, atol=1e-5, rtol=0)
    np.testing.assert_allclose(fit.logpdf(rows, states=1), each[:, 1], atol=1e-5)


def test_a_missing_cell_is_summed_out(fit):
    joint = fit.logpdf(pd.DataFrame({"mass": 50.0, "kind": list("abc")}))
    assert special.logsumexp(joint) == pytest.approx(fit.logpdf({"mass": 50.0}).item())
    assert fit.logpdf({"mass": np.nan}).item() == 0


def test_tiles_do_not_change_the_answers(fit, monkeypatch):
    def answers():
        return fit.logpdf(FRAME), fit.to_arviz(log_likelihood=True)["log_likelihood"]["rows"].values

    whole = answers()
    monkeypatch.setattr(mixtures, "_TILE", 9)
    for tiled, expected in zip(answers(), whole, strict=True):
        np.testing.assert_allclose(tiled, expected)


def test_odd_queries(fit):
    assert fit.logpdf(FRAME.iloc[:0]).empty
    assert fit.logpdf(pd.DataFrame({"mass": [-1, 5], "kind": ["a", "new"]})).tolist() == [-np.inf] * 2
    with pytest.raises(DataError, match="'mas'.*'mass'"):
        fit.logpdf({"mas": 1.0})
    with pytest.raises(ValueError, match="states must be at least 1"):
        fit.logpdf(FRAME, states=0)
