"""The tags and attributes of the dialect. `level.xsd` says the same for editors."""

from collections.abc import Mapping
from typing import NamedTuple

VERSION = 1
MAX_NAME_LENGTH = 255
TILE_SETS = ("background", "foreground", "play-area", "colour-map")

_MAX_PIXELS = 1_000_000


class Attribute(NamedTuple):
    """An integer among `numbers`, or else a name."""

    numbers: range | None = None
    required: bool = True
    default: int | None = None


class Rule(NamedTuple):
    """What an element may hold: children that stand once, at most once, or any number of times."""

    attributes: Mapping[str, Attribute] = {}
    once: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    many: tuple[str, ...] = ()
    has_text: bool = False

    @property
    def children(self) -> tuple[str, ...]:
        return self.once + self.optional + self.many


def _integer(lowest: int, highest: int, default: int | None = None) -> Attribute:
    return Attribute(range(lowest, highest + 1), default is None, default)


_NAME = Attribute()
_OPTIONAL_NAME = Attribute(required=False)
_POSITION = dict.fromkeys(("x", "y"), _integer(-_MAX_PIXELS, _MAX_PIXELS))
_SIZE = dict.fromkeys(("width", "height"), _integer(1, _MAX_PIXELS))
_OFFSET = dict.fromkeys(("offset-x", "offset-y"), _integer(-_MAX_PIXELS, _MAX_PIXELS, 0))
_ASSET = Rule({"name": _NAME, "path": _NAME})

RULES = {
    "level": Rule(
        {
            "version": _integer(VERSION, VERSION),
            "name": _OPTIONAL_NAME,
            "view-width": _integer(1, _MAX_PIXELS, 320),
            "view-height": _integer(1, _MAX_PIXELS, 180),
        },
        once=("textures", "characters", "player", "boss", "sections"),
        optional=("audio", "cinematic"),
    ),
    "textures": Rule(many=("texture",)),
    "texture": _ASSET,
    "audio": Rule(many=("song", "effect")),
    "song": _ASSET,
    "effect": _ASSET,
    "cinematic": Rule(many=("slide",)),
    "slide": Rule({"name": _NAME}, has_text=True),
    "characters": Rule(many=("character",)),
    "character": Rule(
        {
            "name": _NAME,
            "image": _NAME,
            **_SIZE,
            "health": _integer(1, 1_000_000),
            "speed": _integer(0, 1_000, 100),
            "damage": _integer(0, 1_000_000, 1),
        }
    ),
    "player": Rule({"type": _NAME, **_POSITION}),
    "boss": Rule({"name": _NAME, **_POSITION}),
    "sections": Rule(many=("section",)),
    "section": Rule(
        {**dict.fromkeys(_POSITION, _integer(0, _MAX_PIXELS)), **_SIZE, "song": _OPTIONAL_NAME},
        many=("enemy", "checkpoint", "obstacle", "object", *TILE_SETS, "camera-stop", "dialogue"),
    ),
    "enemy": Rule({"type": _NAME, **_POSITION}),
    "checkpoint": Rule({**_POSITION, "effect": _OPTIONAL_NAME}),
    "obstacle": Rule({"image": _NAME, **_POSITION, **_SIZE, **_OFFSET}),
    "object": Rule({"image": _NAME, **_POSITION}),
    **dict.fromkeys(TILE_SETS, Rule(many=("tile",))),
    "tile": Rule({"name": _NAME, **_POSITION}),
    "camera-stop": Rule({**_POSITION, "effect": _OPTIONAL_NAME}, many=("enemy",)),
    "dialogue": Rule(
        {"name": _NAME, "x": _POSITION["x"]._replace(required=False), "effect": _OPTIONAL_NAME},
        has_text=True,
    ),
}
