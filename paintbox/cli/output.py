"""The files that commands write."""

import argparse
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paintbox.cli import console

if TYPE_CHECKING:
    import pandas as pd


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
    write_pieces([frame], path, index=index)


def write_pieces(frames: Iterable["pd.DataFrame"], path: Path | None, *, index: bool = True) -> None:
    from paintbox.storage import spreadsheets

    if path is None:
        for part in spreadsheets.csv_parts(frames, index=index):
            console.show_bytes(part)
    else:
        spreadsheets.write_csv(frames, path, index=index)
