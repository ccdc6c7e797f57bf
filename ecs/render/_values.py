"""A level's properties as a painter wants them. They are any JSON, and a wrong one is ignored."""

from collections.abc import Mapping
from typing import Any

from ecs import MAX_COORDINATE


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) <= MAX_COORDINATE


def integer(values: Mapping[str, Any], name: str, default: int = 0) -> int:
    return int(values[name]) if is_number(values.get(name)) else default


def text(values: Mapping[str, Any], name: str) -> str:
    value = values.get(name)
    return value if isinstance(value, str) else ""


def items(values: Mapping[str, Any], name: str, kind: type) -> list[Any]:
    """Return a list's items of one type."""
    value = values.get(name)
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []


def integers(value: object, count: int) -> tuple[int, ...] | None:
    if isinstance(value, list | tuple) and len(value) == count and all(map(is_number, value)):
        return tuple(map(int, value))
    return None


def pair(values: Mapping[str, Any], name: str, default: tuple[int, int]) -> tuple[int, int]:
    first, second = integers(values.get(name), 2) or default
    return first, second
