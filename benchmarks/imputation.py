"""Imputation, interval coverage and the speed of `logpdf`, beside missForest and Lace.

    python benchmarks/imputation.py --data DIR          # DIR holds satellites/satellites.csv, or satellites.csv
    python benchmarks/imputation.py --parts penguins logpdf

Each mask hides a tenth of the observed cells. The score for numbers is the mean absolute error over that of
the column's median, and for categories the error rate; both are averaged over columns. The satellites are the
example table in Lace's repository. Needs scikit-learn; lace_peer.py installs Lace.
"""

import argparse
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lace_peer
import numpy as np
import pandas as pd
import planted
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import paintbox as pb

HIDDEN, LEVEL, CHAINS = 0.1, 0.9, 4
TREES, ROUNDS = 60, 3
# Masks, and CPU seconds for each of Lace's presets. paintbox runs with its defaults.
DEFAULTS = {"penguins": (5, 8.0), "satellites": (1, 120.0)}


def is_number(column):
    return column.dtype.kind in "iuf"


def median_or_mode(table):
    return table.fillna({name: x.median() if is_number(x) else x.mode()[0] for name, x in table.items()})


def miss_forest(table, seed):
    """From medians and modes, refit a forest for each column in turn, the most complete first."""
    start = median_or_mode(table)
    levels = {name: pd.Index(x.unique()) for name, x in start.items() if not is_number(x)}
    coded = {name: levels[name].get_indexer(x) if name in levels else x for name, x in start.items()}
    cells, missing = pd.DataFrame(coded).to_numpy(dtype=float, copy=True), table.isna().to_numpy()
    order = [j for j in np.argsort(missing.sum(axis=0), kind="stable") if missing[:, j].any()]
    for j in order * ROUNDS:
        kind = RandomForestClassifier if table.columns[j] in levels else RandomForestRegressor
        others, holes = np.delete(cells, j, axis=1), missing[:, j]
        forest = kind(TREES, random_state=seed).fit(others[~holes], cells[~holes, j])
        cells[holes, j] = forest.predict(others[holes])
    filled = pd.DataFrame(cells, table.index, table.columns)
    return filled.assign(**{name: labels[filled[name].astype(int)] for name, labels in levels.items()})


def errors(truth, masked, filled):
    baseline, numbers, categories = median_or_mode(masked), [], []
    for name, column in truth.items():
        hidden = column.notna() & masked[name].isna()
        true, guess = column[hidden], filled.loc[hidden, name]
        if hidden.any() and is_number(column):
            numbers.append((true - guess).abs().mean() / (true - baseline.loc[hidden, name]).abs().mean())
        elif hidden.any():
            categories.append((true.astype(object) != guess.astype(object)).mean())
    return {"numbers": np.mean(numbers), "categories": np.mean(categories)}


def coverage(truth, fit):
    """The share of hidden numbers inside their intervals. One with no interval counts as outside."""
    inside = []
    for name, column in truth.items():
        if is_number(column):
            true = column[column.notna() & fit.table[name].isna()]
            try:
                ends = fit.predict_interval(name, level=LEVEL).loc[true.index]
                inside += true.between(ends["lower"], ends["upper"]).tolist()
            except pb.DataError as error:
                print(error)
                inside += [False] * len(true)
    return np.mean(inside)


def one_mask(truth, seed, seconds, options):
    masked = truth.mask(np.random.default_rng(seed).random(truth.shape) < HIDDEN)
    start = time.process_time()
    fit = pb.fit(masked, chains=CHAINS, progress=False, seed=seed)
    filled = fit.impute()
    ours = {"CPU s": time.process_time() - start, "coverage": coverage(truth, fit)}
    found = {"paintbox": errors(truth, masked, filled) | ours | {"converged": fit.diagnostics().converged}}
    start = time.process_time()
    filled = miss_forest(masked, seed)
    found["missForest"] = errors(truth, masked, filled) | {"CPU s": time.process_time() - start}

    def lace(preset):
        return lace_peer.run(masked, states=CHAINS, seconds=seconds, preset=preset, seed=seed, impute=True)

    with ThreadPoolExecutor(2) as pool:
        for preset, run in zip(options.presets, pool.map(lace, options.presets), strict=True):
            found[f"Lace, {preset}"] = errors(truth, masked, run["imputed"]) | {"CPU s": run["seconds"]}
    found["median / mode"] = errors(truth, masked, median_or_mode(masked))
    return pd.DataFrame(found).T.astype(float)


def imputation(name, truth, options):
    masks, seconds = options.masks or DEFAULTS[name][0], options.lace_seconds or DEFAULTS[name][1]
    runs = pd.concat({seed: one_mask(truth, seed, seconds, options) for seed in range(masks)})
    print(
        f"\n{name}: {len(truth)} x {truth.shape[1]}, mean of {masks} masks; coverage of {LEVEL:.0%} intervals"
    )
    print(runs.groupby(level=1, sort=False).mean().to_string(float_format="{:.3f}".format, na_rep=""))
    gaps = runs.xs("paintbox", level=1) - runs.xs("missForest", level=1)
    for score in ("numbers", "categories"):
        noise = f" (standard error {gaps[score].sem():.3f})" if masks > 1 else ""
        print(f"paintbox minus missForest, {score}: {gaps[score].mean():+.3f}{noise}", flush=True)


def logpdf_speed(options):
    """Both score the same new rows over one state per chain. Their cost grows with clusters, so those are shown."""
    made = planted.make(options.workload, held_out=options.rows)
    fit = pb.fit(made.table, chains=CHAINS, draws=20, workers=2, progress=False, seed=0)
    ours = []
    for _ in range(6):
        start = time.process_time()
        scores = fit.logpdf(made.held_out, states=CHAINS)
        ours.append(time.process_time() - start)
    counts = [name for name, kind in made.kinds.items() if kind == "count"]
    budget = options.lace_seconds or 30
    lace = lace_peer.run(
        made.table, states=CHAINS, seconds=budget, preset="sams", counts=counts, score=made.held_out
    )
    theirs = lace["logpdf_seconds"]
    our_clusters = [fit.draws.clusters(name).max(axis=-1) + 1 for name in fit.views.index]
    states = zip(lace["views"], lace["clusters"], strict=True)
    their_clusters = [(np.max(labels, axis=1) + 1)[views] for views, labels in states]
    found = {
        "CPU ms": [1e3 * np.median(ours[1:]), 1e3 * np.median(theirs)],
        "first call": [1e3 * ours[0], 1e3 * theirs[0]],
        "clusters per column": [np.mean(our_clusters), np.mean(their_clusters)],
        "nats below the truth": [np.mean(made.held_out_logpdf - x) for x in (scores, lace["logpdf"])],
    }
    print(
        f"\nlogpdf of {options.rows:,} new rows of {options.workload}, over {CHAINS} states; median of 5 calls"
    )
    print(
        pd.DataFrame(found, ["paintbox", f"Lace {lace['version']}"]).to_string(float_format="{:.2f}".format)
    )
    print(f"paintbox is {np.median(theirs) / np.median(ours[1:]):.1f} times as fast")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = [*DEFAULTS, "logpdf"]
    parser.add_argument("--data", type=Path, help="the folder with the satellites")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--masks", type=int, help="default: 5 for penguins, 1 for satellites")
    parser.add_argument("--lace-seconds", type=float, help="CPU seconds a fit; default: 8, 120 and 30")
    parser.add_argument("--presets", nargs="*", choices=lace_peer.PRESETS, default=lace_peer.PRESETS)
    parser.add_argument("--workload", choices=planted.WORKLOADS, default="medium", help="for logpdf")
    parser.add_argument("--rows", type=int, default=10_000, help="for logpdf")
    options = parser.parse_args()
    # The year of a penguin's measurement is no trait of the bird.
    tables = {"penguins": pb.datasets.penguins().drop(columns="year")}
    if "satellites" in options.parts:
        paths = sorted(options.data.glob("**/satellites.csv")) if options.data else []
        if not paths:
            parser.error("--data must name a folder with satellites.csv; or leave satellites out of --parts")
        tables["satellites"] = pd.read_csv(paths[0]).drop(columns="ID")

    warnings.simplefilter("ignore", pb.ConvergenceWarning)  # reported as the share converged
    warnings.filterwarnings("ignore", "The number of unique classes")
    pb.fit(tables["penguins"], warmup=10, draws=10, progress=False, seed=0).logpdf({"sex": "male"})  # compile
    for part in options.parts:
        if part == "logpdf":
            logpdf_speed(options)
        else:
            imputation(part, tables[part], options)


if __name__ == "__main__":
    main()
