"""Running a world's systems and the compiled tick, slice by slice. See `_tick/slices.py`."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from ecs._compile import INTERPRETED
from ecs._compile.callbacks import stop_if_asked
from ecs._compile.programs import direct_call
from ecs._compile.user_code import CompiledSystem
from ecs._core.history import Kept, keep_rows
from ecs._core.store import Store
from ecs._core.system import System
from ecs._core.system_world import SystemWorld
from ecs._data.records import Outcome
from ecs._data.schema import LOOSENED, State
from ecs._tick.dispatch import ON_TICK, set_schedule
from ecs._tick.entities import handle_of
from ecs._tick.slices import run_slice
from ecs._tick.storage import codes_and_flags

# Python's locks are not fair, so a thread that waits for the world needs a moment to take it.
_SECONDS_BETWEEN_SLICES = 0.0001


class Runner:
    """Ticks one store with one list of systems."""

    def __init__(self, store: Store, systems: Sequence[System]) -> None:
        self.systems = tuple(systems)
        self.history: list[Kept] | None = None
        self._store = store
        self._compiled: list[CompiledSystem] | None = None
        self._scheduled: State | None = None
        self._run_slice: Callable[..., int] | None = None
        self._by_single_ticks = False

    def copy_for(self, store: Store) -> "Runner":
        runner = Runner(store, self.systems)
        runner._compiled = self._compiled
        return runner

    def compile(self) -> None:
        """Load or compile all the machine code now, rather than in the first tick."""
        with self._store.lock:
            self._slice(0)

    def run(self, ticks: int, keep_events: bool) -> int:
        """Return the number of ticks run. Between slices, other threads may use the world."""
        self.history, left = [] if keep_events else None, ticks
        while left:
            with self._store.lock:
                left -= self._slice(1 if self._by_single_ticks or not self._scheduled else left)
            if not left or self._store.state.outcome != Outcome.RUNNING:
                break
            stop_if_asked()
            if threading.active_count() > 1 and not self._by_single_ticks:
                time.sleep(_SECONDS_BETWEEN_SLICES)
        return ticks - left

    def _slice(self, ticks: int) -> int:
        laid_out = self._store.laid_out
        state = laid_out.state
        if state is not self._scheduled or state.notices & LOOSENED or not laid_out.settled:
            state = self.prepared()
            self._store.share_statics()
        if state.in_systems:
            self._store.require_idle()
        try:
            return self._attempt(state, ticks)
        except BaseException:
            # Ctrl-C may have come just as another failure was being dealt with.
            if self._store.state.has_checkpoint:
                self._store.load_checkpoint()
            raise

    def _attempt(self, state: State, ticks: int) -> int:
        try:
            if self._run_slice:
                done = self._run_slice(state.address, ticks, self.history is not None)
            else:
                done = run_slice(state, ticks, self.history is not None)
                self._run_slice = None if INTERPRETED else direct_call(run_slice)
        except BaseException as error:
            self._recover(state, error)
            return 0
        if self.history is not None:
            self.history.append(keep_rows(state, self._store.components))
        return done

    def _recover(self, failed: State, error: BaseException) -> None:
        """Go back to the checkpoint. If a buffer was full, grow it; otherwise raise.

        If a system is to blame, the world is left at the end of the tick before.
        """
        if not failed.has_checkpoint:
            raise error
        self._store.load_checkpoint()
        if failed.shortage and isinstance(error, Exception):
            try:
                self._store.relieve(failed)
                return
            except OverflowError as overflow:
                error = overflow
        if failed.in_systems:
            error.add_note(self.describe_failure(failed))
            self._repeat_until(failed.tick - 1)
        raise error from (None if failed.shortage else error.__cause__)

    def _repeat_until(self, tick: int) -> None:
        while self._store.state.tick < tick:
            self._slice(tick - self._store.state.tick)

    def describe_failure(self, state: State) -> str:
        """Say which system was running in a state, and where."""
        system, code = (
            self.systems[state.current_system],
            (self._compiled or [])[state.current_system],
        )
        handle = handle_of(state, state.current_slot)
        entity = "" if system._trigger == ON_TICK else f", for entity {handle}"
        name = system.function.__name__
        return code.failure(state.failure, f"in system {name} at tick {state.tick}{entity}")

    def prepared(self) -> State:
        """Return the state, with room for the systems' components and with their schedule."""
        if self._store.state is not self._scheduled:
            if self._compiled is None:
                self._compiled = [system._compile() for system in self.systems]
            store, systems = self._store, zip(self.systems, self._compiled, strict=True)
            store.register(
                each for system, code in systems for each in system._required + code.declarations
            )
            # Machine code trusts that the codes that it names are covered.
            store.laid_out.cover_codes()
            self.schedule(store.state)
            # Then no earlier tick is run again, and no breakpoint is met twice for nothing.
            self._by_single_ticks = any(code.in_python for code in self._compiled)
            self._scheduled = store.state
        return self._store.state

    def schedule(self, state: State) -> None:
        """Have a state that is laid out like the prepared one run these systems."""
        compiled = self._compiled or []
        rows = [
            (each._trigger, each._interval, code.address, codes_and_flags(*each._required))
            for each, code in zip(self.systems, compiled, strict=True)
        ]
        set_schedule(state, rows)
        if any(code.in_python for code in compiled):
            functions: list[Any] = [code.in_python for code in compiled]
            # The state keeps it alive, for as long as machine code may call it.
            call = vars(state)["call_system"] = lambda index: functions[index](SystemWorld(state))
            state.python_systems = id(call)
