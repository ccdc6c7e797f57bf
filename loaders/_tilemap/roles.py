"""What each tile and object is, from its labels and the options, and where it lies."""

from collections.abc import Collection, Sequence
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple

from loaders._errors import quoted
from loaders._tilemap.geometry import Outline, fit_to_tile, outline_of, rectangle
from loaders._tilemap.model import Label, Layer, MapObject, Tile, TileMap, UsedTile, Vector
from loaders._tilemap.options import KINDS, PLATFORMER, TOPDOWN, Options
from loaders._tilemap.records import as_flag
from loaders._tilemap.words import (
    ART_WORDS,
    BLOCKING_WORDS,
    COLLISION_WORDS,
    FLOOR_WORDS,
    HERO_WORDS,
    PASSABLE_WORDS,
    SPAWN_WORDS,
    START_WORDS,
    UNDERFOOT_WORDS,
    names_the_player,
    roles_of_phrase,
    roles_of_words,
    words_of,
)

TRAVEL_PROPERTIES = ("travel_x", "travel_y")
# Things in these roles move or are collected, so each is an entity, never a cell of a grid.
ENTITY_ROLES = ("player", "platform", "crate", "coin", "goal", "enemy", "checkpoint")
# This is not a role. At the head of a list of clues, it cancels any "solid" or "one_way" after it.
_NOT_SOLID = "not solid"
# Before Tiled had classes for tiles, and often since, people used a property such as `type`.
_CLASS_WORDS = {"type", "kind", "class", "role", "tag"}
# The values of an IntGrid block, unless they are named for something that does not.
_OPEN_WORDS = {
    PLATFORMER: {"empty", "air", "none", "sky", "water"},
    TOPDOWN: {
        "empty",
        "air",
        "none",
        "grass",
        "dirt",
        "sand",
        "path",
        "road",
        "bridge",
        *FLOOR_WORDS,
    },
}


class Clue(NamedTuple):
    role: str
    why: str


class Classification(NamedTuple):
    role: str | None  # None if no label or option gives one.
    why: str
    one_way: bool = False  # Apart from the role, since a moving platform may be one-way too.
    chosen: bool = False  # Whether an option chose the role.


class Roles:
    """Judges the things of one map as one of the two games would have them.

    `floors` are layers named for the ground that prove to be only a picture. `guessed` are
    unlabelled layers that are taken to be solid.
    """

    def __init__(
        self,
        tile_map: TileMap,
        options: Options,
        game: str,
        floors: Collection[Layer] = (),
        guessed: Collection[Layer] = (),
    ) -> None:
        self.game, self.guessed = game, guessed
        self._options, self._floors = options, floors
        names = (label.name for layer in tile_map.layers for label in layer.context.labels)
        self._has_collision_layer = any(words_of(name) & COLLISION_WORDS for name in names) or any(
            layer.is_int_grid and layer.palette for layer in tile_map.layers
        )
        self._of_thing = cache(self._read_thing)
        self._of_layer = cache(self._read_layer)
        self._of_properties = cache(_clues_in_properties)

    def decide(
        self, layer: Layer, own: Sequence[Label], tile: Label | None = None
    ) -> Classification:
        """Judge a thing by its own labels, the closest first, and by its tile's."""
        by_layer, chosen_for_layer, otherwise = self._of_layer(layer)
        by_thing = [clue for label in own for clue in self._of_thing(label)]
        by_tile = self._of_thing(tile) if tile else []
        if tile and layer.is_int_grid and words_of(tile.class_name) & _OPEN_WORDS[self.game]:
            by_tile = [*by_tile, Clue("scenery", f"its value is called {quoted(tile.class_name)}")]
        # A tileset serves many layers, so its plain "solid" yields to what the layer says.
        said = by_thing + (by_layer + by_tile if _leads(by_tile, "solid") else by_tile + by_layer)
        labels = [*own, tile] if tile else own
        chosen = [Clue(*each) for label in labels for each in self._options.kinds_for(label)]
        # An option that makes a layer solid leaves its coins, hazards and the like as they are.
        closest = _first(by_thing + by_tile)
        is_special = closest and closest.role not in ("solid", "scenery")
        if not (is_special and _leads(chosen_for_layer, "solid")):
            chosen += chosen_for_layer
        clues = chosen + said
        role, why = _first(clues) or (None, otherwise)
        one_way = any(clue.role == "one_way" for clue in clues)
        return Classification(role, why, one_way, bool(chosen))

    def _read_thing(self, label: Label) -> list[Clue]:
        is_underfoot = self.game == TOPDOWN or self._has_collision_layer
        ignored = UNDERFOOT_WORDS if is_underfoot else set()
        by_words = _clues_in(label.class_name, "its class", ignored)
        by_name = [Clue(role, "its name") for role in roles_of_phrase(label.name)]
        if is_underfoot and words_of(label.name) & (UNDERFOOT_WORDS - FLOOR_WORDS):
            by_name = []
        # Of a "spawn" that is named "slime", the name says what comes out.
        is_spawner = _leads(by_words, "player") and not words_of(label.class_name) & HERO_WORDS
        by_words = by_name + by_words if is_spawner else by_words + by_name
        by_words += [clue for tag in label.tags for clue in _clues_in(tag, "its tag", ignored)]
        return _combined(self._of_properties(label), by_words)

    def _read_layer(self, layer: Layer) -> tuple[list[Clue], list[Clue], str]:
        """Return a layer's own clues, those of the options, and why it may have none."""
        ignored, cause = self._ignored_words(layer)
        said, chosen, otherwise = [], [], "no label says what it is"
        for label in () if layer.is_art else layer.context.labels:
            whose = "its layer's" if label is layer.label else "its group's"
            by_words = _clues_in(label.class_name, f"{whose} class", ignored)
            by_words += _clues_in(label.name, f"{whose} name", ignored)
            # A tile layer called "Player" is the one that the player is drawn in.
            by_words = [clue for clue in by_words if clue.role != "player" or not layer.patches]
            by_properties = [
                Clue(role, why.replace("its", whose, 1)) for role, why in self._of_properties(label)
            ]
            said += _combined(by_properties, by_words)
            if (words_of(label.name) | words_of(label.class_name)) & ignored:
                otherwise = cause
        for label in layer.context.labels:
            chosen += [Clue(*each) for each in self._options.kinds_for(label)]
        if layer.context.has_parallax:
            said.append(Clue("scenery", "its layer has parallax"))
        if layer.is_int_grid and otherwise != cause:
            said.append(Clue("solid", "its layer is an IntGrid"))
        if layer in self.guessed:
            said.append(Clue("solid", "a guess, since nothing is labelled solid"))
        return said, chosen, "it is only a picture" if layer.is_art else otherwise

    def _ignored_words(self, layer: Layer) -> tuple[set[str], str]:
        """Return the words that describe only a layer's art, and why they do."""
        if self._has_collision_layer and not layer.is_int_grid:
            return ART_WORDS, "the map has a collision layer, so this one is art"
        tiles = (used.tile.label for used in layer.palette)
        if any(clue.role == "solid" for tile in tiles for clue in self._of_properties(tile)):
            return ART_WORDS, "other tiles of its layer are marked solid, and it is not"
        if self.game == TOPDOWN:
            return UNDERFOOT_WORDS, "seen from above, the ground is walked on"
        return FLOOR_WORDS if layer in self._floors else set(), "its layer is a backdrop"


def _clues_in(name: str, where: str, ignored: set[str]) -> list[Clue]:
    words = words_of(name)
    # Without its other words, "Player Ground" must not come to name the player.
    roles = roles_of_words(words - ignored) if words else []
    roles = [role for role in roles if role != "player" or names_the_player(words)]
    return [Clue(role, f"{where} {quoted(name)}") for role in roles]


def _clues_in_properties(label: Label) -> list[Clue]:
    found: dict[str, str] = {}
    for name, value in label.properties.items():
        for role in _roles_of_property(name, value):
            found.setdefault(role, f"its property {quoted(name)}")
    return [Clue(role, found[role]) for role in (*KINDS, _NOT_SOLID) if role in found]


def _roles_of_property(name: str, value: object) -> list[str]:
    words, flag = words_of(name), as_flag(value)
    if not words or value is None:
        return []
    if name in TRAVEL_PROPERTIES:
        return ["platform"]
    if words == {"body", "type"} and value in ("static", "dynamic"):
        return ["solid" if value == "static" else "crate"]
    if words <= _CLASS_WORDS and isinstance(value, str) and not words_of(value) & UNDERFOOT_WORDS:
        return roles_of_phrase(value)
    is_about_blocking = words <= BLOCKING_WORDS
    # A number is an amount, as in "coins = 1", except that old maps wrote "solid = 1".
    if flag and (str(value) != "1" or is_about_blocking):
        return roles_of_phrase(name)
    if flag is False and words <= PASSABLE_WORDS:
        return ["solid"]
    return [_NOT_SOLID] if flag is False and is_about_blocking else []


def _leads(clues: list[Clue], role: str) -> bool:
    return bool(clues) and clues[0].role == role


def _combined(by_properties: list[Clue], by_words: list[Clue]) -> list[Clue]:
    """Put properties first, except a plain "solid", which leaves spikes a hazard."""
    solid = [clue for clue in by_properties if clue.role == "solid"]
    clues = [clue for clue in by_properties if clue.role != "solid"] + by_words
    return [clue for clue in clues if clue.role != "scenery"] + solid if solid else clues


def _first(clues: list[Clue]) -> Clue | None:
    if _leads(clues, _NOT_SOLID):
        others = (clue for clue in clues if clue.role not in (_NOT_SOLID, "solid", "one_way"))
        return next(others, Clue("scenery", clues[0].why))
    return next(iter(clues), None)


class Footprint(NamedTuple):
    role: str  # The tile's or the object's as a whole.
    classification: Classification
    outlines: list[tuple[str, Outline]]  # Each with its own role.


def tile_footprint(tile: Tile, own: Sequence[Label], layer: Layer, roles: Roles) -> Footprint:
    """Return a tile's collision shapes, or else its rectangle, in the tile's own pixels."""
    classification = roles.decide(layer, own, tile.label)
    # Points and texts among a tile's shapes only mark places, and do not collide.
    outlines = [(shape, outline_of(shape.figure)) for shape in tile.shapes if shape.text is None]
    shapes = [(shape.label, outline) for shape, outline in outlines if len(set(outline.points)) > 1]
    role = classification.role or ("solid" if shapes else "scenery")
    if shapes and not classification.role:
        classification = classification._replace(why="its tile has collision shapes")
    if role == "scenery" or not shapes:
        return Footprint(role, classification, [(role, rectangle(tile.width, tile.height))])
    if role != "solid":
        return Footprint(role, classification, [(role, outline) for _, outline in shapes])
    classifications = [roles.decide(layer, [label, *own], tile.label) for label, _ in shapes]
    for each in classifications:
        if each.role is not None and each.role in ENTITY_ROLES:
            return Footprint(each.role, each, [(each.role, outline) for _, outline in shapes])
    by_role = [
        (each.role or role, outline)
        for each, (_, outline) in zip(classifications, shapes, strict=True)
    ]
    if all(other != role for other, _ in by_role):
        role, classification = by_role[0][0], classifications[0]
    return Footprint(role, classification, by_role)


def object_footprint(
    thing: MapObject, used: UsedTile | None, layer: Layer, roles: Roles
) -> Footprint:
    """Return an object's outlines, in the coordinates of the level."""
    figure, offset = thing.figure, layer.context.offset
    if used is None:
        classification = roles.decide(layer, [thing.label])
        if thing.text is not None and not classification.chosen:
            classification = Classification("scenery", "it is text")
        role = classification.role or "scenery"
        return Footprint(role, classification, [(role, outline_of(figure).placed(offset))])
    footprint = tile_footprint(used.tile, [thing.label], layer, roles)
    (size, corner), origin = frame_of(thing, used), (figure.x, figure.y)
    outlines = [
        (kind, fit_to_tile(outline, used, size).placed(corner).placed(origin, figure.rotation))
        for kind, outline in footprint.outlines
    ]
    return footprint._replace(outlines=[(kind, each.placed(offset)) for kind, each in outlines])


def frame_of(thing: MapObject, used: UsedTile) -> tuple[Vector, Vector]:
    """Return a tile object's size, and its lower-left corner as seen from its position."""
    # Old files leave out the size.
    width, height = thing.figure.width or used.tile.width, thing.figure.height or used.tile.height
    anchor_x, anchor_y = used.tileset.anchor
    return (width, height), (-anchor_x * width, (1 - anchor_y) * height)


class Claim(IntEnum):
    """How good a thing's claim to be the player is. The lowest wins."""

    CHOSEN = 0
    HERO = 1
    START = 2
    LAYER = 3  # Only its layer is named for the player.
    DOUBTFUL = 4  # It is a place where something appears, and nothing says what.
    NONE = 5


# What people call the places at which a player comes into a map.
_ENTRY_WORDS = {
    *("default", "main", "entry", "entrance", "from", "door", "stair", "home"),
    *("north", "south", "east", "west", "left", "right", "top", "bottom"),
}
_DOOR_WORDS = {"door", "portal", "warp", "teleport", "exit"}
_LARGEST_SPAWN_IN_CELLS = 2


class Claims:
    """Tells the player's start from the places where potions and monsters appear."""

    def __init__(self, tile_map: TileMap) -> None:
        self._map = tile_map

    def of(self, label: Label, layer: Layer, classification: Classification, size: Vector) -> Claim:
        """Weigh a thing whose role is the player's."""
        if classification.chosen:
            return Claim.CHOSEN
        name, class_name = words_of(label.name), words_of(label.class_name)
        if (name | class_name) & HERO_WORDS or classification.why.startswith("its property"):
            return Claim.HERO
        if (names_the_player(name) and name & START_WORDS) or class_name & START_WORDS:
            return Claim.START
        layers = (
            words_of(text) for at in layer.context.labels for text in (at.name, at.class_name)
        )
        if any(names_the_player(words) and words & (HERO_WORDS | START_WORDS) for words in layers):
            return Claim.START if names_the_player(name) else Claim.LAYER
        cell = max(self._map.tile_width, self._map.tile_height)
        if names_the_player(name):
            return Claim.START if max(size) <= _LARGEST_SPAWN_IN_CELLS * cell else Claim.DOUBTFUL
        # A monster appears anywhere in an area, and a player at one place.
        if max(size) > _LARGEST_SPAWN_IN_CELLS * cell or class_name - SPAWN_WORDS:
            return Claim.NONE
        is_entry = not name or name & _ENTRY_WORDS or label.name.casefold() in self._door_names
        return Claim.DOUBTFUL if is_entry else Claim.NONE

    @cached_property
    def _door_names(self) -> set[str]:
        """The names of the map's doors. A spawn of the same name is where that door leads in."""
        return {
            thing.label.name.casefold()
            for layer in self._map.layers
            for thing, _ in layer.objects
            if (words_of(thing.label.class_name) | words_of(layer.label.name)) & _DOOR_WORDS
        }
