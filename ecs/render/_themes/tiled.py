"""Tiled maps: their own art where it is there, under a camera that follows the player."""

import re

from ecs import Bounds, Collider, Velocity, World
from ecs.games.tiled import Controls, Player
from ecs.render import _values
from ecs.render._art import Art
from ecs.render._canvas import Canvas
from ecs.render._figures import edged, eyes, flag, flat, outline, slab
from ecs.render._frame import Thing
from ecs.render._grids import draw_shape
from ecs.render._origins import Origins
from ecs.render._palette import GREEN, MIST, SLATE, STEEL, colour_of, faded, mixed
from ecs.render._themes.plain import Theme
from ecs.render._themes.tile_layers import TileLayer
from ecs.render._themes.tilesets import Sprite, Tilesets
from loaders import Entity, TileGrid

_SKY = "#1b2a44"
_WINDOW_CELLS = 30, 20
# Tiled puts the opacity first.
_COLOUR = re.compile("#?(?:[0-9a-f]{2})?([0-9a-f]{6})", re.IGNORECASE)


class TiledTheme(Theme):
    hidden = frozenset({"abyss"})
    top = 1 << 20

    def __init__(self, world: World, origins: Origins, art: Art) -> None:
        super().__init__(world, origins, art)
        bounds = _values.integers(self.metadata.get("bounds"), 4)
        self.area = Bounds(*bounds) if bounds and min(bounds[2:]) > 0 else self.area
        cell = _values.pair(self.metadata, "tile_size", (16, 16))
        self.window = max(cell[0], 8) * _WINDOW_CELLS[0], max(cell[1], 8) * _WINDOW_CELLS[1]
        side_view = world.level is not None and world.level.game == "platformer"
        own = _COLOUR.fullmatch(_values.text(self.metadata, "background"))
        self._tilesets = Tilesets(self.metadata, self.art)
        self._layers = {
            id(entity): TileLayer(entity, self._tilesets, side_view)
            for entity, parent in origins.rows
            if entity.kind == "tiles" and parent is None
        }
        self._has_art = any(self._is_pictured(entity) for entity, _ in origins.rows)
        self._has_player = any(entity.kind == "player" for entity, _ in origins.rows)
        # The map's own colour was chosen for its art, and ours might not show on it.
        if own and self._has_art:
            self.background = f"#{own[1]}"
        elif side_view:
            self.background = _SKY

    def view(self, world: World) -> Bounds:
        return self.view_of(world, world.first(Player)) if self._has_player else self.area

    def size_of(self, entity: Entity) -> tuple[int, int]:
        if image := self.art.image(entity.properties.get("image"), may_leave=True):
            return image.size
        if entity.shape or not entity.parts:
            return super().size_of(entity)
        ends = [(part, *Theme.size_of(self, part)) for part in entity.parts]
        right = max(part.x + width for part, width, _ in ends)
        return right - entity.x, max(part.y + height for part, _, height in ends) - entity.y

    def spill_of(self, entity: Entity) -> int:
        return self._layers[id(entity)].spill if id(entity) in self._layers else 0

    def paint(self, canvas: Canvas, thing: Thing) -> None:
        whole = thing.parent or thing.origin
        if whole is None:
            if thing.kind != "wall":  # The game's fence around the map.
                super().paint(canvas, thing)
        elif whole.properties.get("visible") is False and not self._stands_in(thing):
            return
        elif isinstance(thing.shape, TileGrid) and id(whole) in self._layers:
            self._layers[id(whole)].paint(canvas, thing, thing.shape)
        elif not self._is_pictured(whole):
            self._draw_bare(canvas, thing)
        elif thing.parent is None:
            self._draw_picture(canvas, thing)

    def _stands_in(self, thing: Thing) -> bool:
        """Tell whether a hidden thing is shown even so: it moves, or no art shows the way."""
        return thing.has(Velocity) or (thing.has(Collider) and not self._has_art)

    def _is_pictured(self, entity: Entity) -> bool:
        if id(entity) in self._layers:
            return self._layers[id(entity)].has_art
        properties = entity.properties
        image = self.art.image(properties.get("image"), may_leave=True)
        return bool(image or self._tilesets.sprite(properties.get("gid")))

    def _draw_picture(self, canvas: Canvas, thing: Thing) -> None:
        box = thing.x, thing.y, thing.width, thing.height
        if sprite := self._tilesets.sprite(thing.properties.get("gid")):
            canvas.image(*_picture_box(thing, sprite), sprite.image)
        elif image := self.art.image(thing.properties.get("image"), may_leave=True):
            canvas.image(*box, image)

    def _draw_bare(self, canvas: Canvas, thing: Thing) -> None:
        x, y, width, height = thing.x, thing.y, thing.width, thing.height
        if words := _values.text(thing.properties, "text"):
            canvas.text(*thing.center, words, MIST, min(height or 16, 16))
        elif thing.kind == "player":
            slab(canvas, x, y, width, height, colour_of("player"))
            look = thing.get(Controls) or Controls()
            size = min(width, height)
            eyes(canvas, x + width / 2 + look.x * size / 10, y + size / 2.5, size, look.x, look.y)
        elif thing.kind == "goal" and thing.shape:
            draw_shape(canvas, thing, flat, faded(GREEN, 0.14))
            flag(canvas, x, y + height / 12, min(width, height), height * 11 / 12, GREEN)
        elif thing.kind == "scenery":
            draw_shape(canvas, thing, outline if self._has_art else flat, faded(STEEL, 0.16))
        elif thing.kind == "solid":
            # Over art, such an object mostly marks what the art already shows.
            figure, opacity = (outline, 0.5) if self._has_art else (edged, 1)
            draw_shape(canvas, thing, figure, faded(mixed(SLATE, STEEL, 0.3), opacity))
        elif thing.shape:
            super().paint(canvas, thing)


def _picture_box(thing: Thing, sprite: Sprite) -> tuple[float, float, float, float]:
    """Place a tile's picture. A level keeps only the box of the tile's collision shapes."""
    image = sprite.image
    if thing.width >= image.width and thing.height >= image.height:
        return thing.x, thing.y, thing.width, thing.height
    # Those shapes usually hug what is opaque, so that part is fitted to the box.
    left, top, right, bottom = (image.mode == "RGBA" and image.getbbox()) or (0, 0, *image.size)
    across, down = thing.width / (right - left), thing.height / (bottom - top)
    return thing.x - left * across, thing.y - top * down, image.width * across, image.height * down
