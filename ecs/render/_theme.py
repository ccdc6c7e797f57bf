"""How a level looks: its images, its game's theme, and what is worked out from them once."""

import os
import pkgutil
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ecs import (
    MAX_ENTITIES,
    NO_ENTITY,
    Bounds,
    Collider,
    Component,
    Position,
    Sprite,
    Velocity,
    World,
)
from ecs._core.game import game_of, levels_game
from ecs.render import figures, properties
from ecs.render._canvas import Canvas, Integers, Painter, Thing
from ecs.render.palette import NIGHT, colour_of
from loaders import Entity, Level, TileGrid

Images = bool | str | os.PathLike[str]
"""Where a level's image paths start: True for its own folder, False for no images, or a folder."""

_MOST_PIXELS = 8192 * 4096
_MOST_PIXELS_IN_ALL = 4 * _MOST_PIXELS
# Other formats that Pillow knows are little tested, or start other programs.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP")


class _ImageFiles:
    """Reads each image once. One that is missing, damaged or too large counts as absent."""

    def __init__(self, level: Level | None, images: Images) -> None:
        folder = _folder_of(level) if images is True else images
        self._folder = Path(os.path.realpath(folder)) if folder else None
        self._images: dict[tuple[str, bool], Image.Image | None] = {}
        self._pixels_left = _MOST_PIXELS_IN_ALL

    def image(self, path: object, may_leave: bool) -> Image.Image | None:
        if not isinstance(path, str) or not path:
            return None
        if (key := (path, may_leave)) not in self._images:
            file = self._file_at(path, may_leave)
            self._images[key] = self._read(file) if file else None
        return self._images[key]

    def _file_at(self, path: str, may_leave: bool) -> Path | None:
        path = path.replace("\\", "/")
        # A colon makes a URL or a drive, and two slashes another machine.
        if self._folder is None or ":" in path or path.startswith("//"):
            return None
        if not _is_file(self._folder / path):
            return None
        file = Path(os.path.realpath(self._folder / path))
        return file if may_leave or file.is_relative_to(self._folder) else None

    def _read(self, file: Path) -> Image.Image | None:
        try:
            with warnings.catch_warnings(action="ignore"), Image.open(file, "r", _FORMATS) as found:
                pixels = found.width * found.height
                if not 0 < pixels <= min(_MOST_PIXELS, self._pixels_left):
                    return None
                self._pixels_left -= pixels
                image = found.convert("RGBA")
        except Exception:  # Pillow's decoders raise many kinds of error for a damaged file.
            return None
        # Opaque images are pasted several times faster.
        return image.convert("RGB") if image.getchannel("A").getextrema()[0] == 255 else image


def _folder_of(level: Level | None) -> Path | None:
    # A level that was made in memory has no folder, and the current one is not its own.
    return file.parent if level and _is_file(file := Path(level.location.file)) else None


def _is_file(path: Path) -> bool:
    # Unlike Path.is_file, this does not raise for a name that is too long or forbidden.
    return os.path.isfile(path)  # noqa: PTH113


class Slide(NamedTuple):
    """A picture that takes the world's place. `number` counts from 1."""

    image: Image.Image | None
    number: int
    total: int


class Caption(NamedTuple):
    """Text for the foot of the picture, and a slide to show instead of the world."""

    text: str = ""
    slide: Slide | None = None


class Theme:
    """How a game looks. Give a subclass as `Game.theme`; this class draws any world plainly.

    A theme is made once for a level, and draws every world of that level. So it must not keep the
    world that it is given, nor anything that changes as the game runs.
    """

    background: str = NIGHT
    """The colour behind everything."""
    painters: Mapping[str, Painter] = MappingProxyType({})
    """A function `(canvas, thing)` for each kind that `paint` should not draw."""
    hidden: Collection[str] = ()
    """The kinds that are never drawn."""
    hidden_without_collider: Collection[str] = ()
    """The kinds that are out of play, and so not drawn, while they have no collider."""
    spawned_kinds: Mapping[type[Component], str] = MappingProxyType({})
    """The kind of an entity that the game spawns, by the first of these classes that it has."""
    spawned_depth: int = 0
    """The depth of the entities that the game spawns."""
    sprites: Sequence[Image.Image | str] = ()
    """The frames that a `Sprite` chooses from: Pillow images, or paths as `image` takes them."""
    viewport: tuple[int, int] = 960, 720
    """The greatest width and height, in the world's pixels, of a view that follows an entity."""

    def __init__(self, world: World, images: Images = True) -> None:
        level = world.level
        self.metadata: Mapping[str, Any] = level.metadata if level else {}
        """The level's metadata."""
        self.entities: list[tuple[Entity, Entity | None]] = []
        """Each of the level's entities and parts, paired with the entity that it is a part of."""
        for entity in level.entities if level else ():
            self.entities += [(entity, None), *((part, entity) for part in entity.parts)]
        self.area = Bounds(0, 0, world.width, world.height)
        """The box that a picture of the whole level shows."""
        self._image_files = _ImageFiles(level, images)

    def image(self, path: object, *, may_leave: bool = False) -> Image.Image | None:
        """Return the image at a path from the level's folder, or None if it cannot be used.

        Each file is read once. Unless `may_leave`, a file outside that folder is refused.
        """
        return self._image_files.image(path, may_leave)

    def sprite(self, frame: int) -> Image.Image | None:
        """Return the image for a `Sprite`'s frame. With None, the entity is painted as usual."""
        found = self.sprites[frame] if frame < len(self.sprites) else None
        return self.image(found) if isinstance(found, str) else found

    def origin(self, handle: int) -> tuple[Entity | None, Entity | None]:
        """Return a handle's pair from `entities`, or two Nones if it was spawned later."""
        row = handle - MAX_ENTITIES
        return self.entities[row] if 0 <= row < len(self.entities) else (None, None)

    def view(self, world: World) -> Bounds:
        """Return the box that is shown unless the caller chooses one. Its size must not change."""
        return self.area

    def view_of(self, world: World, entity: int) -> Bounds:
        """Return a box around an entity, kept inside the level."""
        left, top, across, down = self.area
        width, height = min(self.viewport[0], across), min(self.viewport[1], down)
        placed = entity != NO_ENTITY and world.alive(entity) and world.has(entity, Position)
        x, y = world.center(entity) if placed else (left + across // 2, top + down // 2)
        x = min(max(x - width // 2, left), left + across - width)
        return Bounds(x, min(max(y - height // 2, top), top + down - height), width, height)

    def size_of(self, entity: Entity) -> tuple[int, int]:
        """Return the width and height that an entity is drawn at while it has no collider."""
        return (entity.shape.width, entity.shape.height) if entity.shape else (0, 0)

    def overhang_of(self, entity: Entity) -> int:
        """Return how many pixels beyond its box an entity may be drawn."""
        return 0

    def depth_of(self, entity: Entity, parent: Entity | None) -> int:
        """Return an entity's or a part's depth. A greater depth is in front."""
        is_scenery = entity.properties.get("solid") is False or entity.properties.get("sensor")
        return properties.integer((parent or entity).properties, "depth", -1 if is_scenery else 0)

    def depths(self, world: World, handles: Integers, fixed: Integers) -> Integers:
        """Return the entities' depths at this tick, given their `fixed` ones from `depth_of`."""
        return fixed

    def caption(self, world: World) -> Caption:
        """Return the text or the slide to show at this tick."""
        return Caption()

    def paint_backdrop(self, canvas: Canvas) -> None:
        """Draw what lies behind every entity."""

    def paint(self, canvas: Canvas, thing: Thing) -> None:
        """Draw a thing whose kind has no painter."""
        colour = colour_of(thing.kind)
        if thing.shape is not None:
            figures.draw_shape(
                canvas, thing, figures.FIGURE_BY_KIND.get(thing.kind) or _figure_for(thing), colour
            )
        elif not (thing.origin and thing.origin.parts):
            figures.dot(canvas, thing.x, thing.y, 2.5 * canvas.pixel, colour)


def _figure_for(thing: Thing) -> figures.Figure:
    if thing.has(Velocity):
        return figures.rounded
    collider = thing.get(Collider)
    if collider is None or collider.sensor:
        return figures.translucent
    return figures.flat if isinstance(thing.shape, TileGrid) else figures.rounded


class Sprites:
    """A frame's images for `Sprite` components: those that the caller gave, or else the theme's."""

    def __init__(self, theme: Theme, given: Sequence[Image.Image] | None) -> None:
        if given is not None and not all(isinstance(each, Image.Image) for each in given):
            raise TypeError("sprites must be a sequence of Pillow images")
        self._plain = theme.sprite if given is None else dict(enumerate(given)).get
        self._flipped: dict[Sprite, Image.Image | None] = {}

    def longest_side(self, frames: Integers) -> int:
        images = filter(None, map(self._plain, distinct(frames).tolist()))
        return max((max(image.size) for image in images), default=0)

    def _image(self, sprite: Sprite) -> Image.Image | None:
        if sprite not in self._flipped:
            image = self._plain(sprite.frame)
            if image and sprite.flip_x:
                image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
            if image and sprite.flip_y:
                image = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
            self._flipped[sprite] = image
        return self._flipped[sprite]

    def paint(self, canvas: Canvas, thing: Thing) -> bool:
        """Draw a thing's sprite at its own size, on the middle of its box; tell if it has one."""
        sprite = thing.get(Sprite)
        image = sprite and self._image(sprite)
        if image:
            width, height = image.size
            across, down = (thing.width or width) - width, (thing.height or height) - height
            canvas.image(thing.x + across // 2, thing.y + down // 2, width, height, image)
        return bool(image)


class Appearance:
    """What a theme says of a level's entities, worked out once and kept as columns.

    There is a row for each of `theme.entities`, and a last, blank row for all that is spawned.
    """

    def __init__(self, level: Level | None, theme: Theme) -> None:
        self.level, self.theme, rows = level, theme, theme.entities
        self.kinds = objects([*(entity.kind for entity, _ in rows), ""])
        self.origins, self.parents = (objects([*(row[n] for row in rows), None]) for n in (0, 1))
        self.names = objects([*(_name_of(entity, parent) for entity, parent in rows), ""])
        self.shapes = objects([*(entity.shape for entity, _ in rows), None])
        self.sizes = np.array([*(theme.size_of(entity) for entity, _ in rows), (0, 0)], np.int64)
        self.overhangs = np.array([*(theme.overhang_of(entity) for entity, _ in rows), 0], np.int64)
        depths = [*(theme.depth_of(*row) for row in rows), theme.spawned_depth]
        self.depths = np.array(depths, np.int64)

    def rows_of(self, handles: Integers) -> Integers:
        # Loading fills the first slots in order, and a slot's first handle is MAX_ENTITIES + slot.
        return np.minimum(handles - MAX_ENTITIES, len(self.theme.entities))


def _name_of(entity: Entity, parent: Entity | None) -> str:
    return properties.text((parent or entity).properties, "name")


def distinct(numbers: Integers) -> Integers:
    """Like `np.unique`, which for a few thousand takes several times as long as a sort."""
    ordered = np.sort(numbers)
    return ordered.compress(np.diff(ordered, prepend=ordered[:1] - 1) != 0)


def objects(values: list[Any]) -> NDArray[np.object_]:
    return np.fromiter(values, object, len(values))


def _theme_class(world: World) -> type[Theme]:
    """Return the theme of the world's game, or else that of the game that its level names."""
    game = game_of(world)
    if not (game and game.theme):
        game = levels_game(world.level)
    given = game.theme if game and game.theme else Theme
    found = pkgutil.resolve_name(given) if isinstance(given, str) else given
    if not (isinstance(found, type) and issubclass(found, Theme)):
        raise TypeError(f"a game's theme is a subclass of ecs.render.Theme, not {given!r:.60}")
    return found


# The latest few, oldest first. They are kept by level rather than by world, because a batch makes a
# new world for each frame. Each holds its level, so the level's id cannot be used again.
_appearances: dict[tuple[int, type[Theme], Images], Appearance] = {}
_MOST_APPEARANCES = 4


def appearance_of(world: World, images: Images = True) -> Appearance:
    if world.level is None:
        return Appearance(None, Theme(world, images))
    theme = _theme_class(world)
    key = id(world.level), theme, images
    found = _appearances.pop(key, None) or Appearance(world.level, theme(world, images))
    _appearances[key] = found
    for old in list(_appearances)[:-_MOST_APPEARANCES]:
        _appearances.pop(old, None)
    return found
