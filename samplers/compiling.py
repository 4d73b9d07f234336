"""The decorators that compile kernels, with a cache that cannot go stale.

Numba stamps a cached function with its own file alone, so a change to a callee in another file goes
unnoticed, even across an upgrade. Here the cache folder is named by a hash of the function's file and of
every kernel file that it imports, directly or not.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from llvmlite import binding
from numba.core import datamodel, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.datamodel import models
from numba.core.typing.templates import infer_global

F = TypeVar("F", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from paintbox\.samplers\.([\w.]+) import", re.MULTILINE)
_ROOT = Path(__file__).resolve().parent
# Contraction fuses multiply-adds. The other fastmath flags would break NaN as missing and -inf as impossible.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    folder = _cache_folder(Path(inspect.getfile(function)).resolve())
    settings: Any = numba.config
    users_folder = settings.CACHE_DIR
    settings.CACHE_DIR = folder or users_folder
    try:
        dispatcher: Any = numba.njit(nogil=True, cache=folder is not None, **_OPTIONS)(function)
    finally:
        settings.CACHE_DIR = users_folder
    if hasattr(dispatcher, "compile"):  # it has not with NUMBA_DISABLE_JIT
        dispatcher.compile = _without_unrolling()(dispatcher.compile)
    return cast(F, dispatcher)


@contextlib.contextmanager
def _without_unrolling() -> Iterator[None]:
    """Keep LLVM from unrolling loops, which lengthens compilation and slows short loops.

    Numba has no option for it. Should it stop calling this function of llvmlite's, loops are just unrolled again.
    """
    with global_compiler_lock:
        usual = getattr(binding, "create_pipeline_tuning_options", None)

        def tuned(*args: Any, **kwargs: Any) -> Any:
            options = cast(Any, usual)(*args, **kwargs)
            options.loop_unrolling = False
            return options

        binding.create_pipeline_tuning_options = usual and tuned
        try:
            yield
        finally:
            binding.create_pipeline_tuning_options = usual


def helper(function: F) -> F:
    """Compile a function for other compiled code. Called from Python, it stays plain Python."""
    return _for_compiled_callers(function, _nrt=True)


def leaf(function: F) -> F:
    """Compile a helper that allocates nothing, without the reference counting that slows inner loops."""
    return _for_compiled_callers(function)


def inlined(function: F) -> F:
    """Compile a small leaf that is always inlined, so that the loop around it can be vectorised."""
    return _for_compiled_callers(function, forceinline=True)


def spliced(function: F) -> F:
    """Splice a small function into its callers: the one way for a leaf to be handed a view of an array."""
    return cast(F, numba.njit(inline="always")(function))


class _Callee(types.Dispatcher):
    """A compiled function that is not compiled again for each constant that it is called with."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        plain: Any = types.unliteral
        return cast(Any, super()).get_call_type(context, tuple(plain(arg) for arg in args), kws)


cast(Any, datamodel).register_default(_Callee)(models.OpaqueModel)
_dispatchers: list[Any] = []  # Numba's types hold them only weakly


def _for_compiled_callers(function: F, **options: Any) -> F:
    """Like `register_jitable`, which would compile the function anew for each set of flags among its callers."""
    defaults = {**_OPTIONS, "_nrt": False, "forceinline": False, "no_cpython_wrapper": True}
    _dispatchers.append(numba.njit(**{**defaults, **options})(function))
    cast(Any, infer_global)(function, cast(Any, _Callee)(_dispatchers[-1]))
    return function


def source_digest(path: Path, root: Path = _ROOT) -> str:
    """Hash a file together with the kernel files that it depends on."""
    sources: dict[Path, str] = {}
    pending = [path]
    while pending:
        file = pending.pop()
        if file not in sources:
            sources[file] = file.read_text(encoding="utf-8")
            pending += [root / f"{name.replace('.', '/')}.py" for name in _IMPORT.findall(sources[file])]
    return hashlib.sha256("\0".join(sorted(sources.values())).encode()).hexdigest()[:16]


@functools.cache
def _cache_folder(path: Path) -> str | None:
    """Return a writable folder for this file's compiled code, or None where there is none."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("paintbox")
    folder = Path(root) / f"{path.stem}-{source_digest(path)}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)
