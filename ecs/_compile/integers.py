"""Integer operations that need a particular instruction. Each Python body is the definition."""

import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from ecs._compile.callables import Function, compiled_as

_HALF = ir.IntType(32)
_WORD = ir.IntType(64)
_DOUBLE = ir.IntType(128)


def instructions(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile a function of integers as `emit(builder, *arguments)`."""

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        words = [
            context.cast(builder, value, kind, types.int64)
            for value, kind in zip(values, call.args, strict=True)
        ]
        return emit(builder, *words)

    return compiled_as(lambda *arguments: (types.int64, lower))


def _narrow(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Like `instructions`, for values that fit 32 bits, of which a vector holds twice as many.

    LLVM narrows a sum by itself only if it is used once, and never a comparison or a quotient.
    """
    return instructions(
        lambda builder, *words: builder.sext(
            emit(builder, *(builder.trunc(word, _HALF) for word in words)), _WORD
        )
    )


def emit_least(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.icmp_signed("<", first, second), first, second)


def emit_greatest(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.icmp_signed(">", first, second), first, second)


def _argument_name(value: object) -> str:
    """Return the parameter that a value was passed for, in the user's call into this package.

    Kernels cannot carry names along, since compiled code would pay for the strings.
    """
    name, frame = "value", inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("ecs."):
        call = inspect.getargvalues(frame)
        given = (each for each in call.args if call.locals.get(each) is value)
        name, frame = next(given, name), frame.f_back
    return name


@instructions(lambda builder, value: value)
def integer(value: int) -> int:
    """Refuse a float, and turn a numpy integer, which could overflow, into a Python one."""
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{_argument_name(value)} must be an integer, not {value!r}") from None


@instructions(lambda builder, bits: builder.cttz(bits, ir.IntType(1)(1)))
def lowest_bit(bits: int) -> int:
    """Return the place of the lowest set bit."""
    return (bits & -bits).bit_length() - 1


@instructions(lambda builder, bits: builder.and_(builder.cttz(bits, ir.IntType(1)(0)), _WORD(63)))
def lowest_bit_or_zero(bits: int) -> int:
    """Like `lowest_bit`, which must be given some bit."""
    return lowest_bit(bits) if bits else 0


@instructions(lambda builder, bits: builder.xor(builder.ctlz(bits, ir.IntType(1)(1)), _WORD(63)))
def highest_bit(bits: int) -> int:
    """Return the place of the highest set bit."""
    return bits.bit_length() - 1


@instructions(ir.IRBuilder.ctpop)
def bit_count(bits: int) -> int:
    """Return how many bits of a signed word are set."""
    return (bits & (1 << 64) - 1).bit_count()


@instructions(lambda builder, bits: builder.and_(bits, builder.sub(bits, _WORD(1))))
def without_lowest(bits: int) -> int:
    """Clear the lowest set bit of a signed word."""
    return bits ^ bit(lowest_bit(bits))


@instructions(lambda builder, place: builder.shl(_WORD(1), builder.and_(place, _WORD(63))))
def bit(place: int) -> int:
    """Return a signed word with one bit set. The place wraps round at 64."""
    return 1 << (place & 63) if ~place & 63 else -1 << 63


@instructions(lambda builder, place: builder.shl(_WORD(-2), builder.and_(place, _WORD(63))))
def places_above(place: int) -> int:
    """Return a signed word with all the bits above `bit(place)`."""
    return -2 << (place & 63) if ~place & 63 else 0


@instructions(lambda builder, bits, place: builder.lshr(bits, builder.and_(place, _WORD(63))))
def bits_from(bits: int, place: int) -> int:
    """Shift a signed word down, with zeros coming in. The place wraps round at 64."""
    return (bits & (1 << 64) - 1) >> (place & 63) if place & 63 else bits


@instructions(lambda builder, bits, place: builder.shl(bits, builder.and_(place, _WORD(63))))
def bits_at(bits: int, place: int) -> int:
    """Shift a signed word up, and lose what passes its end. The place wraps round at 64."""
    return ((bits << (place & 63)) + (1 << 63) & (1 << 64) - 1) - (1 << 63)


@instructions(lambda builder, value, places: builder.shl(value, places, flags=["nsw"]))
def shift_without_overflow(value: int, places: int) -> int:
    """Return `value << places`. LLVM then knows that shifting back gives the value."""
    return value << places


def _emit_assumption(builder: Any, truth: Any) -> Any:
    builder.assume(builder.icmp_signed("!=", truth, _WORD(0)))
    return truth


@instructions(_emit_assumption)
def assume(truth: int) -> int:
    """Tell LLVM what is certain, so that it can drop later checks of it."""
    assert truth
    return truth


@instructions(lambda builder, value: builder.zext(builder.trunc(value, _HALF), _WORD))
def not_negative(value: int) -> int:
    """Return a value of 32 bits that is known not to be negative, which saves LLVM some work."""
    return value


def _emit_expectation(builder: Any, truth: Any) -> Any:
    kind = ir.FunctionType(_WORD, [_WORD, _WORD])
    expect = builder.module.declare_intrinsic("llvm.expect", [_WORD], kind)
    return builder.call(expect, [truth, _WORD(0)])


@instructions(_emit_expectation)
def rarely(truth: int) -> int:
    """Return a condition that is mostly false. LLVM then keeps its registers for the other case."""
    return truth


@instructions(lambda builder, value: value)
def any_bits(value: Any) -> int:
    """Return the value, or for an array the bits that any of its items has."""
    return int(np.bitwise_or.reduce(value) if isinstance(value, np.ndarray) else value)


@instructions(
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


@instructions(_emit_comparison)
def compare_products(first: int, second: int, third: int, fourth: int) -> int:
    """Return the sign of `first * second - third * fourth`, which may need 128 bits."""
    return (first * second > third * fourth) - (first * second < third * fourth)


@instructions(ir.IRBuilder.udiv)
def unsigned_quotient(dividend: int, divisor: int) -> int:
    """Divide numbers that are not negative, without the corrections that `//` needs for signs."""
    return dividend // divisor


@instructions(emit_least)
def least(first: int, second: int) -> int:
    """Return `min(first, second)`, for which numba would compile a function each time."""
    return min(first, second)


@instructions(emit_greatest)
def greatest(first: int, second: int) -> int:
    """Return `max(first, second)`, likewise."""
    return max(first, second)


@_narrow(emit_least)
def narrow_least(first: int, second: int) -> int:
    return min(first, second)


@_narrow(emit_greatest)
def narrow_greatest(first: int, second: int) -> int:
    return max(first, second)


@_narrow(lambda builder, first, second: builder.add(first, second))
def narrow_sum(first: int, second: int) -> int:
    return first + second


@_narrow(
    lambda builder, truth, *pair: builder.select(builder.icmp_signed("!=", truth, _HALF(0)), *pair)
)
def narrow_select(condition: int, chosen: int, otherwise: int) -> int:
    return chosen if condition else otherwise


@_narrow(lambda builder, first, second: builder.mul(first, second))
def narrow_product(first: int, second: int) -> int:
    return first * second


@_narrow(lambda builder, dividend, divisor: builder.sdiv(dividend, divisor))
def narrow_quotient(dividend: int, divisor: int) -> int:
    """Divide by a positive number, truncating toward zero."""
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)


@_narrow(lambda builder, dividend, divisor: builder.srem(dividend, divisor))
def narrow_remainder(dividend: int, divisor: int) -> int:
    return dividend - narrow_quotient(dividend, divisor) * divisor
