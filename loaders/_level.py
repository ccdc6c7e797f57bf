"""The format-neutral level: plain data that every reader makes and the core consumes."""

import hashlib
import operator
import pkgutil
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from loaders._errors import MAX_PIXELS, Location, Problem, is_integer
from loaders._extras import metadata_without_extras, properties_without_extras

MAX_POLYGON_POINTS = 256
MAX_POLYGON_PIXELS = 1_000_000

Point: TypeAlias = tuple[int, int]
_SECOND: Callable[[Point], int] = operator.itemgetter(1)


@dataclass(frozen=True, slots=True)
class Box:
    """An upright rectangle, in pixels."""

    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Polygon:
    """A strictly convex polygon in either winding, or a segment if it has two points.

    The points are offsets in pixels from the upper-left corner of its bounding box.
    Raises ValueError for any other points.
    """

    points: tuple[Point, ...]

    def __post_init__(self) -> None:
        points = _integer_pairs(self.points)
        _check_extent(points)
        _check_convex(points)
        object.__setattr__(self, "points", points)

    @property
    def width(self) -> int:
        """The width of the bounding box: 0 for a vertical segment."""
        return max(self.points)[0]

    @property
    def height(self) -> int:
        """The height of the bounding box: 0 for a horizontal segment."""
        return max(map(_SECOND, self.points))


def turn(first: Point, second: Point, third: Point) -> int:
    """Return twice the signed area of a triangle, which is 0 for points in line."""
    (ax, ay), (bx, by), (cx, cy) = first, second, third
    return (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)


def _integer_pairs(points: tuple[Point, ...]) -> tuple[Point, ...]:
    message = "a polygon's points must be pairs of integers"
    try:
        pairs = tuple([(x, y) for x, y in points])
    except (TypeError, ValueError):
        raise ValueError(message) from None
    if not 2 <= len(pairs) <= MAX_POLYGON_POINTS:
        raise ValueError(f"a polygon has 2 to {MAX_POLYGON_POINTS} points, not {len(pairs):,}")
    for x, y in pairs:
        if type(x) is not int or type(y) is not int:
            raise ValueError(message)
    return pairs


def _check_extent(points: tuple[Point, ...]) -> None:
    xs, ys = zip(*points, strict=True)
    if min(xs) or min(ys):
        raise ValueError("the least x and the least y among a polygon's points must both be 0")
    if max(xs + ys) > MAX_POLYGON_PIXELS:
        raise ValueError(f"a polygon is at most {MAX_POLYGON_PIXELS:,} pixels across")


def _check_convex(points: tuple[Point, ...]) -> None:
    if len(set(points)) < len(points):
        raise ValueError("a polygon must not repeat a point")
    if len(points) == 2:
        return
    corners = [(points[index - 2], points[index - 1], point) for index, point in enumerate(points)]
    turns = [turn(*corner) for corner in corners]
    # A star polygon also turns only one way, so check that the outline goes round just once: it
    # then has a single greatest point.
    laps = sum(before > corner < after for before, corner, after in corners)
    if laps != 1 or min(turns) <= 0 <= max(turns):
        raise ValueError("a polygon must be convex, with no three points in line")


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
    # An array over `bytes` cannot be changed, so grids can share it without a copy.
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


NO_FILE = Location("<level>")


@dataclass(frozen=True, slots=True)
class Entity:
    """One thing in a level, with its upper-left corner at `x`, `y` in pixels.

    `properties` holds JSON values. `location` is where a file defined it, and is not compared.
    `parts` are further shapes of the same object, in level coordinates and without parts.
    """

    kind: str
    x: int
    y: int
    shape: Box | Polygon | TileGrid | None = None
    properties: Mapping[str, Any] = field(default_factory=dict, hash=False)
    location: Location = field(default=NO_FILE, compare=False, repr=False)
    parts: tuple["Entity", ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "parts", tuple(self.parts))
        if self.parts and any(part.parts for part in self.parts):
            raise ValueError("a part cannot have parts of its own")


@dataclass(frozen=True, slots=True, kw_only=True)
class Level:
    """Entities on an area of `width` by `height` pixels, and the game that gives them meaning.

    `format` names the format that the level first came from. `metadata` holds JSON values.
    `warnings` and `location` describe one reading of a file: they are neither compared nor saved.
    """

    format: str = "json"
    game: str = "sandbox"
    width: int
    height: int
    tick_ms: int = 10
    entities: tuple[Entity, ...] = field(default=(), repr=False)
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    warnings: tuple[Problem, ...] = field(default=(), compare=False)
    location: Location = field(default=NO_FILE, compare=False)

    def __post_init__(self) -> None:
        # A caller's list would stay mutable, and would not equal the tuple that is loaded back.
        object.__setattr__(self, "entities", tuple(self.entities))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Level):
            return NotImplemented
        # A Tiled map that the first release stored has none of the extras, the rates among them.
        # It still equals its own file, loaded anew.
        is_early = self.format == "tiled" and ("rates" in self.metadata) != (
            "rates" in other.metadata
        )
        return self._compared(is_early) == other._compared(is_early)

    def _compared(self, without_extras: bool) -> tuple[Any, ...]:
        entities, metadata = self.entities, self.metadata
        if without_extras:
            metadata = metadata_without_extras(metadata)
            entities = tuple(
                replace(each, properties=properties_without_extras(each.properties))
                for each in entities
            )
        return self.format, self.game, self.width, self.height, self.tick_ms, entities, metadata

    def _repr_png_(self) -> Any:
        # For notebooks. Looked up only now, so that reading levels never loads the core.
        return pkgutil.resolve_name("ecs.render:to_png")(self)

    def kinds(self) -> dict[str, int]:
        """Count the entities of each kind, in order of first appearance. Parts do not count."""
        return dict(Counter(entity.kind for entity in self.entities))
