"""Forage: gather food among random walls, and keep away from chasers. See docs/environments.md."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Collider, Contact, Outcome, Position, SystemWorld, Velocity
from ecs.play import ControlScheme, Keys

__all__ = ["GAME", "Chaser", "Food", "Forager", "Population"]

WALLS, FORAGER, FOOD, CHASERS = 1, 2, 4, 8  # Collision layers.
SPEED, CHASE, BODY = 500, 150, 12
RAYS, REACH = 16, 120
# Nothing is put this near to the forager.
WALL_CLEARANCE, CHASER_CLEARANCE = 8, 90
TRIES = 50


class Population(ecs.Resource):
    """The game's settings: how many of each thing there are."""

    walls: Annotated[int, range(11)] = 6
    food: Annotated[int, range(17)] = 10
    chasers: Annotated[int, range(7)] = 2


class Forager(ecs.Component):
    """Marks the player."""


class Food(ecs.Component):
    """It is worth a point, and then grows again elsewhere."""


class Chaser(ecs.Component):
    """It heads straight for the forager, whom it catches at a touch."""


def _free_place(world: SystemWorld, width: int, height: int, clearance: int) -> Position:
    own = world.bounds(world.first(Forager))
    x = y = 0
    for _ in range(TRIES):
        x, y = world.randint(0, world.width - width), world.randint(0, world.height - height)
        across = max(own.x - x - width, x - own.x - own.width)
        down = max(own.y - y - height, y - own.y - own.height)
        if max(across, down) >= clearance and not len(world.in_box(x, y, width, height)):
            break
    return Position(x, y)


def _populate(world: SystemWorld) -> None:
    population = world.resource(Population)
    for _ in range(population.walls):
        length = world.randint(30, 90)
        width, height = (length, 12) if world.randint(0, 1) else (12, length)
        world.spawn(_free_place(world, width, height, WALL_CLEARANCE), Collider(width, height))
    for _ in range(population.food):
        body = Collider(BODY, BODY, layer=FOOD, mask=FORAGER, sensor=True)
        world.spawn(Food(), _free_place(world, BODY, BODY, WALL_CLEARANCE), body)
    for _ in range(population.chasers):
        place = _free_place(world, BODY, BODY, CHASER_CLEARANCE)
        world.spawn(Chaser(), place, Velocity(0, 0), Collider(BODY, BODY, layer=CHASERS))


@ecs.on_act(Chaser)
def _chase(world: SystemWorld, chaser: int) -> None:
    own, prey = world.center(chaser), world.center(world.first(Forager))
    x, y = ecs.scale_to(prey.x - own.x, prey.y - own.y, CHASE)
    world.set(chaser, Velocity(x, y))


@ecs.on_enter(Food)
def _eat(world: SystemWorld, food: int, contact: Contact) -> None:
    world.add_score(1)
    world.set(food, _free_place(world, BODY, BODY, WALL_CLEARANCE))


@ecs.on_hit(Forager)
def _be_caught(world: SystemWorld, forager: int, hit: Contact) -> None:
    if world.has(hit.other, Chaser):
        world.finish(Outcome.LOST)


def _act(world: SystemWorld, forager: int, action: NDArray[np.int64]) -> None:
    world.set(forager, Velocity(action[0], action[1]))


def _observe(world: SystemWorld, forager: int, out: NDArray[np.float32]) -> None:
    distances, entities = world.lidar(forager, RAYS, REACH, sensors=True)
    for ray in range(RAYS):
        kind = world.has(entities[ray], Food) + 2 * world.has(entities[ray], Chaser)
        out[kind, ray] = 1 - distances[ray] / REACH


def _obey_keys(world: ecs.World, forager: int, keys: Keys) -> None:
    world.set(forager, Velocity(SPEED * keys.x, SPEED * keys.y))


GAME = ecs.Game(
    components=lambda entity: [Forager()] if entity.kind == "player" else [],
    parameters=Population,
    start=_populate,
    systems=[_eat, _be_caught, _chase],
    task=ecs.Task(
        player=Forager,
        actions=ecs.Continuous(2, scale=SPEED),
        act=_act,
        observation=ecs.Observation(_observe, (3, RAYS), low=0, high=1),
        pixels=ecs.Pixels(view=(192, 192), colours={Food: "#f7d154", Chaser: "#f0605d"}),
        lost_reward=-2,
    ),
    theme="ecs.games.forage._theme:ForageTheme",
    controls=[ControlScheme([Forager], _obey_keys, "Arrows: move")],
)
"""The game that is named `forage`."""
