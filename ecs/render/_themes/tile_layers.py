"""A Tiled map's tile layers: each tile as its picture, or else as its collision shapes."""

import functools
import itertools
import math

import numpy as np

from ecs.render import _values
from ecs.render._canvas import Canvas
from ecs.render._figures import corners, flat
from ecs.render._frame import Thing
from ecs.render._grids import CLEAR, Patch, draw_pieces, mosaic, patch_of, whole_tiles
from ecs.render._palette import GREEN, NIGHT, SLATE, STEEL, Rgba, colour_of, faded, mixed, rgba
from ecs.render._themes.plain import FIGURES
from ecs.render._themes.tilesets import Tilesets
from loaders import Entity, TileGrid

_EARTH, _TURF = "#54493f", mixed(GREEN, NIGHT, 0.15)
_STONE, _STONE_TOP = mixed(SLATE, STEEL, 0.3), STEEL
_SCENERY = "#6fa8a0"
_MOST_COUNTED = 100_000


class TileLayer:
    """Draws the grids of one layer, which all number their tiles alike."""

    def __init__(self, layer: Entity, tilesets: Tilesets, side_view: bool) -> None:
        self._gids = _values.items(layer.properties, "gids", int)
        self._grids = [e.shape for e in (layer, *layer.parts) if isinstance(e.shape, TileGrid)]
        self._sprites = [tilesets.sprite(gid) for gid in self._gids]
        self._colours = (_EARTH, _TURF) if side_view else (_STONE, _STONE_TOP)
        self.has_art = any(self._sprites)
        self.spill = max(
            (max(each.image.size) + max(map(abs, each.offset)) for each in self._sprites if each),
            default=0,
        )

    def paint(self, canvas: Canvas, thing: Thing, grid: TileGrid) -> None:
        # A level that was written by hand may list too few gids, or none.
        bare = [not each for each in (*self._sprites, *[None] * len(grid.tiles))][: len(grid.tiles)]
        # The row above the view decides whether the first in view has turf.
        patch = patch_of(canvas, thing, grid, self.spill or 1)
        if thing.kind != "tiles":
            draw_pieces(canvas, patch, FIGURES.get(thing.kind, flat), colour_of(thing.kind), bare)
            return
        if self._tints:
            mosaic(canvas, patch, [self._tints.get(tile, CLEAR) for tile in range(len(bare))])
        draw_pieces(canvas, patch, flat, self._colours[0], bare)
        if not patch.is_distant:
            self._draw_tops(canvas, patch, bare)
        if self.has_art:
            self._draw_sprites(canvas, patch, bare)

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

    def _draw_tops(self, canvas: Canvas, patch: Patch, bare: list[bool]) -> None:
        grid, colour = patch.grid, self._colours[1]
        whole, filled = whole_tiles(grid), np.array([bool(tile) for tile in grid.tiles])
        uncovered = np.ones(patch.cells.shape, bool)
        uncovered[1:] = ~filled[patch.cells[:-1]]
        depth = grid.tile_height / 6
        for x, y, width in patch.runs((whole & bare)[patch.cells] & uncovered):
            canvas.box(x, y, width, depth, colour)
        for x, y, tile in patch.where((filled & ~whole & bare)[patch.cells] & uncovered):
            for piece in grid.tiles[tile]:
                _draw_top(canvas, corners(x + piece.x, y + piece.y, piece.shape), depth, colour)

    def _draw_sprites(self, canvas: Canvas, patch: Patch, bare: list[bool]) -> None:
        if patch.is_distant:
            means = [each.mean if each else CLEAR for each in self._sprites]
            mosaic(canvas, patch, means + [CLEAR] * len(bare))
            return
        for x, y, tile in patch.where(~np.array(bare)[patch.cells]):
            if sprite := self._sprites[tile]:
                # Tiled stands a tile on its cell's lower-left corner.
                top = y + patch.grid.tile_height - sprite.image.height + sprite.offset[1]
                canvas.image(x + sprite.offset[0], top, *sprite.image.size, sprite.image)


def _draw_top(canvas: Canvas, points: list[tuple[float, float]], depth: float, colour: str) -> None:
    """Line the edges of a convex piece that face up."""
    edges = list(itertools.pairwise([*points, points[0]]))
    winding = sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in edges)
    for (x0, y0), (x1, y1) in edges:
        if (x1 - x0) * winding > 0:
            canvas.polygon([(x0, y0), (x1, y1), (x1, y1 + depth), (x0, y0 + depth)], colour)
