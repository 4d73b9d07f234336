"""The library's own exception and warnings."""

import inspect
import warnings


class DataError(ValueError):
    """The data cannot be used as given. The message names the column or row, and the remedy."""


class DataWarning(UserWarning):
    """Something in the data was set aside, or read in a way worth knowing about."""


class ConvergenceWarning(UserWarning):
    """The chains have not been shown to agree, so the result may depend on the seed."""


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the line of the user's that called the library, however deep the cause lies."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "paintbox":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
