"""What a learning agent does and sees in a game."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ecs._component import Component
from ecs._system_world import SystemWorld


@dataclass(frozen=True, kw_only=True)
class Task:
    """The agent is the first entity that has the `player` component, which must not be respawned.

    `act(world, player, action)` takes an action from 0 to `actions` - 1; then `ticks` ticks run.
    `observe(world, player, out)` writes every item of a row of `size` float32s.
    Both are compiled as systems are. For each class in `observe_all` the row goes on with its
    fields, for every entity that has it after `setup`; they are zero once it is gone, until a
    new entity of that class takes its slot.
    The reward is the change in score, and one of the last two when the game ends.
    """

    player: type[Component]
    actions: int
    act: Callable[[SystemWorld, int, int], None]
    size: int
    observe: Callable[[SystemWorld, int, NDArray[np.float32]], None]
    observe_all: Sequence[type[Component]] = ()
    ticks: int = 1
    won_reward: int = 0
    lost_reward: int = 0
