"""Keep the draws of a run that an exception ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from paintbox.inference.driver import RUN_SO_FAR
from paintbox.inference.run import Run


@contextmanager
def keeping_draws(result: Callable[[Run[Any]], object]) -> Iterator[None]:
    """An exception from the driver goes on with the fit so far as its `.fit`."""
    try:
        yield
    except Exception as error:
        run = vars(error).pop(RUN_SO_FAR, None)
        if run is not None and run.draws:
            vars(error)["fit"] = result(replace(run, ending="interrupted"))
            error.add_note(
                f"The {run.draws:,} draws a chain made so far are this exception's .fit. At a prompt or in a "
                "notebook, that is sys.last_value.fit."
            )
        raise
