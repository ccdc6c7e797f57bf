"""What a Level JSON file may hold. The same check guards reading and writing."""

from typing import Any

from loaders._limits import MAX_ENTITIES, MAX_PIXELS
from loaders.level_json._grids import GRID, GridReader
from loaders.level_json._shapes import check_shape, check_size
from loaders.level_json._values import (
    BadValueError,
    Steps,
    require_integer,
    require_keys,
    require_list,
    require_name,
    require_object,
    require_plain,
    wrong_value,
)

VERSION = 1
MAX_TICK_MS = 1_000_000


def check_level(value: object) -> None:
    """Raise BadValueError unless `value` is a level of this version."""
    level = require_object(value, ())
    # First, because a newer file's new keys are not what is wrong with it.
    _check_version(level)
    required = ("version", "width", "height")
    require_keys(level, (), required, ("format", "game", "tick_ms", "metadata", "entities"))
    check_size(level, ())
    for key in ("format", "game"):
        if key in level:
            require_name(level[key], (key,))
    if "tick_ms" in level:
        require_integer(level["tick_ms"], ("tick_ms",), 1, MAX_TICK_MS)
    _check_free_object(level.get("metadata", {}), ("metadata",))
    _check_entities(level.get("entities", []), ("entities",))


def _check_version(level: dict[str, Any]) -> None:
    if type(level.get("version")) is not int and not level.keys() & {"width", "height", "entities"}:
        message = "this JSON is neither Level JSON nor a Tiled map"
        remedy = "the first has 'version', 'width' and 'height', and the second has 'layers'"
        raise BadValueError((), message, remedy)
    if "version" not in level:
        message = "not Level JSON: there is no 'version'"
        raise BadValueError((), message, f'if it is a level, add "version": {VERSION}')
    version = level["version"]
    if type(version) is not int or not 1 <= version < 2**63:
        raise wrong_value(version, ("version",), f"the integer {VERSION}")
    if version > VERSION:
        message = f"this is Level JSON version {version}, newer than version {VERSION}"
        raise BadValueError(("version",), message, "upgrade centitick to read it")


def _check_entities(value: object, steps: Steps) -> None:
    entities = require_list(value, steps)
    parts = (entity.get("parts") for entity in entities if isinstance(entity, dict))
    if len(entities) + sum(len(some) for some in parts if isinstance(some, list)) > MAX_ENTITIES:
        message = f"too many entities: the limit is {MAX_ENTITIES:,}"
        raise BadValueError(steps, message, "split the level")
    grids = GridReader()
    for index, entity in enumerate(entities):
        _check_entity(entity, (*steps, index), ("shape", "properties", "parts"), grids)
        parts_steps = (*steps, index, "parts")
        for number, part in enumerate(require_list(entity.get("parts", []), parts_steps)):
            _check_entity(part, (*parts_steps, number), ("shape", "properties"), grids)


def _check_entity(
    value: object, steps: Steps, optional: tuple[str, ...], grids: GridReader
) -> None:
    entity = require_object(value, steps)
    require_keys(entity, steps, ("kind", "x", "y"), optional)
    require_name(entity["kind"], (*steps, "kind"))
    for axis in ("x", "y"):
        require_integer(entity[axis], (*steps, axis), -MAX_PIXELS, MAX_PIXELS)
    shape = entity.get("shape")
    if isinstance(shape, dict) and shape.get("type") == GRID:
        grids.read(require_object(shape, (*steps, "shape")), (*steps, "shape"))
    elif shape is not None:
        check_shape(shape, (*steps, "shape"), [GRID])
    _check_free_object(entity.get("properties", {}), (*steps, "properties"))


def _check_free_object(value: object, steps: Steps) -> None:
    require_plain(require_object(value, steps), steps)
