"""The ranges that the tick is exact within."""

import operator

RULES_VERSION = 2
"""Raised whenever the same level, seed and inputs would give another digest."""

CENTIPIXELS = 100

# Coordinate plus size plus a tick's travel stays well inside the 30 bits of a packed box.
MAX_COORDINATE = 100_000_000
"""The greatest distance of a position from zero, in pixels, on either axis."""
MAX_SIZE = 100_000_000
"""The greatest width or height of a collider, in pixels."""
MAX_SPEED = 1_000_000
"""The greatest velocity or acceleration on either axis, in centi-pixels."""
MAX_DURATION = 1_000_000_000

SLOT_BITS = 24
MAX_ENTITIES = 1 << SLOT_BITS
"""The most entities that a world can hold at once: 16,777,216."""

# The most rays in a fan, and cells in a grid around an entity.
MAX_SENSOR_ITEMS = 1 << 20

# The most nodes of a flow field, its border included.
MAX_NODES = 1 << 22

ALL_LAYERS = 0xFFFF_FFFF
"""A mask with all 32 layers."""
INT64_MAX = (1 << 63) - 1

# Generations start at 1, so no entity has this handle.
NO_ENTITY = 0
"""A handle that is never alive. It is zero, so it is false, and an unset field holds it."""


def within(name: str, value: int, low: int, high: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if not low <= number <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}, not {value:,}")
    return number
