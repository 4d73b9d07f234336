"""How long `read_table` takes over a clean CSV file, beside pandas, and over a file that unpacks without end.

    python benchmarks/reading.py            # needs Linux, for the cap on memory

Times are the least seconds of five readings, by the clock and of CPU. pandas is told which columns are dates.
"""

import gzip
import resource
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import paintbox as pb

ROWS = 300_000


def tables() -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(0)
    reals = pd.DataFrame(rng.normal(size=(ROWS, 20))).add_prefix("x")
    whole = pd.DataFrame(rng.integers(0, 500, (ROWS, 20))).add_prefix("n")
    labels = pd.DataFrame(rng.choice(["north", "south", "east", "west"], (ROWS, 20))).add_prefix("k")
    mixed = pd.concat([reals.iloc[:, :8].round(2), whole.iloc[:, :5], labels.iloc[:, :6]], axis=1)
    mixed["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 2000, ROWS), "D")
    return {
        "reals": reals,
        "whole numbers": whole,
        "labels": labels,
        "mixed": mixed,
        "mixed, with gaps": mixed.mask(rng.random(mixed.shape) < 0.05),
        "mixed, with an id": mixed.assign(id=[f"c{row}" for row in range(ROWS)]),
        "300 x 5,000": pd.DataFrame(rng.normal(size=(300, 5_000)).round(3)).add_prefix("x"),
    }


def seconds(read) -> np.ndarray:
    timers = (time.perf_counter, time.process_time)
    return np.array([min(timeit.repeat(read, timer=timer, number=1, repeat=5)) for timer in timers])


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, table in tables().items():
            table.to_csv(path, index=False)
            ours = seconds(partial(pb.read_table, path))
            theirs = seconds(partial(pd.read_csv, path, parse_dates=["day"] * ("day" in table)))
            print(
                f"{name}: {ours.round(2)} s, pandas {theirs.round(2)} s: {(ours / theirs).round(2)} times",
                flush=True,
            )
        for gigabytes in (1, 8):
            path.write_bytes(gzip.compress(b"0,0\n" * 25_000_000) * 10 * gigabytes)
            cap, started = (
                partial(resource.setrlimit, resource.RLIMIT_AS, (2 * 10**9,) * 2),
                time.perf_counter(),
            )
            command = [sys.executable, "-m", "paintbox", "inspect", str(path)]
            said = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, check=False).stderr
            print(f"{gigabytes} GB unpacked, in 2 GB: {time.perf_counter() - started:.1f} s: {said.strip()}")


if __name__ == "__main__":
    main()
