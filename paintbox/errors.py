"""The library's own exception and warnings."""


class DataError(ValueError):
    """The data cannot be used as given. The message names the column or row, and the remedy."""


class DataWarning(UserWarning):
    """Something in the data was set aside, or read in a way worth knowing about."""


class ConvergenceWarning(UserWarning):
    """The chains have not been shown to agree, so the result may depend on the seed."""
