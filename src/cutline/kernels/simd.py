"""Portable 64-byte SIMD vectors for kernels, which LLVM lowers to the processor's instructions.

The search's loops are short, so the set-up and the tail of an auto-vectorized loop would cost more
than its body. Here a loop always moves whole vectors, and arrays are padded to allow it.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from cutline.kernels.jit import inline_helper

VECTOR_BYTES = 64  # also the size of a cache line
LANES = 8  # float64 values in a vector
FLOAT32_LANES = 16
INT16_LANES = 32
# An unsigned index spares Numba's test for a negative one. To a type checker, all are just ints.
unsigned = cast(Callable[[Any], int], np.uint64)
signed = cast(Callable[[Any], int], np.int64)
to_float32 = cast(Callable[[Any], float], np.float32)
ROUNDING_SHIFT = 1.5 * 2.0**52  # adding it rounds a float to an integer in its lowest bits
_MIN_ALIGNED_SIZE = 2048  # elements; aligning a smaller array costs more than it saves
_I32 = ir.IntType(32)
_I64 = ir.IntType(64)


def pad_count(count: int, multiple: int = LANES) -> int:
    """Round `count` up to a multiple of `multiple`."""
    return (count + multiple - 1) // multiple * multiple


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Return zeros aligned to a cache line: a load that spans two takes twice as long."""
    if math.prod(shape) < _MIN_ALIGNED_SIZE:
        return np.zeros(shape, dtype)
    buffer = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + VECTOR_BYTES, np.uint8)
    return _create_aligned_view(buffer, shape, dtype)


def create_aligned_record(dtype: np.dtype[np.void]) -> Any:
    """Return an uninitialized record that is aligned to a cache line."""
    return _create_aligned_view(np.empty(dtype.itemsize + VECTOR_BYTES, np.uint8), (1,), dtype)[0]


def _create_aligned_view(
    buffer: NDArray[np.uint8], shape: tuple[int, ...], dtype: DTypeLike
) -> NDArray[Any]:
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer.data))
    return np.ndarray(shape, dtype, buffer, offset=-address % VECTOR_BYTES)


class Vector(types.Type):
    """The Numba type of a vector. It supports +, -, *, and / for floats or >> for integers."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = 8 * VECTOR_BYTES // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _emit_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Return a vector pointer to `array[index]`, which are the first two arguments."""
    array, index = signature.args[:2]
    if isinstance(index, types.BaseTuple):
        parts = zip(cgutils.unpack_tuple(builder, args[1]), index, strict=True)
    else:
        parts = zip([args[1]], [index], strict=True)
    indices = [context.cast(builder, value, value_type, types.intp) for value, value_type in parts]
    view = context.make_array(array)(context, builder, args[0])
    item = cgutils.get_item_pointer(context, builder, array, view, indices)
    return builder.bitcast(item, context.get_value_type(Vector(array.dtype)).as_pointer())


def _emit_call(builder: Any, name: str, result: Any, args: Any, **flags: Any) -> Any:
    function_type = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, args, **flags)


def _get_intrinsic_name(operation: str, vector: Vector) -> str:
    return f"llvm.{operation}.v{vector.lanes}f{vector.dtype.bitwidth}"


def _emit_compare(builder: Any, vector: Vector, symbol: str, a: Any, b: Any) -> Any:
    compare = builder.fcmp_ordered if isinstance(vector.dtype, types.Float) else builder.icmp_signed
    return compare(symbol, a, b)


@intrinsic
def load_vector(_: Any, array: Any, index: Any) -> Any:
    """Load the vector that starts at `array[index]`, with no bounds check."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_emit_address(context, builder, signature, args), align=1)

    return Vector(array.dtype)(array, index), generate_code


@intrinsic
def store_vector(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Store `vector` from `array[index]` on, with no bounds check."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _emit_address(context, builder, signature, args), align=1)
        return context.get_dummy_value()

    return types.none(array, index, vector), generate_code


@intrinsic
def store_words(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Store the lowest 16 bits of each float64 lane in an int16 array."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[2], ir.VectorType(_I64, LANES))
        words = builder.trunc(bits, ir.VectorType(ir.IntType(16), LANES))
        address = _emit_address(context, builder, signature, args)
        builder.store(words, builder.bitcast(address, words.type.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.none(array, index, vector), generate_code


@inline_helper
def compute_interleaved_offset(column: int) -> int:
    """Return where to store the group of eight int16 that `transpose_words` puts in `column`."""
    return unsigned((column & -32) << 3 | (column & 7) << 5 | column & 24)


@intrinsic
def transpose_words(_: Any, source: Any, index: Any, target: Any, corner: Any) -> Any:
    """Transpose 32 groups of eight int16 at `source[index]` into eight rows at `target[corner]`.

    Group 4 r + q becomes column 8 q + r, an order that needs only interleaving instructions.
    """

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = _emit_address(context, builder, signature, args)
        vectors = [builder.load(builder.gep(start, [_I32(r)]), align=1) for r in range(8)]
        low = [lane // 8 * 8 + lane % 8 // 2 + lane % 2 * 32 for lane in range(32)]
        masks = [ir.VectorType(_I32, 32)([lane + half for lane in low]) for half in (0, 4)]
        for _ in range(3):
            halves = zip(vectors[:4], vectors[4:], strict=True)
            vectors = [builder.shuffle_vector(a, b, mask) for a, b in halves for mask in masks]
        row, column = cgutils.unpack_tuple(builder, args[3])
        view = context.make_array(target)(context, builder, args[2])
        for k, vector in enumerate(vectors):
            indices = [builder.add(row, _I64(k)), column]
            item = cgutils.get_item_pointer(context, builder, target, view, indices)
            builder.store(vector, builder.bitcast(item, start.type), align=1)
        return context.get_dummy_value()

    return types.none(source, index, target, types.UniTuple(types.int64, 2)), generate_code


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Request the cache line of `array[index]` for reading."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(
            _emit_address(context, builder, signature, args), cgutils.voidptr_t
        )
        _emit_call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, _I32(0), _I32(3), _I32(1)])
        return context.get_dummy_value()

    return types.none(array, index), generate_code


@intrinsic
def broadcast_scalar(_: Any, value: Any) -> Any:
    """Return a vector with `value` in every lane."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value_type = context.get_value_type(signature.return_type)
        first = builder.insert_element(value_type(ir.Undefined), args[0], _I32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_I32, value_type.count)(None))

    return Vector(value)(value), generate_code


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c, fused where the processor can."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _emit_call(builder, _get_intrinsic_name("fmuladd", a), args[0].type, args)

    return a(a, b, c), generate_code


@intrinsic
def vector_abs(_: Any, a: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _emit_call(builder, _get_intrinsic_name("fabs", a), args[0].type, args)

    return a(a), generate_code


@intrinsic
def vector_max(_: Any, a: Any, b: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(_emit_compare(builder, a, "<", *args), args[1], args[0])

    return a(a, b), generate_code


@intrinsic
def vector_min(_: Any, a: Any, b: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(_emit_compare(builder, a, "<", *args), args[0], args[1])

    return a(a, b), generate_code


@intrinsic
def compare_le(_: Any, a: Any, b: Any) -> Any:
    """Return a bit mask of the lanes where a <= b."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(_emit_compare(builder, a, "<=", *args), ir.IntType(a.lanes))
        return builder.zext(bits, _I64)

    return types.int64(a, b), generate_code


@intrinsic
def lane_sum(_: Any, a: Any) -> Any:
    """Return the sum of the lanes, in an unspecified order."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = "llvm.vector.reduce.fadd.v8f64"
        zero = ir.DoubleType()(-0.0)
        return _emit_call(builder, name, zero.type, [zero, args[0]], fastmath=("reassoc",))

    return types.float64(a), generate_code


@intrinsic
def lane_max(_: Any, a: Any) -> Any:
    """Return the largest lane. No lane may be NaN."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = _get_intrinsic_name("vector.reduce.fmax", a)
        return _emit_call(builder, name, args[0].type.element, args, fastmath=("nnan",))

    return a.dtype(a), generate_code


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """Return the index of the lowest set bit, or 64 if there is none."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate_code


def _register_operator(
    symbol: Callable[..., Any],
    *,
    for_floats: Callable[..., Any] | None = None,
    for_integers: Callable[..., Any] | None = None,
) -> None:
    """Define a binary operator on vectors by the `IRBuilder` method for each element type."""

    def get_instruction(vector: Vector) -> Any:
        return for_floats if isinstance(vector.dtype, types.Float) else for_integers

    @type_callable(symbol)
    def infer_type(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, Vector) and a == b and get_instruction(a) else None

    @lower_builtin(symbol, Vector, Vector)
    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return get_instruction(signature.args[0])(builder, *args)


_register_operator(operator.add, for_floats=ir.IRBuilder.fadd, for_integers=ir.IRBuilder.add)
_register_operator(operator.sub, for_floats=ir.IRBuilder.fsub, for_integers=ir.IRBuilder.sub)
_register_operator(operator.mul, for_floats=ir.IRBuilder.fmul, for_integers=ir.IRBuilder.mul)
_register_operator(operator.truediv, for_floats=ir.IRBuilder.fdiv)
_register_operator(operator.rshift, for_integers=ir.IRBuilder.ashr)
