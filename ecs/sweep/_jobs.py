"""Making runs: a level ready for any seed, chunks of seeds, and this machine's threads."""

import collections
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Protocol

from ecs import Game, World
from ecs._internals import (
    level_and_game,
    prepare,
    reseeded_clone,
    run_unless,
    set_up,
    set_up_template,
)
from ecs.sweep._conditions import conditions_of
from ecs.sweep._endings import cause_of_ending, place_of_player
from ecs.sweep._policies import with_policy
from ecs.sweep._results import Failure, Result, Row, with_ending
from loaders import Level

# A chunk is long enough to hide the cost of a hand-off, and short enough to lose to Ctrl-C.
_CHUNK_SECONDS = 0.2
_MAX_CHUNK_SEEDS = 1000
# Results are taken in order, so the other threads need work while a slow chunk is awaited.
_CHUNKS_PER_THREAD = 8


class Order(NamedTuple):
    """What a job is made from, and so what travels to a worker."""

    name: str
    level: Level
    game: Game | str | None
    settings: Mapping[str, int]
    ticks: int
    policy: str


class Played(NamedTuple):
    """A chunk's results, and how long they took."""

    results: list[Result]
    seconds: float


class Job:
    """Sets a level up and compiles its game; raises if either fails. Threads may share it."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.name = order.name
        _, rules = level_and_game(order.level, order.game, {})
        self._rules = with_policy(rules, order.policy)
        self._in_python = threading.Lock()
        world, serves_every_seed = set_up_template(order.level, self._rules, order.settings)
        self._template = world if serves_every_seed else None
        self.conditions = conditions_of(
            world, self._rules, order.settings, order.ticks, set_up_once=serves_every_seed
        )
        prepare(world, with_tick=True)

    def play(self, seeds: Sequence[int], stopped: Callable[[], bool]) -> Played:
        """Run the seeds in turn. Once `stopped()` is true, the rest get no result."""
        started = time.perf_counter()
        results: list[Result] = []
        for seed in seeds:
            try:
                world = self._started(seed)
                if not run_unless(world, self.order.ticks, stopped):
                    break
                results.append(self._row_of(world, seed))
            except Exception as error:
                # A user's game can raise anything at all.
                results.append(Failure(self.name, seed, error))
        return Played(results, time.perf_counter() - started)

    def _row_of(self, world: World, seed: int) -> Row:
        facts = world.outcome.name.lower(), world.tick, world.score, world.digest()
        with self._in_python:
            x, y = place_of_player(world, self._rules) or (None, None)
            ending = x, y, cause_of_ending(world, self._rules), self.order.policy
        return with_ending(Row(self.name, seed, *facts, self.conditions.text), ending)

    def _started(self, seed: int) -> World:
        # A game's Python code need not be written for threads, and would hold the GIL anyway.
        with self._in_python:
            if self._template is None:
                world = set_up(self.order.level, self._rules, seed, True, self.order.settings)
            else:
                world = reseeded_clone(self._template, seed)
            if self._rules.start:
                self._rules.start(world)
        return world


class Pool(Protocol):
    """Where chunks run: on threads, or on a cluster."""

    def threads(self) -> int:
        """Return how many chunks can run at once just now."""

    def submit(self, job: Job, seeds: Sequence[int]) -> Callable[[], Played]:
        """Start a chunk, and return a function that waits for it."""

    def close(self) -> None:
        """Stop whatever still runs."""


class Threads:
    """The pool of this machine. The tick releases the GIL, so threads use every core."""

    def __init__(self, count: int | None) -> None:
        self._count = count or _cores()
        self._executor = ThreadPoolExecutor(self._count, "sweep")
        self._closed = threading.Event()

    def threads(self) -> int:
        return self._count

    def submit(self, job: Job, seeds: Sequence[int]) -> Callable[[], Played]:
        return self._executor.submit(job.play, seeds, self._closed.is_set).result

    def close(self) -> None:
        self._closed.set()
        self._executor.shutdown(cancel_futures=True)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def play_all(pool: Pool, work: Iterable[tuple[Job, Iterator[int]]]) -> Iterator[list[Result]]:
    """Yield results in the order of `work`, so that none depends on who ran what."""
    # How many seeds each job's next chunk gets. Zero, once the level has failed as a whole.
    sizes: dict[Job, int] = {}
    chunks = _chunks(work, sizes)
    waiting: collections.deque[tuple[Job, Callable[[], Played]]] = collections.deque()
    while True:
        room = max(_CHUNKS_PER_THREAD * pool.threads() - len(waiting), 0)
        waiting += [(job, pool.submit(job, seeds)) for job, seeds in itertools.islice(chunks, room)]
        if not waiting:
            return
        job, wait = waiting.popleft()
        if sizes[job]:
            played = wait()
            sizes[job] = _next_size(played)
            yield played.results


def _chunks(
    work: Iterable[tuple[Job, Iterator[int]]], sizes: dict[Job, int]
) -> Iterator[tuple[Job, list[int]]]:
    for job, seeds in work:
        while chunk := list(itertools.islice(seeds, sizes.setdefault(job, 1))):
            yield job, chunk


def _next_size(played: Played) -> int:
    if any(isinstance(each, Failure) and each.seed is None for each in played.results):
        return 0
    # One quick chunk proves little, so the next is at most eight times as large.
    factor = _CHUNK_SECONDS / max(played.seconds, _CHUNK_SECONDS / 8)
    return min(max(int(len(played.results) * factor), 1), _MAX_CHUNK_SEEDS)
