"""CPU time on one thread: CrossCat beside Lace and the machine's limits, Multiview beside CrossCat, and scaling."""

import time
import timeit
from collections.abc import Iterator
from dataclasses import replace

import lace_peer
import numpy as np
import planted
from recovery import RECOVERED, agreement

import paintbox as pb
from paintbox.extend import Budget
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.sweeping import sweep
from paintbox.samplers.crosscat.state import State
from paintbox.samplers.crosscat.sweep import Schedule

LACE_SECONDS = 15  # of CPU for each chain
CHAINS = 4


def counts_of(truth: planted.Planted) -> list[str]:
    return [name for name, kind in truth.kinds.items() if kind == "count"]


def race() -> Iterator[str]:
    """CPU seconds until a chain on `medium` has the planted structure: all that was spent, per success."""
    truth, spent, reached = planted.make("medium"), 0.0, 0
    for seed in range(CHAINS):
        started = time.process_time()
        sampler = pb.CrossCat().bind(truth.table, "search")
        rng = np.random.default_rng(seed)
        state = sampler.start(rng, Budget())
        while not (found := min(agreement(truth, state.views, state.labels)) >= RECOVERED):
            if time.process_time() - started > LACE_SECONDS:
                break
            state = sampler.advance(state, 1, 1, 1, rng)[0]
        spent, reached = spent + time.process_time() - started, reached + found
    ours = spent / reached if reached else np.inf
    yield f"paintbox: {reached} of {CHAINS} chains, {ours:.2f} s each, encoding included"

    for preset in lace_peer.PRESETS:
        spent, reached, gaps = 0.0, 0, []
        for seed in range(CHAINS):
            run = lace_peer.run(
                truth.table, states=1, seconds=LACE_SECONDS, preset=preset, seed=seed, counts=counts_of(truth),
                history=True, score=truth.held_out,
            )  # fmt: skip
            times = [
                seconds for seconds, *state in run["history"] if min(agreement(truth, *state)) >= RECOVERED
            ]
            spent, reached = spent + min(times, default=run["seconds"]), reached + bool(times)
            gaps.append(truth.held_out_logpdf.mean() - np.mean(run["logpdf"]))
        each = spent / max(reached, 1)
        yield (
            f"Lace {run['version']}, {preset}: {reached} of {CHAINS} chains, {'' if reached else 'over '}{each:.1f} s "
            f"each; paintbox takes {ours / each:.3f} of that; held out, best chain {min(gaps):.2f} nats a row below"
        )


def ready(spec: planted.Spec, model: pb.CrossCat) -> tuple[CrossCatSampler, State]:
    sampler = model.bind(planted.make(spec).table, "search")
    rng = np.random.default_rng(0)
    return sampler, sampler.advance(sampler.start(rng, Budget()), 20, 20, 1, rng)[0]


def milliseconds(sampler: CrossCatSampler, state: State, schedule: Schedule, sweeps: int) -> float:
    """The mean CPU time of a sweep."""
    started = time.process_time()
    sweep(sampler.problem, state, schedule, sweeps, np.random.default_rng(1))
    return (time.process_time() - started) / sweeps * 1e3


def sweeps() -> Iterator[str]:
    truth = planted.make("medium")
    lace = {}
    for preset, count in zip(lace_peer.PRESETS, (100, 20), strict=True):
        run = lace_peer.run(truth.table, states=1, sweeps=count, preset=preset, counts=counts_of(truth))
        lace[preset] = run["seconds"] / run["sweeps"] * 1e3
        yield f"Lace, {preset}: {lace[preset]:.1f} ms"
    sampler, state = ready(planted.WORKLOADS["medium"], pb.CrossCat())
    usual = sampler.schedule
    once = usual._replace(
        births=1.0, view_jumps=1.0, fresh_view_jumps=1.0, columns=1.0, collapsed_rows=128.0, cluster_jumps=0.5
    )
    for name, schedule, count in (("default schedule", usual, 1000), ("each move at least once", once, 50)):
        ours = milliseconds(sampler, state, schedule, count)
        yield f"paintbox, {name}: {ours:.2f} ms, {ours / lace['default']:.2f} of Lace's default"
    base = milliseconds(sampler, state, Schedule(), 200)
    yield f"  statistics and log joint: {base:.2f} ms"
    for move in ("bulk", "columns", "cluster_jumps", "births", "view_jumps", "fresh_view_jumps", "hypers"):
        alone = Schedule(**{move: getattr(usual, move)})
        yield f"  {move} at {getattr(usual, move):.3g}: {milliseconds(sampler, state, alone, 400) - base:.2f} ms"

    cells, views = sampler.problem.data.cells, len(state.labels)
    passes = 3 + usual.columns * views
    products = 2 * cells.size * (state.labels.max(axis=1) + 2).mean()
    square = np.random.default_rng(0).random((600, 600))
    multiply = 600**3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=9))
    read = cells.nbytes / min(timeit.repeat(cells.view(np.int32).max, number=1, repeat=50))
    yield f"limit: {passes * cells.nbytes / 1e6:.1f} MB at {read / 1e9:.0f} GB/s is {passes * cells.nbytes / read * 1e3:.2f} ms"
    yield f"limit: {products / 1e6:.1f} M multiply-adds at {multiply / 1e9:.0f} G/s is {products / multiply * 1e3:.2f} ms"


def advancing(sampler: CrossCatSampler, state: State, sweeps: int) -> float:
    """The mean CPU milliseconds of a sweep as a fit makes it, under the model's own schedule."""
    started = time.process_time()
    sampler.advance(state, sweeps, sweeps, 1, np.random.default_rng(1))
    return (time.process_time() - started) / sweeps * 1e3


def factor_sweeps() -> Iterator[str]:
    models = {
        "CrossCat": pb.CrossCat(),
        "Multiview": pb.Multiview(),
        "three factors": pb.Multiview(factors=3),
    }
    chains = {name: ready(planted.WORKLOADS["medium"], model) for name, model in models.items()}
    rounds = [
        [advancing(*chain, 300) for chain in chains.values()] for _ in range(3)
    ]  # in turn, to share noise
    times = np.median(rounds, axis=0)
    for name, ms in zip(models, times, strict=True):
        yield f"{name}: {ms:.1f} ms a sweep of medium, {ms / times[0]:.2f} times CrossCat's"


def scaling(model: pb.CrossCat) -> Iterator[str]:
    medium, times = planted.WORKLOADS["medium"], []
    for spec, count in (
        (medium, 500),
        (replace(medium, rows=100_000), 100),
        (replace(medium, columns=480), 100),
    ):
        times.append(advancing(*ready(spec, model), count))
        yield f"{spec.rows} x {spec.columns}: {times[-1]:.1f} ms a sweep, {times[-1] / times[0]:.1f} times"


def threads() -> Iterator[str]:
    table, seconds = planted.make("medium").table, {1: [], 2: []}
    for workers in (1, 2, 1, 2):
        started = time.perf_counter()
        pb.fit(table, chains=2, warmup=20, draws=800, workers=workers, seed=0)
        seconds[workers].append(time.perf_counter() - started)
    one, two = min(seconds[1]), min(seconds[2])
    yield f"two chains of medium, the whole fit: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f} times"


def one_chain() -> Iterator[str]:
    table, seconds = planted.make("tall").table, {1: [], 2: []}
    fit = pb.fit(table, chains=1, draws=1, seed=0)
    for workers in (1, 2, 1, 2):
        started = time.perf_counter()
        fit.resume(draws=50, workers=workers)
        seconds[workers].append(time.perf_counter() - started)
    one, two = min(seconds[1]), min(seconds[2])
    yield f"one chain of tall, 50 draws: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f} times"


PARTS = {
    "race": race,
    "sweep": sweeps,
    "factor-sweep": factor_sweeps,
    "scaling": lambda: scaling(pb.CrossCat()),
    "factor-scaling": lambda: scaling(pb.Multiview(factors=3)),
    "threads": threads,
    "one-chain": one_chain,
}
