"""Execute notebooks and store their outputs, without what belongs to one machine or one run.

Usage: python notebooks/refresh.py [NOTEBOOK ...]    (all of them by default)
"""

import os
import re
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

# Python prints a warning as "file:line: Category: message", then the indented line of source.
WARNING = re.compile(
    r"[^\r\n]*?:\d+: (\w*Warning: .*?)(?:\n  \S[^\n]*)?\n?(?=^[^\n]*:\d+: |\r|\Z)", re.DOTALL | re.MULTILINE
)
FOR_DEVELOPERS = re.compile(r"\w*(Deprecation|Future|Pandas\d|Tqdm)Warning")
WIDGET = "application/vnd.jupyter.widget-view+json"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def execute(path: Path) -> nbformat.NotebookNode:
    """Run a notebook in an empty folder, and return it with tidy outputs. A cell that fails raises."""
    notebook = nbformat.read(path, as_version=4)
    # A backend chosen outside would keep the pictures out of the notebook.
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(notebook, kernel_name="python3", record_timing=False, coalesce_streams=True)
        client.execute(cwd=folder, env=environment)
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = tidy(cell.outputs)
    return notebook


def tidy(outputs: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """Drop progress bars and status lines. Warnings that a reader should see stay, without their paths."""
    kept = []
    for output in outputs:
        if output.get("name") == "stderr":
            warnings = [text for text in WARNING.findall(output.text) if not FOR_DEVELOPERS.match(text)]
            output.text = "".join(f"{text.rstrip()}\n" for text in warnings)
        if output.get("text") != "" and WIDGET not in output.get("data", {}):
            kept.append(output)
    return kept


if __name__ == "__main__":
    for path in [Path(name) for name in sys.argv[1:]] or sorted(Path(__file__).parent.glob("*.ipynb")):
        nbformat.write(execute(path), path)
        print(f"{path.name}: {path.stat().st_size // 1000} kB")
