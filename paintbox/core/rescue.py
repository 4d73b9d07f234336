"""Keep the draws of a run that an exception ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from paintbox.inference.driver import Save
from paintbox.inference.run import Run


@contextmanager
def keeping_draws(result: Callable[[Run[Any]], object], save: Save | None) -> Iterator[Save]:
    """Give the driver what this yields as its `save`. An exception then goes on with the fit so far as its `.fit`."""
    latest: list[Run[Any]] = []

    def record(run: Run[Any]) -> None:
        latest[:] = [run]
        if save is not None:
            save(run)

    try:
        yield record
    except Exception as error:
        if latest and latest[0].draws:
            vars(error)["fit"] = result(replace(latest[0], ending="interrupted"))
            error.add_note(
                f"The {latest[0].draws:,} draws a chain made so far are this exception's .fit. At a prompt or in a "
                "notebook, that is sys.last_value.fit."
            )
        raise
