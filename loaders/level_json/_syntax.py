"""JSON text: the standard parser reads it, and this module finds where its values stand."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from loaders._json import decode_json
from loaders.level_json._values import ObjectWithRepeat, Steps

_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_read_value = json.JSONDecoder().raw_decode


class Child(NamedTuple):
    step: str | int
    key_offset: int  # For an item of a list, the same as its value's.
    value_offset: int


def parse(text: str, file: str) -> Any:
    """Parse JSON. An object that repeats a key comes back as an ObjectWithRepeat."""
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


def find(text: str, steps: Steps, *, last: bool = False) -> Child:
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
