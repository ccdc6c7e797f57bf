"""Pairs: x and y as the signed halves of one word, so that one instruction serves both axes.

A *quad* is the pairs of four slots in a row, which one instruction serves too. The arithmetic here
takes either, and a pair beside a quad stands for four of itself.

Each Python body is the definition. No half of a result may pass 32 bits.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from ecs._compile.callables import Function, compiled_as
from ecs._compile.columns import locate, tag
from ecs._compile.integers import emit_greatest, emit_least, instructions, narrow_quotient
from ecs._compile.loops import hide

QUAD = 4
Quad = tuple[int, ...]
Pairs = TypeVar("Pairs", int, Quad)

_HALF, _WORD = ir.IntType(32), ir.IntType(64)
_PAIR, _LANES, _ROWS = ir.VectorType(_HALF, 2), ir.VectorType(_HALF, 8), ir.VectorType(_WORD, QUAD)
_INDEX = types.UniTuple(types.int64, 2)


class QuadType(types.Type):  # type: ignore[misc]
    """A quad is one vector."""


@register_model(QuadType)
class _QuadModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _LANES)


_QUAD = QuadType("quad")


def _joined(x: int, y: int) -> int:
    return x & 0xFFFF_FFFF | y << 32


def _emit_part(builder: Any, pair: Any, axis: Any) -> Any:
    shifted = builder.lshr(pair, builder.shl(axis, _WORD(5)))
    return builder.sext(builder.trunc(shifted, _HALF), _WORD)


@instructions(_emit_part)
def part_of(pair: int, axis: int) -> int:
    return pair >> 32 if axis else (pair & 0xFFFF_FFFF ^ 1 << 31) - (1 << 31)


def _emit_pair(builder: Any, *numbers: Any) -> Any:
    pair = _PAIR(None)
    for axis, number in enumerate(numbers):
        pair = builder.insert_element(pair, builder.trunc(number, _HALF), _HALF(axis))
    return builder.bitcast(pair, _WORD)


@instructions(_emit_pair)
def pair_of(x: int, y: int) -> int:
    return _joined(x, y)


@instructions(lambda builder, number: _emit_pair(builder, number, number))
def both(number: int) -> int:
    """Return the pair that has this number on each axis."""
    return _joined(number, number)


# ---- Arithmetic


def _lanes_of(builder: Any, value: Any, kind: Any) -> Any:
    if value.type == _LANES:
        return value
    pair = builder.bitcast(value, _PAIR)
    return pair if kind == _PAIR else builder.shuffle_vector(pair, pair, _LANES([0, 1] * QUAD))


def _by_axis(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile a function of pairs or quads as `emit(builder, *vectors)`."""

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        kind = _LANES if call.return_type == _QUAD else _PAIR
        lanes = emit(builder, *(_lanes_of(builder, value, kind) for value in values))
        return lanes if kind == _LANES else builder.bitcast(lanes, _WORD)

    return compiled_as(lambda *kinds: (_QUAD if _QUAD in kinds else types.int64, lower))


def _each(operation: Callable[[int, int], int], first: Pairs, second: Any) -> Pairs:
    if isinstance(first, tuple):
        seconds = second if isinstance(second, tuple) else (second,) * QUAD
        return tuple(_each(operation, *pairs) for pairs in zip(first, seconds, strict=True))
    return _joined(*(operation(part_of(first, axis), part_of(second, axis)) for axis in (0, 1)))


@_by_axis(ir.IRBuilder.add)
def pair_sum(first: Pairs, second: Pairs | int) -> Pairs:
    return _each(operator.add, first, second)


@_by_axis(ir.IRBuilder.sub)
def pair_difference(first: Pairs, second: Pairs | int) -> Pairs:
    return _each(operator.sub, first, second)


@_by_axis(ir.IRBuilder.mul)
def pair_product(first: Pairs, second: Pairs | int) -> Pairs:
    return _each(operator.mul, first, second)


def _emit_hundreds(builder: Any, numbers: Any) -> Any:
    # Vectors cannot divide integers. By way of floats it takes three instructions rather than
    # seven, and a test shows that every number in the range comes out exact.
    floats = ir.VectorType(ir.FloatType(), numbers.type.count)
    scaled = builder.fmul(builder.sitofp(numbers, floats), floats([0.01] * floats.count))
    return builder.fptosi(scaled, numbers.type)


@_by_axis(_emit_hundreds)
def hundreds_in(numbers: Pairs) -> Pairs:
    """Divide by 100, truncating toward zero. No half may be further from zero than 2**24."""
    return _each(narrow_quotient, numbers, both(100))


@_by_axis(ir.IRBuilder.ashr)
def pair_shifted(numbers: Pairs, places: Pairs | int) -> Pairs:
    """Shift down."""
    return _each(operator.rshift, numbers, places)


@_by_axis(emit_least)
def pair_least(first: Pairs, second: Pairs | int) -> Pairs:
    return _each(min, first, second)


@_by_axis(emit_greatest)
def pair_greatest(first: Pairs, second: Pairs | int) -> Pairs:
    return _each(max, first, second)


def _emit_if_equal(builder: Any, first: Any, second: Any, chosen: Any, otherwise: Any) -> Any:
    return builder.select(builder.icmp_signed("==", first, second), chosen, otherwise)


@_by_axis(_emit_if_equal)
def where_equal(first: int, second: int, chosen: int, otherwise: int) -> int:
    """Take from `chosen` the halves on whose axis two pairs are equal."""
    picks = (chosen if part_of(first, n) == part_of(second, n) else otherwise for n in (0, 1))
    return _joined(*map(part_of, picks, (0, 1)))


def _emit_if_negative(builder: Any, signs: Any, chosen: Any, otherwise: Any) -> Any:
    return builder.select(builder.icmp_signed("<", signs, _PAIR(None)), chosen, otherwise)


@_by_axis(_emit_if_negative)
def where_negative(signs: int, chosen: int, otherwise: int) -> int:
    """Take from `chosen` the halves on whose axis a pair is negative."""
    return where_equal(pair_greatest(signs, 0), signs, otherwise, chosen)


@_by_axis(lambda builder, pair: builder.shuffle_vector(pair, pair, _PAIR([1, 0])))
def swapped(pair: int) -> int:
    return _joined(part_of(pair, 1), part_of(pair, 0))


def _emit_any_above(builder: Any, *pairs: Any) -> Any:
    above = builder.icmp_signed(">", *(builder.bitcast(pair, _PAIR) for pair in pairs))
    return builder.zext(builder.bitcast(above, ir.IntType(2)), _WORD)


@instructions(_emit_any_above)
def axes_above(first: int, second: int) -> int:
    """Return a bit for each axis on which the first pair is the greater."""
    return sum((part_of(first, axis) > part_of(second, axis)) << axis for axis in (0, 1))


# ---- The rows of a quad


def _compared_rows(builder: Any, relation: str, values: Any) -> Any:
    rows = (builder.bitcast(_lanes_of(builder, value, _LANES), _ROWS) for value in values)
    truths = builder.bitcast(builder.icmp_signed(relation, *rows), ir.IntType(QUAD))
    return builder.zext(truths, _WORD)


def _emit_unequal(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return _compared_rows(builder, "!=", values)


@compiled_as(lambda *kinds: (types.int64, _emit_unequal))
def unequal_rows(first: Quad, second: Quad | int) -> int:
    """Return a bit for each row in which the two differ."""
    return sum(bool(pair) << row for row, pair in enumerate(_each(operator.xor, first, second)))


def _emit_equal(context: Any, builder: Any, call: Any, values: Any) -> Any:
    # Hidden, or LLVM may join the answers for two quads by a slow chain of shuffles.
    return hide(builder, _compared_rows(builder, "==", values))


@compiled_as(lambda *kinds: (types.int64, _emit_equal))
def equal_rows(first: Quad, second: Quad | int) -> int:
    return unequal_rows(first, second) ^ (1 << QUAD) - 1


def _emit_copies(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return _lanes_of(builder, values[0], _LANES)


@compiled_as(lambda pair: (_QUAD, _emit_copies))
def quad_of(pair: int) -> Quad:
    return (pair,) * QUAD


def _emit_choice(context: Any, builder: Any, call: Any, values: Any) -> Any:
    bits, *quads = values
    truths = builder.bitcast(builder.trunc(bits, ir.IntType(QUAD)), ir.VectorType(ir.IntType(1), 4))
    rows = (builder.bitcast(_lanes_of(builder, quad, _LANES), _ROWS) for quad in quads)
    return builder.bitcast(builder.select(truths, *rows), _LANES)


@compiled_as(lambda *kinds: (_QUAD, _emit_choice))
def select_rows(bits: int, chosen: Quad, otherwise: Quad | int) -> Quad:
    """Take from `chosen` the rows that have a bit."""
    others = _each(lambda _, other: other, chosen, otherwise)
    return tuple(chosen[row] if bits >> row & 1 else others[row] for row in range(QUAD))


def _emit_row(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.extract_element(builder.bitcast(values[0], _ROWS), values[1])


@compiled_as(lambda *kinds: (types.int64, _emit_row))
def row_of(quad: Quad, row: int) -> int:
    return quad[row]


# ---- Columns that have two items in each row


def _place(context: Any, builder: Any, call: Any, values: Any, lanes: Any, beyond: int = 0) -> Any:
    kind, index = call.args[0], context.make_tuple(builder, _INDEX, [values[1], _WORD(0)])
    assert kind.width == 2 and kind.item.signed  # noqa: PT018
    place = locate(context, builder, kind, values[0], index, beyond)
    return builder.bitcast(place, ir.VectorType(place.type.pointee, lanes.count).as_pointer())


def _emit_load(context: Any, builder: Any, call: Any, values: Any) -> Any:
    kind = _LANES if call.return_type == _QUAD else _PAIR
    # A scan reads two quads from any slot. Both fit in the cache line that follows each column.
    beyond = QUAD if kind == _LANES else 0
    items = builder.load(_place(context, builder, call, values, kind, beyond), align=1)
    tag(builder, call.args[0], items)
    lanes = items if items.type == kind else builder.sext(items, kind)
    return lanes if kind == _LANES else builder.bitcast(lanes, _WORD)


@compiled_as(lambda column, row: (types.int64, _emit_load))
def pair_at(column: Any, row: int) -> int:
    return _joined(column[row, 0], column[row, 1])


@compiled_as(lambda column, first: (_QUAD, _emit_load))
def quad_at(column: Any, first: int) -> Quad:
    """Past the column's end, it reads the gap that follows."""
    return tuple(pair_at(column, n) if n < len(column) else 0 for n in range(first, first + QUAD))


def _emit_store(context: Any, builder: Any, call: Any, values: Any) -> Any:
    assert not call.args[0].column.tracked
    kind = _LANES if call.args[2] == _QUAD else _PAIR
    place, items = _place(context, builder, call, values, kind), _lanes_of(builder, values[2], kind)
    if place.type.pointee != kind:
        items = builder.trunc(items, place.type.pointee)
    tag(builder, call.args[0], builder.store(items, place, align=1))
    return context.get_dummy_value()


@compiled_as(lambda column, row, pair: (types.none, _emit_store))
def store_pair(column: Any, row: int, pair: int) -> None:
    """It passes no barrier."""
    column[row, 0], column[row, 1] = part_of(pair, 0), part_of(pair, 1)


@compiled_as(lambda column, first, quad: (types.none, _emit_store))
def store_quad(column: Any, first: int, quad: Quad) -> None:
    """Likewise. A saved row that has not been claimed must be given what it holds already."""
    for row, pair in zip(range(first, len(column)), quad, strict=False):
        store_pair(column, row, pair)
