"""Colours for themes, tuned for a dark ground. What the player must notice is the brightest."""

import functools
import zlib

from PIL import ImageColor

__all__ = [
    "BLUE",
    "BROWN",
    "GREEN",
    "MIST",
    "NIGHT",
    "ORANGE",
    "PANEL",
    "PINK",
    "RED",
    "SLATE",
    "STEEL",
    "TEAL",
    "VIOLET",
    "WHITE",
    "YELLOW",
    "Rgba",
    "colour_of",
    "faded",
    "mixed",
    "rgba",
]

Rgba = tuple[int, int, int, int]
"""Red, green, blue and opacity, each from 0 to 255."""

NIGHT = "#12161f"
"""Nearly black: the usual background."""
PANEL = "#1c2331"
"""A very dark grey, for ground and panels."""
SLATE = "#3d4a61"
"""A dark grey, for walls."""
STEEL = "#6f809c"
"""A middle grey."""
MIST = "#aab7cc"
"""A light grey, for quiet text."""
WHITE = "#f4f7fb"
"""Nearly white, for balls and text."""
RED = "#f0605d"
"""The colour of enemies and hazards."""
ORANGE = "#f79a4b"
"""The colour of bricks."""
YELLOW = "#f7d154"
"""The colour of coins and shots."""
GREEN = "#6ccf72"
"""The colour of goals."""
TEAL = "#3fd0c9"
"""The colour of sensors."""
BLUE = "#58a6f5"
"""The colour of players."""
VIOLET = "#a888f2"
"""The colour of bosses, portals and platforms."""
PINK = "#f283c0"
"""A colour that no usual kind has."""
BROWN = "#b5834f"
"""The colour of crates and ladders."""

_FOR_OTHERS = (ORANGE, GREEN, TEAL, BLUE, VIOLET, PINK, YELLOW, RED)
_KINDS = {
    RED: ("enemy", "wave_enemy", "hazard"),
    ORANGE: ("brick",),
    YELLOW: ("coin", "shot", "glove"),
    GREEN: ("goal", "checkpoint", "tank"),
    TEAL: ("sensor", "teleporter", "opening"),
    BLUE: ("player", "paddle", "body"),
    VIOLET: ("boss", "portal", "platform"),
    BROWN: ("crate", "block", "obstacle", "ladder", "one_way"),
    WHITE: ("ball",),
    STEEL: ("post",),
    SLATE: ("wall", "floor", "solid", "tiles", "box"),
    PANEL: ("ground", "scenery"),
}
_BY_KIND = {kind: colour for colour, kinds in _KINDS.items() for kind in kinds}


def colour_of(kind: str) -> str:
    """Return a kind's colour as "#rrggbb". Any name has one, the same in every run."""
    # Not `hash`, which differs from process to process.
    chosen = zlib.crc32(kind.encode(errors="replace")) % len(_FOR_OTHERS)
    return _BY_KIND.get(kind) or _FOR_OTHERS[chosen]


@functools.lru_cache(maxsize=4096)
def rgba(colour: str) -> Rgba:
    """Return a colour's red, green, blue and opacity, each from 0 to 255."""
    red, green, blue, *alpha = ImageColor.getrgb(colour)
    return red, green, blue, alpha[0] if alpha else 255


@functools.lru_cache(maxsize=4096)
def mixed(colour: str, other: str, share: float) -> str:
    """Return a colour that is `share` of the way to another."""
    pairs = zip(rgba(colour), rgba(other), strict=True)
    return "#" + bytes(round(own + (theirs - own) * share) for own, theirs in pairs).hex()


def faded(colour: str, opacity: float) -> str:
    """Return a colour with an opacity from 0 to 1."""
    return "#" + bytes([*rgba(colour)[:3], round(255 * opacity)]).hex()
