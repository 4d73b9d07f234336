"""A primitive's kind is tested in one place: its class in Python, and samplers/likelihoods/ in kernels."""

import ast

import pytest
from test_layout import SOURCES, imports

SEAM = [("samplers", "likelihoods"), ("families", "primitives")]
KINDS = {"KIND", "NORMAL", "POISSON", "CATEGORICAL", "WEIGHTED"}
CLASSES = {"NormalPrimitive", "PoissonPrimitive", "CategoricalPrimitive"}
# Multiview is defined by its own prior on a normal primitive's parameters.
DEFINED_ON_NORMALS = ("models", "multiview", "priors")


def kind_tests(parts, source):
    """What a file has that tells kinds apart."""
    found = [name for name in imports(parts, source) if ".layout." in name and name.split(".")[-1] in KINDS]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and node.attr in {"kind", *KINDS}:
            owner = ast.unparse(node.value)
            found += [ast.unparse(node)] * ("primitive" in owner or owner == "layout")
        elif isinstance(node, ast.Compare | ast.MatchClass) or (
            isinstance(node, ast.Call) and ast.unparse(node.func) in ("isinstance", "issubclass")
        ):
            found += sorted(CLASSES & {name.id for name in ast.walk(node) if isinstance(name, ast.Name)})
    return found


def test_only_the_seam_tells_kinds_apart():
    found = {parts: kind_tests(parts, source) for parts, source in SOURCES.items() if parts[:2] not in SEAM}
    for copier in ("core", "packing"), ("models", "multiview", "known_rows"):
        assert found.pop(copier) == ["primitive.kind"]  # which it only copies into the layout
    assert set(found.pop(DEFINED_ON_NORMALS)) == {"NormalPrimitive"}
    assert {parts: names for parts, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("source", "allowed"),
    [
        ("from paintbox.samplers.likelihoods.layout import SOURCE, is_weighted", True),
        ("from paintbox.samplers.priors import NORMAL", True),
        ("column.dtype.kind == 'f'", True),
        ("PoissonPrimitive(1.0, 2.0)", True),
        ("from paintbox.samplers.likelihoods.layout import KIND", False),
        ("row[layout.KIND]", False),
        ("table.primitives[0].kind == 1", False),
        ("isinstance(first, PoissonPrimitive)", False),
        ("type(first) is NormalPrimitive", False),
    ],
)
def test_the_rule_itself(source, allowed):
    assert (kind_tests(("models", "x"), source) == []) == allowed


@pytest.mark.parametrize("folder", ["likelihoods", "partitions"])
def test_shared_kernels_import_from_no_models_folder(folder):
    folders = {parts[1] for parts in SOURCES if parts[0] == "samplers" and len(parts) > 2}
    used = {
        name.split(".")[2]
        for parts, source in SOURCES.items()
        if parts[:2] == ("samplers", folder)
        for name in imports(parts, source)
        if name.startswith("paintbox.samplers.")
    }
    assert used & folders == {folder}
