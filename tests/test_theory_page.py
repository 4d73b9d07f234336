"""The manual's map from the poster to the tests stays true."""

import re
from pathlib import Path

TESTS = Path(__file__).parent


def test_every_test_that_the_page_names_exists():
    named = re.findall(r"`(test_\w+\.py)::(\w+)`", (TESTS.parent / "docs" / "theory.md").read_text("utf-8"))
    assert named
    assert [name for file, name in named if f"def {name}(" not in (TESTS / file).read_text("utf-8")] == []
