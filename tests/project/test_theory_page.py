"""The manual's map from the poster to the code and the tests stays whole and true."""

import re
from functools import reduce
from pathlib import Path

import paintbox as pb

TESTS = Path(__file__).parent


def test_the_whole_poster_is_mapped_to_names_and_tests_that_exist():
    page = (TESTS.parents[1] / "docs" / "theory.md").read_text("utf-8")
    rows = re.findall(r"^\| (.+) \|(.+)\| `(test_\w+\.py)::(\w+)` \|$", page, re.MULTILINE)
    numbered = {"Definition 1", "Definition 2", "Theorem 3", "Theorem 4", "Figure 1", "Figure 2", "Figure 3"}
    assert numbered <= {row[0].partition(",")[0] for row in rows}
    for _, names, file, test in rows:
        assert f"def {test}(" in next(TESTS.parent.rglob(file)).read_text("utf-8")
        assert all(reduce(getattr, name.split("."), pb) for name in re.findall(r"`([\w.]+)", names))
