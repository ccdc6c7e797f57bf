"""An agent walks and strikes. Each of its steps also turns a slide."""

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Point, SystemWorld
from ecs.games.scroller._autopilot import target_of
from ecs.games.scroller._components import Camera, Controls, Fighter, Phase, Progress
from ecs.games.scroller._fighting import ENEMY_SWING_TICKS, PLAYER_REACH, PLAYER_SWING_TICKS
from ecs.games.scroller._walking import gap_between, within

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


TASK = ecs.Task(
    player=Progress, actions=18, act=_act, size=_OBSERVED, observe=_observe, ticks=5, won_reward=100
)
