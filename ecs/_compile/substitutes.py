"""Integer functions of `math` that numba lacks. A user's call to one gets the version here."""

import math
from collections.abc import Callable


def isqrt(number: int) -> int:
    if number & 0 or number < 0:  # The first test refuses a float, as `math.isqrt` does.
        raise ValueError("isqrt() argument must be nonnegative")
    root = int(math.sqrt(number))
    # A float has too few bits for large numbers, but the root is then wrong by at most one.
    root -= root > 0 and root > number // root
    return root + (root + 1 <= number // (root + 1))


def lcm(first: int, second: int) -> int:
    return abs(first // math.gcd(first, second) * second) if first and second else 0


SUBSTITUTES: dict[object, Callable[..., int]] = {math.isqrt: isqrt, math.lcm: lcm}
