"""What a learning agent does and sees in a game."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs._core.spaces import Actions, Observations, Pixels
from ecs._core.system_world import SystemWorld
from ecs._core.world import World
from ecs._data.component import Component, Field, Resource
from ecs._data.limits import INT64_MAX

_WHOLE_LEVEL = Pixels()


@dataclass(frozen=True, kw_only=True)
class Task:
    """What agents do and see in a game. Its functions are compiled as systems are.

    The agent is the first entity that has the `player` component. With `agents`, there are so many,
    and a batch's arrays have an axis for them. Each of those has lost once it is despawned, unless
    it `respawns`: then it waits for an entity with that component that is no other agent's.

    `actions` is a number of choices, a sequence of such numbers, or a `Continuous`. Accordingly
    `act(world, agent, action)` is given an integer or a row of them. Then `ticks` ticks run.

    `observation` is an `Observation`, `Pixels`, or a dictionary of those. Instead of it, `observe`
    may fill a row of `size` float32s. For each class in `observe_all` that row goes on with its
    fields, for every entity that has it after `setup` or `start`; they are zero once it is gone,
    until a new entity of that class takes its slot. `observation_bounds` gives a pair `(low, high)`
    for each of the `size` items, or for each item of the whole row. It may be a function that
    returns them, given the world after `setup`. An item without a pair is unbounded, and a field of
    `observe_all` has its declared range. `pixels` is what `observation="pixels"` gives in a batch.

    The reward is the change in `score(world, agent)`, or else in the world's score, plus
    `won_reward` or `lost_reward` when the agent's episode ends. It ends with the game, or sooner if
    `outcome(world, agent)` is not `RUNNING`. `playing(world, agent)` tells whether it is in play,
    and `action_mask(world, agent, out)` clears the items of `out` for choices of no use.
    `counters` is a resource whose plain fields are reported in a batch's `info`.
    """

    player: type[Component]
    actions: Actions = field(hash=False)
    act: Callable[[SystemWorld, int, Any], None]
    size: int = 0
    observe: Callable[[SystemWorld, int, NDArray[np.float32]], None] | None = None
    observe_all: Sequence[type[Component]] = ()
    observation: Observations | None = field(default=None, hash=False)
    pixels: Pixels = _WHOLE_LEVEL
    ticks: int = 1
    agents: int | None = None
    respawns: bool = False
    score: Callable[[SystemWorld, int], float] | None = None
    outcome: Callable[[SystemWorld, int], int] | None = None
    playing: Callable[[SystemWorld, int], bool] | None = None
    action_mask: Callable[[SystemWorld, int, NDArray[np.int8]], None] | None = None
    counters: type[Resource] | None = None
    won_reward: float = 0
    lost_reward: float = 0
    observation_bounds: ArrayLike | Callable[[World], ArrayLike] | None = field(
        default=None, compare=False
    )
    # The bounds and the observation that they were declared for. `dataclasses.replace` copies it.
    _declared: Any = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.observation is not None and (self.observe or self.size or self.observe_all):
            raise TypeError("a Task takes observation, or else size, observe and observe_all")
        if self.size and self.observe is None:
            raise TypeError("a Task with a size needs an observe that fills so many items")
        # A task derived from another must not inherit bounds for items that it no longer observes.
        observation = self.observe, self.size, tuple(self.observe_all)
        bounds, described = self._declared or (None, observation)
        if self.observation_bounds is bounds and observation != described:
            object.__setattr__(self, "observation_bounds", None)
        object.__setattr__(self, "_declared", (self.observation_bounds, observation))


def bounds_of(task: Task, world: World, counts: Sequence[int]) -> NDArray[np.float32]:
    """Return a pair of bounds for each item of a row, given the world as set up.

    `counts` has the number of entities that are watched for each class of `observe_all`.
    """
    pairs = [(-np.inf, np.inf)] * task.size
    for component, count in zip(task.observe_all, counts, strict=True):
        pairs += [_range_of(each) for each in component._declared] * count
    bounds = np.array(pairs, np.float32).reshape(-1, 2)
    if (declared := task.observation_bounds) is not None:
        given = declared(world.clone()) if callable(declared) else declared
        checked = _checked_pairs(given, {task.size, len(bounds)})
        bounds[: len(checked)] = checked
    return bounds


def _range_of(declared: Field) -> tuple[float, float]:
    # Zero is included, since a field reads as zero once its entity is gone. The limits of 64 bits
    # say nothing about a plain `int`, and would mislead whoever scales by them.
    low = min(declared.low, 0) if declared.low > -INT64_MAX else -np.inf
    return low, max(declared.high, 0) if declared.high < INT64_MAX else np.inf


def _checked_pairs(given: ArrayLike, lengths: set[int]) -> NDArray[np.float32]:
    wanted = f"{' or '.join(map(str, sorted(lengths)))} pairs of (low, high)"
    try:
        pairs = np.array(given, np.float32)
    except (TypeError, ValueError):
        raise ValueError(f"observation_bounds must be {wanted}, not {given!r:.60}") from None
    pairs = pairs if pairs.size else pairs.reshape(0, 2)
    if pairs.shape not in [(length, 2) for length in lengths]:
        raise ValueError(f"observation_bounds must be {wanted}, not of the shape {pairs.shape}")
    for item in np.flatnonzero(~(pairs[:, 0] <= pairs[:, 1])):
        low, high = pairs[item]
        raise ValueError(f"observation_bounds has {low} to {high} for item {item}; put low first")
    return pairs
