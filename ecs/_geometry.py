"""Polygons and tile grids, packed for the kernels. Never changed once built, so worlds share it.

A polygon is packed as a grid of one cell. A piece is its bounding box cut by its slanted edges.
"""

import functools
import hashlib
import math
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._state import State
from loaders import Box, Piece, Polygon, TileGrid

Shape = Polygon | TileGrid

_COLUMNS = ("shapes", "tiles", "pieces", "edges")


def size_of(shape: Box | Shape) -> tuple[int, int]:
    """Return the size of a shape's collider. An upright segment's is one pixel thick."""
    if isinstance(shape, Box):
        return shape.width, shape.height
    return max(shape.width, 1), max(shape.height, 1)


def _slanted_edges(piece: Piece) -> Iterator[tuple[int, int, int]]:
    """Yield each one's outward normal in lowest terms, and that times a point on the edge."""
    if isinstance(piece.shape, Box):
        return
    points = [(piece.x + x, piece.y + y) for x, y in piece.shape.points]
    sides = list(zip(points, points[1:] + points[:1], strict=True))
    winding = 1 if sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in sides) > 0 else -1
    for (x0, y0), (x1, y1) in sides:
        if x0 != x1 and y0 != y1:
            common = winding * math.gcd(x1 - x0, y1 - y0)
            normal_x, normal_y = (y1 - y0) // common, (x0 - x1) // common
            yield normal_x, normal_y, normal_x * x0 + normal_y * y0


class Geometry:
    """Shapes, numbered from 1, and the shared columns of `State` that describe them."""

    def __init__(self) -> None:
        self.shapes: tuple[Shape, ...] = ()
        self.numbers: dict[Shape, int] = {}
        # Row 0 is never used, so that zero can mean "none".
        self.columns: dict[str, NDArray[Any]] = {
            name: np.zeros((1, State.COLUMNS[name].width), np.int64) for name in _COLUMNS
        }
        self.columns["cells"] = np.zeros(0, np.uint8)
        self._first_cells: dict[bytes, int] = {}

    @functools.cached_property
    def fingerprint(self) -> bytes:
        """A hash of the shapes, the same on every machine."""
        total = hashlib.sha256()
        for values in self.columns.values():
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
        rows: dict[str, list[tuple[int, ...]]] = {name: [] for name in _COLUMNS}
        for shape in added:
            new._pack(shape, rows)
        for name, old in self.columns.items():
            if rows.get(name):
                new.columns[name] = np.concatenate([old, np.array(rows[name], np.int64)])
        return new

    def _pack(self, shape: Shape, rows: dict[str, list[tuple[int, ...]]]) -> None:
        def next_row(name: str) -> int:
            return len(self.columns[name]) + len(rows[name])

        if isinstance(shape, TileGrid):
            cells = self._add_cells(shape.cells), shape.cells.itemsize
            layout = (*shape.cells.shape[::-1], shape.tile_width, shape.tile_height, *cells)
            tiles = shape.tiles
        else:
            layout, tiles = (1, 1, *size_of(shape), 0, 0), ((Piece(0, 0, shape),),)
        rows["shapes"].append((*layout, next_row("tiles")))
        for tile in tiles:
            rows["tiles"].append((next_row("pieces"), next_row("pieces") + len(tile)))
            for piece in tile:
                x, y, outline = piece
                first_edge = next_row("edges")
                rows["edges"] += sorted(_slanted_edges(piece))
                corners = x, y, x + outline.width, y + outline.height
                rows["pieces"].append((*corners, first_edge, next_row("edges")))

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
