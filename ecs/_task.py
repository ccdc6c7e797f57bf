"""What a learning agent does and sees in a game."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ecs._component import Component
from ecs._system_world import SystemWorld
from ecs._world import World

_Observer = Callable[[SystemWorld, int, NDArray[np.float32]], None]


@dataclass(frozen=True, kw_only=True)
class Task:
    """The agent is the first entity that has the `player` component, which must not be respawned.

    `act(world, player, action)` takes an action from 0 to `actions` - 1; then `ticks` ticks run.
    `observe(world, player, out)` fills in a row of `size` float32s, or of `size(world)`.
    `observe_events` fills in more of the row, and is skipped when nothing but motion has happened.
    These three are compiled as systems are. The reward is the change in score, plus a final one.
    """

    player: type[Component]
    actions: int
    act: Callable[[SystemWorld, int, int], None]
    size: int | Callable[[World], int]
    observe: _Observer
    observe_events: _Observer | None = None
    ticks: int = 1
    won_reward: int = 0
    lost_reward: int = 0
