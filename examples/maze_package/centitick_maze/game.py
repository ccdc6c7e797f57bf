"""Eat every pellet. `GAME` holds the rules, an autopilot, a task, the theme and the controls."""

import ecs
from ecs import Collider, Position, Velocity
from ecs.play import ControlScheme

_SPEED = 100
_DIRECTIONS = (1, 0), (0, 1), (-1, 0), (0, -1)


class Runner(ecs.Component):
    """The player."""


class Pellet(ecs.Component):
    """Scores a point."""


def components_of(entity):
    return {"runner": [Runner()], "pellet": [Pellet()]}.get(entity.kind, [])


def fence_in(world, level):
    """Keep the runner inside a maze that has gaps in its outer hedge."""
    for x in (-1, level.width):
        world.spawn(Position(x, 0), Collider(1, level.height))
    for y in (-1, level.height):
        world.spawn(Position(0, y), Collider(level.width, 1))


@ecs.on_enter(Pellet)
def eat(world, pellet, contact):
    world.add_score(1)
    world.remove(pellet, Pellet)
    world.despawn(pellet)
    if world.first(Pellet) == ecs.NO_ENTITY:
        world.finish(ecs.Outcome.WON)


def act(world, runner, action):
    x, y = _DIRECTIONS[action]
    world.set(runner, Velocity(_SPEED * x, _SPEED * y))


@ecs.every(16)
def wander(world):
    act(world, world.first(Runner), world.randint(0, len(_DIRECTIONS) - 1))


def observe(world, runner, out):
    x, y = world.center(runner)
    out[0], out[1] = x / world.width, y / world.height


def obey_keys(world, runner, keys):
    world.set(runner, Velocity(_SPEED * keys.x, _SPEED * keys.y))


GAME = ecs.Game(
    components=components_of,
    setup=fence_in,
    systems=[eat],
    autopilot=[wander],
    task=ecs.Task(
        player=Runner,
        actions=len(_DIRECTIONS),
        act=act,
        size=2,
        observe=observe,
        observation_bounds=[(0, 1), (0, 1)],
        ticks=16,
    ),
    # Given by its path, so that a run without pictures imports no graphics library.
    theme="centitick_maze.theme:MazeTheme",
    controls=[ControlScheme([Runner], obey_keys, help="Arrows: run")],
)
