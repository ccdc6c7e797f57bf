"""One tag of a board file: `[name key="value" ...]`."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from loaders._errors import LevelError, quoted, suggest
from loaders._text import Locator

_KEYS_BY_TAG = {
    "symbol": ("char", "class", "args"),
    "board": ("ball", "ballargs", "paddle", "paddleargs"),
}
# Word processors curl quotes, and not always the right way round.
_DOUBLE_QUOTES = '"\u201c\u201d\u201e'
_SINGLE_QUOTES = "'\u2018\u2019"

# A line that opens with a bracket is still a comment, unless it has a tag's name or a value.
TAG_START = re.compile(
    r"(?<![^\r\n])[^\S\r\n]*+(?P<bracket>\[)[^\S\r\n]*+"
    r"(?P<name>(?:/[^\S\r\n]*+)?(?:symbol|board)\b"
    rf"|\w++(?=[^\r\n=\]]*+=\s*+[{_DOUBLE_QUOTES}]))",
    re.IGNORECASE,
)
_KEY = re.compile(r"\s*+(?P<key>\w[\w \t]*+)\s*+=\s*+")
_VALUE = re.compile(
    "|".join(
        f"[{quotes}][^{quotes}\r\n]*+[{quotes}]" for quotes in (_DOUBLE_QUOTES, _SINGLE_QUOTES)
    )
)
_TAG_END = re.compile(r"\s*+\]")


class Value(NamedTuple):
    """The text between a pair of quotes, and the offset at which it starts."""

    text: str
    offset: int


@dataclass(frozen=True)
class Tag:
    name: str
    values: dict[str, Value]
    start: int
    end: int


def read_tag(opening: re.Match[str], locate: Locator) -> Tag:
    """Read the tag that TAG_START found, and demand exactly the values that belong in it."""
    name, start = opening["name"].lower(), opening.start("bracket")
    if name.startswith("/"):
        raise LevelError(locate(start), "this closing tag has nothing to close", "remove it")
    if name not in _KEYS_BY_TAG:
        raise LevelError(locate(start), f"unknown tag {quoted(name)}", suggest(name, _KEYS_BY_TAG))
    values, end = _read_values(opening.string, opening.end(), name, locate)
    for key in _KEYS_BY_TAG[name]:
        if key not in values:
            raise LevelError(locate(start), f"the {name} tag has no {key!r}", f'add {key}="..."')
    return Tag(name, values, start, end)


def _read_values(text: str, offset: int, tag: str, locate: Locator) -> tuple[dict[str, Value], int]:
    values: dict[str, Value] = {}
    while not (closing := _TAG_END.match(text, offset)):
        assignment = _KEY.match(text, offset)
        if not assignment:
            remedy = 'close each quote and the tag, and write every value as name="value"'
            raise LevelError(locate(offset), f"expected a value or ] in the {tag} tag", remedy)
        key = "".join(assignment["key"].lower().split())
        if key in values:
            raise LevelError(locate(assignment.start("key")), f"{key!r} is given twice", "keep one")
        if key not in _KEYS_BY_TAG[tag]:
            message, remedy = f"a {tag} tag has no {quoted(key)}", suggest(key, _KEYS_BY_TAG[tag])
            raise LevelError(locate(assignment.start("key")), message, remedy)
        values[key], offset = _read_value(text, assignment.end(), key, locate)
    return values, closing.end()


def _read_value(text: str, offset: int, key: str, locate: Locator) -> tuple[Value, int]:
    if key == "char" and text.startswith(('"""', "'\"'", '"\\""'), offset):
        message = "a double quote cannot be a symbol"
        raise LevelError(locate(offset + 1), message, "pick another character")
    value = _VALUE.match(text, offset)
    if not value:
        message = f"the value of {key!r} is not between quotes"
        raise LevelError(locate(offset), message, f'write {key}="..." on one line')
    return Value(value.group()[1:-1], offset + 1), value.end()
