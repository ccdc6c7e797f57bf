"""The game's components and layers."""

from typing import Annotated

import ecs
from ecs import Component

# The length of a unit vector.
ONE = 1 << 16

# The first two are the level's.
STOPS_TANKS, STOPS_SHOTS, TANKS, SHOTS = 1, 2, 4, 8

_Unit = Annotated[int, range(-ONE, ONE + 1)]
_Percent = Annotated[int, range(-100, 101)]
_Speed = Annotated[int, range(ecs.MAX_SPEED + 1)]
_Count = Annotated[int, range(1, 1_000_000_001)]
_Place = Annotated[int, range(-ecs.MAX_COORDINATE, ecs.MAX_COORDINATE + 1)]
_Length = Annotated[int, range(1_000_001)]


class Rules(Component):
    """The level's constants, on one entity."""

    tank_width: _Count
    tank_speed: _Speed
    tank_turn: Annotated[int, range(ONE + 1)]
    shot_speed: _Speed
    shot_ticks: _Count
    reload_ticks: _Count
    max_shots: Annotated[int, range(1_000_000_001)]


class Tank(Component):
    """A tank, which has a Collider while it is in play. Team 0 is the rogues."""

    team: int
    rules: int
    kills: int = 0
    loaded_at: int = 0


class Agent(Component):
    """Marks the tank whose own kills and losses are all that the score counts."""


class Heading(Component):
    """Where a tank or a weapon points, as a vector of length 65,536."""

    x: _Unit
    y: _Unit


class Controls(Component):
    """A tank's input. `drive` and `turn` are percentages; positive is forward and clockwise."""

    drive: _Percent = 0
    turn: _Percent = 0
    fire: bool = False


class Waiting(Component):
    """A tank that is out of play, and the number of places that it has tried to come back at."""

    until: int
    tries: int = 0


class Shot(Component):
    """A shot spares its owner until it has bounced or been teleported."""

    owner: int
    spares_owner: bool = True


class Ricochet(Component):
    """Shots bounce off this solid."""


class Outward(Component):
    """The side of a mesh's face that is outside."""

    x: _Place
    y: _Place


class Pad(Component):
    """Where a team spawns: a corner, and the two sides from it."""

    team: int
    x: _Place
    y: _Place
    along_x: _Place
    along_y: _Place
    across_x: _Place
    across_y: _Place


class Teleporter(Component):
    x: _Place
    y: _Place
    facing_x: _Unit
    facing_y: _Unit
    half_depth: _Length
    half_width: _Length


class Opening(Component):
    teleporter: int


class Link(Component):
    """From a face of one teleporter to a face of another. A side is 1 for the front, else -1."""

    entry: int
    entry_side: int
    exit: int
    exit_side: int


class Weapon(Component):
    """`delay` is the `Delay` that follows its next shot."""

    rules: int
    delay: int


class Delay(Component):
    """One of a ring of waits."""

    ticks: _Count
    following: int
