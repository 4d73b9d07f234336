"""Each layer imports only from the layers below it, and no files form a circle."""

import ast
import graphlib
import importlib.util
import re

import pytest
from places import ROOT

# Top first. Names on one line may import each other. "__init__" is the public namespace itself.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"__init__"},
    {"extend", "fitting", "loading"},
    {"plots", "report"},
    {"sklearn", "vote"},
    {"models"},
    {"segments"},
    {"core"},
    {"storage"},
    {"inference"},
    {"datasets"},
    {"tables"},
    {"families"},
    {"eppf"},
    {"partitions"},
    {"priors"},
    {"errors", "options", "registry"},
    {"samplers"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
# Listening for compilation, to tell the user of it, compiles nothing.
COMPILE_EVENTS = "numba.core.event"

SOURCES = {
    path.relative_to(base).with_suffix("").parts: path.read_text(encoding="utf-8")
    for folder, base in [(ROOT / "paintbox", ROOT / "paintbox"), (ROOT / "samplers", ROOT)]
    for path in sorted(folder.rglob("*.py"))
}


def imports(parts, source):
    """Yield each dotted name that a file imports, even inside a function or only for types."""
    package = ".".join(["paintbox", *parts[:-1]])
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def circle(sources):
    """Files that import each other in turn, or None."""
    named = {".".join(["paintbox", *parts]).removesuffix(".__init__"): parts for parts in sources}
    graph = {
        own: {name if name in named else name.rpartition(".")[0] for name in imports(parts, sources[parts])}
        for own, parts in named.items()
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def forbidden_imports(parts, source):
    own, found = parts[0], []
    for name in imports(parts, source):
        top, layer, *_ = [*name.split("."), "__init__"]
        if top == "paintbox":
            if DEPTH.get(layer, DEPTH["__init__"]) < DEPTH[own]:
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
        ("models/x", "def f():\n import paintbox.plots", False),
        ("models/x", "def f():\n import paintbox.cli", False),
        ("models/x", "import paintbox.plots", False),
        ("samplers/x", "from paintbox.errors import DataError", False),
    ],
)
def test_the_rule_itself(file, source, allowed):
    assert (forbidden_imports(file.split("/"), source) == []) == allowed


def test_no_files_import_each_other_in_a_circle():
    assert circle(SOURCES) is None


@pytest.mark.parametrize("back", ["", "def f():\n ", "if TYPE_CHECKING:\n "])
def test_a_circle_is_seen_however_it_is_closed(back):
    sources = {("a",): "from paintbox.b import x", ("b",): "from paintbox import c", ("c",): ""}
    assert circle(sources) is None
    assert len(circle(sources | {("c",): back + "from paintbox.a import y"})) == 4


def test_only_one_seam_imports_another_layer_by_name():
    by_name = {
        "/".join(parts)
        for parts, source in SOURCES.items()
        if re.search(r'import_module\(f?"paintbox', source)
    }
    assert by_name - {"__init__", "cli/__init__", "vote/__init__"} == {
        "core/upward"
    }  # which load their own parts
