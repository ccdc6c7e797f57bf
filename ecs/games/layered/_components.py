"""All of a puzzle's state, besides where things are."""

from enum import IntEnum
from typing import Annotated

from ecs import NO_ENTITY, Component

# A player is on top of whatever it stands on.
PLAYER_DEPTH = 2**31


class Role(IntEnum):
    """Whose grid a player walks on."""

    DETECTIVE = 0
    GHOST = 1


class Key(IntEnum):
    """What a player can press."""

    NONE = 0
    NORTH = 1
    EAST = 2
    SOUTH = 3
    WEST = 4
    INTERACT = 5


class Kind(IntEnum):
    """What a piece does. `SCENERY`, such as a wall or a label, is only in the way."""

    SCENERY = 0
    PLAYER = 1
    GLOVE = 2
    TEST_ITEM = 3
    BLOCK = 4
    SHARED_BLOCK = 5
    SHARED_TEST_BLOCK = 6
    HOLE = 7
    DOOR = 8
    DOOR_TRIGGER = 9
    PORTAL = 10
    GOAL = 11


class Piece(Component):
    """One of a cell's stack, in which the greatest `depth` is on top. A held item has no place."""

    kind: Kind
    depth: Annotated[int, range(PLAYER_DEPTH + 1)]
    stops_player: bool


class Player(Component):
    """`facing` is a direction key, and `holding` the one item in the inventory."""

    role: Role
    facing: Key = Key.EAST
    holding: int = NO_ENTITY


class Input(Component):
    """The key that a player presses in the next tick, which then resets it."""

    key: Key = Key.NONE


class Link(Component):
    """A player's tie to the other grid: the pixels east to the same cell there, and its player.

    `shift` is 0 for a map that is played alone.
    """

    shift: int = 0
    partner: int = NO_ENTITY


class Wire(Component):
    """The cell at which a shared test block fires when it is pushed."""

    x: int
    y: int
