"""Platformer and top-down movement for Tiled maps. See docs/platformer.md."""

from functools import partial

import ecs
from ecs.games.tiled._autopilots import run_right, seek
from ecs.games.tiled._components import Coin, Controls, Crate, Goal, Hazard, Platform, Player
from ecs.games.tiled._movement import run_and_jump, walk
from ecs.games.tiled._rules import RULES
from ecs.games.tiled._setup import components_of, setup
from ecs.games.tiled._task import JUMPING, WALKING

__all__ = [
    "PLATFORMER",
    "TOPDOWN",
    "Coin",
    "Controls",
    "Crate",
    "Goal",
    "Hazard",
    "Platform",
    "Player",
]

PLATFORMER = ecs.Game(
    components=components_of,
    setup=partial(setup, side_view=True),
    systems=[*RULES, run_and_jump],
    autopilot=[run_right],
    task=JUMPING,
)
TOPDOWN = ecs.Game(
    components=components_of,
    setup=partial(setup, side_view=False),
    systems=[*RULES, walk],
    autopilot=[seek],
    task=WALKING,
)
