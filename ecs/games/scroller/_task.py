"""An agent walks and strikes. Each of its steps also turns a slide."""

import math

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Point, SystemWorld
from ecs.games.scroller._rules import (
    ENEMY_SWING_TICKS,
    PLAYER_REACH,
    PLAYER_SWING_TICKS,
    Camera,
    Controls,
    Fighter,
    Phase,
    Post,
    Progress,
    gap_between,
    target_of,
    within,
)

_PLAYING, _HELD, _X, _Y, _HEALTH, _SWING = range(6)
_GAP_X, _GAP_Y, _IN_REACH, _FOE_HEALTH, _FOE_SWING, _OBSERVED = range(6, 12)


def _act(world: SystemWorld, player: int, action: int) -> None:
    world.set(player, Controls(action % 3 - 1, action // 3 % 3 - 1, action >= 9, True))


def _observe_foe(world: SystemWorld, player: int, out: NDArray[np.float32]) -> None:
    foe, camera = target_of(world, player), world.get(player, Camera)
    there = world.alive(foe)
    gap = gap_between(world, player, foe) if there else Point(0, 0)
    fighter = world.get(foe, Fighter) if there else Fighter(0, 0, 0, 0)
    out[_GAP_X], out[_GAP_Y] = gap.x / camera.width, gap.y / camera.height
    out[_IN_REACH] = there and within(gap, PLAYER_REACH)
    out[_FOE_HEALTH] = fighter.health / (fighter.full_health or 1)
    out[_FOE_SWING] = fighter.swing / ENEMY_SWING_TICKS


def _observe(world: SystemWorld, player: int, out: NDArray[np.float32]) -> None:
    (x, y), fighter = world.center(player), world.get(player, Fighter)
    out[_PLAYING] = world.get(player, Progress).phase == Phase.PLAYING
    out[_HELD] = world.alive(world.get(player, Camera).stop)
    out[_X], out[_Y] = x / world.width, y / world.height
    out[_HEALTH] = fighter.health / (fighter.full_health or 1)
    out[_SWING] = fighter.swing / PLAYER_SWING_TICKS
    _observe_foe(world, player, out)


def _observation_bounds(world: ecs.World) -> list[tuple[float, float]]:
    bounds: list[tuple[float, float]] = [(0, 1)] * _OBSERVED
    camera = world.get(world.first(Camera), Camera)
    across, down = world.width / camera.width, world.height / camera.height
    if not _is_walled_in(world):
        across = down = math.inf
        bounds[_X] = bounds[_Y] = -math.inf, math.inf
    bounds[_GAP_X], bounds[_GAP_Y] = (-across, across), (-down, down)
    return bounds


def _is_walled_in(world: ecs.World) -> bool:
    """Tell whether the level has the walls that its loader adds, and all fighters inside them."""
    posts = [world.get(fighter, Post) for fighter in world.query(Post)]
    inside = all(0 <= x < world.width and 0 <= y < world.height for x, y, _ in posts)
    return inside and world.level is not None and world.level.format == "scroller"


TASK = ecs.Task(
    player=Progress,
    actions=18,
    act=_act,
    size=_OBSERVED,
    observe=_observe,
    observation_bounds=_observation_bounds,
    pixels=ecs.Pixels(view=(320, 320)),
    ticks=5,
    won_reward=100,
)
