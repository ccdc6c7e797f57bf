"""Tile grids as JSON values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from loaders._limits import MAX_PIXELS
from loaders._packing import pack, unpack
from loaders._tile_grid import MAX_GRID_CELLS, MAX_TILES, Piece, TileGrid, cell_type
from loaders.level_json._shapes import check_shape, make_shape, shape_to_data
from loaders.level_json._values import (
    BadValueError,
    Steps,
    require_integer,
    require_keys,
    require_list,
    require_object,
    wrong_value,
)

GRID = "grid"
# The first bounds memory. The second bounds time, since shared cells are checked for each grid.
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
        self._latest_by_entity: dict[Steps, NDArray[Any]] = {}

    def read(self, data: dict[str, Any], steps: Steps) -> TileGrid:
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

    def _cells(self, data: dict[str, Any], steps: Steps, tile_count: int) -> NDArray[Any]:
        if "cells" not in data:
            if steps[:2] not in self._latest_by_entity:
                raise BadValueError(steps, "an entity's first grid has no 'cells'", "add them")
            return self._latest_by_entity[steps[:2]]
        if isinstance(data["cells"], dict):
            return self._unpack(data["cells"], (*steps, "cells"), cell_type(tile_count))
        return _listed_cells(data["cells"], (*steps, "cells"), tile_count)

    def _unpack(self, data: dict[str, Any], steps: Steps, dtype: np.dtype[Any]) -> NDArray[Any]:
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


def _check_count(count: int, limit: int, steps: Steps) -> None:
    if count > limit:
        raise BadValueError(steps, f"too many cells: the limit is {limit:,}", "split the level")


def _listed_cells(value: object, steps: Steps, tile_count: int) -> NDArray[Any]:
    rows = require_list(value, steps)
    for number, row in enumerate(rows):
        if len(require_list(row, (*steps, number))) != len(rows[0]):
            message = f"this row has {len(row):,} cells, but the first has {len(rows[0]):,}"
            raise BadValueError((*steps, number), message)
        for column, cell in enumerate(row):
            require_integer(cell, (*steps, number, column), 0, tile_count - 1)
    return np.array(rows)


def _tiles(value: object, steps: Steps) -> list[list[Piece]]:
    tiles = require_list(value, steps)
    if not 1 <= len(tiles) <= MAX_TILES:
        raise BadValueError(steps, f"a grid has 1 to {MAX_TILES:,} tiles, not {len(tiles):,}")
    return [_pieces(tile, (*steps, number)) for number, tile in enumerate(tiles)]


def _pieces(value: object, steps: Steps) -> list[Piece]:
    pieces = require_list(value, steps)
    return [_piece(piece, (*steps, number)) for number, piece in enumerate(pieces)]


def _piece(value: object, steps: Steps) -> Piece:
    piece = require_object(value, steps)
    require_keys(piece, steps, ("x", "y", "shape"))
    for axis in ("x", "y"):
        require_integer(piece[axis], (*steps, axis), 0, MAX_PIXELS)
    check_shape(piece["shape"], (*steps, "shape"))
    return Piece(piece["x"], piece["y"], make_shape(piece["shape"]))
