"""The components that the tick itself reads."""

from dataclasses import KW_ONLY
from enum import IntEnum
from typing import Annotated

from ecs._component import Component
from ecs._jit import kernel
from ecs._limits import ALL_LAYERS, CENTIPIXELS, MAX_COORDINATE, MAX_DURATION, MAX_SIZE, MAX_SPEED

_Coordinate = Annotated[int, range(-MAX_COORDINATE, MAX_COORDINATE + 1)]
_Size = Annotated[int, range(1, MAX_SIZE + 1)]
_Rate = Annotated[int, range(-MAX_SPEED, MAX_SPEED + 1)]
_Duration = Annotated[int, range(1, MAX_DURATION + 1)]
_Layers = Annotated[int, range(ALL_LAYERS + 1)]


class Response(IntEnum):
    """What a mover does when something blocks it."""

    SLIDE = 0
    BOUNCE = 1
    STOP = 2
    DIE = 3
    PUSH = 4


class Position(Component):
    """The upper-left corner in whole pixels; x runs right and y down."""

    x: _Coordinate
    y: _Coordinate


class Velocity(Component):
    """Centi-pixels per act. Having one, even zero, makes an entity a mover."""

    x: _Rate
    y: _Rate

    @staticmethod
    @kernel
    def direction(x: int, y: int) -> "Velocity":
        """Return a velocity of at most one pixel per act on each axis; refuse a greater one."""
        if not (-CENTIPIXELS <= x <= CENTIPIXELS and -CENTIPIXELS <= y <= CENTIPIXELS):
            raise ValueError("a direction must be from -100 to 100; Velocity(x, y) goes faster")
        return Velocity(x, y)


class Acceleration(Component):
    """Added to the velocity at each act, until the speed on that axis reaches `terminal`."""

    x: _Rate
    y: _Rate
    terminal: Annotated[int, range(MAX_SPEED + 1)] = MAX_SPEED


class Collider(Component):
    """A box. Two colliders meet when each one's mask shares a bit with the other's layer.

    `shape` is zero, or what `World.collider_for` made of a polygon or a tile grid.
    """

    width: _Size
    height: _Size
    response: Response = Response.SLIDE
    _: KW_ONLY
    layer: _Layers = 1
    mask: _Layers = ALL_LAYERS
    one_way: bool = False
    sensor: bool = False
    shape: Annotated[int, range(2**31)] = 0


class Period(Component):
    """The number of ticks from one act to the next. Without it an entity acts on every tick."""

    ticks: _Duration


class Transient(Component):
    """The number of ticks left before the entity is despawned."""

    ticks: _Duration
