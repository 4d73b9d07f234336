"""Where compiled kernels are kept, so that none goes stale and old ones do not pile up.

Numba stamps a cached function with its own file alone, so a change to a callee in another file goes
unnoticed, even across an upgrade. Here the cache folder is named by a hash of the function's file and of
every kernel file that it imports, directly or not.
"""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

import platformdirs

_IMPORT = re.compile(r"^from paintbox\.samplers\.([\w.]+) import", re.MULTILINE)
_ROOT = Path(__file__).resolve().parent
_DIGITS = 16
_IDLE_SECONDS = 30 * 24 * 3600


@functools.cache
def cache_folder(path: Path) -> str | None:
    """Return a writable folder for this file's compiled code, or None where there is none."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("paintbox"))
    folder = root / f"{path.stem}-{_source_digest(path)}"
    try:
        new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(folder)  # tells other versions that this one is in use
        if new:
            for other in root.glob(f"{path.stem}-{'[0-9a-f]' * _DIGITS}"):
                _remove_if_idle(other)
    return str(folder)


def _source_digest(path: Path) -> str:
    """Hash a file together with the kernel files that it depends on."""
    sources: dict[Path, str] = {}
    pending = [path]
    while pending:
        file = pending.pop()
        if file not in sources:
            sources[file] = file.read_text(encoding="utf-8")
            pending += [_ROOT / f"{name.replace('.', '/')}.py" for name in _IMPORT.findall(sources[file])]
    return hashlib.sha256("\0".join(sorted(sources.values())).encode()).hexdigest()[:_DIGITS]


def _remove_if_idle(folder: Path) -> None:
    """Remove another version's folder if it holds only Numba's files, and nothing has used it for a month.

    The first release does not mark its folders, so reading a file counts as use too.
    """
    files = [path for path in folder.rglob("*") if not path.is_dir()]
    used = max([folder.stat().st_mtime, *(max(file.stat().st_atime, file.stat().st_mtime) for file in files)])
    if time.time() - used > _IDLE_SECONDS and all(file.suffix in (".nbi", ".nbc") for file in files):
        shutil.rmtree(folder, ignore_errors=True)  # which never follows a link
