"""A slice of a run: the ticks of some milliseconds, from a checkpoint.

Compiled code hears no signals and cannot grow a buffer. If a buffer fills or a system raises, the
runner goes back to the checkpoint. Since ticks are deterministic, running them again gives exactly
what they would have given.
"""

from ecs._compile import INTERPRETED, entry_point, inline_kernel
from ecs._compile.callbacks import clock
from ecs._compile.memory import address_of, address_of_column, copy_bytes
from ecs._data.errors import BufferFullError
from ecs._data.records import EventKind
from ecs._data.schema import SENSOR, State
from ecs._data.table import CHUNK_BYTES
from ecs._tick.tick import load_parts, run_until

_SLICE_NANOSECONDS = 30_000_000
_ALL_EVENTS = (1 << len(EventKind)) - 1
_FIRST_SAVED_BYTE = State.SAVED_SCALARS.start


@inline_kernel
def _take_checkpoint(state: State) -> None:
    """Copy what `Store.save` would: the claimed chunks, or without a base all the saved bytes."""
    block, copy = address_of(state), address_of_column(state.checkpoint)
    if state.claim_mask:
        for index in range(state.claim_count):
            chunk = block + state.claims[index] * CHUNK_BYTES
            copy_bytes(copy + index * CHUNK_BYTES, chunk, CHUNK_BYTES)
    else:
        copy_bytes(copy, block + _FIRST_SAVED_BYTE, state.saved_bytes)
    state.checkpoint_claims, state.has_checkpoint = state.claim_count, 1


@entry_point
def run_slice(state: State, ticks: int, keep_events: int) -> int:
    """Run at most so many ticks, and return their number. With none, only load the machine code."""
    start, state.keeps_history = state.tick, keep_events
    state.event_count = state.turnover_end = 0
    load_parts(state)
    state.kept_kinds = _ALL_EVENTS if keep_events else state.triggers
    state.deadline = clock() + _SLICE_NANOSECONDS if ticks > 1 else 0
    # Otherwise nothing can fill a buffer, raise or interrupt.
    if state.triggers or keep_events or state.features & SENSOR or INTERPRETED:
        _take_checkpoint(state)
    run_until(state, start + ticks)
    # A system may have caught the error, but the world is wrong all the same.
    if state.shortage:
        raise BufferFullError
    state.has_checkpoint = 0
    return state.tick - start
