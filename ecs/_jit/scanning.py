"""Testing a row of boxes at once. LLVM does not vectorise a search by itself."""

from typing import Any

from llvmlite import ir
from numba.core import types

from ecs._jit.callables import compiled_as

BOXES_AT_ONCE = 16
# 256 bits. Some Xeons slow down for a while after each wider instruction.
_BOXES_A_VECTOR = 4

_HALF = ir.IntType(32)
_WORD = ir.IntType(64)
_LANES = ir.VectorType(_HALF, 2 * _BOXES_A_VECTOR)


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(_HALF, len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, order)


def _repeated(builder: Any, x: Any, y: Any) -> Any:
    pair = ir.Constant(ir.VectorType(_HALF, 2), None)
    for lane, value in enumerate((x, y)):
        pair = builder.insert_element(pair, builder.trunc(value, _HALF), _HALF(lane))
    return _pick(builder, pair, [0, 1] * _BOXES_A_VECTOR)


def _load(builder: Any, column: Any, row: Any) -> Any:
    place = builder.gep(builder.extract_value(column, 0), [builder.shl(row, _WORD(1))])
    return builder.load(builder.bitcast(place, _LANES.as_pointer()), align=4)


def _emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
    positions, sizes, first, left, top, right, bottom = values
    low, high, lanes = _repeated(builder, left, top), _repeated(builder, right, bottom), _WORD(0)
    for step in range(0, BOXES_AT_ONCE, _BOXES_A_VECTOR):
        row = builder.add(first, _WORD(step))
        starts = _load(builder, positions, row)
        ends = builder.add(starts, _load(builder, sizes, row))
        abreast = builder.and_(
            builder.icmp_signed("<", starts, high), builder.icmp_signed(">", ends, low)
        )
        bits = builder.zext(builder.bitcast(abreast, ir.IntType(_LANES.count)), _WORD)
        lanes = builder.or_(lanes, builder.shl(bits, _WORD(2 * step)))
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
