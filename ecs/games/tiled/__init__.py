"""Platformer and top-down movement for Tiled maps. See docs/platformer.md."""

from functools import partial

import ecs
from ecs import World
from ecs.games.tiled._autopilots import find_the_way, run_right, seek
from ecs.games.tiled._components import (
    Checkpoint,
    Coin,
    Controls,
    Crate,
    Enemy,
    Goal,
    Hazard,
    Platform,
    Player,
    Respawn,
)
from ecs.games.tiled._endings import TiledGame
from ecs.games.tiled._rules import RULES, run_and_jump, walk
from ecs.games.tiled._setup import components_of, setup
from ecs.games.tiled._task import JUMPING, WALKING
from ecs.play import ControlScheme, Keys

__all__ = [
    "PLATFORMER",
    "TOPDOWN",
    "Checkpoint",
    "Coin",
    "Controls",
    "Crate",
    "Enemy",
    "Goal",
    "Hazard",
    "Platform",
    "Player",
    "Respawn",
]


def _obey_keys(world: World, player: int, keys: Keys) -> None:
    wanted = Controls(keys.x, keys.y, "space" in keys)
    # Writing only what changes keeps a recording small.
    if world.get(player, Controls) != wanted:
        world.set(player, wanted)


_CONTROLS = (
    ControlScheme([Player, Controls, ecs.Acceleration], _obey_keys, "Arrows: move    Space: jump"),
    ControlScheme([Player, Controls], _obey_keys, "Arrows: move"),
)
_THEME = "ecs.games.tiled._theme:TiledTheme"


PLATFORMER: ecs.Game = TiledGame(
    components=components_of,
    setup=partial(setup, side_view=True),
    systems=[*RULES, run_and_jump],
    autopilot=[run_right],
    task=JUMPING,
    theme=_THEME,
    controls=_CONTROLS,
)
"""The game that is named `platformer`."""
TOPDOWN: ecs.Game = TiledGame(
    components=components_of,
    setup=partial(setup, side_view=False),
    systems=[*RULES, walk],
    autopilot=[find_the_way],
    former_autopilot=[seek],
    task=WALKING,
    theme=_THEME,
    controls=_CONTROLS,
)
"""The game that is named `topdown`."""
