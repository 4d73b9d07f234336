"""The container: a zip of one JSON manifest and the NumPy arrays that it names."""

import contextlib
import json
import math
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from paintbox.errors import DataError

Array: TypeAlias = NDArray[Any]
PathLike: TypeAlias = str | os.PathLike[str]

FORMAT, VERSION = "paintbox fit", 1
MANIFEST = "manifest.json"
LARGEST_COMPRESSED = 2**20  # bytes; compressing long arrays would take most of a save's time

# What zipfile, json, NumPy, pandas and the library's own constructors raise when given nonsense.
_SIGNS_OF_DAMAGE = (
    ArithmeticError, AttributeError, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError,
    zipfile.BadZipFile, zlib.error,
)  # fmt: skip


class Newer(Exception):
    """The file holds something, named by the message, that this release does not know."""


class Unregistered(Exception):
    """The file holds a class from outside the library. The arguments are its module and its name."""


class _Foreign(Exception):
    """The file is of some other format."""


def require(condition: object, fault: str) -> None:
    """Stop loading unless the condition holds."""
    if not condition:
        raise ValueError(fault)


def write_archive(path: PathLike, content: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Write the file whole, or leave what was there."""
    header = {"format": FORMAT, "version": VERSION, "written_by": version("factorial-paintbox")}
    manifest = json.dumps({**header, **content}, allow_nan=False, separators=(",", ":"))
    with (
        replacing(as_path(path)) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(MANIFEST, "w") as member:
            member.write(manifest.encode("ascii"))
        for name, array in arrays.items():
            long = array.nbytes > LARGEST_COMPRESSED
            archive.compression = zipfile.ZIP_STORED if long else zipfile.ZIP_DEFLATED
            with archive.open(name, "w", force_zip64=long) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


@contextlib.contextmanager
def open_archive(path: PathLike) -> Iterator[tuple[dict[str, Any], zipfile.ZipFile]]:
    """The manifest and the zip. Whatever goes wrong in the block is reported as a fault of the file."""
    with as_path(path).open("rb") as file:
        # The manifest comes first, so its name marks even a file that was cut short.
        start = file.read(30 + len(MANIFEST))
        ours = start.startswith(b"PK") and start.endswith(MANIFEST.encode())
        try:
            if not ours and not zipfile.is_zipfile(file):
                raise _Foreign
            with zipfile.ZipFile(file) as archive:
                if not ours and MANIFEST not in archive.namelist():
                    raise _Foreign
                manifest = json.loads(archive.read(MANIFEST))
                if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
                    raise _Foreign
                if manifest["version"] > VERSION:
                    raise Newer(f"format version {manifest['version']}")
                require(manifest["version"] in range(1, VERSION + 1), "its format version never existed")
                yield manifest, archive
        except _Foreign:
            raise DataError(
                f"{path} is {'not' if start else 'empty, and not'} a saved fit. Give a file that fit.save or "
                "`paintbox fit` wrote."
            ) from None
        except Unregistered as absent:
            module, name = absent.args
            remedy = "Run the code that defines it" if module == "__main__" else f"Run `import {module}`"
            raise DataError(
                f"{path} holds a {name}, which is not part of paintbox. {remedy}, and then load the file."
            ) from None
        except Newer as unknown:
            raise DataError(
                f"{path} was saved by paintbox {manifest.get('written_by')}, and has {unknown}, which this "
                f"release ({version('factorial-paintbox')}) does not know. Upgrade factorial-paintbox."
            ) from None
        except ImportError as error:
            raise DataError(f"{path} needs a package that is missing ({error}). Install it.") from error
        except _SIGNS_OF_DAMAGE as error:
            fault = f"it lacks {error}" if type(error) is KeyError else str(error).rstrip(".")
            if "not a zip file" in fault:
                fault = "its end is missing"
            raise DataError(
                f"{path} is damaged or cut short: {fault or 'it ends early'}. Copy it again, or fit afresh."
            ) from error


def read_array(archive: zipfile.ZipFile, name: str) -> Array:
    """A member as kernels take arrays: writable, contiguous and in this machine's byte order."""
    with archive.open(name) as member:
        require(npy.read_magic(member) == (1, 0), f"{name} is not an array of version 1.0")
        try:
            shape, _, dtype = npy.read_array_header_1_0(member)
        except Exception as error:  # NumPy lets the errors of Python's own parser through
            raise ValueError(f"{name} has no readable header") from error
        require(dtype.kind in "biufcmM", f"{name} holds something other than numbers")
        # Reading to the very end is also what makes zipfile compare the checksum.
        size = archive.getinfo(name).file_size - member.tell()
        require(math.prod(shape) * dtype.itemsize == size, f"{name} is not as long as its header says")
        member.seek(0)
        array = npy.read_array(member, allow_pickle=False)
    return np.asarray(array, dtype=dtype.newbyteorder("="), order="C")


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file's name, such as 'run.paintbox', not {type(path).__name__}.")
    return Path(path).expanduser()


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` once it is safely on the disk."""
    target = Path(os.path.realpath(path))  # a link stays a link
    if target.exists() and not target.is_file():
        raise OSError(f"{path} is a folder or a device. Give a file's name.")
    partial = target.with_name(f".paintbox-{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
    with contextlib.suppress(OSError):  # not every system can flush a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
