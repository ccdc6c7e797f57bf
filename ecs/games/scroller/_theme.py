"""Side-scrollers: the level's textures, its camera, its slides and its dialogue."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from ecs import NO_ENTITY, Bounds, Collider, Position, World
from ecs.games.scroller._rules import Camera, Dialogue, Fighter, Phase, Progress
from ecs.games.scroller._rules import Slide as SlideComponent
from ecs.render import Canvas, Caption, Images, Slide, Theme, Thing, properties
from ecs.render.figures import bevelled_box, dot, eyes, flag
from ecs.render.palette import GREEN, NIGHT, RED, SLATE, WHITE, colour_of, faded
from loaders import Entity

_FIGHTERS = "player", "enemy", "wave_enemy", "boss"
# Whatever stands on the ground has its foot's y as its depth, so these lie beyond any y.
_FAR = 1 << 40
_TILE_SETS = {
    "background": -_FAR,
    "play-area": 2 - _FAR,
    "colour-map": 3 - _FAR,
    "foreground": _FAR,
}
_STANDING = 0
_FLOOR, _STRIPE, _STRIPE_PX = "#273142", "#2b3649", 24
_BLOW_TICKS = 8


class ScrollerTheme(Theme):
    hidden = ("camera_stop", "dialogue", "slide", "wall")
    hidden_without_collider = ("wave_enemy",)

    def __init__(self, world: World, images: Images = True) -> None:
        super().__init__(world, images)
        textures = self.metadata.get("textures")
        self._textures = textures if isinstance(textures, Mapping) else {}
        self._has_floor_art = any(
            entity.kind == "tile" and self._image_of(entity) for entity, _ in self.entities
        )
        self.painters = {
            **dict.fromkeys(_FIGHTERS, self._fighter),
            **dict.fromkeys(("object", "obstacle", "tile"), self._prop),
            "checkpoint": _checkpoint,
            "section": self._section,
        }

    def view(self, world: World) -> Bounds:
        player = world.first(Camera)
        return self.area if player == NO_ENTITY else Bounds(*world.get(player, Camera)[:4])

    def overhang_of(self, entity: Entity) -> int:
        image = self._image_of(entity)
        x, y = self._offset_of(entity)
        return max(abs(x), abs(y)) + (max(image.size) if image else 0)

    def depth_of(self, entity: Entity, parent: Entity | None) -> int:
        if entity.kind == "tile":
            return _TILE_SETS.get(properties.text(entity.properties, "set"), -_FAR)
        flat = {"section": 1 - _FAR, "object": 4 - _FAR, "checkpoint": 4 - _FAR}
        return flat.get(entity.kind, _STANDING)

    def depths(
        self, world: World, handles: NDArray[np.int64], fixed: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        standing = np.isin(handles, world.query(Collider)) & (fixed == _STANDING)
        depths = np.array(fixed)
        tops = world.get_many(handles[standing], Position).y
        depths[standing] = tops + world.get_many(handles[standing], Collider).height
        return depths

    def caption(self, world: World) -> Caption:
        player = world.first(Progress, Camera)
        if player == NO_ENTITY:
            return Caption()
        progress, slides = world.get(player, Progress), world.query(SlideComponent)
        if progress.phase == Phase.PLAYING:
            return Caption(_words_of(world, _dialogue_near(world, player), "text"))
        if progress.phase != Phase.CINEMATIC or progress.slide >= len(slides):
            return Caption()
        slide = int(slides[progress.slide])
        image = self._texture(_words_of(world, slide, "name"))
        return Caption(
            _words_of(world, slide, "text"), Slide(image, progress.slide + 1, len(slides))
        )

    def _texture(self, name: str) -> Image | None:
        return self.image(self._textures.get(name))

    def _image_of(self, entity: Entity | None) -> Image | None:
        return self._texture(properties.text(entity.properties, "image")) if entity else None

    def _offset_of(self, entity: Entity) -> tuple[int, int]:
        x = properties.integer(entity.properties, "image_x", entity.x)
        return x - entity.x, properties.integer(entity.properties, "image_y", entity.y) - entity.y

    def _section(self, canvas: Canvas, thing: Thing) -> None:
        # Under a background's picture a plain floor would hide it.
        if self._has_floor_art:
            return
        canvas.box(thing.x, thing.y, thing.width, thing.height, _FLOOR)
        # Stripes, or nothing would show that the view moves.
        camera, step = canvas.camera, _STRIPE_PX * math.ceil(canvas.pixel)
        start, end = max(thing.x, camera.x), min(thing.x + thing.width, camera.x + camera.width)
        for x in range(start - start % (2 * step), end, 2 * step):
            left = max(x, start)
            canvas.box(left, thing.y, min(x + step, end) - left, thing.height, _STRIPE)
        for y in (thing.y, thing.y + thing.height - 2):
            canvas.box(thing.x, y, thing.width, 2, SLATE)

    def _prop(self, canvas: Canvas, thing: Thing) -> None:
        if thing.origin and (image := self._image_of(thing.origin)):
            x, y = self._offset_of(thing.origin)
            canvas.image(thing.x + x, thing.y + y, *image.size, image)
        elif thing.shape:
            bevelled_box(canvas, thing.x, thing.y, thing.width, thing.height, colour_of(thing.kind))
        elif thing.kind == "object":
            dot(canvas, thing.x + 3, thing.y + 3, 3, SLATE)

    def _fighter(self, canvas: Canvas, thing: Thing) -> None:
        x, y, width, height = thing.x, thing.y, thing.width, thing.height
        canvas.ellipse(x - 1, y + height - 3, width + 2, 5, "#00000050")
        if image := self._image_of(thing.origin):
            # A picture of another size than its box stands on the middle of the box's foot.
            left = x + (width - image.width) // 2
            canvas.image(left, y + height - image.height, *image.size, image)
        else:
            bevelled_box(canvas, x, y, width, height, colour_of(thing.kind))
            eyes(canvas, x + width / 2, y + min(width, height) / 2.5, min(width, height))
        if fighter := thing.get(Fighter):
            _draw_health(canvas, thing, fighter)
            if thing.kind == "player" and 0 < fighter.swing <= _BLOW_TICKS:
                _draw_blow(canvas, thing)


def _words_of(world: World, entity: int, name: str) -> str:
    origin = world.origin(entity)
    return properties.text(origin.properties, name) if origin else ""


def _dialogue_near(world: World, player: int) -> int:
    """Return the last dialogue that the player has passed by less than a third of a view.

    By place rather than by a timer, so that a picture depends on nothing but the world's state.
    """
    dialogues, body = world.query(Dialogue, Position), world.bounds(player)
    past = body.x + body.width - np.asarray(world.get_many(dialogues, Position).x)
    near = (past > 0) & (past <= body.width + world.get(player, Camera).width // 3)
    return int(dialogues[near][past[near].argmin()]) if near.any() else NO_ENTITY


def _draw_health(canvas: Canvas, thing: Thing, fighter: Fighter) -> None:
    share = min(fighter.health / max(fighter.full_health, 1), 1)
    canvas.box(thing.x - 0.5, thing.y - 5.5, thing.width + 1, 3, NIGHT)
    colour = GREEN if thing.kind == "player" else RED
    canvas.box(thing.x, thing.y - 5, thing.width * share, 2, colour)


def _draw_blow(canvas: Canvas, thing: Thing) -> None:
    x, y = thing.center
    for side in (-1, 1):
        near, rise = x + side * (thing.width / 2 + 2), thing.height / 2.5
        crescent = (0, -1), (7, -0.5), (10, 0), (7, 0.5), (0, 1), (5, 0)
        canvas.polygon(
            [(near + side * out, y + up * rise) for out, up in crescent], faded(WHITE, 0.8)
        )


def _checkpoint(canvas: Canvas, thing: Thing) -> None:
    flag(canvas, thing.x, thing.y, 12, 20, GREEN)
