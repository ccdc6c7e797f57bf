"""The broad phase of a world with few loose colliders: a list of neighbours for each mover.

Every loose collider stays inside its fat box, which reaches some ticks ahead. A mover lists the
statics that reach into that box, and the loose colliders whose own fat boxes do. While the list is
empty, it just moves. One that would leave its box takes a new one, and scans the others again.

Starting afresh costs only a store or two for each, so a world of a batch loses little when others
have used the scratch in between. With many movers, `broad_phase.py` takes over.
"""

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import (
    least,
    lowest_bit,
    places_above,
    rarely,
    select,
    without_lowest,
)
from ecs._compile.memory import copy_row
from ecs._compile.pairs import (
    both,
    pair_at,
    pair_difference,
    pair_greatest,
    pair_least,
    pair_product,
    pair_quotient,
    pair_sum,
    store_pair,
)
from ecs._compile.vectors import fit_rows, overlapping_rows
from ecs._data.limits import MAX_COORDINATE
from ecs._data.schema import (
    ACCELERATION,
    BIAS,
    COLLIDER,
    GROUP,
    LOOSE,
    MAX_GROUPS,
    MAX_NEIGHBOURS,
    MOVERS,
    PUSHES,
    VELOCITY,
    State,
    X,
    Y,
)
from ecs._tick.boxes import BOTH_AXES, contains, high_corner, low_corner, none_negative, sweep_of
from ecs._tick.members import END, next_word, word_of
from ecs._tick.shapes import reaches_into
from ecs._tick.solids import are_both_soft, meet
from ecs._tick.static_tree import add_statics
from ecs._tick.storage import forget_stale

# The fields of a row of `groups`: the first slot, and a mask for what `overlapping_rows` gives.
_FIRST, _MEMBERS = range(2)
# Of `spans`: a run of slots that has movers in every word.
FIRST, END_OF_SPAN = range(2)
# A row of `neighbours` has slots, and last their number. These numbers mean that there is no list:
# none has been made, or the latest did not fit.
_LENGTH = MAX_NEIGHBOURS
_UNKNOWN, _TOO_MANY = -1, -2

# A fat box reaches at most this many ticks and pixels ahead.
MAX_HORIZON, _MAX_LEAD = 12, 96


# ---- Who is loose


@inline_kernel
def _spread(byte: int) -> int:
    """Move bit n to bit 2n."""
    bits = (byte | byte << 4) & 0x0F0F
    bits = (bits | bits << 2) & 0x3333
    return (bits | bits << 1) & 0x5555


@inline_kernel
def _list_groups(state: State) -> bool:
    """Return whether they fit."""
    count, word = 0, next_word(state, LOOSE, 0)
    while word != END:
        bits = word_of(state, LOOSE, word)
        while bits:
            if count == MAX_GROUPS:
                return False
            place = lowest_bit(bits) & -GROUP
            state.groups[count, _FIRST] = 64 * word + place
            state.groups[count, _MEMBERS] = _spread(bits >> place & 0xFF)
            bits &= places_above(place + GROUP - 1)
            count += 1
        word = next_word(state, LOOSE, word + 1)
    state.group_count = count
    return True


@inline_kernel
def _list_scanners(state: State) -> bool:
    """List the movers; return whether they fit."""
    count, word = 0, next_word(state, MOVERS, 0)
    while word != END:
        bits = word_of(state, MOVERS, word)
        while bits:
            if count == state.scanner_limit:
                return False
            state.scanners[count] = 64 * word + lowest_bit(bits)
            bits = without_lowest(bits)
            count += 1
        word = next_word(state, MOVERS, word + 1)
    state.scanner_count = count
    return True


@kernel
def _list_spans(state: State) -> None:
    count, word = 0, next_word(state, MOVERS, 0)
    while word != END:
        if count == 0 or state.spans[count - 1, END_OF_SPAN] != 64 * word:
            state.spans[count, FIRST] = 64 * word + lowest_bit(word_of(state, MOVERS, word))
            count += 1
        state.spans[count - 1, END_OF_SPAN] = least(64 * word + 64, state.used)
        word = next_word(state, MOVERS, word + 1)
    state.span_count = count


@outlined_kernel
def list_bodies(state: State) -> None:
    """Choose the broad phase, and list what it needs. No result depends on the choice."""
    scanning = _list_scanners(state) and _list_groups(state)
    state.indexed &= scanning == state.scanning
    state.scanning, state.listed = scanning, 1
    if not scanning:
        _list_spans(state)


@inline_kernel
def scan(state: State, low: int, high: int, found: int) -> int:
    """Add to `near` the loose slots whose fat boxes overlap a box; return the new count."""
    for index in range(state.group_count):
        first = state.groups[index, _FIRST]
        hits = overlapping_rows(state.fat_low, state.fat_high, first, low, high)
        hits &= state.groups[index, _MEMBERS]
        while hits:
            state.near[found] = first + (lowest_bit(hits) >> 1)
            found += 1
            hits &= hits - 1
    return found


# ---- The lists of neighbours


@inline_kernel
def is_free_at(state: State, slot: int, position: int) -> bool:
    """Is it known that a mover can go to this pair, with nothing within a pixel of its way?"""
    behind = pair_difference(position, pair_at(state.free_low, slot))
    return none_negative(behind | pair_difference(pair_at(state.free_high, slot), position))


@inline_kernel
def _set_free(state: State, slot: int, lowest: int, highest: int) -> None:
    # Whoever passes the limit must be noticed.
    store_pair(state.free_low, slot, pair_greatest(lowest, both(-MAX_COORDINATE)))
    store_pair(state.free_high, slot, pair_least(highest, both(MAX_COORDINATE)))


@inline_kernel
def set_free_everywhere(state: State, slot: int) -> None:
    _set_free(state, slot, both(-MAX_COORDINATE), both(MAX_COORDINATE))


@inline_kernel
def _confine(state: State, slot: int) -> None:
    store_pair(state.free_high, slot, both(-BIAS))


@inline_kernel
def _forget_neighbours(state: State, slot: int) -> None:
    state.neighbours[slot, _LENGTH] = _UNKNOWN
    _confine(state, slot)


@inline_kernel
def _introduce(state: State, slot: int, newcomer: int) -> None:
    neighbours, count = state.neighbours, state.neighbours[slot, _LENGTH]
    for index in range(count):
        if neighbours[slot, index] == newcomer:
            return
    if count >= 0:
        _confine(state, slot)
        neighbours[slot, count] = newcomer
        neighbours[slot, _LENGTH] = select(count == MAX_NEIGHBOURS, _UNKNOWN, count + 1)


@inline_kernel
def _free_within(state: State, slot: int, low: int, high: int) -> None:
    highest = pair_difference(pair_sum(high, both(-BIAS)), pair_at(state.size, slot))
    _set_free(state, slot, pair_sum(low, both(1 - BIAS)), highest)


@inline_kernel
def _keep_neighbours(state: State, slot: int, found: int, low: int, high: int) -> int:
    """Leave in `near` those that a slot could meet in its new fat box, and tell them of it."""
    count = 0
    for index in range(found):
        other = state.near[index]
        matters = other != slot and meet(state, slot, other)
        if matters and reaches_into(state, other, low, high):
            if rarely(are_both_soft(state, slot, other)):
                continue
            state.near[count] = other
            count += 1
            if state.flags[other] & VELOCITY:
                _introduce(state, other, slot)
    return count


@inline_kernel
def _lead(state: State, slot: int, ticks: int) -> int:
    """Guess the pair of pixels that a mover will go in so many ticks."""
    speed = pair_at(state.velocity, slot)
    if state.flags[slot] & ACCELERATION:
        speed = pair_sum(speed, pair_product(pair_at(state.acceleration, slot), both(ticks >> 1)))
    # Close to a hundredth, and a little more.
    ahead = pair_quotient(pair_product(speed, both(21 * ticks)), both(2048))
    return pair_greatest(pair_least(ahead, both(_MAX_LEAD)), both(-_MAX_LEAD))


@outlined_kernel
def _refit(state: State, slot: int, low: int, high: int, ticks: int) -> int:
    """Give a slot a fat box around this one, to last so many more ticks.

    Its neighbours are in `near` too; return their number.
    """
    lead, margin = _lead(state, slot, ticks), least(ticks, 2) * BOTH_AXES
    low, high = pair_sum(low, pair_least(lead, 0)) - margin, high + pair_greatest(lead, 0) + margin
    found = scan(state, low, high, add_statics(state, low, high, 0))
    count = _keep_neighbours(state, slot, found, low, high)
    state.fat_lows[slot], state.fat_highs[slot] = low, high
    for index in range(least(count, MAX_NEIGHBOURS)):
        state.neighbours[slot, index] = state.near[index]
    state.neighbours[slot, _LENGTH] = count if count <= MAX_NEIGHBOURS else _TOO_MANY
    # A pusher's next pixel would clear `caught`.
    if count or (state.features & PUSHES and state.caught[slot, X] | state.caught[slot, Y]):
        _confine(state, slot)
    else:
        _free_within(state, slot, low, high)
    return count


@inline_kernel
def listed_neighbours(state: State, slot: int, low: int, high: int) -> int:
    """Fill `near`, in any order, with all that a mover could meet in a box, and perhaps others."""
    count: int = state.neighbours[slot, _LENGTH]
    if rarely(count < 0 or not contains(state.fat_lows[slot], state.fat_highs[slot], low, high)):
        return _refit(state, slot, low, high, select(count == _TOO_MANY, 0, state.horizon))
    copy_row(state.near, state.neighbours, slot)
    return count


@inline_kernel
def look_ahead_for_all(state: State) -> None:
    """Make the lists that are sure to be needed now, which is quicker than from within each act."""
    for index in range(state.scanner_count):
        slot = state.scanners[index]
        unknown = state.neighbours[slot, _LENGTH] == _UNKNOWN
        if unknown and pair_at(state.velocity, slot) and state.flags[slot] & COLLIDER:
            low, high = sweep_of(state, slot, 0)
            _refit(state, slot, low - BOTH_AXES, high + BOTH_AXES, state.horizon)


@outlined_kernel
def refit_written(state: State) -> None:
    """Catch up with all that was spawned or written."""
    if state.indexed:
        for index in range(state.stale_count):
            slot = state.stale[index]
            _refit(state, slot, low_corner(state, slot), high_corner(state, slot), 0)
    else:
        for index in range(state.group_count):
            first = state.groups[index, _FIRST]
            fit_rows(state.fat_low, state.fat_high, state.position, state.size, first)
        for index in range(state.scanner_count):
            _forget_neighbours(state, state.scanners[index])
        state.indexed = 1
    forget_stale(state)
