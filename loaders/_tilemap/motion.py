"""How things move: a platform's travel, and the player's rates."""

from collections.abc import Mapping
from typing import Any

from loaders._errors import Location, Problem, quoted
from loaders._level import Entity, Piece, Point
from loaders._tilemap.geometry import nearest, whole_pixels
from loaders._tilemap.model import TileMap
from loaders._tilemap.options import MAX_RATE, Options
from loaders._tilemap.records import Record, as_number, make_record
from loaders._tilemap.roles import TRAVEL_PROPERTIES

MAX_SPEED = 10_000

_CENTI = 100
_USUAL_CELLS_OF_TRAVEL = 3
_USUAL_TICKS_PER_CELL = 16


def platform_motion(
    box: Piece, properties: Mapping[str, Any], tile_map: TileMap, location: Location
) -> dict[str, Any]:
    """Return the `velocity` and `travel` that a platform's custom properties ask for."""
    values = make_record({key: at for key, at in properties.items() if at is not None}, location)
    ends = [point for value in values.values() for point in points_in(value)]
    if ends and not values.keys() & TRAVEL_PROPERTIES:
        values["travel_x"] = ends[-1][0] - box.x - box.shape.width // 2
        values["travel_y"] = ends[-1][1] - box.y - box.shape.height // 2
    if values.keys() & {"change_x", "change_y"} and not values.keys() & TRAVEL_PROPERTIES:
        velocity, (left, top, right, bottom) = _arcade_motion(box, values, tile_map)
    else:
        velocity, (left, top, right, bottom) = _own_motion(box, values, tile_map.tile_width)
    # Widen the range to include the start, in case the author put the platform outside it.
    first = whole_pixels(min(left, box.x), min(top, box.y), location)
    last = whole_pixels(max(right, box.x), max(bottom, box.y), location)
    return {"velocity": velocity, "travel": [*first, *last]}


def points_in(value: object) -> list[Point]:
    """Return the pixels of LDtk's point, or of its array of points."""
    items = value if isinstance(value, list) else [value]
    points = [at for at in items if isinstance(at, dict) and at.keys() == {"cx", "cy", "x", "y"}]
    return [(at["x"], at["y"]) for at in points if type(at["x"]) is type(at["y"]) is int]


def _own_motion(box: Piece, values: Record, cell: int) -> tuple[list[int], list[float]]:
    across, down = (nearest(values.number(name)) for name in TRAVEL_PROPERTIES)
    if not values.keys() & TRAVEL_PROPERTIES:
        across = _USUAL_CELLS_OF_TRAVEL * cell
    usual_speed = min(_CENTI * cell // _USUAL_TICKS_PER_CELL, MAX_SPEED)
    speed = values.integer("speed", 0, MAX_SPEED, usual_speed)
    longer = max(abs(across), abs(down), 1)
    velocity = [round(speed * distance / longer) for distance in (across, down)]
    return velocity, [box.x + across, box.y + down] * 2


def _arcade_motion(box: Piece, values: Record, tile_map: TileMap) -> tuple[list[int], list[float]]:
    """Read the Arcade library's properties, whose y rises from the foot of the map."""
    across, up = (values.number(name, most=MAX_SPEED / _CENTI) for name in ("change_x", "change_y"))
    width, height = tile_map.size or (0, 0)
    left = values.number("boundary_left")
    right = values.number("boundary_right", width) - box.shape.width
    top = height - values.number("boundary_top", height)
    bottom = height - values.number("boundary_bottom") - box.shape.height
    if not across:
        left = right = box.x
    if not up:
        top = bottom = box.y
    return [round(_CENTI * across), -round(_CENTI * up)], [left, top, right, bottom]


def as_rate(value: object, highest: int) -> int | None:
    """Return a whole number of centi-pixels, however it is spelt, or else None."""
    number = as_number(value)
    return int(number) if number is not None and 0 <= number <= highest and not number % 1 else None


# For cells of 16 pixels: six cells a second, and a jump of just over three.
_USUAL_RATES = {"speed": 150, "jump": 520, "gravity": 25}
_USUAL_CELL = 16
# Such a jump clears a player of two cells by half again. A taller one gets rates for its own size.
_TALLEST_PLAYER_IN_CELLS = 2


def choose_rates(
    entities: list[Entity], tile_map: TileMap, options: Options, warnings: list[Problem]
) -> dict[str, tuple[int, str]]:
    """Return each of the player's rates, with where it comes from."""
    heights = [each.shape.height for each in entities if each.kind == "player" and each.shape]
    unit = max([tile_map.tile_height, *(each // _TALLEST_PLAYER_IN_CELLS for each in heights)])
    suited = "to suit " + ("the cells" if unit == tile_map.tile_height else "the player's height")
    rates = {
        name: (min(max(rate * unit // _USUAL_CELL, 1), MAX_RATE), suited)
        for name, rate in _USUAL_RATES.items()
    }
    rates |= {name: (rate, options.project.source) for name, rate in options.project.rates.items()}
    # LDtk capitalises the names of fields, unless it is told not to.
    for spelling, value in tile_map.label.properties.items():
        name = spelling.lower() if tile_map.format == "ldtk" else spelling
        if name not in rates or value is None or name in options.given.rates:
            continue
        if (rate := as_rate(value, MAX_RATE)) is not None:
            rates[name] = rate, "the map's property"
        elif name not in options.project.rates:
            cause = f"{quoted(str(value))} is not whole centi-pixels from 0 to {MAX_RATE:,}"
            message = f"the property {name!r} is ignored, as {cause}, and {rates[name][0]} is used"
            warnings.append(Problem(tile_map.location, f"{message}; choose with --{name} N"))
    rates |= {name: (rate, "an option") for name, rate in options.given.rates.items()}
    (jump, _), (gravity, source) = rates["jump"], rates["gravity"]
    is_foreign = gravity and jump**2 < gravity * _CENTI * tile_map.tile_height
    if is_foreign and source == "the map's property" and rates["jump"][1] == suited:
        cause = f"with the property 'gravity' at {gravity:,} the player cannot jump half a cell"
        remedy = "if it is in another engine's units, choose with --gravity N"
        warnings.append(Problem(tile_map.location, f"{cause}; {remedy}"))
    return rates
