"""Compiled steps that only borrow their arrays.

Counting references costs some twenty times as much as reading the length of a row, and much of
the time to compile. A step does not count. In return it allocates nothing, calls only other
steps, and gives a kernel nothing back but numbers.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np

from app.compiled import Function, inner
from app.engine.graph import row

# numba compiles a callee anew for each width of integer, and for each literal.
whole = cast(Callable[[Any], int], np.int64)
flag = cast(Callable[[bool], bool], np.bool_)


def step(function: Function) -> Function:
    return _uncounted(function, inline=False)


def small_step(function: Function) -> Function:
    """A step that is merged into each caller."""
    return _uncounted(function, inline=True)


def _uncounted(function: Function, *, inline: bool) -> Function:
    compiled: Any = inner(function)
    compiled.targetoptions.update(_nrt=False, forceinline=inline)
    return cast(Function, compiled)


def _as_step(compiled: Function) -> Function:
    """A second build of an inner function, since one that counts must not be called by a step."""
    original: Any = compiled
    return cast(Function, numba.jit(**original.targetoptions, _nrt=False)(original.py_func))


borrow_row = _as_step(row)
