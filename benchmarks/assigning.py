"""Assign a million rows of 20 mixed columns from a CSV file to another, and some of them through Dask.

python benchmarks/assigning.py            # needs Linux, for the peak
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import planted
from resources import children_cpu, python

import paintbox as pb

FITTED, THROUGH_DASK = 2_000, 50_000
ASSIGN = """
import re, sys
from paintbox.cli import main

assert main(["assign", *sys.argv[1:3], "--out", sys.argv[3]]) == 0
print(1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
"""


def prepare(folder: Path, rows: int) -> None:
    """Reals, counts and categories in three views of four clusters, with 5% of the cells missing."""
    table = planted.make(planted.Spec(FITTED + rows, 20, 3, 4, planted.MIXED, missing=0.05)).table.round(4)
    table[:FITTED].to_csv(folder / "fitted.csv", index=False)
    table[FITTED:].to_csv(folder / "rows.csv", index=False)
    fit = pb.fit(folder / "fitted.csv", chains=2, draws=50, progress=False, seed=0)
    fit.save(folder / "fit.paintbox")
    fit.segments().assign(table[:1])  # any compiling is done now
    print(fit)


def from_a_file(folder: Path) -> None:
    started, used = time.perf_counter(), children_cpu()
    peak = int(python(ASSIGN, *(str(folder / name) for name in ("fit.paintbox", "rows.csv", "out.csv"))))
    wall, cpu = time.perf_counter() - started, children_cpu() - used
    print(
        f"{len(pd.read_csv(folder / 'out.csv')):,} rows, {(folder / 'rows.csv').stat().st_size / 1e6:.0f} MB of CSV, "
        f"in a fresh process: {wall:.1f} s, {cpu:.1f} s of CPU, peak {peak / 1e6:.0f} MB"
    )


def through_dask(folder: Path) -> None:
    import dask.dataframe
    import distributed

    rows, written = (pd.read_csv(folder / name, nrows=THROUGH_DASK) for name in ("rows.csv", "out.csv"))
    lazy = pb.load(folder / "fit.paintbox").segments().assign(dask.dataframe.from_pandas(rows, npartitions=7))
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster):
        found = lazy.compute()
    different = (found[["segment", "outlier"]] != written[["segment", "outlier"]]).any(axis=1).sum()
    gap = np.abs(found["probability"] - written["probability"]).max()
    print(
        f"{len(found):,} of them on two Dask workers: {different} differ in segment or outlier; "
        f"probabilities by at most {gap:.0e}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    warnings.simplefilter("ignore", pb.ConvergenceWarning)
    with tempfile.TemporaryDirectory() as name:
        prepare(Path(name), rows)
        from_a_file(Path(name))
        through_dask(Path(name))


if __name__ == "__main__":
    main()
