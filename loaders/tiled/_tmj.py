"""Tiled's JSON, as records that know their place."""

import json
import re
from collections.abc import Iterator
from typing import Any

from loaders._errors import LevelError, Location
from loaders._json import STRING, decode_json
from loaders._limits import check_limit
from loaders._text import Locator
from loaders.tiled._limits import MAX_ELEMENTS
from loaders.tiled._record import Record

_LIST_OF_CELLS = re.compile(r'("data"\s*+:\s*+)\[(\s*+[0-9][0-9,\s]*+)\]', re.ASCII)
_STRING_OR_BRACE = re.compile(STRING + "|[{}]")


def parse_json(text: str, file: str) -> Record:
    """Parse a map, a tileset or a template."""
    check_limit(text.count("{"), MAX_ELEMENTS, "JSON objects", Location(file))
    # Quotes in place of the brackets make the cells CSV for numpy, and keep every offset.
    text = _LIST_OF_CELLS.sub(r'\1"\2"', text)
    records: list[Record] = []

    def keep(pairs: list[tuple[str, Any]]) -> Record:
        records.append(Record(pairs))
        return records[-1]

    root = decode_json(text, file, json.JSONDecoder(object_pairs_hook=keep, strict=False))
    if not isinstance(root, Record):
        raise LevelError(Location(file), "this is not a Tiled file: it holds no JSON object")
    for record, location in zip(records, _object_starts(text, file), strict=True):
        record.location = location
    return root


def _object_starts(text: str, file: str) -> Iterator[Location]:
    """Yield where each object opens, in the order in which the parser closes them."""
    locate, still_open = Locator(text, file), []
    for token in _STRING_OR_BRACE.finditer(text):
        if text[token.start()] == "{":
            still_open.append(locate(token.start()))
        elif text[token.start()] == "}":
            yield still_open.pop()
