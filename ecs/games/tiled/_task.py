"""An agent works the player's controls, and sees a small grid around it."""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Acceleration, Bounds, Point, Position, SystemWorld, Velocity
from ecs.games.tiled._components import (
    Abyss,
    Coin,
    Controls,
    Crate,
    Enemy,
    Goal,
    Hazard,
    Platform,
    Player,
)
from ecs.games.tiled._setup import bounds_of

_SIDE = 5
_X, _Y, _SPEED_X, _SPEED_Y, _AT_LADDER, _COIN_X, _COIN_Y, _GOAL_X, _GOAL_Y, _VIEW = range(10)


def _act(world: SystemWorld, body: int, action: int) -> None:
    world.set(body, Controls(action % 3 - 1, action // 3 % 3 - 1, action >= 9))


def _way_to(world: SystemWorld, body: int, targets: NDArray[np.int64]) -> Point:
    if not len(targets):
        return Point(0, 0)
    own, (x, y) = world.center(body), world.center(targets[0])
    return Point(x - own.x, y - own.y)


def _observe_view(world: SystemWorld, body: int, out: NDArray[np.float32]) -> None:
    """Write -1 for danger, 1 for a solid and else 0. A cell is as large as the body."""
    _, _, width, height = world.bounds(body)
    solids = world.grid_around(body, _SIDE, _SIDE, width, height, sensors=False)
    dangers = world.grid_around(body, _SIDE, _SIDE, width, height, components=(Hazard, Abyss))
    for row in range(_SIDE):
        for column in range(_SIDE):
            solid, danger = int(solids[row, column] != 0), int(dangers[row, column] != 0)
            out[_VIEW + row * _SIDE + column] = solid | -danger


def _observe(world: SystemWorld, body: int, out: NDArray[np.float32]) -> None:
    (x, y), player = world.center(body), world.get(body, Player)
    velocity, speed = world.get(body, Velocity), player.speed or 1
    out[_X], out[_Y] = x / world.width, y / world.height
    out[_SPEED_X], out[_SPEED_Y] = velocity.x / speed, velocity.y / speed
    out[_AT_LADDER] = player.ladders > 0
    coin = _way_to(world, body, world.nearest(body, Coin, manhattan=True))
    goal = _way_to(world, body, world.nearest(body, Goal, manhattan=True))
    out[_COIN_X], out[_COIN_Y] = coin.x / world.width, coin.y / world.height
    out[_GOAL_X], out[_GOAL_Y] = goal.x / world.width, goal.y / world.height
    _observe_view(world, body, out)


def _walks(world: ecs.World, body: int) -> bool:
    """Is it an enemy that keeps to the ground? The player can bounce off one that flies."""
    return world.has(body, Enemy) and world.has(body, Acceleration)


def _highest_reach(world: ecs.World, body: int) -> float:
    """Return a y that the player cannot rise above.

    The worst case is a jump from a tower of crates and enemies, on the highest thing in the level.
    """
    player = world.get(body, Player)
    if not player.gravity:
        return -math.inf
    placed = [each for each in world.query(Position) if world.origin(each)]
    tops = [world.get(each, Position).y for each in placed]
    for mover in world.query(Velocity):
        if world.has(mover, Platform):
            # It turns on the first tick past its end.
            overshoot = abs(world.get(mover, Velocity).y) // 100 + 1
            tops.append(world.get(mover, Platform).top - overshoot)
        elif not (world.has(mover, Player) or world.has(mover, Crate) or _walks(world, mover)):
            return -math.inf
    riders = [*world.query(Player), *world.query(Crate), *world.query(Enemy)]
    tower = sum(world.bounds(each).height for each in riders)
    take_off = max(player.jump, player.speed)
    jump = (take_off + player.gravity) ** 2 / (200 * player.gravity) + 1
    return min(tops) - tower - len(world.query(Player)) * jump


def _range_of_places(world: ecs.World, body: int, fence: Bounds) -> tuple[float, ...]:
    """Return the left, top, right and bottom of all the places that the player can be in."""
    left, top, right, bottom = fence.x, fence.y, fence.x + fence.width, fence.y + fence.height
    x, y, width, height = world.bounds(body)
    abyss = world.first(Abyss)
    if not (left <= x <= right - width and y <= bottom - height and (abyss or top <= y)):
        return -math.inf, -math.inf, math.inf, math.inf
    if not abyss:
        return left, top, right, bottom
    # The game ends with the tick in which the player touches the abyss.
    lowest = world.bounds(abyss).y + height + _fastest_fall(world, body) / 100 + 1
    return left, min(top, _highest_reach(world, body)), right, lowest


def _fastest_fall(world: ecs.World, body: int) -> int:
    speed = world.get(body, Player).speed
    if not world.has(body, Acceleration):
        return speed
    # A player who drops through a platform starts at that one's speed, rounded up to whole pixels.
    drops = [abs(world.get(each, Velocity).y) + 99 for each in world.query(Platform, Velocity)]
    return max(world.get(body, Acceleration).terminal, speed, *drops)


def _observation_bounds(world: ecs.World) -> list[tuple[float, float]]:
    body = world.first(Player)
    assert world.level is not None
    left, top, right, bottom = _range_of_places(world, body, bounds_of(world.level))
    player, speed = world.get(body, Player), world.get(body, Player).speed or 1
    rise = max(player.jump, speed + player.gravity) if world.first(Abyss) else speed
    bounds: list[tuple[float, float]] = [(-1, 1)] * (_VIEW + _SIDE * _SIDE)
    bounds[_X] = left / world.width, right / world.width
    bounds[_Y] = top / world.height, bottom / world.height
    bounds[_SPEED_Y] = -rise / speed, _fastest_fall(world, body) / speed
    bounds[_AT_LADDER] = 0, 1
    for item, kind in ((_COIN_X, Coin), (_GOAL_X, Goal)):
        if len(world.query(kind, Velocity)):
            bounds[item] = bounds[item + 1] = -math.inf, math.inf
        elif targets := [world.center(each) for each in world.query(kind)]:
            xs, ys = zip(*targets, strict=True)
            # The offset is zero once none is left.
            across = min(min(xs) - right, 0), max(max(xs) - left, 0)
            down = min(min(ys) - bottom, 0), max(max(ys) - top, 0)
            bounds[item] = across[0] / world.width, across[1] / world.width
            bounds[item + 1] = down[0] / world.height, down[1] / world.height
    return bounds


WALKING = ecs.Task(
    player=Player,
    actions=9,
    act=_act,
    size=_VIEW + _SIDE * _SIDE,
    observe=_observe,
    observation_bounds=_observation_bounds,
    pixels=ecs.Pixels(view=(256, 256), colours={Hazard: "#f0605d", Abyss: None}),
    ticks=4,
    won_reward=10,
    lost_reward=-10,
)
JUMPING = dataclasses.replace(WALKING, actions=18)
