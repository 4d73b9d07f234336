"""The examples in the README, the manual and the demo run, and the pages' links lead somewhere."""

import re
import runpy
import shlex
import sys
import textwrap

import pytest
from places import ROOT

from paintbox import cli

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", *MANUAL]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def run_page(page):
    """Run a page's blocks in order: Python in one namespace, with the page's line numbers in tracebacks."""
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block[2], textwrap.dedent(block[3])
        if language == "python":
            padding = "\n" * text.count("\n", 0, block.start(3))
            exec(compile(padding + code, str(page), "exec"), namespace)  # noqa: S102
        elif language == "sh":
            for line in filter(None, code.splitlines()):
                assert command_works(*shlex.split(line, comments=True)), line
        else:
            assert language == "text", "Mark a block as python or sh, or as text if it is not code."


def command_works(program, *words):
    """Run a `paintbox` command. The others take minutes, so check only that what they name exists."""
    if program == "paintbox":
        return cli.main(words) == 0
    if program == "make":
        return f"\n{words[0]}:" in (ROOT / "Makefile").read_text(encoding="utf-8")
    if program == "python":
        script = (ROOT / words[0]).read_text(encoding="utf-8")
        return all(re.search(f'"(--)?{word[2:]}"', script) for word in words if word.startswith("--"))
    return (program, *words) == ("pip", "install", ".")  # as .ci/check-installed does


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page)


def test_a_broken_block_fails_at_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nx = 0\n```\n- In a list:\n  ```python\n  1 / x\n  ```\n")
    with pytest.raises(ZeroDivisionError) as error:
        run_page(page)
    assert error.traceback[-1].lineno + 1 == 6


@pytest.mark.parametrize(
    "line", ["paintbox inspect absent.csv", "make absent", "python benchmarks/digits.py --absent", "absent"]
)
def test_a_broken_command_fails(line, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```sh\n{line}\n```\n")
    with pytest.raises(AssertionError, match=line):
        run_page(page)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_index_lists_every_page_and_notebook():
    index = ROOT / "docs" / "README.md"
    linked = re.findall(r"\]\((?:\.\./notebooks/)?(.+?)\)", index.read_text(encoding="utf-8"))
    pages = {*MANUAL, *(ROOT / "notebooks").glob("*.ipynb")} - {index}
    assert set(linked) == {page.name for page in pages}


def test_the_demo_prints_summaries_and_writes_pictures(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["demo.py", str(tmp_path / "demo")])
    runpy.run_path(str(ROOT / "examples" / "demo.py"), run_name="__main__")
    printed = capsys.readouterr().out
    pictures = list((tmp_path / "demo").glob("*.png"))
    assert "flipper_length_mm" in printed
    assert pictures
    assert all(picture.name in printed for picture in pictures)
