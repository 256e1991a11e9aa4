"""A 64-byte vector of numbers for numba kernels.

numba vectorises only an innermost loop, and folds its sums into scalars each time that loop ends. Kernels that keep a
tile of sums in registers need the vector spelt out. LLVM splits it to suit processors with narrower registers.
Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

BYTES = 64


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, 8 * BYTES // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    start = builder.gep(context.make_array(array_type)(context, builder, array).data, [index])
    return builder.bitcast(start, context.get_value_type(_Lanes(array_type.dtype)).as_pointer())


def _call(builder: Any, name: str, lanes: _Lanes, returns: Any, arguments: list[Any]) -> Any:
    shape = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(
        builder.module, shape, f"llvm.{name}.v{lanes.count}f{lanes.dtype.bitwidth}"
    )
    return builder.call(function, arguments, fastmath=("reassoc",))


@intrinsic
def _load(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=1)

    return _Lanes(array.dtype)(array, types.intp), build


@intrinsic
def _store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.intp, _Lanes(array.dtype)), build


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        # Its flags ask for data to be read, into the second-level cache.
        arguments = [builder.bitcast(_pointer(context, builder, array, *values), cgutils.voidptr_t)]
        arguments += map(ir.IntType(32), (0, 2, 1))
        shape = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0"), arguments)

    return types.void(array, types.intp), build


@intrinsic
def _splat(_: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        first = builder.insert_element(vector(ir.Undefined), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))

    return _Lanes(value)(value), build


@intrinsic
def _magnitude(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _call(builder, "fabs", lanes, values[0].type, list(values))

    return lanes(lanes), build


@intrinsic
def _total(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        zero = values[0].type.element(0)
        return _call(builder, "vector.reduce.fadd", lanes, zero.type, [zero, *values])

    return lanes.dtype(lanes), build


@intrinsic
def _extremes(_: Any, low: Any, high: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = zip("<>", values[:2], strict=True)
        kept = [builder.select(builder.fcmp_ordered(side, values[2], old), values[2], old) for side, old in sides]
        return context.make_tuple(builder, signature.return_type, kept)

    return types.UniTuple(lanes, 2)(lanes, lanes, lanes), build


def _unzip(builder: Any, parts: list[Any]) -> list[list[Any]]:
    """The even lanes of each pair of vectors as one vector, and likewise the odd lanes."""
    count = parts[0].type.count
    picks = [ir.VectorType(ir.IntType(32), count)(list(range(first, 2 * count, 2))) for first in (0, 1)]
    return [
        [builder.shuffle_vector(a, b, pick) for a, b in zip(parts[::2], parts[1::2], strict=True)] for pick in picks
    ]


@intrinsic
def _totals(_: Any, vectors: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, values[0])
        while len(parts) > 1:
            parts = list(map(builder.fadd, *_unzip(builder, parts)))
        return parts[0]

    return (vectors.dtype(vectors), build) if vectors.count == vectors.dtype.count else None


@intrinsic
def _transposed(_: Any, vectors: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, values[0])
        for _ in range(len(parts).bit_length() - 1):
            evens, odds = _unzip(builder, parts)
            parts = evens + odds
        return context.make_tuple(builder, vectors, parts)

    return (vectors(vectors), build) if vectors.count == vectors.dtype.count else None


@intrinsic
def _low_halves(_: Any, a: Any, b: Any) -> Any:
    shorts = _Lanes(types.int16)

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _unzip(builder, [builder.bitcast(value, context.get_value_type(shorts)) for value in values])[0][0]

    return shorts(_Lanes(types.float32), _Lanes(types.float32)), build


@intrinsic
def _pair_products(_: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        # LLVM knows this shape as one instruction.
        wide = ir.VectorType(ir.IntType(32), a.count)
        products = builder.mul(*(builder.sext(value, wide) for value in values))
        picks = [ir.VectorType(ir.IntType(32), a.count // 2)(list(range(first, a.count, 2))) for first in (0, 1)]
        return builder.add(*(builder.shuffle_vector(products, products, pick) for pick in picks))

    return _Lanes(types.int32)(_Lanes(types.int16), _Lanes(types.int16)), build


@intrinsic
def _as_singles(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(signature.return_type))

    return _Lanes(types.float32)(_Lanes(types.int32)), build


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        name, flags = (f"f{instruction}", ("contract",)) if isinstance(a.dtype, types.Float) else (instruction, ())
        return a(a, a), lambda context, builder, _, values: getattr(builder, name)(*values, flags=flags)

    @overload(operation)
    def choose(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return apply(a, b)

        return implementation if isinstance(a, _Lanes) and a == b else None


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")

load: Any = _load
"""`load(array, index)`: the lanes that start at a flat index of a contiguous array."""
store: Any = _store
"""`store(array, index, lanes)`"""
prefetch: Any = _prefetch
"""`prefetch(array, index)`: start fetching that part of memory. An index past the end does no harm."""
splat: Any = _splat
"""`splat(value)`: one number in every lane."""
magnitude: Any = _magnitude
"""`magnitude(lanes)`: each lane's absolute value."""
extremes: Any = _extremes
"""`extremes(low, high, lanes)`: the lowest and highest so far, lane by lane."""
total: Any = _total
"""`total(lanes)`: the sum of the lanes."""
totals: Any = _totals
"""`totals(vectors)`: from as many vectors as there are lanes, one vector that holds the sum of each."""
transposed: Any = _transposed
"""`transposed(vectors)`: a square of vectors with rows and columns exchanged."""
low_halves: Any = _low_halves
"""`low_halves(a, b)`: the low 16 bits of each single-precision lane of both, as one vector of integers."""
pair_products: Any = _pair_products
"""`pair_products(a, b)`: 16-bit lanes multiplied, and added in neighbouring pairs, to 32-bit lanes."""
as_singles: Any = _as_singles
"""`as_singles(lanes)`: 32-bit integers as floats."""
