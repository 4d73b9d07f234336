"""Columns that restate another are found, and named when the chains disagree."""

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.tables import encode_table
from paintbox.tables.derived import derived_columns


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    age, town = rng.normal(40, 12, 400).round(), rng.integers(0, 12, 400)
    return pd.DataFrame(
        {
            "stage": np.array(["young", "middle", "old"])[np.digitize(age, [30, 55])],
            "age": np.where(rng.random(400) < 0.1, np.nan, age),
            "region": np.array(list("NSE"))[town % 3],
            "town": [f"t{number}" for number in town],
            "smoker": rng.random(400) < 0.3,
            "height": rng.normal(170, 8, 400),
        }
    )


def test_ranges_of_a_number_and_groups_of_labels_are_found(table):
    assert derived_columns(encode_table(table)) == {"stage": "age", "region": "town"}


def test_of_two_copies_only_the_later_is_named(table):
    copies = table[["smoker"]].assign(habit=table["smoker"].map({True: "yes", False: "no"}))
    assert derived_columns(encode_table(copies)) == {"habit": "smoker"}


def test_one_late_exception_or_too_few_rows_are_no_tie(table):
    table.loc[399, ["stage", "age", "region", "town"]] = "old", 20, "S", "t0"
    table["tallest"] = table["height"] == table["height"].max()
    assert derived_columns(encode_table(table)) == {}


@pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
def test_the_summary_of_an_unconverged_fit_names_them(table):
    short = {"chains": 2, "warmup": 5, "draws": 5, "workers": 1, "seed": 0}
    assert "stage (by age), region (by town)" in " ".join(str(pb.fit(table, **short).summary()).split())
    assert "keep the chains apart" not in str(pb.fit(table[["age", "town"]], **short).summary())
