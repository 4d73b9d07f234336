"""A full disk or an interruption loses nothing that can be kept."""

import errno
import os
import re
import subprocess
import sys
import tempfile

import pytest

import paintbox as pb
from paintbox import cli

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")


@pytest.fixture
def command(tmp_path):
    pb.datasets.planted(40, 4, views=1, seed=0).table.to_csv(tmp_path / "t.csv", index=False)
    short = ["--chains", "1", "--warmup", "2", "--draws", "4", "--seed", "0"]
    return ["fit", str(tmp_path / "t.csv"), "--out", str(tmp_path / "out"), *short]


def test_a_full_folder_still_gives_the_summary_and_the_fit(command, tmp_path, monkeypatch, capsys):
    def replace_unless_full(source, target):
        if "out" in os.fspath(target).split(os.sep):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        os.rename(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_full)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert cli.main(command) == 1
    printed = capsys.readouterr()
    assert "40 rows x 4 columns" in printed.out and "No space left" in printed.err
    assert len(pb.load(re.search(r"saved as (\S+) instead", printed.err)[1]).table) == 40


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_standard_output_still_gives_every_file(command, tmp_path):
    with open("/dev/full", "w") as full:
        program = [sys.executable, "-m", "paintbox", *command]
        done = subprocess.run(program, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert re.search("Could not write the summary.*\n.*Wrote fit.paintbox.*report.html in", done.stderr)
    assert len(list((tmp_path / "out").iterdir())) == 5


@pytest.mark.parametrize("module", ["paintbox.cli.fit", "numpy", "numba"])
def test_ctrl_c_during_an_import(module, command):
    code = f"""
import runpy, sys

class Interrupting:
    def find_spec(self, name, *_):
        if name == {module!r}:
            sys.meta_path.remove(self)
            raise KeyboardInterrupt

sys.meta_path.insert(0, Interrupting())
runpy.run_module("paintbox", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", code, *command], capture_output=True, text=True, check=False)
    assert done.returncode == 130 and "Traceback" not in done.stderr
