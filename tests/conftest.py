"""Settings that every test shares."""

import gc
import subprocess
import sys

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("paintbox", derandomize=True, deadline=None, database=None)
settings.load_profile("paintbox")

FIRST_FIT = """
import paintbox as pb
table = pb.datasets.planted(40, 4, views=2, seed=0).table
fit = pb.fit(table, chains=2, warmup=10, draws=10, progress=False, seed=0)
fit.summary(), fit.logpdf(table)
fit = pb.fit(table, pb.CrossCat(), chains=2, warmup=10, draws=10, progress=False, seed=0)
fit.logpdf(table)
short = {"chains": 1, "warmup": 1, "draws": 2, "progress": False, "seed": 0}
pb.fit(table, pb.OverlappingViews(), **short)
pb.fit(table.select_dtypes("float"), pb.LatentFeatures(), **short)
pb.fit([(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)], pb.LatentAttributes(), **short)
"""


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Fill the kernel cache before xdist starts its workers, or each would compile the same kernels."""
    config = session.config
    if config.getoption("numprocesses", None) and not hasattr(config, "workerinput"):
        print("Compiling the kernels, unless they are cached.", flush=True)
        # If this fit fails, the tests will say why.
        subprocess.run([sys.executable, "-W", "ignore", "-c", FIRST_FIT], check=False)


def pytest_collection_finish():
    gc.freeze()  # or every full collection would go through all that has been imported


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
