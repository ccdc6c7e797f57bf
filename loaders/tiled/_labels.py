"""Names, classes and custom properties, with the defaults that a Tiled project gives a class."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from loaders._errors import MEBIBYTE, LevelError, Location, Problem, check_limit
from loaders._files import decode, read_bytes
from loaders._tilemap.model import Label, count_values
from loaders._tilemap.options import folders_above
from loaders._tilemap.records import (
    MAX_DEPTH,
    Budget,
    Record,
    make_record,
    parse_records,
    path_within,
)
from loaders.tiled._syntax import Externals

_MAX_PROJECT_BYTES = 4 * MEBIBYTE
_MOST_DEFAULTS = 1_000


class ProjectClasses:
    """The classes of the nearest `.tiled-project`, in the map's folder or above it.

    The map does not name its project, so one that cannot be read is a warning and no error.
    """

    def __init__(self, map_path: Path) -> None:
        self.warnings: list[Problem] = []
        self._defaults: dict[str, dict[str, Any]] = {}
        for folder in folders_above(map_path):
            if path := min(folder.glob("*.tiled-project"), default=None):
                try:
                    self._read(path, map_path)
                except LevelError as error:
                    self._defaults = {}
                    message = f"this project's class defaults are not used: {error.message}"
                    self.warnings.append(Problem(error.location, message))
                return

    @property
    def are_known(self) -> bool:
        return bool(self._defaults)

    def defaults(self, class_name: str) -> dict[str, Any]:
        return self._defaults.get(class_name, {})

    def _read(self, path: Path, map_path: Path) -> None:
        data = read_bytes(path, _MAX_PROJECT_BYTES + 1)
        check_limit(len(data), _MAX_PROJECT_BYTES, "bytes in a project", Location(str(path)))
        root = parse_records(decode(data, path), str(path), "a Tiled project")
        self._folder = Path(os.path.relpath(path.parent, map_path.parent)).as_posix()
        types = root.records("propertyTypes")
        self._classes = {each.text("name"): each for each in types if each.text("type") == "class"}
        for name in self._classes:
            self._work_out(name, 0)

    def _work_out(self, name: str, depth: int) -> dict[str, Any]:
        if name in self._classes and name not in self._defaults:
            record, values = self._classes[name], {}
            _check_depth(record, depth)
            for member in record.records("members"):
                value = _Values(self._folder).of(member, depth)
                if isinstance(value, dict):
                    inner = member.text("propertyType") or member.text("propertytype")
                    value = _overlaid(self._work_out(inner, depth + 1), value)
                values[member.text("name")] = value
                if isinstance(value, dict):
                    things = "default values in a class"
                    check_limit(count_values(values), _MOST_DEFAULTS, things, record.location)
            self._defaults[name] = values
        return self.defaults(name)


def _overlaid(defaults: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    return defaults | {
        name: _overlaid(defaults[name], value)
        if isinstance(value, dict) and isinstance(defaults.get(name), dict)
        else value
        for name, value in values.items()
    }


class LabelReader:
    """Reads the labels of one map, and of its tilesets and templates."""

    def __init__(self, externals: Externals, classes: ProjectClasses, budget: Budget) -> None:
        self._externals, self._classes, self._budget = externals, classes, budget

    def read(self, record: Record, *, type_is_class: bool = False) -> Label:
        """Read a label. Objects and tiles spell their class "type", except in Tiled 1.9."""
        class_name = record.text("class") or (record.text("type") if type_is_class else "")
        written = _Values().all_of(record, 0) if "properties" in record else {}

        def defaults(name: str) -> dict[str, Any]:
            if values := self._classes.defaults(name):
                self._budget.properties.spend(count_values(values), record.location)
            return values

        values = written
        folder = self._externals.folder_of(record)
        if written and (folder or self._classes.are_known):
            values = _Values(folder, defaults).all_of(record, 0)
        values = _overlaid(defaults(class_name), values)
        return Label(
            record.text("name"), class_name, values, (), None if values == written else written
        )


class _Values(NamedTuple):
    """Reads typed values. Paths start in `folder`, and `defaults` gives a class's members."""

    folder: str = ""
    defaults: Callable[[str], dict[str, Any]] = lambda name: {}

    def all_of(self, owner: Record, depth: int) -> dict[str, Any]:
        if isinstance(owner.get("properties"), Record):
            # Before Tiled 1.2, JSON had one object of values and another of their types.
            entries = _entries(owner.record("properties"), owner.record("propertytypes"))
        else:
            entries = owner.records("properties")
        for entry in entries:
            if "name" not in entry:
                raise entry.wrong("name", "the property a name")
        return {entry.text("name"): self.of(entry, depth + 1) for entry in entries}

    def of(self, entry: Record, depth: int) -> Any:
        _check_depth(entry, depth)
        match entry.text("type") or _type_of(entry.get("value")):
            case "int" | "object":
                return entry.integer("value", -(2**63), 2**63 - 1, 0)
            case "float":
                return entry.number("value", most=sys.float_info.max)
            case "bool":
                return entry.flag("value")
            case "file" if self.folder not in ("", "."):
                return path_within(self.folder, entry.text("value"))
            case "list":
                return [self.of(item, depth + 1) for item in entry.records("value")]
            case "class":
                return _overlaid(
                    self.defaults(entry.text("propertytype")), self._members(entry, depth)
                )
        return entry.text("value")

    def _members(self, entry: Record, depth: int) -> dict[str, Any]:
        if not isinstance(entry.get("value"), Record):
            return self.all_of(entry, depth)
        members = _entries(entry.record("value"), {})
        return {member.text("name"): self.of(member, depth + 1) for member in members}


def _entries(values: Record, types: dict[str, Any]) -> list[Record]:
    return [
        make_record({"name": name, "value": value, "type": types.get(name, "")}, values.location)
        for name, value in values.items()
    ]


def _check_depth(entry: Record, depth: int) -> None:
    if depth > MAX_DEPTH:
        message = f"properties are nested more than {MAX_DEPTH} deep"
        raise LevelError(entry.location, message, "flatten them")


def _type_of(value: object) -> str:
    """Name the type of a value that JSON gives bare, as it does the members of a class."""
    return "class" if isinstance(value, Record) else type(value).__name__
