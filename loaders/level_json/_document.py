"""The Level JSON document."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Self

from loaders._document import Document
from loaders._errors import LevelError, Location
from loaders._files import AnyPath
from loaders._level import Box, Entity, Level
from loaders._limits import MEBIBYTE
from loaders._text import Locator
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
        if "entities" in fields:
            fields["entities"] = map(_make_entity, fields["entities"], self._entity_places(locate))
        return Level(**fields, location=location)

    def _entity_places(self, locate: Locator) -> Iterator[Location]:
        start = find(self._text, ("entities",)).value_offset
        return (locate(child.value_offset) for child in children(self._text, start))


def _make_entity(data: dict[str, Any], location: Location) -> Entity:
    shape = data.get("shape")
    box = None if shape is None else Box(shape["width"], shape["height"])
    return Entity(data["kind"], data["x"], data["y"], box, data.get("properties", {}), location)
