"""Run Lace (pylace), the best maintained CrossCat, on one thread, from an environment of its own.

Lace pins an older pandas, so it gets a virtual environment under the user's cache folder (or LACE_VENV), made
on first use. This file is both sides of the bridge: `run` starts it as a script in that environment.

    from lace_peer import run
    found = run(table, states=4, seconds=30, preset="sams", impute=True)
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd

PRESETS = ("default", "sams")
_installing = threading.Lock()


def python():
    """The interpreter that has Lace, installing it if need be."""
    import platformdirs

    folder = Path(os.environ.get("LACE_VENV") or Path(platformdirs.user_cache_dir("paintbox")) / "lace")
    program = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    with _installing:
        if not (program.exists() and any(folder.glob("**/site-packages/pylace-*"))):
            print(f"Installing Lace in {folder}", file=sys.stderr)
            uv = shutil.which(
                "uv", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
            )
            if not program.exists():
                make = [uv, "venv", "-q", "-p", sys.executable] if uv else [sys.executable, "-m", "venv"]
                subprocess.run([*make, folder], check=True)
            install = [uv, "pip", "install", "-p", program] if uv else [program, "-m", "pip", "install"]
            subprocess.run([*install, "-q", "pylace"], check=True)
    return program


def run(
    table,
    *,
    states=4,
    seconds=None,
    sweeps=None,
    preset="default",
    seed=0,
    counts=(),
    impute=False,
    score=None,
    history=False,
):
    """Fit `table` until `seconds` of CPU, over all states, or `sweeps` are spent, and return a dict.

    Columns of numbers are continuous unless named in `counts`; the others are categories. The dict has Lace's
    `version`, the `sweeps` and CPU `seconds` spent, each state's `views` (by column) and `clusters` (views x
    rows). With `impute`, it has the table `imputed`. With complete rows to `score`, it has their `logpdf` and
    the `logpdf_seconds` of five calls. With `history`, it has the first state's (seconds, views, clusters) along
    the way, whose recording is not timed.
    """
    if preset not in PRESETS or (seconds is None and sweeps is None):
        raise ValueError(f"Give seconds or sweeps, and a preset from {PRESETS}.")
    kinds = [
        "count" if name in counts else "real" if column.dtype.kind in "iuf" else "category"
        for name, column in table.items()
    ]
    job = {"kinds": kinds, "states": states, "seconds": seconds, "sweeps": sweeps, "preset": preset}
    job |= {"seed": seed, "impute": impute, "history": history, "table": _pack(table)}
    job["score"] = None if score is None else _pack(score[table.columns])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "job.json"
        path.write_text(json.dumps(job))
        threads = dict.fromkeys(["RAYON_NUM_THREADS", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], "1")
        subprocess.run([python(), "-I", Path(__file__).resolve(), path], check=True, env=os.environ | threads)
        found = json.loads(path.read_text())
    if impute:
        found["imputed"] = _unpack_imputed(table, kinds, found["imputed"])
    return found


def _pack(table):
    """Plain lists, since the two sides' versions of pandas cannot read each other's pickles."""
    return [
        [None if pd.isna(x) else float(x) if column.dtype.kind in "iuf" else str(x) for x in column]
        for _, column in table.items()
    ]


def _unpack_imputed(table, kinds, cells):
    filled = {}
    for (name, column), kind, values in zip(table.items(), kinds, cells, strict=True):
        if kind == "category":
            labels = {str(label): label for label in column.dropna().unique()}
            values = [labels[value] for value in values]
        filled[name] = column.astype(object if kind == "category" else float).copy()
        filled[name].iloc[np.flatnonzero(column.isna())] = values
    return pd.DataFrame(filled)


def _frame(columns, kinds):
    import polars as pl

    dtypes = {"real": pl.Float64, "count": pl.UInt32, "category": pl.Utf8}
    return pl.DataFrame(
        pl.Series(f"c{j}", values).cast(dtypes[kind])
        for j, (values, kind) in enumerate(zip(columns, kinds, strict=True))
    )


def _serve(path):
    """The side that runs in Lace's environment."""
    from importlib.metadata import version

    import lace
    import polars as pl

    job = json.loads(path.read_text())
    frame = _frame(job["table"], job["kinds"])
    indexed = frame.with_columns(pl.Series("ID", [str(row) for row in range(len(frame))]))
    codebook = lace.Codebook.from_df("table", indexed, cat_cutoff=0)  # numbers stay numbers
    engine = lace.Engine.from_df(indexed, codebook=codebook, n_states=job["states"], rng_seed=job["seed"])
    options = {} if job["preset"] == "default" else {"transitions": job["preset"]}
    most, limit = job["sweeps"] or sys.maxsize, job["seconds"] or np.inf
    order, history = [engine.columns.index(name) for name in frame.columns], []
    start, sweeps, step = time.process_time(), 0, 1
    while sweeps < most and time.process_time() - start < limit:
        engine.update(step, quiet=True, **options)
        sweeps += step
        if job["history"]:
            paused = time.process_time()
            views = np.array(engine.column_assignment(0))[order].tolist()
            history.append((paused - start, views, engine.row_assignments(0)))
            start += time.process_time() - paused
        per_sweep = (time.process_time() - start) / sweeps
        step = int(max(1, min(sweeps, most - sweeps, limit / 20 / per_sweep)))
    found = {"version": version("pylace"), "sweeps": sweeps, "seconds": time.process_time() - start}
    found["history"] = history
    found["views"] = [np.array(engine.column_assignment(s))[order].tolist() for s in range(job["states"])]
    found["clusters"] = [engine.row_assignments(s) for s in range(job["states"])]
    if job["impute"]:
        found["imputed"] = []
        for column in frame:
            rows = [str(row) for row in np.flatnonzero(column.is_null().to_numpy())]
            values = engine.impute(column.name, rows, with_uncertainty=False)[column.name] if rows else []
            found["imputed"].append(list(values))
    if job["score"] is not None:
        rows, found["logpdf_seconds"] = _frame(job["score"], job["kinds"]), []
        for _ in range(5):
            start = time.process_time()
            scores = engine.logp(rows)
            found["logpdf_seconds"].append(time.process_time() - start)
        found["logpdf"] = np.atleast_1d(scores).tolist()
    path.write_text(json.dumps(found))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
