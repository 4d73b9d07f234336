"""A summary tells every group from every other, and lists no clusters that only shape one column."""

import numpy as np
import pandas as pd
from handmade import make_fit

from paintbox.core.summaries.marks import marks
from paintbox.tables import encode_table


def test_groups_that_would_read_alike_are_compared_with_each_other():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], [200, 30, 30])
    table = pd.DataFrame({name: np.where(labels > 0, "town", "farm") for name in "abc"})
    table["rent"] = np.array([0.0, -0.8, 0.8])[labels] + rng.normal(0, np.where(labels > 0, 0.3, 0.7))
    farms, cheap, dear = marks(encode_table(table), np.arange(4), labels, 3)
    assert len(farms) == 3 and cheap[:3] == dear[:3]
    assert cheap[3].startswith("against 2: rent low") and dear[3].startswith("against 1: rent high")


def test_a_column_clustered_alone_is_described_only_if_it_has_a_gap():
    rng, group = np.random.default_rng(0), np.repeat([0, 1], 100)
    table = pd.DataFrame({"split": 9 * group + rng.normal(size=200), "plain": rng.normal(size=200)})
    text = str(make_fit(table, [[([0, 1], [group, table["plain"] > 0])] * 5] * 2).summary())
    assert "View 0: 1 column, 2 clusters" in text and "View 1" not in text
    assert "1 column clustered alone (view 1)\n  plain" in text
