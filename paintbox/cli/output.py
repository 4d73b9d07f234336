"""The files that commands write."""

import argparse
import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paintbox.cli import console

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+\.?\d*")


def add_file_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE", help="the CSV file (default: standard output)")


def check_file(path: Path | None, *, sources: Sequence[Path | None] = ()) -> None:
    """As `check_folder`, for one file or for standard output."""
    if path is not None:
        check_folder(path.parent, [path.name], sources=sources)


def check_folder(folder: Path, names: Iterable[str], *, sources: Sequence[Path | None] = ()) -> None:
    """Raise now, and not after a long fit, unless `names` can be written in `folder`. Nothing is created."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise NotADirectoryError(f"{nearest} is not a folder. Choose another --out.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OSError(f"Cannot write in {nearest} ({error.strerror}). Choose another --out.") from error
    for path in (folder / name for name in names):
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder, so cannot be written. Choose another --out.")
        if path.exists() and not path.is_file():
            raise OSError(f"{path} is not an ordinary file. Choose another --out.")
        for source in sources:
            if source and path.exists() and source.exists() and path.samefile(source):
                raise FileExistsError(
                    f"The results would overwrite the input {source}. Choose another --out."
                )


def write_csv(frame: "pd.DataFrame", path: Path | None, *, index: bool = True) -> None:
    """Write a frame whole or not at all, with no text that a spreadsheet would run. With no path, print it."""
    import pandas as pd

    from paintbox.storage.archive import replacing

    # An empty heading is what marks a first column as the rows' labels.
    names = ["" if name is None else name for name in frame.index.names]
    flat = frame.set_axis(frame.columns.to_flat_index(), axis=1).rename_axis(names)
    flat = flat.reset_index(drop=not index, allow_duplicates=True)
    for position, dtype in enumerate(flat.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            flat.isetitem(position, flat.iloc[:, position].map(as_text).to_numpy())
    flat.columns = flat.columns.map(as_text)
    if path is None:
        console.show_bytes(flat.to_csv(index=False).encode("utf-8"))
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        flat.to_csv(file, index=False, encoding="utf-8")


def as_text(value: object) -> object:
    """Put an apostrophe, the spreadsheets' mark for text, before what would be read as a formula.

    >>> [as_text(value) for value in ("=1+1", "-3", "age")]
    ["'=1+1", '-3', 'age']
    """
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
