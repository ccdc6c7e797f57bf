"""Running the compiled tick in slices.

Compiled code hears no signals and cannot grow a buffer. So it runs for some milliseconds at a time,
from a checkpoint. If a buffer fills or a system raises, the slice is undone; since ticks are
deterministic, running it again gives exactly what it would have given.
"""

import time
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ecs._jit.cache import INTERPRETED
from ecs._jit.user_code import CompiledSystem
from ecs._records import Outcome
from ecs._state import SENSOR, State
from ecs._store import Saved, Store
from ecs._system import System
from ecs.systems.builtins import FLAGS
from ecs.systems.dispatch import ON_ACT, ON_TICK
from ecs.systems.tick import run_until

_SLICE_SECONDS = 0.03
_FIRST_SLICE_BODY_TICKS = 20_000


def next_slice(ticks: int, seconds: float) -> int:
    """Return how many ticks to run next. No result depends on it, so the clock may decide."""
    return int(ticks * _SLICE_SECONDS / max(seconds, _SLICE_SECONDS / 8)) + 1


class Runner:
    """Ticks one store with one list of systems."""

    def __init__(self, store: Store, systems: Sequence[System]) -> None:
        self.systems = tuple(systems)
        self.rows: list[NDArray[np.int64]] | None = None
        self._store = store
        self._compiled: list[CompiledSystem] | None = None
        self._scheduled: State | None = None
        self._reads_events = any(each._trigger not in (ON_ACT, ON_TICK) for each in self.systems)

    def copy_for(self, store: Store) -> "Runner":
        runner = Runner(store, self.systems)
        runner._compiled = self._compiled
        return runner

    def compile(self) -> None:
        """Load or compile all the machine code now, rather than in the first tick."""
        state = self.prepared()
        run_until(state, state.tick)

    def run(self, ticks: int, keep_events: bool) -> None:
        self.rows = [] if keep_events else None
        state = self._store.state
        last_tick = state.tick + ticks
        length = _FIRST_SLICE_BODY_TICKS // (state.used + 1) + 1
        while state.tick < last_tick and state.outcome == Outcome.RUNNING:
            started = time.perf_counter()
            self._run_slice(min(state.tick + length, last_tick))
            length = next_slice(length, time.perf_counter() - started)
            state = self._store.state

    def _run_slice(self, last_tick: int) -> None:
        state = self.prepared()
        if not (self.systems or self.rows is not None or state.features & SENSOR or INTERPRETED):
            # Nothing can fill a buffer, raise or interrupt, so no checkpoint is needed.
            run_until(state, last_tick)
            return
        checkpoint = self._store.save()
        try:
            while not self._attempt(last_tick, checkpoint):
                pass
        except BaseException as error:
            self._recover(error, checkpoint)
            raise

    def _attempt(self, last_tick: int, checkpoint: Saved) -> bool:
        """Run a slice, or return False with the store back at the checkpoint and roomier."""
        state = self.prepared()
        try:
            run_until(state, last_tick)
        except Exception:
            if not state.shortage:
                raise
        if state.shortage:
            self._store.load(checkpoint, afresh=True)
            self._store.relieve(state.shortage, state.room)
            return False
        if self.rows is not None:
            self.rows.append(state.array("events")[: state.event_count].copy())
        return True

    def _recover(self, error: BaseException, checkpoint: Saved) -> None:
        """Leave the world at the end of a whole tick: if a system failed, the one before."""
        failed = self._store.state
        if failed.mid_tick or failed.shortage:
            self._store.load(checkpoint, afresh=True)
        if failed.in_systems and isinstance(error, Exception):
            function = self.systems[failed.current_system].function
            place = f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
            error.add_note(f"{place}: in system {function.__name__} at tick {failed.tick}")
            self._run_slice(failed.tick - 1)

    def prepared(self) -> State:
        if self._store.state is not self._scheduled:
            self._write_schedule()
        state = self._store.state
        state.event_count = 0
        state.keeps_history = self.rows is not None
        state.keeps_rows = self._reads_events or self.rows is not None
        return state

    def _write_schedule(self) -> None:
        if self._compiled is None:
            self._compiled = [system._compile() for system in self.systems]
        store, systems = self._store, list(zip(self.systems, self._compiled, strict=True))
        store.register(
            each for system, code in systems for each in system._required + code.components
        )
        words: list[int | None] = []
        for system, code in systems:
            flags = sum({FLAGS.get(component, 0) for component in system._required})
            planes = [store.plane_of(each) for each in system._required if each not in FLAGS]
            words += [system._trigger, system._interval, code.address, flags, len(planes), *planes]
        store.state.share({"schedule": np.array(words, np.int64)})
        store.state.calm_until = 0
        self._scheduled = store.state
