"""Where a level plane meets solids and surfaces, in world units."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loaders.bzw._forms import Form
from loaders.bzw._matrix import Matrix, Spot, Vector, mirrors
from loaders.bzw._mesh import Mesh

# A vertex on the plane counts as below it, so a solid is met at its bottom but not at its top.
# The margin keeps that true for a height such as 0.57 + 1, which floats miss by a bit.
ON_PLANE = 1e-9
# The sine of the largest bend that is still a straight line.
_STRAIGHT = 1e-7


class Segment(NamedTuple):
    """Seen from above, the outside is on the right of the way from `start` to `end`."""

    start: Spot
    end: Spot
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

    def crossing(self, first: int, second: int) -> Spot:
        # Always from below, so that everything that shares the edge gets the same bits.
        low, high = (second, first) if self.above[first] else (first, second)
        bottom = self._heights[low]
        share = max(self._height - bottom, 0.0) / (self._heights[high] - bottom)
        (x, y, z), (far_x, far_y, far_z) = self._vertices[low], self._vertices[high]
        x, y, z = x + (far_x - x) * share, y + (far_y - y) * share, z + (far_z - z) * share
        a, b, c, d, e, f, g, h = self._matrix[:8]
        return (a * x + b * y + c * z + d, e * x + f * y + g * z + h)


def cut_form(form: Form, matrix: Matrix, height: float) -> list[list[Spot]]:
    """Return, for each piece that the plane meets, points whose convex hull is its cut."""
    plane = _Plane(form.vertices, matrix, height)
    if not plane.is_met:
        return []
    above = plane.above
    cuts = (
        [plane.crossing(a, b) for a, b in edges if above[a] != above[b]] for edges in form.pieces
    )
    return [spots for spots in cuts if spots]


def cut_mesh(mesh: Mesh, matrix: Matrix, height: float) -> list[Segment]:
    plane = _Plane(mesh.vertices, matrix, height)
    if not plane.is_met:
        return []
    above, mirrored = plane.above, mirrors(matrix)
    segments = []
    for indices, flags in mesh.faces:
        falls: list[Spot] = []
        rises: list[Spot] = []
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


def _sort_along_line(falls: list[Spot], rises: list[Spot]) -> None:
    """A concave face crosses the plane many times: along the line, falls and rises alternate."""
    xs, ys = zip(*falls, *rises, strict=True)
    axis = 0 if max(xs) - min(xs) >= max(ys) - min(ys) else 1
    falls.sort(key=lambda spot: spot[axis])
    rises.sort(key=lambda spot: spot[axis])


def _merged(segments: list[Segment]) -> Iterator[Segment]:
    """Join segments that continue each other, as the two triangles of a flat wall do."""
    meetings = Counter(spot for segment in segments for spot in segment[:2])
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
