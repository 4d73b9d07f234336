"""Each layer imports only from the layers below it, and importing the package stays light."""

import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# Top first. Names on one line may import each other. "__init__" is the public namespace itself.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"__init__"},
    {"plots", "report"},
    {"sklearn", "vote"},
    {"models"},
    {"segments"},
    {"inference"},
    {"datasets"},
    {"tables"},
    {"families"},
    {"eppf"},
    {"partitions"},
    {"priors"},
    {"errors", "options"},
    {"samplers"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
# A result's methods may reach up to these from inside a function.
LAZY = {"plots", "report"}
RESULTS = {"models", "inference"}
# Listening for compilation, to tell the user of it, compiles nothing.
COMPILE_EVENTS = "numba.core.event"
SLOW_IMPORTS = {"arviz", "matplotlib", "scipy.optimize", "scipy.stats", "sklearn", "xarray"}

SOURCES = {
    path.relative_to(base).with_suffix("").parts: path.read_text(encoding="utf-8")
    for folder, base in [(ROOT / "paintbox", ROOT / "paintbox"), (ROOT / "samplers", ROOT)]
    for path in sorted(folder.rglob("*.py"))
}


def imports(node, package, lazy=False):
    """Yield each dotted name imported under `node`, and whether its import is put off until it is needed."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, lazy) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        yield from ((f"{module}.{alias.name}", lazy) for alias in node.names)
    for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in ast.iter_child_nodes(node):
        yield from imports(child, package, lazy or for_types or isinstance(node, ast.FunctionDef))


def forbidden_imports(parts, source):
    own, found = parts[0], []
    for name, lazy in imports(ast.parse(source), ".".join(["paintbox", *parts[:-1]])):
        top, layer, *_ = [*name.split("."), "__init__"]
        if top == "paintbox":
            upward = DEPTH.get(layer, DEPTH["__init__"]) < DEPTH[own]
            if upward and not (lazy and layer in LAZY and own in RESULTS):
                found.append(name)
        elif top == "samplers" or (top == "numba" and own != "samplers" and name != COMPILE_EVENTS):
            found.append(name)
    return found


def test_every_module_has_a_layer():
    assert {"models", "samplers"} <= {parts[0] for parts in SOURCES} <= set(DEPTH)


def test_imports_point_downward_and_numba_stays_in_samplers():
    found = {"/".join(parts): forbidden_imports(parts, source) for parts, source in SOURCES.items()}
    assert {file: names for file, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("file", "source", "allowed"),
    [
        ("tables/x", "from paintbox.families import Real", True),
        ("tables/x", "from paintbox import priors", True),
        ("tables/x", "from paintbox.models import CrossCat", False),
        ("tables/x", "from ..models import CrossCat", False),
        ("tables/x", "from paintbox import fit", False),
        ("tables/x", "import paintbox", False),
        ("tables/x", "import numba", False),
        ("tables/x", "def f():\n import paintbox.plots", False),
        ("models/x", "def f():\n import paintbox.plots", True),
        ("models/x", "def f():\n import paintbox.cli", False),
        ("models/x", "import paintbox.plots", False),
        ("samplers/x", "from paintbox.errors import DataError", False),
    ],
)
def test_the_rule_itself(file, source, allowed):
    assert (forbidden_imports(file.split("/"), source) == []) == allowed


def test_importing_the_package_leaves_slow_libraries_alone():
    code = "import sys, paintbox; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "paintbox" in loaded
    assert loaded & SLOW_IMPORTS == set()
