"""What a painter is given: a thing to draw, and a canvas in the world's coordinates."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from ecs import Component
from ecs.render.palette import Rgba, rgba
from loaders import Box, Entity, Polygon, TileGrid

AnyComponent = TypeVar("AnyComponent", bound=Component)
Integers = NDArray[np.int64]
Shape = Box | Polygon | TileGrid
Point = tuple[float, float]
Edges = tuple[int, int, int, int]  # left, top, right, bottom
# Takes an image's pixel (u, v) to (a u + c v + e, b u + d v + f), as SVG's `matrix` does.
Affine = tuple[float, float, float, float, float, float]
Align = Literal["left", "center"]

_LEAST_TEXT_PX, _GREATEST_TEXT_PX = 5, 256
_LONGEST_TEXT = 300
# XML cannot hold these, and no font draws them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Camera(NamedTuple):
    """A box of the world, and the picture's pixels for each of the world's."""

    x: int
    y: int
    width: int
    height: int
    scale: float = 1.0

    @property
    def picture_size(self) -> tuple[int, int]:
        """The picture's width and height."""
        return max(round(self.width * self.scale), 1), max(round(self.height * self.scale), 1)


class ComponentColumns(NamedTuple):
    """One class of component in a frame. Each array has an item for each thing."""

    held: NDArray[np.bool_]
    fields: Sequence[Integers]


class FrameComponents(dict[type[Component], list[Any]]):
    """For a class, each thing's component or None. Making them all at once is ten times quicker."""

    def __init__(self, columns: Mapping[str, ComponentColumns], things: int) -> None:
        self._columns, self._things = columns, things

    def __missing__(self, component: type[Component]) -> list[Any]:
        made = self[component] = [None] * self._things
        if component._identity in self._columns:
            held, fields = self._columns[component._identity]
            columns = (
                each.tolist() if field.convert is int else _converted(each, field.convert)
                for field, each in zip(component._declared, fields, strict=True)
            )
            rows = zip(*columns, strict=True) if len(fields) else [()] * self._things
            made[:] = map(tuple.__new__, itertools.repeat(component), rows)
            for row in np.flatnonzero(~held).tolist():
                made[row] = None
        return made


def _converted(numbers: Integers, convert: Callable[[int], int]) -> Iterable[int]:
    return numbers.astype(bool).tolist() if convert is bool else map(convert, numbers.tolist())


@dataclass(slots=True, eq=False)
class Thing:
    """One entity as a frame holds it."""

    handle: int
    """The entity's handle."""
    kind: str
    """The level's kind, or for a spawned entity one that comes from its components."""
    name: str
    """Its `name` property, or the empty string."""
    shape: Shape | None
    """Its collider's shape, or else the level's."""
    x: int
    """The left of its box."""
    y: int
    """The top of its box."""
    width: int
    """The width of its box."""
    height: int
    """The height of its box."""
    depth: int
    """A greater depth is in front."""
    origin: Entity | None
    """The level's entity or part, unless it was spawned later."""
    parent: Entity | None
    """The entity that `origin` is a part of, if any."""
    _row: int = field(repr=False)
    _stored: FrameComponents = field(repr=False)

    @property
    def center(self) -> tuple[float, float]:
        """The middle of its box."""
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def properties(self) -> Mapping[str, Any]:
        """What the level says of it."""
        return self.origin.properties if self.origin else {}

    def has(self, component: type[Component]) -> bool:
        """Tell whether it had a component at the frame's tick."""
        return self._stored[component][self._row] is not None

    def get(self, component: type[AnyComponent]) -> AnyComponent | None:
        """Return one of its components as it was at the frame's tick, or None."""
        return self._stored[component][self._row]  # type: ignore[no-any-return]


class Surface(Protocol):
    """A picture in the making. Its coordinates are the picture's pixels."""

    def box(self, edges: Edges, colour: Rgba, radius: float) -> None: ...
    def ellipse(self, edges: Edges, colour: Rgba) -> None: ...
    def polygon(self, points: list[Point], colour: Rgba) -> None: ...
    def line(self, points: list[Point], colour: Rgba, width: float) -> None: ...
    def text(self, place: Point, text: str, colour: Rgba, size: int, align: Align) -> None: ...
    def image(self, edges: Edges, image: Image, smooth: bool) -> None: ...
    def turned_image(self, place: Affine, image: Image, smooth: bool) -> None: ...


class Canvas:
    """Draws in the world's pixels. A colour is a CSS name, "#rrggbb" or "#rrggbbaa"."""

    def __init__(
        self, surface: Surface, camera: Camera, time_ms: int = 0, debug: bool = False
    ) -> None:
        self.time_ms = time_ms
        """The game's time at the tick that is drawn, for animation."""
        self.debug = debug
        """Whether the picture was asked for with `debug`."""
        self.camera = camera
        """The box of the world that is in view, and its scale."""
        self.pixel = 1 / camera.scale
        """The size in the world of one pixel of the picture. Nothing is drawn thinner."""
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
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        image: Image,
        smooth: bool = False,
        *,
        rotation: float = 0,
    ) -> None:
        """Stretch a Pillow image over a rectangle. Unless `smooth`, its pixels stay square.

        `rotation` turns it about the upper-left corner, in degrees clockwise.
        """
        if rotation % 360 == 0:
            if edges := self._edges(x, y, width, height):
                self._surface.image(edges, image, smooth)
        elif width > 0 and height > 0:
            cos, sin = math.cos(math.radians(rotation)), math.sin(math.radians(rotation))
            across = width / image.width * self.camera.scale
            down = height / image.height * self.camera.scale
            turn = across * cos, across * sin, -down * sin, down * cos
            self._surface.turned_image((*turn, *self._placed([(x, y)])[0]), image, smooth)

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
"""A function `(canvas, thing)` that draws things of one kind."""
