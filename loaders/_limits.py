"""Limits that hold for every format. Each reader states those of its own syntax."""

from loaders._errors import LevelError, Location

MEBIBYTE = 1 << 20
MAX_ENTITIES = 500_000
# The core's range for a coordinate or a size.
MAX_PIXELS = 100_000_000


def check_limit(count: int, limit: int, things: str, location: Location) -> None:
    """Refuse a count that is past its limit."""
    if count > limit:
        raise LevelError(location, f"too many {things}: the limit is {limit:,}", "split the level")


def is_integer(value: object, lowest: int, highest: int) -> bool:
    """Tell whether a value is an integer in a closed range. True and False are not."""
    return type(value) is int and lowest <= value <= highest
