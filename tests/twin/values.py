"""The limits, components and result rows that the rules speak of."""

from enum import StrEnum, auto
from typing import NamedTuple

MAX_COORDINATE = 100_000_000
MAX_SPEED = 1_000_000
ALL_LAYERS = 0xFFFFFFFF
CENTI_PIXELS = 100

X, Y = 0, 1


class DeadEntityError(Exception):
    pass


class Response(StrEnum):
    SLIDE = auto()
    BOUNCE = auto()
    STOP = auto()
    DIE = auto()
    PUSH = auto()


class EventKind(StrEnum):
    HIT = auto()
    ENTER = auto()
    EXIT = auto()
    CRUSH = auto()
    ESCAPE = auto()


class Handle(NamedTuple):
    slot: int
    generation: int


class Position(NamedTuple):
    x: int
    y: int


class Velocity(NamedTuple):
    x: int
    y: int


class Acceleration(NamedTuple):
    x: int
    y: int
    terminal: int = MAX_SPEED


class Collider(NamedTuple):
    width: int
    height: int
    response: Response = Response.SLIDE
    layer: int = 1
    mask: int = ALL_LAYERS
    one_way: bool = False
    sensor: bool = False
    shape: object = None  # A polygon or a tile grid from `loaders`.


class Period(NamedTuple):
    ticks: int


class Transient(NamedTuple):
    ticks: int


class Soft(NamedTuple):
    weight: int = 1


class Detectable(NamedTuple):
    pass


class Nudge(NamedTuple):
    pixels: int


class Timer(NamedTuple):
    ticks: int
    repeat: int = 0


class Parent(NamedTuple):
    entity: Handle | None
    x: int = 0
    y: int = 0


COMPONENTS = (Position, Velocity, Acceleration, Collider, Period, Transient)
COMPONENTS += (Soft, Detectable, Nudge, Timer, Parent)


class Event(NamedTuple):
    tick: int
    kind: EventKind
    entity: Handle
    other: Handle | None
    x: int
    y: int
    normal_x: int
    normal_y: int


class RayHit(NamedTuple):
    entity: Handle
    x: int
    y: int
    normal_x: int
    normal_y: int
    distance: int
