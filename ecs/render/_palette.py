"""Colours. They are tuned for a dark ground, and what the player must notice is the brightest."""

import functools
import zlib

from PIL import ImageColor

Rgba = tuple[int, int, int, int]

NIGHT, PANEL, SLATE, STEEL, MIST, WHITE = (
    "#12161f",
    "#1c2331",
    "#3d4a61",
    "#6f809c",
    "#aab7cc",
    "#f4f7fb",
)
RED, ORANGE, YELLOW, GREEN, TEAL, BLUE, VIOLET, PINK, BROWN = (
    "#f0605d",
    "#f79a4b",
    "#f7d154",
    "#6ccf72",
    "#3fd0c9",
    "#58a6f5",
    "#a888f2",
    "#f283c0",
    "#b5834f",
)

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
    red, green, blue, *alpha = ImageColor.getrgb(colour)
    return red, green, blue, alpha[0] if alpha else 255


@functools.lru_cache(maxsize=4096)
def mixed(colour: str, other: str, share: float) -> str:
    """Return a colour that is `share` of the way to another."""
    pairs = zip(rgba(colour), rgba(other), strict=True)
    return "#" + bytes(round(own + (theirs - own) * share) for own, theirs in pairs).hex()


def faded(colour: str, opacity: float) -> str:
    return "#" + bytes([*rgba(colour)[:3], round(255 * opacity)]).hex()
