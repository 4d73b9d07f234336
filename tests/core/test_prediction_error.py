"""The Monte Carlo error of predictions, against its closed form and against refits."""

import numpy as np
import pandas as pd
import pytest
from handmade import make_fit

import paintbox as pb

FRAME = pd.DataFrame({"kind": [*"aabab", None, None], "mass": [0.1, 0.5, 2.0, np.nan, 2.4, 0.3, 1.9]})
TYPES = {"kind": pb.families.Category(levels=["a", "b"]), "mass": "real"}


def states(count):
    labels = np.random.default_rng(0).integers(0, 2, (count, 4))
    return [([0, 0], [[0, 0, 1, *own]]) for own in labels]


@pytest.mark.parametrize(("chains", "draws"), [(2, 3), (3, 2), (4, 2), (1, 8)])
def test_the_error_of_a_mean_is_the_standard_error_of_its_chains_or_batches(chains, draws):
    every, size = states(chains * draws), draws if chains > 1 else draws // 4
    fit = make_fit(
        FRAME, [every[at : at + draws] for at in range(0, len(every), draws)], types=TYPES, stride=2
    )
    parts = [make_fit(FRAME, [every[at : at + size]], types=TYPES) for at in range(0, len(every), size)]
    each, found = (
        np.array([part.predict_proba("kind")["a"] for part in parts]),
        fit.predict("kind", error=True),
    )
    assert found["prediction"].equals(fit.predict("kind")) and (found["error"] > 0).any()
    np.testing.assert_allclose(found["probability"], fit.predict_proba("kind").max(axis=1))
    np.testing.assert_allclose(found["error"], each.std(axis=0, ddof=1) / np.sqrt(len(each)), atol=1e-12)


@pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
def test_errors_match_the_spread_of_refits():
    table = pb.datasets.planted(45, 4, views=1, seed=0).table.select_dtypes("float")
    options, column = {"warmup": 20, "draws": 3, "workers": 1, "progress": False}, table.columns[0]
    fits = (pb.fit(table[:20], pb.CrossCat(), seed=seed, **options) for seed in range(16))
    found = np.array([fit.predict(column, table[20:], error=True) for fit in fits])
    ratios = np.sqrt((found[..., 1] ** 2).mean(axis=0)) / found[..., 0].std(axis=0, ddof=1)
    # Sixteen refits give a spread to within 18%, so this is two standard errors even if all rows moved as one.
    assert np.median(ratios) == pytest.approx(1, abs=0.36)


def test_errors_are_refused_or_empty_where_there_is_nothing_to_compare():
    with pytest.raises(ValueError, match="kept only one"):
        make_fit(FRAME, [states(1)], types=TYPES).predict("mass", error=True)
    fit = make_fit(FRAME, [states(1)] * 7, types=TYPES)
    with pytest.raises(TypeError, match="True or False"):
        fit.predict("mass", error="yes")
    assert fit.predict("mass", error=True)["error"].to_dict() == {3: pytest.approx(0, abs=1e-9)}
    assert (
        fit.predict("mass", FRAME[:0], error=True).empty and fit.predict("kind", FRAME[:0], error=True).empty
    )
