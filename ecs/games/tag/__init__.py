"""Tag: three chasers and a quicker runner, among obstacles. See docs/environments.md."""

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Collider, Contact, Outcome, Position, SystemWorld, Velocity
from loaders import Entity

__all__ = ["GAME", "Obstacle", "Player"]

PLAYERS, OBSTACLES = 4, 3
BODIES = 2  # The players' collision layer.
CHASE, FLEE, BODY = 400, 500, 14
# The runner has won if it is still free after so many ticks.
TICKS = 200
# No player starts this near to another.
CLEARANCE = 30


class Player(ecs.Component):
    """One of the four agents."""

    runs: bool


class Obstacle(ecs.Component):
    """Marks a block that the game has put in the way."""


def _components(entity: Entity) -> list[ecs.Component]:
    return [Player(entity.kind == "runner")] if entity.kind in ("chaser", "runner") else []


def _free_place(world: SystemWorld, size: int, clearance: int) -> Position:
    while True:
        x, y = world.randint(0, world.width - size), world.randint(0, world.height - size)
        side = size + 2 * clearance
        players = world.in_box(x - clearance, y - clearance, side, side, mask=BODIES)
        if not len(players) and not len(world.in_box(x, y, size, size)):
            return Position(x, y)


def _scatter(world: SystemWorld) -> None:
    for _ in range(OBSTACLES):
        size = world.randint(24, 48)
        world.spawn(Obstacle(), _free_place(world, size, 0), Collider(size, size))
    for player in world.query(Player):
        world.set(player, _free_place(world, BODY, CLEARANCE))


# The world's own outcome is the chasers'.
@ecs.on_hit(Player)
def _tag(world: SystemWorld, player: int, hit: Contact) -> None:
    if world.get(player, Player).runs and world.has(hit.other, Player):
        world.finish(Outcome.WON)


@ecs.every(TICKS)
def _call_time(world: SystemWorld) -> None:
    world.finish(Outcome.LOST)


def _act(world: SystemWorld, player: int, action: int) -> None:
    speed = FLEE if world.get(player, Player).runs else CHASE
    x, y = (action == 2) - (action == 1), (action == 4) - (action == 3)
    world.set(player, Velocity(speed * x, speed * y))


def _observe(world: SystemWorld, player: int, out: NDArray[np.float32]) -> None:
    own, scale, item = world.center(player), 1 / world.width, 4
    out[0], out[1] = world.get(player, Player).runs, world.tick / TICKS
    out[2], out[3] = own.x * scale, own.y * scale
    for others in (world.query(Player), world.query(Obstacle)):
        for other in others:
            if other != player:
                x, y = world.center(other)
                out[item], out[item + 1] = (x - own.x) * scale, (y - own.y) * scale
                item += 2


def _score(world: SystemWorld, player: int) -> float:
    return world.tick / TICKS * (1 if world.get(player, Player).runs else -1)


def _outcome(world: SystemWorld, player: int) -> int:
    if world.outcome == Outcome.RUNNING:
        return Outcome.RUNNING
    caught = world.outcome == Outcome.WON
    return Outcome.LOST if caught == world.get(player, Player).runs else Outcome.WON


GAME = ecs.Game(
    components=_components,
    start=_scatter,
    systems=[_tag, _call_time],
    task=ecs.Task(
        player=Player,
        agents=PLAYERS,
        actions=5,
        act=_act,
        observation=ecs.Observation(_observe, (2 + 2 * (PLAYERS + OBSTACLES),), low=-1, high=1),
        pixels=ecs.Pixels(colours={"chaser": "#f0605d", "runner": "#6ccf72", Obstacle: "#6f809c"}),
        score=_score,
        outcome=_outcome,
        won_reward=1,
        lost_reward=-1,
    ),
    theme="ecs.games.tag._theme:TagTheme",
)
"""The game that is named `tag`."""
