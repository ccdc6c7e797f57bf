"""The properties of a level's entity that every game understands."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from ecs._core.geometry import Geometry, Shape, size_of
from ecs._data.component import Component
from ecs._tick.builtins import (
    Acceleration,
    Collider,
    Period,
    Position,
    Response,
    Transient,
    Velocity,
)
from loaders import Box, Entity, LevelError, Location

_RESPONSES = {response.name.lower(): response for response in Response}
_COLLIDER_PROPERTIES = {"layer": int, "mask": int, "one_way": bool, "sensor": bool, "solid": bool}


@contextlib.contextmanager
def reporting_at(location: Location, what: str, *errors: type[Exception]) -> Iterator[None]:
    """Give a refused value the file and line that it came from."""
    try:
        yield
    except LevelError:
        raise
    except KeyError as error:
        cause = f"{error} is missing" if type(error) is KeyError else error
        raise LevelError(location, f"{what[:60]}: {cause}") from error
    except errors as error:
        raise LevelError(location, f"{what[:60]}: {error}") from error


def _typed(entity: Entity, name: str, kind: type) -> Any:
    value = entity.properties[name]
    if type(value) is not kind:
        wanted = "true or false" if kind is bool else "an integer"
        raise ValueError(f"{name} must be {wanted}, not {value!r:.60}")
    return value


def _pair(entity: Entity, name: str) -> list[int]:
    value = entity.properties[name]
    if not isinstance(value, list | tuple) or [type(item) for item in value] != [int, int]:
        raise ValueError(f"{name} must be two integers, as in [100, 0], not {value!r:.60}")
    return list(value)


def _response(entity: Entity) -> Response:
    name = entity.properties.get("response", "slide")
    if not isinstance(name, str) or name.lower() not in _RESPONSES:
        raise ValueError(f"response must be one of {', '.join(_RESPONSES)}, not {name!r:.60}")
    return _RESPONSES[name.lower()]


def _collides(entity: Entity) -> bool:
    return entity.properties.get("solid") is not False or entity.properties.get("sensor") is True


def shapes_of(entities: Iterable[Entity]) -> Iterator[Shape]:
    """Yield the polygons and tile grids that become colliders."""
    return (each.shape for each in entities if isinstance(each.shape, Shape) and _collides(each))


def body_of(entity: Entity, geometry: Geometry) -> list[Component]:
    """Return the built-in components that an entity's shape and properties describe."""
    properties, shape = entity.properties, entity.shape
    body: list[Component] = [Position(entity.x, entity.y)]
    if "velocity" in properties or "acceleration" in properties:
        body.append(Velocity(*_pair(entity, "velocity") if "velocity" in properties else (0, 0)))
    if "acceleration" in properties:
        terminal = {"terminal": _typed(entity, "terminal", int)} if "terminal" in properties else {}
        body.append(Acceleration(*_pair(entity, "acceleration"), **terminal))
    options = Collider._defaults.copy()
    for name, kind in _COLLIDER_PROPERTIES.items():
        if name in properties:
            options[name] = _typed(entity, name, kind)
    if shape and _collides(entity):
        number = 0 if isinstance(shape, Box) else geometry.numbers[shape]
        layers = options["layer"], options["mask"], options["one_way"], options["sensor"]
        body.append(Collider._make((*size_of(shape), _response(entity), *layers, number)))
    if "period" in properties:
        body.append(Period(_typed(entity, "period", int)))
    if "transient" in properties:
        body.append(Transient(_typed(entity, "transient", int)))
    return body
