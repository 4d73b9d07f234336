"""Several cores for a sampler that holds the GIL.

One thread works here from the start. Processes take a second or two to start, so they join only a run that has
lasted that long. A call changes nothing and may be repeated, so where it runs never changes its result.
"""

import signal
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import closing
from typing import Any

from paintbox.errors import warn
from paintbox.inference.progress import progress_bar
from paintbox.inference.sampler import Sampler
from paintbox.inference.workers import RemoteWorkers, Workers
from paintbox.partitions.laws.batches import cores

SECONDS_ALONE = 2.0

Call = tuple[Any, ...]  # its number, its function and the arguments


class PythonWorkers(Workers):
    """A call that fails in a process is made again here, so that an error in a user's code has its own traceback."""

    def __init__(self, sampler: Sampler[Any], cores: int) -> None:
        super().__init__(sampler, None, 1)
        self._processes, self._due = cores - 1, time.monotonic() + SECONDS_ALONE
        self._waiting: deque[Call] = deque()
        self._sent: dict[int, Call] = {}
        self._remote: RemoteWorkers | None = None
        self._trouble: Exception | None = None

    @property
    def busy(self) -> set[int]:
        return super().busy | self._sent.keys() | {call[0] for call in self._waiting}

    def submit(self, number: int, function: Callable[..., Any], *arguments: Any) -> None:
        self._waiting.append((number, function, *arguments))

    def collect(self, timeout: float) -> dict[int, Any]:
        if self._waiting and not self._pending:
            super().submit(*self._waiting.popleft())
        results = {}
        try:
            self._send_waiting()
            wait([*self._pending, *(self._remote._pending if self._remote else ())], timeout, FIRST_COMPLETED)
            results = self._remote.collect(0) if self._remote else {}
        except Exception as error:  # noqa: BLE001  # whatever it was, this process can do the work
            self._waiting.extendleft(self._sent.values())
            self._trouble, self._sent, self._remote, self._processes = error, {}, None, 0
        results = {number: result for number, result in results.items() if self._sent.pop(number, None)}
        trouble, self._trouble = self._trouble, None  # it is no news if it recurs here
        results |= super().collect(0)
        self._trouble = trouble
        return results

    def _send_waiting(self) -> None:
        if self._remote is None and self._processes and self._waiting and time.monotonic() > self._due:
            from loky import ProcessPoolExecutor

            pool = ProcessPoolExecutor(self._processes, initializer=_ignore_interrupts)
            self._cleanup.callback(pool.shutdown, wait=True, kill_workers=True)
            self._remote = RemoteWorkers(self._sampler, pool)
            for number in range(self._processes):  # so that no chain waits for one to start
                self._remote.submit(-1 - number, _get_ready)
        while self._remote and self._waiting and len(self._remote.busy) < self._processes:
            call = self._waiting.popleft()
            self._sent[call[0]] = call
            self._remote.submit(*call)

    def abandon(self) -> None:
        super().abandon()
        self._waiting.clear()
        self._sent.clear()
        if self._remote:
            self._remote._pending.clear()

    def close(self) -> None:
        super().close()
        if self._trouble is not None:
            warn(
                f"Other processes could not run this model ({self._trouble!r}), so it ran on one core. The draws "
                "are the same. Give workers=1 to run so without this warning.",
                RuntimeWarning,
            )


def run_all(
    sampler: Sampler[Any], function: Callable[..., Any], calls: Sequence[tuple[Any, ...]], doing: str
) -> list[Any]:
    """The result of ``function(sampler, *arguments)`` for each of `calls`, made on all cores."""
    found: dict[int, Any] = {}
    with (
        closing(PythonWorkers(sampler, min(cores(), len(calls)))) as workers,
        closing(progress_bar(None)) as bar,
    ):
        bar.desc, bar.unit, bar.total = doing, " runs", len(calls)
        for number, arguments in enumerate(calls):
            workers.submit(number, function, *arguments)
        while len(found) < len(calls):
            found |= workers.collect(0.1)
            bar.update(len(found) - bar.n)
    return [found[number] for number in range(len(calls))]


def _ignore_interrupts() -> None:
    """Ctrl-C reaches every process of a terminal, and is the first one's to handle."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _get_ready(sampler: Sampler[Any]) -> None:
    sampler.compile()
