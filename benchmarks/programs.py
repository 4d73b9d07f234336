"""Programs: effective draws per CPU second beside PyMC and NIMBLE, the wait for a first draw, and many items.

    python benchmarks/programs.py --pymc PYTHON       # a Python that has PyMC; NIMBLE needs Rscript with nimble
    python benchmarks/programs.py first-draw items

galaxies    examples/programs/galaxies.py, by four chains of 1,000 + 1,000 draws on one thread. PyMC runs NUTS on
            15 sticks with the labels summed out, and NIMBLE its Chinese restaurant process. Each gives draws of the
            random density at six velocities, and is scored by their worst bulk effective sample size. The time is
            that of sampling and warm-up, without compiling.
first-draw  from the call of `pb.fit` to its first draw, in a fresh process whose kernels are cached
items       examples/programs/regressions.py on more and more items, by one chain of 20 + 20 sweeps
"""

import argparse
import runpy
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import arviz as az
import numpy as np
from resources import python
from scipy import stats

import paintbox as pb
from paintbox.partitions.distances import adjusted_rand_index

GALLERY = Path(__file__).parents[1] / "examples" / "programs"
AT = np.array([10, 16, 20, 21.5, 23, 33])
CHAINS, DRAWS, STICKS = 4, 1000, 15

# Each peer prints its CPU seconds, and then the weights, means and sds of every draw.
PYMC = f"""
import sys, time
import numpy as np, pymc as pm

with pm.Model():
    weights = pm.StickBreakingWeights("weight", alpha=1.0, K={STICKS - 1})
    mean, sd = pm.Normal("mean", 20, 10, shape={STICKS}), pm.LogNormal("sd", 0, 0.7, shape={STICKS})
    pm.NormalMixture("velocity", weights, mean, sigma=sd, observed=np.loadtxt(sys.stdin))
    marks = []
    found = pm.sample(
        {DRAWS}, tune={DRAWS}, chains={CHAINS}, cores=1, random_seed=int(sys.argv[1]), progressbar=False,
        compute_convergence_checks=False, callback=lambda **_: marks.append(time.process_time()),
    ).posterior
print(marks[-1] - marks[0], *np.stack([found[name] for name in ("weight", "mean", "sd")], axis=2).ravel())
"""
NIMBLE = f"""
suppressMessages(library(nimble)); set.seed(as.integer(commandArgs(TRUE)[1]))
y <- scan(file("stdin"), quiet = TRUE); n <- length(y)
code <- nimbleCode({{
  z[1:n] ~ dCRP(1, size = n)
  for (i in 1:n) {{ mean[i] ~ dnorm(20, sd = 10); s[i] ~ dlnorm(0, sdlog = 0.7); y[i] ~ dnorm(mean[z[i]], sd = s[z[i]]) }}
}})
sink(stderr())
model <- nimbleModel(code, list(n = n), list(y = y), list(z = rep(1, n), mean = rnorm(n, 20, 10), s = rep(1, n)))
compiled <- compileNimble(model)
chain <- compileNimble(buildMCMC(model, monitors = c("z", "mean", "s")), project = model)
spent <- system.time(found <- runMCMC(chain, {2 * DRAWS}, {DRAWS}, nchains = {CHAINS}, progressBar = FALSE))
sink()
of_items <- function(draw) {{ z <- draw[2 * n + 1:n]; c(draw[z], draw[n + z]) }}
cat(spent[[1]] + spent[[2]], sapply(found, function(one) apply(one, 1, of_items)))
"""
FIRST_DRAW = """
import runpy, sys, time, warnings
started = time.perf_counter()
names = runpy.run_path(sys.argv[1])
imported = time.perf_counter()
warnings.simplefilter("ignore")
names["pb"].fit(names["data"](), names["galaxies"], chains=1, warmup=0, draws=1, seed=0, progress=False)
print(imported - started, time.perf_counter() - imported)
"""


def peer(command: list[str], velocity: np.ndarray) -> tuple[float, np.ndarray]:
    numbers = "\n".join(map(str, velocity))
    done = subprocess.run(command, input=numbers, check=True, capture_output=True, text=True)
    printed = np.array(done.stdout.split(), dtype=float)
    return printed[0], printed[1:]


def density(weights: np.ndarray, means: np.ndarray, sds: np.ndarray) -> np.ndarray:
    return (weights[..., None] * stats.norm.pdf(AT, means[..., None], sds[..., None])).sum(axis=2)


def density_given_items(means: np.ndarray, sds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The random measure has Dirichlet weights on the items' values, and on a fresh Dirichlet process."""
    shape = (*means.shape[:2], 40)  # sticks enough to leave a millionth of a millionth
    fractions = rng.random(shape)
    fresh = -np.diff(np.cumprod(fractions, axis=2), prepend=1.0)
    shares = rng.dirichlet(np.ones(means.shape[2] + 1), shape[:2])
    unseen = density(fresh, rng.normal(20, 10, shape), rng.lognormal(0, 0.7, shape))
    return density(shares[..., 1:], means, sds) + shares[..., :1] * unseen


def galaxies(options: argparse.Namespace) -> Iterator[str]:
    names, rng = runpy.run_path(str(GALLERY / "galaxies.py")), np.random.default_rng(options.seed)
    data, model, seed = names["data"](), names["galaxies"], str(options.seed)
    pb.fit(data, model, draws=5, warmup=5, workers=1, seed=0)
    started = time.process_time()
    fit = pb.fit(
        data, model, chains=CHAINS, warmup=DRAWS, draws=DRAWS, keep=DRAWS, workers=1, seed=options.seed
    )
    seconds = time.process_time() - started
    runs = {"paintbox": (seconds, density_given_items(fit.draws["mean"], fit.draws["sd"], rng))}
    seconds, draws = peer([options.pymc, "-c", PYMC, seed], data["velocity"])
    runs["PyMC"] = seconds, density(*np.moveaxis(draws.reshape(CHAINS, DRAWS, 3, -1), 2, 0))
    script = "eval(parse(text = commandArgs(TRUE)[2]))"
    seconds, draws = peer(["Rscript", "-e", script, seed, NIMBLE], data["velocity"])
    runs["NIMBLE"] = (
        seconds,
        density_given_items(*np.moveaxis(draws.reshape(CHAINS, DRAWS, 2, -1), 2, 0), rng),
    )
    for name, (seconds, found) in runs.items():
        worst = min(az.ess(found[..., place]) for place in range(len(AT)))
        yield (
            f"{name}: {seconds:.1f} s, worst ESS {worst:.0f}, {worst / seconds:.1f} a second; "
            f"mean density {found.mean(axis=(0, 1)).round(4)}"
        )


def first_draw(_: argparse.Namespace) -> Iterator[str]:
    waits = [python(FIRST_DRAW, str(GALLERY / "galaxies.py")).split() for _ in range(6)][1:]
    yield "import {:.2f} s, and then {:.2f} s to the first draw".format(*np.median(np.array(waits, float), 0))


def items(options: argparse.Namespace) -> Iterator[str]:
    names = runpy.run_path(str(GALLERY / "regressions.py"))
    pb.fit(names["planted"](50)[0], names["lines"], chains=1, warmup=2, draws=2, seed=0)
    for count in (1_000, 10_000, 100_000):
        (data, truth), started = names["planted"](count), time.process_time()
        fit = pb.fit(data, names["lines"], chains=1, warmup=20, draws=20, workers=1, seed=options.seed)
        seconds = time.process_time() - started
        scores = map(adjusted_rand_index, fit.labels().to_numpy().T, truth.T)
        yield f"{count:,} items: {seconds:.1f} s; ARI of levels and slopes {np.round(list(scores), 3)}"


PARTS = {"galaxies": galaxies, "first-draw": first_draw, "items": items}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--pymc", default=sys.executable, help="a Python that has PyMC")
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    warnings.simplefilter("ignore", pb.ConvergenceWarning)
    for part in chosen.parts:
        for line in PARTS[part](chosen):
            print(f"{part}: {line}", flush=True)
