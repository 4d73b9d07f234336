"""Whether the variational method finds planted structure, beside the Gibbs sampler if asked.

    python variational.py                      # `medium`, seeds 0 to 2
    python variational.py small wide --seeds 1 --gibbs

The aim on `medium` is an adjusted Rand index of 0.95, for the views and for every view's clusters. Guan, Dy,
Niu and Ghahramani (2010) have no figure for these tables. Settings are the defaults, on one thread.
"""

import argparse
import time
import warnings

import planted
from recovery import agreement

import paintbox as pb


def measure(name: str, seed: int, method: str) -> str:
    truth = planted.make(name, seed)
    started = time.process_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pb.ConvergenceWarning)  # the verdict is printed
        fit = pb.fit(truth.table, pb.CrossCat(), method=method, workers=1, progress=False, seed=seed)
    seconds = time.process_time() - started
    views, clusters = agreement(truth, fit.views, fit.clusters.to_numpy().T)
    gap = truth.held_out_logpdf.mean() - fit.logpdf(truth.held_out).mean()
    return (
        f"{name}, seed {seed}, {method}: views {views:.3f}, worst clusters {clusters:.3f}; held out {gap:.3f}"
        f" nats a row below the truth; {'' if fit.diagnostics().converged else 'not '}converged; {seconds:.1f} CPU s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="*", default=["medium"], help=", ".join(planted.WORKLOADS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--gibbs", action="store_true", help="also run the exact sampler")
    arguments = parser.parse_args()
    for table in arguments.tables:
        for seed in range(arguments.seeds):
            for method in ["variational", "gibbs"][: 1 + arguments.gibbs]:
                print(measure(table, seed, method), flush=True)
