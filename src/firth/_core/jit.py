"""The two decorators that compile Python with Numba.

Kernels never allocate: the caller passes every array. That lets them run without Numba's
reference counting, which makes them quicker to compile, to load and to call.
"""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., object])

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_CORE = {str(Path(__file__).with_name(name)) for name in ("jit.py", "intrinsics.py", "simd.py")}


def kernel(func: F) -> F:
    """Compile `func` on its first call, release the GIL in it, and keep the code on disk."""
    compiled = numba.njit(**_OPTIONS)(func)
    with contextlib.suppress(RuntimeError):  # raised when no cache folder is writable
        compiled._cache = _Cache(func)
    return cast(F, compiled)


def inline(func: F) -> F:
    """Mark a helper that only kernels call. It is compiled into each of them."""
    return cast(F, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(func))


def entry(compiled: Any, *example: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments of exactly these types, which are not checked."""
    return cast(Callable[..., Any], compiled.compile(tuple(map(numba.typeof, example))))


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, made to notice edits to helpers in other files, and to load sooner."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        files = sorted(_CORE | _source_files(self._py_func, set()))
        return super()._index_key(sig, codegen), tuple(map(_digest, files))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import its whole compiler (0.2 s), which finished code does not need.
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # whatever is wrong with a cached file, compiling again cures it
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk must not stop the job itself
            super().save_overload(sig, data)


def _source_files(func: Any, found: set[str]) -> set[str]:
    """The file of `func` and those of all the compiled functions within its reach."""
    if func.__code__.co_filename not in found:
        found.add(func.__code__.co_filename)
        for value in list(func.__globals__.values()):
            if isinstance(value, numba.core.dispatcher.Dispatcher):
                _source_files(value.py_func, found)
    return found


@functools.cache
def _digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()[:8]
