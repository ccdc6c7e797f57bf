"""The two-player puzzle that is played on layered maps. See docs/layered-maps.md."""

import ecs
from ecs.games.layered._components import Input, Key, Kind, Link, Piece, Player, Role
from ecs.games.layered._setup import components_of, set_up
from ecs.games.layered._stacks import ahead, can_enter
from ecs.games.layered._systems import obey_input, press_at_random
from ecs.games.layered._task import TASK

__all__ = ["GAME", "Input", "Key", "Kind", "Link", "Piece", "Player", "Role", "ahead", "can_enter"]

GAME = ecs.Game(
    components=components_of,
    setup=set_up,
    systems=[obey_input],
    autopilot=[press_at_random],
    task=TASK,
)
