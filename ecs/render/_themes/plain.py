"""The look of any world, from which each game's theme departs."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from ecs import NO_ENTITY, Bounds, Collider, Component, Position, Velocity, World
from ecs.render import _figures, _values
from ecs.render._art import Art
from ecs.render._canvas import Canvas, Painter
from ecs.render._figures import Figure
from ecs.render._frame import Integers, Thing
from ecs.render._grids import draw_shape
from ecs.render._origins import Origins
from ecs.render._palette import NIGHT, colour_of
from loaders import Entity, TileGrid

FIGURES: dict[str, Figure] = {
    "ball": _figures.disc,
    "coin": _figures.coin,
    "hazard": _figures.spikes,
    "ladder": _figures.ladder,
    "wall": _figures.flat,
    "floor": _figures.flat,
}


class Slide(NamedTuple):
    """A picture that takes the world's place. `number` counts from 1."""

    image: Image | None
    number: int
    total: int


class Caption(NamedTuple):
    text: str = ""
    slide: Slide | None = None


class Theme:
    """It must not keep the world, which it would then keep alive."""

    # Kinds that are never drawn, and kinds that are out of play while they have no collider.
    hidden: ClassVar[frozenset[str]] = frozenset()
    embodied: ClassVar[frozenset[str]] = frozenset()
    # The kinds of entities that the game spawns.
    spawned: ClassVar[Mapping[type[Component], str]] = {}
    # The depth of those.
    top: ClassVar[int] = 0

    def __init__(self, world: World, origins: Origins, art: Art) -> None:
        self.origins = origins
        self.metadata = world.level.metadata if world.level else {}
        self.art = art
        self.background = NIGHT
        self.painters: dict[str, Painter] = {}
        # The whole level, and the most of it that a camera shows when it follows something.
        self.area = Bounds(0, 0, world.width, world.height)
        self.window = 960, 720

    def view(self, world: World) -> Bounds:
        """Return the usual camera's box. Its size never changes."""
        return self.area

    def view_of(self, world: World, entity: int) -> Bounds:
        """Return a box around an entity, kept inside the level."""
        left, top, across, down = self.area
        width, height = min(self.window[0], across), min(self.window[1], down)
        placed = entity != NO_ENTITY and world.alive(entity) and world.has(entity, Position)
        x, y = world.center(entity) if placed else (left + across // 2, top + down // 2)
        x = min(max(x - width // 2, left), left + across - width)
        return Bounds(x, min(max(y - height // 2, top), top + down - height), width, height)

    def size_of(self, entity: Entity) -> tuple[int, int]:
        return (entity.shape.width, entity.shape.height) if entity.shape else (0, 0)

    def spill_of(self, entity: Entity) -> int:
        """Return how many pixels beyond its box an entity may be drawn."""
        return 0

    def depth_of(self, entity: Entity, parent: Entity | None) -> int:
        is_scenery = entity.properties.get("solid") is False or entity.properties.get("sensor")
        return _values.integer((parent or entity).properties, "depth", -1 if is_scenery else 0)

    def depths(self, world: World, handles: Integers, fixed: Integers) -> Integers:
        """Return the depths at this tick, given those from `depth_of`."""
        return fixed

    def shows(self, kinds: NDArray[np.object_], solid: NDArray[np.bool_]) -> NDArray[np.bool_]:
        shown = np.ones(len(kinds), bool)
        for kind in self.hidden | self.embodied:
            shown &= (kinds != kind) | (solid & (kind in self.embodied))
        return shown

    def caption(self, world: World) -> Caption:
        return Caption()

    def paint_backdrop(self, canvas: Canvas) -> None:
        """Draw what lies behind every entity."""

    def paint(self, canvas: Canvas, thing: Thing) -> None:
        """Draw a thing whose kind has no painter."""
        colour = colour_of(thing.kind)
        if thing.shape is not None:
            draw_shape(canvas, thing, FIGURES.get(thing.kind) or _figure_for(thing), colour)
        elif not (thing.origin and thing.origin.parts):
            _figures.dot(canvas, thing.x, thing.y, 2.5 * canvas.pixel, colour)


def _figure_for(thing: Thing) -> Figure:
    if thing.has(Velocity):
        return _figures.rounded
    collider = thing.get(Collider)
    if collider is None or collider.sensor:
        return _figures.veil
    return _figures.flat if isinstance(thing.shape, TileGrid) else _figures.rounded


def grown(box: Bounds, margin: int) -> Bounds:
    x, y, width, height = box
    return Bounds(x - margin, y - margin, width + 2 * margin, height + 2 * margin)
