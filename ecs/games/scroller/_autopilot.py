"""Stands in for the player. It writes `Controls` and nothing else."""

import ecs
from ecs import SystemWorld
from ecs.games.scroller._components import Boss, Controls, Enemy, Phase, Progress
from ecs.games.scroller._fighting import PLAYER_REACH
from ecs.games.scroller._walking import gap_between, heading, within

_TICKS_PER_SLIDE = 50


def target_of(world: SystemWorld, player: int) -> int:
    """Return the nearest enemy that is awake, leaving the boss for last."""
    chosen, nearest = world.first(Boss), 4 * ecs.MAX_COORDINATE
    for enemy in world.query(Enemy):
        if world.get(enemy, Enemy).awake and not world.has(enemy, Boss):
            gap = gap_between(world, player, enemy)
            if abs(gap.x) + abs(gap.y) < nearest:
                chosen, nearest = enemy, abs(gap.x) + abs(gap.y)
    return chosen


@ecs.on_act(Progress)
def pilot(world: SystemWorld, player: int) -> None:
    target = target_of(world, player)
    if world.get(player, Progress).phase != Phase.PLAYING:
        world.set(player, Controls(advance=world.tick % _TICKS_PER_SLIDE == 0))
    elif world.alive(target):
        gap = gap_between(world, player, target)
        way = heading(world, player, gap)
        if within(gap, PLAYER_REACH):
            world.set(player, Controls(attack=True))
        else:
            world.set(player, Controls(way.x, way.y))
