"""Tile grids. The work depends on what the camera sees, never on the size of the grid."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ecs.render._canvas import Canvas
from ecs.render._figures import Figure, flat
from ecs.render._frame import Thing
from ecs.render._palette import Rgba, rgba
from loaders import Box, Piece, TileGrid

# With more cells in view, each is a few pixels at most, and is drawn as one colour.
_MOST_DRAWN_CELLS = 20_000
CLEAR = (0, 0, 0, 0)


class Patch(NamedTuple):
    """The cells of a grid that are in view, and the first one's corner in the world."""

    grid: TileGrid
    cells: NDArray[Any]
    x: int
    y: int

    @property
    def is_distant(self) -> bool:
        return self.cells.size > _MOST_DRAWN_CELLS

    def where(self, chosen: NDArray[np.bool_]) -> Iterator[tuple[int, int, int]]:
        """Yield the corner and the tile of each chosen cell, row by row."""
        rows, columns = np.nonzero(chosen)
        xs, ys = self.x + columns * self.grid.tile_width, self.y + rows * self.grid.tile_height
        return zip(xs.tolist(), ys.tolist(), self.cells[chosen].tolist(), strict=True)

    def runs(self, chosen: NDArray[np.bool_]) -> Iterator[tuple[int, int, int]]:
        """Yield the corner and the width of each unbroken row of chosen cells."""
        rows, columns = np.nonzero(np.diff(chosen, axis=1, prepend=False, append=False))
        xs, ys = self.x + columns * self.grid.tile_width, self.y + rows * self.grid.tile_height
        widths = xs[1::2] - xs[::2]
        return zip(xs[::2].tolist(), ys[::2].tolist(), widths.tolist(), strict=True)


def patch_of(canvas: Canvas, thing: Thing, grid: TileGrid, margin: int = 0) -> Patch:
    """Return the cells that are within `margin` pixels of the camera's box."""
    x, y, width, height, _ = canvas.camera
    columns = _span(x - thing.x - margin, width + 2 * margin, grid.tile_width)
    rows = _span(y - thing.y - margin, height + 2 * margin, grid.tile_height)
    corner = thing.x + columns.start * grid.tile_width, thing.y + rows.start * grid.tile_height
    return Patch(grid, grid.cells[rows, columns], *corner)


def _span(start: int, length: int, cell: int) -> slice:
    return slice(max(start // cell, 0), max(-(-(start + length) // cell), 0))


def mosaic(canvas: Canvas, patch: Patch, colours: Sequence[Rgba]) -> None:
    """Draw each tile as one colour, reading no more cells than the picture has pixels."""
    width, height = patch.grid.tile_width, patch.grid.tile_height
    sample = patch.cells[:: math.ceil(canvas.pixel / height), :: math.ceil(canvas.pixel / width)]
    image = Image.fromarray(np.array(colours, np.uint8)[sample])
    rows, columns = patch.cells.shape
    canvas.image(patch.x, patch.y, columns * width, rows * height, image)


def whole_tiles(grid: TileGrid) -> NDArray[np.bool_]:
    """Tell, for each tile, whether it is one box that fills its cell."""
    whole = (Piece(0, 0, Box(grid.tile_width, grid.tile_height)),)
    return np.array([tile == whole for tile in grid.tiles])


def draw_pieces(
    canvas: Canvas, patch: Patch, figure: Figure, colour: str, shown: Sequence[bool] | None = None
) -> None:
    """Draw the pieces of every tile, or of those that are `shown`."""
    grid = patch.grid
    drawn = np.array([bool(tile) for tile in grid.tiles]) & (True if shown is None else shown)
    if patch.is_distant:
        mosaic(canvas, patch, [rgba(colour) if each else CLEAR for each in drawn])
        return
    joined = drawn & whole_tiles(grid) & (figure is flat)
    for x, y, width in patch.runs(joined[patch.cells]):
        canvas.box(x, y, width, grid.tile_height, colour)
    for x, y, tile in patch.where((drawn & ~joined)[patch.cells]):
        for piece in grid.tiles[tile]:
            figure(canvas, x + piece.x, y + piece.y, piece.shape, colour)


def draw_shape(canvas: Canvas, thing: Thing, figure: Figure, colour: str) -> None:
    """Draw a thing's shape, of whichever type."""
    if isinstance(thing.shape, TileGrid):
        draw_pieces(canvas, patch_of(canvas, thing, thing.shape), figure, colour)
    elif thing.shape is not None:
        figure(canvas, thing.x, thing.y, thing.shape, colour)
