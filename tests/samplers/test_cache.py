"""Compiled kernels are reused between runs, and never after their sources change."""

import ast
import os
import shutil
import subprocess
import sys

import pytest
from places import ROOT

from paintbox.samplers import compiling

SAMPLERS = ROOT / "samplers"

CALLER = """
from paintbox.samplers.middle import middle
{decorator}
def caller(x):
    return middle(x)
"""
MIDDLE = """
from paintbox.samplers.callee import callee
from paintbox.samplers.compiling import helper
@helper
def middle(x):
    return 2 * callee(x)
"""
CALLEE = """
from paintbox.samplers.compiling import leaf
@leaf
def callee(x):
    return x + {step}
"""
OURS = "from paintbox.samplers.compiling import kernel\n@kernel"
NUMBAS = "import numba\n@numba.njit(cache=True)"


@pytest.fixture
def toy(tmp_path):
    """A package with the real decorators, whose kernel reaches a callee two files away."""
    folder = tmp_path / "paintbox" / "samplers"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    (folder / "__init__.py").touch()
    for name in ("caching.py", "compiling.py"):
        shutil.copy(SAMPLERS / name, folder)
    (folder / "caller.py").write_text(CALLER.format(decorator=OURS))
    (folder / "middle.py").write_text(MIDDLE)
    (folder / "callee.py").write_text(CALLEE.format(step=1))
    return folder


def run(code, cwd, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=cwd, env=environment, text=True)


def call(toy, cache="cache", first="pass"):
    """The kernel's value in a new process, and whether it came from the cache."""
    code = "from paintbox.samplers.caller import caller; print((caller(1), bool(caller.stats.cache_hits)))"
    return ast.literal_eval(run(f"{first}; {code}", toy.parents[1], toy.parents[1] / cache))


def test_the_cache_is_reused_until_a_callee_changes(toy):
    assert call(toy) == (4, False)
    (toy / "unrelated.py").write_text("x = 1")
    assert call(toy) == (4, True)
    (toy / "callee.py").write_text(CALLEE.format(step=100))
    assert call(toy) == (202, False)


def test_numbas_own_cache_goes_stale_on_the_same_change(toy):
    """The negative control. Should Numba ever mend this, the hashing in caching.py can go."""
    (toy / "caller.py").write_text(CALLER.format(decorator=NUMBAS))
    assert call(toy) == (4, False)
    (toy / "callee.py").write_text(CALLEE.format(step=100))
    assert call(toy) == (4, True)


def test_an_unwritable_cache_only_costs_time(toy, tmp_path):
    # Nobody can make a folder inside a file, whereas root ignores permissions.
    (tmp_path / "file").touch()
    assert call(toy, cache="file/cache") == (4, False)
    assert (
        run("import paintbox; print(paintbox.fit.__name__)", SAMPLERS.parent, tmp_path / "file/cache")
        == "fit\n"
    )


def test_a_cache_that_numba_would_keep_elsewhere_is_not_used(toy, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_LOCATOR_CLASSES", "InTreeCacheLocator")
    assert call(toy) == (4, False)
    assert list(toy.rglob("*.nbc")) == []


@pytest.mark.parametrize("internal", ["infer_global", "_nrt", "_finalize_final_module"])
def test_kernels_compile_when_an_internal_of_numbas_is_gone(toy, internal):
    source = toy / "compiling.py"
    source.write_text(source.read_text().replace(internal, "no_longer_there"))
    first = "from paintbox.samplers.compiling import HAS_INTERNALS; assert not HAS_INTERNALS"
    assert call(toy, first=first) == (4, False)


def test_the_installed_numba_has_the_internals():
    """Without them the kernels are slower, which no other test would show."""
    assert compiling.HAS_INTERNALS


def test_a_process_outlives_the_removal_of_its_cache(toy):
    first = "import shutil, paintbox.samplers.caller; shutil.rmtree('cache')"
    assert call(toy, first=first) == (4, False)


def test_kernel_files_import_each_other_in_the_form_that_the_hash_follows():
    unfollowed = []
    for path in SAMPLERS.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                line = ast.unparse(node)
                followed = node.col_offset == 0 and line.startswith("from paintbox.samplers.")
                if ("paintbox" in line or line.startswith("from .")) and not followed:
                    unfollowed.append(f"{path.name}: {line}")
    assert unfollowed == []


@pytest.mark.parametrize(("kind", "size"), [("nbi", 0), ("nbc", 100)])
def test_a_truncated_file_is_compiled_and_cached_again(toy, tmp_path, kind, size):
    call(toy)
    (path,) = (tmp_path / "cache").rglob(f"*.{kind}")
    os.truncate(path, size)
    assert call(toy) == (4, False)
    assert call(toy) == (4, True)


def test_a_failed_write_only_costs_time(toy):
    pytest.importorskip("resource")
    assert call(toy, first="import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))") == (
        4,
        False,
    )
    assert call(toy) == (4, False)


def test_a_clone_without_symbolic_links_finds_the_kernels(tmp_path):
    shutil.copytree(SAMPLERS, tmp_path / "samplers")
    shutil.copytree(ROOT / "paintbox", tmp_path / "paintbox", ignore=shutil.ignore_patterns("samplers"))
    (tmp_path / "paintbox" / "samplers").write_text("../samplers")
    code = "import paintbox.samplers.compiling as found; print(found.__file__)"
    assert run(code, tmp_path, tmp_path / "cache").startswith(str(tmp_path))
