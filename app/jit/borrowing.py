"""Making a model and a graph cheap to hand around in compiled code.

numba counts references to each array of a record, atomically, in every function that is handed the
record. That would be ten times the cost of a prediction, and much of the time to compile.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from app.jit.compiled import inner

# numba compiles a callee anew for each width of integer, and for each literal.
whole = cast(Callable[[Any], int], np.int64)


def spliced[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inner`, but never compiled by itself, which would build all that it calls once more."""
    compiled: Any = inner(function)
    compiled.targetoptions["inline"] = "always"
    return cast(Function, compiled)


def borrowed[Record](record: Record) -> Record:
    """The same record, uncounted: neither it nor a view of it may outlive the caller's copy."""
    return record


def _disown(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = array.meminfo.type(None)
        return array._getvalue()
    if isinstance(kind, types.BaseTuple):
        for place, member in enumerate(kind):
            part = _disown(context, builder, member, builder.extract_value(value, place))
            value = builder.insert_value(value, part, place)
    return value


type_callable(borrowed)(lambda context: lambda record: record)
lower_builtin(borrowed, types.Any)(
    lambda context, builder, signature, values: _disown(context, builder, *signature.args, *values)
)


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """An inner function that counts no references.

    In return it allocates nothing, and gives a kernel that does count them back only numbers.
    """
    return _uncounted(function, inline=False)


def small_step[Function: Callable[..., Any]](function: Function) -> Function:
    """A step that is merged into each caller."""
    return _uncounted(function, inline=True)


def _uncounted[Function: Callable[..., Any]](function: Function, *, inline: bool) -> Function:
    compiled: Any = inner(function)
    compiled.targetoptions.update(_nrt=False, forceinline=inline)
    return cast(Function, compiled)
