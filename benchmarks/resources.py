"""The default model's peak memory and start-up time, each in a fresh process. Needs Linux, for the peak."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import planted
from recovery import agreement

FIT = """
import json, re, sys, time, warnings
import numpy as np, pandas as pd
import paintbox as pb

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

warnings.simplefilter("ignore")
pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0).segments()
before, started = peak(), time.perf_counter()
fit = pb.fit(pd.read_pickle(sys.argv[1] + "/table"), chains=2, seed=0, draws=int(sys.argv[2]))
np.savez(sys.argv[1] + "/found", views=fit.views.to_numpy(), clusters=fit.clusters.to_numpy().T)
measured = {"before": before, "peak": peak(), "kept": fit.draws.views.shape[1], "seconds": time.perf_counter() - started}
fit.segments()
print(json.dumps(measured | {"with segments": time.perf_counter() - started, "peak with segments": peak()}))
"""
FIRST_FIT = """
import time, warnings
import paintbox as pb

warnings.simplefilter("ignore")
table = pb.datasets.penguins()
sampler, started = pb.Multiview().bind(table, "search"), time.perf_counter()
sampler.compile()
print(time.perf_counter() - started)
pb.fit(table, draws=20, progress=False, seed=0).summary()
"""
STARTS = {
    "Python alone": "pass",
    "import pandas": "import pandas",
    "import paintbox": "import paintbox",
    "pb.fit in hand": "import paintbox as pb; pb.fit",
    "paintbox --help": "from paintbox.cli import main; main(['--help'])",
}


def python(code: str, *arguments: str, **environment: str) -> str:
    environment["PYTHONDONTWRITEBYTECODE"] = ""  # an installed package has its bytecode
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ).stdout


def fit_afresh(spec: planted.Spec, draws: int) -> dict[str, float]:
    truth = planted.make(spec)
    with tempfile.TemporaryDirectory() as folder:
        truth.table.to_pickle(Path(folder) / "table")
        measured = json.loads(python(FIT, folder, str(draws)))
        found = np.load(Path(folder) / "found.npz")
        measured["views"], measured["clusters"] = agreement(truth, found["views"], found["clusters"])
    return measured


def memory() -> Iterator[str]:
    medium, peaks = planted.WORKLOADS["medium"], []
    for spec in (medium, replace(medium, rows=100_000), replace(medium, columns=480)):
        measured = fit_afresh(spec, 50)
        peaks.append(measured["peak"])
        yield (
            f"{spec.rows} x {spec.columns}: peak {peaks[-1] / 1e6:.0f} MB, {peaks[-1] / peaks[0]:.1f} times; "
            f"{(peaks[-1] - measured['before']) / 1e6:.0f} MB above a tiny fit"
        )


def million() -> Iterator[str]:
    spec = planted.WORKLOADS["million"]
    measured = fit_afresh(spec, 50)
    yield (
        f"views {measured['views']:.3f}, clusters {measured['clusters']:.3f}; peak {measured['peak'] / 1e9:.2f} GB, "
        f"{measured['peak'] / (8 * spec.rows * spec.columns):.1f} times the table; "
        f"{measured['kept']} partitions a chain; {measured['seconds']:.0f} s; with segments, "
        f"{measured['with segments']:.0f} s and {measured['peak with segments'] / 1e9:.2f} GB"
    )


def waits() -> Iterator[str]:
    """Medians of fresh processes, the interpreter included. The cases take turns, so that all meet the same load."""
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in STARTS}
    for _ in range(5):
        for name, code in STARTS.items():
            started, used = time.perf_counter(), children_cpu()
            python(code)
            seconds[name].append((time.perf_counter() - started, children_cpu() - used))
    for name, runs in seconds.items():
        wall, cpu = np.median(runs, axis=0)
        yield f"{name}: {wall:.2f} s, {cpu:.2f} s of CPU"


def children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def start_up() -> Iterator[str]:
    yield from waits()
    with tempfile.TemporaryDirectory() as cache:
        for name in ("first fit ever", "first fit in a later process"):
            started, used = time.perf_counter(), children_cpu()
            compiling = float(python(FIRST_FIT, NUMBA_CACHE_DIR=cache))
            yield (
                f"{name}, from the interpreter's start to a summary: {time.perf_counter() - started:.1f} s, of which "
                f"{compiling:.1f} s compile or load the sampler; {children_cpu() - used:.1f} s of CPU"
            )


PARTS = {"memory": memory, "million": million, "start-up": start_up}
