"""The slow twin: docs/tick-rules.md in plain Python, all pairs, pixel by pixel.

It imports nothing from `ecs`, so that a mistake has to be made twice to go unnoticed. `adapter`
and `stage` state no rules: they let one test drive either the twin or the compiled core.
"""

from .values import (
    ALL_LAYERS,
    MAX_COORDINATE,
    MAX_SPEED,
    Acceleration,
    Collider,
    DeadEntityError,
    Detectable,
    Event,
    EventKind,
    Handle,
    Nudge,
    Parent,
    Period,
    Position,
    RayHit,
    Response,
    Soft,
    Timer,
    Transient,
    Velocity,
)
from .world import World

__all__ = [
    "ALL_LAYERS",
    "MAX_COORDINATE",
    "MAX_SPEED",
    "Acceleration",
    "Collider",
    "DeadEntityError",
    "Detectable",
    "Event",
    "EventKind",
    "Handle",
    "Nudge",
    "Parent",
    "Period",
    "Position",
    "RayHit",
    "Response",
    "Soft",
    "Timer",
    "Transient",
    "Velocity",
    "World",
]
