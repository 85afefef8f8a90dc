"""Eight floats in one register, for kernels.

The compiler will not keep a tile of sums in registers by itself, and that is most of the speed of
a row solve. Each function's body says what it does; inside a kernel it becomes one LLVM vector
operation, which any processor can run. Offsets count floats in a C-ordered array.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from app.arrays import Floats

LANES = 8
LOOK_AHEAD = 24  # entries

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]  # numba is untyped
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def padded(size: int) -> int:
    return -(-size // LANES) * LANES


def aligned_zeros(row_count: int, width: int) -> Floats:
    """Starts on a cache line, so that no load straddles two, nor any row that fits in one."""
    spare = np.zeros(row_count * width + 2 * LANES, np.float32)
    first = -spare.ctypes.data // spare.itemsize % (2 * LANES)
    return spare[first : first + row_count * width].reshape(row_count, width)


def _compiles_to[Function: Callable[..., Any]](
    result: Any, emit: Callable[..., Any], touches: int = 0
) -> Callable[[Function], Function]:
    """`emit` takes the builder and the arguments: arrays as pointers, numbers as they come.

    `touches` is how many floats of the first argument it reads or writes, from the second on.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if touches and context.enable_boundscheck:
            size = context.make_array(signature.args[0])(context, builder, arguments[0]).nitems
            first = context.cast(builder, arguments[1], signature.args[1], types.intp)
            for index in (first, builder.add(first, first.type(touches - 1))):
                cgutils.do_boundscheck(context, builder, index, size)
        values = []
        for kind, value in zip(signature.args, arguments, strict=True):
            if isinstance(kind, types.Array):
                value = context.make_array(kind)(context, builder, value).data
            elif isinstance(kind, types.Float):
                value = context.cast(builder, value, kind, types.float32)
            values.append(value)
        emitted = emit(builder, *values)
        return context.get_dummy_value() if result is types.none else emitted

    def register(function: Function) -> Function:
        type_callable(function)(lambda context: functools.wraps(function)(lambda *kinds: result))
        lower_builtin(function, types.VarArg(types.Any))(generate)
        return function

    return register


def _address(builder: Any, data: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


def _widen(builder: Any, data: Any, offset: Any) -> Any:
    kind = ir.VectorType(ir.IntType(8), LANES)
    address = builder.bitcast(builder.gep(data, [offset]), kind.as_pointer())
    return builder.sitofp(builder.load(address, align=1), _VECTOR)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, LANES), order))


def _repeat(builder: Any, value: Any) -> Any:
    return _shuffle(builder, builder.insert_element(_VECTOR(None), value, _INDEX(0)), [0] * LANES)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


def _sum(builder: Any, vector: Any) -> Any:
    for distance in (4, 2, 1):
        swapped = _shuffle(builder, vector, [lane ^ distance for lane in range(LANES)])
        vector = builder.fadd(vector, swapped)
    return builder.extract_element(vector, _INDEX(0))


def _prefetch(builder: Any, data: Any, offset: Any) -> None:
    address = builder.bitcast(builder.gep(data, [offset]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, _INDEX(0), _INDEX(3), _INDEX(1)])  # to read, keep, as data


@_compiles_to(types.none, _prefetch)
def prefetch(array: NDArray[Any], offset: int) -> None:
    """Start fetching what a later step reads, since large tables do not fit any cache."""


@_compiles_to(_lanes, lambda b, data, at: b.load(_address(b, data, at), align=4), LANES)
def load(array: Floats, offset: int) -> Floats:
    return array.ravel()[offset : offset + LANES].copy()


@_compiles_to(
    types.none, lambda b, data, at, lanes: b.store(lanes, _address(b, data, at), align=4), LANES
)
def store(array: Floats, offset: int, lanes: Floats) -> None:
    array.ravel()[offset : offset + LANES] = lanes


@_compiles_to(_lanes, _widen, LANES)
def load_bytes(array: NDArray[np.int8], offset: int) -> Floats:
    return array.ravel()[offset : offset + LANES].astype(np.float32)


@_compiles_to(_lanes, _repeat)
def repeat(value: float | np.float32) -> Floats:
    return np.full(LANES, value, np.float32)


@_compiles_to(_lanes, lambda b, data, at: _repeat(b, b.load(b.gep(data, [at]))), 1)
def repeat_at(array: Floats, offset: int) -> Floats:
    return repeat(array.ravel()[offset])


@_compiles_to(_lanes, lambda b, left, right: b.fadd(left, right))
def add(left: Floats, right: Floats) -> Floats:
    return left + right


@_compiles_to(_lanes, lambda b, left, right: b.fmul(left, right))
def multiply(left: Floats, right: Floats) -> Floats:
    return left * right


@_compiles_to(_lanes, lambda b, one, other: b.select(b.fcmp_ordered(">", one, other), one, other))
def maximum(left: Floats, right: Floats) -> Floats:
    return np.maximum(left, right)


@_compiles_to(_lanes, lambda b, *vectors: _call(b, "fmuladd", *vectors))
def multiply_add(left: Floats, right: Floats, addend: Floats) -> Floats:
    return left * right + addend


@_compiles_to(_lanes, lambda b, lanes: b.fdiv(_VECTOR([1.0] * LANES), _call(b, "sqrt", lanes)))
def inverse_root(lanes: Floats) -> Floats:
    return np.reciprocal(np.sqrt(lanes))


@_compiles_to(types.float32, _sum)
def total(lanes: Floats) -> np.float32:
    return np.float32(lanes.sum())
