"""What an author writes on a map, layer, tile or object: a name, a class and properties."""

import sys
from dataclasses import dataclass, field
from typing import Any

from loaders._errors import LevelError
from loaders.tiled._limits import MAX_DEPTH
from loaders.tiled._record import Record, make_record


@dataclass(frozen=True, eq=False)
class Label:
    """Compared by identity, so that what it means can be worked out once and kept."""

    name: str = ""
    class_name: str = ""
    properties: dict[str, Any] = field(default_factory=dict)

    def over(self, base: "Label") -> "Label":
        """Fill what this label leaves unsaid from a template's or a tile's."""
        return Label(
            self.name or base.name,
            self.class_name or base.class_name,
            base.properties | self.properties,
        )

    def describe(self) -> dict[str, Any]:
        """Return fresh entity properties for what is not empty."""
        values = {"name": self.name, "class": self.class_name, "properties": _copy(self.properties)}
        return {key: value for key, value in values.items() if value}


def read_label(record: Record, *, type_is_class: bool = False) -> Label:
    """Read a label. Objects and tiles spell their class "type", except in Tiled 1.9."""
    class_name = record.text("class") or (record.text("type") if type_is_class else "")
    return Label(record.text("name"), class_name, _properties(record, 0))


def count_values(value: object) -> int:
    """Count the values that `describe` would copy."""
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + sum(map(count_values, value)) if isinstance(value, list) else 1


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _copy(member) for name, member in value.items()}
    return list(map(_copy, value)) if isinstance(value, list) else value


def _properties(owner: Record, depth: int) -> dict[str, Any]:
    if isinstance(owner.get("properties"), Record):
        # Before Tiled 1.2, JSON had one object of values and another of their types.
        entries = _entries(owner.record("properties"), owner.record("propertytypes"))
    else:
        entries = owner.records("properties")
    for entry in entries:
        if "name" not in entry:
            raise entry.wrong("name", "the property a name")
    return {entry.text("name"): _value(entry, depth + 1) for entry in entries}


def _entries(values: Record, types: dict[str, Any]) -> list[Record]:
    return [
        make_record({"name": name, "value": value, "type": types.get(name, "")}, values.location)
        for name, value in values.items()
    ]


def _value(entry: Record, depth: int) -> Any:
    if depth > MAX_DEPTH:
        message = f"properties are nested more than {MAX_DEPTH} deep"
        raise LevelError(entry.location, message, "flatten them")
    match entry.text("type") or _type_of(entry.get("value")):
        case "int" | "object":
            return entry.integer("value", -(2**63), 2**63 - 1, 0)
        case "float":
            return entry.number("value", most=sys.float_info.max)
        case "bool":
            return entry.flag("value")
        case "list":
            return [_value(item, depth + 1) for item in entry.records("value")]
        case "class" if isinstance(entry.get("value"), Record):
            members = _entries(entry.record("value"), {})
            return {member.text("name"): _value(member, depth + 1) for member in members}
        case "class":
            return _properties(entry, depth)
    return entry.text("value")


def _type_of(value: object) -> str:
    """Name the type of a value that JSON gives bare, as it does the members of a class."""
    return "class" if isinstance(value, Record) else type(value).__name__
