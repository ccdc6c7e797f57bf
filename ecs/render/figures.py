"""Figures for themes to draw with.

A `Figure` is a function `(canvas, x, y, shape, colour)` that draws one box or polygon. `draw_shape`
applies one to a thing, or to each piece of its tile grid.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ecs.render._canvas import Canvas, Point, Thing
from ecs.render.palette import NIGHT, WHITE, Rgba, faded, mixed, rgba
from loaders import Box, Piece, Polygon, TileGrid

__all__ = [
    "CLEAR",
    "FIGURE_BY_KIND",
    "Figure",
    "VisibleCells",
    "bevelled_box",
    "coin",
    "corners",
    "disc",
    "dot",
    "draw_pieces",
    "draw_shape",
    "edged",
    "eyes",
    "flag",
    "flat",
    "is_detailed",
    "ladder",
    "mosaic",
    "outline",
    "rounded",
    "spikes",
    "translucent",
    "visible_cells",
    "whole_tiles",
]


Figure = Callable[[Canvas, int, int, Box | Polygon, str], None]
"""A function `(canvas, x, y, shape, colour)` that draws one box or polygon."""

# Below this many of the picture's pixels, detail would only muddy a shape.
_LEAST_DETAILED_PX = 6
# Beyond this, corners get no rounder and edges no deeper.
_GREATEST_BEVELLED_PX = 48
_MOST_REPEATS = 200


def corners(x: float, y: float, shape: Box | Polygon) -> list[Point]:
    """Return the corners of a shape that is placed at a point."""
    if isinstance(shape, Polygon):
        return [(x + across, y + down) for across, down in shape.points]
    return [
        (x, y),
        (x + shape.width, y),
        (x + shape.width, y + shape.height),
        (x, y + shape.height),
    ]


def is_detailed(canvas: Canvas, width: float, height: float) -> bool:
    """Tell whether a box is large enough in the picture for details to show."""
    return min(width, height) >= _LEAST_DETAILED_PX * canvas.pixel


def dot(canvas: Canvas, x: float, y: float, radius: float, colour: str) -> None:
    """Fill a circle about a point."""
    canvas.ellipse(x - radius, y - radius, 2 * radius, 2 * radius, colour)


def flat(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    """Fill a shape with one colour."""
    if isinstance(shape, Box):
        canvas.box(x, y, shape.width, shape.height, colour)
    elif len(shape.points) == 2:
        canvas.line(corners(x, y, shape), colour, 2 * canvas.pixel)
    else:
        canvas.polygon(corners(x, y, shape), colour)


def outline(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    """Draw a shape's outline."""
    if isinstance(shape, Polygon):
        points = corners(x, y, shape)
        canvas.line([*points, points[0]], colour, 1.5 * canvas.pixel)
        return
    thin, width, height = canvas.pixel, shape.width, shape.height
    for top in (y, y + height - thin):
        canvas.box(x, top, width, thin, colour)
    for left in (x, x + width - thin):
        canvas.box(left, y, thin, height, colour)


def edged(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    """Fill a shape, and give it a lighter outline."""
    flat(canvas, x, y, shape, colour)
    if isinstance(shape, Polygon) or is_detailed(canvas, shape.width, shape.height):
        outline(canvas, x, y, shape, mixed(colour, WHITE, 0.22))


def translucent(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    """Fill a shape faintly and outline it, as for a sensor."""
    flat(canvas, x, y, shape, faded(colour, 0.16))
    outline(canvas, x, y, shape, faded(colour, 0.7))


def bevelled_box(
    canvas: Canvas, x: float, y: float, width: float, height: float, colour: str
) -> None:
    """Draw a rounded box that is lit from above."""
    if not is_detailed(canvas, width, height):
        canvas.box(x, y, width, height, colour)
        return
    least = min(width, height, _GREATEST_BEVELLED_PX * canvas.pixel)
    canvas.box(x, y, width, height, mixed(colour, NIGHT, 0.35), least / 5)
    canvas.box(x, y, width, height - least / 7, colour, least / 5)


def rounded(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    """Draw a box as `bevelled_box` does, and a polygon as `edged` does."""
    if isinstance(shape, Box):
        bevelled_box(canvas, x, y, shape.width, shape.height, colour)
    else:
        edged(canvas, x, y, shape, colour)


def disc(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    """Fill the ellipse that fits a shape."""
    canvas.ellipse(x, y, shape.width, shape.height, colour)


def coin(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    """Draw a disc with a darker rim."""
    width, height = shape.width, shape.height
    canvas.ellipse(x, y, width, height, mixed(colour, NIGHT, 0.25))
    canvas.ellipse(x + width / 8, y + height / 8, width * 3 / 4, height * 3 / 4, colour)


def _steps(start: float, length: float, step: float) -> list[float]:
    count = min(max(round(length / step), 1), _MOST_REPEATS)
    return [start + length * index / count for index in range(count + 1)]


def spikes(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    """Draw a row of spikes."""
    if isinstance(shape, Polygon) or shape.height > 2 * shape.width:
        edged(canvas, x, y, shape, colour)
        return
    foot = y + shape.height
    for left, right in itertools.pairwise(_steps(x, shape.width, shape.height * 2 / 3)):
        canvas.polygon([(left, foot), ((left + right) / 2, y), (right, foot)], colour)


def ladder(canvas: Canvas, x: int, y: int, shape: Box | Polygon, colour: str) -> None:
    """Draw two rails with rungs."""
    rail = max(shape.width, 1) / 8
    for left in (x + rail, x + 6 * rail):
        canvas.box(left, y, rail, shape.height, colour)
    for top in _steps(y, shape.height, 4 * rail)[:-1]:
        canvas.box(x + rail, top + rail, 6 * rail, rail, colour)


def flag(canvas: Canvas, x: float, y: float, width: float, height: float, colour: str) -> None:
    """Draw a flag on a pole."""
    pole, cloth = width / 8, min(height / 2, width * 0.7)
    canvas.box(x + pole, y, pole, height, WHITE)
    canvas.polygon(
        [(x + 2 * pole, y), (x + width, y + cloth / 2), (x + 2 * pole, y + cloth)], colour
    )


def eyes(canvas: Canvas, x: float, y: float, size: float, look_x: int = 0, look_y: int = 0) -> None:
    """Draw two eyes about a point, for a head of that size."""
    if is_detailed(canvas, size, size):
        for middle in (x - size / 5, x + size / 5):
            dot(canvas, middle, y, size / 6.5, WHITE)
            dot(canvas, middle + look_x * size / 16, y + look_y * size / 16, size / 12, NIGHT)


# Tile grids. The work depends on what the camera sees, never on the size of the grid.

# With more cells in view, each is a few pixels at most, and is drawn as one colour.
_MOST_DRAWN_CELLS = 20_000
CLEAR = (0, 0, 0, 0)
"""The colour of a tile that `mosaic` should leave out."""


class VisibleCells(NamedTuple):
    """The cells of a grid that are in view, and the first one's corner in the world."""

    grid: TileGrid
    cells: NDArray[Any]
    x: int
    y: int

    @property
    def is_too_small_to_draw(self) -> bool:
        """Whether so many cells are in view that each should be just one colour."""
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


def visible_cells(canvas: Canvas, thing: Thing, grid: TileGrid, margin: int = 0) -> VisibleCells:
    """Return the cells that are within `margin` pixels of the camera's box."""
    x, y, width, height, _ = canvas.camera
    columns = _span(x - thing.x - margin, width + 2 * margin, grid.tile_width)
    rows = _span(y - thing.y - margin, height + 2 * margin, grid.tile_height)
    corner = thing.x + columns.start * grid.tile_width, thing.y + rows.start * grid.tile_height
    return VisibleCells(grid, grid.cells[rows, columns], *corner)


def _span(start: int, length: int, cell: int) -> slice:
    return slice(max(start // cell, 0), max(-(-(start + length) // cell), 0))


def mosaic(canvas: Canvas, visible: VisibleCells, colours: Sequence[Rgba]) -> None:
    """Draw each tile as one colour, reading no more cells than the picture has pixels."""
    width, height = visible.grid.tile_width, visible.grid.tile_height
    sample = visible.cells[:: math.ceil(canvas.pixel / height), :: math.ceil(canvas.pixel / width)]
    image = Image.fromarray(np.array(colours, np.uint8)[sample])
    rows, columns = visible.cells.shape
    canvas.image(visible.x, visible.y, columns * width, rows * height, image)


def whole_tiles(grid: TileGrid) -> NDArray[np.bool_]:
    """Tell, for each tile, whether it is one box that fills its cell."""
    whole = (Piece(0, 0, Box(grid.tile_width, grid.tile_height)),)
    return np.array([tile == whole for tile in grid.tiles])


def draw_pieces(
    canvas: Canvas,
    visible: VisibleCells,
    figure: Figure,
    colour: str,
    shown: Sequence[bool] | None = None,
) -> None:
    """Draw the pieces of every tile, or of those that are `shown`."""
    grid = visible.grid
    drawn = np.array([bool(tile) for tile in grid.tiles]) & (True if shown is None else shown)
    if visible.is_too_small_to_draw:
        mosaic(canvas, visible, [rgba(colour) if each else CLEAR for each in drawn])
        return
    joined = drawn & whole_tiles(grid) & (figure is flat)
    for x, y, width in visible.runs(joined[visible.cells]):
        canvas.box(x, y, width, grid.tile_height, colour)
    for x, y, tile in visible.where((drawn & ~joined)[visible.cells]):
        for piece in grid.tiles[tile]:
            figure(canvas, x + piece.x, y + piece.y, piece.shape, colour)


def draw_shape(canvas: Canvas, thing: Thing, figure: Figure, colour: str) -> None:
    """Draw a thing's shape, of whichever type."""
    if isinstance(thing.shape, TileGrid):
        draw_pieces(canvas, visible_cells(canvas, thing, thing.shape), figure, colour)
    elif thing.shape is not None:
        figure(canvas, thing.x, thing.y, thing.shape, colour)


FIGURE_BY_KIND: Mapping[str, Figure] = {
    "ball": disc,
    "coin": coin,
    "hazard": spikes,
    "ladder": ladder,
    "wall": flat,
    "floor": flat,
}
"""The figures that `Theme.paint` has for common kinds."""
