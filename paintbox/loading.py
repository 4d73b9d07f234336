"""`paintbox.load`, which opens the fit of any model."""

from typing import Any

from paintbox.storage.archive import PathLike
from paintbox.storage.fits import read


def load(path: PathLike) -> Any:
    """Open a fit that `fit.save` or ``paintbox fit`` wrote, in this release or any earlier one.

    It gives the same answers as the fit that was saved. Opening a file runs no code from it.

    Raises
    ------
    DataError
        If the file is damaged, is not a saved fit, or needs a newer release.

    Examples
    --------
    >>> import tempfile, paintbox as pb
    >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(f"{folder}/run.paintbox")
    ...     pb.load(f"{folder}/run.paintbox").clusters.equals(fit.clusters)
    True
    """
    model, sampler, run = read(path)
    return model.result(sampler, run)
