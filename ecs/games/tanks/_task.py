"""Agents drive the first tanks, and bots the rest."""

import math

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Point, SystemWorld, Velocity
from ecs.games.tanks._rules import (
    ONE,
    STOPS_TANKS,
    Agent,
    Controls,
    Heading,
    Rules,
    Shot,
    Tank,
    Weapon,
    are_foes,
    own_points,
    steer_at_random,
)

_TICKS = 5
_SIGHT_IN_TANKS = 16
_SOLIDS = "arc", "cone", "face", "piece", "pyramid", "sphere"
# Headings and velocities are rounded, so an item that is ideally at most 1 can be more than that.
_ROUNDED_ONE = 2

# Where each part of an observation starts.
_OWN, _WALLS, _FOE, _SHOT, _OBSERVED = 0, 6, 9, 14, 19


def _act(world: SystemWorld, agent: int, action: int) -> None:
    drive, turn = action // 3 % 3 - 1, action % 3 - 1
    world.set(agent, Agent(), Controls(100 * drive, 100 * turn, action >= 9))
    if agent == world.first(Agent):
        for tank in world.query(Tank, Velocity, without=Agent):
            steer_at_random(world, tank, _TICKS)


def _score(world: SystemWorld, agent: int) -> int:
    return world.score if agent == world.first(Agent) else own_points(world, agent)


def _is_playing(world: SystemWorld, agent: int) -> bool:
    return world.has(agent, Velocity)


def _is_threat(world: SystemWorld, agent: int, mover: int) -> bool:
    if world.has(mover, Tank):
        return are_foes(world, agent, mover)
    shot = world.get(mover, Shot)
    return shot.owner != agent or not shot.spares_owner


def _nearest_threat(world: SystemWorld, agent: int, movers: NDArray[np.int64]) -> int:
    # Not `world.nearest`, since friends and the agent's own shots are often nearer.
    chosen, nearest, own = ecs.NO_ENTITY, 0, world.center(agent)
    for mover in movers:
        x, y = world.center(mover)
        distance = (x - own.x) * (x - own.x) + (y - own.y) * (y - own.y)
        if (chosen == ecs.NO_ENTITY or distance < nearest) and _is_threat(world, agent, mover):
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
        movers = world.query(Shot, Velocity) if first == _SHOT else world.query(Tank, Velocity)
        threat = _nearest_threat(world, agent, movers)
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


def _observation_bounds(world: ecs.World) -> list[tuple[float, float]]:
    place, gap = (-math.inf, math.inf), math.inf
    if world.level is not None and world.level.metadata.get("walls"):
        place, gap = (0, 1), math.hypot(world.width, world.height) / world.width
        # A weapon may stand outside the walls, where only their lifetime limits its shots.
        rules = world.get(world.first(Rules), Rules)
        for x, y in map(world.center, world.query(Weapon)):
            if not (0 <= x < world.width and 0 <= y < world.height):
                flight = rules.shot_speed * rules.shot_ticks / 100
                across, down = abs(x) + world.width, abs(y) + world.height
                gap = max(gap, (math.hypot(across, down) + flight) / world.width)
    own = [(0, 1), (0, 1), place, place, (-1, 1), (-1, 1)]
    offset, motion = (-gap, gap), (-_ROUNDED_ONE, _ROUNDED_ONE)
    threat = [(0, 1), offset, offset, motion, motion]
    return [*own, *3 * [(0, _ROUNDED_ONE)], *threat, *threat]


TASK = ecs.Task(
    player=Tank,
    actions=18,
    act=_act,
    size=_OBSERVED,
    observe=_observe,
    observation_bounds=_observation_bounds,
    pixels=ecs.Pixels(
        colours={Tank: "#f0605d", Shot: "#f7d154", **dict.fromkeys(_SOLIDS, "#3d4a61")}
    ),
    ticks=_TICKS,
    score=_score,
    playing=_is_playing,
)
