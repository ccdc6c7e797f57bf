"""Drawing a Tiled map's tiles: each as its picture, or else as its collision shapes."""

import functools
import itertools
import math

import numpy as np

from ecs.games.tiled._tilesets import Tilesets, tint_of
from ecs.render import Canvas, Thing, properties
from ecs.render.figures import (
    CLEAR,
    FIGURE_BY_KIND,
    VisibleCells,
    corners,
    draw_pieces,
    flat,
    mosaic,
    visible_cells,
    whole_tiles,
)
from ecs.render.palette import GREEN, NIGHT, SLATE, STEEL, Rgba, colour_of, faded, mixed, rgba
from loaders import Entity, TileGrid

_EARTH, _TURF = "#54493f", mixed(GREEN, NIGHT, 0.15)
_STONE, _STONE_TOP = mixed(SLATE, STEEL, 0.3), STEEL
_SCENERY = "#6fa8a0"
_MOST_COUNTED = 100_000


class TileLayer:
    """Draws the grids of one layer, which all number their tiles alike."""

    def __init__(self, layer: Entity, tilesets: Tilesets, side_view: bool, order: str) -> None:
        self._gids = properties.items(layer.properties, "gids", int)
        self._placed_grids = [
            (each.x, each.y, each.shape)
            for each in (layer, *layer.parts)
            if isinstance(each.shape, TileGrid) and each.kind == "tiles"
        ]
        self._grids = [e.shape for e in (layer, *layer.parts) if isinstance(e.shape, TileGrid)]
        self._tilesets, self._tint = tilesets, tint_of(layer.properties)
        self._sprites = [tilesets.sprite(gid, self._tint) for gid in self._gids]
        self._animated = [tile for tile, gid in enumerate(self._gids) if tilesets.is_animated(gid)]
        cell = (self._grids[0].tile_width, self._grids[0].tile_height) if self._grids else (1, 1)
        self._boxes = [
            tilesets.box_in_cell(gid, sprite.image, *cell) if sprite else (0, 0, 0, 0)
            for gid, sprite in zip(self._gids, self._sprites, strict=True)
        ]
        self._directions = -1 if order.startswith("left") else 1, -1 if order.endswith("up") else 1
        self._colours = (_EARTH, _TURF) if side_view else (_STONE, _STONE_TOP)
        self.has_art = any(self._sprites)
        reaches = (max(abs(x) + width, abs(y) + height) for x, y, width, height in self._boxes)
        self.overhang = math.ceil(max(reaches, default=0))

    def has_art_at(self, x: int, y: int) -> bool:
        for left, top, grid in self._placed_grids:
            if 0 <= x - left < grid.width and 0 <= y - top < grid.height:
                tile = grid.cells[(y - top) // grid.tile_height, (x - left) // grid.tile_width]
                if tile < len(self._sprites) and self._sprites[tile]:
                    return True
        return False

    def paint(self, canvas: Canvas, thing: Thing, grid: TileGrid) -> None:
        # A tile is bare if it has no picture. A level in JSON may list too few gids, or none.
        bare = [not each for each in (*self._sprites, *[None] * len(grid.tiles))][: len(grid.tiles)]
        # The row above the view decides whether the first in view has turf.
        visible = visible_cells(canvas, thing, grid, self.overhang or 1)
        if thing.kind != "tiles":
            draw_pieces(
                canvas, visible, FIGURE_BY_KIND.get(thing.kind, flat), colour_of(thing.kind), bare
            )
            return
        if self._tints:
            mosaic(canvas, visible, [self._tints.get(tile, CLEAR) for tile in range(len(bare))])
        draw_pieces(canvas, visible, flat, self._colours[0], bare)
        if not visible.is_too_small_to_draw:
            self._draw_tops(canvas, visible, bare)
        if self.has_art:
            self._draw_sprites(canvas, visible, bare)

    @functools.cached_property
    def _tints(self) -> dict[int, Rgba]:
        """Faint colours for the tiles with neither picture nor shape, so that their pattern shows.

        The commonest is likely the ground, and is the faintest.
        """
        shaped = {number for grid in self._grids for number, tile in enumerate(grid.tiles) if tile}
        cells = self._grids[0].cells.reshape(-1)
        counts = np.bincount(cells[:: cells.size // _MOST_COUNTED + 1], minlength=len(self._gids))
        plain = [
            number
            for number, gid in enumerate(self._gids)
            if gid and not self._sprites[number] and number not in shaped
        ]
        ranked = enumerate(sorted(plain, key=lambda number: -counts[number]))
        return {
            number: rgba(faded(_SCENERY, 0.3 - 0.22 / math.sqrt(1 + rank)))
            for rank, number in ranked
        }

    def _draw_tops(self, canvas: Canvas, visible: VisibleCells, bare: list[bool]) -> None:
        grid, colour = visible.grid, self._colours[1]
        whole, filled = whole_tiles(grid), np.array([bool(tile) for tile in grid.tiles])
        uncovered = np.ones(visible.cells.shape, bool)
        uncovered[1:] = ~filled[visible.cells[:-1]]
        depth = grid.tile_height / 6
        for x, y, width in visible.runs((whole & bare)[visible.cells] & uncovered):
            canvas.box(x, y, width, depth, colour)
        for x, y, tile in visible.where((filled & ~whole & bare)[visible.cells] & uncovered):
            for piece in grid.tiles[tile]:
                _draw_top(canvas, corners(x + piece.x, y + piece.y, piece.shape), depth, colour)

    def _draw_sprites(self, canvas: Canvas, visible: VisibleCells, bare: list[bool]) -> None:
        if visible.is_too_small_to_draw:
            means = [each.mean if each else CLEAR for each in self._sprites]
            mosaic(canvas, visible, means + [CLEAR] * len(bare))
            return
        sprites = list(self._sprites)
        for tile in self._animated:
            sprites[tile] = self._tilesets.sprite(self._gids[tile], self._tint, canvas.time_ms)
        cells = list(visible.where(~np.array(bare)[visible.cells]))
        if self._directions != (1, 1):
            # The order shows where tiles are larger than their cells.
            across, down = self._directions
            cells.sort(key=lambda cell: (cell[1] * down, cell[0] * across))
        for x, y, tile in cells:
            if sprite := sprites[tile]:
                left, top, width, height = self._boxes[tile]
                canvas.image(x + left, y + top, width, height, sprite.image)


def _draw_top(canvas: Canvas, points: list[tuple[float, float]], depth: float, colour: str) -> None:
    """Line the edges of a convex piece that face up."""
    edges = list(itertools.pairwise([*points, points[0]]))
    winding = sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in edges)
    for (x0, y0), (x1, y1) in edges:
        if (x1 - x0) * winding > 0:
            canvas.polygon([(x0, y0), (x1, y1), (x1, y1 + depth), (x0, y0 + depth)], colour)
