"""Finding the listed pairs whose sweeps meet, and making both of each walk.

A large world's sweeps outgrow the cache, so it compares *sketches* first: for each axis the low
byte of a sweep's start, and its extent up to 255. Sweeps that overlap have sketches that do.
"""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import least, narrow_least
from ecs._state import SHAPED, State
from ecs.systems.boxes import overlap
from ecs.systems.fetching import outgrows_cache
from ecs.systems.shapes import shapes_reach
from ecs.systems.survey import make_walk, note_partner

# So many pairs are still in the nearest cache when they are read again.
_PAIRS_AT_ONCE = 2048

_BYTES = 0x00FF_00FF
# Above the sum of two extents, so that a subtraction borrows from these and not across the axes.
_GUARDS = 0x0200_0200


@inline_kernel
def _draw_sketches(state: State) -> None:
    for lane in range(2 * state.used):
        low = state.sweep_low_lanes[lane]
        extent = narrow_least(state.sweep_high_lanes[lane] - low, 0xFF)
        state.sketch_lanes[lane] = low & 0xFF | (extent & 0xFF) << 8


@inline_kernel
def _sketches_overlap(sketch: int, other: int) -> bool:
    """From one's start to the other's end is no further than their extents together."""
    extents, other_extents = sketch >> 8 & _BYTES, other >> 8 & _BYTES
    span = (_GUARDS + (sketch & _BYTES) + extents - (other & _BYTES)) & _BYTES
    return (_GUARDS + extents + other_extents - span) & _GUARDS == _GUARDS


@inline_kernel
def _sweeps_overlap(state: State, slot: int, other: int) -> bool:
    lows, highs = state.sweep_lows, state.sweep_highs
    return overlap(lows[slot], highs[slot], lows[other], highs[other])


@inline_kernel
def _sift(state: State, first: int, end: int, sketched: bool) -> int:
    """List the close pairs in `near`. No branch waits for an answer, so cache misses overlap."""
    count = 0
    for pair in range(first, end):
        slot, other = state.pairs[pair, 0], state.pairs[pair, 1]
        state.near[count] = pair
        if sketched:
            count += _sketches_overlap(state.sketch[slot], state.sketch[other])
        else:
            count += _sweeps_overlap(state, slot, other)
    return count


@inline_kernel
def _shapes_meet(state: State, slot: int, other: int) -> bool:
    lows, highs = state.sweep_lows, state.sweep_highs
    return _sweeps_overlap(state, slot, other) and shapes_reach(state, slot, other, lows, highs)


@inline_kernel
def _make_partners(state: State, count: int) -> None:
    """Two boxes that only seem close walk in vain, which changes no result."""
    for index in range(count):
        slot, other = state.pairs[state.near[index], 0], state.pairs[state.near[index], 1]
        if not state.features & SHAPED or _shapes_meet(state, slot, other):
            note_partner(state, slot, other)
            note_partner(state, other, slot)
            make_walk(state, slot)
            make_walk(state, other)


@kernel
def choose_by_pairs(state: State) -> None:
    # Statics need sketches too, which is not worth it where they are most of the world.
    sketched = outgrows_cache(state) and state.used < 4 * state.mover_count
    if sketched:
        _draw_sketches(state)
    first = 0
    while first < state.pair_count:
        end = least(first + least(len(state.near), _PAIRS_AT_ONCE), state.pair_count)
        count = _sift(state, first, end, True) if sketched else _sift(state, first, end, False)
        _make_partners(state, count)
        first = end
