"""Sums over the columns of a tile, blocked so that the running totals stay in registers.

A whole `Lanes` of doubles fills every register of AVX2 or NEON, and its totals would go through
memory at each step. So a tile is summed in strips, as wide as the processor has room for. Each
lane adds the same terms in the same order at any width, which makes the results equal.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .lanes import WIDTH, broadcast, call, pointer_to, shuffle

Step = Callable[[Any, Any, Any, Any], Any]  # (builder, total, own value, column) -> the new total


def room_for_totals(triple: str, features: str) -> int:
    """The bits in half of a processor's vector registers; the other half holds the terms."""
    if "+avx512f" in features:
        return 16 * 512
    is_arm = triple.startswith(("aarch64", "arm64"))
    return 16 * 128 if is_arm else 8 * 256 if "+avx" in features else 8 * 128


def _strip_width(context: Any, dtype: Any, totals: int) -> int:
    triple, _, features = context.codegen().magic_tuple()
    return min(room_for_totals(triple, features) // (dtype.bitwidth * totals), WIDTH)


def _joined(builder: Any, strips: list[Any]) -> Any:
    while len(strips) > 1:
        both = list(range(2 * strips[0].type.count))
        strips = [shuffle(builder, a, both, b) for a, b in zip(strips[::2], strips[1::2])]
    return strips[0]


def _computed_here(builder: Any, value: Any) -> Any:
    """`value`, behind a barrier that keeps the compiler from putting it off until its first use."""
    slot = cgutils.alloca_once_value(builder, value)
    builder.asm(ir.FunctionType(ir.VoidType(), [slot.type]), "", "r,~{memory}", [slot], True)
    return builder.load(slot)


def _summing(step: Step, root: bool = False) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        totals_type, tiles_type, _, points_type = signature.args[:4]
        t, first, start, stop = (
            context.cast(builder, args[at], signature.args[at], types.intp) for at in (2, 4, 5, 6)
        )
        totals = cgutils.unpack_tuple(builder, args[0])
        width = _strip_width(context, tiles_type.dtype, len(totals))
        strip = ir.VectorType(totals[0].type.element, width)

        def sum_strip(lane: int) -> list[Any]:
            lanes = list(range(lane, lane + width))
            sums = [cgutils.alloca_once_value(builder, shuffle(builder, s, lanes)) for s in totals]
            with cgutils.for_range(builder, stop, start) as loop:
                place = [t, loop.index, t.type(lane)]
                entry = pointer_to(context, builder, tiles_type, args[1], place)
                column = builder.load(builder.bitcast(entry, strip.as_pointer()), align=4)
                for offset, total in enumerate(sums):
                    place = [builder.add(first, t.type(offset)), loop.index]
                    own = builder.load(pointer_to(context, builder, points_type, args[3], place))
                    own = context.cast(builder, own, points_type.dtype, tiles_type.dtype)
                    own = broadcast(builder, own, width)
                    builder.store(step(builder, builder.load(total), own, column), total)
            found = [builder.load(total) for total in sums]
            if not root:
                return found
            # Taken here, a strip's slow square roots overlap with the next strip's sums.
            return [_computed_here(builder, call(builder, "sqrt", each)) for each in found]

        by_total = zip(*map(sum_strip, range(0, WIDTH, width)))
        return context.make_tuple(builder, totals_type, [_joined(builder, [*s]) for s in by_total])

    @intrinsic
    def add_terms(
        _: Any, totals: Any, tiles: Any, t: Any, points: Any, first: Any, start: Any, stop: Any
    ) -> Any:
        """To `totals[i]`, add a term for each column from `start` to `stop`.

        The term is of the rows of tile `t` and `points[first + i]`. There are one or two totals.
        """
        return totals(totals, tiles, t, points, first, start, stop), emit

    return add_terms


def _add_square(builder: Any, total: Any, own: Any, column: Any) -> Any:
    """Summing squared differences, not expanding the square, keeps data far from zero accurate."""
    difference = builder.fsub(own, column)  # this way round, x86 reads the column from memory
    return call(builder, "fmuladd", difference, difference, total)


def _add_absolute(builder: Any, total: Any, own: Any, column: Any) -> Any:
    return builder.fadd(total, call(builder, "fabs", builder.fsub(own, column)))


def _add_product(builder: Any, total: Any, own: Any, column: Any) -> Any:
    return call(builder, "fmuladd", own, column, total)


add_squared_differences = _summing(_add_square)
root_of_squared_differences = _summing(_add_square, root=True)
add_absolute_differences = _summing(_add_absolute)
add_products = _summing(_add_product)
