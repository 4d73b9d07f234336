"""The progress bar, and the notice that kernels are being compiled."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


def progress_bar(progress: bool | None) -> Any:
    """A bar of sweeps. With None it shows in terminals and notebooks, and not where output is redirected."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # without ipywidgets, tqdm warns and falls back to text
        from tqdm.auto import tqdm

    if progress is None:
        progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    return tqdm(desc="searching", unit=" sweeps", disable=not progress, leave=False, dynamic_ncols=True)


class _CompileListener(event.Listener):
    announced = False

    def on_start(self, _: event.Event) -> None:
        if not self.announced:
            self.announced = True
            print(
                "Compiling paintbox's samplers. This takes half a minute or so, once.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, _: event.Event) -> None:
        """Numba requires this method; only the start matters."""


@contextmanager
def compile_notice(progress: bool | None) -> Iterator[None]:
    """Say so if Numba starts to compile, unless `progress` is False."""
    listener = _CompileListener()
    listener.announced = progress is False
    with event.install_listener("numba:compile", listener):
        yield
