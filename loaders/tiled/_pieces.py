"""Outlines as the whole-pixel boxes, convex polygons and segments that the core collides."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from loaders._errors import LevelError, Location
from loaders._limits import MAX_PIXELS
from loaders._shapes import MAX_POLYGON_POINTS, Box, Point, Polygon
from loaders._tile_grid import Piece
from loaders.tiled._convex import Ring, convex_rings, hull, straightened
from loaders.tiled._limits import Budget
from loaders.tiled._outlines import Outline, nearest


def pieces_of(outline: Outline, budget: Budget, location: Location) -> list[Piece]:
    """Round an outline and split it. A mere point has no pieces."""
    budget.points.spend(len(outline.points), location)
    points = [whole_pixels(x, y, location) for x, y in outline.points]
    if outline.convex:
        rings = [hull(points)]
    elif outline.closed:
        rings = convex_rings(points, lambda steps: budget.splitting_steps.spend(steps, location))
    else:
        rings = [sorted(segment) for segment in pairwise(straightened(points))]
    try:
        return [_piece(part) for ring in rings if len(ring) > 1 for part in _within_limit(ring)]
    except ValueError as error:
        raise LevelError(location, str(error), "split the shape") from None


def whole_pixels(x: float, y: float, location: Location) -> Point:
    # Half of the range, so that the distance between any two points is in range too.
    if not max(abs(x), abs(y)) <= MAX_PIXELS // 2:
        message = f"this lies more than {MAX_PIXELS // 2:,} pixels from the origin"
        raise LevelError(location, message, "move it closer")
    return nearest(x), nearest(y)


def box_around(pieces: Iterable[Piece]) -> Piece:
    corners = [(x, y, x + shape.width, y + shape.height) for x, y, shape in pieces]
    lefts, tops, rights, bottoms = zip(*corners, strict=True)
    left, top = min(lefts), min(tops)
    return Piece(left, top, Box(max(max(rights) - left, 1), max(max(bottoms) - top, 1)))


def _within_limit(ring: Ring) -> Iterator[Ring]:
    """Cut a convex ring of very many points into a fan."""
    yield ring[:MAX_POLYGON_POINTS]
    for start in range(MAX_POLYGON_POINTS - 1, len(ring) - 1, MAX_POLYGON_POINTS - 2):
        yield ring[:1] + ring[start : start + MAX_POLYGON_POINTS - 1]


def _piece(ring: Ring) -> Piece:
    xs, ys = map(set, zip(*ring, strict=True))
    left, top = min(xs), min(ys)
    if len(ring) == 4 and len(xs) == len(ys) == 2:
        return Piece(left, top, Box(max(xs) - left, max(ys) - top))
    return Piece(left, top, Polygon(tuple((x - left, y - top) for x, y in ring)))
