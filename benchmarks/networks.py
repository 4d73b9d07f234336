"""Held-out link prediction by LatentAttributes, beside Adamic-Adar, Katz and published figures.

    python benchmarks/networks.py --data DIR            # DIR holds nips234/edges.csv, and so on
    python benchmarks/networks.py --data DIR --sets yeast2361 --splits 1 --chains 2 --warmup 20 --draws 60
    python benchmarks/networks.py --sets lesmis --splits 2 --scaling    # needs NetworkX, and no data

The protocol is that of Zhou (AISTATS 2015): each split holds out a fifth of the unordered pairs, with no
self-pairs, and a link stays in training if a node would otherwise have none. The published figures are from
that paper, on its own random splits. Each edges.csv has columns i and j, numbered from 0. Needs scikit-learn.

nips234      co-authors at NIPS (Globerson et al. 2007): the 234 of Miller, Griffiths and Jordan (2009), as in
             the repository davidaknowles/gamma_sgvb
protein230   protein interactions in E. coli (Butland et al. 2005), as in the repository mingyuanzhou/EPM
yeast2361    protein interactions in yeast (Bu et al. 2003), as in the same repository
lesmis       characters who meet in Les Misérables, from NetworkX

--scaling times one chain on sparse networks of 500 and of 5,000 nodes, of mean degree 8: a fit of seven sweeps with
its search, and then single sweeps, beside the sampler's own estimate of them.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score

import paintbox as pb

HELD_OUT, KATZ_DECAY = 0.2, 0.02
NODES = {"nips234": 234, "protein230": 230, "yeast2361": 2361}
PUBLISHED = {
    "nips234": "this model .917 / .679; best .950 / .742",
    "protein230": "this model .897 / .369; best .952 / .566",
    "yeast2361": "this model too slow to run; best .937 / .263",
    "lesmis": "none",
}


def read(folder, name):
    if name == "lesmis":
        import networkx as nx

        return nx.to_numpy_array(nx.les_miserables_graph(), weight=None)
    edges = pd.read_csv(folder / name / "edges.csv")
    links = np.zeros((NODES[name],) * 2)
    links[edges["i"], edges["j"]] = links[edges["j"], edges["i"]] = 1
    return links


def split(links, rng):
    """A mask of the held-out pairs, above the diagonal."""
    rows, columns = np.triu_indices(len(links), 1)
    chosen = rng.permutation(len(rows))[: round(HELD_OUT * len(rows))]
    held = np.zeros(links.shape, bool)
    held[rows[chosen], columns[chosen]] = True
    held |= held.T
    for node in np.flatnonzero(links.any(axis=1)):
        if not links[node, ~held[node]].any():
            other = rng.choice(np.flatnonzero(links[node]))
            held[node, other] = held[other, node] = False
    return np.triu(held)


def adamic_adar(links):
    matrix = sparse.csr_array(links)
    return (matrix @ sparse.diags_array(1 / np.log(np.maximum(links.sum(axis=1), 2))) @ matrix).toarray()


def katz(links):
    return np.linalg.inv(np.eye(len(links)) - KATZ_DECAY * links)


def run(links, seed, options):
    held = split(links, np.random.default_rng(seed))
    training = np.where(held | held.T, np.nan, links)
    known = np.nan_to_num(training)
    started = time.process_time()
    fit = pb.fit(training, pb.LatentAttributes(), workers=1, progress=False, seed=seed, **options)
    scores = {"LatentAttributes": fit.link_probability().to_numpy()}
    seconds = time.process_time() - started
    scores |= {"Adamic-Adar": adamic_adar(known), "Katz": katz(known)}
    rows = [
        (name, roc_auc_score(links[held], score[held]), average_precision_score(links[held], score[held]))
        for name, score in scores.items()
    ]
    verdict = "converged" if fit.diagnostics().converged else "not converged"
    draws = fit.draws.traces["log_joint"].shape[1]
    print(
        f"  split {seed}: {rows[0][1]:.4f} / {rows[0][2]:.3f}, {seconds:.1f} CPU s, {draws:,} draws, {verdict}",
        flush=True,
    )
    return rows


def scaling():
    import networkx as nx

    kinds = {
        "random": lambda n: nx.fast_gnp_random_graph(n, 8 / n, seed=0),
        "ten blocks": lambda n: nx.planted_partition_graph(10, n // 10, 60 / n, 2.2 / n, seed=0),
        "blocks of 50": lambda n: nx.planted_partition_graph(n // 50, 50, 0.12, 2.2 / n, seed=0),
        "hubs and triangles": lambda n: nx.powerlaw_cluster_graph(n, 4, 0.5, seed=0),
    }
    print("| network | fit, CPU s: 500, 5,000 | ratio | sweep, ms: 500, 5,000 | ratio | estimated, ms |")
    for kind, make in kinds.items():
        fits, sweeps, estimates = zip(*(timed(make(nodes)) for nodes in (500, 5_000)), strict=True)
        cells = [f"{small:.1f}, {large:.1f} | {large / small:.0f}" for small, large in (fits, sweeps)]
        print(f"| {kind} | {' | '.join(cells)} | {estimates[0]:.1f}, {estimates[1]:.1f} |", flush=True)


def timed(graph):
    """Seconds for a short fit, and milliseconds for a sweep, as measured and as estimated."""
    started = time.process_time()
    fit = pb.fit(graph, pb.LatentAttributes(), chains=1, warmup=2, draws=5, workers=1, progress=False, seed=0)
    fitted, rng = time.process_time(), np.random.default_rng(0)
    for state in fit.kept():
        fit.sampler.sweep(state, rng)
    sweep = (time.process_time() - fitted) / len(fit.kept())
    return (
        fitted - started,
        1e3 * sweep,
        np.mean([fit.sampler.cost(state).sweep for state in fit.kept()]) / 1e6,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--sets", nargs="*", choices=PUBLISHED, default=["nips234", "protein230"])
    parser.add_argument("--scaling", action="store_true")
    parser.add_argument("--splits", type=int, default=5)
    settings = ("chains", "warmup", "draws", "keep")
    for name in settings:
        parser.add_argument(f"--{name}", type=int, help="by default, that of pb.fit")
    arguments = parser.parse_args()
    if arguments.data is None and NODES.keys() & arguments.sets:
        parser.error("these sets need --data")
    options = {name: value for name in settings if (value := getattr(arguments, name)) is not None}
    warnings.simplefilter("ignore", pb.ConvergenceWarning)  # each split's line gives the verdict
    # So that compiling and imports are not timed.
    pb.fit(
        1 - np.eye(4), pb.LatentAttributes(), draws=5, workers=1, progress=False, seed=0
    ).link_probability()
    for name in arguments.sets:
        print(f"{name}, AUC / AUC-PR. Published: {PUBLISHED[name]}")
        links = read(arguments.data, name)
        rows = [row for seed in range(arguments.splits) for row in run(links, seed, options)]
        table = pd.DataFrame(rows, columns=["method", "AUC", "AUC-PR"])
        print(table.groupby("method", sort=False).agg(["mean", "std"]).round(3), end="\n\n")
    if arguments.scaling:
        scaling()


if __name__ == "__main__":
    main()
