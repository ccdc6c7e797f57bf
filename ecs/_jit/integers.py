"""Integer operations that need a particular instruction. Each Python body is the definition."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types

from ecs._jit.callables import Function, compiled_as

_HALF = ir.IntType(32)
_WORD = ir.IntType(64)
_DOUBLE = ir.IntType(128)


def _instructions(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile a function of integers as `emit(builder, *arguments)`."""

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        words = [
            context.cast(builder, value, kind, types.int64)
            for value, kind in zip(values, call.args, strict=True)
        ]
        return emit(builder, *words)

    return compiled_as(lambda *arguments: (types.int64, lower))


def _narrow(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Like `_instructions`, for values that fit 32 bits, of which a vector holds twice as many.

    LLVM narrows a sum by itself only if it is used once, and never a comparison or a quotient.
    """
    return _instructions(
        lambda builder, *words: builder.sext(
            emit(builder, *(builder.trunc(word, _HALF) for word in words)), _WORD
        )
    )


def _emit_least(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.icmp_signed("<", first, second), first, second)


def _emit_greatest(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.icmp_signed(">", first, second), first, second)


@_instructions(lambda builder, value: value)
def integer(value: int) -> int:
    """Refuse a float, and turn a numpy integer, which could overflow, into a Python one."""
    return operator.index(value)


@_instructions(lambda builder, bits: builder.cttz(bits, ir.IntType(1)(1)))
def lowest_bit(bits: int) -> int:
    """Return the place of the lowest set bit."""
    return (bits & -bits).bit_length() - 1


@_instructions(lambda builder, bits: builder.xor(builder.ctlz(bits, ir.IntType(1)(1)), _WORD(63)))
def highest_bit(bits: int) -> int:
    """Return the place of the highest set bit."""
    return bits.bit_length() - 1


@_instructions(
    lambda builder, condition, chosen, otherwise: builder.select(
        builder.icmp_signed("!=", condition, _WORD(0)), chosen, otherwise
    )
)
def select(condition: int, chosen: int, otherwise: int) -> int:
    """Choose without a branch, where a branch would often be mispredicted."""
    return chosen if condition else otherwise


def _emit_comparison(builder: Any, *words: Any) -> Any:
    first, second, third, fourth = (builder.sext(word, _DOUBLE) for word in words)
    left, right = builder.mul(first, second), builder.mul(third, fourth)
    above, below = (builder.zext(builder.icmp_signed(way, left, right), _WORD) for way in "><")
    return builder.sub(above, below)


@_instructions(_emit_comparison)
def compare_products(first: int, second: int, third: int, fourth: int) -> int:
    """Return the sign of `first * second - third * fourth`, which may need 128 bits."""
    return (first * second > third * fourth) - (first * second < third * fourth)


@_instructions(_emit_least)
def least(first: int, second: int) -> int:
    """Return `min(first, second)`, for which numba would compile a function each time."""
    return min(first, second)


@_instructions(_emit_greatest)
def greatest(first: int, second: int) -> int:
    """Return `max(first, second)`, likewise."""
    return max(first, second)


@_narrow(_emit_least)
def narrow_least(first: int, second: int) -> int:
    return min(first, second)


@_narrow(_emit_greatest)
def narrow_greatest(first: int, second: int) -> int:
    return max(first, second)


@_narrow(lambda builder, first, second: builder.add(first, second))
def narrow_sum(first: int, second: int) -> int:
    return first + second


@_narrow(lambda builder, dividend, divisor: builder.sdiv(dividend, divisor))
def narrow_quotient(dividend: int, divisor: int) -> int:
    """Divide by a positive number, truncating toward zero."""
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)


@_narrow(lambda builder, dividend, divisor: builder.srem(dividend, divisor))
def narrow_remainder(dividend: int, divisor: int) -> int:
    return dividend - narrow_quotient(dividend, divisor) * divisor
