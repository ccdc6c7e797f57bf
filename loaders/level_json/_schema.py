"""What a Level JSON file may hold. The same check guards reading and writing."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loaders._encodings import pack, unpack
from loaders._errors import MAX_ENTITIES, MAX_PIXELS, quoted, suggest
from loaders._level import MAX_GRID_CELLS, MAX_TILES, Box, Piece, Polygon, TileGrid, cell_type
from loaders.level_json._values import (
    BadValueError,
    JsonPath,
    require_integer,
    require_keys,
    require_list,
    require_name,
    require_object,
    require_plain,
    wrong_value,
)

_KEYS = {"box": ("type", "width", "height"), "polygon": ("type", "points")}


def check_shape(value: object, steps: JsonPath, other_types: Collection[str] = ()) -> None:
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


def check_size(members: dict[str, Any], steps: JsonPath) -> None:
    for key in ("width", "height"):
        require_integer(members[key], (*steps, key), 1, MAX_PIXELS)


def make_shape(data: dict[str, Any]) -> Box | Polygon:
    """Make the shape that `check_shape` has passed."""
    return Box(data["width"], data["height"]) if data["type"] == "box" else Polygon(data["points"])


def shape_to_data(shape: Box | Polygon) -> dict[str, Any]:
    if isinstance(shape, Polygon):
        return {"type": "polygon", "points": list(map(list, shape.points))}
    return {"type": "box", "width": shape.width, "height": shape.height}


def _check_points(value: object, steps: JsonPath) -> None:
    points = tuple(require_list(value, steps))
    try:
        Polygon(points)
    except ValueError as error:
        raise BadValueError(steps, str(error)) from None


GRID = "grid"
# Unpacked cells cost memory. Cells in use cost time, since shared ones are checked for each grid.
MAX_UNPACKED_CELLS = 2 * MAX_GRID_CELLS
MAX_CELLS_IN_USE = 8 * MAX_GRID_CELLS


def grid_to_data(grid: TileGrid, previous: TileGrid | None) -> dict[str, Any]:
    """Write a grid, leaving out cells that it shares with the entity's previous grid."""
    data: dict[str, Any] = {
        "type": GRID,
        "tile_width": grid.tile_width,
        "tile_height": grid.tile_height,
        "tiles": [
            [{"x": x, "y": y, "shape": shape_to_data(shape)} for x, y, shape in tile]
            for tile in grid.tiles
        ],
    }
    if previous is None or previous.cells is not grid.cells:
        rows, columns = grid.cells.shape
        data["cells"] = {"columns": columns, "rows": rows, "zlib": pack(grid.cells.tobytes())}
    return data


class GridReader:
    """Makes the grids of one file, in the file's order."""

    def __init__(self) -> None:
        self._unpacked: dict[tuple[Any, ...], NDArray[Any]] = {}
        self._unpacked_count = 0
        self._count_in_use = 0
        self._latest_by_entity: dict[JsonPath, NDArray[Any]] = {}

    def read(self, data: dict[str, Any], steps: JsonPath) -> TileGrid:
        """Make a grid or raise BadValueError. The first two `steps` name its entity."""
        require_keys(data, steps, ("type", "tile_width", "tile_height", "tiles"), ("cells",))
        for key in ("tile_width", "tile_height"):
            require_integer(data[key], (*steps, key), 1, MAX_PIXELS)
        tiles = _tiles(data["tiles"], (*steps, "tiles"))
        try:
            cells = self._cells(data, steps, len(tiles))
            self._count_in_use += cells.size
            _check_count(self._count_in_use, MAX_CELLS_IN_USE, steps)
            grid = TileGrid(cells, data["tile_width"], data["tile_height"], tiles)
        except ValueError as error:
            raise BadValueError(steps, str(error)) from None
        self._latest_by_entity[steps[:2]] = grid.cells
        return grid

    def _cells(self, data: dict[str, Any], steps: JsonPath, tile_count: int) -> NDArray[Any]:
        if "cells" not in data:
            if steps[:2] not in self._latest_by_entity:
                raise BadValueError(steps, "an entity's first grid has no 'cells'", "add them")
            return self._latest_by_entity[steps[:2]]
        if isinstance(data["cells"], dict):
            return self._unpack(data["cells"], (*steps, "cells"), cell_type(tile_count))
        return _listed_cells(data["cells"], (*steps, "cells"), tile_count)

    def _unpack(self, data: dict[str, Any], steps: JsonPath, dtype: np.dtype[Any]) -> NDArray[Any]:
        require_keys(require_object(data, steps), steps, ("columns", "rows", "zlib"))
        columns, rows, text = data["columns"], data["rows"], data["zlib"]
        require_integer(columns, (*steps, "columns"), 1, MAX_GRID_CELLS)
        require_integer(rows, (*steps, "rows"), 1, MAX_GRID_CELLS // columns)
        if not isinstance(text, str):
            raise wrong_value(text, (*steps, "zlib"), "a string")
        key = columns, rows, dtype, text
        if key not in self._unpacked:
            self._unpacked_count += rows * columns
            _check_count(self._unpacked_count, MAX_UNPACKED_CELLS, steps)
            contents = unpack(text, "zlib", rows * columns * dtype.itemsize)
            self._unpacked[key] = np.ndarray((rows, columns), dtype, contents)
        return self._unpacked[key]


def _check_count(count: int, limit: int, steps: JsonPath) -> None:
    if count > limit:
        raise BadValueError(steps, f"too many cells: the limit is {limit:,}", "split the level")


def _listed_cells(value: object, steps: JsonPath, tile_count: int) -> NDArray[Any]:
    rows = require_list(value, steps)
    for number, row in enumerate(rows):
        if len(require_list(row, (*steps, number))) != len(rows[0]):
            message = f"this row has {len(row):,} cells, but the first has {len(rows[0]):,}"
            raise BadValueError((*steps, number), message)
        for column, cell in enumerate(row):
            require_integer(cell, (*steps, number, column), 0, tile_count - 1)
    return np.array(rows)


def _tiles(value: object, steps: JsonPath) -> list[list[Piece]]:
    tiles = require_list(value, steps)
    if not 1 <= len(tiles) <= MAX_TILES:
        raise BadValueError(steps, f"a grid has 1 to {MAX_TILES:,} tiles, not {len(tiles):,}")
    return [_pieces(tile, (*steps, number)) for number, tile in enumerate(tiles)]


def _pieces(value: object, steps: JsonPath) -> list[Piece]:
    pieces = require_list(value, steps)
    return [_piece(piece, (*steps, number)) for number, piece in enumerate(pieces)]


def _piece(value: object, steps: JsonPath) -> Piece:
    piece = require_object(value, steps)
    require_keys(piece, steps, ("x", "y", "shape"))
    for axis in ("x", "y"):
        require_integer(piece[axis], (*steps, axis), 0, MAX_PIXELS)
    check_shape(piece["shape"], (*steps, "shape"))
    return Piece(piece["x"], piece["y"], make_shape(piece["shape"]))


VERSION = 1
"""The version of Level JSON that this release writes, and the newest that it reads."""
MAX_TICK_MS = 1_000_000


def check_level(value: object) -> None:
    """Raise BadValueError unless `value` is a level of this version."""
    level = require_object(value, ())
    # The version comes first, so that a newer file is refused for that and not for an unknown key.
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


def _check_entities(value: object, steps: JsonPath) -> None:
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
    value: object, steps: JsonPath, optional: tuple[str, ...], grids: GridReader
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


def _check_free_object(value: object, steps: JsonPath) -> None:
    require_plain(require_object(value, steps), steps)
