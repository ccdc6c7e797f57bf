"""What a painter draws on: the world's coordinates, over pixels or SVG."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, Protocol

from PIL.Image import Image

from ecs.render._frame import Camera, Thing
from ecs.render._palette import Rgba, rgba

Point = tuple[float, float]
Edges = tuple[int, int, int, int]  # left, top, right, bottom
Align = Literal["left", "center"]

_LEAST_TEXT_PX, _GREATEST_TEXT_PX = 5, 256
_LONGEST_TEXT = 300
# XML cannot hold these, and no font draws them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Surface(Protocol):
    """A picture in the making. Its coordinates are the picture's pixels."""

    def box(self, edges: Edges, colour: Rgba, radius: float) -> None: ...
    def ellipse(self, edges: Edges, colour: Rgba) -> None: ...
    def polygon(self, points: list[Point], colour: Rgba) -> None: ...
    def line(self, points: list[Point], colour: Rgba, width: float) -> None: ...
    def text(self, place: Point, text: str, colour: Rgba, size: int, align: Align) -> None: ...
    def image(self, edges: Edges, image: Image, smooth: bool) -> None: ...


class Canvas:
    """Draws in the world's pixels. A colour is a CSS name, "#rrggbb" or "#rrggbbaa".

    `pixel` is the size in the world of one pixel of the picture. Nothing is drawn thinner.
    """

    def __init__(self, surface: Surface, camera: Camera) -> None:
        self.camera = camera
        self.pixel = 1 / camera.scale
        self._surface = surface
        self._size = camera.picture_size

    def box(
        self, x: float, y: float, width: float, height: float, colour: str, radius: float = 0
    ) -> None:
        """Fill a rectangle, whose corners may be rounded."""
        if edges := self._edges(x, y, width, height):
            left, top, right, bottom = edges
            radius = min(radius * self.camera.scale, (right - left) / 2, (bottom - top) / 2)
            self._surface.box(edges, rgba(colour), radius)

    def ellipse(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        """Fill the ellipse that fits a rectangle."""
        if edges := self._edges(x, y, width, height):
            self._surface.ellipse(edges, rgba(colour))

    def polygon(self, points: Iterable[Point], colour: str) -> None:
        """Fill a polygon."""
        if len(placed := self._placed(points)) > 2:
            self._surface.polygon(placed, rgba(colour))

    def line(self, points: Iterable[Point], colour: str, width: float = 0) -> None:
        """Join points with straight lines."""
        if len(placed := self._placed(points)) > 1:
            self._surface.line(placed, rgba(colour), max(width * self.camera.scale, 1))

    def text(
        self, x: float, y: float, text: str, colour: str, size: float, align: Align = "center"
    ) -> None:
        """Write one line, with its middle at the height `y`. If too small to read, do nothing."""
        size_px = min(round(size * self.camera.scale), _GREATEST_TEXT_PX)
        if text and size_px >= _LEAST_TEXT_PX:
            line = _UNPRINTABLE.sub(" ", text[:_LONGEST_TEXT])
            self._surface.text(self._placed([(x, y)])[0], line, rgba(colour), size_px, align)

    def image(
        self, x: float, y: float, width: float, height: float, image: Image, smooth: bool = False
    ) -> None:
        """Stretch a Pillow image over a rectangle. Unless `smooth`, its pixels stay square."""
        if edges := self._edges(x, y, width, height):
            self._surface.image(edges, image, smooth)

    def _placed(self, points: Iterable[Point]) -> list[Point]:
        left, top, _, _, scale = self.camera
        return [((x - left) * scale, (y - top) * scale) for x, y in points]

    def _edges(self, x: float, y: float, width: float, height: float) -> Edges | None:
        origin_x, origin_y, _, _, scale = self.camera
        # Each edge is rounded by itself, so that neighbours leave no seam.
        left, top = round((x - origin_x) * scale), round((y - origin_y) * scale)
        right = max(round((x + width - origin_x) * scale), left + 1)
        bottom = max(round((y + height - origin_y) * scale), top + 1)
        seen = right > 0 and bottom > 0 and left < self._size[0] and top < self._size[1]
        return (left, top, right, bottom) if seen and width > 0 and height > 0 else None


Painter = Callable[[Canvas, Thing], None]
