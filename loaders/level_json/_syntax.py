"""JSON text: the standard parser reads it, and this module finds where its values stand."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from typing import Any, NamedTuple

from loaders._errors import LevelError, Location
from loaders._limits import check_limit
from loaders._text import Locator
from loaders.level_json._values import MAX_DEPTH, TOO_DEEP, TOO_LONG, ObjectWithRepeat, Steps

MAX_PUNCTUATION = 10_000_000
# The last quote is optional, or an unclosed string would be scanned again from each quote in it.
STRING = r'"(?:[^"\\]++|\\.)*+"?'

_TOKENS_NEAR_THE_START = 100_000
_COLON = re.compile(r"\s*:")
_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_STRING_BRACKET_OR_LONG_INTEGER = re.compile(
    STRING + r"|(?P<open>[\[{])|(?P<close>[\]}])|(?P<long>[0-9]{100})"
)
_REMEDY_BY_CHARACTER = {
    **dict.fromkeys("'\u2018\u2019\u201c\u201d\u201e", 'use straight double quotes (")'),
    **dict.fromkeys("/#", "JSON has no comments, so delete this one"),
    **dict.fromkeys(",]}", "look for a comma too many, or a missing value or bracket"),
    **dict.fromkeys("\xa0\u200b\ufeff", "delete the invisible character here"),
    "`": "remove the backticks",
    "": "the file ends too early",
}
_read_value = json.JSONDecoder().raw_decode


class Child(NamedTuple):
    step: str | int
    key_offset: int  # For an item of a list, the same as its value's.
    value_offset: int


def parse(text: str, file: str, decoder: json.JSONDecoder | None = None) -> Any:
    """Parse JSON. By default, an object that repeats a key comes back as an ObjectWithRepeat."""
    # A value takes far more memory than text, so the size of the file alone is no bound.
    punctuation = sum(map(text.count, ",[{"))
    check_limit(punctuation, MAX_PUNCTUATION, "commas and opening brackets", Location(file))
    try:
        return (decoder or json.JSONDecoder(object_pairs_hook=_make_object)).decode(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        message = f"not valid JSON: {cause[0].lower()}{cause[1:]}"
        remedy = _REMEDY_BY_CHARACTER.get(text[error.pos : error.pos + 1])
        raise LevelError(Locator(text, file)(error.pos), message, remedy) from None
    except (RecursionError, ValueError):
        offset, message = _first_excess(text)
        raise LevelError(Locator(text, file)(offset), message) from None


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


def top_level_keys(text: str) -> Iterator[str]:
    """Yield the outermost object's keys near the start of a text that may not be valid JSON."""
    depth = 0
    for token in islice(_STRING_BRACKET_OR_LONG_INTEGER.finditer(text), _TOKENS_NEAR_THE_START):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth == 1 and not token.lastgroup and _COLON.match(text, token.end()):
            yield token.group()[1:-1]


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


def _first_excess(text: str) -> tuple[int, str]:
    """Find the nesting or the integer at which the parser gave up without saying where."""
    depth = 0
    for token in _STRING_BRACKET_OR_LONG_INTEGER.finditer(text):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth > MAX_DEPTH:
            return token.start(), TOO_DEEP
        if token.lastgroup == "long":
            return token.start(), TOO_LONG
    return 0, TOO_DEEP
