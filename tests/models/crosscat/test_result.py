"""A fit's estimates, draws and summary, given draws whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from handmade import make_fit

from paintbox.errors import DataError, DataWarning

SIZE, COLOUR, ONE = np.repeat([1, 0], [40, 20]), np.arange(60) % 2, np.zeros(60, int)
TRUTH = ((2, 2, 0, 0, 1), [COLOUR, ONE, SIZE])


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    columns = {
        "grams": np.where(SIZE, np.linspace(100, 159, 60), 5000.0),
        "born": pd.to_datetime(np.where(SIZE, "2020-01-02", "1999-12-31")),
        "colour": np.where(COLOUR, "red", "<b>blue\x1b[2J"),
        "<script>": COLOUR == 1,
        "noise": rng.normal(size=60),
    }
    return pd.DataFrame(columns, index=pd.Index([f"r{i}" for i in range(60)], name="bird"))


@pytest.fixture(scope="module")
def fit(frame):
    with pytest.warns(DataWarning):
        return make_fit(frame.assign(site="north"), [[TRUTH] * 20] * 4, stride=50)


def test_estimates_carry_the_tables_labels(fit, frame):
    assert fit.views.to_dict() == {"grams": 0, "born": 0, "colour": 1, "<script>": 1, "noise": 2}
    pd.testing.assert_index_equal(fit.clusters.index, frame.index)
    np.testing.assert_array_equal(fit.clusters, np.column_stack([1 - SIZE, COLOUR, ONE]))
    assert fit.dependence().loc["grams"].tolist() == [1, 1, 0, 0, 0]
    assert fit.types["colour"] == "category"
    assert fit.set_aside == {"site": "every value is the same"}
    assert "60 rows x 5 columns; 2 segments; 3 views of 2, 2, 1 clusters; converged" in repr(fit)


def test_draws_are_numbered_in_order_of_appearance(fit, frame):
    draws = fit.draws
    np.testing.assert_array_equal(draws.views, np.tile([0, 0, 1, 1, 2], (4, 20, 1)))
    np.testing.assert_array_equal(draws.clusters("born"), np.tile(1 - SIZE, (4, 20, 1)))
    assert (list(draws.index), list(draws.columns)) == (list(frame.index), list(frame.columns))
    assert (draws.stride, draws.traces["log_joint"].shape) == (50, (4, 1000))
    with pytest.raises(DataError, match="Did you mean 'grams'"):
        draws.clusters("gram")
    with pytest.raises(DataError, match="'site' was set aside"):
        draws.clusters("site")
    with pytest.raises(IndexError, match="positions must be places in the table, from 0 to 59"):
        draws.clusters("born", positions=[60])


def test_changing_an_answer_leaves_the_fit_alone(fit):
    def answers():
        return fit.views, fit.clusters, fit.dependence(), fit.diagnostics().table[["mean"]], fit.types

    before = [answer.copy() for answer in answers()]
    for answer in answers():
        answer.iloc[0] = answer.iloc[-1]
        answer.index.name = "changed"
    table = fit.diagnostics().table
    table["mean"] = 0.0
    fit.draws.traces["log_joint"][:] = 0
    fit.to_arviz()["posterior"]["log_joint"].values[:] = 0
    fit.set_aside.clear()
    for answer, expected in zip(answers(), before, strict=True):
        assert answer.equals(expected) and answer.index.name != "changed"
    assert fit.draws.traces["log_joint"].all() and fit.set_aside


def test_the_summary_speaks_in_the_users_units(fit):
    text = str(fit.summary())
    assert text.startswith("Converged: 4 chains of 1,000 draws agree.")
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "0 40 67% 100% born high (2020-01-02); grams low (104 to 135)" in lines
    assert "1 20 33% 100% grams high (5000); born low (1999-12-31)" in lines
    assert "1 30 50% 100% colour = red (100%); <script> = True (100%)" in lines
    assert lines[lines.index("noise") - 1].startswith("1 independent column")
    assert "site (every value is the same)" in lines
    starts = ["2 segments, in view 0", "Another way to group the rows", "View 0", "View 1"]
    assert sorted(starts, key=text.index) == starts
    assert "all chains share" not in text


def test_users_text_stays_text(fit):
    page = fit.summary()._repr_html_()
    assert "&lt;script&gt;" in page and "&lt;b&gt;blue" in page
    assert "<script>" not in page and "<b>" not in page
    assert "\x1b" not in str(fit.summary())


def test_chains_that_disagree_say_what_they_share(frame):
    other = ((0, 0, 1, 2, 2), [SIZE, COLOUR, ONE])
    text = str(make_fit(frame, [[TRUTH] * 40] * 3 + [[other] * 40]).summary())
    assert text.startswith("Not converged")
    assert [line.strip() for line in text.splitlines() if "These share" in line] == [
        "These share a view: grams, born."
    ]
    assert "100% in view 0" in text
    assert "<script> (75%)" in text


def test_a_large_fit_has_a_short_summary():
    rng = np.random.default_rng(0)
    names = [f"{'a very long name ' * 9}{i}" for i in range(1000)]
    labels = np.stack([rng.permutation(120) % 60 for _ in range(50)])
    views = np.arange(1000) % 50
    frame = pd.DataFrame(labels[views].T + rng.normal(size=(120, 1000)), columns=names)
    lines = str(make_fit(frame, [[(views, labels)] * 2] * 2).summary()).splitlines()
    assert max(map(len, lines)) <= 100
    assert len(lines) < 200
    assert "44 more views, of 880 columns" in lines
    assert lines.count("  and 56 more clusters, of 112 rows (93%)") == 6


def test_a_table_with_no_structure():
    fit = make_fit(pd.DataFrame({0: [0.5, 1.5, 4.0]}), [[((0,), [[0, 0, 0]])]] * 2)
    assert "3 rows x 1 column: no groups" in str(fit.summary())


def test_a_cluster_of_empty_rows_is_called_that():
    frame = pd.DataFrame({"years": [np.nan, np.nan, np.nan, 0.5, 1.5, 4.0]})
    fit = make_fit(frame, [[((0,), [[0, 0, 0, 1, 1, 2]])]] * 2)
    assert "no values in this view (100%)" in str(fit.summary())
