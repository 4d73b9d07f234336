"""Every notebook executes, and is stored with small outputs that say nothing of the machine that made them."""

import re
import runpy

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError
from places import ROOT

FOLDER = ROOT / "notebooks"
LARGEST_BYTES = 500_000
MACHINE_OR_RUN = re.compile(r"/(home|root|tmp|Users|var|work)/|site-packages|ipykernel_\d|\d%\||it/s| at 0x")

execute = runpy.run_path(str(FOLDER / "refresh.py"))["execute"]
each_notebook = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def notebook_of(folder, source):
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), folder / "one.ipynb")
    return folder / "one.ipynb"


@each_notebook
def test_it_executes(path):
    assert any(cell.outputs for cell in code_cells(execute(path)))


@each_notebook
def test_it_is_stored_executed_small_and_tidy(path):
    """`make refresh-notebooks` stores a notebook this way."""
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    cells = code_cells(notebook)
    assert path.stat().st_size < LARGEST_BYTES
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert not any("execution" in cell.metadata for cell in cells)
    for output in (output for cell in cells for output in cell.outputs):
        assert not MACHINE_OR_RUN.search(output.get("text") or output.data.get("text/plain", ""))


def test_a_failing_cell_is_an_error(tmp_path):
    with pytest.raises(CellExecutionError, match="ZeroDivisionError"):
        execute(notebook_of(tmp_path, "1 / 0"))


def test_refreshing_keeps_warnings_and_drops_progress_bars(tmp_path):
    source = """
import warnings, tqdm
list(tqdm.trange(3))
warnings.warn("The chains disagree.\\nRun longer.")
warnings.warn("This will change.", FutureWarning)
print("done")
"""
    (cell,) = execute(notebook_of(tmp_path, source)).cells
    texts = {output.name: output.text for output in cell.outputs}
    assert texts == {"stderr": "UserWarning: The chains disagree.\nRun longer.\n", "stdout": "done\n"}
