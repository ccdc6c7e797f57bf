"""Convex outlines in whole pixels."""

from collections.abc import Iterable, Iterator

from loaders._shapes import MAX_POLYGON_POINTS, Box, Point, Polygon


def hull(points: Iterable[Point]) -> list[Point]:
    """Return the corners of the convex hull, by Andrew's monotone chain. There may be 1 or 2."""
    ordered = sorted(set(points))
    if len(ordered) < 3:
        return ordered
    return _chain(ordered) + _chain(reversed(ordered))


def _chain(points: Iterable[Point]) -> list[Point]:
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


def clipped(outline: list[Point], lowest: int, highest: int) -> list[Point]:
    """Return the part of a convex outline that is inside a square."""
    for bound, sign in ((lowest, -1), (highest, 1)) * 2:
        kept = []
        for index, (x, y) in enumerate(outline):
            last_x, last_y = outline[index - 1]
            inside = sign * x <= sign * bound
            if inside != (sign * last_x <= sign * bound):
                kept.append((bound, y + (last_y - y) * (bound - x) // (last_x - x)))
            if inside:
                kept.append((x, y))
        # After each pair of sides, the axes change places.
        outline = [(y, x) for x, y in kept] if sign > 0 else kept
    return hull(outline)


def shares(outline: list[Point]) -> Iterator[list[Point]]:
    """Split an outline that has too many corners for one polygon into a fan."""
    step = MAX_POLYGON_POINTS - 2
    for start in range(1, max(len(outline) - 1, 2), step):
        yield [outline[0], *outline[start : start + step + 1]]


def shape_of(outline: list[Point], *, filled: bool) -> tuple[int, int, Box | Polygon]:
    """Return the upper-left corner and the shape. A thin filled one keeps a pixel if upright."""
    xs, ys = zip(*outline, strict=True)
    left, top = min(xs), min(ys)
    width, height = max(xs) - left, max(ys) - top
    is_rectangle = len(outline) == 4 and len(set(xs)) == len(set(ys)) == 2
    if is_rectangle or len(outline) == 1 or (filled and not (width and height)):
        return left, top, Box(width or 1, height or 1)
    return left, top, Polygon(tuple([(x - left, y - top) for x, y in outline]))
