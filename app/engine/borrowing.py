"""Two ways to make a model and a graph cheap to hand around in compiled code."""

from typing import Any, TypeVar, cast

from numba import types
from numba.extending import lower_builtin, type_callable

from app.compiled import Function, inner

Record = TypeVar("Record")


def spliced(function: Function) -> Function:
    """Like `inner`, but never compiled by itself, which would build all that it calls once more."""
    compiled: Any = inner(function)
    compiled.targetoptions["inline"] = "always"
    return cast(Function, compiled)


def borrowed(record: Record) -> Record:
    """The same record, uncounted: neither it nor a view of it may outlive the caller's copy.

    numba counts references to each array of a record, atomically, in every function that is handed
    the record. That would be ten times the cost of a prediction.
    """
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
