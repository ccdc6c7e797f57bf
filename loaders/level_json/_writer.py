"""A Level as JSON text, one entity a line so that it reads and diffs well."""

import json
from typing import Any

from loaders._errors import LevelError
from loaders._level import Entity, Level
from loaders._tile_grid import TileGrid
from loaders.level_json._grids import grid_to_data
from loaders.level_json._schema import VERSION, check_level
from loaders.level_json._shapes import shape_to_data
from loaders.level_json._values import BadValueError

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
