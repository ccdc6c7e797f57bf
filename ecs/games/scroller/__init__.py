"""A side-scrolling beat-'em-up: the rules of an XML level. See docs/side-scroller.md."""

import ecs
from ecs.games.scroller import _autopilot, _camera, _fighting, _player, _route, _setup, _walking
from ecs.games.scroller._components import (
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
)
from ecs.games.scroller._task import TASK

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

GAME = ecs.Game(
    components=_setup.components_of,
    setup=_setup.set_up,
    systems=[
        _walking.sidestep,
        _player.play,
        _route.enter_section,
        _route.reach_trigger,
        _camera.aim_camera,
        _fighting.bring_in_wave,
        _fighting.move_enemy,
    ],
    autopilot=[_autopilot.pilot],
    task=TASK,
)
