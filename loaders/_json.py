"""The standard JSON parser, with limits and with messages that have a place and a remedy."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from loaders._errors import LevelError, Location
from loaders._limits import check_limit
from loaders._text import Locator

MAX_DEPTH = 64
TOO_DEEP = f"lists and objects are nested more than {MAX_DEPTH} deep"
TOO_LONG = "an integer must fit in 64 bits"
MAX_PUNCTUATION = 10_000_000
# The last quote is optional, or an unclosed string would be scanned again from each quote in it.
STRING = r'"(?:[^"\\]++|\\.)*+"?'

_TOKENS_NEAR_THE_START = 100_000
_COLON = re.compile(r"\s*:")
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


def decode_json(text: str, file: str, decoder: json.JSONDecoder) -> Any:
    """Return the text's value, or raise a LevelError that says where it is wrong."""
    # A value takes far more memory than text, so the size of the file alone is no bound.
    punctuation = sum(map(text.count, ",[{"))
    check_limit(punctuation, MAX_PUNCTUATION, "commas and opening brackets", Location(file))
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        message = f"not valid JSON: {cause[0].lower()}{cause[1:]}"
        remedy = _REMEDY_BY_CHARACTER.get(text[error.pos : error.pos + 1])
        raise LevelError(Locator(text, file)(error.pos), message, remedy) from None
    except (RecursionError, ValueError):
        offset, message = _first_excess(text)
        raise LevelError(Locator(text, file)(offset), message) from None


def top_level_keys(text: str) -> Iterator[str]:
    """Yield the outermost object's keys near the start of a text that may not be valid JSON."""
    depth = 0
    for token in islice(_STRING_BRACKET_OR_LONG_INTEGER.finditer(text), _TOKENS_NEAR_THE_START):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth == 1 and not token.lastgroup and _COLON.match(text, token.end()):
            yield token.group()[1:-1]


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
