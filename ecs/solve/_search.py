"""What every search is given, and what it must report."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Batch, Game, Observation, World
from loaders import Level


class Problem(NamedTuple):
    """One episode of a game that has a task."""

    level: Level
    game: Game
    seed: int
    settings: Mapping[str, int]

    def world(self) -> World:
        return ecs.load(
            self.level, seed=self.seed, game=self.game, autopilot=False, settings=self.settings
        )

    def batch(self, count: int, observation: Observation, keep_episodes: bool = False) -> Batch:
        """Return a batch whose worlds are all at the start of this episode."""
        batch = Batch(
            self.level,
            count,
            seed=self.seed,
            game=self.game,
            settings=self.settings,
            observation=observation,
            keep_episodes=keep_episodes,
            specialise=False,  # A compile could not be cut short when the time is up.
        )
        batch.copy([0], np.arange(count))
        return batch


class Search:
    """A search that works while `run` is iterated, so that the caller can keep the time."""

    def __init__(self, most_states: float) -> None:
        self.most_states = most_states
        self.states = 1
        self.actions: NDArray[Any] | None = None  # The task's, once a win is found.
        self.exhausted = False  # Every state that can be reached has been tried.
        self.taken: set[int] = set()  # The coins that some branch has collected.

    def run(self) -> Iterator[None]:
        """Yield after each step of the batch, until it has won, or has no more states to try."""
        raise NotImplementedError

    def reached(self) -> NDArray[np.int64]:
        """Return a row of x and y for places at which a player's upper-left corner has been."""
        raise NotImplementedError
