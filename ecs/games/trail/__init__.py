"""Trail: a platformer whose level is generated from the seed. See docs/environments.md.

Every level can be finished: no gap or step is more than a jump clears, and enemies keep off the
first and the last tile of their ledge.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Collider, Contact, Outcome, Position, SystemWorld, Velocity
from ecs.play import ControlScheme, Keys
from loaders import Entity

__all__ = ["GAME", "Difficulty", "Enemy", "Runner", "Stomps"]

TILE, COLUMNS, ROWS = 16, 40, 12
# The level's own ground is this many tiles high. A world stores only the cells that differ.
FLAT, LOWEST, HIGHEST = 3, 1, 6
LEDGE_AT_EACH_END = 4
GROUND, RUNNER, ENEMIES, GOAL = 1, 2, 4, 8  # Collision layers.
RUN, JUMP, PATROL, BODY = 200, 500, 50, 12
VIEW_COLUMNS, VIEW_ROWS = 13, 9

_Percent = Annotated[int, range(101)]


class Difficulty(ecs.Resource):
    """The game's settings: the chance of a gap before a ledge, and of an enemy on a long one."""

    gaps: _Percent = 50
    enemies: _Percent = 70


class Stomps(ecs.Resource):
    """The number of enemies that have been jumped on."""

    stomps: int


class Runner(ecs.Component):
    """Marks the player."""


class Enemy(ecs.Component):
    """It walks to and fro between two values of x."""

    left: int
    right: int


class _Ground(ecs.Component):
    pass


class _Goal(ecs.Component):
    pass


def _components(entity: Entity) -> list[ecs.Component]:
    kinds = {"player": Runner(), "tiles": _Ground(), "goal": _Goal()}
    return [kinds[entity.kind]] if entity.kind in kinds else []


def _build(world: SystemWorld, first: int, end: int, height: int) -> None:
    ground = world.first(_Ground)
    for column in range(first, end):
        for level in range(min(height, FLAT), max(height, FLAT)):
            world.set_tile(ground, column, ROWS - 1 - level, int(height > FLAT))


def _add_enemy(world: SystemWorld, first: int, end: int, height: int) -> None:
    left, right = (first + 1) * TILE + 4, (end - 1) * TILE - BODY - 4
    world.spawn(
        Enemy(left, right),
        Position(world.randint(left, right), (ROWS - height) * TILE - BODY),
        Velocity(PATROL, 0),
        Collider(BODY, BODY, layer=ENEMIES, mask=RUNNER),
    )


def _generate(world: SystemWorld) -> None:
    difficulty = world.resource(Difficulty)
    column, height, last = LEDGE_AT_EACH_END, FLAT, COLUMNS - LEDGE_AT_EACH_END
    while column < last:
        gap = world.randint(1, 3) if world.randint(1, 100) <= difficulty.gaps else 0
        height = min(max(height + world.randint(-2, 1 if gap else 2), LOWEST), HIGHEST)
        end = column + gap + world.randint(3, 7)
        end = COLUMNS if end >= last else end
        _build(world, column, column + gap, 0)
        _build(world, column + gap, end, height)
        if end - column - gap >= 5 and world.randint(1, 100) <= difficulty.enemies:
            _add_enemy(world, column + gap, min(end, COLUMNS - 1), height)
        column = end
    world.set(world.first(_Goal), Position((COLUMNS - 1) * TILE, (ROWS - height - 2) * TILE))


@ecs.every(4)
def _patrol(world: SystemWorld) -> None:
    for enemy in world.query(Enemy):
        x, (left, right) = world.get(enemy, Position).x, world.get(enemy, Enemy)
        forward = x <= left or (x < right and world.get(enemy, Velocity).x >= 0)
        world.set(enemy, Velocity(PATROL if forward else -PATROL, 0))


@ecs.on_hit(Enemy)
def _meet(world: SystemWorld, enemy: int, hit: Contact) -> None:
    if hit.normal_y <= 0:
        world.finish(Outcome.LOST)
    elif not world.dying(enemy):
        world.despawn(enemy)
        world.resource(Stomps).stomps += 1
        world.set(hit.other, Velocity(world.get(hit.other, Velocity).x, -JUMP // 2))


@ecs.on_enter(Runner)
def _arrive(world: SystemWorld, runner: int, contact: Contact) -> None:
    world.finish(Outcome.WON if world.has(contact.other, _Goal) else Outcome.LOST)


def _act(world: SystemWorld, runner: int, action: int) -> None:
    jumps = action >= 3 and world.grounded(runner)
    fall = -JUMP if jumps else world.get(runner, Velocity).y
    world.set(runner, Velocity(RUN * (action % 3 - 1), fall))


def _observe(world: SystemWorld, runner: int, out: NDArray[np.uint8]) -> None:
    cells = world.grid_around(runner, VIEW_COLUMNS, VIEW_ROWS, TILE, TILE)
    for row in range(VIEW_ROWS):
        for column in range(VIEW_COLUMNS):
            out[row, column, 0] = cells[row, column] & GROUND != 0
            out[row, column, 1] = cells[row, column] & ENEMIES != 0
            out[row, column, 2] = cells[row, column] & GOAL != 0


def _progress(world: SystemWorld, runner: int) -> float:
    return world.get(runner, Position).x / (10 * TILE)


def _obey_keys(world: ecs.World, runner: int, keys: Keys) -> None:
    _act(world, runner, keys.x + 1 + 3 * ("space" in keys))


GAME = ecs.Game(
    components=_components,
    parameters=Difficulty,
    start=_generate,
    systems=[_meet, _arrive, _patrol],
    task=ecs.Task(
        player=Runner,
        actions=6,
        act=_act,
        observation=ecs.Observation(_observe, (VIEW_ROWS, VIEW_COLUMNS, 3), np.uint8, 0, 1),
        pixels=ecs.Pixels(view=(12 * TILE, 12 * TILE), colours={"tiles": "#8c7853", "pit": None}),
        ticks=4,
        score=_progress,
        won_reward=5,
        lost_reward=-1,
        counters=Stomps,
    ),
    theme="ecs.games.trail._theme:TrailTheme",
    controls=[ControlScheme([Runner], _obey_keys, "Arrows: run    Space: jump", follow=True)],
)
"""The game that is named `trail`."""
