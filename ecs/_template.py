"""The world that a batch's worlds start from, and the compiling of what is done to them."""

from collections.abc import Mapping
from types import FunctionType
from typing import Any, cast

import numpy as np

from ecs._builtins import Collider, Velocity
from ecs._component import Component
from ecs._fleet import SLOT, Fleet
from ecs._game import Game, set_up
from ecs._jit.components import class_of
from ecs._jit.user_code import compile_system
from ecs._limits import INT64_MAX, MAX_ENTITIES, NO_ENTITY, within
from ecs._system_world import SystemWorld
from ecs._task import Task
from ecs._world import World
from ecs.systems.builtins import FLAGS
from ecs.systems.handles import slot_of
from loaders import Level

_LEAST_SPARE = 32


def template_of(
    level: Level, rules: Game, autopilot: bool, settings: Mapping[str, int] | None
) -> World:
    world = set_up(level, rules, 0, autopilot, settings)
    if world._state.random != World(1, 1, seed=0)._state.random:
        raise ValueError("the game's setup draws random numbers; for a batch, do that in its start")
    return world


def _fields_of(world: World, component: type[Component]) -> list[tuple[int, int]]:
    """Return the slot and the plane of each field of each entity that has a user's component."""
    if class_of(component) in FLAGS:
        raise TypeError(
            f"observe_all takes your own components; read {component.__name__} in observe"
        )
    if not component._fields:
        raise TypeError(f"observe_all reads fields, and {component.__name__} has none")
    world._store.register([component])
    first = world._store.first_field(cast(int, world._store.plane_of(component)))
    fields = range(first, first + len(component._fields))
    return [(slot_of(entity), field) for entity in world.query(component) for field in fields]


def usual_spare(world: World) -> int:
    scenery = len(world.query(Collider)) - len(world.query(Collider, Velocity))
    return _LEAST_SPARE + 2 * (len(world.query()) - scenery)


def compiled(world: World, function: Any, *examples: Any) -> int:
    """Return the address of a function's machine code, having made room for its components."""
    if function is None:
        return 0
    if not isinstance(function, FunctionType):
        raise TypeError(f"a batch compiles only plain functions, not {function!r}")
    code = compile_system(function, SystemWorld, examples)
    world._store.register(code.components)
    return code.address


def _watch(world: World, fleet: Fleet, rows: list[tuple[int, int, int]]) -> None:
    watched = np.array(sorted(rows), np.int64).reshape(-1, 3)
    before = np.searchsorted(watched[:, SLOT], np.arange(world._state.used + 1)).astype(np.int64)
    fleet.share({"watched": watched, "watched_before": before})


def take_on(world: World, fleet: Fleet, task: Task | None) -> int:
    """Compile the task; return the size of an observation."""
    if task is None:
        _watch(world, fleet, [])
        return 0
    row = np.zeros(1, np.float32)
    within("actions", task.actions, 1, INT64_MAX)
    fleet.player = world.first(task.player)
    if fleet.player == NO_ENTITY:
        raise ValueError(f"the level has no {task.player.__name__} for an agent to play")
    watched = [item for each in task.observe_all for item in _fields_of(world, each)]
    fleet.observation_size = within("size", task.size, 0, MAX_ENTITIES) + len(watched)
    _watch(world, fleet, [(*place, item) for item, place in enumerate(watched, task.size)])
    fleet.array("final_rewards")[1:] = task.won_reward, task.lost_reward
    fleet.act = compiled(world, task.act, 0, 0)
    fleet.observe = compiled(world, task.observe, 0, row)
    return fleet.observation_size
