"""The Level JSON document."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Self

from loaders._document import Document
from loaders._errors import LevelError
from loaders._files import AnyPath
from loaders._level import Entity, Level
from loaders._limits import MEBIBYTE
from loaders._shapes import Box, Polygon
from loaders._text import Locator
from loaders.level_json._overlaps import start_overlaps
from loaders.level_json._schema import check_level
from loaders.level_json._syntax import children, find, parse
from loaders.level_json._values import BadValueError
from loaders.level_json._writer import level_to_text


class LevelDocument(Document):
    """A Level JSON file."""

    format = "json"
    _max_bytes = 64 * MEBIBYTE

    @classmethod
    def from_level(cls, level: Level, path: AnyPath = "<text>") -> Self:
        """Make the document that stores `level`. No file is written."""
        return cls(level_to_text(level), path)

    def set_level(self, level: Level) -> None:
        """Make this document store `level`, in the standard layout."""
        self.update(level_to_text(level))

    def _parse(self, text: str) -> None:
        data = parse(text, str(self.path))
        try:
            check_level(data)
        except BadValueError as error:
            culprit = find(text, error.steps, last=error.at_key)
            offset = culprit.key_offset if error.at_key else culprit.value_offset
            location = Locator(text, str(self.path))(offset)
            raise LevelError(location, error.message, error.remedy) from None

    def _build(self, options: Mapping[str, Any]) -> Level:
        # Parsing afresh is the cheapest way to give each level properties of its own.
        fields = json.loads(self._text)
        del fields["version"]
        locate = Locator(self._text, str(self.path))
        location = locate(find(self._text, ("game",) if "game" in fields else ()).key_offset)
        entities: tuple[Entity, ...] = ()
        if items := fields.pop("entities", None):
            start = find(self._text, ("entities",)).value_offset
            entities = tuple(self._entities(items, start, locate))
        warnings = start_overlaps(entities)
        return Level(**fields, entities=entities, warnings=warnings, location=location)

    def _entities(self, items: list[Any], start: int, locate: Locator) -> Iterator[Entity]:
        """Make the entities of the list that stands at offset `start`."""
        for data, child in zip(items, children(self._text, start), strict=True):
            location = locate(child.value_offset)
            parts: tuple[Entity, ...] = ()
            if data.get("parts"):
                members = children(self._text, child.value_offset)
                offset = next(member.value_offset for member in members if member.step == "parts")
                parts = tuple(self._entities(data["parts"], offset, locate))
            shape, properties = _make_shape(data.get("shape")), data.get("properties", {})
            yield Entity(
                data["kind"], data["x"], data["y"], shape, properties, location, parts=parts
            )


def _make_shape(data: dict[str, Any] | None) -> Box | Polygon | None:
    if data is None:
        return None
    return Box(data["width"], data["height"]) if data["type"] == "box" else Polygon(data["points"])
