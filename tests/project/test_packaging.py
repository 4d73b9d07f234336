"""What is in the source tree reaches the wheel, and what the code imports is declared."""

import ast
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile

import pytest
from places import ROOT

DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "mpl_toolkits": "matplotlib",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
}


def build(kind, source):
    code = f"from setuptools import build_meta; build_meta.build_{kind}('dist')"
    subprocess.run([sys.executable, "-c", code], cwd=source, check=True)
    (archive,) = (source / "dist").iterdir()
    return archive


def files_under(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("link", "through_sdist"), [(True, True), (True, False), (False, False)])
def test_the_wheel_holds_every_file_and_nothing_else(tmp_path, link, through_sdist):
    source = tmp_path / "source"
    for name in ["paintbox", "samplers"]:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", "samplers"))
    for name in ["pyproject.toml", "MANIFEST.in", "README.md", "LICENSE"]:
        shutil.copy(ROOT / name, source)
    for name in ["paintbox/new/deep/__init__.py", "paintbox/new/page.html", "samplers/new/move.py"]:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).touch()
    expected = files_under(source / "paintbox") | {
        f"samplers/{name}" for name in files_under(source / "samplers")
    }
    (source / "paintbox/new/__pycache__").mkdir()
    (source / "paintbox/new/__pycache__/old.pyc").touch()
    if link:
        (source / "paintbox/samplers").symlink_to("../samplers")
    else:  # What Git writes where it cannot make links.
        (source / "paintbox/samplers").write_text("../samplers")

    if through_sdist:
        with tarfile.open(build("sdist", source)) as sdist:
            sdist.extractall(tmp_path / "unpacked", filter="data")
        (source,) = (tmp_path / "unpacked").iterdir()
    with zipfile.ZipFile(build("wheel", source)) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert shipped == {f"paintbox/{name}" for name in expected}


def test_every_imported_library_is_a_dependency_or_in_an_extra_for_users():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [
        line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines
    ]
    declared = {re.match(r"[\w-]+", line)[0].lower() for line in project["dependencies"] + extras}
    imported = set()
    for path in [*(ROOT / "paintbox").rglob("*.py"), *(ROOT / "samplers").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    libraries = {DISTRIBUTIONS.get(name, name) for name in imported - sys.stdlib_module_names - {"paintbox"}}
    assert "numba" in libraries
    assert libraries - declared == set()
