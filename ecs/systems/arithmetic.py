"""Exact roots and quotients. A float is only a first guess, so its last bit decides nothing."""

import math

from ecs._jit import kernel
from ecs._jit.integers import compare_products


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
