"""Refuse a fit that cannot fit in memory, before it is tried.

The parts, in bytes, are roughly: 4 a cell of the encoded table, or 8 where it is an interval; 4 x columns^2 for
the dependence between columns; a copy of the cells, or 12 x columns^2, for each running search; and 24 for each
trace, draw and chain. A chain's state takes 4 a row for each view, factor and column with latent values (under
Multiview, each that takes part in factors), and thrice that while it runs. A kept partition takes 1 a row for
each view, and under CrossCat 4 for each column with latent values.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
TRACE_COPIES = 3  # as drawn, joined for each chain, and stacked
STATE_COPIES = 2  # beside a running chain's last state: the one being changed, and the kernels' scratch


class TooLargeError(MemoryError, ValueError):
    """The table and the options ask for more memory than there is."""


class Footprint(NamedTuple):
    """Bytes that a sampler has yet to allocate, from sizes alone."""

    cells: float = 0.0
    pairs: float = 0.0  # tables over pairs of columns, which chains share
    search: float = 0.0  # for each chain while it searches
    state: float = 0.0
    draw: float = 0.0
    traces: int = 1  # a count: numbers recorded at every draw


def check_memory(footprint: Footprint, *, chains: int, running: int, draws: int, keep: int) -> None:
    """Raise unless there is room for `chains` chains, of which `running` work at once in this process."""
    parts = [
        (footprint.cells, "the encoded table", "Fit a sample of the rows, or fewer columns"),
        (footprint.pairs, "the dependence between pairs of columns", "Fit fewer columns"),
        (
            running * (footprint.search + STATE_COPIES * footprint.state),
            "the chains that run at once",
            "Lower workers=" if running > 1 else "Use executor= with larger machines, or fit a smaller table",
        ),
        (chains * footprint.state, "the chains' states", "Lower chains=, or fit a sample of the rows"),
        (chains * min(draws, keep) * footprint.draw, "the partitions kept", "Lower keep="),
        (chains * draws * footprint.traces * 8.0 * TRACE_COPIES, "the traces", "Lower draws="),
    ]
    needed, available = sum(part[0] for part in parts), available_memory()
    if needed > available:
        largest, purpose, remedy = max(parts)
        raise TooLargeError(
            f"This fit needs about {_size(needed)} of memory, and {_size(available)} is available. "
            f"The largest part, {_size(largest)}, is for {purpose}. {remedy}."
        )


def available_memory() -> float:
    """Bytes that this process can take without swapping, or passing a container's, a job's or the shell's limit."""
    import psutil

    return float(min([psutil.virtual_memory().available, *_room_in_cgroups(), *_room_under_ulimit()]))


def _room_under_ulimit() -> Iterator[int]:
    import psutil

    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, getattr(used, "data", 0))):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield max(0, limit - taken)


def _room_in_cgroups() -> Iterator[int]:
    """What is left under the limit of this process's control group, and of each above it."""
    try:
        lines = MEMBERSHIP.read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, name = line.split(":", 2)
        if not controllers:
            root, limit, usage, prefix = CGROUPS, "memory.max", "memory.current", ""
        elif "memory" in controllers.split(","):  # version 1
            root, prefix = CGROUPS / "memory", "total_"
            limit, usage = "memory.limit_in_bytes", "memory.usage_in_bytes"
        else:
            continue
        group = Path(name.lstrip("/"))
        for folder in (root / level for level in (group, *group.parents)):
            try:
                room = int((folder / limit).read_text()) - int((folder / usage).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            except (OSError, ValueError):  # not mounted here, or no limit
                continue
            cache = sum(int(counts.get(prefix + kind, 0)) for kind in ("active_file", "inactive_file"))
            yield max(0, room + cache)  # cached files give way


def _size(count: float) -> str:
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return f"{count / 1e3:.0f} kB"
