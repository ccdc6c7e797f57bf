"""Integer mathematics for game rules, which gives the same on every machine."""

from ecs._compile import kernel
from ecs._compile.integers import greatest, highest_bit, integer
from ecs._data.records import Point
from ecs._tick.arithmetic import QUARTER, SINES, times_sine, whole_root

_LARGEST = 1 << 30
# The root of the greatest integer of 64 bits, less one so that a guess above it can be squared.
_LARGEST_SQUARE = 3_037_000_498**2


@kernel
def _side(value: int) -> int:
    if not -_LARGEST <= integer(value) <= _LARGEST:
        raise ValueError("x, y and length must be within 2**30 of zero")
    return integer(value)


@kernel
def isqrt(number: int) -> int:
    """Return the square root, rounded down."""
    if integer(number) < 0:
        raise ValueError("number must not be negative")
    if number < _LARGEST_SQUARE:
        return whole_root(integer(number))
    return 3_037_000_498 + int(number >= 3_037_000_499 * 3_037_000_499)


@kernel
def sine(degrees: int, length: int) -> int:
    """Return `length` times the sine of an angle, rounded to the nearest."""
    size = times_sine(abs(_side(length)), integer(degrees) % 360 * 10)
    return size if length > 0 else -size


@kernel
def cosine(degrees: int, length: int) -> int:
    """Return `length` times the cosine of an angle, rounded to the nearest."""
    return sine(integer(degrees) % 360 + 90, length)


@kernel
def angle_of(x: int, y: int) -> int:
    """Return a vector's nearest whole degree, from 0 to 359 clockwise from the x axis.

    That is `atan2(y, x)`, since y runs down. The zero vector has the angle 0.
    """
    across, down, low, high = abs(_side(x)), abs(_side(y)), 0, 90
    while low < high:
        middle = low + high >> 1
        # Is the vector past the half degree that follows?
        sine, cosine = int(SINES[10 * middle + 5]), int(SINES[QUARTER - 10 * middle - 5])
        if down * cosine > across * sine:
            low = middle + 1
        else:
            high = middle
    angle = 180 - low if x < 0 else low
    return (360 - angle) % 360 if y < 0 else angle


@kernel
def _rounded(dividend: int, divisor: int) -> int:
    size = (abs(dividend) + (divisor >> 1)) // divisor
    return size if dividend > 0 else -size


@kernel
def scale_to(x: int, y: int, length: int) -> Point:
    """Return a vector of the same direction with about that length. Zero stays zero."""
    across, down, wanted = _side(x), _side(y), _side(length)
    largest = greatest(abs(across), abs(down))
    if not largest:
        return Point(0, 0)
    # A short vector is first made long, or its root would be too coarse.
    places = greatest(29 - highest_bit(largest), 0)
    across, down = across << places, down << places
    own = whole_root(across * across + down * down)
    return Point(_rounded(across * wanted, own), _rounded(down * wanted, own))
