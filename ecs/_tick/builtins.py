"""The components that the tick itself reads."""

from dataclasses import KW_ONLY
from enum import IntEnum
from typing import Annotated

from ecs._compile import kernel
from ecs._data.component import Component
from ecs._data.limits import (
    ALL_LAYERS,
    CENTIPIXELS,
    MAX_COORDINATE,
    MAX_DURATION,
    MAX_SIZE,
    MAX_SPEED,
)

_Coordinate = Annotated[int, range(-MAX_COORDINATE, MAX_COORDINATE + 1)]
_Size = Annotated[int, range(1, MAX_SIZE + 1)]
_Rate = Annotated[int, range(-MAX_SPEED, MAX_SPEED + 1)]
_Duration = Annotated[int, range(1, MAX_DURATION + 1)]
_Layers = Annotated[int, range(ALL_LAYERS + 1)]


class Response(IntEnum):
    """What a mover does when something blocks it."""

    SLIDE = 0
    """Stop on the blocked axis, and go on along the other."""
    BOUNCE = 1
    """Reflect off the blocker, or swap velocities with another bouncer."""
    STOP = 2
    """Stop on both axes."""
    DIE = 3
    """Be despawned on hitting anything, or on being hit."""
    PUSH = 4
    """Shove the movers ahead and carry those on top, as a lift does."""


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


# The rest are stored as a user's components are, so a world that has none pays nothing for them.
# Their prefix keeps them apart from a user's class of the same name.


class Soft(Component, _prefix="ecs."):
    """Soft movers never block each other. They overlap as discs, and are shoved apart.

    Of two that overlap, the one with the lesser `weight` gives way more.
    """

    weight: Annotated[int, range(1, 1_000_001)] = 1


class Detectable(Component, _prefix="ecs."):
    """Has other sensors take this sensor for a body, as a hit box must a hurt box."""


class Nudge(Component, _prefix="ecs."):
    """Moves a slider sideways round a corner that it clips by at most `pixels`."""

    pixels: Annotated[int, range(1, 65)]


class Timer(Component, _prefix="ecs."):
    """Runs the `on_timer` systems in `ticks` ticks, and then every `repeat` unless that is zero."""

    ticks: _Duration
    repeat: Annotated[int, range(MAX_DURATION + 1)] = 0


class Parent(Component, _prefix="ecs."):
    """Keeps an entity at an offset from another's position, and despawns it with that one."""

    entity: int
    x: _Coordinate = 0
    y: _Coordinate = 0


class Navigator(Component, _prefix="ecs."):
    """What paths are found for: a body's size, and the spacing of the places that it goes by.

    It avoids the static solids whose layer shares a bit with `mask`. With tiles, make `cell` their
    size. Without `diagonal`, it steps only along the axes. Keep it as a constant, or on an entity.
    """

    width: _Size
    height: _Size
    cell: _Size
    mask: _Layers = ALL_LAYERS
    diagonal: bool = True


class Sprite(Component, _prefix="ecs."):
    """Has renderers draw an entity as a frame of the theme's sprites, or a tile of a Tiled map."""

    frame: Annotated[int, range(2**31)]
    flip_x: bool = False
    flip_y: bool = False
