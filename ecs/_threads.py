"""Sharing ranges of work among threads."""

import contextlib
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


class Team:
    """The calling thread and `size - 1` others, which start when first needed."""

    def __init__(self, size: int, items: int) -> None:
        size = min(size, items)
        self._ranges = list(itertools.pairwise(items * n // size for n in range(size + 1)))
        self._pool: ThreadPoolExecutor | None = None
        self._process = 0

    def run(self, work: Callable[..., bool], *arguments: object) -> bool:
        """Call `work(*arguments, first, end)` for each range; return whether all returned True.

        Even after an error, all have ended.
        """
        own, *others = self._ranges
        if not others:
            return work(*arguments, *own)
        # Threads do not survive a fork.
        if self._pool is None or self._process != os.getpid():
            self._pool, self._process = ThreadPoolExecutor(len(others)), os.getpid()
        try:
            futures = [self._pool.submit(work, *arguments, *each) for each in others]
            return all([work(*arguments, *own), *(future.result() for future in futures)])
        except BaseException:
            self._disband()
            raise

    def _disband(self) -> None:
        """Wait for the others even through Ctrl-C, since the caller may free what they write."""
        while self._pool is not None:
            with contextlib.suppress(KeyboardInterrupt):
                self._pool.shutdown()
                self._pool = None
