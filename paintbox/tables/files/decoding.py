"""A text file, compressed or not, as UTF-8 bytes with one kind of line end."""

import bz2
import codecs
import gzip
import lzma
import zipfile
import zlib
from pathlib import Path

from paintbox.errors import DataError
from paintbox.tables import limits
from paintbox.tables.files.options import Note

_MARKED = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


def read_utf8(path: Path, encoding: str | None, notes: list[Note]) -> bytes:
    """The file's text. With no `encoding` and no byte-order mark it is UTF-8, or else Windows-1252."""
    _check_size(path)
    data = _unpack(path)
    encoding = encoding or next((name for mark, name in _MARKED.items() if data.startswith(mark)), None)
    try:
        if encoding or not data.isascii():
            data = data.decode(encoding or "utf-8").removeprefix("\ufeff").encode()
    except UnicodeError as error:
        start = getattr(error, "start", 0)
        line = data.count(b"\n", 0, start) + 1
        text = "\ufffd" if encoding else data.decode("cp1252", "replace")
        if "\ufffd" in text:
            raise DataError(
                f"Row {line} of {path} is not {encoding or 'UTF-8'} text. Give its encoding=."
            ) from error
        sample = text[max(0, start - 10) : start + 10]
        notes.append(
            Note(
                None,
                f"The file is not UTF-8, and was read as Windows-1252. If {sample!r} looks wrong, give encoding=.",
            )
        )
        data = text.encode()
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise DataError(
            f"Row {line} of {path} has a NUL byte, which text does not. Save the table as CSV, Parquet or "
            "xlsx. If it is UTF-16 text, give encoding='utf-16-le'."
        )
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removesuffix(b"\x1a")


def _unpack(path: Path) -> bytes:
    data = path.read_bytes()
    try:
        if data.startswith(b"\x1f\x8b"):
            return gzip.decompress(data)
        if data.startswith(b"BZh") and data[4:10] == b"1AY&SY":
            return bz2.decompress(data)
        if data.startswith(b"\xfd7zXZ"):
            return lzma.decompress(data)
        if data.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(path) as archive:
                names = [
                    name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name
                ]
                if len(names) == 1:
                    return archive.read(names[0])
        else:
            return data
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
    raise DataError(
        f"{path} is an archive of {len(names)} files. Unpack it, or save the table as CSV or xlsx."
    )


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
