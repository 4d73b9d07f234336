"""The decorators that compile kernels.

They save time with a few of Numba's internals. Should a release of Numba lack any, they do without them all.
"""

import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import extending

from paintbox.samplers.caching import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

# Contraction fuses multiply-adds. The other fastmath flags would break NaN as missing and -inf as impossible.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
_INTERNAL_OPTIONS = {
    "_nrt": False,
    "forceinline": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_LIBRARY_STEPS = ("_optimize_final_module", "_finalize_final_module", "_finalize_dynamic_globals")

try:
    from numba.core import types
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler
    from numba.core.cpu import CPUTargetOptions
    from numba.core.typing.templates import infer_global

    class _Callee(types.Dispatcher):
        """A compiled function that is not compiled again for each constant that it is called with."""

        def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
            return cast(Any, super()).get_call_type(context, tuple(map(_unliteral, args)), kws)

    class _LinkOnlyLibrary(JITCodeLibrary):
        """A callee's code, which is optimised and turned into machine code only as a part of its kernel.

        Numba would do both for every callee, together with all that it calls: a first fit 60% longer.
        """

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            cast(Any, self)._finalize_dynamic_globals()
            self._finalized = True

    class _CalleeCompiler(Compiler):
        def compile_extra(self, func: Any) -> Any:
            state, library = self.state, cast(Any, _LinkOnlyLibrary)
            state.library = library(state.targetctx.codegen(), func.__qualname__)
            state.flags.no_compile = True
            # Numba files a function under its entry point, so it needs a distinct builtin, never called.
            result = cast(Any, super()).compile_extra(func)._replace(entry_point=[].clear)
            result.library.finalize()
            result.target_context.insert_user_function(result.entry_point, result.fndesc, [result.library])
            return result

    _unliteral: Any = types.unliteral
    cast(Any, extending).register_model(_Callee)(cast(Any, extending).models.OpaqueModel)
    HAS_INTERNALS = all(hasattr(CPUTargetOptions, option) for option in _INTERNAL_OPTIONS) and all(
        hasattr(JITCodeLibrary, step) for step in _LIBRARY_STEPS
    )
except (ImportError, AttributeError):
    HAS_INTERNALS = False

_dispatchers: list[Any] = []  # Numba's types hold them only weakly


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    options = {"nogil": True, **_OPTIONS, **({"no_cfunc_wrapper": True} if HAS_INTERNALS else {})}
    return cast(F, _cached(function, options) or numba.njit(**options)(function))


def helper(function: F) -> F:
    """Compile a function for other compiled code. Called from Python, it stays plain Python."""
    return _for_compiled_callers(function, _nrt=True)


def leaf(function: F) -> F:
    """Compile a helper that allocates nothing, without the reference counting that slows inner loops."""
    return _for_compiled_callers(function)


def inlined(function: F) -> F:
    """Compile a small leaf that is always inlined, so that the loop around it can be vectorised."""
    return _for_compiled_callers(function, forceinline=True)


def summing(function: F) -> F:
    """Compile a leaf whose sums may be reordered, so that they can be vectorised."""
    return _for_compiled_callers(function, fastmath={"contract", "reassoc"})


def spliced(function: F) -> F:
    """Splice a small function into its callers: the one way for a leaf to be handed a view of an array."""
    return cast(F, numba.njit(inline="always")(function))


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """A dispatcher that caches in the file's own folder, or None: anywhere else it could go stale."""
    folder = cache_folder(Path(inspect.getfile(function)).resolve())
    if folder is None:
        return None
    settings: Any = numba.config
    users_folder, settings.CACHE_DIR = getattr(settings, "CACHE_DIR", ""), folder
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    finally:
        settings.CACHE_DIR = users_folder
    _forgive_cache(getattr(dispatcher, "_cache", None))
    chosen = getattr(getattr(dispatcher, "stats", None), "cache_path", folder)
    return dispatcher if Path(folder).name in Path(chosen).parts else None


def _forgive_cache(cache: Any) -> None:
    """Numba lets a damaged file, or a full disk, stop the program. Either should only cost compiling again."""
    if not all(hasattr(cache, name) for name in ("load_overload", "save_overload", "flush")):
        return
    load, save = cache.load_overload, cache.save_overload

    def load_or_forget(*arguments: Any) -> Any:
        with suppress(Exception):  # half a pickle can raise anything
            return load(*arguments)
        with suppress(OSError):
            cache.flush()
        return None

    def save_if_able(*arguments: Any) -> None:
        with suppress(Exception):
            save(*arguments)

    cache.load_overload, cache.save_overload = load_or_forget, save_if_able


def _for_compiled_callers(function: F, **options: Any) -> F:
    """Like `register_jitable`, which compiles the function anew for each set of flags among its callers."""
    if not HAS_INTERNALS:
        return cast(F, cast(Any, extending).register_jitable(**_OPTIONS)(function))
    options = {**_OPTIONS, **_INTERNAL_OPTIONS, **options}
    _dispatchers.append(numba.njit(pipeline_class=_CalleeCompiler, **options)(function))
    cast(Any, infer_global)(function, cast(Any, _Callee)(_dispatchers[-1]))
    return function
