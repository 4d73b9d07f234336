"""Which family each kind of column is given."""

import runpy

import numpy as np
import pandas as pd
import pytest
from places import ROOT

import paintbox as pb
from paintbox.tables import encode_table
from paintbox.tables.guess import guess

RNG, ROWS = np.random.default_rng(0), 600
NORMAL = RNG.normal(size=ROWS)
OFTEN = RNG.random(ROWS) < 0.35
# These guesses must survive a change of units and offset.
SHAPES = {
    "normal": (NORMAL, "real"),
    "finely rounded": (NORMAL.round(2), "real"),
    "far cluster": (NORMAL + 20 * (RNG.random(ROWS) < 0.1), "real"),
    "outlier": (np.r_[RNG.uniform(0, 6, ROWS), 1e6], "heavy_tailed"),
    "outlier among few whole numbers": (np.r_[RNG.integers(-6, 0, ROWS), 1e6], "heavy_tailed"),
    "cauchy": (RNG.standard_cauchy(ROWS), "heavy_tailed"),
    "long tail above": (np.exp(NORMAL) - 3, "skewed"),
    "long tail below": (3 - np.exp(NORMAL), "skewed"),
    "half stars": (RNG.integers(2, 11, ROWS) / 2, "rounded"),
    "years": (RNG.integers(1990, 2020, ROWS), "rounded"),
    "capped": (np.minimum(NORMAL, 0.7), "spike"),
    "round figures": (np.where(OFTEN, NORMAL.round(), NORMAL), "tied"),
}
OTHERS = {
    "mild skew": (RNG.gamma(2, 1, ROWS), "positive"),
    "rainfall": (np.where(OFTEN, 0, np.exp(NORMAL)), "spike"),
    "a few zeros": (np.r_[np.exp(NORMAL), 0, 0], "spike"),
    "citations": (RNG.negative_binomial(0.6, 0.01, ROWS), "overdispersed"),
    "a word's counts": (RNG.negative_binomial(0.1, 0.1, ROWS), "count"),
    "bands of income": (np.resize([2500, 7500, 15000, 35000, 75000, 125000, 200000], ROWS), "tied"),
    "bands of years": (np.resize([0.125, 0.417, 0.75, 1.5, 4, 7, 10, 15, 15, 15], ROWS), "tied"),
    "ages": (RNG.integers(18, 80, ROWS), "real"),
    "grades": (pd.cut(NORMAL, 4), "ordinal"),
    "days": (pd.date_range("2020-01-01", periods=ROWS), "date"),
    "wind_direction": (RNG.uniform(0, 360, ROWS), "angle"),
    "longitude": (RNG.uniform(-3.1, 3.1, ROWS), "angle"),
    "longitude in one country": (RNG.uniform(6, 15, ROWS), "real"),
    "height": (RNG.uniform(0, 360, ROWS), "real"),
    "years of school": (np.where(OFTEN, 12, RNG.integers(6, 19, ROWS)), "rounded"),
    "ages in a narrow band": (np.rint(45 + 5 * NORMAL), "rounded"),
    "bathrooms": (np.where(OFTEN, 2, RNG.integers(2, 12, ROWS) / 2), "rounded"),
    "a term in months": (RNG.choice([6, 12, 24, 36, 48, 60], ROWS), "rounded"),
    "counts with extra zeros": (np.where(OFTEN, 0, RNG.poisson(6, ROWS)), "count"),
}


@pytest.mark.parametrize("case", SHAPES)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (0.37, -1e4), (1e5, 3e12), (1e-200, 0)])
def test_shapes_in_any_units(case, scale, offset):
    values, expected = SHAPES[case]
    assert guess(pd.Series(values * scale + offset)).family.name == expected


@pytest.mark.parametrize("case", OTHERS)
def test_guesses_that_rest_on_zero_a_dtype_or_a_name(case):
    values, expected = OTHERS[case]
    assert guess(pd.Series(values, name=case)).family.name == expected


@pytest.mark.parametrize("centre", [1.5, 2.5, 3.5, 4.5, 5.5])
def test_answers_on_one_scale_get_one_family_wherever_they_lean(centre):
    answers = np.clip(np.rint(centre + 1.6 * NORMAL), 1, 6)
    assert guess(pd.Series(answers)).family.name == "rounded"


@pytest.mark.parametrize("rows", [50, 300, 20_000])
def test_mixtures_of_poissons_stay_counts_at_any_length(rows):
    rng = np.random.default_rng(rows)
    for rates in [1.5, 2.5], [0.3, 4], [1, 5, 12], [2, 20]:
        assert guess(pd.Series(rng.poisson(rng.choice(rates, rows)))).family.name == "count"


def test_row_numbers_are_set_aside_with_gaps_and_in_any_order():
    rng = np.random.default_rng(2)
    assert guess(pd.Series(61_000 + rng.choice(3 * ROWS, ROWS, replace=False))).family is None
    sparse = rng.choice(10**6, ROWS, replace=False)
    for name in "rownames", "index", "Unnamed: 0":
        assert guess(pd.Series(sparse, name=name)).family is None
    # Whole measurements that never repeat are far apart, even in a table that is sorted by them.
    assert guess(pd.Series(np.sort(sparse), name="population")).family.name == "real"


@pytest.mark.parametrize("workload", ["small", "medium", "real", "wide"])
def test_planted_clusters_are_not_mistaken_for_tails_or_rounding(workload):
    planted = runpy.run_path(str(ROOT / "benchmarks" / "planted.py"))["make"](workload)
    assert {name: guess(column).family.name for name, column in planted.table.items()} == planted.kinds


def test_penguins_measurements_are_real():
    measurements = pb.datasets.penguins().filter(regex="_mm|_g")
    assert [guess(column).family.name for _, column in measurements.items()] == ["real"] * 4


def test_grey_levels_are_measurements_and_word_counts_are_counts():
    rng = np.random.default_rng(1)
    images = pd.DataFrame(np.hstack([rng.poisson(5, (100, 40)), rng.integers(175, 200, (100, 40))]))
    assert {encoding.family.name for encoding in encode_table(images).encodings} == {"real"}
    assert set(pb.inspect(images)["family"]) == {"real"}
    words = pd.DataFrame(rng.negative_binomial(0.3, 0.1, (100, 80)))
    assert {encoding.family.name for encoding in encode_table(words).encodings} == {"count"}


def test_a_few_strays_near_zero_do_not_make_ages_poisson():
    ages = np.floor(16 + np.random.default_rng(0).gamma(1.5, 8, 2000))
    ages[:3] = 3, 9, 11
    assert guess(pd.Series(ages)).family.name == "overdispersed"
