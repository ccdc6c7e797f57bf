"""What a walking body sees around it.

In a world that scans, every mover acts in its turn and has a list. The rest here is for the others.

Movers whose sweep meets no other do not walk; they drift all together afterwards. A walker may
leave its planned sweep, though, or be shoved, and come near one of them. So a search first makes
each body it finds true to slot order: an earlier one drifts at once, and a later one will walk.

Most sweeps that meet others meet few. `partners` names them, which saves a search.

A large world's sweeps outgrow the cache, so it compares quantised sweeps first: for each axis the
low byte of a sweep's start, and its extent up to 255. Sweeps that overlap still do so.
"""

from ecs._compile import inline_kernel, kernel, optional_entry_point, outlined_kernel
from ecs._compile.integers import (
    bit,
    bits_at,
    greatest,
    least,
    lowest_bit,
    narrow_least,
    without_lowest,
)
from ecs._compile.loops import wide_range
from ecs._compile.memory import copy_row, prefetch_row
from ecs._data.schema import MAX_PARTNERS, SHAPED, State
from ecs._tick.arithmetic import sort_slots
from ecs._tick.boxes import (
    bounds_overlap,
    contains,
    high_corner,
    low_corner,
    overlap,
    widened,
)
from ecs._tick.broad_phase import keep_in_fat_box, search_fat_boxes
from ecs._tick.integrate import drift, is_pending
from ecs._tick.scanning import END_OF_SPAN, FIRST, listed_neighbours, search
from ecs._tick.shapes import covers_part_of, reaches_into, shapes_reach
from ecs._tick.solids import are_both_soft, meet

# As a number of partners.
_UNKNOWN = MAX_PARTNERS + 1


@kernel
def forget_partners(state: State) -> None:
    # Without pairs nobody finds out whose sweeps meet.
    count = 0 if state.paired else _UNKNOWN
    for span in range(state.span_count):
        for slot in wide_range(state.spans[span, FIRST], state.spans[span, END_OF_SPAN]):
            state.partner_count[slot] = count


@inline_kernel
def note_partner(state: State, slot: int, other: int) -> None:
    count = state.partner_count[slot]
    state.partners[slot, least(count, MAX_PARTNERS - 1)] = other
    state.partner_count[slot] = least(count + 1, _UNKNOWN)


@inline_kernel
def make_walk(state: State, slot: int) -> None:
    state.walkers[slot >> 6] |= state.pending[slot >> 6] & bit(slot)


@inline_kernel
def bring_into_order(state: State, other: int) -> None:
    """Have an earlier body drift at once, and a later one walk."""
    if is_pending(state, other) & (other < state.turn):
        drift(state, other)
    make_walk(state, other)


@optional_entry_point
def search_pairs(state: State, slot: int, low: int, high: int) -> int:
    state.sweep_lows[slot] = low
    state.sweep_highs[slot] = high
    state.partner_count[slot] = _UNKNOWN
    keep_in_fat_box(state, slot)
    count = 0
    for index in range(search_fat_boxes(state, slot, low, high)):
        other = state.near[count] = state.near[index]
        close = overlap(low, high, state.sweep_lows[other], state.sweep_highs[other])
        count += close & (other != slot)
    found, count = count, 0
    for index in range(found):
        other = state.near[index]
        matters = meet(state, slot, other) and not are_both_soft(state, slot, other)
        if matters and reaches_into(state, other, low, high):
            bring_into_order(state, other)
            note_partner(state, other, slot)
            state.near[count] = other
            count += 1
    sort_slots(state.near, count)
    return count


@inline_kernel
def find_partners(state: State, slot: int, low: int, high: int) -> int:
    """Do as `listed_neighbours` does, in a world that does not scan. They are in slot order."""
    partners = state.partner_count[slot]
    as_planned = contains(state.sweep_lows[slot], state.sweep_highs[slot], low, high)
    if not as_planned & (partners != _UNKNOWN):
        return search_pairs(state, slot, low, high)
    copy_row(state.near, state.partners, slot)
    sort_slots(state.near, partners)
    count, previous = 0, -1
    for index in range(partners):
        other = state.near[count] = state.near[index]
        bring_into_order(state, other)
        # A pair may be listed twice, and outlives a despawn or a new layer.
        count, previous = count + (meet(state, slot, other) & (other != previous)), other
    return count


@outlined_kernel
def neighbours_in(state: State, slot: int, low: int, high: int) -> int:
    """Fill `near`, in slot order, with those in a box that a body meets."""
    if not state.scanning:
        found = find_partners(state, slot, low, high)
    elif state.indexed:
        found = listed_neighbours(state, slot, low, high)
    else:
        found = search(state, slot, low, high)
    count = 0
    for index in range(found):
        other = state.near[count] = state.near[index]
        count += meet(state, slot, other) and covers_part_of(state, other, low, high)
    sort_slots(state.near, count)
    return count


@outlined_kernel
def neighbours_around(state: State, slot: int) -> int:
    """Look one pixel in every direction."""
    low, high = low_corner(state, slot), high_corner(state, slot)
    return neighbours_in(state, slot, *widened(low, high))


# So many pairs are still in the nearest cache when they are read again.
_PAIRS_AT_ONCE = 2048

_BYTES = 0x00FF_00FF
# Above the sum of two extents, so that a subtraction borrows from these and not across the axes.
_GUARDS = 0x0200_0200


@inline_kernel
def _quantise_sweeps(state: State) -> None:
    for lane in wide_range(2 * state.used):
        low = state.sweep_low_lanes[lane]
        extent = narrow_least(state.sweep_high_lanes[lane] - low, 0xFF)
        state.quantised_lanes[lane] = low & 0xFF | (extent & 0xFF) << 8


@inline_kernel
def _quantised_overlap(box: int, other: int) -> bool:
    """From one's start to the other's end is no further than their extents together."""
    extents, other_extents = box >> 8 & _BYTES, other >> 8 & _BYTES
    span = (_GUARDS + (box & _BYTES) + extents - (other & _BYTES)) & _BYTES
    return (_GUARDS + extents + other_extents - span) & _GUARDS == _GUARDS


@inline_kernel
def _sweeps_overlap(state: State, slot: int, other: int) -> bool:
    lows, highs = state.sweep_lows, state.sweep_highs
    return overlap(lows[slot], highs[slot], lows[other], highs[other])


@inline_kernel
def _list_close_pairs(state: State, first: int, end: int, coarse: bool) -> int:
    """List the close pairs in `near`. No branch waits for an answer, so cache misses overlap."""
    count = 0
    for pair in wide_range(first, end):
        slot, other = state.pairs[pair, 0], state.pairs[pair, 1]
        state.near[count] = pair
        if coarse:
            count += _quantised_overlap(state.quantised[slot], state.quantised[other])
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
            earlier, later = least(slot, other), greatest(slot, other)
            make_walk(state, later)
            # The earlier one acts while the later is still where it starts.
            low, high = state.sweep_lows[earlier], state.sweep_highs[earlier]
            walks = bits_at(bounds_overlap(state, later, low, high), earlier)
            state.walkers[earlier >> 6] |= state.pending[earlier >> 6] & walks


@kernel
def choose_by_pairs(state: State) -> None:
    # Statics must be quantised too, which is not worth it where they are most of the world.
    coarse = outgrows_cache(state) and state.used < 4 * state.mover_count
    if coarse:
        _quantise_sweeps(state)
    first = 0
    while first < state.pair_count:
        end = least(first + least(len(state.near), _PAIRS_AT_ONCE), state.pair_count)
        count = (
            _list_close_pairs(state, first, end, True)
            if coarse
            else _list_close_pairs(state, first, end, False)
        )
        _make_partners(state, count)
        first = end


# A core's own cache holds about this many.
_CACHED_MOVERS = 16_000
# In words of `walkers`: far enough ahead for memory to answer.
_LEAD = 1


@inline_kernel
def outgrows_cache(state: State) -> bool:
    return state.mover_count > _CACHED_MOVERS


@inline_kernel
def _prefetch_body(state: State, slot: int) -> None:
    prefetch_row(state.flags, slot)
    prefetch_row(state.position, slot)
    prefetch_row(state.size, slot)
    prefetch_row(state.velocity, slot)
    prefetch_row(state.remainder, slot)
    prefetch_row(state.response, slot)
    prefetch_row(state.layer, slot)
    prefetch_row(state.mask, slot)


@kernel
def prefetch_walkers_after(state: State, word: int) -> None:
    first = 64 * (word + _LEAD)
    bits = state.walkers[word + _LEAD] if first < state.used else 0
    # Partners are read to fetch the rest, so they are sent for sooner still.
    later = state.walkers[word + 2 * _LEAD] if first + 64 * _LEAD < state.used else 0
    while later:
        prefetch_row(state.partners, first + 64 * _LEAD + lowest_bit(later))
        later = without_lowest(later)
    while bits:
        slot, bits = first + lowest_bit(bits), without_lowest(bits)
        prefetch_row(state.sweep_lows, slot)
        prefetch_row(state.sweep_highs, slot)
        _prefetch_body(state, slot)
        _prefetch_body(state, state.partners[slot, 0])
