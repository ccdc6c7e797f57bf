"""The words by which people name layers, classes and properties, and the roles that they mean."""

import re
from functools import lru_cache

# These say what the art shows, which is not always what blocks.
FLOOR_WORDS = {"ground", "floor", "terrain"}
# Seen from above, a player walks over these. Seen from the side, it stands on them.
UNDERFOOT_WORDS = FLOOR_WORDS | {"brick", "pipe", "ledge"}
ART_WORDS = UNDERFOOT_WORDS | {"wall", "platform", "slope", "block"}
COLLISION_WORDS = {"collision", "collider", "colision", "impassable", "impassible", "unwalkable"}
BLOCKING_WORDS = COLLISION_WORDS | {
    *("solid", "collide", "collidable", "blocked", "blocking", "blocker", "obstacle")
}
PASSABLE_WORDS = {"passable", "walkable"}
HERO_WORDS = {"player", "hero"}
START_WORDS = {"start", "starting"}
SPAWN_WORDS = {"spawn", "spawner"}

# The first role that has one of a name's words wins: "Background Walls" are scenery.
WORDS_BY_ROLE = {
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
        *("hazard", "spike", "lava", "bomb", "death", "deadly", "lethal", "kill", "danger"),
        *("trap", "donttouch"),
    },
    "enemy": {
        *("enemy", "monster", "mob", "npc", "foe"),
        *("zombie", "slime", "skeleton", "goblin", "goomba"),
    },
    "platform": {"moving", "mover", "lift", "elevator"},
    "one_way": {"oneway", "jumpthrough", "jumpthru", "semisolid"},
    "crate": {"crate", "dynamic", "pushable"},
    "ladder": {"ladder", "climbable"},
    "coin": {"coin", "gem", "collectable", "collectible", "pickup"},
    "goal": {"goal", "exit", "finish"},
    "checkpoint": {"checkpoint", "savepoint"},
    "sensor": {"sensor", "trigger"},
    "solid": BLOCKING_WORDS | ART_WORDS,
}
# With one of these, "enemy" only says whom a thing is for, as in "Enemy Paths".
_GUIDING_WORDS = BLOCKING_WORDS | {
    *("path", "route", "waypoint", "bound", "boundary", "limit", "barrier", "wall", "block"),
    *("turn", "stop", "trigger", "sensor"),
}
_PLAYER_WORDS = HERO_WORDS | START_WORDS | SPAWN_WORDS
# These say which player or which start is meant, and nothing by themselves.
_PLAYER_QUALIFIERS = {"main", "one", "first", "default", "initial", "character", "my", "the"}
_KNOWN_WORDS = _PLAYER_WORDS.union(*WORDS_BY_ROLE.values())
_FILLERS = {
    *("is", "layer", "tile", "object", "obj", "entity", "zone", "area", "point", "position"),
    *("pos", "location", "marker", "level"),
}
_HALVES = _KNOWN_WORDS | _FILLERS | {"main"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_LONGEST_NAME = 200

# Words that say that something collides, so that their negation means scenery.
_COLLIDING_WORDS = BLOCKING_WORDS | {
    *("colliding", "collideable", "collidible", "block", "clip", "physic", "hitbox")
}
_NEGATIONS = {
    *("no", "non", "not", "un", "never", "without", "dont", "doesnt", "isnt", "cant", "cannot"),
    *("ignore", "ignored", "disable", "disabled"),
}
# "les" is what remains of "less" once the plural ending is gone.
_NEGATIONS_AFTER = {"off", "free", "les", "false", "none", "disabled", "ignored"}
# Both parts written as one word, as in "nocollision" or "collisionless", and what that means.
_JOINED_NEGATIONS = {
    **{no + word: "nonsolid" for no in _NEGATIONS for word in _COLLIDING_WORDS | ART_WORDS},
    **{word + no: "nonsolid" for no in _NEGATIONS_AFTER for word in _COLLIDING_WORDS},
    **{no + word: "impassable" for no in _NEGATIONS for word in (*PASSABLE_WORDS, "walk")},
}


def words_of(name: str) -> frozenset[str]:
    """Split a name into singular words. "One Way" and "oneWay" are the one word "oneway".

    "No Collision" and its like become "nonsolid", and any other negated word loses its meaning.
    """
    return _words_of(name[:_LONGEST_NAME])


@lru_cache(maxsize=4096)
def _words_of(name: str) -> frozenset[str]:
    words: list[str] = []
    for spelling in _WORD.findall(name.replace("'", "").replace("\u2019", "")):
        word = _singular(spelling.lower())
        if words and words[-1] + word in _KNOWN_WORDS:
            word = words.pop() + word
        words += _halves(word)
    return frozenset(_negated([word for word in words if word not in _FILLERS]))


def _singular(word: str) -> str:
    if word.endswith("ies") and word[:-1] not in _KNOWN_WORDS:
        return word[:-3] + "y"
    return word if word in _FILLERS else word.removesuffix("s")


def _halves(word: str) -> list[str]:
    """Part two known words that are written as one, as in "spawnpoint"."""
    if word not in _KNOWN_WORDS:
        for cut in range(3, min(len(word) - 2, 12)):
            if word[:cut] in _HALVES and word[cut:] in _HALVES:
                return [word[:cut], word[cut:]]
    return [word]


def _negated(words: list[str]) -> list[str]:
    """Join each negation with the word that it applies to."""
    joined: list[str] = []
    for word in words:
        # "No Player Collision" is about collision.
        if word in _COLLIDING_WORDS and _NEGATIONS & {*joined[-2:-1]} and joined[-1] in HERO_WORDS:
            joined.pop()
        earlier = joined[-1] if joined else ""
        if earlier and earlier + word in _JOINED_NEGATIONS:
            word = joined.pop() + word
        elif earlier in _NEGATIONS and word in _KNOWN_WORDS and word not in HERO_WORDS:
            word = f"{joined.pop()} {word}"
        joined.append(_JOINED_NEGATIONS.get(word, word))
    return joined


def names_the_player(words: frozenset[str]) -> bool:
    """Tell "mainPlayer" and "player_spawn_left" from "Enemy spawn" and "Above player"."""
    if words & HERO_WORDS and words & (START_WORDS | SPAWN_WORDS):
        return True
    return bool(words & _PLAYER_WORDS) and words <= _PLAYER_WORDS | _PLAYER_QUALIFIERS


def roles_of_words(words: frozenset[str]) -> list[str]:
    if names_the_player(words):
        return ["player"]
    if words & _GUIDING_WORDS:
        words -= WORDS_BY_ROLE["enemy"]
    return [role for role, telling in WORDS_BY_ROLE.items() if words & telling]


def roles_of_phrase(phrase: str) -> list[str]:
    """Read free text, which counts only if every word is known: an "exit sign" is no goal."""
    words = words_of(phrase)
    return roles_of_words(words) if words <= _KNOWN_WORDS or names_the_player(words) else []
