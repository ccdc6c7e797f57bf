"""Integer operations that need a particular instruction. Each Python body is the definition."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types

from ecs._jit.callables import Function, compiled_as

_HALF = ir.IntType(32)
_WORD = ir.IntType(64)


def _instructions(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile a function of integers as `emit(builder, *arguments)`."""

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        words = [
            context.cast(builder, value, kind, types.int64)
            for value, kind in zip(values, call.args, strict=True)
        ]
        return emit(builder, *words)

    return compiled_as(lambda *arguments: (types.int64, lower))


@_instructions(lambda builder, value: value)
def integer(value: int) -> int:
    """Refuse a float, and turn a numpy integer, which could overflow, into a Python one."""
    return operator.index(value)


@_instructions(lambda builder, value: builder.sext(builder.trunc(value, _HALF), _WORD))
def narrow(value: int) -> int:
    """Promise that the value fits 32 bits, so that a vector holds twice as many."""
    return value


@_instructions(
    lambda builder, dividend, divisor: builder.sext(
        builder.sdiv(builder.trunc(dividend, _HALF), builder.trunc(divisor, _HALF)), _WORD
    )
)
def narrow_quotient(dividend: int, divisor: int) -> int:
    """Divide a 32-bit value by a positive one, truncating toward zero."""
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)


@_instructions(lambda builder, bits: builder.cttz(bits, ir.IntType(1)(1)))
def lowest_bit(bits: int) -> int:
    """Return the place of the lowest set bit."""
    return (bits & -bits).bit_length() - 1


@_instructions(
    lambda builder, condition, chosen, otherwise: builder.select(
        builder.icmp_signed("!=", condition, _WORD(0)), chosen, otherwise
    )
)
def select(condition: int, chosen: int, otherwise: int) -> int:
    """Choose without a branch, where a branch would often be mispredicted."""
    return chosen if condition else otherwise


@_instructions(lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
def least(first: int, second: int) -> int:
    """Return `min(first, second)`, for which numba would compile a function each time."""
    return min(first, second)


@_instructions(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
def greatest(first: int, second: int) -> int:
    """Return `max(first, second)`, likewise."""
    return max(first, second)
