"""Exact roots, quotients and sines. A float is only a guess, so its last bit decides nothing."""

import math
from typing import Any

import numpy as np

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import compare_products, select
from ecs._compile.vectors import sort_block
from ecs._data.schema import GROUP

# Angles are in tenths of a degree, and sines in 2**-30ths.
QUARTER, _SINE_BITS = 900, 30
SINES = np.array(
    [round(math.sin(math.radians(angle / 10)) * 2**_SINE_BITS) for angle in range(QUARTER + 1)]
)
_CIRCLE = np.concatenate([SINES[:-1], SINES[:0:-1], -SINES[:-1], -SINES[:0:-1]]).astype(np.int32)


@kernel
def whole_root(square: int) -> int:
    root = int(math.sqrt(square)) + 1
    while root * root > square:
        root -= 1
    return root


@kernel
def quotient(dividend: int, divisor: int) -> int:
    """Divide by a positive number, truncating toward zero."""
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)


@kernel
def share_of(amount: int, numerator: int, denominator: int) -> int:
    """Return `quotient(amount * numerator, denominator)`, though the product may pass 64 bits."""
    share = int(numerator / denominator * abs(amount)) + 1
    while compare_products(share, denominator, abs(amount), numerator) > 0:
        share -= 1
    return share if amount >= 0 else -share


@kernel
def times_sine(length: int, angle: int) -> int:
    """Round to the nearest, and alike in all four quarters.

    The length must not be negative, nor the angle more than a turn below zero.
    """
    sine = int(_CIRCLE[np.uint64(angle + 4 * QUARTER) % np.uint64(4 * QUARTER)])
    size = length * abs(sine) + (1 << _SINE_BITS - 1) >> _SINE_BITS
    return select(sine < 0, -size, size)


@inline_kernel
def sort_slots(slots: Any, count: int) -> None:
    if count > GROUP:
        _shell_sort(slots, count)
    elif count > 1:
        sort_block(slots, count)


@outlined_kernel
def _shell_sort(slots: Any, count: int) -> None:
    """Plain insertion for a few, and still quick for a million."""
    gap = 1
    while 9 * gap < count:
        gap = 3 * gap + 1
    while gap:
        for index in range(gap, count):
            slot = slots[index]
            place = index
            while place >= gap and slots[place - gap] > slot:
                slots[place] = slots[place - gap]
                place -= gap
            slots[place] = slot
        gap //= 3
