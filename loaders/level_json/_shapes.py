"""Boxes and polygons as JSON values."""

from collections.abc import Collection
from typing import Any

from loaders._errors import quoted, suggest
from loaders._limits import MAX_PIXELS
from loaders._shapes import Box, Polygon
from loaders.level_json._values import (
    BadValueError,
    Steps,
    require_integer,
    require_keys,
    require_list,
    require_name,
    require_object,
)

_KEYS = {"box": ("type", "width", "height"), "polygon": ("type", "points")}


def check_shape(value: object, steps: Steps, other_types: Collection[str] = ()) -> None:
    """Demand a box or a polygon. The remedy for an unknown type also offers `other_types`."""
    shape = require_object(value, steps)
    # The type comes first, because it says which keys belong.
    if isinstance(name := shape.get("type"), str) and name not in _KEYS:
        message = f"unknown shape type {quoted(name)}"
        raise BadValueError((*steps, "type"), message, suggest(name, [*_KEYS, *other_types]))
    is_polygon = name == "polygon" or (name != "box" and "points" in shape)
    require_keys(shape, steps, _KEYS["polygon" if is_polygon else "box"])
    require_name(shape["type"], (*steps, "type"))
    if is_polygon:
        _check_points(shape["points"], (*steps, "points"))
    else:
        check_size(shape, steps)


def check_size(members: dict[str, Any], steps: Steps) -> None:
    for key in ("width", "height"):
        require_integer(members[key], (*steps, key), 1, MAX_PIXELS)


def make_shape(data: dict[str, Any]) -> Box | Polygon:
    """Make the shape that `check_shape` has passed."""
    return Box(data["width"], data["height"]) if data["type"] == "box" else Polygon(data["points"])


def shape_to_data(shape: Box | Polygon) -> dict[str, Any]:
    if isinstance(shape, Polygon):
        return {"type": "polygon", "points": list(map(list, shape.points))}
    return {"type": "box", "width": shape.width, "height": shape.height}


def _check_points(value: object, steps: Steps) -> None:
    points = tuple(require_list(value, steps))
    try:
        Polygon(points)
    except ValueError as error:
        raise BadValueError(steps, str(error)) from None
