"""Drawing a map's tile objects and image layers."""

import functools
import itertools
import math

import numpy as np
from PIL import Image

from ecs.games.tiled._components import Controls, Enemy
from ecs.games.tiled._tilesets import FLIP_X, Rectangle, Tilesets, mean_colour, tint_of, tinted
from ecs.render import Canvas, Thing, properties
from loaders import Entity


class TileObject:
    """An entity that is drawn as a tile."""

    def __init__(self, entity: Entity, gid: int, tilesets: Tilesets) -> None:
        self._gid, self._tilesets, self._tint = gid, tilesets, tint_of(entity.properties)
        self._rotation = properties.number(entity.properties, "rotation")
        self._box = properties.numbers(entity.properties.get("picture"), 4)
        x, y, width, height = self._box or (0, 0, 0, 0)
        # This is enough for any rotation, and for the mirror image.
        self.overhang = math.ceil(abs(x) + abs(y) + abs(width) + abs(height))

    def covered(self, entity: Entity) -> Rectangle:
        """Return the upright box around the picture, where the map has it."""
        x, y, width, height = self._box or (0, 0, 0, 0)
        turn = complex(math.cos(angle := math.radians(self._rotation)), math.sin(angle))
        corners = [complex(across, down) * turn for across in (0, width) for down in (0, height)]
        xs, ys = [each.real for each in corners], [each.imag for each in corners]
        return entity.x + x + min(xs), entity.y + y + min(ys), max(xs) - min(xs), max(ys) - min(ys)

    def paint(self, canvas: Canvas, thing: Thing) -> None:
        # A tile is taken to face right, so one that the editor has flipped starts out facing left.
        mirrors = _heading(thing) == (1 if self._gid & FLIP_X else -1)
        sprite = self._tilesets.sprite(self._gid ^ FLIP_X * mirrors, self._tint, canvas.time_ms)
        if sprite is None:
            return
        if self._box is None:
            canvas.image(*_fitted_to_collider(thing, sprite.image), sprite.image)
            return
        (x, y, width, height), rotation = self._box, self._rotation
        if mirrors:
            # The corner that was the upper right one becomes the upper left.
            angle, rotation = math.radians(rotation), -rotation
            x, y = thing.width - x - width * math.cos(angle), y + width * math.sin(angle)
        canvas.image(thing.x + x, thing.y + y, width, height, sprite.image, rotation=rotation)


def _heading(thing: Thing) -> int:
    if thing.kind == "player" and (controls := thing.get(Controls)):
        return controls.x
    enemy = thing.get(Enemy) if thing.kind == "enemy" else None
    return enemy.heading_x if enemy and enemy.speed else 0


def _fitted_to_collider(thing: Thing, image: Image.Image) -> Rectangle:
    """Place a picture of an older level, which has only the box of the tile's collision shapes."""
    if thing.width >= image.width and thing.height >= image.height:
        return thing.x, thing.y, thing.width, thing.height
    # Those shapes usually hug what is opaque, so that part is fitted to the box.
    left, top, right, bottom = (image.mode == "RGBA" and image.getbbox()) or (0, 0, *image.size)
    across, down = thing.width / (right - left), thing.height / (bottom - top)
    return thing.x - left * across, thing.y - top * down, image.width * across, image.height * down


EVERYWHERE = 1 << 40

# A small image that repeats is first joined into one of this size, and with more copies than this
# in view it is drawn as one colour.
_LEAST_REPEATED_PX, _MOST_COPIES = 256, 2500


class ImageLayer:
    """An entity that is drawn as a whole image, which may repeat."""

    def __init__(self, entity: Entity, image: Image.Image) -> None:
        across, down, *_ = *properties.items(entity.properties, "repeat", bool), False, False
        self._repeats, self._source, self._facts = (across, down), image, entity.properties
        self.overhang = EVERYWHERE if across or down else 0

    def covered(self, entity: Entity) -> Rectangle:
        across, down = (EVERYWHERE * each for each in self._repeats)
        width, height = self._source.size
        return entity.x - across, entity.y - down, width + 2 * across, height + 2 * down

    @functools.cached_property
    def _image(self) -> Image.Image:
        image = tinted(self._source, tint_of(self._facts), self._facts.get("trans"))
        if not any(self._repeats):
            return image
        across, down = (
            -(-_LEAST_REPEATED_PX // side) if repeats else 1
            for side, repeats in zip(image.size, self._repeats, strict=True)
        )
        return Image.fromarray(np.tile(np.array(image), (down, across, 1)))

    def paint(self, canvas: Canvas, thing: Thing) -> None:
        image, view = self._image, canvas.camera
        xs, ys = (
            range(start - (start - place) % side, start + length, side)
            if repeats
            else range(place, place + 1)
            for place, side, start, length, repeats in zip(
                (thing.x, thing.y), image.size, view[:2], view[2:4], self._repeats, strict=True
            )
        )
        if len(xs) * len(ys) > _MOST_COPIES:
            size = len(xs) * image.width, len(ys) * image.height
            canvas.box(xs[0], ys[0], *size, f"#{bytes(mean_colour(image)).hex()}")
            return
        for x, y in itertools.product(xs, ys):
            canvas.image(x, y, *image.size, image)
