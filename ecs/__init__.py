"""A deterministic 2D entity-component-system simulation core. See docs/world.md."""

import sys

from ecs._batch.batch import Batch, Step
from ecs._batch.saves import SavedWorlds
from ecs._core.game import Game, load, register_game
from ecs._core.migration import Migration
from ecs._core.snapshot import Snapshot
from ecs._core.spaces import Continuous, Observation, Pixels
from ecs._core.system import (
    System,
    every,
    on_act,
    on_crush,
    on_enter,
    on_escape,
    on_exit,
    on_hit,
    on_signal,
    on_timer,
    uncompiled,
)
from ecs._core.system_world import SystemWorld
from ecs._core.task import Task
from ecs._core.world import World
from ecs._data.component import Array, Component, Resource
from ecs._data.errors import (
    DeadEntityError,
    MissingComponentError,
    SnapshotError,
    SystemCompileError,
)
from ecs._data.limits import (
    ALL_LAYERS,
    MAX_COORDINATE,
    MAX_ENTITIES,
    MAX_SIZE,
    MAX_SPEED,
    NO_ENTITY,
    RULES_VERSION,
)
from ecs._data.records import (
    Bounds,
    Contact,
    Event,
    EventKind,
    Outcome,
    Point,
    RayHit,
    Scan,
    Trial,
    Waypoint,
)
from ecs._tick.builtins import (
    Acceleration,
    Collider,
    Detectable,
    Navigator,
    Nudge,
    Parent,
    Period,
    Position,
    Response,
    Soft,
    Sprite,
    Timer,
    Transient,
    Velocity,
)
from ecs._tick.entities import slot_of
from ecs._tick.maths import angle_of, cosine, isqrt, scale_to, sine
from loaders import _moved

__all__ = [
    "ALL_LAYERS",
    "MAX_COORDINATE",
    "MAX_ENTITIES",
    "MAX_SIZE",
    "MAX_SPEED",
    "NO_ENTITY",
    "RULES_VERSION",
    "Acceleration",
    "Array",
    "Batch",
    "Bounds",
    "Collider",
    "Component",
    "Contact",
    "Continuous",
    "DeadEntityError",
    "Detectable",
    "Event",
    "EventKind",
    "Game",
    "Migration",
    "MissingComponentError",
    "Navigator",
    "Nudge",
    "Observation",
    "Outcome",
    "Parent",
    "Period",
    "Pixels",
    "Point",
    "Position",
    "RayHit",
    "Resource",
    "Response",
    "SavedWorlds",
    "Scan",
    "Snapshot",
    "SnapshotError",
    "Soft",
    "Sprite",
    "Step",
    "System",
    "SystemCompileError",
    "SystemWorld",
    "Task",
    "Timer",
    "Transient",
    "Trial",
    "Velocity",
    "Waypoint",
    "World",
    "angle_of",
    "cosine",
    "every",
    "isqrt",
    "load",
    "on_act",
    "on_crush",
    "on_enter",
    "on_escape",
    "on_exit",
    "on_hit",
    "on_signal",
    "on_timer",
    "register_game",
    "scale_to",
    "sine",
    "slot_of",
    "uncompiled",
]

_moved.forward(sys.modules["ecs._batch"])
_moved.publish(sys.modules[__name__])
