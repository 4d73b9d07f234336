"""A Dask cluster as an executor. Import this only when Dask is in use."""

import importlib.util
import pickle
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from distributed import Client, WorkerPlugin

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
    if client.status not in ("running", "connecting"):
        raise ConnectionError("The Dask client in executor= is closed. Give an open one.")
    _check_installed(client)
    executor, address = client.get_executor(pure=False), client.scheduler.address
    try:
        client.register_plugin(_InstallSampler(token, parcel), name=token)
        yield executor
    finally:
        # The cluster may have gone, or never got the plugin. Neither the draws nor an error must be lost to that.
        with suppress(Exception):
            executor.shutdown(wait=False)
        with suppress(Exception), ExitStack() as stack:
            if client.status != "running":  # the cluster may outlive it, and would keep the table
                connect: Any = Client
                client = stack.enter_context(
                    connect(address, timeout=2, set_as_default=False, security=client.security)
                )
            client.unregister_worker_plugin(token)


def _check_installed(client: Any) -> None:
    def has_paintbox() -> bool:  # local, so that it travels by value
        return importlib.util.find_spec("paintbox") is not None

    found = {
        "the scheduler": client.run_on_scheduler(has_paintbox),
        **client.run(has_paintbox, on_error="ignore"),
    }
    if lacking := [place for place, has in found.items() if not has]:
        raise ImportError(
            f"paintbox is not installed on {lacking[0]}. Dask needs the same release on its scheduler and every worker."
        )
