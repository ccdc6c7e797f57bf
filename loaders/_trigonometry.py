"""Cosine and sine from plain arithmetic, because each platform's own differ in the last bit."""

import math
from functools import lru_cache

_SERIES_TERMS = 9


@lru_cache(maxsize=4096)
def cos_sin(degrees: float) -> tuple[float, float]:
    """Return the cosine and sine: exact at right angles, and alike in all eight octants."""
    quadrant, rest = divmod(math.fmod(abs(degrees), 360.0), 90.0)
    if rest == 0:
        cos, sin = 1.0, 0.0
    elif rest == 45:
        cos = sin = math.sqrt(0.5)
    elif rest < 45:
        cos, sin = _series(rest)
    else:
        sin, cos = _series(90 - rest)
    for _ in range(int(quadrant)):
        cos, sin = -sin, cos
    return (cos, -sin) if degrees < 0 else (cos, sin)


def _series(degrees: float) -> tuple[float, float]:
    radians = degrees * (math.pi / 180)
    square = radians * radians
    cos = sin = 1.0
    for power in range(2 * _SERIES_TERMS, 0, -2):
        cos = 1 - cos * square / (power * (power - 1))
        sin = 1 - sin * square / (power * (power + 1))
    return cos, sin * radians
