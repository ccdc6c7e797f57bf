"""An agent drives the first tank, against bots."""

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Point, SystemWorld, Velocity
from ecs.games.tanks._components import (
    ONE,
    STOPS_TANKS,
    Agent,
    Controls,
    Heading,
    Rules,
    Shot,
    Tank,
)
from ecs.games.tanks._driving import steer_at_random
from ecs.games.tanks._shooting import are_foes

_TICKS = 5
_SIGHT_IN_TANKS = 16

# Where each part of an observation starts.
_OWN, _WALLS, _FOE, _SHOT, _OBSERVED = 0, 6, 9, 14, 19


def _act(world: SystemWorld, agent: int, action: int) -> None:
    drive, turn = action // 3 % 3 - 1, action % 3 - 1
    world.set(agent, Agent(), Controls(100 * drive, 100 * turn, action >= 9))
    for tank in world.query(Tank, Velocity):
        if tank != agent:
            steer_at_random(world, tank, _TICKS)


def _is_threat(world: SystemWorld, agent: int, mover: int, shots: bool) -> bool:
    if not shots:
        return world.has(mover, Tank) and are_foes(world, agent, mover)
    if not world.has(mover, Shot):
        return False
    shot = world.get(mover, Shot)
    return shot.owner != agent or not shot.spares_owner


def _nearest_threat(world: SystemWorld, agent: int, shots: bool) -> int:
    chosen, nearest, own = ecs.NO_ENTITY, 0, world.center(agent)
    for mover in world.query(Velocity):
        if _is_threat(world, agent, mover, shots):
            x, y = world.center(mover)
            distance = (x - own.x) * (x - own.x) + (y - own.y) * (y - own.y)
            if chosen == ecs.NO_ENTITY or distance < nearest:
                chosen, nearest = mover, distance
    return chosen


def _ahead_and_right(heading: Heading, vector: Point, unit: int) -> tuple[float, float]:
    x, y = vector
    scale = ONE * (unit or 1)
    return (x * heading.x + y * heading.y) / scale, (y * heading.x - x * heading.y) / scale


def _observe_threats(world: SystemWorld, agent: int, out: NDArray[np.float32]) -> None:
    own, heading = world.center(agent), world.get(agent, Heading)
    rules = world.get(world.get(agent, Tank).rules, Rules)
    for first, speed in ((_FOE, rules.tank_speed), (_SHOT, rules.shot_speed)):
        threat = _nearest_threat(world, agent, first == _SHOT)
        if threat != ecs.NO_ENTITY:
            (x, y), velocity = world.center(threat), world.get(threat, Velocity)
            gap, motion = Point(x - own.x, y - own.y), Point(velocity.x, velocity.y)
            out[first] = 1
            out[first + 1], out[first + 2] = _ahead_and_right(heading, gap, world.width)
            out[first + 3], out[first + 4] = _ahead_and_right(heading, motion, speed)


def _observe_walls(world: SystemWorld, agent: int, out: NDArray[np.float32]) -> None:
    (x, y), heading = world.center(agent), world.get(agent, Heading)
    sight = _SIGHT_IN_TANKS * world.bounds(agent).width
    for side in range(-1, 2):
        across, down = (-side * heading.y, side * heading.x) if side else (heading.x, heading.y)
        end_x, end_y = x + across * sight // ONE, y + down * sight // ONE
        hit = world.raycast(x, y, end_x, end_y, mask=STOPS_TANKS)
        out[_WALLS + 1 + side] = 1.0 if hit is None else hit.distance / sight


def _observe(world: SystemWorld, agent: int, out: NDArray[np.float32]) -> None:
    for index in range(_OBSERVED):
        out[index] = 0
    if world.has(agent, Velocity):
        (x, y), heading = world.center(agent), world.get(agent, Heading)
        out[_OWN], out[_OWN + 1] = 1, world.tick >= world.get(agent, Tank).loaded_at
        out[_OWN + 2], out[_OWN + 3] = x / world.width, y / world.height
        out[_OWN + 4], out[_OWN + 5] = heading.x / ONE, heading.y / ONE
        _observe_walls(world, agent, out)
        _observe_threats(world, agent, out)


TASK = ecs.Task(player=Tank, actions=18, act=_act, size=_OBSERVED, observe=_observe, ticks=_TICKS)
