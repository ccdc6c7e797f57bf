"""Walking about a layered map. See docs/games.md."""

from typing import Annotated

import ecs
from ecs import Collider, Component, Position, Response, SystemWorld, Velocity
from loaders import Entity, Level

__all__ = ["GAME", "Heading", "Player"]

# One pixel an act, so that the player passes through every cell's exact corner.
_SPEED = 100

_Step = Annotated[int, range(-1, 2)]


class Player(Component):
    """The one who walks. It is one cell in size."""


class Heading(Component):
    """The player's input: the next cell to walk to, as a step. `x` wins if both are set."""

    x: _Step = 0
    y: _Step = 0


def _in_one_cell(world: SystemWorld, player: int) -> bool:
    box = world.bounds(player)
    return box.x % box.width == 0 and box.y % box.height == 0


@ecs.on_act(Player, Heading)
def _walk(world: SystemWorld, player: int) -> None:
    if _in_one_cell(world, player):
        heading = world.get(player, Heading)
        world.set(player, Velocity(heading.x * _SPEED, 0 if heading.x else heading.y * _SPEED))


@ecs.on_act(Player, Heading)
def _wander(world: SystemWorld, player: int) -> None:
    if _in_one_cell(world, player):
        velocity = world.get(player, Velocity)
        if (velocity.x == 0 and velocity.y == 0) or world.randint(0, 2) == 0:
            step = 2 * world.randint(0, 1) - 1
            world.set(player, Heading(step, 0) if world.randint(0, 1) else Heading(0, step))


def _components(entity: Entity) -> list[Component]:
    if entity.kind != "player":
        return []
    if entity.shape is None:
        raise ValueError("a player needs a shape, which is the size of a cell")
    body = Collider(entity.shape.width, entity.shape.height, Response.STOP)
    return [Player(), Heading(), Velocity(0, 0), body]


def _fence(world: ecs.World, level: Level) -> None:
    """Wall in the map, since one without empty cells has no barrier of its own."""
    for y in (-1, level.height):
        world.spawn(Position(0, y), Collider(level.width, 1))
    for x in (-1, level.width):
        world.spawn(Position(x, 0), Collider(1, level.height))


GAME = ecs.Game(components=_components, setup=_fence, systems=[_walk], autopilot=[_wander])
