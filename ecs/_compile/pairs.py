"""Pairs: x and y as the signed halves of one word, so that one instruction serves both axes.

Each Python body is the definition. No half of a result may pass 32 bits.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from ecs._compile.callables import Function, compiled_as
from ecs._compile.columns import locate, tag
from ecs._compile.integers import emit_greatest, emit_least, instructions, narrow_quotient

_HALF, _WORD = ir.IntType(32), ir.IntType(64)
_PAIR = ir.VectorType(_HALF, 2)
_INDEX = types.UniTuple(types.int64, 2)


def _joined(x: int, y: int) -> int:
    return x & 0xFFFF_FFFF | y << 32


def _emit_part(builder: Any, pair: Any, axis: Any) -> Any:
    shifted = builder.lshr(pair, builder.shl(axis, _WORD(5)))
    return builder.sext(builder.trunc(shifted, _HALF), _WORD)


@instructions(_emit_part)
def part_of(pair: int, axis: int) -> int:
    return pair >> 32 if axis else (pair & 0xFFFF_FFFF ^ 1 << 31) - (1 << 31)


def _emit_both(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_PAIR(None), builder.trunc(number, _HALF), _HALF(0))
    return builder.bitcast(builder.shuffle_vector(first, first, _PAIR(None)), _WORD)


@instructions(_emit_both)
def both(number: int) -> int:
    """Return the pair that has this number on each axis."""
    return _joined(number, number)


def _by_axis(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile a function of two pairs as `emit(builder, first, second)`, on vectors."""
    return instructions(
        lambda builder, *pairs: builder.bitcast(
            emit(builder, *(builder.bitcast(pair, _PAIR) for pair in pairs)), _WORD
        )
    )


def _each(operation: Callable[[int, int], int], first: int, second: int) -> int:
    return _joined(*(operation(part_of(first, axis), part_of(second, axis)) for axis in (0, 1)))


@_by_axis(ir.IRBuilder.add)
def pair_sum(first: int, second: int) -> int:
    return _each(int.__add__, first, second)


@_by_axis(ir.IRBuilder.sub)
def pair_difference(first: int, second: int) -> int:
    return _each(int.__sub__, first, second)


@_by_axis(ir.IRBuilder.mul)
def pair_product(first: int, second: int) -> int:
    return _each(int.__mul__, first, second)


@_by_axis(ir.IRBuilder.sdiv)
def pair_quotient(dividends: int, divisors: int) -> int:
    """Divide by positive numbers, truncating toward zero. It is quick only by constants."""
    return _each(narrow_quotient, dividends, divisors)


@_by_axis(emit_least)
def pair_least(first: int, second: int) -> int:
    return _each(min, first, second)


@_by_axis(emit_greatest)
def pair_greatest(first: int, second: int) -> int:
    return _each(max, first, second)


def _place(context: Any, builder: Any, call: Any, values: Any) -> Any:
    kind, index = call.args[0], context.make_tuple(builder, _INDEX, [values[1], _WORD(0)])
    assert kind.width == 2 and kind.item.signed  # noqa: PT018
    place = locate(context, builder, kind, values[0], index)
    return builder.bitcast(place, ir.VectorType(place.type.pointee, 2).as_pointer())


def _emit_load(context: Any, builder: Any, call: Any, values: Any) -> Any:
    row = builder.load(_place(context, builder, call, values), align=1)
    tag(builder, call.args[0], row)
    return builder.bitcast(row if row.type == _PAIR else builder.sext(row, _PAIR), _WORD)


@compiled_as(lambda column, row: (types.int64, _emit_load))
def pair_at(column: Any, row: int) -> int:
    """Read a row of a column that has two items in each."""
    return _joined(column[row, 0], column[row, 1])


def _emit_store(context: Any, builder: Any, call: Any, values: Any) -> Any:
    assert not call.args[0].column.tracked
    place, row = _place(context, builder, call, values), builder.bitcast(values[2], _PAIR)
    if place.type.pointee != _PAIR:
        row = builder.trunc(row, place.type.pointee)
    tag(builder, call.args[0], builder.store(row, place, align=1))
    return context.get_dummy_value()


@compiled_as(lambda column, row, pair: (types.none, _emit_store))
def store_pair(column: Any, row: int, pair: int) -> None:
    """Write such a row. It passes no barrier."""
    column[row, 0], column[row, 1] = part_of(pair, 0), part_of(pair, 1)
