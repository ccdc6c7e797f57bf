"""The plain values that a world hands back."""

from enum import IntEnum
from typing import NamedTuple


class Outcome(IntEnum):
    """How a game stands. A world stops ticking once this is not `RUNNING`."""

    RUNNING = 0
    WON = 1
    LOST = 2


class EventKind(IntEnum):
    """What happened."""

    HIT = 0
    ENTER = 1
    EXIT = 2
    CRUSH = 3
    ESCAPE = 4
    SIGNAL = 5


class Event(NamedTuple):
    """One row of a run's events. `entity` is the one that moved, and `x`, `y` its position."""

    tick: int
    kind: EventKind
    entity: int
    other: int
    x: int
    y: int
    normal_x: int
    normal_y: int


class Contact(NamedTuple):
    """An event as one of its two parties sees it.

    The normal points from `other` to this party. `struck` is true for the party that was run
    into: the blocker, the sensor or the crushed body. `x`, `y` is where the mover was.
    """

    other: int
    x: int
    y: int
    normal_x: int
    normal_y: int
    struck: bool


class Point(NamedTuple):
    """A place in whole pixels."""

    x: int
    y: int


class Bounds(NamedTuple):
    """The half-open box that an entity covers."""

    x: int
    y: int
    width: int
    height: int


class RayHit(NamedTuple):
    """Where a ray first meets a solid. The normal is zero if the ray starts in or on it."""

    entity: int
    x: int
    y: int
    normal_x: int
    normal_y: int
    distance: int
