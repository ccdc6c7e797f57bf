"""The Level JSON document. It is written one entity a line, so that it reads and diffs well."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Self

from loaders._document import Document
from loaders._errors import MEBIBYTE, LevelError
from loaders._files import AnyPath, Locator
from loaders._level import Box, Entity, Level, Polygon, TileGrid
from loaders._overlaps import start_overlaps
from loaders.level_json._schema import (
    GRID,
    VERSION,
    GridReader,
    check_level,
    grid_to_data,
    make_shape,
    shape_to_data,
)
from loaders.level_json._values import BadValueError, JsonPath, children, find, parse

_encode = json.JSONEncoder(ensure_ascii=False).encode


def level_to_text(level: Level) -> str:
    """Write a level, refusing one that would not load back equal."""
    data = _level_to_data(level)
    try:
        check_level(data)
    except BadValueError as error:
        match error.steps:
            case ("entities", int(index), *_):
                location, owner = level.entities[index].location, f"entity {index}"
            case _:
                location, owner = level.location, "the level"
        raise LevelError(location, f"cannot save {owner}: {error.message}", error.remedy) from None
    entities = ",".join(f"\n    {_encode(entity)}" for entity in data.pop("entities"))
    header = "".join(f'  "{key}": {_encode(value)},\n' for key, value in data.items())
    return f'{{\n{header}  "entities": [{entities}\n  ]\n}}\n'


def _level_to_data(level: Level) -> dict[str, Any]:
    return {
        "version": VERSION,
        "format": level.format,
        "game": level.game,
        "width": level.width,
        "height": level.height,
        "tick_ms": level.tick_ms,
        "metadata": dict(level.metadata),
        "entities": [_entity_to_data(entity) for entity in level.entities],
    }


def _entity_to_data(entity: Entity) -> dict[str, Any]:
    bodies, previous_grid = [], None
    for body in (entity, *entity.parts):
        data: dict[str, Any] = {"kind": body.kind, "x": body.x, "y": body.y}
        if isinstance(body.shape, TileGrid):
            data["shape"] = grid_to_data(body.shape, previous_grid)
            previous_grid = body.shape
        elif body.shape is not None:
            data["shape"] = shape_to_data(body.shape)
        if body.properties:
            data["properties"] = dict(body.properties)
        bodies.append(data)
    return {**bodies[0], "parts": bodies[1:]} if entity.parts else bodies[0]


class LevelDocument(Document):
    """A Level JSON file."""

    format = "json"
    max_bytes = 64 * MEBIBYTE

    @classmethod
    def from_level(cls, level: Level, path: AnyPath = "<text>") -> Self:
        """Make the document that stores `level`. No file is written."""
        return cls(level_to_text(level), path)

    def set_level(self, level: Level) -> None:
        """Make this document store `level`, in the standard layout."""
        self.update(level_to_text(level))

    def parse(self, text: str) -> None:
        """Check that the text is valid Level JSON."""
        data = parse(text, str(self.path))
        try:
            check_level(data)
        except BadValueError as error:
            culprit = find(text, error.steps, last=error.at_key)
            offset = culprit.key_offset if error.at_key else culprit.value_offset
            location = Locator(text, str(self.path))(offset)
            raise LevelError(location, error.message, error.remedy) from None

    def build(self, options: Mapping[str, Any]) -> Level:
        """Make the level, with a warning for each mover that starts inside a solid."""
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

    def read(self, items: list[Any], start: int, steps: JsonPath) -> Iterator[Entity]:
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

    def _shape(
        self, data: dict[str, Any] | None, steps: JsonPath
    ) -> Box | Polygon | TileGrid | None:
        if data is None:
            return None
        return self._grids.read(data, steps) if data["type"] == GRID else make_shape(data)
