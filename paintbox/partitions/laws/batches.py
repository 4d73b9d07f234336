"""Many partitions at once: drawing them on all cores, and counting their blocks."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from paintbox.partitions.labels import canonical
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


def block_counts(labels: ArrayLike) -> tuple[Ints, tuple[int, ...]]:
    """Each partition's block sizes, zero-padded to (batch, blocks), and the shape of the leading axes."""
    array = np.array(labels, dtype=object) if isinstance(labels, list | tuple) else np.asarray(labels)
    if array.ndim == 0 or array.shape[-1] == 0:
        raise ValueError(f"A partition needs one label for each of one or more items, not {labels!r}.")
    codes = array if array.dtype.kind in "iub" else canonical(array.ravel())
    ordered = np.sort(codes.reshape(-1, array.shape[-1]), axis=1)
    blocks = np.zeros(ordered.shape, np.int64)
    np.cumsum(ordered[:, 1:] != ordered[:, :-1], axis=1, out=blocks[:, 1:])
    width = int(blocks[:, -1].max(initial=0)) + 1
    blocks += width * np.arange(len(blocks))[:, None]
    counts = np.bincount(blocks.ravel(), minlength=width * len(blocks))
    return counts.reshape(-1, width).astype(np.int64, copy=False), array.shape[:-1]
