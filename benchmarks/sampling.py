"""Time the laws' samplers against NumPy's uniforms, by medians after compiling.

    python benchmarks/sampling.py          # wall-clock time, on a quiet machine
    python benchmarks/sampling.py --cpu    # processor time, summed over threads

It exits with an error if a million Dirichlet-process or Pitman-Yor labels take over 4 times NumPy's time.
"""

import argparse
import functools
import statistics
import time

import numpy as np
from scipy import stats

import paintbox as pb
from paintbox.partitions.laws.batches import cores

MILLION = 10**6
TARGET = 4.0
HELD_TO_TARGET = {"DirichletProcess(1)": pb.DirichletProcess(1), "PitmanYor(1, 0.5)": pb.PitmanYor(1, 0.5)}
LAWS = {
    **HELD_TO_TARGET,
    "PitmanYor(1, 0.9)": pb.PitmanYor(1, 0.9),
    "FiniteDirichlet(1000, 1)": pb.FiniteDirichlet(1000, 1),
    "Gnedin(0.5)": pb.Gnedin(0.5),
    "MixtureOfFiniteMixtures": pb.MixtureOfFiniteMixtures(stats.poisson(5, loc=1)),
    "Paintbox, 10 sticks": pb.Paintbox([0.09] * 10),
    "Paintbox, 10,000 sticks": pb.Paintbox([0.00009] * 10_000),
}


def medians(tasks, repeats, clock):
    """Each task's median seconds. They take turns, so that a change in the machine's speed affects all."""
    times = [[] for _ in tasks]
    for seed in range(repeats + 1):
        for task, own in zip(tasks, times, strict=True):
            start = clock()
            task(seed=seed)
            own.append(clock() - start)
    return [statistics.median(own[1:]) for own in times]


def uniforms(seed):
    return np.random.default_rng(seed).random(MILLION)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cpu", action="store_true", help="measure processor time")
    clock = time.process_time if parser.parse_args().cpu else time.perf_counter
    print(f"{'law':26}{'1e6 labels':>12}{'x uniforms':>12}{'blocks':>9}   1e6 x 10 on {cores()} cores")
    missed = []
    for name, law in LAWS.items():
        baseline, single = medians([uniforms, functools.partial(law.sample, MILLION)], 21, clock)
        (batch,) = medians([functools.partial(law.sample, 10, size=MILLION)], 3, clock)
        ratio, blocks = single / baseline, law.sample(MILLION, seed=0).max() + 1
        print(f"{name:26}{1e3 * single:9.1f} ms{ratio:12.2f}{blocks:9,}{1e3 * batch:9.0f} ms")
        if name in HELD_TO_TARGET and ratio > TARGET:
            missed.append(name)
    if missed:
        raise SystemExit(f"Over {TARGET:g} times NumPy's time: {', '.join(missed)}")


if __name__ == "__main__":
    main()
