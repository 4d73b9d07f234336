"""A saved fit that is kept up to date as the run goes on, and that belongs to that run alone."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from paintbox.errors import DataError, warn
from paintbox.inference.run import Run
from paintbox.inference.sampler import Sampler
from paintbox.storage import fits
from paintbox.storage.archive import PathLike, as_path, open_archive
from paintbox.storage.registry import field_names
from paintbox.storage.scalars import Unsavable
from paintbox.storage.values import Reader, Writer
from paintbox.tables import EncodedTable


def check_writable(path: PathLike) -> None:
    """Fail now, and not after the search."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"checkpoint must be a file's name, such as 'run.paintbox', not {path!r}.")
    target = os.path.realpath(as_path(path))
    if os.path.exists(target) and not os.path.isfile(target):
        raise OSError(f"The checkpoint {path} is a folder or a device. Give a file's name.")
    try:
        tempfile.TemporaryFile(dir=os.path.dirname(target)).close()
    except OSError as error:
        raise type(error)(
            f"The checkpoint {path} cannot be written: {error.strerror}. "
            "Give a file in a folder that exists and that you may write to."
        ) from None


def holds_model(path: object, model: type) -> bool:
    """Whether this is a checkpoint of exactly that class of model. If it is unfit, `Checkpoint` will say why."""
    if not (isinstance(path, str | os.PathLike) and as_path(path).is_file()):
        return False
    with suppress(DataError, OSError), open_archive(path) as (manifest, archive):
        return type(Reader(archive).value(manifest["model"])) is model
    return False


class Checkpoint:
    """The file for one model and table. `found` is the run that it already held, if any.

    `sampler` is then the file's own, since the release that wrote it may have guessed other families.
    """

    def __init__(self, path: PathLike, model: Any, sampler: Sampler[Any]) -> None:
        self._path, self._model, self.sampler = path, model, sampler
        self.notes: Mapping[str, Any] = {}
        self.found: Run[Any] | None = None
        data = sampler.parts()
        try:
            Writer().value([data, model])
        except Unsavable as error:
            raise DataError(
                f"This fit can have no checkpoint: it holds {error}. Convert or drop it, or leave out checkpoint=."
            ) from None
        if as_path(path).exists():
            try:
                saved_model, saved_sampler, self.found, self.notes = fits.read(path)
            except DataError as error:
                raise DataError(f"The checkpoint cannot be used, and was left as it is. {error}") from None
            self._refuse(list(_model_differences(model, saved_model)))
            if not isinstance(sampler, type(saved_sampler)):
                self._refuse(["it was made by another method"])
            given = {name: part for name, part in data.items() if name not in model.derived}
            self._refuse(list(islice(_data_differences(given, saved_sampler.parts()), 1)))
            try:
                self.sampler = model._adopt(saved_model, saved_sampler, self.found)
            except DataError as error:
                self._refuse([str(error)])

    def check_options(self, rngs: Sequence[np.random.Generator] | None, **options: int | None) -> None:
        """Refuse a run that was begun otherwise. Generators and options that are None agree with any."""
        if self.found is None:
            return
        plan, members = self.found.plan, self.found.members
        draws = None if plan.until_converged else plan.draws
        saved = {"chains": len(members), "warmup": plan.warmup, "draws": draws, "keep": plan.keep}
        differences = [
            f"it has {name}={saved[name]}, not {value}"
            for name, value in options.items()
            if value not in (None, saved[name])
        ]
        if any(_stream(rng) != _stream(chain.rng) for rng, chain in zip(rngs or (), members, strict=False)):
            differences.append("it has another seed")
        self._refuse(differences)

    def check_precedes(self, sampler: Sampler[Any], run: Run[Any]) -> None:
        """Refuse unless the file holds this run, or an earlier stage of it."""
        if _tables_families(sampler) != _tables_families(self.sampler):
            self._refuse(["its table has columns of other families"])
        self.check_options([chain.rng for chain in run.members], chains=len(run.members))
        if self.found is not None and self.found.draws > run.draws:
            self._refuse([f"it has {self.found.draws} draws a chain, and this fit only {run.draws}"])

    def write(self, run: Run[Any]) -> None:
        """A full disk is no reason to lose the run, so a failure only warns."""
        try:
            fits.write(self._path, self._model, self.sampler, run, self.notes)
        except OSError as error:
            message = f"The checkpoint was not brought up to date ({error}). Keep the result with fit.save."
            warn(message, RuntimeWarning)

    def _refuse(self, differences: list[str]) -> None:
        if differences:
            raise DataError(
                f"The checkpoint {self._path} is of another fit: {'; '.join(differences)}. It was left as it "
                "is. Give another path, delete it, or load it and resume that fit."
            )


def _stream(rng: np.random.Generator) -> object:
    """A PCG generator's increment is set by its seed, and no draw changes it."""
    return rng.bit_generator.state["state"].get("inc")


def _model_differences(model: Any, saved: Any) -> Iterator[str]:
    if type(model) is not type(saved):
        yield f"its model is {type(saved).__name__}, not {type(model).__name__}"
        return
    for name in field_names(type(model)):
        ours, theirs = getattr(model, name), getattr(saved, name)
        if not _same(ours, theirs):
            yield f"its model has {name}={theirs!r}, not {ours!r}"


def _data_differences(data: Mapping[str, Any], saved: Mapping[str, Any]) -> Iterator[str]:
    """Only the first is worth telling: the rest may follow from it."""
    for name, ours in data.items():
        theirs: Any = saved.get(name)
        if isinstance(ours, EncodedTable):
            if difference := _table_difference(ours, theirs):
                yield f"its table {difference}"
        elif not _same(ours, theirs):
            yield (
                f"it has {name}={theirs!r}, not {ours!r}"
                if isinstance(ours, str)
                else f"it differs in its {name}"
            )


def _table_difference(table: EncodedTable, saved: EncodedTable) -> str | None:
    ours, theirs = table.frame, saved.frame
    if ours.shape != theirs.shape:
        return "has {} rows x {} columns, not {} x {}".format(*theirs.shape, *ours.shape)
    if not ours.index.equals(theirs.index):
        return "has other row labels"
    for (name, column), (saved_name, saved_column) in zip(ours.items(), theirs.items(), strict=True):
        if repr(name) != repr(saved_name):
            return f"has a column {saved_name!r} in place of {name!r}"
        if not (column.equals(saved_column) or column.astype(object).equals(saved_column.astype(object))):
            return f"differs in column {name!r}"
    # Where the user has changed a column's type, another guess is theirs and not the release's.
    if list(ours.dtypes) != list(theirs.dtypes) and _families(table) != _families(saved):
        return "has columns of other families"
    return None


def _tables_families(sampler: Sampler[Any]) -> list[object]:
    return [_families(part) for part in sampler.parts().values() if isinstance(part, EncodedTable)]


def _families(table: EncodedTable) -> tuple[list[str], tuple[int, ...]]:
    return [one.family.name for one in table.encodings], table.cells.shape


def _same(ours: Any, theirs: Any) -> bool:
    """Whether a file would hold the same for both."""
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        return ours.keys() == theirs.keys() and all(_same(ours[key], theirs[key]) for key in ours)
    first, second = Writer(), Writer()
    return first.value(ours) == second.value(theirs) and all(
        np.array_equal(array, second.arrays[name], equal_nan=True) for name, array in first.arrays.items()
    )
