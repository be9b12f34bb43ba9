"""A numba type that holds one number for each of 64 rows, as a vector (SIMD).

The compiler vectorises only innermost loops. With `Lanes`, a loop over columns or centres handles
a tile of rows at each step. Arrays that are read this way end in an axis of length `WIDTH`, on
every processor, so that results do not depend on it; `column_sums` suits the work to its registers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from .compiling import INLINED

WIDTH = 64


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def pointer_to(context: Any, builder: Any, array_type: Any, array: Any, index: list[Any]) -> Any:
    """Of one entry. Unlike numba's own indexing, this never counts from the end."""
    array = context.make_array(array_type)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, array_type, array, index)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array_type, index_type = signature.args[:2]
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, args[1]), index_type)
    ]
    index += [index[0].type(0)] * (array_type.ndim - len(index))
    first = pointer_to(context, builder, array_type, args[0], index)
    return builder.bitcast(first, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


def call(builder: Any, name: str, *args: Any) -> Any:
    """One of LLVM's own functions, on vectors of floats."""
    vector = args[0].type
    bits = 32 if isinstance(vector.element, ir.FloatType) else 64
    signature = ir.FunctionType(vector, [vector] * len(args))
    function = cgutils.get_or_insert_function(
        builder.module, signature, f"llvm.{name}.v{vector.count}f{bits}"
    )
    return builder.call(function, args)


def shuffle(builder: Any, vector: Any, positions: list[int], following: Any = None) -> Any:
    """The entries at `positions` of `vector`, counted on into `following`."""
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(positions)), positions)
    return builder.shuffle_vector(vector, following or vector, mask)


def broadcast(builder: Any, number: Any, width: int) -> Any:
    blank = ir.Constant(ir.VectorType(number.type, 1), ir.Undefined)
    return shuffle(builder, builder.insert_element(blank, number, ir.IntType(32)(0)), [0] * width)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[*index, :]` or, if the index names one entry, the `WIDTH` entries from there on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return Lanes(array.dtype)(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`array[*index, :] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, index, Lanes(array.dtype)), emit


@intrinsic
def filled(_: Any, like: Any, number: Any) -> Any:
    """`number` in every lane, with the precision of the array `like`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return broadcast(builder, context.cast(builder, args[1], number, like.dtype), WIDTH)

    return Lanes(like.dtype)(like, number), emit


@intrinsic
def add_square(_: Any, total: Any, lanes: Any) -> Any:
    """`total + lanes**2`, in one instruction where the processor has it."""
    return total(total, lanes), lambda c, b, s, args: call(b, "fmuladd", args[1], args[1], args[0])


@intrinsic
def absolute(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda c, builder, s, args: call(builder, "fabs", *args)


@intrinsic
def root(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda c, builder, s, args: call(builder, "sqrt", *args)


@intrinsic
def small_exp(_: Any, lanes: Any) -> Any:
    """`np.exp(lanes)` from -12 to 0, within a part in 10¹³; by scaling and squaring."""
    halvings, terms = 6, 12

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def constant(number: float) -> Any:
            return ir.Constant(args[0].type, [number] * WIDTH)

        x, series = builder.fmul(args[0], constant(2.0**-halvings)), constant(0.0)
        for power in reversed(range(terms)):
            series = call(builder, "fmuladd", series, x, constant(1 / math.factorial(power)))
        for _ in range(halvings):
            series = builder.fmul(series, series)
        return series

    return lanes(lanes), emit


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(a < b, then, otherwise)`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", args[0], args[1]), args[2], args[3])

    return a(a, b, then, otherwise), emit


@intrinsic
def lesser(_: Any, a: Any, b: Any) -> Any:
    return a(a, b), lambda c, builder, s, args: builder.select(
        builder.fcmp_ordered("<", *args), *args
    )


@intrinsic
def greater(_: Any, a: Any, b: Any) -> Any:
    return a(a, b), lambda c, builder, s, args: builder.select(
        builder.fcmp_ordered(">", *args), *args
    )


@intrinsic
def differing(_: Any, a: Any, b: Any) -> Any:
    """An integer with a bit set for each lane in which `a` and `b` differ."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered("!=", *args), ir.IntType(WIDTH))

    return types.int64(a, b), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return bits(bits), lambda c, builder, s, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def lane_sum(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        while (size := vector.type.count) > 1:
            halves = list(range(size // 2)), list(range(size // 2, size))
            vector = builder.fadd(*(shuffle(builder, vector, half) for half in halves))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return lanes.dtype(lanes), emit


@intrinsic
def as_bits(_: Any, lanes: Any) -> Any:
    """`lanes.view(np.int64)`, for lanes of float64."""
    return Lanes(types.int64)(lanes), lambda context, builder, signature, args: builder.bitcast(
        args[0], context.get_value_type(signature.return_type)
    )


def _define(operation: Callable[..., Any], name: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        instruction = f"f{name}" if isinstance(a.dtype, types.Float) else name
        return a(a, b), lambda c, builder, s, args: getattr(builder, instruction)(*args)

    @overload(operation, jit_options=INLINED)
    def choose(a: Any, b: Any) -> Any:
        def operate(a: Any, b: Any) -> Any:
            return apply(a, b)

        return operate if isinstance(a, Lanes) and a == b else None


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
