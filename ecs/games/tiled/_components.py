"""The components of the platformer and the top-down game."""

from typing import Annotated

import ecs
from ecs import Component

_Speed = Annotated[int, range(ecs.MAX_SPEED + 1)]
_Sign = Annotated[int, range(-1, 2)]


class Player(Component):
    """Its rates in centi-pixels, how many ladders it touches, and whether it is climbing one."""

    speed: _Speed
    jump: _Speed
    gravity: _Speed
    ladders: int = 0
    climbing: bool = False


class Controls(Component):
    """The player's input. `x` is 1 for right, and `y` is 1 for down."""

    x: _Sign = 0
    y: _Sign = 0
    jump: bool = False


class Platform(Component):
    """The range of a moving platform's upper-left corner."""

    left: int
    top: int
    right: int
    bottom: int


class Crate(Component):
    """The player can push it."""


class Coin(Component):
    """Scores a point."""


class Goal(Component):
    """Wins the game."""


class Hazard(Component):
    """Loses the game."""


class Ladder(Component):
    """Can be climbed."""


class Abyss(Component):
    """Lies under the level, and swallows what falls."""


# People's own games may already have a tag with one of the following names. Each of these has
# fields, and a world tells two classes apart by their names and their fields.


class Enemy(Component):
    """Its speed in centi-pixels, and the way that it last set out on each axis."""

    speed: _Speed
    heading_x: _Sign = 0
    heading_y: _Sign = 0


class Chaser(Component):
    """An enemy that goes for a player within `sight` pixels, by a grid of `cell` pixels."""

    sight: int
    cell: int


class PathLink(Component):
    """On an enemy, the point of its path that it heads for. On such a point, the one after it."""

    next_point: int


class HurtBox(Component):
    """The sensor that goes with an enemy, and that enemy's position at the start."""

    owner: int
    home_x: int
    home_y: int


class Checkpoint(Component):
    """Where it puts the player's upper-left corner, and whether the player has touched it."""

    start_x: int
    start_y: int
    reached: bool = False


class Respawn(Component):
    """The player's latest checkpoint, how often it has gone back to one, and the last such tick."""

    checkpoint: int
    deaths: int = 0
    tick: int = 0


def sign(number: int) -> int:
    return int(number > 0) - int(number < 0)
