"""Solids, their transforms, and their cross-sections in a horizontal plane.

Results are the same to the bit on every platform, since IEEE 754 fixes + - * / and sqrt. `sum` is
avoided, because it adds floats differently from Python 3.12 on.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from loaders._geometry import convex_hull, cos_sin
from loaders._level import Box, Point, Polygon

Vector: TypeAlias = tuple[float, float, float]
Vector2: TypeAlias = tuple[float, float]
# Three rows of four numbers, of which the last is the shift.
Matrix: TypeAlias = tuple[float, ...]

ORIGIN: Vector = (0.0, 0.0, 0.0)
UNIT: Vector = (1.0, 1.0, 1.0)
UP: Vector = (0.0, 0.0, 1.0)
IDENTITY: Matrix = (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0)

# A larger entry is refused, so that no later product can overflow to infinity.
_LARGEST_ENTRY = 1e60


def length(vector: Vector) -> float:
    x, y, z = vector
    return math.sqrt(x * x + y * y + z * z)


def placement(position: Vector, facing: Vector2 = (1.0, 0.0), size: Vector = UNIT) -> Matrix:
    """Scale by `size`, turn the x axis to `facing`, and move to `position`."""
    (x, y, z), (cos, sin), (sx, sy, sz) = position, facing, size
    return (cos * sx, -sin * sy, 0.0, x, sin * sx, cos * sy, 0.0, y, 0.0, 0.0, sz, z)


def shear(a: float, b: float, c: float) -> Matrix:
    return (1.0, 0.0, a, 0.0, 0.0, 1.0, b, 0.0, c, 0.0, 1.0, 0.0)


def spin(degrees: float, axis: Vector) -> Matrix:
    """Turn right-handedly about an axis through the origin."""
    size = length(axis)
    if size == 0:
        return IDENTITY
    x, y, z = (part / size for part in axis)
    cos, sin = cos_sin(degrees)
    rest = 1 - cos
    # The diagonal is written so that the axis itself keeps a factor of exactly 1.
    return (
        *(x * x + (1 - x * x) * cos, x * y * rest - z * sin, x * z * rest + y * sin, 0.0),
        *(x * y * rest + z * sin, y * y + (1 - y * y) * cos, y * z * rest - x * sin, 0.0),
        *(x * z * rest - y * sin, y * z * rest + x * sin, z * z + (1 - z * z) * cos, 0.0),
    )


def compose(first: Matrix, second: Matrix) -> Matrix:
    """Apply one map after another. Raises OverflowError if the result is absurdly large."""
    if second is IDENTITY:
        return first
    a, b, c, d, e, f, g, h, i, j, k, m = first
    product: Matrix = ()
    for x, y, z, shift in (second[:4], second[4:8], second[8:]):
        product += (
            x * a + y * e + z * i,
            x * b + y * f + z * j,
            x * c + y * g + z * k,
            x * d + y * h + z * m + shift,
        )
    if max(product) > _LARGEST_ENTRY or min(product) < -_LARGEST_ENTRY:
        raise OverflowError
    return product


def transform_direction(matrix: Matrix, direction: Vector) -> Vector:
    a, b, c, _, e, f, g, _, i, j, k, _ = matrix
    x, y, z = direction
    return (a * x + b * y + c * z, e * x + f * y + g * z, i * x + j * y + k * z)


def transform_point(matrix: Matrix, point: Vector) -> Vector:
    x, y, z = transform_direction(matrix, point)
    return (x + matrix[3], y + matrix[7], z + matrix[11])


def mirrors(matrix: Matrix) -> bool:
    a, b, c, _, e, f, g, _, i, j, k, _ = matrix
    return a * (f * k - g * j) - b * (e * k - g * i) + c * (e * j - f * i) < 0


Edge: TypeAlias = tuple[int, int]


class Polyhedra(NamedTuple):
    """A solid as convex pieces, each given by its edges. Shared vertices leave no gap between."""

    vertices: Sequence[Vector]
    pieces: Sequence[Sequence[Edge]]


def _loop_edges(indices: Sequence[int]) -> list[Edge]:
    return list(pairwise([*indices, indices[0]]))


def _prism_edges(bottom: Sequence[int], rise: int) -> list[Edge]:
    """The edges of a prism whose upper vertices come `rise` places after the lower ones."""
    top = [index + rise for index in bottom]
    return [*_loop_edges(bottom), *_loop_edges(top), *zip(bottom, top, strict=True)]


def _pyramid_edges(bottom: Sequence[int], tip: int) -> list[Edge]:
    return [*_loop_edges(bottom), *((index, tip) for index in bottom)]


def _raised(vertices: Sequence[Vector]) -> list[Vector]:
    return [*vertices, *((x, y, 1.0) for x, y, _ in vertices)]


_SQUARE = [(-1.0, -1.0, 0.0), (1.0, -1.0, 0.0), (1.0, 1.0, 0.0), (-1.0, 1.0, 0.0)]
NOTHING = Polyhedra((), ())
BOX = Polyhedra(_raised(_SQUARE), [_prism_edges(range(4), 4)])
PYRAMID = Polyhedra([*_SQUARE, UP], [_pyramid_edges(range(4), 4)])


def tetra(vertices: Sequence[Vector]) -> Polyhedra:
    return Polyhedra(vertices, [_pyramid_edges(range(3), 3)])


@lru_cache(maxsize=64)
def arc(divisions: int, sweep: float, ratio: float) -> Polyhedra:
    rim = _rim(divisions, sweep)
    count = len(rim)
    if ratio == 1:
        wedges = _wedges(divisions, sweep)
        return Polyhedra(
            _raised([*rim, ORIGIN]), [_prism_edges(wedge, count + 1) for wedge in wedges]
        )
    inner = [(x * (1 - ratio), y * (1 - ratio), 0.0) for x, y, _ in rim]
    spans = ((index, (index + 1) % count) for index in range(divisions))
    pieces = [_prism_edges((a, b, b + count, a + count), 2 * count) for a, b in spans]
    return Polyhedra(_raised([*rim, *inner]), pieces)


@lru_cache(maxsize=64)
def cone(divisions: int, sweep: float) -> Polyhedra:
    rim = _rim(divisions, sweep)
    pieces = [_pyramid_edges(wedge, len(rim) + 1) for wedge in _wedges(divisions, sweep)]
    return Polyhedra([*rim, ORIGIN, UP], pieces)


def _rim(divisions: int, sweep: float) -> list[Vector]:
    count = divisions if abs(sweep) == 360 else divisions + 1
    return [(*cos_sin(sweep * index / divisions), 0.0) for index in range(count)]


def _wedges(divisions: int, sweep: float) -> list[Sequence[int]]:
    """Split a disc's sector into convex outlines. The centre's vertex follows the rim's."""
    if abs(sweep) == 360:
        return [range(divisions)]
    step = divisions if abs(sweep) <= 180 else math.floor(180 * divisions / abs(sweep))
    starts = range(0, divisions, step)
    return [[*range(start, min(start + step, divisions) + 1), divisions + 1] for start in starts]


@lru_cache(maxsize=16)
def sphere(divisions: int, hemisphere: bool) -> Polyhedra:
    vertices, edges = [UP], []
    above = [0]
    for ring in range(1, divisions + 1):
        radius, z = cos_sin(90 * (divisions - ring) / divisions)
        indices = list(range(len(vertices), len(vertices) + 4 * ring))
        vertices += [(x * radius, y * radius, z) for x, y, _ in _rim(4 * ring, 360)]
        edges += _loop_edges(indices)
        # In each quarter, a point of the ring above lies between two of this one.
        for quarter in range(4):
            for step in range(ring):
                upper = above[(quarter * (ring - 1) + step) % len(above)]
                lower = quarter * ring + step
                edges += [(upper, indices[lower]), (upper, indices[(lower + 1) % len(indices)])]
        above = indices
    if not hemisphere:
        edges += [(a + len(vertices), b + len(vertices)) for a, b in edges]
        vertices += [(x, y, -z) for x, y, z in vertices]
    return Polyhedra(vertices, [edges])


# A vertex on the plane counts as below it, so a solid is met at its bottom but not at its top.
# The margin keeps that true for a height such as 0.57 + 1, which floats miss by a bit.
ON_PLANE = 1e-9
# The sine of the largest bend that is still a straight line.
_STRAIGHT = 1e-7


class Face(NamedTuple):
    indices: tuple[int, ...]
    flags: int


class Mesh(NamedTuple):
    vertices: Sequence[Vector]
    faces: Sequence[Face]
    # A convex solid, whose cut can be filled.
    convex: bool = False


class Segment(NamedTuple):
    """Seen from above, the outside is on the right of the way from `start` to `end`."""

    start: Vector2
    end: Vector2
    flags: int


class _Plane:
    """The plane z = `height` among some vertices, once a matrix has placed them."""

    def __init__(self, vertices: Sequence[Vector], matrix: Matrix, height: float) -> None:
        self._vertices, self._matrix, self._height = vertices, matrix, height
        i, j, k, shift = matrix[8:]
        self._heights = [i * x + j * y + k * z + shift for x, y, z in vertices]
        limit = height + ON_PLANE
        self.above = [z > limit for z in self._heights]
        self.is_met = any(self.above) and not all(self.above)

    def crossing(self, first: int, second: int) -> Vector2:
        # Always interpolate from the lower vertex, so that faces that share this edge get exactly
        # the same point.
        low, high = (second, first) if self.above[first] else (first, second)
        bottom = self._heights[low]
        share = max(self._height - bottom, 0.0) / (self._heights[high] - bottom)
        (x, y, z), (far_x, far_y, far_z) = self._vertices[low], self._vertices[high]
        x, y, z = x + (far_x - x) * share, y + (far_y - y) * share, z + (far_z - z) * share
        a, b, c, d, e, f, g, h = self._matrix[:8]
        return (a * x + b * y + c * z + d, e * x + f * y + g * z + h)


def cut_polyhedra(polyhedra: Polyhedra, matrix: Matrix, height: float) -> list[list[Vector2]]:
    """Return, for each piece that the plane meets, points whose convex hull is its cut."""
    plane = _Plane(polyhedra.vertices, matrix, height)
    if not plane.is_met:
        return []
    above = plane.above
    cuts = (
        [plane.crossing(a, b) for a, b in edges if above[a] != above[b]]
        for edges in polyhedra.pieces
    )
    found = [positions for positions in cuts if positions]
    # A solid that is squashed to a line has no face left, and the server lets everything through.
    is_point = all(positions.count(positions[0]) == len(positions) for positions in found)
    return [] if is_point and _is_squashed_to_a_line(polyhedra, matrix) else found


def _is_squashed_to_a_line(polyhedra: Polyhedra, matrix: Matrix) -> bool:
    points = sorted({transform_point(matrix, vertex) for vertex in polyhedra.vertices})
    return not has_area(points)


def has_area(points: Sequence[Vector]) -> bool:
    """Tell whether any triangle of the fan from the first point has an area."""
    x, y, z = points[0]
    for (ax, ay, az), (bx, by, bz) in pairwise(points[1:]):
        ax, ay, az, bx, by, bz = ax - x, ay - y, az - z, bx - x, by - y, bz - z
        if abs(ay * bz - az * by) + abs(az * bx - ax * bz) + abs(ax * by - ay * bx) > 1e-10:
            return True
    return False


def cut_mesh(mesh: Mesh, matrix: Matrix, height: float) -> list[Segment]:
    plane = _Plane(mesh.vertices, matrix, height)
    if not plane.is_met:
        return []
    above, mirrored = plane.above, mirrors(matrix)
    segments = []
    for indices, flags in mesh.faces:
        falls: list[Vector2] = []
        rises: list[Vector2] = []
        previous = indices[-1]
        for index in indices:
            if above[previous] != above[index]:
                (rises if above[index] else falls).append(plane.crossing(previous, index))
            previous = index
        if len(falls) > 1:
            _sort_along_line(falls, rises)
        if falls:
            pairs = zip(rises, falls, strict=True) if mirrored else zip(falls, rises, strict=True)
            segments += [Segment(start, end, flags) for start, end in pairs if start != end]
    return list(_merged(list(dict.fromkeys(segments))))


def _sort_along_line(falls: list[Vector2], rises: list[Vector2]) -> None:
    """A concave face crosses the plane many times: along the line, falls and rises alternate."""
    xs, ys = zip(*falls, *rises, strict=True)
    axis = 0 if max(xs) - min(xs) >= max(ys) - min(ys) else 1
    falls.sort(key=lambda position: position[axis])
    rises.sort(key=lambda position: position[axis])


def _merged(segments: list[Segment]) -> Iterator[Segment]:
    """Join segments that continue each other, as the two triangles of a flat wall do."""
    meetings = Counter(position for segment in segments for position in segment[:2])
    by_start = {segment.start: segment for segment in segments}
    # Where a third segment ends too, the point must stay, or rounding would open a gap there.
    joints = {
        segment.end
        for segment in segments
        if meetings[segment.end] == 2 and _continues(segment, by_start.get(segment.end))
    }
    for start, end, flags in segments:
        if start not in joints:
            while end in joints:
                end = by_start[end].end
            yield Segment(start, end, flags)


def _continues(first: Segment, second: Segment | None) -> bool:
    if second is None or first.flags != second.flags:
        return False
    (ax, ay), (bx, by), (cx, cy) = first.start, first.end, second.end
    along = (bx - ax) * (cx - bx) + (by - ay) * (cy - by)
    across = (bx - ax) * (cy - by) - (by - ay) * (cx - bx)
    return abs(across) < along * _STRAIGHT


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
        # After the left and right sides, swap x and y, so that the same code clips the top and
        # bottom.
        outline = [(y, x) for x, y in kept] if sign > 0 else kept
    return convex_hull(outline)


# Groups and meshes repeat their shapes, and checking one takes longer than finding it.
_polygon = lru_cache(maxsize=4096)(Polygon)


def shape_of(outline: list[Point], *, filled: bool) -> tuple[int, int, Box | Polygon]:
    """Return the upper-left corner and the shape. A thin filled one keeps a pixel if upright."""
    if len(outline) == 2 and not filled:
        (x, y), (far_x, far_y) = outline
        left, top = x if x < far_x else far_x, y if y < far_y else far_y
        return left, top, _polygon(((x - left, y - top), (far_x - left, far_y - top)))
    xs, ys = zip(*outline, strict=True)
    left, top = min(xs), min(ys)
    width, height = max(xs) - left, max(ys) - top
    is_rectangle = len(outline) == 4 and len(set(xs)) == len(set(ys)) == 2
    if is_rectangle or len(outline) == 1 or (filled and not (width and height)):
        return left, top, Box(width or 1, height or 1)
    return left, top, _polygon(tuple([(x - left, y - top) for x, y in outline]))
