"""A map as coarse cells, in which to ask where a player could walk or jump.

A set of cells is one Python integer with a bit for each, so a step of a search moves all its
cells at once by a shift. This is only evidence for guesses: the games use the true shapes.
"""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from loaders._level import Point
from loaders._tilemap.geometry import Outline
from loaders._tilemap.model import (
    Layer,
    MapObject,
    TileMap,
    UsedTile,
    Vector,
    corners_of,
    usual_player_box,
)
from loaders._tilemap.roles import Claim, Claims, Footprint, Roles, object_footprint, tile_footprint

# A larger map is judged by a window of this many cells, about its player.
_MOST_COLUMNS, _MOST_ROWS = 400, 160
_MOST_OBJECTS = 4_000
_MOST_LAYERS = 64
_MOST_TILES = 20_000
_MOST_EDGES = 20_000
_MOST_STEPS = 3_000
# A side view's strip of ground would fill its own bounds, so sky is assumed up to this height.
_FEWEST_ROWS = 10
_LARGEST_THING_IN_CELLS = 6
_BLOCKING_ROLES = ("solid", "one_way", "platform")

Mask: TypeAlias = NDArray[np.bool_]


class Window(NamedTuple):
    """Some cells of the map's own size, the first at the pixel `left`, `top`."""

    left: int
    top: int
    columns: int
    rows: int
    cell_width: int
    cell_height: int

    def cell_at(self, x: float, y: float) -> Point:
        return int((x - self.left) // self.cell_width), int((y - self.top) // self.cell_height)

    def sample(self, layer: Layer, across: float = 0.5, down: float = 0.5) -> NDArray[Any]:
        """Return what a layer holds at one point of each cell: 0, or a place in its palette."""
        found = np.zeros((self.rows, self.columns), np.uint16)
        xs = self.left + (np.arange(self.columns) + across) * self.cell_width
        ys = self.top + (np.arange(self.rows) + down) * self.cell_height
        columns = ((xs - layer.context.offset[0]) // layer.cell[0]).astype(np.int64)
        rows = ((ys - layer.context.offset[1]) // layer.cell[1]).astype(np.int64)
        for column, row, cells in layer.patches:
            if row <= rows[-1] and column <= columns[-1]:
                at_x = np.flatnonzero((columns >= column) & (columns < column + cells.shape[1]))
                at_y = np.flatnonzero((rows >= row) & (rows < row + len(cells)))
                found[np.ix_(at_y, at_x)] = cells[np.ix_(rows[at_y] - row, columns[at_x] - column)]
        return found


def tile_layers(tile_map: TileMap) -> list[Layer]:
    """Return the layers with tiles that stay in their place, as many as are looked at."""
    layers = [at for at in tile_map.layers if at.palette and not at.context.has_parallax]
    # Those that say most come first, in case there are too many.
    return sorted(layers, key=lambda layer: layer.is_art)[:_MOST_LAYERS]


def _objects(tile_map: TileMap) -> Iterator[tuple[MapObject, UsedTile | None, Layer]]:
    layers = sorted(tile_map.layers, key=lambda layer: len(layer.objects))
    found = (
        (thing, used, layer)
        for layer in layers
        if not (layer.context.has_parallax or layer.is_art)
        for thing, used in layer.objects
    )
    # A tile of many shapes is copied for each object that shows it, so those are what is counted.
    left = _MOST_OBJECTS * 8
    for thing, used, layer in islice(found, _MOST_OBJECTS):
        left -= len(thing.figure.points) + (corners_of(used) if used else 0)
        if left < 0:
            return
        yield thing, used, layer


def window_on(tile_map: TileMap, focus: Vector | None) -> Window:
    """Frame what the map holds, leaving out any empty canvas beside and below it."""
    cell = np.array([tile_map.tile_width, tile_map.tile_height])
    corners = [corner for layer in tile_layers(tile_map) for corner in _corners_in_use(layer)]
    for thing, used, layer in _objects(tile_map):
        (left, top), (_, x, y, width, height, _, points) = layer.context.offset, thing.figure
        ends = [(0, 0), (width, -height if used else height), *points]
        corners += [(left + x + across, top + y + down) for across, down in ends]
    size = np.array(tile_map.size or (0, 0))
    first = np.floor(np.min(corners or [(0, 0)], axis=0) / cell).astype(np.int64)
    last = np.ceil(np.max(corners or [tile_map.size or (0, 0)], axis=0) / cell).astype(np.int64)
    if last[0] - first[0] > 3 * (last[1] - first[1]):
        first[1] = min(first[1], last[1] - _FEWEST_ROWS)
    if tile_map.size:
        end = -(-size // cell)
        first, last = np.clip(first, 0, end - 1), np.clip(last, 1, end)
        # What reaches the foot of the map has the sky above it, however empty that is.
        first[1] *= last[1] < end[1] - 2
    shape = np.clip(last - first, 1, (_MOST_COLUMNS, _MOST_ROWS))
    centre = np.array(focus) // cell if focus else np.array([first[0], last[1]])
    first = np.maximum(first, np.minimum(centre.astype(np.int64) - shape // 2, last - shape))
    return Window(*(first * cell).tolist(), *shape.tolist(), *cell.tolist())


def _corners_in_use(layer: Layer) -> Iterator[Vector]:
    (left, top), (width, height) = layer.context.offset, layer.cell
    for column, row, cells in layer.patches:
        columns, rows = np.flatnonzero(cells.any(0)), np.flatnonzero(cells.any(1))
        if len(columns):
            for x, y in (columns[0], rows[0]), (columns[-1] + 1, rows[-1] + 1):
                yield left + (column + int(x)) * width, top + (row + int(y)) * height


class Thing(NamedTuple):
    """An object, by its role and its box in pixels."""

    role: str
    left: float
    top: float
    right: float
    bottom: float
    is_picture: bool = False  # Whether it is mere scenery that shows a tile.

    @property
    def centre(self) -> Vector:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2


def _thing(role: str, outlines: Iterable[Outline]) -> Thing:
    xs, ys = zip(*(point for outline in outlines for point in outline.points), strict=True)
    return Thing(role, min(xs), min(ys), max(xs), max(ys))


def find_player(tile_map: TileMap, roles: Roles, start: Point | bool) -> Thing | None:
    """Return the object that will be the player, if there is one."""
    if isinstance(start, tuple):
        box = usual_player_box(tile_map)
        return Thing("player", *start, start[0] + box.width, start[1] + box.height)
    claims = Claims(tile_map)
    players: list[tuple[Claim, Thing | None]] = [(Claim.NONE, None)]
    for thing, used, layer in _objects(tile_map):
        role, classification, outlines = object_footprint(thing, used, layer, roles)
        if role == "player":
            player = _thing(role, (outline for _, outline in outlines))
            label = thing.label.over(used.tile.label) if used else thing.label
            size = player.right - player.left, player.bottom - player.top
            players.append((claims.of(label, layer, classification, size), player))
    return min(players, key=lambda each: each[0])[1]


class Raster:
    """The cells of a window, by the role that one of the games gives to what is in them."""

    def __init__(self, tile_map: TileMap, roles: Roles, window: Window) -> None:
        self.window, self.roles = window, roles
        self.things: list[Thing] = []
        self._masks: dict[str, Mask] = {}
        self._edges_left = _MOST_EDGES
        tiles_left = _MOST_TILES
        for layer in tile_layers(tile_map):
            tiles_left -= self._add_tiles(layer, tiles_left)
        for thing, used, layer in _objects(tile_map):
            self._add_object(object_footprint(thing, used, layer, roles), bool(used))
        # A spare column of bits keeps a step to the side from wrapping into the next row.
        self.row = window.columns + 1
        self.everywhere = self.bits(np.ones((window.rows, window.columns), bool))
        self.solid, self.ladders = self.bits(self.mask("solid")), self.bits(self.mask("ladder"))
        self.free = self.everywhere & ~self.solid
        self.footing = self.bits(self.mask(*_BLOCKING_ROLES))
        self.ledges = self.free & ~self.footing & self.footing >> self.row
        """The free cells that have something to stand on under them."""

    def mask(self, *roles: str) -> Mask:
        found = np.zeros((self.window.rows, self.window.columns), bool)
        for role in self._masks.keys() & set(roles):
            found |= self._masks[role]
        return found

    def _mask_for(self, role: str) -> Mask:
        if role not in self._masks:
            self._masks[role] = self.mask()
        return self._masks[role]

    def _add_tiles(self, layer: Layer, most: int) -> int:
        """Mark a layer's cells, and return how many different tiles and shapes that took."""
        is_finer = layer.cell[0] < self.window.cell_width
        spots = product((0.25, 0.75), repeat=2) if is_finer else [(0.5, 0.5)]
        samples = np.array([self.window.sample(layer, *spot) for spot in spots])
        by_role: dict[str, list[int]] = {}
        work = 0
        for index in filter(None, np.unique(samples).tolist()):
            tile = layer.palette[index - 1].tile
            work += 1 + len(tile.shapes)
            if work > most:
                break
            by_role.setdefault(tile_footprint(tile, [], layer, self.roles).role, []).append(index)
        for role, indices in by_role.items():
            self._mask_for(role)[np.isin(samples, indices).any(0)] = True
        return work

    def _add_object(self, footprint: Footprint, has_tile: bool) -> None:
        role, _, outlines = footprint
        thing = _thing(role, (outline for _, outline in outlines))
        largest = _LARGEST_THING_IN_CELLS * self.window.cell_height
        is_small = max(thing.right - thing.left, thing.bottom - thing.top) <= largest
        if is_small and role not in (*_BLOCKING_ROLES, "ladder"):
            self.things.append(thing._replace(is_picture=has_tile and role == "scenery"))
        if role != "scenery":
            for kind, outline in outlines:
                if len(set(outline.points)) > 1 or kind not in _BLOCKING_ROLES:
                    self._fill(self._mask_for(kind), outline)

    def _fill(self, mask: Mask, outline: Outline) -> None:
        window = self.window
        cell = window.cell_width, window.cell_height
        points = (np.array(outline.points, float) - (window.left, window.top)) / cell
        low, high = points.min(0), points.max(0)
        # Shapes are drawn by eye, so one that barely enters a cell does not take it.
        middle = (low + high) / 2
        first = np.maximum(np.floor(np.minimum(low + 0.3, middle)), 0).astype(np.int64)
        last = np.maximum(np.floor(np.maximum(high - 0.3, middle)) + 1, 0).astype(np.int64)
        area = mask[first[1] : last[1], first[0] : last[0]]
        is_box = outline.closed and len({*points[:, 0]}) <= 2 and len({*points[:, 1]}) <= 2
        if is_box or area.size <= 1:
            area[:] = True
        elif self._edges_left > 0:
            self._edges_left -= len(points) * (1 + area.size // 1000)
            area |= _covered(points - first, outline.closed, area.shape)

    def bits(self, mask: Mask) -> int:
        padded = np.pad(mask, ((0, 0), (0, 1)))
        return int.from_bytes(np.packbits(padded, bitorder="little").tobytes(), "little")

    def cells(self, bits: int) -> list[Point]:
        """Return the column and row of each cell in a set, row by row."""
        data = np.frombuffer(bits.to_bytes(bits.bit_length() // 8 + 1, "little"), np.uint8)
        places = np.flatnonzero(np.unpackbits(data, bitorder="little")).tolist()
        return [(place % self.row, place // self.row) for place in places]

    def bit(self, column: int, row: int) -> int:
        inside = 0 <= column < self.window.columns and 0 <= row < self.window.rows
        return 1 << row * self.row + column if inside else 0

    def bit_at(self, point: Vector) -> int:
        return self.bit(*self.window.cell_at(*point))

    def around(self, bits: int) -> int:
        """Add the eight neighbours of each cell."""
        wide = (bits | bits << 1 | bits >> 1) & self.everywhere
        return (wide | wide << self.row | wide >> self.row) & self.everywhere

    def walk(self, start: int, within: int) -> int:
        """Return the cells that can be reached from above, through those `within`."""
        reached = start & within
        for _ in range(_MOST_STEPS):
            steps = reached << 1 | reached >> 1 | reached << self.row | reached >> self.row
            if not steps & within & ~reached:
                break
            reached |= steps & within
        return reached

    def jump(self, start: int, height: int) -> int:
        """Return the cells that can be reached from the side, by jumps of `height` cells."""
        holds = self.ledges | self.ladders & self.free
        reached = falling = start & self.free
        fallen = jumped_from = 0
        for _ in range(_MOST_STEPS):
            rising = reached & holds & ~jumped_from
            if not rising | falling:
                break
            jumped_from |= rising
            for _ in range(height if rising else 0):
                rising = self._drift(rising | rising >> self.row & self.free)
            fallen |= falling
            falling = (rising | self._drift(falling << self.row & self.free)) & ~fallen
            reached |= falling
        return reached

    def _drift(self, bits: int) -> int:
        return bits | (bits << 1 | bits >> 1) & self.free


def _covered(points: NDArray[np.float64], closed: bool, shape: tuple[int, ...]) -> Mask:
    """Return the cells whose centres lie in a polygon or close to a line, given in cells."""
    ys, xs = np.ogrid[: shape[0], : shape[1]]
    inside, near = np.zeros(shape, bool), np.zeros(shape, bool)
    corners = (points - 0.5).tolist()
    for (x0, y0), (x1, y1) in pairwise(corners + corners[:1] * closed):
        across, down = x1 - x0, y1 - y0
        if closed and down:
            inside ^= ((y0 > ys) != (y1 > ys)) & (xs < x0 + (ys - y0) * across / down)
        elif not closed:
            along = ((xs - x0) * across + (ys - y0) * down) / max(across**2 + down**2, 1e-9)
            along = np.clip(along, 0, 1)
            near |= (xs - x0 - along * across) ** 2 + (ys - y0 - along * down) ** 2 <= 0.3
    return inside | near
