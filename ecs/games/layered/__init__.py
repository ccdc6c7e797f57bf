"""The two-player puzzle that is played on layered maps. See docs/layered-maps.md."""

import ecs
from ecs import World
from ecs.games.layered._rules import (
    Input,
    Key,
    Kind,
    Link,
    Piece,
    Player,
    Role,
    ahead,
    can_enter,
    components_of,
    obey_input,
    press_at_random,
    set_up,
)
from ecs.games.layered._task import TASK
from ecs.play import ControlScheme, Keys

__all__ = ["GAME", "Input", "Key", "Kind", "Link", "Piece", "Player", "Role", "ahead", "can_enter"]

_HELP = "Detective: WASD, Space to use    Ghost: arrows, Enter to use"
_DETECTIVE_KEYS = {
    "w": Key.NORTH,
    "a": Key.WEST,
    "s": Key.SOUTH,
    "d": Key.EAST,
    "space": Key.INTERACT,
}
_GHOST_KEYS = {
    "up": Key.NORTH,
    "left": Key.WEST,
    "down": Key.SOUTH,
    "right": Key.EAST,
    "return": Key.INTERACT,
}


def _obey_keys(world: World, first: int, keys: Keys) -> None:
    # A player who is alone is both the first and the last, and so answers to both sets of keys.
    last = int(world.query(Player)[-1])
    for player, own_keys in ((first, _DETECTIVE_KEYS), (last, _GHOST_KEYS)):
        if keys.pressed in own_keys:
            world.set(player, Input(own_keys[keys.pressed]))


GAME = ecs.Game(
    components=components_of,
    setup=set_up,
    systems=[obey_input],
    autopilot=[press_at_random],
    task=TASK,
    theme="ecs.games.layered._theme:LayeredTheme",
    controls=[ControlScheme([Player, Input], _obey_keys, _HELP)],
)
"""The game that is named `layered`."""
