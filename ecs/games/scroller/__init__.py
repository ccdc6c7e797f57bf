"""A side-scrolling beat-'em-up: the rules of an XML level. See docs/side-scroller.md."""

import ecs
from ecs import World
from ecs.games.scroller._rules import (
    Boss,
    Camera,
    CameraStop,
    Checkpoint,
    Controls,
    Dialogue,
    Enemy,
    Fighter,
    Phase,
    Progress,
    Section,
    Slide,
    aim_camera,
    bring_in_wave,
    components_of,
    enter_section,
    move_enemy,
    pilot,
    play,
    reach_trigger,
    set_up,
    sidestep,
)
from ecs.games.scroller._task import TASK
from ecs.play import ControlScheme, Keys

__all__ = [
    "GAME",
    "Boss",
    "Camera",
    "CameraStop",
    "Checkpoint",
    "Controls",
    "Dialogue",
    "Enemy",
    "Fighter",
    "Phase",
    "Progress",
    "Section",
    "Slide",
]


def _obey_keys(world: World, player: int, keys: Keys) -> None:
    watching = world.get(player, Progress).phase == Phase.CINEMATIC
    advance = watching and keys.pressed in ("space", "return")
    wanted = Controls(keys.x, keys.y, "space" in keys, advance)
    # Writing only what changes keeps a recording small.
    if world.get(player, Controls) != wanted:
        world.set(player, wanted)


GAME = ecs.Game(
    components=components_of,
    setup=set_up,
    systems=[
        sidestep,
        play,
        enter_section,
        reach_trigger,
        aim_camera,
        bring_in_wave,
        move_enemy,
    ],
    autopilot=[pilot],
    task=TASK,
    theme="ecs.games.scroller._theme:ScrollerTheme",
    controls=[
        ControlScheme([Progress], _obey_keys, "Arrows: walk    Space: strike, or next slide")
    ],
)
"""The game that is named `scroller`."""
