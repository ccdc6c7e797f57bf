"""How fast and how far a moving platform goes."""

from collections.abc import Mapping
from typing import Any

from loaders._errors import Location
from loaders._tile_grid import Piece
from loaders.tiled._map import TiledMap
from loaders.tiled._outlines import nearest
from loaders.tiled._pieces import whole_pixels
from loaders.tiled._record import Record, make_record
from loaders.tiled._vocabulary import TRAVEL_PROPERTIES

MAX_SPEED = 10_000

_CENTI = 100
_USUAL_CELLS_OF_TRAVEL = 3
_USUAL_TICKS_PER_CELL = 16


def platform_motion(
    box: Piece, properties: Mapping[str, Any], tiled_map: TiledMap, location: Location
) -> dict[str, Any]:
    """Return the `velocity` and `travel` that a platform's custom properties ask for."""
    values = make_record(dict(properties), location)
    if values.keys() & {"change_x", "change_y"} and not values.keys() & TRAVEL_PROPERTIES:
        velocity, (left, top, right, bottom) = _arcade_motion(box, values, tiled_map)
    else:
        velocity, (left, top, right, bottom) = _own_motion(box, values, tiled_map.tile_width)
    # The range takes in the start, wherever the author put that.
    first = whole_pixels(min(left, box.x), min(top, box.y), location)
    last = whole_pixels(max(right, box.x), max(bottom, box.y), location)
    return {"velocity": velocity, "travel": [*first, *last]}


def _own_motion(box: Piece, values: Record, cell: int) -> tuple[list[int], list[float]]:
    across, down = (nearest(values.number(name)) for name in TRAVEL_PROPERTIES)
    if not values.keys() & TRAVEL_PROPERTIES:
        across = _USUAL_CELLS_OF_TRAVEL * cell
    usual_speed = min(_CENTI * cell // _USUAL_TICKS_PER_CELL, MAX_SPEED)
    speed = values.integer("speed", 0, MAX_SPEED, usual_speed)
    longer = max(abs(across), abs(down), 1)
    velocity = [round(speed * distance / longer) for distance in (across, down)]
    return velocity, [box.x + across, box.y + down] * 2


def _arcade_motion(
    box: Piece, values: Record, tiled_map: TiledMap
) -> tuple[list[int], list[float]]:
    """Read the Arcade library's properties, whose y rises from the foot of the map."""
    across, up = (values.number(name, most=MAX_SPEED / _CENTI) for name in ("change_x", "change_y"))
    columns, rows = tiled_map.size or (0, 0)
    width, height = columns * tiled_map.tile_width, rows * tiled_map.tile_height
    left = values.number("boundary_left")
    right = values.number("boundary_right", width) - box.shape.width
    top = height - values.number("boundary_top", height)
    bottom = height - values.number("boundary_bottom") - box.shape.height
    if not across:
        left = right = box.x
    if not up:
        top = bottom = box.y
    return [round(_CENTI * across), -round(_CENTI * up)], [left, top, right, bottom]
