"""`paintbox.load`, which opens the fit of any model."""

from typing import Any

from paintbox.errors import DataError
from paintbox.models.programs.model import Program
from paintbox.storage.archive import PathLike
from paintbox.storage.fits import read


def load(path: PathLike, *, model: Program | None = None) -> Any:
    """Open a fit that `fit.save` or ``paintbox fit`` wrote, in this release or any earlier one.

    It gives the same answers as the fit that was saved. Opening a file runs no code from it.

    Parameters
    ----------
    path : path
    model : program, optional
        The program that was fitted, since no file holds code. With it the fit can resume, simulate and impute.

    Raises
    ------
    DataError
        If the file is damaged, is not a saved fit, needs a newer release, or is not a fit of `model`.

    Examples
    --------
    >>> import tempfile, paintbox as pb
    >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(f"{folder}/run.paintbox")
    ...     pb.load(f"{folder}/run.paintbox").clusters.equals(fit.clusters)
    True
    """
    if not isinstance(model, Program | None):
        raise TypeError(f"model= is for a program, whose code no file holds. Leave out {model!r}.")
    saved, sampler, run, notes = read(path)
    if model is None:
        return saved.result(sampler, run)._take_notes(notes)
    try:
        return model.result(model._adopt(saved, sampler, run), run)
    except DataError as error:
        raise DataError(
            f"{path} does not suit model=: {error}. Give the program as it was fitted, or none."
        ) from None
