"""Sharing ranges of work among threads."""

import contextlib
import itertools
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ecs._compile.callbacks import stopping_when

# Many pieces keep a slow thread from holding up the rest, but taking one needs the GIL.
_SECONDS_A_PIECE = 0.0005
_MAX_PIECES_EACH = 32
_SECONDS_A_WAIT = 0.03
# The other threads start late, and the caller is slow to wake if it has to wait for them. So its
# first piece has a head start of more work. How much is best depends on which cores they are given,
# so it grows and shrinks by these seconds, until the caller waits in about one call of ten.
_GROWTH, _SHRINKAGE = 9e-6, 1e-6
# On a busy machine no head start would be enough, so it is limited in seconds and as a share.
_MOST_HEAD_START, _MOST_SHARE_OF_A_CALL = 200e-6, 0.4

_Range = tuple[int, int]


def _work_off(take: Callable[[], _Range], work: Callable[..., bool], *arguments: object) -> bool:
    done = True
    while True:
        try:
            piece = take()
        except IndexError:
            return done
        done &= work(*arguments, *piece)


def _result_of(future: Future[bool]) -> bool:
    # A wait without an end would not hear Ctrl-C on every platform.
    while not future.done():
        with contextlib.suppress(TimeoutError):
            future.exception(_SECONDS_A_WAIT)
    return future.result()


class Workers:
    """The calling thread and `size - 1` others, which start when first needed."""

    def __init__(self, size: int, items: int) -> None:
        self._size, self._items = min(size, items), items
        self._pool: ThreadPoolExecutor | None = None
        self._process = 0
        self._latest_seconds = self._head_start = 0.0
        self._stop = threading.Event()

    def run(self, work: Callable[..., bool], *arguments: object) -> bool:
        """Call `work(*arguments, first, end)` on ranges; return whether all returned True.

        Even after an error, all calls have ended.
        """
        if self._size == 1:
            return work(*arguments, 0, self._items)
        # Threads do not survive a fork.
        if self._pool is None or self._process != os.getpid():
            self._pool, self._process = ThreadPoolExecutor(self._size - 1), os.getpid()
        self._stop.clear()
        started, pieces = time.perf_counter(), self._pieces()
        try:
            # From opposite ends, so that a world tends to stay in one core's cache.
            futures = [
                self._pool.submit(self._help, pieces.pop, work, *arguments)
                for _ in range(self._size - 1)
            ]
            done = _work_off(pieces.popleft, work, *arguments)
            waited = not all(future.done() for future in futures)
            results = [future.cancel() or _result_of(future) for future in futures]
        except BaseException:
            pieces.clear()
            self._disband()
            raise
        self._latest_seconds = time.perf_counter() - started
        self._adjust_head_start(waited)
        return done and all(results)

    def _adjust_head_start(self, waited: bool) -> None:
        wanted = max(self._head_start + (_GROWTH if waited else -_SHRINKAGE), 0.0)
        most = min(_MOST_HEAD_START, _MOST_SHARE_OF_A_CALL * self._latest_seconds)
        self._head_start = min(wanted, most)

    def _help(self, *arguments: Any) -> bool:
        with stopping_when(self._stop.is_set):
            return _work_off(*arguments)

    def _pieces(self) -> deque[_Range]:
        each = min(int(self._latest_seconds / _SECONDS_A_PIECE) + 1, _MAX_PIECES_EACH)
        seconds = self._head_start + self._size * self._latest_seconds
        extra = int(self._items * self._head_start / seconds) if self._latest_seconds else 0
        shared = self._items - extra
        count = min(each * self._size, shared)
        ends = (extra + shared * n // count for n in range(1, count + 1))
        return deque(itertools.pairwise([0, *ends]))

    def _disband(self) -> None:
        """Wait for the others even through Ctrl-C, since the caller may free what they write."""
        while self._pool is not None:
            with contextlib.suppress(KeyboardInterrupt):
                # One of them may be in a user's endless loop.
                self._stop.set()
                self._pool.shutdown()
                self._pool = None
