"""Compiled steps that only borrow their arrays.

Counting references to the arrays of a graph costs some twenty times as much as reading a row's
length, and doubles the time to compile. A borrowing step does not count. In return it allocates
nothing, calls only other borrowing steps, and gives a kernel nothing back but numbers.
"""

from typing import Any

import numba

from app.compiled import Function, inner
from app.engine.graph import row


def step(function: Function) -> Function:
    compiled: Any = inner(function)
    compiled.targetoptions.update(_nrt=False, forceinline=False)
    return compiled  # type: ignore[no-any-return]


def small_step(function: Function) -> Function:
    """A step that is merged into each caller."""
    compiled: Any = step(function)
    compiled.targetoptions.update(forceinline=True)
    return compiled  # type: ignore[no-any-return]


def _borrowing_twin(compiled: Function) -> Function:
    original: Any = compiled
    return numba.jit(**original.targetoptions, _nrt=False)(original.py_func)  # type: ignore[no-any-return]


borrow_row = _borrowing_twin(row)
