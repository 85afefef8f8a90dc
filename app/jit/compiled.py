"""The one way that a loop is compiled."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.compiler import Compiler

from app.jit.cache import KernelCache, build_key
from app.jit.linking import InnerCompiler

# Everything that lets a loop vectorise, but not the promise that NaN and infinity never occur.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp", "afn"}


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


def _compile[Function: Callable[..., Any]](function: Function, *, inline: bool) -> Function:
    # numba names cache files by qualname.
    function.__qualname__ += f"_{build_key(Path(inspect.getfile(function)))}"
    compiled = numba.njit(
        nogil=True,
        fastmath=_FAST_MATH,
        error_model="numpy",
        forceinline=inline,
        no_cpython_wrapper=inline,
        no_cfunc_wrapper=True,
        _nrt=True,  # or else it would take after its first caller; see `borrowing.py`
        pipeline_class=InnerCompiler if inline else Compiler,
    )(function)
    if not inline:
        with suppress(RuntimeError):  # nowhere is writable, so compile in every process
            compiled._cache = KernelCache(function)
    return cast(Function, compiled)
