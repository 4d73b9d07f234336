"""Where compiled kernels are kept, so that none goes stale.

Numba stamps a cached function with its own file alone, so a change to a callee in another file goes
unnoticed, even across an upgrade. Here the cache folder is named by a hash of the function's file and of
every kernel file that it imports, directly or not.
"""

import functools
import hashlib
import os
import re
import tempfile
from pathlib import Path

import platformdirs

_IMPORT = re.compile(r"^from paintbox\.samplers\.([\w.]+) import", re.MULTILINE)
_ROOT = Path(__file__).resolve().parent
_DIGITS = 16


@functools.cache
def cache_folder(path: Path) -> str | None:
    """Return a writable folder for this file's compiled code, or None where there is none."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("paintbox"))
    folder = root / f"{path.stem}-{_source_digest(path)}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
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
