"""A deterministic 2D entity-component-system simulation core. See docs/world.md."""

from ecs._batch import Batch, Step
from ecs._builtins import Acceleration, Collider, Period, Position, Response, Transient, Velocity
from ecs._component import Component
from ecs._errors import DeadEntityError, MissingComponentError, SnapshotError, SystemCompileError
from ecs._game import Game, load, register_game
from ecs._limits import (
    ALL_LAYERS,
    MAX_COORDINATE,
    MAX_ENTITIES,
    MAX_SIZE,
    MAX_SPEED,
    NO_ENTITY,
    RULES_VERSION,
)
from ecs._records import Bounds, Contact, Event, EventKind, Outcome, Point, RayHit
from ecs._snapshot import Snapshot
from ecs._system import (
    System,
    every,
    on_act,
    on_crush,
    on_enter,
    on_escape,
    on_exit,
    on_hit,
    on_signal,
)
from ecs._system_world import SystemWorld
from ecs._task import Task
from ecs._world import World
from ecs.systems.handles import slot_of

__all__ = [
    "ALL_LAYERS",
    "MAX_COORDINATE",
    "MAX_ENTITIES",
    "MAX_SIZE",
    "MAX_SPEED",
    "NO_ENTITY",
    "RULES_VERSION",
    "Acceleration",
    "Batch",
    "Bounds",
    "Collider",
    "Component",
    "Contact",
    "DeadEntityError",
    "Event",
    "EventKind",
    "Game",
    "MissingComponentError",
    "Outcome",
    "Period",
    "Point",
    "Position",
    "RayHit",
    "Response",
    "Snapshot",
    "SnapshotError",
    "Step",
    "System",
    "SystemCompileError",
    "SystemWorld",
    "Task",
    "Transient",
    "Velocity",
    "World",
    "every",
    "load",
    "on_act",
    "on_crush",
    "on_enter",
    "on_escape",
    "on_exit",
    "on_hit",
    "on_signal",
    "register_game",
    "slot_of",
]
