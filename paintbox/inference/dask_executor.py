"""A Dask cluster as an executor. Import this only when Dask is in use."""

import pickle
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from distributed import WorkerPlugin

from paintbox.inference.sampler import installed


class _InstallSampler(WorkerPlugin):
    """The scheduler hands a plugin to every worker once, even to one that replaces a worker that died."""

    def __init__(self, token: str, parcel: bytes) -> None:
        self.token, self.parcel = token, parcel

    def setup(self, worker: Any) -> None:
        installed[self.token] = pickle.loads(self.parcel)
        self.parcel = b""  # a worker needs only one copy of the table

    def teardown(self, worker: Any) -> None:
        installed.pop(self.token, None)


@contextmanager
def serving(client: Any, token: str, parcel: bytes) -> Iterator[Executor]:
    """An executor whose workers hold the sampler. The client is left open, and as it was found."""
    executor = client.get_executor(pure=False)
    try:
        client.register_plugin(_InstallSampler(token, parcel), name=token)
        yield executor
    finally:
        try:
            executor.shutdown(wait=False)
            client.unregister_worker_plugin(token)
        except (OSError, RuntimeError, ValueError):
            pass  # the cluster has gone, or never got the plugin; the draws must not be lost to that
