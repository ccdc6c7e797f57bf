"""Tiled maps: their own art where it is there, under a camera that follows the player."""

import dataclasses
import functools
import itertools
import math
import re
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from ecs import Bounds, Collider, Velocity, World
from ecs.games.tiled._components import Checkpoint, Controls, Enemy, HurtBox, Player
from ecs.games.tiled._pictures import EVERYWHERE, ImageLayer, TileObject
from ecs.games.tiled._tiles import TileLayer
from ecs.games.tiled._tilesets import Tilesets
from ecs.render import Canvas, Images, Theme, Thing, properties
from ecs.render.figures import (
    bevelled_box,
    draw_shape,
    edged,
    eyes,
    flag,
    flat,
    outline,
    translucent,
)
from ecs.render.palette import GREEN, MIST, SLATE, STEEL, TEAL, colour_of, faded, mixed
from loaders import Entity, TileGrid

_SKY = "#1b2a44"
_WINDOW_CELLS = 30, 20
# Tiled puts the opacity first.
_COLOUR = re.compile("#?(?:[0-9a-f]{2})?([0-9a-f]{6})", re.IGNORECASE)


class TiledTheme(Theme):
    hidden = ("abyss", "hurt_box", "path_link")
    spawned_kinds = MappingProxyType({HurtBox: "hurt_box"})
    spawned_depth = 1 << 20

    def __init__(self, world: World, images: Images = True) -> None:
        super().__init__(world, images)
        bounds = properties.integers(self.metadata.get("bounds"), 4)
        self.area = Bounds(*bounds) if bounds and min(bounds[2:]) > 0 else self.area
        cell = properties.pair(self.metadata, "tile_size", (16, 16))
        self.viewport = max(cell[0], 8) * _WINDOW_CELLS[0], max(cell[1], 8) * _WINDOW_CELLS[1]
        side_view = world.level is not None and world.level.game == "platformer"
        own = _COLOUR.fullmatch(properties.text(self.metadata, "background"))
        self._tilesets = Tilesets(self)
        wholes = [entity for entity, parent in self.entities if parent is None]
        order = properties.text(self.metadata, "render_order")
        self._layers = {
            id(entity): TileLayer(entity, self._tilesets, side_view, order)
            for entity in wholes
            if entity.kind == "tiles"
        }
        self._pictures = {id(each): made for each in wholes if (made := self._picture_of(each))}
        self._has_art = any(map(self._is_pictured, wholes))
        self._ranks = self._rank(wholes) if self._has_art else {}
        self._level_size = min(world.width, self.area.width), min(world.height, self.area.height)
        self._over_art: dict[int, bool] = {}
        self._has_player = any(entity.kind == "player" for entity, _ in self.entities)
        # The map's own colour was chosen for its art, and ours might not show on it.
        if own and self._has_art:
            self.background = f"#{own[1]}"
        elif side_view:
            self.background = _SKY

    def view(self, world: World) -> Bounds:
        return self.view_of(world, world.first(Player)) if self._has_player else self.area

    def sprite(self, frame: int) -> Image | None:
        tile = self._tilesets.sprite(frame)
        return tile.image if tile else None

    def size_of(self, entity: Entity) -> tuple[int, int]:
        if image := self.image(entity.properties.get("image"), may_leave=True):
            return image.size
        if entity.shape or not entity.parts:
            return super().size_of(entity)
        ends = [(part, *Theme.size_of(self, part)) for part in entity.parts]
        right = max(part.x + width for part, width, _ in ends)
        return right - entity.x, max(part.y + height for part, _, height in ends) - entity.y

    def overhang_of(self, entity: Entity) -> int:
        if id(entity) in self._with_parallax:
            return EVERYWHERE
        drawn = self._layers.get(id(entity)) or self._pictures.get(id(entity))
        return drawn.overhang if drawn else self._part_overhangs.get(id(entity), 0)

    def depth_of(self, entity: Entity, parent: Entity | None) -> int:
        return self._ranks.get(id(parent or entity), super().depth_of(entity, parent))

    def paint(self, canvas: Canvas, thing: Thing) -> None:
        whole = thing.parent or thing.origin
        if whole is None:
            if thing.kind != "wall":  # The game's fence around the map.
                super().paint(canvas, thing)
        elif whole.properties.get("visible") is False and not self._is_shown_though_invisible(
            thing
        ):
            return
        elif isinstance(thing.shape, TileGrid) and id(whole) in self._layers:
            self._layers[id(whole)].paint(canvas, self._as_seen(canvas, thing, whole), thing.shape)
        elif not self._is_pictured(whole):
            if not self._only_marks_art(thing, whole):
                self._draw_bare(canvas, thing)
            elif canvas.debug:
                draw_shape(
                    canvas,
                    thing,
                    translucent,
                    colour_of(thing.kind) if thing.has(Collider) else MIST,
                )
        elif thing.parent is None and id(whole) in self._pictures:
            self._pictures[id(whole)].paint(canvas, self._as_seen(canvas, thing, whole))

    def _picture_of(self, entity: Entity) -> TileObject | ImageLayer | None:
        if self._tilesets.sprite(gid := entity.properties.get("gid")):
            assert isinstance(gid, int)
            return TileObject(entity, gid, self._tilesets)
        image = self.image(entity.properties.get("image"), may_leave=True)
        return ImageLayer(entity, image) if image else None

    def _is_pictured(self, entity: Entity) -> bool:
        layer = self._layers.get(id(entity))
        return layer.has_art if layer else id(entity) in self._pictures

    def _rank(self, wholes: list[Entity]) -> dict[int, int]:
        """Number the entities in the order in which the editor draws them."""

        def place(entity: Entity) -> tuple[float, float]:
            # A player that the map did not have is in no layer.
            usual = math.inf if entity.kind == "player" else Theme.depth_of(self, entity, None)
            depth = properties.number(entity.properties, "depth", usual)
            return depth, properties.number(entity.properties, "draw_y", math.inf)

        return {id(entity): rank for rank, entity in enumerate(sorted(wholes, key=place))}

    @functools.cached_property
    def _part_overhangs(self) -> dict[int, int]:
        """A layer's further grids draw its tiles too."""
        return {
            id(entity): self._layers[id(parent)].overhang
            for entity, parent in self.entities
            if id(parent) in self._layers and entity.kind == "tiles"
        }

    @functools.cached_property
    def _with_parallax(self) -> set[int]:
        return {id(e) for e, parent in self.entities if "parallax" in (parent or e).properties}

    def _as_seen(self, canvas: Canvas, thing: Thing, whole: Entity) -> Thing:
        """Shift a thing by its parallax. A picture of the whole level shifts nothing."""
        factors = properties.numbers(whole.properties.get("parallax"), 2)
        x, y, width, height, _ = canvas.camera
        is_whole = width >= self._level_size[0] and height >= self._level_size[1]
        if factors is None or is_whole or thing.has(Velocity):
            return thing
        origin_x, origin_y = properties.pair(self.metadata, "parallax_origin", (0, 0))
        across = round((1 - factors[0]) * (x + width / 2 - origin_x))
        down = round((1 - factors[1]) * (y + height / 2 - origin_y))
        return dataclasses.replace(thing, x=thing.x + across, y=thing.y + down)

    def _is_shown_though_invisible(self, thing: Thing) -> bool:
        """A mover is shown, and so is a collider if there is no art to show where it is."""
        return thing.has(Velocity) or (thing.has(Collider) and not self._has_art)

    def _only_marks_art(self, thing: Thing, whole: Entity) -> bool:
        """Tell whether a shape lies over art. Art cannot stand for what moves or is taken."""
        if not self._has_art or thing.has(Velocity) or thing.kind == "coin":
            return False
        if properties.text(whole.properties, "text"):
            return False
        if id(whole) not in self._over_art:
            width, height = self.size_of(whole)
            samples = itertools.product(
                *(
                    [start + side * sixths // 6 for sixths in (1, 3, 5)]
                    for start, side in ((whole.x, width), (whole.y, height))
                )
            )
            # A third is enough, since the box around a slope or a line is largely empty.
            self._over_art[id(whole)] = sum(itertools.starmap(self._has_art_at, samples)) >= 3
        return self._over_art[id(whole)]

    def _has_art_at(self, x: int, y: int) -> bool:
        layers, (left, top, width, height) = self._fixed_art
        in_a_picture = (left <= x) & (x < left + width) & (top <= y) & (y < top + height)
        return any(layer.has_art_at(x, y) for layer in layers) or bool(in_a_picture.any())

    @functools.cached_property
    def _fixed_art(self) -> tuple[list[TileLayer], NDArray[np.float64]]:
        """The layers, and the boxes of the pictures, that are seen and stay where they are."""
        fixed = [
            entity
            for entity, _ in self.entities
            if entity.properties.get("visible") is not False
            and not entity.properties.keys() & {"parallax", "velocity"}
            and entity.kind not in ("player", "coin")
        ]
        boxes = [self._pictures[id(e)].covered(e) for e in fixed if id(e) in self._pictures]
        layers = [self._layers[id(e)] for e in fixed if id(e) in self._layers]
        return layers, np.array(boxes, float).reshape(-1, 4).T

    def _draw_bare(self, canvas: Canvas, thing: Thing) -> None:
        x, y, width, height = thing.x, thing.y, thing.width, thing.height
        if words := properties.text(thing.properties, "text"):
            canvas.text(*thing.center, words, MIST, min(height or 16, 16))
        elif thing.kind == "player":
            bevelled_box(canvas, x, y, width, height, colour_of("player"))
            look = thing.get(Controls) or Controls()
            size = min(width, height)
            eyes(canvas, x + width / 2 + look.x * size / 10, y + size / 2.5, size, look.x, look.y)
        elif thing.kind == "enemy" and thing.shape:
            _draw_enemy(canvas, thing)
        elif thing.kind == "checkpoint" and thing.shape:
            state = thing.get(Checkpoint)
            colour = TEAL if state and state.reached else STEEL
            flag(canvas, x, y, min(width, height), height, colour)
        elif thing.kind == "goal" and thing.shape:
            draw_shape(canvas, thing, flat, faded(GREEN, 0.14))
            flag(canvas, x, y + height / 12, min(width, height), height * 11 / 12, GREEN)
        elif thing.kind == "scenery":
            draw_shape(canvas, thing, outline if self._has_art else flat, faded(STEEL, 0.16))
        elif thing.kind == "solid":
            draw_shape(canvas, thing, edged, mixed(SLATE, STEEL, 0.3))
        elif thing.shape:
            super().paint(canvas, thing)


def _draw_enemy(canvas: Canvas, thing: Thing) -> None:
    _, look_x, look_y = thing.get(Enemy) or Enemy(0)
    size = min(thing.width, thing.height)
    bevelled_box(canvas, thing.x, thing.y, thing.width, thing.height, colour_of("enemy"))
    eyes(canvas, thing.center[0] + look_x * size / 10, thing.y + size / 2.5, size, look_x, look_y)
