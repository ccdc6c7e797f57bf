"""Cosine and sine from plain arithmetic, because each platform's own differ in the last bit."""

import math

_TERMS = 24


def cos_sin(degrees: float) -> tuple[float, float]:
    """Return the cosine and sine of an angle, exactly at right angles."""
    quarter_turns, rest = divmod(degrees, 90)
    radians = rest * (math.pi / 180)
    cos, sin = 1.0, 0.0
    # The series of e to the power of i times the angle, from its far end.
    for term in range(_TERMS, 0, -1):
        cos, sin = 1 - sin * radians / term, cos * radians / term
    for _ in range(int(quarter_turns) % 4):
        cos, sin = -sin, cos
    return cos, sin
