"""Records that kernels read by field name, declared as annotated classes."""

from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats, Ints

_ELEMENTS: dict[Any, Any] = {
    Floats: np.float32,
    Ints: np.int32,
    NDArray[np.int8]: np.int8,
    NDArray[np.uint16]: np.uint16,
}


def record_type(declared: type) -> np.dtype[np.void]:
    """An array field is annotated with its shape."""
    fields: list[Any] = []
    for name, hint in get_type_hints(declared, include_extras=True).items():
        kind, *shape = get_args(hint) if get_origin(hint) is Annotated else (hint,)
        fields.append((name, _ELEMENTS[kind], tuple(shape)) if kind in _ELEMENTS else (name, kind))
    return np.dtype(fields, align=True)


def new_records(declared: type, count: int = 1) -> Any:
    return np.zeros(count, record_type(declared))
