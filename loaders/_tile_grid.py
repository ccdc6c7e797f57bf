"""A shape made of equal cells, each of which holds one of a few tiles."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from loaders._limits import MAX_PIXELS, is_integer
from loaders._shapes import Box, Polygon

MAX_GRID_CELLS = 1 << 26
MAX_TILES = 1 << 16


class Piece(NamedTuple):
    """One part of a tile, with its upper-left corner at `x`, `y` within the cell."""

    x: int
    y: int
    shape: Box | Polygon


class TileGrid:
    """Rows of cells. A cell that holds `k` is covered by the pieces in `tiles[k]`, maybe none.

    It is immutable. Raises ValueError if a cell names no tile or a piece leaves its cell.
    """

    __slots__ = ("_cells", "_key")

    def __init__(
        self, cells: ArrayLike, tile_width: int, tile_height: int, tiles: Iterable[Iterable[Piece]]
    ) -> None:
        palette = tuple(tuple(Piece(*piece) for piece in tile) for tile in tiles)
        self._cells = _packed(np.asarray(cells), len(palette))
        _check_size(tile_width, self._cells.shape[1])
        _check_size(tile_height, self._cells.shape[0])
        for tile in palette:
            for piece in tile:
                _check_piece(piece, tile_width, tile_height)
        contents = self._cells.shape, hashlib.sha256(self._cells.data).digest()
        self._key = tile_width, tile_height, palette, contents

    @property
    def cells(self) -> NDArray[Any]:
        """A read-only array of rows: one byte a cell, or two if there are over 256 tiles."""
        return self._cells

    @property
    def tile_width(self) -> int:
        """A cell's width in pixels."""
        return self._key[0]

    @property
    def tile_height(self) -> int:
        """A cell's height in pixels."""
        return self._key[1]

    @property
    def tiles(self) -> tuple[tuple[Piece, ...], ...]:
        """The pieces of each tile."""
        return self._key[2]

    @property
    def width(self) -> int:
        """The whole grid's width in pixels."""
        return int(self._cells.shape[1]) * self.tile_width

    @property
    def height(self) -> int:
        """The whole grid's height in pixels."""
        return int(self._cells.shape[0]) * self.tile_height

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TileGrid) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key[3])

    def __reduce__(self) -> tuple[Any, ...]:
        return TileGrid, (self.cells, self.tile_width, self.tile_height, self.tiles)

    def __repr__(self) -> str:
        rows, columns = self._cells.shape
        return f"<TileGrid of {columns}x{rows} cells, each {self.tile_width}x{self.tile_height}>"


def cell_type(tile_count: int) -> np.dtype[Any]:
    """Return the type of the cells in a grid with this many tiles."""
    return np.dtype("u1" if tile_count <= 256 else "<u2")


def _packed(cells: NDArray[Any], tile_count: int) -> NDArray[Any]:
    if cells.ndim != 2 or not cells.size or cells.dtype.kind not in "iub":
        raise ValueError("a grid's cells must be rows of integers, all of one length")
    if cells.size > MAX_GRID_CELLS or tile_count > MAX_TILES:
        raise ValueError(f"a grid has at most {MAX_GRID_CELLS:,} cells and {MAX_TILES:,} tiles")
    if cells.min() < 0 or cells.max() >= tile_count:
        raise ValueError(f"each cell must name one of the grid's {tile_count:,} tiles, from 0")
    dtype = cell_type(tile_count)
    # Grids that differ only in their tiles share the cells, which nobody can change.
    if isinstance(cells.base, bytes) and cells.dtype == dtype and cells.flags.c_contiguous:
        return cells
    return np.ndarray(cells.shape, dtype, cells.astype(dtype, copy=False).tobytes())


def _check_size(tile_size: int, count: int) -> None:
    if not is_integer(tile_size, 1, MAX_PIXELS // count):
        raise ValueError(f"a cell is at least 1 pixel across, and a grid at most {MAX_PIXELS:,}")


def _check_piece(piece: Piece, tile_width: int, tile_height: int) -> None:
    x, y, shape = piece
    if not isinstance(shape, Box | Polygon):
        raise ValueError("a piece's shape must be a Box or a Polygon")
    least = int(isinstance(shape, Box))
    for start, size, cell in ((x, shape.width, tile_width), (y, shape.height, tile_height)):
        if not (is_integer(size, least, cell) and is_integer(start, 0, cell - size)):
            raise ValueError("a piece must lie within its cell, in whole pixels")
