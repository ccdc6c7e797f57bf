"""JSON values: checking them by their path, and finding where a path stands in the text."""

import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from loaders._encodings import MAX_DEPTH, TOO_DEEP, TOO_LONG, check_items, decode_json
from loaders._errors import MAX_ENTITIES, is_integer, quoted, suggest

# The keys and indices that lead from the top of a file to a value.
JsonPath: TypeAlias = tuple[str | int, ...]


class BadValueError(Exception):
    """The value at `steps` is wrong. `at_key` blames its key instead."""

    def __init__(
        self, steps: JsonPath, message: str, remedy: str | None = None, *, at_key: bool = False
    ) -> None:
        super().__init__(message)
        self.steps = steps
        self.message = message
        self.remedy = remedy
        self.at_key = at_key


class ObjectWithRepeat(dict[str, Any]):
    """An object in which the file gave the key `repeated` more than once."""

    repeated: str


def require_object(value: object, steps: JsonPath) -> dict[str, Any]:
    if isinstance(value, ObjectWithRepeat):
        message = f"the key {quoted(value.repeated)} is given twice"
        raise BadValueError((*steps, value.repeated), message, "keep one", at_key=True)
    if not isinstance(value, dict):
        raise wrong_value(value, steps, "an object")
    return value


def require_list(value: object, steps: JsonPath) -> list[Any]:
    if not isinstance(value, list):
        raise wrong_value(value, steps, "a list")
    return value


def require_keys(
    members: dict[str, Any],
    steps: JsonPath,
    required: Collection[str],
    optional: Collection[str] = (),
) -> None:
    for key in members:
        if key not in required and key not in optional:
            remedy = suggest(key, [*required, *optional])
            raise BadValueError((*steps, key), f"unknown key {quoted(key)}", remedy, at_key=True)
    for key in required:
        if key not in members:
            raise BadValueError(steps, f"{_name(steps)} has no {key!r}", "add it")


def require_integer(value: Any, steps: JsonPath, lowest: int, highest: int) -> None:
    if not is_integer(value, lowest, highest):
        raise wrong_value(value, steps, f"an integer from {lowest:,} to {highest:,}")


def require_name(value: object, steps: JsonPath) -> None:
    if not (isinstance(value, str) and value and value.isprintable()):
        raise wrong_value(value, steps, "a name in double quotes")


def require_plain(value: object, steps: JsonPath) -> None:
    """Demand a value that JSON writes and reads back unchanged, here and in other programs."""
    if isinstance(value, dict | list):
        _require_plain_children(value, steps)
    elif isinstance(value, str):
        _require_text(value, steps)
    elif isinstance(value, int):
        if not -(2**63) <= value < 2**63:
            raise BadValueError(steps, TOO_LONG, "write it as a string")
    elif value is not None and not (isinstance(value, float) and math.isfinite(value)):
        raise wrong_value(value, steps, "a finite number, string, boolean, null, list or object")


def wrong_value(value: object, steps: JsonPath, expected: str) -> BadValueError:
    return BadValueError(steps, f"{_name(steps)} must be {expected}, not {_describe(value)}")


def _require_plain_children(value: dict[Any, Any] | list[Any], steps: JsonPath) -> None:
    if len(steps) >= MAX_DEPTH:
        raise BadValueError(steps, TOO_DEEP, "flatten them")
    if isinstance(value, list):
        for index, item in enumerate(value):
            require_plain(item, (*steps, index))
        return
    for key, member in require_object(value, steps).items():
        if not isinstance(key, str):
            raise wrong_value(key, steps, "keyed by strings")
        _require_text(key, steps)
        require_plain(member, (*steps, key))


def _require_text(text: str, steps: JsonPath) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadValueError(steps, f"{quoted(text)} holds half of a surrogate pair") from None


def _name(steps: JsonPath) -> str:
    if not steps:
        return "the level"
    last = steps[-1]
    return f"item {last} of {_name(steps[:-1])}" if isinstance(last, int) else quoted(last)


def _describe(value: object) -> str:
    if isinstance(value, str):
        return f"the string {quoted(value)}"
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, int) and value.bit_length() > 64:
        return "an integer of more than 64 bits"
    if value is None or isinstance(value, int | float):
        return json.dumps(value)
    return f"a {type(value).__name__}"


_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_read_value = json.JSONDecoder().raw_decode


class Child(NamedTuple):
    step: str | int
    key_offset: int  # For an item of a list, the same as its value's.
    value_offset: int


def parse(text: str, file: str) -> Any:
    """Parse JSON. An object that repeats a key comes back as an ObjectWithRepeat."""
    check_items(text, file, ("entities", "parts"), MAX_ENTITIES, ("properties", "metadata"))
    return decode_json(text, file, json.JSONDecoder(object_pairs_hook=_make_object))


def children(text: str, offset: int) -> Iterator[Child]:
    """Walk the list or object that starts at `offset` in valid JSON."""
    is_object = text[offset] == "{"
    offset = _skip(text, offset + 1)
    for index in count():
        if text[offset] in "]}":
            return
        child = Child(index, offset, offset)
        if is_object:
            key, key_end = _read_value(text, offset)
            child = Child(key, offset, _skip(text, key_end))
        yield child
        offset = _skip(text, _read_value(text, child.value_offset)[1])


def find(text: str, steps: JsonPath, *, last: bool = False) -> Child:
    """Find a value in valid JSON. Of a repeated key, `last` picks the one that the parser kept."""
    start = _skip(text, 0)
    found = Child("", start, start)
    for step in steps:
        matches = (child for child in children(text, found.value_offset) if child.step == step)
        found = list(matches)[-1] if last and isinstance(step, str) else next(matches)
    return found


def _skip(text: str, offset: int) -> int:
    gap = _BETWEEN_VALUES.match(text, offset)
    return gap.end() if gap else offset


def _make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    marked = ObjectWithRepeat(members)
    [(marked.repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
    return marked
