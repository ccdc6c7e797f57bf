"""Tanks in a flat cut of a BZFlag world. See docs/tanks.md."""

import random

import ecs
from ecs import World
from ecs.games.tanks._rules import (
    Agent,
    Controls,
    Heading,
    Shot,
    Tank,
    components_of,
    drive,
    fire_weapon,
    play_at_random,
    respawn,
    setup,
    shot_hits,
    teleport,
)
from ecs.games.tanks._task import TASK
from ecs.play import ControlScheme, Keys

__all__ = ["GAME", "Agent", "Controls", "Heading", "Shot", "Tank"]

_TICKS_BETWEEN_TURNS = 60


def _obey_keys(world: World, tank: int, keys: Keys) -> None:
    wanted = Controls(-100 * keys.y, 100 * keys.x, "space" in keys)
    # Writing only what changes keeps a recording small.
    if world.get(tank, Controls) != wanted:
        world.set(tank, wanted)
    if world.tick % _TICKS_BETWEEN_TURNS == 0:
        _drive_the_others(world)


def _drive_the_others(world: World) -> None:
    """The game's autopilot would take the player's tank too, so the rest get inputs from here."""
    others = world.query(Tank, Controls)[1:]
    if len(others):
        # Seeded by the tick, so that they do the same again after a rewind.
        turns = random.Random(world.tick).choices((-100, 0, 0, 100, 100), k=len(others))
        world.set_many(others, Controls(100, turns, True))  # type: ignore[arg-type]


GAME = ecs.Game(
    components=components_of,
    setup=setup,
    settings={"tanks": 8},
    systems=[shot_hits, teleport, respawn, drive, fire_weapon],
    autopilot=[play_at_random],
    task=TASK,
    theme="ecs.games.tanks._theme:TanksTheme",
    controls=[
        ControlScheme([Tank, Controls], _obey_keys, "Arrows: drive    Space: fire", follow=True)
    ],
)
"""The game that is named `tanks`."""
