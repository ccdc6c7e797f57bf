"""An agent works the player's controls, and sees a small grid around it."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Collider, Point, SystemWorld, Velocity
from ecs.games.tiled._components import Abyss, Coin, Controls, Goal, Hazard, Player

_REACH = 2
_SIDE = 2 * _REACH + 1
_X, _Y, _SPEED_X, _SPEED_Y, _AT_LADDER, _COIN_X, _COIN_Y, _GOAL_X, _GOAL_Y, _VIEW = range(10)


def _act(world: SystemWorld, body: int, action: int) -> None:
    world.set(body, Controls(action % 3 - 1, action // 3 % 3 - 1, action >= 9))


def _way_to_nearest(world: SystemWorld, body: int, targets: NDArray[np.int64]) -> Point:
    way, nearest, own = Point(0, 0), -1, world.center(body)
    for target in targets:
        x, y = world.center(target)
        distance = abs(x - own.x) + abs(y - own.y)
        if nearest < 0 or distance < nearest:
            way, nearest = Point(x - own.x, y - own.y), distance
    return way


def _cell(world: SystemWorld, body: int, column: int, row: int) -> int:
    """Return -1 for danger, 1 for a solid and else 0. A cell is as large as the body."""
    x, y, width, height = world.bounds(body)
    solid = danger = False
    for other in world.in_box(x + column * width, y + row * height, width, height):
        danger |= world.has(other, Hazard) or world.has(other, Abyss)
        solid |= other != body and not world.get(other, Collider).sensor
    return -1 if danger else int(solid)


def _observe(world: SystemWorld, body: int, out: NDArray[np.float32]) -> None:
    (x, y), player = world.center(body), world.get(body, Player)
    velocity, speed = world.get(body, Velocity), player.speed or 1
    out[_X], out[_Y] = x / world.width, y / world.height
    out[_SPEED_X], out[_SPEED_Y] = velocity.x / speed, velocity.y / speed
    out[_AT_LADDER] = player.ladders > 0
    coin = _way_to_nearest(world, body, world.query(Coin))
    goal = _way_to_nearest(world, body, world.query(Goal))
    out[_COIN_X], out[_COIN_Y] = coin.x / world.width, coin.y / world.height
    out[_GOAL_X], out[_GOAL_Y] = goal.x / world.width, goal.y / world.height
    for index in range(_SIDE * _SIDE):
        out[_VIEW + index] = _cell(world, body, index % _SIDE - _REACH, index // _SIDE - _REACH)


WALKING = ecs.Task(
    player=Player,
    actions=9,
    act=_act,
    size=_VIEW + _SIDE * _SIDE,
    observe=_observe,
    ticks=4,
    won_reward=10,
    lost_reward=-10,
)
JUMPING = dataclasses.replace(WALKING, actions=18)
