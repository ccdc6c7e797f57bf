"""Shapes as lists of corner points, and boxes against them by projection."""

import math
from fractions import Fraction
from functools import cache

from loaders import Box, Polygon

from .values import X, Y


def corners(x, y, width, height):
    return (x, y), (x + width, y), (x + width, y + height), (x, y + height)


def outline(x, y, shape):
    if isinstance(shape, Box):
        return corners(x, y, shape.width, shape.height)
    return tuple((x + point[X], y + point[Y]) for point in shape.points)


@cache
def outlines(x, y, shape):
    if isinstance(shape, Box | Polygon):
        return [outline(x, y, shape)]
    return [
        outline(x + column * shape.tile_width + left, y + row * shape.tile_height + top, part)
        for row, cells in enumerate(shape.cells.tolist())
        for column, cell in enumerate(cells)
        for left, top, part in shape.tiles[cell]
    ]


def pieces(body):
    """The corners of each convex piece of a collider, row by row."""
    return outlines(*body.position, body.collider.shape or Box(*body.collider[:2]))


def dot(first, second):
    return first[X] * second[X] + first[Y] * second[Y]


@cache
def normals(piece):
    """Outward and in lowest terms: those of its bounding box, x first, then its slants'."""
    slants = set()
    for start, end in zip(piece, piece[1:] + piece[:1], strict=True):
        x, y = end[Y] - start[Y], start[X] - end[X]
        for sign in (1, -1):
            normal = sign * x // math.gcd(x, y), sign * y // math.gcd(x, y)
            if x and y and reach(piece, normal) == dot(start, normal):
                slants.add(normal)
    return (-1, 0), (1, 0), (0, -1), (0, 1), *sorted(slants)


def is_slant(normal):
    return all(normal)


@cache
def reach(points, normal):
    return max(dot(point, normal) for point in points)


def gap(points, piece, normal):
    return min(dot(point, normal) for point in points) - reach(piece, normal)


def overlaps(points, piece):
    return all(gap(points, piece, normal) < 0 for normal in normals(piece))


def face_entered(box, pixel, piece):
    """The normal of the face by which a box's pixel enters a piece, or None if it does not."""
    now = corners(*box)
    after = tuple((x + pixel.shift[X], y + pixel.shift[Y]) for x, y in now)
    if not overlaps(now + after, piece) or overlaps(now, piece):
        return None

    def lateness(normal):
        closing = -dot(normal, pixel.shift)
        glance = Fraction(abs(normal[1 - pixel.axis]), closing)
        return Fraction(gap(now, piece, normal), closing), glance

    return max((normal for normal in normals(piece) if gap(now, piece, normal) >= 0), key=lateness)
