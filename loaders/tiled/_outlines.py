"""Figures and tiles as lists of points, scaled, flipped and turned as Tiled draws them."""

import math
from collections.abc import Callable
from typing import NamedTuple

from loaders._trigonometry import cos_sin
from loaders.tiled._figures import Figure, Vector
from loaders.tiled._numbering import FLIP_X, FLIP_Y, SWAP_AXES, UsedTile

# The sides in a quarter of a round shape: one for each four pixels of radius, within these.
_FEWEST_SIDES, _MOST_SIDES = 2, 8


class Outline(NamedTuple):
    points: list[Vector]
    closed: bool = True
    convex: bool = False  # If so, any dent is the work of rounding.

    def mapped(self, function: Callable[[float, float], Vector]) -> "Outline":
        return self._replace(points=[function(x, y) for x, y in self.points])

    def placed(self, origin: Vector, degrees: float = 0.0) -> "Outline":
        """Turn clockwise about (0, 0), and move that point to `origin`."""
        left, top = origin
        cos, sin = cos_sin(degrees) if degrees else (1.0, 0.0)
        return self.mapped(lambda x, y: (left + (x * cos - y * sin), top + (x * sin + y * cos)))


def nearest(value: float) -> int:
    """Round halves up, so that a shape has the same size wherever it stands."""
    return math.floor(value + 0.5)


def rectangle(width: float, height: float) -> Outline:
    return Outline([(0, 0), (width, 0), (width, height), (0, height)], convex=True)


def outline_of(figure: Figure) -> Outline:
    """Return a figure in the coordinates of its layer or tile."""
    width, height = figure.width, figure.height
    match figure.form:
        case "polygon" | "polyline":
            outline = Outline(list(figure.points) or [(0, 0)], figure.form == "polygon")
        case "point":
            outline = Outline([(0, 0)])
        case "ellipse":
            outline = _rounded(width, height, width / 2, height / 2)
        case "capsule":
            outline = _rounded(width, height, min(width, height) / 2, min(width, height) / 2)
        case _:
            outline = rectangle(width, height)
    return outline.placed((figure.x, figure.y), figure.rotation)


def _rounded(width: float, height: float, radius_x: float, radius_y: float) -> Outline:
    sides = min(max(int(max(radius_x, radius_y) / 4), _FEWEST_SIDES), _MOST_SIDES)
    arc = [cos_sin(90 * step / sides) for step in range(sides + 1)]
    corner = [(radius_x * (1 - cos), radius_y * (1 - sin)) for cos, sin in arc]
    top = corner + [(width - x, y) for x, y in reversed(corner)]
    return Outline(top + [(x, height - y) for x, y in reversed(top)], convex=True)


def drawn(outline: Outline, used: UsedTile, size: Vector, *, snap: bool = False) -> Outline:
    """Take a tile's own pixels into a frame of `size` whose lower-left corner is (0, 0).

    `snap` rounds before flipping, so that a flipped tile is the exact mirror image.
    """
    (width, height), (gid, tile, tileset) = size, used
    scale_x, scale_y = width / tile.width, height / tile.height
    if tileset.keeps_aspect:
        scale_x = scale_y = min(scale_x, scale_y)
    # With its axes swapped, a tile that is not square still rests on the lower-left corner.
    across, down = (height, width) if gid & SWAP_AXES else (width, height)
    centre = across / 2 + tileset.offset[0] * scale_x, -down / 2 + tileset.offset[1] * scale_y

    def from_centre(x: float, y: float) -> Vector:
        x, y = (nearest(x * scale_x), nearest(y * scale_y)) if snap else (x * scale_x, y * scale_y)
        x, y = x - tile.width * scale_x / 2, y - tile.height * scale_y / 2
        if gid & SWAP_AXES:
            x, y = y, x
        return -x if gid & FLIP_X else x, -y if gid & FLIP_Y else y

    return outline.mapped(from_centre).placed(centre)
