"""Read a record in compiled code without counting references to its arrays.

numba counts each array of a record, atomically, in every function that is handed the record. For
a model and a graph that is several times the cost of a prediction.
"""

from typing import Any, TypeVar

from numba import types
from numba.extending import lower_builtin, type_callable

Record = TypeVar("Record")


def borrowed(record: Record) -> Record:
    """The same record. Neither it nor a view of its arrays may outlive the caller's copy."""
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
