"""Compile kernels side by side. Numba compiles on one core, so the others get processes that fill its disk cache.

Nothing depends on those processes: whatever they leave undone is compiled here when it is first needed.
"""

import gc
import os
import pickle
import pkgutil
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from numba.core import event

# Each process compiles the common helpers again, and needs half a gigabyte. More would gain little.
_MOST_PROCESSES = 4


class Job(NamedTuple):
    kernel: Any
    signature: Any  # Numba's


def compile_side_by_side(jobs: Sequence[Job], extras: Sequence[Job], cores: int) -> None:
    """Make the jobs ready in this process. Each core takes the next that is missing, so long ones go first.

    Where several cores are at work, they go on to `extras`, which will be wanted soon.
    """
    with _without_collecting():
        missing = [job for job in jobs if not _load(job)]
        shared = all(job.kernel.stats.cache_path for job in missing)
        children = min(cores, _MOST_PROCESSES, len(missing)) - 1 if shared else 0
        if children > 0:
            _share_out(deque([*missing, *extras]), children)
        for job in missing:
            job.kernel.compile(job.signature)


def _share_out(queue: deque[Job], children: int) -> None:
    with ExitStack() as stack:
        feeders = [stack.enter_context(_child(queue)) for _ in range(children)]
        for job in _taken(queue):
            job.kernel.compile(job.signature)
        for feeder in filter(None, feeders):
            feeder.join()


class _NotCachedError(Exception):
    pass


class _Refusal(event.Listener):
    """Stops this thread from compiling. Numba announces that only once it has looked in the cache."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def on_start(self, _: event.Event) -> None:
        if threading.get_ident() == self._thread:
            raise _NotCachedError

    def on_end(self, _: event.Event) -> None:
        """Numba requires this method; only the start matters."""


def _load(job: Job) -> bool:
    """Make a kernel ready if that takes no compiling, and return whether it is."""
    with suppress(_NotCachedError), event.install_listener("numba:compile", _Refusal()):
        job.kernel.compile(job.signature)
        return True
    return False


def _taken(queue: deque[Job]) -> Iterator[Job]:
    """The jobs that no other thread takes first."""
    with suppress(IndexError):
        while True:
            yield queue.popleft()


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Numba makes millions of objects and keeps most, so looking for garbage would take a twelfth of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@contextmanager
def _child(queue: deque[Job]) -> Iterator[threading.Thread | None]:
    """A thread that feeds jobs to a new process, or None if none can be started. Neither outlives the block."""
    process = _start_process()
    if process is None:
        yield None
        return
    feeder = threading.Thread(target=_feed, args=(process, queue), name="paintbox", daemon=True)
    try:
        feeder.start()
        yield feeder
    finally:
        process.kill()
        if feeder.is_alive():
            feeder.join()
        with suppress(OSError), process:  # closes the pipes, and waits
            pass


def _start_process() -> "subprocess.Popen[bytes] | None":
    if getattr(sys, "frozen", False) or "python" not in os.path.basename(sys.executable or "").lower():
        return None  # it would start an application that has Python inside it
    # It must import the same files as this process did, and nothing from a folder that it happens to be in.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    try:
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        )
    except OSError:
        return None


def _feed(process: "subprocess.Popen[bytes]", queue: deque[Job]) -> None:
    assert process.stdin
    assert process.stdout
    with suppress(OSError):
        for kernel, signature in _taken(queue):
            # By name, since a pickled kernel forgets its cache.
            pickle.dump((f"{kernel.__module__}:{kernel.__name__}", signature), process.stdin)
            process.stdin.flush()
            if not process.stdout.readline():
                return


def serve() -> None:
    """In a child: compile each job that is sent, and answer with a line, until the parent is gone."""
    gc.disable()
    with suppress(EOFError):
        while True:
            name, signature = pickle.load(sys.stdin.buffer)
            pkgutil.resolve_name(name).compile(signature)
            print(flush=True)
