"""A whole fit in a file: its model, its sampler's parts and its run."""

from collections.abc import Mapping
from typing import Any

from paintbox.errors import DataError
from paintbox.inference.run import Run
from paintbox.inference.sampler import Sampler
from paintbox.storage.archive import PathLike, open_archive, require, write_archive
from paintbox.storage.laws import sizes_needed
from paintbox.storage.registry import is_of_kind
from paintbox.storage.runs import read_run, write_run
from paintbox.storage.scalars import Unsavable
from paintbox.storage.values import Reader, Writer


def write(
    path: PathLike, model: Any, sampler: Sampler[Any], run: Run[Any], notes: Mapping[str, Any] | None = None
) -> None:
    """Save a run, finished or not."""
    writer = Writer(sizes_needed(model, sampler))
    try:
        # The data go first: a fault in a label is then reported with its column.
        data = writer.named(sampler.parts())
        content = {"model": writer.value(model), "data": data, "run": write_run(writer, run)}
        content |= {"notes": writer.named(notes)} if notes else {}
    except Unsavable as error:
        raise DataError(
            f"This fit cannot be saved: it holds {error}. A file can hold numbers, "
            "text, times, and the library's own families, laws and priors. Convert or drop it, and fit again; "
            "or, for a model or a family of your own, use paintbox.extend.register."
        ) from None
    write_archive(path, content, writer.arrays)


def read(path: PathLike) -> tuple[Any, Sampler[Any], Run[Any], Mapping[str, Any]]:
    """What `write` was given, checked so that kernels can trust it."""
    with open_archive(path) as (manifest, archive):
        reader = Reader(archive)
        model, run = reader.value(manifest["model"]), read_run(reader, manifest["run"])
        require(is_of_kind(model, "model"), "it has no model")
        sampler = model.restore(reader.named(manifest["data"]), run.members)
        require(run.trace_names == tuple(sampler.trace_names), "its traces are not those of its model")
        notes = reader.named(manifest.get("notes", {}))
    return model, sampler, run, notes
