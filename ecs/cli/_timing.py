"""Running a world against the clock, with word of compiling and of progress."""

import sys
import time
from typing import Any

import click

import ecs
from ecs._jit import announce_compiles

_UPDATE_SECONDS = 0.1
_QUIET_SECONDS = 1.0


def compile_ahead(world: ecs.World) -> None:
    """Load or compile the world's code, so that the clock does not count that."""
    announced = False

    def announce(name: str) -> None:
        nonlocal announced
        if not announced:
            click.echo("Compiling. This can take a minute, and is then cached.", err=True)
        announced = True

    with announce_compiles(announce):
        world._runner.compile()


class Stopwatch:
    """Times a total of `ticks`, and shows a bar on a terminal once that has taken a while."""

    def __init__(self, ticks: int) -> None:
        self.seconds = 0.0
        self.done = 0
        self._total = ticks
        self._step = 1
        self._bar: Any = None

    def run(self, world: ecs.World, ticks: int) -> int:
        """Do `world.run(ticks)`, counting only the time spent in the world."""
        left = ticks
        while left and world.outcome == ecs.Outcome.RUNNING:
            started = time.perf_counter()
            ran = world.run(min(self._step, left))
            elapsed = time.perf_counter() - started
            self.seconds += elapsed
            self.done += ran
            left -= ran
            self._step = int(ran * _UPDATE_SECONDS / max(elapsed, _UPDATE_SECONDS / 16)) + 1
            self._show_progress()
        return ticks - left

    def _show_progress(self) -> None:
        if self._bar is not None:
            self._bar.update(self.done - self._bar.n)
        elif self.seconds > _QUIET_SECONDS and sys.stderr.isatty():
            # Imported here because a short run is over before the import would be.
            from tqdm import tqdm

            self._bar = tqdm(
                total=self._total, initial=self.done, unit="tick", unit_scale=True, leave=False
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
