"""Sending for the memory that a large world's walkers will read. No result depends on it."""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import lowest_bit
from ecs._jit.memory import prefetch_row
from ecs._state import State

# A core's own cache holds about this many.
_CACHED_MOVERS = 16_000
# In words of `walkers`: far enough ahead for memory to answer.
_LEAD = 2


@inline_kernel
def outgrows_cache(state: State) -> bool:
    return state.mover_count > _CACHED_MOVERS


@inline_kernel
def _fetch_body(state: State, slot: int) -> None:
    prefetch_row(state.flags, slot)
    prefetch_row(state.position, slot)
    prefetch_row(state.size, slot)
    prefetch_row(state.velocity, slot)
    prefetch_row(state.remainder, slot)
    prefetch_row(state.response, slot)
    prefetch_row(state.layer, slot)
    prefetch_row(state.mask, slot)
    prefetch_row(state.pending, slot)


@kernel
def fetch_walkers_after(state: State, word: int) -> None:
    first = 32 * (word + _LEAD)
    bits = state.walkers[word + _LEAD] if first < state.end_of_movers else 0
    # Partners are read to fetch the rest, so they are sent for sooner still.
    prefetch_row(state.partner, first + 64 * _LEAD)
    prefetch_row(state.partner, first + 64 * _LEAD + 16)
    while bits:
        slot = first + lowest_bit(bits)
        bits &= bits - 1
        prefetch_row(state.sweep_lows, slot)
        prefetch_row(state.sweep_highs, slot)
        _fetch_body(state, slot)
        _fetch_body(state, state.partner[slot])
