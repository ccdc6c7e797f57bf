"""An editor's file as records that know their place, and the limits on one map."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from loaders._encodings import STRING, decode_json
from loaders._errors import (
    MAX_ENTITIES,
    MAX_PIXELS,
    MEBIBYTE,
    LevelError,
    Location,
    check_limit,
    quoted,
    suggest,
)
from loaders._files import Locator, check_characters, read_bytes
from loaders._level import MAX_GRID_CELLS

MAX_FILE_BYTES = 64 * MEBIBYTE
MAX_ELEMENTS = 2_000_000
MAX_DEPTH = 32
MAX_LEVELS = 10_000
MAX_LAYERS = 10_000
MAX_TILESETS = 10_000
MAX_CHUNKS = 300_000
MAX_OUTLINE_POINTS = 2_000
MAX_SPLITTING_STEPS = 30_000_000
MAX_COPIED_VALUES = 5_000_000


class Quota:
    """A count that one map must not take past its limit."""

    def __init__(self, limit: int, things: str) -> None:
        self._limit = limit
        self._things = things
        self._count = 0

    def spend(self, count: int, location: Location) -> None:
        self.check_ahead(count, location)
        self._count += count

    def check_ahead(self, count: int, location: Location) -> None:
        """Refuse now what would be refused after much work."""
        check_limit(self._count + count, self._limit, self._things, location)


class Budget:
    """All the quotas of one map. Each is charged before the work that it limits is done."""

    def __init__(self) -> None:
        self.external_bytes = Quota(MAX_FILE_BYTES, "bytes of tilesets and templates")
        self.layers = Quota(MAX_LAYERS, "layers")
        self.objects = Quota(MAX_ENTITIES, "objects")
        self.chunks = Quota(MAX_CHUNKS, "chunks")
        self.cells_read = Quota(MAX_GRID_CELLS, "cells in all layers")
        self.cells_kept = Quota(MAX_GRID_CELLS, "cells in and between chunks")
        self.palette_entries = Quota(MAX_ENTITIES, "kinds of tile, summed over the layers")
        self.bodies = Quota(MAX_ENTITIES, "entities and parts")
        self.splitting_steps = Quota(MAX_SPLITTING_STEPS, "steps to split concave polygons")
        # The file has a template or a tile only once, but each use makes a copy, and so counts
        # again.
        self.points = Quota(MAX_COPIED_VALUES, "corners of shapes")
        self.properties = Quota(MAX_COPIED_VALUES, "property values")


_INTEGER = re.compile(r"\s*[-+]?[0-9]{1,20}\s*")
_NUMBER = re.compile(r"\s*+[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?\s*")
# Tiled puts the opacity first.
_COLOUR = re.compile("#?([0-9a-f]{2})?([0-9a-f]{6})", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


class Record(dict[str, Any]):
    """The values of a JSON object or an XML element. Those from XML are still strings."""

    __slots__ = ("location",)
    location: Location

    def text(self, name: str) -> str:
        value = self.get(name, "")
        if not isinstance(value, str) or _SURROGATE.search(value):
            raise self.wrong(name, "text")
        return value

    def choice(self, name: str, choices: Collection[str], default: str = "") -> str:
        value = self.text(name) or default
        if value != default and value not in choices:
            message = f"unknown {name} {quoted(value)}"
            raise LevelError(self.location, message, suggest(value, choices))
        return value

    def integer(self, name: str, lowest: int, highest: int, default: int | None = None) -> int:
        """Return a whole number, which must be there unless it has a default."""
        if name not in self and default is not None:
            return default
        value = as_number(self.get(name))
        if value is None or not lowest <= value <= highest or value != int(value):
            raise self.wrong(name, f"an integer from {lowest:,} to {highest:,}")
        return int(value)

    def number(self, name: str, default: float = 0.0, most: float = MAX_PIXELS) -> float:
        value = as_number(self.get(name, default))
        if value is None or not abs(value) <= most:
            raise self.wrong(name, f"a number within ±{most:,.9g}, such as 1.5")
        return float(value)

    def flag(self, name: str, default: bool = False) -> bool:
        value = as_flag(self.get(name, default))
        if value is None:
            raise self.wrong(name, "true or false")
        return value

    def colour(self, name: str) -> list[int] | None:
        """Return red, green, blue and opacity from 0 to 255, if there is a colour."""
        if not (text := self.text(name).strip()):
            return None
        if not (found := _COLOUR.fullmatch(text)):
            raise self.wrong(name, "a colour such as #ff8000")
        return list(bytes.fromhex(found[2] + (found[1] or "ff")))

    def record(self, name: str) -> "Record":
        """Return the record of this name, or an empty one."""
        value = self[name] if name in self else make_record({}, self.location)
        if not isinstance(value, Record):
            raise self.wrong(name, "an object")
        return value

    def records(self, name: str) -> list["Record"]:
        values = self.get(name, [])
        if not isinstance(values, list) or not all(isinstance(item, Record) for item in values):
            raise self.wrong(name, "a list of objects")
        return values

    def wrong(self, name: str, expected: str) -> LevelError:
        if name not in self:
            return LevelError(self.location, f"{quoted(name)} is missing", f"give {expected}")
        value = "null" if self[name] is None else self[name]
        found = "" if isinstance(value, dict | list) else f", not {quoted(str(value))}"
        return LevelError(self.location, f"{quoted(name)} must be {expected}{found}")


def make_record(values: dict[str, Any], location: Location) -> Record:
    record = Record(values)
    record.location = location
    return record


def read_opacity(record: Record, default: float = 1.0, name: str = "opacity") -> float:
    return min(max(record.number(name, default), 0.0), 1.0)


def as_number(value: object) -> float | None:
    """Read a number or its spelling, keeping an integer exact."""
    if isinstance(value, str):
        if _INTEGER.fullmatch(value):
            return int(value.strip())
        return float(value.strip()) if _NUMBER.fullmatch(value) else None
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def as_flag(value: object) -> bool | None:
    """Read true or false, in any spelling that Tiled has used."""
    return _FLAGS.get(str(value).lower()) if isinstance(value, str | int) else None


_STRING_OR_BRACE = re.compile(STRING + "|[{}]")


def parse_records(text: str, file: str, wanted: str) -> Record:
    """Parse JSON whose objects become records. `wanted` says what the file should be."""
    check_characters(text, file, "{", MAX_ELEMENTS, "JSON objects")
    records: list[Record] = []

    def keep(pairs: list[tuple[str, Any]]) -> Record:
        records.append(Record(pairs))
        return records[-1]

    root = decode_json(text, file, json.JSONDecoder(object_pairs_hook=keep, strict=False))
    if not isinstance(root, Record):
        raise LevelError(Location(file), f"this is not {wanted}: it holds no JSON object")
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


# One letter before the colon is a drive. Two slashes name a host, on Windows.
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.IGNORECASE)


def path_within(folder: str, name: str) -> str:
    """Respell a path that a file in `folder` gives, with forward slashes and no detours."""
    name = name.replace("\\", "/")
    if not name or _REMOTE.match(name):
        return name
    return posixpath.normpath(posixpath.join(folder, name))


def read_named(folder: Path, name: str, wanted: str, origin: Location, most: int) -> bytes:
    """Read up to `most` bytes of a file that another names. A failure is blamed on `origin`."""
    if _REMOTE.match(name):
        message = f"the {wanted} {quoted(name)} is not a local file"
        raise LevelError(origin, message, "save a copy beside the map, and name that")
    try:
        return read_bytes(folder / name, most)
    except LevelError as error:
        remedy = "put the file there, or correct the path"
        raise LevelError(origin, f"{wanted} {quoted(name)}: {error.message}", remedy) from None
