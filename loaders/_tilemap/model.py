"""A map as its editor sees it: layers of tiles and objects, and the labels on them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from loaders._errors import Location, Problem, check_limit
from loaders._level import MAX_TILES, Box, Point, cell_type
from loaders._tilemap.records import Budget, Record


@dataclass(frozen=True, eq=False)
class Label:
    """Compared by identity, so that what it means can be worked out once and kept."""

    name: str = ""
    class_name: str = ""
    properties: dict[str, Any] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    # The properties without their class's defaults and with paths as the file spells them, if
    # that differs. A snapshot knows its level by these.
    written: dict[str, Any] | None = None

    def over(self, base: "Label") -> "Label":
        """Fill what this label leaves unsaid from a template's or a tile's."""
        properties, written = base.properties | self.properties, None
        if self.written is not None or base.written is not None:
            own, inherited = self._as_written(), base._as_written()
            # A default of the class yields to a value that someone gave.
            properties |= {name: base.properties[name] for name in inherited if name not in own}
            written = inherited | own
        names = self.name or base.name, self.class_name or base.class_name
        return Label(*names, properties, self.tags or base.tags, written)

    def _as_written(self) -> dict[str, Any]:
        return self.properties if self.written is None else self.written

    def describe(self) -> dict[str, Any]:
        """Return fresh entity properties for what is not empty."""
        values = {"name": self.name, "class": self.class_name, "tags": list(self.tags)}
        facts = {key: value for key, value in values.items() if value}
        facts |= {"properties": _copy(self.properties)} if self.properties else {}
        return facts if self.written is None else facts | {"as_written": _copy(self.written)}


def count_values(value: object) -> int:
    """Count the values that `describe` would copy."""
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + sum(map(count_values, value)) if isinstance(value, list) else 1


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _copy(member) for name, member in value.items()}
    return list(map(_copy, value)) if isinstance(value, list) else value


Vector: TypeAlias = tuple[float, float]


class Figure(NamedTuple):
    """A form with its origin at `x`, `y`, turned about that clockwise by `rotation` degrees."""

    form: str = "rectangle"
    x: float = 0.0
    y: float = 0.0
    width: float = 0.0
    height: float = 0.0
    rotation: float = 0.0
    points: tuple[Vector, ...] = ()


MAX_GID = 2**32 - 1


class MapObject(NamedTuple):
    """An object of a layer, or a collision shape of a tile."""

    label: Label
    figure: Figure
    location: Location
    id: int | str = 0
    visible: bool = True
    text: str | None = None
    gid: int = 0
    # The template's reference to a tileset, if `gid` is in the template's numbering.
    numbering: Record | None = None
    opacity: float = 1.0
    # A gid and its box in the layer, for an object whose picture has no say in its shape.
    picture: tuple[int, list[float]] | None = None


MAX_TILE_ID = 2**28 - 1


_UNLABELLED = Label()


class Tile(NamedTuple):
    label: Label
    width: int
    height: int
    shapes: tuple[MapObject, ...] = ()


@dataclass(frozen=True)
class Tileset:
    tile_width: int
    tile_height: int
    count: int  # 0 if the file does not tell.
    tiles: dict[int, Tile]  # Only those about which the file says something.
    offset: Vector
    anchor: Vector
    fits_grid: bool
    keeps_aspect: bool
    image_facts: dict[str, Any]

    def tile(self, number: int) -> Tile:
        return self.tiles.get(number) or Tile(_UNLABELLED, self.tile_width, self.tile_height)


FLIP_X, FLIP_Y, SWAP_AXES = 1 << 31, 1 << 30, 1 << 29
# The mask also clears the flag that rotates hexagons, which Tiled leaves set when a map changes its
# orientation.
TILE_BITS = MAX_TILE_ID


class UsedTile(NamedTuple):
    """A tile, with the flips in its gid."""

    gid: int
    tile: Tile
    tileset: Tileset


class Chunk(NamedTuple):
    """A rectangle of a layer, with its upper-left cell at `column`, `row`."""

    column: int
    row: int
    gids: NDArray[np.uint32]


# Chunks are merged into one dense array if it has at most _WASTE_FACTOR times their cells, plus
# _SPARE_CELLS.
_WASTE_FACTOR = 4
_SPARE_CELLS = 1 << 20
_CELLS_AT_A_TIME = 1 << 20


class Patch(NamedTuple):
    """Palette indices, with the upper-left cell at `column`, `row` of the layer."""

    column: int
    row: int
    cells: NDArray[Any]


def make_patches(
    chunks: list[Chunk], budget: Budget, location: Location
) -> tuple[list[int], list[Patch]]:
    """Return the gids in use, rising from the empty 0, and at least one patch."""
    chunks = chunks or [Chunk(0, 0, np.zeros((1, 1), np.uint32))]
    found = np.unique(np.concatenate([np.unique(chunk.gids) for chunk in chunks]))
    # A gid that has flip flags but no tile number is an empty cell too.
    is_tile = found & TILE_BITS != 0
    tile_count = int(is_tile.sum())
    check_limit(tile_count, MAX_TILES - 1, "different tiles in one layer", location)
    budget.palette_entries.spend(tile_count, location)
    indices = (np.cumsum(is_tile) * is_tile).astype(cell_type(tile_count + 1))
    patches = []
    for group in _groups(chunks, _SPARE_CELLS):
        left, top, columns, rows = _extent(group)
        budget.cells_kept.spend(columns * rows, location)
        cells = np.zeros((rows, columns), indices.dtype)
        for chunk in group:
            _paste(chunk.gids, cells[chunk.row - top :, chunk.column - left :], found, indices)
        patches.append(Patch(left, top, cells))
    return [0, *found[is_tile].tolist()], patches


def _groups(chunks: list[Chunk], spare_cells: int) -> Iterator[list[Chunk]]:
    """Halve the chunks until no group spans much emptiness."""
    _, _, columns, rows = _extent(chunks)
    if columns * rows <= _WASTE_FACTOR * sum(chunk.gids.size for chunk in chunks) + spare_cells:
        yield chunks
        return
    ordered = sorted(chunks, key=lambda chunk: chunk.column if columns >= rows else chunk.row)
    half = len(ordered) // 2
    yield from _groups(ordered[:half], spare_cells // 2)
    yield from _groups(ordered[half:], spare_cells // 2)


def _extent(chunks: list[Chunk]) -> tuple[int, int, int, int]:
    left, top = min(chunk.column for chunk in chunks), min(chunk.row for chunk in chunks)
    right = max(chunk.column + chunk.gids.shape[1] for chunk in chunks)
    bottom = max(chunk.row + chunk.gids.shape[0] for chunk in chunks)
    return left, top, right - left, bottom - top


def _paste(
    gids: NDArray[Any], target: NDArray[Any], found: NDArray[Any], indices: NDArray[Any]
) -> None:
    # Work on a few rows at a time, because searchsorted returns eight bytes for each cell.
    step = max(_CELLS_AT_A_TIME // gids.shape[1], 1)
    for row in range(0, len(gids), step):
        band = indices[np.searchsorted(found, gids[row : row + step])]
        target[row : row + len(band), : band.shape[1]] = band


WHITE = (255, 255, 255, 255)


class LayerContext(NamedTuple):
    """What a layer has from itself and from the groups around it."""

    labels: tuple[Label, ...] = ()  # The layer's, then its groups', innermost first.
    offset: Vector = (0.0, 0.0)
    visible: bool = True
    parallax: Vector = (1.0, 1.0)
    opacity: float = 1.0
    tint: tuple[int, ...] = WHITE

    @property
    def has_parallax(self) -> bool:
        return self.parallax != (1, 1)

    def describe(self, opacity: float = 1.0) -> dict[str, Any]:
        """Return how a thing in this layer is drawn, given its own opacity, if not plainly."""
        facts: dict[str, Any] = {} if self.visible else {"visible": False}
        if opacity * self.opacity != 1:
            facts["opacity"] = round(opacity * self.opacity, 6)
        if self.tint != WHITE:
            facts["tint"] = list(self.tint)
        if self.has_parallax:
            facts["parallax"] = list(self.parallax)
        return facts


@dataclass(eq=False)
class Layer:
    """Tiles, objects or an image."""

    context: LayerContext
    depth: int
    location: Location
    cell: Point  # In pixels.
    palette: list[UsedTile] = field(default_factory=list)  # For cells that hold 1, 2 and so on.
    patches: list[Patch] = field(default_factory=list)
    objects: list[tuple[MapObject, UsedTile | None]] = field(default_factory=list)
    image: dict[str, Any] = field(default_factory=dict)  # An image layer's entity properties.
    keeps_order: bool = False  # Whether objects are drawn as listed, rather than from the top down.
    is_int_grid: bool = False  # Its tiles are values that stand for meanings, not pictures.
    is_art: bool = False  # It is made to be looked at, whatever its name says.

    @property
    def label(self) -> Label:
        return self.context.labels[0]


@dataclass(frozen=True)
class TileMap:
    format: str
    label: Label
    location: Location
    size: tuple[int, int] | None  # In pixels; None if the map is infinite.
    tile_width: int
    tile_height: int
    drawing: dict[str, Any]  # Metadata for renderers.
    tilesets: dict[int, Tileset]
    layers: list[Layer]
    budget: Budget
    # What the editor's project defines. An option may name these, although this map has none.
    defined_labels: tuple[Label, ...] = ()
    warnings: tuple[Problem, ...] = ()


def usual_player_box(tile_map: TileMap) -> Box:
    """Return a size that passes through a gap of one cell without fine aim."""
    return Box(max(tile_map.tile_width * 3 // 4, 1), max(tile_map.tile_height * 3 // 4, 1))


def corners_of(used: UsedTile) -> int:
    return sum(len(shape.figure.points) + 4 for shape in used.tile.shapes)
