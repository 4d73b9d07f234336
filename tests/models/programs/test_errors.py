"""A fault in a program names its statement and the remedy."""

import traceback

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from written import QUICK, TWO_GROUPS, mixture

import paintbox as pb
from paintbox.priors import LogNormal, Normal, Uniform

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
LAW = pb.DirichletProcess(1.0)


def means(m, y):
    return m.per_block("mean", m.partition("z", LAW, items=len(y)), Normal(0, 5))


def wrong_shape(m, y):
    m.observe("y", Normal(means(m, y)[:, None], 1), y)


def wrong_length(m, y):
    m.observe("y", stats.norm(means(m, y[1:]), 1), y)


def repeated_name(m, y):
    m.observe("mean", Normal(means(m, y), 1), y)


def nan_density(m, y):
    m.observe("y", stats.norm(means(m, y), -1), y)


def nan_factor(m, y):
    m.factor("extra", np.log(-np.abs(means(m, y))))


def impossible(m, y):
    m.observe("y", stats.poisson(np.exp(means(m, y) / 5)), y)


def random_inside(m, y):
    m.observe("y", Normal(means(m, y) + np.random.default_rng().normal(), 1), y)


def changing(m, y):
    for block in range(m.partition("z", pb.DirichletProcess(5.0), items=len(y)).labels.max() + 1):
        m.sample(f"mean_{block}", Normal(0, 1))


def unfrozen(m, y):
    m.sample("scale", stats.halfnorm)


def no_law(m, y):
    m.partition("z", Normal(0, 1), items=len(y))


def no_such_feature(m, y):
    m.per_block("mean", m.partition("z", pb.FactorialPaintbox(LAW, features=2), items=3)[2], Normal(0, 1))


def prior_by_item(m, y):
    m.per_block("mean", m.partition("z", pb.DirichletProcess(0.1), items=len(y)), Normal(y, 1))


def no_unknowns(m, y):
    m.observe("y", Normal(0, 1), y)


def text_observed(m, y):
    m.observe("y", Normal(means(m, y), 1), y.astype(str))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (wrong_shape, r"m\.observe\('y'\).*shape \(11,\).*\(11, 1\).*Make them agree"),
        (wrong_length, r"m\.observe\('y'\).*shape \(11,\).*\(10,\)"),
        (repeated_name, r"m\.observe\('mean'\).*m\.per_block\('mean'\) already has that name. Give"),
        (nan_density, r"m\.observe\('y'\).*nan at \[0\]. Check its parameters"),
        (nan_factor, r"m\.factor\('extra'\).*nan"),
        (impossible, r"m\.observe\('y'\) has probability 0 at \[0\].*Check that"),
        (random_inside, r"m\.observe\('y'\) differed.*Draw with m\.sample"),
        (changing, r"m\.sample\('mean_\d+'\).*use m\.per_block"),
        (unfrozen, r"m\.sample\('scale'\).*Call it with them"),
        (no_law, r"m\.partition\('z'\).*no law of a partition"),
        (no_such_feature, r"no feature 2: 'z' has 2"),
        (prior_by_item, r"m\.per_block\('mean'\).*share a block, but not its prior's parameters"),
        (no_unknowns, "no unknowns"),
        (text_observed, r"m\.observe\('y'\).*needs numbers"),
    ],
)
def test_a_fault_names_its_statement(function, message):
    with pytest.raises(ValueError, match=message):
        pb.fit({"y": TWO_GROUPS}, pb.program(function), **QUICK)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"yy": [1.0]}, "no argument 'yy'.*'y'"),
        (pd.DataFrame({"x": [1.0]}), "no 'y', which the program takes"),
        (TWO_GROUPS, "a dict or a DataFrame"),
    ],
)
def test_data_must_fill_the_arguments(data, message):
    with pytest.raises((pb.DataError, TypeError), match=message):
        pb.fit(data, mixture)


def test_series_in_different_orders_are_not_paired():
    x = pd.Series([1.0, 2.0, 3.0], list("abc"))
    with pytest.raises(pb.DataError, match="different orders"):
        pb.fit({"x": x, "y": x[::-1]}, pb.program(lambda m, x, y: m.sample("a", Normal(0, 1))))


def test_a_program_is_not_called_with_its_data():
    with pytest.raises(TypeError, match=r"pb\.fit\(data, mixture\)"):
        mixture(TWO_GROUPS)


def test_an_undecorated_function_is_told_so():
    with pytest.raises(TypeError, match=r"@pb\.program"):
        pb.fit({"y": TWO_GROUPS}, wrong_shape)


def test_a_start_is_found_where_most_have_probability_zero():
    @pb.program
    def bounded(m, y):
        m.observe("y", Uniform(0, m.sample("top", LogNormal(0, 1))), y)

    assert pb.fit({"y": [1.0, 30.0]}, bounded, **QUICK).draws["top"].min() > 30


def test_an_exception_keeps_its_traceback_and_the_draws(monkeypatch):
    monkeypatch.setattr("paintbox.inference.driver.STEP_SECONDS", 1e-4)  # a sweep a step
    runs = iter(range(3_000))

    @pb.program
    def failing(m, y):
        mixture(m, y)
        return {}["absent"] if next(runs, None) is None else None

    with pytest.raises(KeyError, match="absent") as caught:
        pb.fit({"y": TWO_GROUPS}, failing, chains=2, warmup=5, draws=10_000, workers=1, seed=0)
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "failing"
    assert "after m.observe('y')" in caught.value.__notes__[0] and ".fit" in caught.value.__notes__[1]
    assert caught.value.fit.feature_partition().counts == ((7, 4),)


def test_items_that_interact_only_rarely_are_caught():
    def rarely(m, y):
        mean = means(m, y)
        m.factor("y", -0.5 * (y - mean) ** 2 - 9 * (np.ptp(mean) > 10.5) * (np.abs(y - mean).max() < 2))

    with pytest.raises(ValueError, match=r"bear on each other.*itemwise=False"):
        pb.fit({"y": TWO_GROUPS}, pb.program(rarely), **QUICK)
    fit = pb.fit({"y": TWO_GROUPS}, pb.program(rarely, itemwise=False), **QUICK)
    assert "one item at a time" in " ".join(str(fit.summary()).split())
