"""Many worlds of one level, advanced in one compiled call."""

import operator
import time
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs._arena import Arena
from ecs._errors import BufferFullError
from ecs._fleet import RESET, RESTART, RUN, Fleet
from ecs._game import Game, level_and_game
from ecs._interrupts import interrupt_held
from ecs._jit.calls import address_of
from ecs._jit.memory import address_in
from ecs._limits import INT64_MAX, MAX_DURATION, MAX_ENTITIES, within
from ecs._runner import next_slice
from ecs._task import Task
from ecs._template import compiled, take_on, template_of, usual_spare
from ecs._threads import Team
from ecs._world import World
from ecs.systems.batching import carry_out_orders, order_steps
from ecs.systems.random import short_seed
from ecs.systems.tick import run_until
from loaders import Level

_MAX_WORLDS = 1 << 24
_COLUMNS = ("orders", "actions", "seeds", "scores", "rewards", "outcomes", "truncated")


class Step(NamedTuple):
    """What a step gave, with a row or an item for each world."""

    observations: NDArray[np.float32]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class Batch:
    """`count` worlds that start as `ecs.load` would with the seeds `seed`, `seed + 1`..."""

    def __init__(
        self,
        source: str | PathLike[str] | Level,
        count: int,
        *,
        seed: int = 0,
        threads: int = 1,
        game: Game | str | None = None,
        autopilot: bool = False,
        settings: Mapping[str, int] | None = None,
        ticks_per_step: int | None = None,
        max_steps: int | None = None,
        spare: int | None = None,
        **options: Any,
    ) -> None:
        level, rules = level_and_game(source, game, options)
        self._fleet = Fleet(within("count", count, 1, _MAX_WORLDS))
        self._team = Team(within("threads", threads, 1, _MAX_WORLDS), self._fleet.room)
        self._template, self._task = template_of(level, rules, autopilot, settings), rules.task
        self._fleet.max_steps = within("max_steps", _or(max_steps, INT64_MAX), 1, INT64_MAX)
        usual_ticks = rules.task.ticks if rules.task else 1
        self._ticks = within("ticks_per_step", _or(ticks_per_step, usual_ticks), 1, MAX_DURATION)
        self._spare = within("spare", _or(spare, usual_spare(self._template)), 1, MAX_ENTITIES)
        self._fleet.run, self._fleet.start = (
            address_of(run_until),
            compiled(self._template, rules.start),
        )
        self._observations = np.zeros(
            (count, take_on(self._template, self._fleet, rules.task)), np.float32
        )
        self._fleet.observations = self._observations.ctypes.data
        self._arena = Arena(self._template, self._fleet, self._spare)
        self._columns = {name: self._fleet.array(name) for name in _COLUMNS}
        self._failed = False
        # So that the first step does not stop to compile. The reset replaces these orders.
        order_steps(self._fleet, 1, False)
        self.reset([operator.index(seed) + world for world in range(count)])

    def __len__(self) -> int:
        return len(self._observations)

    def __repr__(self) -> str:
        return f"<Batch of {len(self)} worlds>"

    def __reduce__(self) -> Any:
        raise TypeError("a Batch cannot be pickled or copied, but each batch.world(index) can")

    @property
    def task(self) -> Task | None:
        """The game's task, which defines the actions and observations."""
        return self._task

    @property
    def ticks_per_step(self) -> int:
        """The number of ticks that follow each action."""
        return self._ticks

    @property
    def observations(self) -> NDArray[np.float32]:
        """A copy of the latest observations, a row for each world."""
        return self._observations.copy()

    @property
    def seeds(self) -> NDArray[np.int64]:
        """The seed with which `ecs.load` gives each world's present episode."""
        return self._columns["seeds"].copy()

    @property
    def scores(self) -> NDArray[np.int64]:
        """Each world's score."""
        return self._columns["scores"].copy()

    @property
    def outcomes(self) -> NDArray[np.uint8]:
        """Each world's `Outcome`, as a number."""
        return self._columns["outcomes"].copy()

    def world(self, index: int) -> World:
        """Return an independent copy of one world."""
        self._check_usable()
        world = self._template.clone()
        world._state.saved[:] = self._arena.state(range(len(self))[index]).saved
        return world

    def reset(
        self, seeds: ArrayLike | Sequence[int | None] | None = None, mask: ArrayLike | None = None
    ) -> NDArray[np.float32]:
        """Start new episodes, in all worlds or where `mask` is true; return all observations.

        `seeds` has one for every world. A world with None takes a seed made from its last one.
        """
        chosen = np.ones(len(self), bool) if mask is None else self._row("mask", mask, "b")
        given = {} if seeds is None else self._given_seeds(seeds, chosen)
        if self._failed and chosen.all():
            self._arena.wipe()
            self._failed = False
        self._check_usable()
        self._columns["orders"][:] = chosen * RESTART
        if given:
            self._columns["seeds"][list(given)] = list(given.values())
            self._columns["orders"][list(given)] = RESET
        self._carry_out()
        return self.observations

    def step(self, actions: ArrayLike, *, restart: bool = False) -> Step:
        """Give each world its action, and advance it by a step unless its game is over.

        With `restart`, a world whose episode ended in the step before is reset instead.
        """
        if self._task is None:
            raise TypeError("the game has no task, so it takes no actions; give it an ecs.Task")
        self._check_usable()
        columns = self._columns
        columns["actions"][:] = self._row("actions", actions, "iu")
        if not order_steps(self._fleet, self._task.actions, bool(restart)):
            raise ValueError(f"an action must be from 0 to {self._task.actions - 1}")
        observations = np.empty(self._observations.shape, np.float32)
        self._carry_out(self._ticks, address_in(observations))
        rewards, terminated = (
            columns["rewards"].astype(np.float32),
            columns["outcomes"].astype(bool),
        )
        return Step(observations, rewards, terminated, columns["truncated"].astype(bool))

    def run(self, ticks: int) -> None:
        """Advance every world by `ticks` without an action, or until its game ends.

        On Ctrl-C, all worlds are left at the end of the same number of whole ticks.
        """
        self._check_usable()
        left, length = within("ticks", ticks, 0, INT64_MAX // 2), 1
        while left and not self._columns["outcomes"].all():
            started = time.perf_counter()
            with interrupt_held():
                self._columns["orders"][:] = RUN
                self._carry_out(min(length, left))
            left -= min(length, left)
            length = next_slice(length, time.perf_counter() - started)

    def _check_usable(self) -> None:
        if self._failed:
            raise RuntimeError("an error has left the batch's worlds unfinished; reset all of them")

    def _given_seeds(self, seeds: object, chosen: NDArray[np.bool_]) -> dict[int, int]:
        row = self._row("seeds", np.array(seeds, object), "O")
        worlds = np.flatnonzero(chosen).tolist()
        return {world: short_seed(row[world]) for world in worlds if row[world] is not None}

    def _row(self, name: str, values: ArrayLike, kinds: str) -> NDArray[Any]:
        row = np.asarray(values)
        if row.shape != self._observations.shape[:1] or row.dtype.kind not in kinds:
            wanted = f"{len(self)} {'booleans' if kinds == 'b' else 'integers'}"
            raise ValueError(
                f"{name} must be a row of {wanted}, not {row.dtype} of shape {row.shape}"
            )
        return row

    def _carry_out(self, ticks: int = 0, copies: int = 0) -> None:
        try:
            while not self._team.run(carry_out_orders, self._fleet, ticks, copies):
                self._arena.grow()
        except BufferFullError:
            overflow = OverflowError(
                f"one tick needed room for more than {self._spare:,} new entities or contacts, or "
                "for too many events; make the batch with a greater spare="
            )
            self._note_failure(overflow)
            raise overflow from None
        except BaseException as error:
            self._note_failure(error)
            raise

    def _note_failure(self, error: BaseException) -> None:
        self._failed = bool(self._columns["orders"].any())
        if self._failed and isinstance(error, Exception):
            world = self._arena.culprit()
            state = self._arena.state(world)
            if state.in_systems:
                system = self._template._runner.systems[state.current_system]
                error.add_note(f"in system {system.function.__name__} at tick {state.tick}")
            error.add_note(f"in world {world}, whose seed is {self.seeds[world]}")


def _or(given: int | None, default: int) -> int:
    return default if given is None else given
