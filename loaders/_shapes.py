"""The shapes that an entity can have."""

from dataclasses import dataclass
from typing import TypeAlias

MAX_POLYGON_POINTS = 256
MAX_POLYGON_PIXELS = 1_000_000

Point: TypeAlias = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Box:
    """An upright rectangle, in pixels."""

    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Polygon:
    """A strictly convex polygon in either winding, or a segment if it has two points.

    The points are offsets in pixels from the upper-left corner of its bounding box.
    Raises ValueError for any other points.
    """

    points: tuple[Point, ...]

    def __post_init__(self) -> None:
        points = _integer_pairs(self.points)
        _check_extent(points)
        _check_convex(points)
        object.__setattr__(self, "points", points)

    @property
    def width(self) -> int:
        """The width of the bounding box: 0 for a vertical segment."""
        return max(x for x, _ in self.points)

    @property
    def height(self) -> int:
        """The height of the bounding box: 0 for a horizontal segment."""
        return max(y for _, y in self.points)


def turn(first: Point, second: Point, third: Point) -> int:
    """Return twice the signed area of a triangle, which is 0 for points in line."""
    (ax, ay), (bx, by), (cx, cy) = first, second, third
    return (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)


def _integer_pairs(points: tuple[Point, ...]) -> tuple[Point, ...]:
    message = "a polygon's points must be pairs of integers"
    try:
        pairs = tuple([(x, y) for x, y in points])
    except (TypeError, ValueError):
        raise ValueError(message) from None
    if not 2 <= len(pairs) <= MAX_POLYGON_POINTS:
        raise ValueError(f"a polygon has 2 to {MAX_POLYGON_POINTS} points, not {len(pairs):,}")
    for x, y in pairs:
        if type(x) is not int or type(y) is not int:
            raise ValueError(message)
    return pairs


def _check_extent(points: tuple[Point, ...]) -> None:
    xs, ys = zip(*points, strict=True)
    if min(xs) or min(ys):
        raise ValueError("the least x and the least y among a polygon's points must both be 0")
    if max(xs + ys) > MAX_POLYGON_PIXELS:
        raise ValueError(f"a polygon is at most {MAX_POLYGON_PIXELS:,} pixels across")


def _check_convex(points: tuple[Point, ...]) -> None:
    if len(set(points)) < len(points):
        raise ValueError("a polygon must not repeat a point")
    if len(points) == 2:
        return
    corners = [(points[index - 2], points[index - 1], point) for index, point in enumerate(points)]
    turns = [turn(*corner) for corner in corners]
    # A star also turns one way only, but it goes round more than once.
    laps = sum(before > corner < after for before, corner, after in corners)
    if laps != 1 or min(turns) <= 0 <= max(turns):
        raise ValueError("a polygon must be convex, with no three points in line")
