"""An element or object of a Tiled file, whose values are checked as they are asked for."""

import re
from collections.abc import Collection
from typing import Any

from loaders._errors import LevelError, Location, quoted, suggest
from loaders._limits import MAX_PIXELS

_INTEGER = re.compile(r"\s*[-+]?[0-9]{1,20}\s*")
_NUMBER = re.compile(r"\s*+[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_KEY_OF_FILE_TYPE = {"map": "layers", "template": "object", "tileset": "tilewidth"}


class Record(dict[str, Any]):
    """Values under the names of Tiled's JSON. Those from XML are still strings."""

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


def file_type(root: Record) -> str | None:
    """Tell a "map", a "template" and a "tileset" apart. Old JSON files do not say."""
    if "type" in root:
        return next((name for name in _KEY_OF_FILE_TYPE if root["type"] == name), None)
    return next((name for name, key in _KEY_OF_FILE_TYPE.items() if key in root), None)
