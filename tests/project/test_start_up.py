"""Names are imported when first used, and nothing depends on which came first. Each case needs a fresh process."""

import ast
import subprocess
import sys

from places import ROOT

import paintbox as pb
from paintbox.cli import console
from paintbox.core.fitting import METHODS

HEAVY = {"numba", "numpy", "pandas", "scipy"}
SLOW = {"arviz", "matplotlib", "scipy.optimize", "scipy.stats", "sklearn", "xarray"}
OTHER_MODELS = {f"paintbox.models.{name}" for name in ("attributes", "features", "overlapping", "programs")}
SAVED = ROOT / "tests" / "saved"

HELP = """
import contextlib
from paintbox import cli
commands = cli._COMMANDS.split()
for line in ["--version", "--help", *(f"{command} --help" for command in commands)]:
    with contextlib.suppress(SystemExit):
        cli.main(line.split())
"""
NAMES = """
import pickle
assert {*pb.__all__, "__version__", "errors", "tables"} <= {*dir(pb)}
assert not hasattr(pb, "absent")
pb.fit
show_modules()
assert pb.models.features.model.LatentFeatures is pb.LatentFeatures  # `pb.fit` had imported part of this path
assert not hasattr(pb.models, "absent")
assert pickle.loads(pickle.dumps(pb.Gnedin())) == pb.Gnedin()
for name in {*pb.__all__} - {"plots", "vote"}:
    getattr(pb, name)
show_modules()
from paintbox import *
assert {*pb.__all__} <= {*globals()}
"""
# What is known before the first file is opened must be all that any file needs.
LOAD = """
import json, pathlib
from paintbox.storage.registry import registered
known, folder = registered(), pathlib.Path(sys.argv[1])
assert json.loads((folder / "tags.json").read_text()).keys() <= known.keys()
for path in folder.glob("*.paintbox"):
    pb.load(path)
assert registered() == known
"""


def afresh(code, *arguments):
    """Run `code`, and return the modules that were imported at each `show_modules()` and at the end."""
    start = "import sys, paintbox as pb\nshow_modules = lambda: print('MODULES', *sys.modules)"
    command = [sys.executable, "-c", f"{start}\n{code}\nshow_modules()", *arguments]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [set(line.split()) for line in lines if line.startswith("MODULES")]


def test_the_import_and_help_need_no_heavy_library():
    (modules,) = afresh(HELP)
    assert "paintbox.cli.fit" in modules
    assert modules & HEAVY == set()


def test_every_name_is_reached_and_imports_only_what_it_needs():
    for_fit, for_the_rest, _ = afresh(NAMES)
    assert HEAVY <= for_fit and OTHER_MODELS <= for_the_rest
    assert for_fit & OTHER_MODELS == set()
    assert for_the_rest & SLOW == set()


def test_saved_fits_open_with_nothing_else_imported():
    afresh(LOAD, SAVED)


def test_a_checkpoint_of_a_model_that_was_never_imported_is_refused_as_another_fit(tmp_path):
    (tmp_path / "run").write_bytes((SAVED / "overlapping_1.paintbox").read_bytes())
    code = """
try:
    pb.fit(pb.datasets.planted(20, 2, views=1, seed=0).table, pb.CrossCat(), checkpoint=sys.argv[1])
except pb.DataError as error:
    message = str(error)
assert "is of another fit" in message, message
"""
    afresh(code, tmp_path / "run")


def test_type_checkers_see_the_names_that_programs_get():
    tree = ast.parse((ROOT / "paintbox" / "__init__.py").read_text(encoding="utf-8"))
    (typed,) = (node for node in tree.body if isinstance(node, ast.If) and "TYPE" in ast.unparse(node.test))
    imports = [node for node in typed.body if isinstance(node, ast.ImportFrom)]
    homes = {alias.name: node.module for node in imports for alias in node.names}
    modules = dict.fromkeys(pb.__all__, "paintbox")
    assert homes == modules | {name: f"paintbox.{home}" for name, home in pb._HOMES.items()}
    assert homes.keys() == modules.keys()


def test_the_command_line_offers_the_librarys_choices():
    assert (console.METHODS, console.STARTS) == (METHODS, pb.CrossCat.starts)
