"""The one way that a loop is compiled."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets a loop vectorise, but not the promise that NaN and infinity never occur.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp", "afn"}
COMPILE_WAIT_SECONDS = 90
_module_digests: dict[str, str] = {}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call to serial code that releases the GIL, and cache it on disk."""
    return _compile(function, inline=False)


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """A small kernel that only other kernels call: it is merged into each caller."""
    return _compile(function, inline=True)


def specialised[Function: Callable[..., Any]](
    compiled: Function, arguments: Sequence[object]
) -> Function:
    """The kernel's build for these arguments' types. It does not check those of later calls."""
    dispatcher: Any = compiled
    return cast(Function, dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments))))


class _Cache(FunctionCache):  # type: ignore[misc]
    """Lets one process compile a kernel while the others that need it wait for the result."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        path = Path(self.cache_path, f"{function.__module__}.{function.__name__}.lock")
        self._compiling = FileLock(path, timeout=COMPILE_WAIT_SECONDS)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own version first loads the whole compiler, which is a quarter of start-up.
        rtsys.initialize(context)
        if (found := self._load_overload(signature, context)) is None:
            with suppress(OSError):  # the lock only saves time
                self._compiling.acquire()
            if (found := self._load_overload(signature, context)) is not None:
                self._compiling.release()
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk must not stop what has been compiled from running
            super().save_overload(signature, compiled)
        self._compiling.release()


def _compile[Function: Callable[..., Any]](function: Function, *, inline: bool) -> Function:
    # numba names cache files by qualname and misses edits to callees in other files.
    function.__qualname__ += f"_{_source_digest(function)}"
    compiled = numba.njit(
        nogil=True,
        fastmath=_FAST_MATH,
        error_model="numpy",
        forceinline=inline,
        no_cpython_wrapper=inline,
        no_cfunc_wrapper=True,
    )(function)
    if not inline:
        with suppress(RuntimeError):  # nowhere is writable, so compile in every process
            compiled._cache = _Cache(function)
    return cast(Function, compiled)


def _source_digest(function: Callable[..., Any]) -> str:
    """Digest the function's module, and the modules of the kernels and records it imports."""
    if function.__module__ not in _module_digests:
        digest = hashlib.sha256(Path(inspect.getfile(function)).read_bytes())
        for value in function.__globals__.values():
            if isinstance(value, numba.core.dispatcher.Dispatcher):
                digest.update(value.py_func.__qualname__.encode())
            elif isinstance(value, type) and issubclass(value, tuple):
                digest.update(repr(getattr(value, "_fields", ())).encode())
            elif isinstance(value, int | float):
                digest.update(repr(value).encode())
        _module_digests[function.__module__] = digest.hexdigest()[:10]
    return _module_digests[function.__module__]
