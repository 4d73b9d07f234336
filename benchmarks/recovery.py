"""Whether the default model finds the planted structure, and whether it converges by default."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import planted
from numpy.typing import ArrayLike

import paintbox as pb
from paintbox.partitions.distances import adjusted_rand_index

RECOVERED = 0.95
SEEDS = range(5)


def agreement(truth: planted.Planted, views: ArrayLike, clusters: ArrayLike) -> tuple[float, float]:
    """The adjusted Rand index of the views, and the lowest among the true views' clusterings.

    `clusters` is views x rows. A true view is compared with the view that holds most of its columns.
    """
    views = np.asarray(views)
    matched = [
        np.bincount(views[truth.column_views == view]).argmax() for view in np.unique(truth.column_views)
    ]
    rows = [
        adjusted_rand_index(clusters[own], true)
        for own, true in zip(matched, truth.row_clusters.T, strict=True)
    ]
    return adjusted_rand_index(views, truth.column_views), min(rows)


def last_draws(truth: planted.Planted, **options: object) -> np.ndarray:
    """Each chain's agreement at its last draw, shape (chains, 2)."""
    kept = pb.fit(truth.table, **options)._chains.kept
    return np.array([agreement(truth, chain[-1].views, chain[-1].labels) for chain in kept])


def describe(scores: list[np.ndarray], views_needed: float = RECOVERED) -> str:
    views, clusters = np.concatenate(scores).T
    reached = int(((views >= views_needed) & (clusters >= RECOVERED)).sum())
    return f"{reached} of {len(views)} chains; lowest views {views.min():.3f}, clusters {clusters.min():.3f}"


def chains() -> Iterator[str]:
    for name in ("medium", "real", "tall"):
        scores = [last_draws(planted.make(name, seed), draws=10, seed=seed) for seed in SEEDS]
        yield f"{name}: {describe(scores)}"
    yield f"wide: {describe([last_draws(planted.make('wide'), draws=100, seed=0)], 0.9)}"


def cold_starts() -> Iterator[str]:
    specs = {
        "small": planted.WORKLOADS["small"],
        "real, 1,000 rows": replace(planted.WORKLOADS["real"], rows=1000),
    }
    for name, spec in specs.items():
        for start in ("together", "apart"):
            options = {"model": pb.CrossCat(), "start": start, "warmup": 0, "draws": 1000}
            scores = [last_draws(planted.make(spec, seed), seed=seed, **options) for seed in SEEDS]
            yield f"{name}, start={start}, 1,000 sweeps: {describe(scores)}"


def defaults() -> Iterator[str]:
    for name in ("small", "medium", "real", "penguins"):
        truth = planted.make(name) if name in planted.WORKLOADS else None
        started = time.process_time()
        fit = pb.fit(truth.table if truth else pb.datasets.penguins(), workers=1, seed=0)
        seconds = time.process_time() - started
        line = f"{name}: {fit._run.ending} after {fit._run.draws} draws a chain, {seconds:.1f} CPU s"
        if truth:
            views, clusters = agreement(truth, fit.views, fit.clusters.to_numpy().T)
            gap = truth.held_out_logpdf.mean() - fit.logpdf(truth.held_out).mean()
            line += (
                f"; views {views:.3f}, clusters {clusters:.3f}; held out {gap:.3f} nats a row below the truth"
            )
        yield line


def factors() -> Iterator[str]:
    """Three views with two strong factors laid across them."""
    scores = []
    for seed in range(6):
        truth, started = planted.make("factors", seed), time.perf_counter()
        fit = pb.fit(truth.table, seed=seed)
        seconds = time.perf_counter() - started
        views, clusters = agreement(truth, fit.views, fit.clusters.to_numpy().T)
        segments = agreement(truth, fit.views, [fit.segments(view=view).labels for view in fit.clusters])[1]
        scores.append((views, clusters, segments))
        gap = truth.held_out_logpdf.mean() - fit.logpdf(truth.held_out).mean()
        yield (
            f"seed {seed}: views {views:.3f}, clusters {clusters:.3f}, segments {segments:.3f}; held out {gap:.3f} "
            f"nats a row below the truth; {fit._run.ending} after {fit._run.draws} draws a chain, {seconds:.1f} s"
        )
    views, clusters, segments = np.transpose(scores) >= RECOVERED
    yield f"recovered, of {len(scores)}: by clusters {sum(views & clusters)}, by segments {sum(views & segments)}"


PARTS = {"chains": chains, "cold-starts": cold_starts, "defaults": defaults, "factors": factors}
