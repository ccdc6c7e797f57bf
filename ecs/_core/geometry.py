"""Polygons and tile grids, packed for the kernels. Never changed once built, so worlds share it.

A polygon is packed as a grid of one cell. A piece is its bounding box cut by its slanted edges.
"""

import functools
import hashlib
import math
import operator
import weakref
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._data.schema import State
from ecs._tick.shapes import FULL, PARTIAL, SLANTED, THIN, Lines, divider_of
from loaders import Box, Polygon, TileGrid
from loaders._level import turn

Shape = Polygon | TileGrid
_Tile = tuple[tuple[int, int, Box | Polygon], ...]
_Rows = dict[str, list[tuple[int, ...]]]  # Those that are being added to each column.

_COLUMNS = ("shapes", "tiles", "pieces", "edges", "shape_aids", "filled_bounds", "tile_kinds")
# The other columns follow from these.
_HASHED = ("shapes", "tiles", "pieces", "edges", "cells")


# `occupancy` is read a word at a time, so this follows its last cell.
_SPARE_WORD = np.zeros(8, np.uint8)


def size_of(shape: Box | Shape) -> tuple[int, int]:
    """Return the size of a shape's collider. An upright segment's is one pixel thick."""
    if isinstance(shape, Box):
        return shape.width, shape.height
    return max(shape.width, 1), max(shape.height, 1)


def _slanted_edges(left: int, top: int, polygon: Polygon) -> list[tuple[int, int, int]]:
    """Return each one's outward normal in lowest terms, and that times a point on the edge."""
    points, edges = polygon.points, []
    # A convex polygon turns the same way at every corner.
    winding = 1 if turn(points[-1], points[0], points[1]) > 0 else -1
    x0, y0 = points[-1]
    for x1, y1 in points:
        if x0 != x1 and y0 != y1:
            common = winding * math.gcd(x1 - x0, y1 - y0)
            normal_x, normal_y = (y1 - y0) // common, (x0 - x1) // common
            edges.append((normal_x, normal_y, normal_x * (left + x0) + normal_y * (top + y0)))
        x0, y0 = x1, y1
    return sorted(edges)


def _dividers_of(width: int, height: int) -> tuple[int, int, int, int]:
    (factor_x, shift_x), (factor_y, shift_y) = divider_of(width), divider_of(height)
    return factor_x, factor_y, shift_x, shift_y


def _occupancy_of(cells: NDArray[Any], kinds: list[int]) -> NDArray[np.uint8]:
    """Return rows with two cells in each byte."""
    table = np.array(kinds, np.uint8)
    rows: NDArray[np.uint8] = table[cells[:, ::2]]
    rows[:, : cells.shape[1] // 2] |= (table << 4)[cells[:, 1::2]]
    return rows


def _filled_bounds(occupancy: NDArray[np.uint8], width: int, height: int) -> Lines:
    """A grid without pieces counts as having its first cell filled."""
    across = np.bitwise_or.reduce(occupancy, axis=0)
    columns = np.flatnonzero(np.column_stack([across & 0xF, across >> 4])).tolist() or [0]
    rows = np.flatnonzero(occupancy.max(axis=1)).tolist() or [0]
    return columns[0] * width, rows[0] * height, (columns[-1] + 1) * width, (rows[-1] + 1) * height


class Geometry:
    """Shapes, numbered from 1, and the shared columns of `State` that describe them."""

    def __init__(self) -> None:
        self.shapes: tuple[Shape, ...] = ()
        self.numbers: dict[Shape, int] = {}
        # Row 0 is never used, so that zero can mean "none".
        self.columns: dict[str, NDArray[Any]] = {
            name: np.zeros((1, State.COLUMNS[name].width), np.int64) for name in _COLUMNS
        }
        self.columns["occupancy"] = _SPARE_WORD
        self.columns["cells"] = np.zeros(0, np.uint8)
        self._first_cells: dict[bytes, int] = {}

    @functools.cached_property
    def fingerprint(self) -> bytes:
        """A hash of the shapes, the same on every machine."""
        total = hashlib.sha256()
        for values in map(self.columns.__getitem__, _HASHED):
            total.update(repr(values.shape).encode())
            total.update(values.astype(values.dtype.newbyteorder("<"), copy=False).data)
        return total.digest()

    def extended(self, shapes: Iterable[Shape]) -> "Geometry":
        """Return a geometry that has these shapes too."""
        added = [shape for shape in dict.fromkeys(shapes) if shape not in self.numbers]
        if not added:
            return self
        new = Geometry()
        new.shapes = (*self.shapes, *added)
        new.numbers = self.numbers | {each: n for n, each in enumerate(added, len(self.shapes) + 1)}
        new.columns, new._first_cells = dict(self.columns), dict(self._first_cells)
        rows: _Rows = {name: [] for name in _COLUMNS}
        for shape in added:
            if isinstance(shape, TileGrid):
                new._pack_grid(shape, rows)
            else:
                new._pack_polygon(shape, rows)
        for name, old in self.columns.items():
            if rows.get(name):
                new.columns[name] = np.concatenate([old, np.array(rows[name], np.int64)])
        return new

    def _pack_polygon(self, polygon: Polygon, rows: _Rows) -> None:
        width, height = size_of(polygon)
        rows["shapes"].append((1, 1, width, height, 0, 0, self._next_row("tiles", rows)))
        kind = self._pack_tile(((0, 0, polygon),), width, height, rows)
        rows["shape_aids"].append((*_dividers_of(width, height), 0, 0, kind))
        rows["filled_bounds"].append((0, 0, width, height))

    def _pack_grid(self, grid: TileGrid, rows: _Rows) -> None:
        size = grid.tile_width, grid.tile_height
        cells = self._add_cells(grid.cells), grid.cells.itemsize
        first_tile = self._next_row("tiles", rows)
        rows["shapes"].append((*grid.cells.shape[::-1], *size, *cells, first_tile))
        kinds = [self._pack_tile(tile, *size, rows) for tile in grid.tiles]
        occupancy = _occupancy_of(grid.cells, kinds)
        all_kinds = functools.reduce(operator.or_, kinds)
        rows["shape_aids"].append(
            (*_dividers_of(*size), *self._add_occupancy(occupancy), all_kinds)
        )
        rows["filled_bounds"].append(_filled_bounds(occupancy, *size))

    def _pack_tile(self, tile: _Tile, width: int, height: int, rows: _Rows) -> int:
        """Return its kind."""
        kind, first = 0, self._next_row("pieces", rows)
        rows["tiles"].append((first, first + len(tile)))
        for x, y, outline in tile:
            across, down, first = outline.width, outline.height, self._next_row("edges", rows)
            edges = [] if isinstance(outline, Box) else _slanted_edges(x, y, outline)
            rows["edges"] += edges
            rows["pieces"].append((x, y, x + across, y + down, first, first + len(edges)))
            kind |= PARTIAL | SLANTED * bool(edges) | THIN * (not across or not down)
            if len(tile) == 1 and isinstance(outline, Box) and (across, down) == (width, height):
                kind = FULL
        rows["tile_kinds"].append((kind & 0xF,))
        return kind & 0xF

    def _next_row(self, name: str, rows: _Rows) -> int:
        return len(self.columns[name]) + len(rows[name])

    def _add_occupancy(self, added: NDArray[np.uint8]) -> tuple[int, int]:
        """Return where its rows start, and their length."""
        old = self.columns["occupancy"]
        self.columns["occupancy"] = np.concatenate([old, added.reshape(-1), _SPARE_WORD])
        return len(old), added.shape[1]

    def _add_cells(self, cells: NDArray[Any]) -> int:
        """Return where they start. Grids that differ only in their tiles have them in common."""
        key, old = hashlib.sha256(cells.data).digest(), self.columns["cells"]
        if key not in self._first_cells:
            self._first_cells[key] = len(old)
            added = cells.reshape(-1).view(np.uint8)
            self.columns["cells"] = np.concatenate([old, added]) if len(old) else added
        return self._first_cells[key]


NO_GEOMETRY = Geometry()

_in_use: weakref.WeakValueDictionary[tuple[Shape, ...], Geometry] = weakref.WeakValueDictionary()


def geometry_of(shapes: Iterable[Shape]) -> Geometry:
    """Return one geometry for all the worlds that have the same shapes."""
    key = tuple(dict.fromkeys(shapes))
    return _in_use.get(key) or _in_use.setdefault(key, NO_GEOMETRY.extended(key))
