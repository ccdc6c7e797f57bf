"""Testing a row of boxes at once. LLVM does not vectorise a search by itself."""

from typing import Any

from llvmlite import ir
from numba.core import types

from ecs._jit.callables import compiled_as

BOXES_AT_ONCE = 16

_HALF = ir.IntType(32)
_WORD = ir.IntType(64)
_LANES = ir.VectorType(_HALF, 2 * BOXES_AT_ONCE)


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(_HALF, len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, order)


def _repeated(builder: Any, x: Any, y: Any) -> Any:
    pair = ir.Constant(ir.VectorType(_HALF, 2), None)
    for lane, value in enumerate((x, y)):
        pair = builder.insert_element(pair, builder.trunc(value, _HALF), _HALF(lane))
    return _pick(builder, pair, [0, 1] * BOXES_AT_ONCE)


def _emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
    positions, sizes, first, left, top, right, bottom = values

    def load(column: Any) -> Any:
        place = builder.gep(builder.extract_value(column, 0), [builder.shl(first, _WORD(1))])
        return builder.load(builder.bitcast(place, _LANES.as_pointer()), align=4)

    starts = load(positions)
    ends = builder.add(starts, load(sizes))
    abreast = builder.and_(
        builder.icmp_signed("<", starts, _repeated(builder, right, bottom)),
        builder.icmp_signed(">", ends, _repeated(builder, left, top)),
    )
    lanes = builder.zext(builder.bitcast(abreast, _HALF), _WORD)
    return builder.and_(builder.and_(lanes, builder.lshr(lanes, _WORD(1))), _WORD(0x5555_5555))


@compiled_as(lambda *arguments: (types.int64, _emit))
def overlapping(
    positions: Any, sizes: Any, first: int, left: int, top: int, right: int, bottom: int
) -> int:
    """Return a number whose bit 2n says whether row `first + n` overlaps a half-open box.

    Bits for rows past the columns' end mean nothing, and a block must go on for as many rows.
    """
    return sum(
        1 << 2 * (row - first)
        for row in range(first, min(first + BOXES_AT_ONCE, len(positions)))
        if left - sizes[row, 0] < positions[row, 0] < right
        and top - sizes[row, 1] < positions[row, 1] < bottom
    )
