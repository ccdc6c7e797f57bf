"""The ranges that the tick is exact within."""

import operator

# Raised whenever the same level, seed and inputs would give another digest.
RULES_VERSION = 1

CENTIPIXELS = 100

# Coordinate plus size plus a tick's travel stays well inside the 30 bits of a packed box.
MAX_COORDINATE = 100_000_000
MAX_SIZE = 100_000_000
MAX_SPEED = 1_000_000
MAX_DURATION = 1_000_000_000

SLOT_BITS = 24
MAX_ENTITIES = 1 << SLOT_BITS

ALL_LAYERS = 0xFFFF_FFFF
INT64_MAX = (1 << 63) - 1

# No generation is zero, so this handle is never alive and an unset field reads as "nobody".
NO_ENTITY = 0


def within(name: str, value: int, low: int, high: int) -> int:
    if not low <= operator.index(value) <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}, not {value:,}")
    return operator.index(value)
