"""`Fit.save` and `paintbox.load`, for any model."""

from typing import Any

from paintbox.errors import DataError
from paintbox.inference.run import Run
from paintbox.inference.sampler import Sampler
from paintbox.inference.saving.archive import PathLike, open_archive, require, write_archive
from paintbox.inference.saving.registry import register_kind
from paintbox.inference.saving.runs import read_run, write_run
from paintbox.inference.saving.scalars import Unsavable
from paintbox.inference.saving.values import Reader, Writer
from paintbox.models.model import Model

register_kind("model", Model)


def write(path: PathLike, model: Model[Any], sampler: Sampler[Any], run: Run[Any]) -> None:
    """Save a run, finished or not."""
    writer = Writer()
    try:
        # The data go first: a fault in a label is then reported with its column.
        data = writer.named(model._to_save(sampler))
        content = {"model": writer.value(model), "data": data, "run": write_run(writer, run)}
    except Unsavable as error:
        raise DataError(
            f"This fit cannot be saved: it holds {error}. A file can hold numbers, "
            "text, times, and the library's own families, laws and priors. Convert or drop it, and fit again."
        ) from None
    write_archive(path, content, writer.arrays)


def read(path: PathLike) -> tuple[Model[Any], Sampler[Any], Run[Any]]:
    """What `write` was given, checked so that kernels can trust it."""
    with open_archive(path) as (manifest, archive):
        reader = Reader(archive)
        model, run = reader.value(manifest["model"]), read_run(reader, manifest["run"])
        require(isinstance(model, Model), "it has no model")
        sampler = model._from_saved(reader.named(manifest["data"]), run)
        require(run.trace_names == tuple(sampler.trace_names), "its traces are not those of its model")
    return model, sampler, run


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
    return model._result(sampler, run)
