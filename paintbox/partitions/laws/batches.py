"""Many partitions drawn at once, on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from paintbox.samplers.arrays import Ints

LABELS_PER_PART = 2**18


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def fill_in_parts(
    fill: Callable[[Ints, np.random.Generator], None], size: int, items: int, rng: np.random.Generator
) -> Ints:
    """Labels of shape (size, items). The parts and their generators do not depend on the number of cores."""
    out, step = np.empty((size, items), np.int64), max(1, LABELS_PER_PART // items)
    if size <= step:
        fill(out, rng)
        return out
    parts = [out[start : start + step] for start in range(0, size, step)]
    seeds = np.random.SeedSequence(rng.integers(2**63, size=2).tolist()).spawn(len(parts))
    with ThreadPoolExecutor(cores(), "paintbox") as pool:
        list(pool.map(fill, parts, map(np.random.default_rng, seeds)))
    return out
