"""From Tiled's shapes to the whole-pixel boxes, convex polygons and segments of the core."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from loaders._errors import MAX_PIXELS, LevelError, Location
from loaders._geometry import convex_hull, cos_sin, split_into_fan
from loaders._level import Box, Piece, Point, Polygon, turn
from loaders._tilemap.model import FLIP_X, FLIP_Y, SWAP_AXES, Figure, UsedTile, Vector
from loaders._tilemap.records import Budget

Ring: TypeAlias = list[Point]
Edge: TypeAlias = tuple[Point, Point]


def without_collinear_points(line: Ring) -> Ring:
    """Drop each point that repeats the last, or that lies on the way to the next."""
    kept: Ring = []
    for point in line:
        if len(kept) > 1 and _on_edge(kept[-1], (kept[-2], point)):
            kept.pop()
        if point not in kept[-1:]:
            kept.append(point)
    return kept


def convex_rings(points: Ring, spend: Callable[[int], None]) -> list[Ring]:
    """Split any polygon. `spend` is told of the work, and may raise to stop it."""
    around = convex_hull(points)
    if len(around) < 3:
        return [around]
    # Start at a corner of the hull, since the first point is never dropped and must not be in line
    # with its neighbours.
    start = points.index(around[0])
    ring = without_collinear_points(points[start:] + points[: start + 1])[:-1]
    if around in (ring, ring[:1] + ring[:0:-1]):
        return [around]
    spend(len(ring) ** 2)
    edges = list(pairwise(ring + ring[:1]))
    intersections = set(_self_intersections(edges))
    if intersections:
        return _strips(edges, sorted(intersections | {x for x, _ in ring}), spend)
    return _merged(_triangles(ring if turn(ring[-1], *ring[:2]) > 0 else ring[::-1], spend))


def _on_edge(point: Point, edge: Edge) -> bool:
    return min(edge) <= point <= max(edge) and not turn(*edge, point)


def _self_intersections(edges: list[Edge]) -> Iterator[int]:
    """Yield the integer x on either side of each place where the ring touches or crosses itself."""
    spans = [(min(edge), max(edge)) for edge in edges]
    for index, (start, end) in enumerate(edges):
        low, high = spans[index]
        for other, (other_low, other_high) in enumerate(spans):
            if other == index or other_low > high or other_high < low:
                continue
            before, after = turn(*edges[other], start), turn(*edges[other], end)
            if not before and (other + 1) % len(edges) != index and _on_edge(start, edges[other]):
                yield start[0]
            elif (
                before * after < 0
                and turn(start, end, other_low) * turn(start, end, other_high) < 0
            ):
                whole, rest = divmod((end[0] - start[0]) * before, before - after)
                yield from (start[0] + whole, start[0] + whole + bool(rest))


def _triangles(simple_ring: Ring, spend: Callable[[int], None]) -> Iterator[Ring]:
    """Triangulate by ear clipping. A polygon that does not touch itself always has an ear."""
    ring = deque(simple_ring)
    reflex_corners = {
        ring[at - 1] for at in range(len(ring)) if turn(ring[at - 2], ring[at - 1], ring[at]) <= 0
    }
    while len(ring) > 3:
        spend(len(reflex_corners) + 1)
        ear = [ring[-1], ring[0], ring[1]]
        if ring[0] not in reflex_corners and not any(
            _inside(corner, ear) for corner in reflex_corners
        ):
            yield ear
            ring.popleft()
            reflex_corners -= {
                ring[at] for at in (-1, 0) if turn(ring[at - 1], ring[at], ring[at + 1]) > 0
            }
        ring.rotate(-1)
    yield list(ring)


def _inside(point: Point, triangle: Ring) -> bool:
    first, second, third = triangle
    return (
        turn(third, first, point) >= 0
        and turn(first, second, point) >= 0
        and turn(second, third, point) >= 0
        and point not in triangle
    )


def _merged(triangles: Iterable[Ring]) -> list[Ring]:
    """Join neighbours wherever the result is still convex."""
    following: dict[Edge, Edge] = {}
    for first, second, third in triangles:
        following |= pairwise([(first, second), (second, third), (third, first), (first, second)])
    preceding = {after: edge for edge, after in following.items()}
    for edge in list(following):
        back = edge[1], edge[0]
        if edge in following and back in following:
            joints = (preceding[edge], following[back]), (preceding[back], following[edge])
            if all(turn(*into, out[1]) >= 0 for into, out in joints):
                del following[edge], following[back]
                following.update(joints)
                preceding.update((out, into) for into, out in joints)
    rings = []
    for edge in list(following):
        corners = []
        while edge in following:
            corners.append(edge[0])
            edge = following.pop(edge)
        if corners:
            rings.append(convex_hull(corners))
    return rings


def _strips(edges: list[Edge], cuts: list[int], spend: Callable[[int], None]) -> list[Ring]:
    """Fill between alternate edges, as Tiled does, in upright strips that are exact to a pixel."""
    edges = [(min(edge), max(edge)) for edge in edges]
    rings, starts = [], dict[tuple[Edge, Edge], int]()
    for left, right in pairwise([*cuts, cuts[-1] + 1]):
        spend(4 * len(edges))
        across = [edge for edge in edges if edge[0][0] <= left < edge[1][0]]
        across.sort(key=lambda edge: _height(edge, left) + _height(edge, right))
        pairs = zip(across[::2], across[1::2], strict=True)
        going_on = {pair: starts.pop(pair, left) for pair in pairs}
        for pair, start in starts.items():
            spend(100)
            rings.append(
                convex_hull((x, round(_height(edge, x))) for edge in pair for x in (start, left))
            )
        starts = going_on
    return rings


def _height(edge: Edge, x: int) -> float:
    (left, left_y), (right, right_y) = edge
    return left_y + (right_y - left_y) * (x - left) / (right - left)


# A quarter of an ellipse or capsule has one side for every four pixels of radius, within these
# bounds.
_FEWEST_SIDES, _MOST_SIDES = 2, 8


class Outline(NamedTuple):
    points: list[Vector]
    closed: bool = True
    convex: bool = False  # If so, its hull is taken, since rounding may have dented it.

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


def fit_to_tile(outline: Outline, used: UsedTile, size: Vector, *, snap: bool = False) -> Outline:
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


def pieces_of(outline: Outline, budget: Budget, location: Location) -> list[Piece]:
    """Round an outline and split it. A mere point has no pieces."""
    budget.points.spend(len(outline.points), location)
    points = [whole_pixels(x, y, location) for x, y in outline.points]
    if outline.convex:
        rings = [convex_hull(points)]
    elif outline.closed:
        rings = convex_rings(points, lambda steps: budget.splitting_steps.spend(steps, location))
    else:
        rings = [sorted(segment) for segment in pairwise(without_collinear_points(points))]
    try:
        return [_piece(part) for ring in rings if len(ring) > 1 for part in split_into_fan(ring)]
    except ValueError as error:
        raise LevelError(location, str(error), "split the shape") from None


def whole_pixels(x: float, y: float, location: Location) -> Point:
    # Only half of the core's range is allowed, so that the distance between two points fits too.
    if not max(abs(x), abs(y)) <= MAX_PIXELS // 2:
        message = f"this lies more than {MAX_PIXELS // 2:,} pixels from the origin"
        raise LevelError(location, message, "move it closer")
    return nearest(x), nearest(y)


def box_around(pieces: Iterable[Piece]) -> Piece:
    corners = [(x, y, x + shape.width, y + shape.height) for x, y, shape in pieces]
    lefts, tops, rights, bottoms = zip(*corners, strict=True)
    left, top = min(lefts), min(tops)
    return Piece(left, top, Box(max(max(rights) - left, 1), max(max(bottoms) - top, 1)))


def _piece(ring: Ring) -> Piece:
    xs, ys = map(set, zip(*ring, strict=True))
    left, top = min(xs), min(ys)
    if len(ring) == 4 and len(xs) == len(ys) == 2:
        return Piece(left, top, Box(max(xs) - left, max(ys) - top))
    return Piece(left, top, Polygon(tuple((x - left, y - top) for x, y in ring)))
