"""The Level JSON document."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Self

from loaders._document import Document
from loaders._errors import LevelError
from loaders._files import AnyPath
from loaders._level import Entity, Level
from loaders._limits import MEBIBYTE
from loaders._overlaps import start_overlaps
from loaders._shapes import Box, Polygon
from loaders._text import Locator
from loaders._tile_grid import TileGrid
from loaders.level_json._grids import GRID, GridReader
from loaders.level_json._schema import check_level
from loaders.level_json._shapes import make_shape
from loaders.level_json._syntax import children, find, parse
from loaders.level_json._values import BadValueError, Steps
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
            entities = tuple(_EntityReader(self._text, locate).read(items, start, ("entities",)))
        warnings = start_overlaps(entities)
        return Level(**fields, entities=entities, warnings=warnings, location=location)


class _EntityReader:
    """Makes the entities of a text that has passed the schema."""

    def __init__(self, text: str, locate: Locator) -> None:
        self._text = text
        self._locate = locate
        self._grids = GridReader()

    def read(self, items: list[Any], start: int, steps: Steps) -> Iterator[Entity]:
        """Make the entities of the list that stands at offset `start`."""
        for data, child in zip(items, children(self._text, start), strict=True):
            location = self._locate(child.value_offset)
            # Before the parts, whose grids may take their cells from this one.
            shape = self._shape(data.get("shape"), (*steps, child.step))
            parts: tuple[Entity, ...] = ()
            if data.get("parts"):
                members = children(self._text, child.value_offset)
                offset = next(member.value_offset for member in members if member.step == "parts")
                parts = tuple(self.read(data["parts"], offset, (*steps, child.step, "parts")))
            properties = data.get("properties", {})
            yield Entity(
                data["kind"], data["x"], data["y"], shape, properties, location, parts=parts
            )

    def _shape(self, data: dict[str, Any] | None, steps: Steps) -> Box | Polygon | TileGrid | None:
        if data is None:
            return None
        return self._grids.read(data, steps) if data["type"] == GRID else make_shape(data)
