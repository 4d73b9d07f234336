"""Whether default fits of small networks converge or settle, and after how many draws. Needs NetworkX.

They are the karate club, and 80 nodes in four equal blocks, linked with probability 0.5 within a block and 0.05
between.
"""

import warnings

import networkx as nx

import paintbox as pb


def main():
    warnings.simplefilter("ignore", pb.ConvergenceWarning)  # each line gives the verdict
    networks = {
        "planted blocks": nx.planted_partition_graph(4, 20, 0.5, 0.05, seed=0),
        "karate club": nx.karate_club_graph(),
    }
    models = {"`LatentAttributes()`": pb.LatentAttributes(), "`features=1`": pb.LatentAttributes(features=1)}
    for name, graph in networks.items():
        for label, model in models.items():
            fit = pb.fit(nx.to_numpy_array(graph, weight=None), model, progress=False, seed=0)
            verdict = fit._run.ending
            print(
                f"| {name} | {label} | {verdict} | {fit.draws.traces['log_joint'].shape[1]:,} |", flush=True
            )


if __name__ == "__main__":
    main()
