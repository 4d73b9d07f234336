"""A text file, compressed or not, as UTF-8 bytes with one kind of line end."""

import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from paintbox.errors import DataError
from paintbox.tables import limits
from paintbox.tables.files.options import Note

_DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_NO_TEXT = "unpack it, or save the table as CSV, Parquet or xlsx."


def read_utf8(path: Path, encoding: str | None, notes: list[Note]) -> bytes:
    """The file's text, which ends with a line end."""
    limits.check_text_file(path)
    with unpacked(path) as file:  # what is beyond the file's own size is counted before it is held
        size = len(data := file.read(path.stat().st_size))
        for part in iter(partial(file.read, 2**22), b""):
            limits.check_unpacked(path, size := size + len(part))
    if size > len(data):
        with unpacked(path) as file:
            data = file.read(size)
    if not encoding and data.isascii() and b"\0" not in data and b"\r" not in data and data.endswith(b"\n"):
        return data  # which saves three copies
    return b"".join(utf8_parts(io.BytesIO(data), path, encoding or encoding_of(data, notes), -1))


def encoding_of(data: bytes, notes: list[Note]) -> str:
    """That of its byte-order mark, or else the first of UTF-8 and Windows-1252 that fits."""
    from bs4.dammit import UnicodeDammit

    name = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).original_encoding or ""
    if name == "windows-1252":
        sample = next(line for line in data.splitlines() if not line.isascii()).decode(name)[:60]
        advice = f"If {sample!r} looks wrong, give encoding=."
        notes.append(Note(None, f"The file is not UTF-8, and was read as Windows-1252. {advice}"))
    # Any other guess is a wild one, and reading as UTF-8 will name the row.
    return name if name.startswith(("utf", "windows-1252")) else "utf-8"


def utf8_parts(file: IO[bytes], path: Path, encoding: str, size: int) -> Iterator[bytes]:
    """About `size` characters of whole lines at a time, or all of them for -1."""
    above = 0
    try:
        with io.TextIOWrapper(file, encoding) as text:
            while part := text.read(size) + text.readline(2**28):
                data = (part if above else part.removeprefix("\ufeff")).removesuffix("\x1a").encode()
                if b"\0" in data:
                    line = above + data.count(b"\n", 0, data.index(b"\0")) + 1
                    raise DataError(
                        f"Row {line} of {path} has a NUL byte, which text does not. If it is UTF-16, give "
                        f"encoding='utf-16-le'. Otherwise {_NO_TEXT}"
                    )
                yield data if data.endswith(b"\n") else data + b"\n"
                above += data.count(b"\n") if size > 0 else 1
    except UnicodeError as error:
        line = above + getattr(error, "object", b"").count(b"\n", 0, getattr(error, "start", 0)) + 1
        place = f"Row {line}{' or a later one' * (size > 0)} of {path}"
        raise DataError(
            f"{place} is not {encoding.upper()} text. Give its encoding=. If it is no text, {_NO_TEXT}"
        ) from error


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    from xopen import xopen

    # It is opened by number, since a name's ending would outweigh the contents.
    with open(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb") as file:
        try:
            zipped = file.peek(4).startswith(b"PK\x03\x04")
            with _only_member(file, path) if zipped else xopen(file, "rb", threads=0) as inner:
                yield inner
        except DataError:
            raise
        except _DAMAGED as error:
            raise DataError(f"{path} cannot be unpacked ({error}). Copy or save it again.") from error


def _only_member(file: IO[bytes], path: Path) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise DataError(f"{path} is an archive of {len(names)} files. Unpack it, or save the table as CSV.")
    return archive.open(names[0])
