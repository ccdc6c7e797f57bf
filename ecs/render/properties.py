"""Reading a level's properties for a theme. They may be any JSON, and a wrong one is ignored."""

from collections.abc import Mapping
from typing import Any

from ecs import MAX_COORDINATE

__all__ = ["integer", "integers", "items", "number", "numbers", "pair", "text"]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) <= MAX_COORDINATE


def integer(values: Mapping[str, Any], name: str, default: int = 0) -> int:
    """Return a number as an integer, or the default."""
    return int(values[name]) if _is_number(values.get(name)) else default


def number(values: Mapping[str, Any], name: str, default: float = 0) -> float:
    """Return a number, which may have a fraction, or the default."""
    return float(values[name]) if _is_number(values.get(name)) else default


def text(values: Mapping[str, Any], name: str) -> str:
    """Return a string, or the empty one."""
    value = values.get(name)
    return value if isinstance(value, str) else ""


def items(values: Mapping[str, Any], name: str, kind: type) -> list[Any]:
    """Return a list's items of one type."""
    value = values.get(name)
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []


def numbers(value: object, count: int) -> tuple[float, ...] | None:
    """Return a list of exactly `count` numbers, or None."""
    if isinstance(value, list | tuple) and len(value) == count and all(map(_is_number, value)):
        return tuple(value)
    return None


def integers(value: object, count: int) -> tuple[int, ...] | None:
    """Return a list of exactly `count` numbers as integers, or None."""
    found = numbers(value, count)
    return None if found is None else tuple(map(int, found))


def pair(values: Mapping[str, Any], name: str, default: tuple[int, int]) -> tuple[int, int]:
    """Return a list of two numbers as integers, or the default."""
    first, second = integers(values.get(name), 2) or default
    return first, second
