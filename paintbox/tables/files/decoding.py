"""A text file, compressed or not, as UTF-8 bytes with one kind of line end."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from paintbox.errors import DataError
from paintbox.tables import limits
from paintbox.tables.files.options import Note

_MARKED = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_SCANNED = 2**22  # bytes at once, in the search for an encoding


def read_utf8(path: Path, encoding: str | None, notes: list[Note]) -> bytes:
    """The file's text. With no `encoding` and no byte-order mark it is UTF-8, or else Windows-1252."""
    _check_size(path)
    data = b"".join(_unpack(path, -1))
    encoding = encoding or _marked(data)
    try:
        if encoding or not data.isascii():
            data = data.decode(encoding or "utf-8").removeprefix("\ufeff").encode()
    except UnicodeError as error:
        start = getattr(error, "start", 0)
        text = "\ufffd" if encoding else data.decode("cp1252", "replace")
        if "\ufffd" in text:
            raise _not_text(path, data.count(b"\n", 0, start), encoding) from error
        notes.append(_as_windows(data, start))
        data = text.encode()
    _check_no_nul(data, path, 0)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removesuffix(b"\x1a")


def find_encoding(path: Path, notes: list[Note]) -> str:
    """The one that `read_utf8` would choose, without holding the file."""
    if marked := _marked(next(_unpack(path, 4), b"")):
        return marked
    try:
        for _ in codecs.iterdecode(_unpack(path, _SCANNED), "utf-8"):
            pass
    except UnicodeDecodeError as error:
        notes.append(_as_windows(error.object, error.start))
        return "cp1252"
    return "utf-8"


def utf8_parts(path: Path, encoding: str, size: int) -> Iterator[bytes]:
    """The text of `read_utf8`, from `size` bytes of the file at a time."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    lines, begun = 0, False
    for part in chain(_unpack(path, size), [b""]):
        try:
            text = decoder.decode(part, final=not part)
        except UnicodeError as error:
            above = getattr(error, "object", b"").count(b"\n", 0, getattr(error, "start", 0))
            raise _not_text(path, lines + above, encoding) from error
        data = (text if begun else text.removeprefix("\ufeff")).encode()
        _check_no_nul(data, path, lines)
        lines, begun = lines + data.count(b"\n"), begun or bool(text)
        yield data


def _marked(data: bytes) -> str | None:
    return next((name for mark, name in _MARKED.items() if data.startswith(mark)), None)


def _not_text(path: Path, lines_above: int, encoding: str | None) -> DataError:
    return DataError(
        f"Row {lines_above + 1} of {path} is not {encoding or 'UTF-8'} text. Give its encoding=."
    )


def _as_windows(data: bytes, start: int) -> Note:
    sample = data[max(0, start - 10) : start + 10].decode("cp1252", "replace")
    return Note(
        None,
        f"The file is not UTF-8, and was read as Windows-1252. If {sample!r} looks wrong, give encoding=.",
    )


def _check_no_nul(data: bytes, path: Path, lines_above: int) -> None:
    if b"\0" in data:
        line = lines_above + data.count(b"\n", 0, data.index(b"\0")) + 1
        raise DataError(
            f"Row {line} of {path} has a NUL byte, which text does not. Save the table as CSV, Parquet or "
            "xlsx. If it is UTF-16 text, give encoding='utf-16-le'."
        )


def _unpack(path: Path, size: int) -> Iterator[bytes]:
    """The file's contents, `size` bytes at a time, or all at once for -1."""
    with path.open("rb") as packed:
        try:
            with closing(_opened(packed, path)) as file:
                yield from iter(partial(file.read, size), b"")
        except DataError:
            raise
        except (
            OSError,
            EOFError,
            ValueError,
            RuntimeError,
            zlib.error,
            lzma.LZMAError,
            zipfile.BadZipFile,
        ) as error:
            raise DataError(f"{path} cannot be unpacked ({error}). Copy or save it again.") from error


def _opened(file: IO[bytes], path: Path) -> IO[bytes] | io.BufferedIOBase:
    magic = file.read(10)
    file.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(file)
    if magic.startswith(b"BZh") and magic[4:] == b"1AY&SY":
        return bz2.open(file)
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.open(file)
    if not magic.startswith(b"PK\x03\x04"):
        return file
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise DataError(
            f"{path} is an archive of {len(names)} files. Unpack it, or save the table as CSV or xlsx."
        )
    return archive.open(names[0])


def _check_size(path: Path) -> None:
    """Refuse, before loading it, a file whose first megabyte shows it to be far over the limit."""
    size = path.stat().st_size
    if size > limits.MOST_CELLS:
        with path.open("rb") as file:
            top = file.read(2**20)
        lines = top.count(b"\n") + 1
        columns = max(top.count(delimiter) for delimiter in b",;\t|") // lines + 1
        rows = size * lines // len(top)
        if rows * columns > 1.5 * limits.MOST_CELLS:
            limits.check_size(rows, columns)
