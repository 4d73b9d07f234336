"""Opening a saved fit that holds a class from examples/, in a process that has imported nothing else."""

import subprocess
import sys

from places import ROOT

CODE = """
import importlib, sys, paintbox
try:
    paintbox.load(sys.argv[1])
except paintbox.DataError as error:
    print(error)
sys.path.append(sys.argv[2])
importlib.import_module(sys.argv[3])
paintbox.load(sys.argv[1])
"""


def refusal_until_imported(path, module):
    """The error before `module` is imported. After that the file must open."""
    return subprocess.check_output([sys.executable, "-c", CODE, path, ROOT / "examples", module], text=True)
