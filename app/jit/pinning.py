"""Kernels that requests call, where finding the build would cost more than the work."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from app.jit.compiled import kernel, specialised


def pinned[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that keeps the build of its first call: every call must pass the very same types.

    Like a step, it counts no references, so it allocates nothing and returns only numbers.
    """
    compiled: Any = kernel(function)
    compiled.targetoptions["_nrt"] = False
    build: Callable[..., Any] | None = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal build
        if build is None:
            build = specialised(compiled, arguments)
        return build(*arguments)

    return cast(Function, call)
