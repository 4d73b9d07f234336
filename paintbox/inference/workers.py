"""Where a sampler's work is done: on threads that share it, or in processes that are sent a copy.

Dask gives the table to each worker once, and to any that joins later; it is removed when the fit ends. A process
pool cannot address one process. So it is sent the table when a process reports that it lacks it, which may take
more than one try, and each process remembers its last two tables. After that only a chain's state and its new
draws travel, about once a second.
"""

import io
import math
import pickle
import secrets
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import pandas as pd

from paintbox.inference.sampler import Sampler, installed
from paintbox.inference.spare_threads import lend
from paintbox.tables import EncodedTable

MOST_REMEMBERED = 2  # samplers in a process of a pool, which is never told that a fit has ended

_remembered: dict[str, Sampler[Any]] = {}
_remembering = threading.Lock()


def is_dask_client(executor: object) -> bool:
    """Whoever has a client has imported Dask, so there is no need to import it here."""
    return "distributed" in sys.modules and isinstance(executor, sys.modules["distributed"].Client)


def is_remote(executor: object) -> bool:
    return executor is not None and not isinstance(executor, ThreadPoolExecutor)


@dataclass
class _Deadline:
    time: float  # by the clock that machines share

    def __call__(self) -> bool:
        return time.time() > self.time


class Workers:
    """Runs calls of `function(sampler, *arguments)`, each under a number, on threads."""

    def __init__(
        self, sampler: Sampler[Any], executor: Executor | None, threads: int, spare: int = 0
    ) -> None:
        self._cleanup = ExitStack()
        if executor is None:
            helpers = ThreadPoolExecutor(spare, "paintbox-spare") if spare else None  # started on first use
            if helpers:
                self._cleanup.callback(helpers.shutdown, wait=False)
            executor = ThreadPoolExecutor(threads, "paintbox", lend, (helpers,))
            self._cleanup.callback(executor.shutdown, wait=False)  # calls change nothing, so none is awaited
        self._sampler, self._executor = sampler, executor
        self._pending: dict[Future[Any], int] = {}
        self._deadlines: list[_Deadline] = []

    @property
    def busy(self) -> set[int]:
        """The numbers of the calls that have not been collected."""
        return set(self._pending.values())

    def out_of_time(self, deadline: float) -> Callable[[], bool]:
        """What tells a call that `time.monotonic` has passed the deadline here."""
        self._deadlines.append(_Deadline(time.time() + deadline - time.monotonic()))
        return self._deadlines[-1]

    def submit(self, number: int, function: Callable[..., Any], *arguments: Any) -> None:
        self._pending[self._executor.submit(function, self._sampler, *arguments)] = number

    def collect(self, timeout: float) -> dict[int, Any]:
        """Wait for a call to end, and return the results that there are."""
        done = wait(self._pending, timeout, FIRST_COMPLETED).done
        return {self._pending.pop(future): future.result() for future in done}

    def abandon(self) -> None:
        while self._pending:
            self._pending.popitem()[0].cancel()

    def close(self) -> None:
        for deadline in self._deadlines:
            deadline.time = -math.inf
        self.abandon()
        self._cleanup.close()


class RemoteWorkers(Workers):
    """Calls carry only a token for the sampler, which follows when a process reports that it lacks it."""

    def __init__(self, sampler: Sampler[Any], executor: Any, deadline: float = math.inf) -> None:
        self._client, self._deadline = executor if is_dask_client(executor) else None, deadline
        self._token, self._parcel = f"paintbox-{secrets.token_hex(16)}", pack(sampler)
        self._calls: dict[int, bytes] = {}
        super().__init__(sampler, executor, 0)
        if self._client is not None:
            from paintbox.inference.dask_executor import serving

            self._executor = self._cleanup.enter_context(serving(executor, self._token, self._parcel))

    def submit(self, number: int, function: Callable[..., Any], *arguments: Any) -> None:
        self._calls[number] = pickle.dumps((function, arguments), protocol=5)
        self._send(number, None)

    def collect(self, timeout: float) -> dict[int, Any]:
        results = {}
        for number, answer in super().collect(timeout).items():
            if answer is None:
                self._send(number, self._parcel)
            else:
                results[number] = pickle.loads(answer)
        if self._client is not None and not results:
            self._check_cluster(self._client)
        return results

    def _check_cluster(self, client: Any) -> None:
        if client.status not in ("running", "connecting"):
            raise ConnectionError(
                "The Dask client was closed during the fit. Keep it open until the fit returns."
            )
        if time.monotonic() > self._deadline and not client.nthreads():
            raise TimeoutError(
                "time_limit= has passed, and the Dask cluster has no workers. Start some, and fit again."
            )

    def _send(self, number: int, parcel: bytes | None) -> None:
        if self._client is not None:
            self._check_cluster(self._client)
        self._pending[self._executor.submit(_serve, self._token, parcel, self._calls[number])] = number


def pack(sampler: Sampler[Any]) -> bytes:
    """The sampler with its encoded cells, and without the user's frame."""
    file = io.BytesIO()
    try:
        _FramelessPickler(file, protocol=5).dump(sampler)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise TypeError(
            f"This model cannot be sent to other processes ({error}). Define its families, laws and levels "
            "in a module that the workers can import, or leave out executor=."
        ) from error
    return file.getvalue()


class _FramelessPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, EncodedTable):
            return NotImplemented
        blank = pd.DataFrame(index=pd.RangeIndex(len(value.frame)))
        return EncodedTable, (blank, value.columns, value.encodings, {}, value.cells)


def _serve(token: str, parcel: bytes | None, call: bytes) -> bytes | None:
    """In a worker: the call's result, or None for want of the sampler.

    Both travel as plain pickles, so that no transport changes an array's flags and makes kernels compile anew.
    """
    with _remembering:
        sampler = installed.get(token, _remembered.get(token))
        if sampler is None:
            if parcel is None:
                return None
            if len(_remembered) >= MOST_REMEMBERED:
                del _remembered[next(iter(_remembered))]
            sampler = _remembered[token] = pickle.loads(parcel)
    function, arguments = pickle.loads(call)
    return pickle.dumps(function(sampler, *arguments), protocol=5)
