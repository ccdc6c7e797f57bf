"""Tiled's JSON, as records that know their place."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loaders._errors import LevelError, Location
from loaders._files import read_bytes
from loaders._limits import MEBIBYTE, check_limit
from loaders._text import Locator
from loaders.level_json._syntax import STRING, parse, top_level_keys
from loaders.tiled._limits import MAX_ELEMENTS
from loaders.tiled._record import Record

_TILED_KEYS = {"layers", "tilesets", "orientation", "tiledversion", "tileheight", "object"}
_LEVEL_KEYS = {"entities", "game", "tick_ms", "metadata"}
_LIST_OF_CELLS = re.compile(r'("data"\s*+:\s*+)\[(\s*+[0-9][0-9,\s]*+)\]', re.ASCII)
_STRING_OR_BRACE = re.compile(STRING + "|[{}]")


def holds_tiled_json(path: Path) -> bool:
    """Tell Tiled's JSON from Level JSON by the first top-level key that only one of them has."""
    # Bad bytes are for the chosen document to report.
    start = read_bytes(path, 4 * MEBIBYTE).decode(errors="replace")
    telling = (key for key in top_level_keys(start) if key in _TILED_KEYS or key in _LEVEL_KEYS)
    return next(telling, None) in _TILED_KEYS


def parse_json(text: str, file: str) -> Record:
    """Parse a map, a tileset or a template."""
    check_limit(text.count("{"), MAX_ELEMENTS, "JSON objects", Location(file))
    # Quotes in place of the brackets make the cells CSV for numpy, and keep every offset.
    text = _LIST_OF_CELLS.sub(r'\1"\2"', text)
    records: list[Record] = []

    def keep(pairs: list[tuple[str, Any]]) -> Record:
        records.append(Record(pairs))
        return records[-1]

    root = parse(text, file, json.JSONDecoder(object_pairs_hook=keep, strict=False))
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
