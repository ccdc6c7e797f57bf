"""Dealing seeds out in chunks, and the threads that run them on this machine."""

import collections
import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from ecs.sweep._job import Job, Played, next_length
from ecs.sweep._records import Failure, Result

# Long enough to hide the cost of a hand-off, and short enough to lose to an interruption.
_CHUNK_SECONDS = 0.2
_MAX_CHUNK_SEEDS = 1000
# Results are taken in order, so the other threads need work while a slow chunk is awaited.
_CHUNKS_PER_THREAD = 8


class Pool(Protocol):
    def threads(self) -> int:
        """Return how many chunks can run at once just now."""

    def submit(self, job: Job, seeds: Sequence[int]) -> Callable[[], Played]:
        """Start a chunk, and return a function that waits for it."""

    def close(self) -> None:
        """Stop whatever still runs."""


class Threads:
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
    return min(next_length(len(played.results), played.seconds, _CHUNK_SECONDS), _MAX_CHUNK_SEEDS)
