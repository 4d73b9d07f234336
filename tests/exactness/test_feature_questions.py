"""The feature model's answers about rows, against plain sums and the enumerated evidence."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import paintbox as pb
from paintbox.models.features import left_out
from paintbox.models.features import mixture as row_mixture
from paintbox.models.features.state import Draw

from .test_features import FIXED, HOLED, column_terms, log_prior

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

MASS, CONCENTRATION, DISCOUNT, SCALE = 2.0, 1.5, 0.3, 1.5
PARAMETERS = np.array([0.4, SCALE, MASS, CONCENTRATION, DISCOUNT])


def handmade(features, rows=6, columns=3):
    """A draw in which row 0 alone holds feature 0, and a table from it."""
    rng = np.random.default_rng(features)
    held = rng.random((1 + features, rows)) < 0.4
    held[0], held[:, 1] = True, True
    held[1:2] = np.arange(rows) == 0
    draw = Draw(held, rng.normal(size=(1 + features, columns)), rng.uniform(0.1, 0.4, columns))
    return draw, draw.replicate(rng)


def assignments(held):
    """Each pattern of a row that follows those in `held`, each number of new features, and their probability."""
    rows = held.shape[1]
    rate = MASS * special.poch(CONCENTRATION + DISCOUNT, rows) / special.poch(CONCENTRATION + 1, rows)
    chances = (held[1:].sum(axis=1) - DISCOUNT) / (CONCENTRATION + rows)
    for z, new in itertools.product(itertools.product([0, 1], repeat=len(chances)), range(20)):
        yield np.array([1, *z]), new, np.where(z, chances, 1 - chances).prod() * stats.poisson.pmf(new, rate)


@pytest.mark.parametrize("features", [0, 3])
def test_a_new_rows_density_is_the_plain_sum(features):
    draw, cells = handmade(features)
    cells[1, 0] = cells[2] = np.nan
    expected = 0
    for z, new, chance in assignments(draw.held):
        each = stats.norm.pdf(cells, z @ draw.weights, np.sqrt(draw.variances * (1 + new * SCALE**2)))
        expected += chance * np.nanprod(each, axis=1)
    found = row_mixture.Mixture(draw, PARAMETERS).weigh(cells.T, 1, np.random.default_rng(0))
    np.testing.assert_allclose(found.log_density, np.log(expected), atol=1e-9)
    assert not found.variance.any()


def test_the_search_is_unbiased_and_knows_its_error(monkeypatch):
    (draw, table), rng = handmade(9, columns=5), np.random.default_rng(0)
    table[0, 1] = np.nan
    mixture, cells = row_mixture.Mixture(draw, PARAMETERS), table[:2].repeat(1_500, axis=0).T
    exact = mixture.weigh(table[:2].T, 1, rng).log_density[:, None]
    for name, value in {"MOST_ENUMERATED": 1, "BEAM": 4, "NARROW_BEAM": 2}.items():
        monkeypatch.setattr(row_mixture, name, value)

    def errors():
        found = mixture.weigh(cells, 1, rng)
        ratios = np.exp(found.log_density.reshape(2, -1) - exact)
        claimed = (found.variance.reshape(2, -1) * ratios**2).mean(axis=1)
        return (ratios.mean(axis=1) - 1) / stats.sem(ratios, axis=1), claimed / ratios.var(axis=1)

    z, honesty = errors()
    assert (np.abs(z) < 3.5).all()
    np.testing.assert_allclose(honesty, 1, rtol=0.3)
    search = row_mixture.likely_patterns  # the control: a beam that forgets what it dropped
    monkeypatch.setattr(
        row_mixture, "likely_patterns", lambda *a: (held := search(*a)[0], np.zeros(held.shape[:3]))
    )
    assert (np.abs(errors()[0]) > 10).all()


def test_a_row_left_out_is_the_plain_sum_given_the_others():
    draw, cells = handmade(3)
    cells[0, 2] = np.nan
    found = left_out.log_density_left_out(cells, draw, PARAMETERS, np.random.default_rng(0))
    filled = np.where(np.isnan(cells), draw.replicate(np.random.default_rng(0)), cells)
    for row in range(len(cells)):
        held, others = np.delete(draw.held, row, axis=1), np.delete(filled, row, axis=0)
        held, expected = held[held.any(axis=1)].astype(float), 0
        covariance = np.linalg.inv(held @ held.T + np.diag([1e-4] + [SCALE**-2] * (len(held) - 1)))
        for z, new, chance in assignments(held):
            sd = np.sqrt(draw.variances * (1 + z @ covariance @ z + new * SCALE**2))
            expected += chance * np.nanprod(stats.norm.pdf(cells[row], z @ covariance @ held @ others, sd))
        assert found[row] == pytest.approx(np.log(expected), abs=1e-7)


def log_evidence(cells):
    """Of standardised cells under FIXED, over every allocation of up to five features."""
    buffet, rate = FIXED.features, 2 * FIXED.noise**2
    patterns = np.array(list(itertools.product([0, 1], repeat=len(cells))))[1:]
    chosen = np.array(list(itertools.combinations_with_replacement(range(len(patterns) + 1), 5)))
    copies = (chosen[:, :, None] == np.arange(len(patterns))).sum(axis=1)
    shared = np.einsum("zp,pi,pj->zij", copies, patterns, patterns, optimize=True)
    scores = log_prior(copies, patterns, buffet.mass, buffet.concentration, buffet.discount)
    for column in cells.T:
        seen, log_determinant, squares, _ = column_terms(shared, column, FIXED.weight_scale)
        scores += special.gammaln(2 + seen / 2) + 2 * np.log(rate) - seen / 2 * np.log(2 * np.pi)
        scores -= log_determinant / 2 + (2 + seen / 2) * np.log(rate + squares / 2)
    return special.logsumexp(scores)


TABLE = pd.DataFrame(HOLED * [1, 10, 0.5] + 7, columns=list("abc"))
OPTIONS = {"chains": 1, "warmup": 50, "start": "together", "workers": 1, "seed": 0}


@pytest.fixture(scope="module")
def fit():
    return pb.fit(TABLE[:3], FIXED, draws=3_000, **OPTIONS)


def log_conditional(fitted, others, row):
    """Of a row given others, in the units of the fitted table."""
    centres, scales = fitted.mean(), fitted.std(ddof=0)
    cells = ((pd.concat([others, row]) - centres) / scales).to_numpy()
    return log_evidence(cells) - log_evidence(cells[:-1]) - np.log(scales[row.notna().iloc[0]]).sum()


def test_logpdf_is_a_ratio_of_evidences(fit):
    expected = log_conditional(fit.table, fit.table, TABLE[3:])
    assert fit.logpdf(TABLE[3:], states=3_000)[3] == pytest.approx(expected, abs=0.1)


def test_importance_weights_give_the_enumerated_leave_one_out():
    fit = pb.fit(TABLE, FIXED, draws=4_000, **OPTIONS)
    scores = fit._groups(True, False, None)["log_likelihood"].variables["rows"][1][0]
    expected = [log_conditional(TABLE, TABLE.drop(row), TABLE.loc[[row]]) for row in TABLE.index]
    np.testing.assert_allclose(np.log(len(scores)) - special.logsumexp(-scores, axis=0), expected, atol=0.2)
    assert fit.logpdf(TABLE).sum() > sum(expected) + 2  # the control: rows scored with themselves in the fit


@pytest.mark.parametrize(("given", "enumerated"), [({}, 512), ({"a": 9.0}, 512), ({"a": 9.0}, 0)])
def test_predictions_and_simulations_follow_the_density(fit, given, enumerated, monkeypatch):
    grid = np.linspace(-200, 220, 2_101)
    masses = 0.2 * np.exp(fit.logpdf(pd.DataFrame({"b": grid}), given=given).to_numpy())
    assert masses.sum() == pytest.approx(1, abs=1e-3)

    def cdf(values):
        return np.interp(values, grid + 0.1, masses.cumsum())

    monkeypatch.setattr(row_mixture, "MOST_ENUMERATED", enumerated)
    row = pd.DataFrame(given, index=[0])
    assert fit.predict("b", row)[0] == pytest.approx(masses @ grid, abs=0.3)  # its deviation is about 8
    np.testing.assert_allclose(cdf(fit.predict_interval("b", row, level=0.8).iloc[0]), [0.1, 0.9], atol=0.015)
    assert stats.kstest(fit.simulate(2_000, given=given, seed=0)["b"], cdf).pvalue > 0.001
