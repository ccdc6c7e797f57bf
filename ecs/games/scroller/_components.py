"""All the state of a side-scroller."""

from enum import IntEnum
from typing import Annotated

import ecs
from ecs import Component

_Amount = Annotated[int, range(2**31)]
_Direction = Annotated[int, range(-1, 2)]
_Size = Annotated[int, range(1, ecs.MAX_SIZE + 1)]


class Phase(IntEnum):
    """A world goes through these in order. Nobody moves until it is `PLAYING`."""

    LOADING = 0
    CINEMATIC = 1
    PLAYING = 2


class Progress(Component):
    """On the player. `slide` and `section` are indices, and `checkpoint` is a handle."""

    phase: Phase = Phase.LOADING
    slide: _Amount = 0
    section: _Amount = 0
    checkpoint: int = ecs.NO_ENTITY
    deaths: _Amount = 0


class Controls(Component):
    """The input, on the player. It holds until changed, but each slide uses `advance` up."""

    x: _Direction = 0
    y: _Direction = 0
    attack: bool = False
    advance: bool = False


class Camera(Component):
    """The view, on the player. `stop` is the handle of the camera stop that holds it."""

    x: int
    y: int
    width: _Size
    height: _Size
    stop: int = ecs.NO_ENTITY


class Fighter(Component):
    """The player, an enemy or the boss. `swing` counts the ticks spent on the present blow."""

    health: _Amount
    full_health: _Amount
    speed: Annotated[int, range(ecs.MAX_SPEED + 1)]
    damage: _Amount
    swing: _Amount = 0


class Enemy(Component):
    """A foe that is in the world, the boss included. A wave gets this when it appears."""

    awake: bool = False


class Boss(Component):
    """Beating it wins the level."""


class Section(Component):
    """A stretch of the level. `number` is its index, from 0 at the left."""

    number: _Amount
    width: _Size


class Checkpoint(Component):
    """Where the player starts again, and the index of its section."""

    section: _Amount


class CameraStop(Component):
    """Holds the view on its position until its wave is beaten."""


class Dialogue(Component):
    """Signalled once. `world.origin` has its name and text."""


class Slide(Component):
    """Signalled when it is shown. `world.origin` has its name and text."""


class Armed(Component):
    """A checkpoint, camera stop or dialogue that the player has yet to reach."""


class Post(Component):
    """Where a fighter starts, and the index of that section."""

    x: int
    y: int
    section: _Amount


class WaveMember(Component):
    """The handle of the stop that brings this enemy in, and the body that it then gets."""

    stop: int
    width: _Size
    height: _Size
    layer: Annotated[int, range(ecs.ALL_LAYERS + 1)]
    mask: Annotated[int, range(ecs.ALL_LAYERS + 1)]


class Detour(Component):
    """The heading that takes a walker round an obstacle, and the tick at which it lapses."""

    x: _Direction = 0
    y: _Direction = 0
    blocked_in_x: bool = False
    until: int = 0
