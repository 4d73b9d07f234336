"""The threads that are left when every chain has one, which take parts of the chains' sweeps."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor

_local = threading.local()


def lend(spare: Executor | None) -> None:
    """Let the chains that run on the calling thread use these others."""
    _local.spare = spare


def side_by_side(calls: Sequence[Callable[[], object]]) -> None:
    """Make independent calls. This thread makes all that no spare one has begun, so it never queues for one."""
    spare: Executor | None = getattr(_local, "spare", None)
    offered = [spare.submit(call) if spare and number else None for number, call in enumerate(calls)]
    begun = []
    for call, future in zip(calls, offered, strict=True):
        if future is None or future.cancel():
            call()
        else:
            begun.append(future)
    for future in begun:
        future.result()
