"""From world units to the pixels and entities of a level."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from loaders._errors import Location
from loaders._level import Entity
from loaders._limits import MAX_PIXELS
from loaders._shapes import Point
from loaders.bzw._cut import Segment
from loaders.bzw._flags import PASSABLE, solid_properties
from loaders.bzw._limits import REACH_PX
from loaders.bzw._matrix import Spot
from loaders.bzw._outlines import clipped, hull, shape_of, shares
from loaders.bzw._report import Report

FACING_UNIT = 65536
# Sends every half away from the world's centre, also one that floats miss by a bit. So a
# symmetric map stays symmetric, and neighbours that reach one edge by different sums agree on it.
_AWAY = 1 + 1 / (1 << 32)


class Canvas:
    """A square level whose centre is the world's origin, with north at the top."""

    def __init__(self, half_size: float, scale: float, height: float, report: Report) -> None:
        self.scale = scale
        self.height = height
        self._report = report
        self._factor = scale * _AWAY
        self.centre_px = round(half_size * self._factor)
        self._lowest, self._highest = self.centre_px - REACH_PX, self.centre_px + REACH_PX

    def pixels(self, length: float) -> int:
        return max(-MAX_PIXELS, min(round(length * self._factor), MAX_PIXELS))

    def point(self, x: float, y: float) -> Point:
        """Place something that has no shape, at the edge of reach if it is beyond it."""
        centre, factor = self.centre_px, self._factor
        return (
            centre + max(-REACH_PX, min(round(x * factor), REACH_PX)),
            centre - max(-REACH_PX, min(round(y * factor), REACH_PX)),
        )

    def facing(self, direction: Spot) -> list[int]:
        return [round(direction[0] * FACING_UNIT), -round(direction[1] * FACING_UNIT)]

    def fill(
        self, kind: str, spots: Iterable[Spot], properties: Mapping[str, Any], location: Location
    ) -> list[Entity]:
        """Make the convex hull of some points: one entity, unless it has very many corners."""
        outline = self._within_reach(hull(self._points(spots)), location)
        return [
            Entity(kind, *shape_of(share, filled=True), dict(properties), location)
            for share in (shares(outline) if outline else ())
        ]

    def solid(
        self, kind: str, spots: Iterable[Spot], flags: int, location: Location
    ) -> list[Entity]:
        if flags & PASSABLE == PASSABLE:
            return []
        return self.fill(kind, spots, solid_properties(flags), location)

    def faces(self, segments: Iterable[Segment], flags: int, location: Location) -> list[Entity]:
        lines: dict[tuple[Point, Point, int], None] = {}
        for segment in segments:
            if (segment.flags | flags) & PASSABLE != PASSABLE:
                start, end = self._points(segment[:2])
                lines[start, end, segment.flags | flags] = None
        # A face shorter than a pixel is needed only if no longer one ends there.
        covered = {(point, own) for a, b, own in lines if a != b for point in (a, b)}
        entities = []
        for start, end, own in lines:
            if start == end and (start, own) in covered:
                continue
            if ends := self._within_reach(hull((start, end)), location):
                properties = solid_properties(own)
                if start != end:
                    properties["outward"] = _outward(start, end)
                entities.append(Entity("face", *shape_of(ends, filled=False), properties, location))
        return entities

    def _points(self, spots: Iterable[Spot]) -> list[Point]:
        centre, factor = self.centre_px, self._factor
        return [(centre + round(x * factor), centre - round(y * factor)) for x, y in spots]

    def _within_reach(self, outline: list[Point], location: Location) -> list[Point]:
        lowest, highest = self._lowest, self._highest
        for x, y in outline:
            if not (lowest <= x <= highest and lowest <= y <= highest):
                message = f"what lies more than {REACH_PX:,} pixels from the centre is cut off"
                self._report.warn(location, message)
                return clipped(outline, lowest, highest)
        return outline


def _outward(start: Point, end: Point) -> list[int]:
    x, y = start[1] - end[1], end[0] - start[0]
    # The second divisor shortens the normal of a face that was cut off.
    divisor = max(math.gcd(x, y), -(-max(abs(x), abs(y)) // (2 * REACH_PX)))
    return [round(x / divisor), round(y / divisor)]
