"""The games' components."""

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
