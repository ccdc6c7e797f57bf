"""Geometry that several formats need, with the same result on every platform."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache

from loaders._level import MAX_POLYGON_POINTS, Box, Point, Polygon, TileGrid, turn

_SERIES_TERMS = 9


@lru_cache(maxsize=4096)
def cos_sin(degrees: float) -> tuple[float, float]:
    """Return the cosine and sine: exact at right angles, and alike in all eight octants."""
    quadrant, rest = divmod(math.fmod(abs(degrees), 360.0), 90.0)
    if rest == 0:
        cos, sin = 1.0, 0.0
    elif rest == 45:
        cos = sin = math.sqrt(0.5)
    elif rest < 45:
        cos, sin = _series(rest)
    else:
        sin, cos = _series(90 - rest)
    for _ in range(int(quadrant)):
        cos, sin = -sin, cos
    return (cos, -sin) if degrees < 0 else (cos, sin)


def _series(degrees: float) -> tuple[float, float]:
    radians = degrees * (math.pi / 180)
    square = radians * radians
    cos = sin = 1.0
    for power in range(2 * _SERIES_TERMS, 0, -2):
        cos = 1 - cos * square / (power * (power - 1))
        sin = 1 - sin * square / (power * (power + 1))
    return cos, sin * radians


def convex_hull(points: Iterable[Point]) -> list[Point]:
    """Return the hull's corners, by Andrew's monotone chain: only 1 or 2 for points in line."""
    ordered = sorted(set(points))
    if len(ordered) < 3:
        return ordered
    return _half_hull(ordered) + _half_hull(reversed(ordered))


def _half_hull(points: Iterable[Point]) -> list[Point]:
    chain: list[Point] = []
    for point in points:
        x, y = point
        while len(chain) > 1:
            (ax, ay), (bx, by) = chain[-2], chain[-1]
            if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                break
            chain.pop()
        chain.append(point)
    return chain[:-1]


def split_into_fan(outline: list[Point]) -> Iterator[list[Point]]:
    """Split a convex outline into parts that each have few enough corners to be a Polygon."""
    step = MAX_POLYGON_POINTS - 2
    for start in range(1, max(len(outline) - 1, 2), step):
        yield [outline[0], *outline[start : start + step + 1]]


# To bound the time, a huge box is tested only against this many rows and columns of a grid.
_MOST_CELLS = 64


def overlaps(box: Box, x: int, y: int, shape: Box | Polygon | TileGrid) -> bool:
    """Test a box whose corner is at `x`, `y` from the shape's own."""
    if not (-box.width < x < shape.width and -box.height < y < shape.height):
        return False
    if isinstance(shape, TileGrid):
        return _overlaps_grid(box, x, y, shape)
    return isinstance(shape, Box) or not _separated_by_an_edge(box, x, y, shape)


def _separated_by_an_edge(box: Box, x: int, y: int, polygon: Polygon) -> bool:
    points = polygon.points
    corners = [(x + across, y + down) for across in (0, box.width) for down in (0, box.height)]
    inward = -1 if len(points) > 2 and turn(*points[:3]) < 0 else 1
    return any(
        all(inward * turn(points[index - 1], point, corner) <= 0 for corner in corners)
        for index, point in enumerate(points)
    )


def _overlaps_grid(box: Box, x: int, y: int, grid: TileGrid) -> bool:
    width, height, tiles = grid.tile_width, grid.tile_height, grid.tiles
    rows, columns = _cell_range(y, box.height, height), _cell_range(x, box.width, width)
    return any(
        overlaps(box, x - column * width - piece.x, y - row * height - piece.y, piece.shape)
        for row, cells in enumerate(grid.cells[rows, columns].tolist(), rows.start)
        for column, cell in enumerate(cells, columns.start)
        for piece in tiles[cell]
    )


def _cell_range(start: int, length: int, cell_size: int) -> slice:
    first = max(start // cell_size, 0)
    return slice(first, min((start + length - 1) // cell_size + 1, first + _MOST_CELLS))
