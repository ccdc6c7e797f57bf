"""One level, ready to be run with any seed."""

import dataclasses
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ecs._game import Game, level_and_game, set_up
from ecs._records import Outcome
from ecs._world import World
from ecs.sweep._code import Code
from ecs.sweep._conditions import conditions_of
from ecs.sweep._records import Failure, Result, Row
from ecs.systems.random import seed_random, short_seed
from loaders import Level

# Through these, a `setup` could learn about the seed and leave the generator as it was.
_PEEKS = {"clone", "copy", "deepcopy", "digest", "snapshot"}
_FIRST_SLICE_BODY_TICKS = 200_000
_SLICE_SECONDS = 0.1


class Order(NamedTuple):
    """What a job is made from, and so what travels to a worker."""

    name: str
    level: Level
    game: Game | str | None
    settings: Mapping[str, int]
    ticks: int


class Played(NamedTuple):
    results: list[Result]
    seconds: float


class Job:
    """Sets a level up and compiles its game; raises if either fails. Threads may share it."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.name = order.name
        _, self._rules = level_and_game(order.level, order.game, {})
        self._setup_drew = False
        self._starting = threading.Lock()
        watched = dataclasses.replace(self._rules, setup=self._rules.setup and self._watched_setup)
        world = self._set_up(watched, 0)
        self._template = world if self._serves_every_seed(world) else None
        # A `setup` that runs only once is fully told by the world that it made.
        per_run = dataclasses.replace(self._rules, setup=None) if self._template else self._rules
        self.conditions = conditions_of(world, per_run, order.settings, order.ticks)
        world._runner.compile()

    def play(self, seeds: Sequence[int], stopped: Callable[[], bool]) -> Played:
        """Run the seeds in turn. Once `stopped()` is true, the rest get no result."""
        started = time.perf_counter()
        results: list[Result] = []
        for seed in seeds:
            try:
                world = self._started(seed)
                if not _run(world, self.order.ticks, stopped):
                    break
                facts = world.outcome.name.lower(), world.tick, world.score, world.digest()
                results.append(Row(self.name, seed, *facts, self.conditions))
            except Exception as error:
                # A user's game can raise anything at all.
                results.append(Failure(self.name, seed, error))
        return Played(results, time.perf_counter() - started)

    def _set_up(self, rules: Game, seed: int) -> World:
        return set_up(self.order.level, rules, seed, True, self.order.settings)

    def _watched_setup(self, world: World, level: Level, /, **settings: int) -> None:
        assert self._rules.setup
        generator = list(world._state.random)
        try:
            self._rules.setup(world, level, **settings)
        except Exception:
            # After a draw, the fault may be this seed's alone, and its own run will report it.
            if list(world._state.random) == generator:
                raise
        self._setup_drew = list(world._state.random) != generator

    def _serves_every_seed(self, world: World) -> bool:
        # Clones would share whatever `setup` has hung on the world.
        has_extras = vars(world).keys() != vars(World(1, 1)).keys()
        return not (self._setup_drew or has_extras or Code(self._rules.setup).names & _PEEKS)

    def _started(self, seed: int) -> World:
        # A game's Python code need not be written for threads, and would hold the GIL anyway.
        with self._starting:
            if self._template is None:
                world = self._set_up(self._rules, seed)
            else:
                world = self._template.clone()
                seed_random(world._state, short_seed(seed))
            if self._rules.start:
                self._rules.start(world)
        return world


def _run(world: World, ticks: int, stopped: Callable[[], bool]) -> bool:
    """Do `world.run(ticks)` unless stopped, since Ctrl-C reaches only the main thread."""
    length = _FIRST_SLICE_BODY_TICKS // (world._state.used + 1) + 1
    while not stopped():
        started = time.perf_counter()
        ticks -= world.run(min(length, ticks))
        if not ticks or world.outcome != Outcome.RUNNING:
            return True
        length = next_length(length, time.perf_counter() - started, _SLICE_SECONDS)
    return False


def next_length(length: int, seconds: float, wanted_seconds: float) -> int:
    """Scale an amount of work toward a duration, but not by much on one measurement."""
    return max(int(length * wanted_seconds / max(seconds, wanted_seconds / 8)), 1)
