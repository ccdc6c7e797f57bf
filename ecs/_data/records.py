"""The plain values that a world hands back."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Outcome(IntEnum):
    """How a game stands. A world stops ticking once this is not `RUNNING`."""

    RUNNING = 0
    WON = 1
    LOST = 2


class EventKind(IntEnum):
    """What happened."""

    HIT = 0
    """A solid blocked a mover."""
    ENTER = 1
    """A body and a sensor began to overlap."""
    EXIT = 2
    """A body and a sensor no longer overlap."""
    CRUSH = 3
    """A pusher caught a body that cannot give way."""
    ESCAPE = 4
    """A mover passed `MAX_COORDINATE`, and is despawned."""
    SIGNAL = 5
    """A system called `world.signal`."""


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

    @property
    def payload(self) -> tuple[int, int]:
        """The two integers that a signal carries, which lie where a hit has its normal."""
        return self.normal_x, self.normal_y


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

    @property
    def payload(self) -> tuple[int, int]:
        """The two integers that a signal carries, which lie where a hit has its normal."""
        return self.normal_x, self.normal_y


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


class Scan(NamedTuple):
    """What a fan of rays has met, with an item for each ray.

    A ray that meets nothing has its full reach for a distance, and `NO_ENTITY`.
    """

    distances: NDArray[np.int64]
    entities: NDArray[np.int64]


class RayHit(NamedTuple):
    """Where a ray first meets a solid. The normal is zero if the ray starts in or on it."""

    entity: int
    x: int
    y: int
    normal_x: int
    normal_y: int
    distance: int


class Trial(NamedTuple):
    """How many pixels a body would get, and what would stop it: `NO_ENTITY` if nothing."""

    x: int
    y: int
    entity: int
    normal_x: int
    normal_y: int


class Waypoint(NamedTuple):
    """Where a body's centre should head next, and the pixels from where it is to a target.

    If no target can be reached, the distance is -1 and the place is the one that was asked about.
    """

    x: int
    y: int
    distance: int
