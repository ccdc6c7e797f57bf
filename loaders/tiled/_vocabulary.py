"""The words by which authors say what a thing is."""

import re

from loaders.tiled._labels import Label
from loaders.tiled._record import as_flag

# These say what the art shows, which is not always what blocks.
FLOOR_WORDS = {"ground", "floor", "terrain"}
ART_WORDS = FLOOR_WORDS | {"wall", "platform", "slope"}
COLLISION_WORDS = {"collision", "collider"}
TRAVEL_PROPERTIES = ("travel_x", "travel_y")
# Not a role itself: it strikes out the blocking roles that are said after it.
NOT_SOLID = "not solid"

_SOLID_WORDS = {"solid", "collide", "collidable", "blocked", "blocking", "obstacle"}
# The first role that has one of a name's words wins: "Background Walls" are scenery.
_WORDS_BY_ROLE = {
    "scenery": {
        "scenery",
        "background",
        "bg",
        "parallax",
        "decor",
        "decoration",
        "deco",
        "nonsolid",
    },
    "hazard": {
        "hazard",
        "spike",
        "lava",
        "bomb",
        "death",
        "deadly",
        "kill",
        "danger",
        "trap",
        "donttouch",
    },
    "platform": {"moving", "mover", "lift", "elevator"},
    "one_way": {"oneway", "jumpthrough", "jumpthru", "semisolid"},
    "crate": {"crate", "dynamic", "pushable"},
    "ladder": {"ladder", "climbable"},
    "coin": {"coin", "gem", "collectable", "collectible", "pickup"},
    "goal": {"goal", "exit", "finish"},
    "sensor": {"sensor", "trigger", "checkpoint"},
    "solid": _SOLID_WORDS | COLLISION_WORDS | ART_WORDS,
}
HERO_WORDS = {"player", "hero"}
_PLAYER_WORDS = HERO_WORDS | {"start", "starting", "spawn"}
_KNOWN_WORDS = _PLAYER_WORDS.union(*_WORDS_BY_ROLE.values())
_FILLERS = {"is", "layer", "tile", "object", "zone", "area", "point", "position", "level"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_LONGEST_NAME = 200


def words_of(name: str) -> set[str]:
    """Split a name into singular words. "One Way" and "oneWay" are the one word "oneway"."""
    words: list[str] = []
    for word in _WORD.findall(name[:_LONGEST_NAME].replace("'", "")):
        word = word.lower() if word.lower() == "is" else word.lower().removesuffix("s")
        if words and words[-1] + word in _KNOWN_WORDS:
            word = words.pop() + word
        words.append(word)
    return set(words) - _FILLERS


def roles_of_words(words: set[str]) -> list[str]:
    # "Enemy spawn" and "Above player" are not the player.
    if words and words <= _PLAYER_WORDS:
        return ["player"]
    return [role for role, telling in _WORDS_BY_ROLE.items() if words & telling]


def roles_of_phrase(phrase: str) -> list[str]:
    """Read free text, which counts only if every word is known: an "exit sign" is no goal."""
    words = words_of(phrase)
    return roles_of_words(words) if words <= _KNOWN_WORDS else []


def roles_of_properties(label: Label) -> list[str]:
    roles = set()
    for name, value in label.properties.items():
        words, flag = words_of(name), as_flag(value)
        is_about_blocking = words and words <= _SOLID_WORDS | COLLISION_WORDS
        if name in TRAVEL_PROPERTIES:
            roles.add("platform")
        elif words == {"body", "type"} and value in ("static", "dynamic"):
            roles.add("solid" if value == "static" else "crate")
        # A number is an amount, as in "coins = 1", except that old maps wrote "solid = 1".
        elif flag and (str(value) != "1" or is_about_blocking):
            roles.update(roles_of_phrase(name))
        elif flag is False and is_about_blocking:
            roles.add(NOT_SOLID)
    return [role for role in ("player", *_WORDS_BY_ROLE, NOT_SOLID) if role in roles]
