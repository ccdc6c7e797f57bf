"""Tanks in a flat cut of a BZFlag world. See docs/tanks.md."""

import ecs
from ecs.games.tanks._components import Agent, Controls, Heading, Shot, Tank
from ecs.games.tanks._driving import drive, play_at_random
from ecs.games.tanks._setup import components_of, setup
from ecs.games.tanks._shooting import fire_weapon, shot_hits
from ecs.games.tanks._spawning import respawn
from ecs.games.tanks._task import TASK
from ecs.games.tanks._teleporters import teleport

__all__ = ["GAME", "Agent", "Controls", "Heading", "Shot", "Tank"]

GAME = ecs.Game(
    components=components_of,
    setup=setup,
    settings={"tanks": 8},
    systems=[shot_hits, teleport, respawn, drive, fire_weapon],
    autopilot=[play_at_random],
    task=TASK,
)
