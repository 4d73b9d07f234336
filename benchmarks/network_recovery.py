"""How well LatentAttributes recovers networks drawn from its own prior, beside chains started at the truth.

    python benchmarks/network_recovery.py --first-seed 2000 --networks 20

A fifth of the pairs are held out. Each error is the mean squared distance from their true link probabilities.
The truth is itself a draw from the posterior, so chains started there need no warm-up and make exact draws.
They also remember it for a while, which makes their errors too low, if anything.

A network has 70 nodes, with buffet mass 1.5, subcluster concentration 1, bias -2 and scale 3. By default the fit
and the chains from the truth make 200 draws, the fit after 200 sweeps of warm-up.
"""

import argparse
import warnings

import numpy as np
import pandas as pd

import paintbox as pb
from paintbox.models.attributes.links import probabilities
from paintbox.models.attributes.model import draw_network

NODES, HELD_OUT = 70, 0.2
BUFFET, CONCENTRATION, BIAS, SCALE = (1.5, 1.0, 0.0), 1.0, -2.0, 3.0


def errors(seed, directed, *, chains, warmup, draws):
    """Of the network's density, of a fit, and of the mean and a single draw of chains from the truth."""
    buffet, law = pb.IndianBuffet(*BUFFET), pb.DirichletProcess(CONCENTRATION)
    model = pb.LatentAttributes(features=buffet, subclusters=law, directed=directed, bias=BIAS, scale=SCALE)
    rng = np.random.default_rng([seed, directed])
    state = model._draw_state(NODES, rng)
    truth = draw_network(state, directed, rng)
    held = np.triu(rng.random((NODES, NODES)) < HELD_OUT, 1)
    held |= held.T
    training = truth.adjacency.mask(held | np.eye(NODES, dtype=bool))
    fit = pb.fit(
        training, model, chains=chains, warmup=warmup, draws=draws, workers=1, progress=False, seed=rng
    )

    parameters = np.tile([CONCENTRATION, 0.0], (len(state.labels) + 1, 1))
    state = state._replace(law_parameters=parameters, buffet=np.array(BUFFET))
    runs = [fit.sampler.advance(state, warmup + draws, warmup, 5, rng)[2] for _ in range(chains)]
    exact = np.array([probabilities(draw)[held] for run in runs for draw in run])
    guesses = {
        "density": np.nanmean(training),
        "fit": fit.link_probability().to_numpy()[held],
        "mean from the truth": exact.mean(axis=0),
        "draw from the truth": exact,
    }
    chance = truth.link_probability.to_numpy()[held]
    return {name: float(np.mean((guess - chance) ** 2)) for name, guess in guesses.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in {
        "first-seed": 2000,
        "networks": 20,
        "chains": 4,
        "warmup": 200,
        "draws": 200,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    options = {name: getattr(arguments, name) for name in ("chains", "warmup", "draws")}
    warnings.simplefilter("ignore", pb.ConvergenceWarning)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.networks)
    for directed in (False, True):
        table = pd.DataFrame([errors(seed, directed, **options) for seed in seeds], index=seeds)
        print("directed" if directed else "undirected", table.round(4), table.mean().round(4), sep="\n")
        for name in ("fit", "density"):
            wins = (table[name] < table["draw from the truth"]).sum()
            print(f"{name}: nearer the truth than an exact draw in {wins} of {len(table)}")


if __name__ == "__main__":
    main()
