"""The broad phase of a world with few loose colliders, which are scanned four at a time.

Every loose collider stays inside its fat box, which reaches some ticks ahead. A mover lists the
statics that reach into that box, and the loose colliders whose own fat boxes do. Where it is clear
of them all, as `clearance.py` works out, it just moves. One that would leave its box takes a new
one, and scans the others again.

A world of a batch starts afresh in each step, since others have used the scratch in between. Bodies
that fall hit their floor too often for that to pay. So such a world stays without fat boxes, which
`indexed` tells, and each act searches its own sweep. With many movers, `broad_phase.py` takes over.
"""

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import (
    bit,
    bit_count,
    bits_at,
    bits_from,
    greatest,
    least,
    lowest_bit,
    rarely,
    select,
    without_lowest,
)
from ecs._compile.memory import copy_row
from ecs._compile.pairs import (
    QUAD,
    Pairs,
    both,
    equal_rows,
    pair_at,
    pair_difference,
    pair_greatest,
    pair_least,
    pair_product,
    pair_shifted,
    pair_sum,
    quad_at,
    quad_of,
    select_rows,
    store_pair,
    store_quad,
    unequal_rows,
)
from ecs._compile.vectors import fit_rows
from ecs._data.schema import (
    ACCELERATED,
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
)
from ecs._tick.boxes import contains, high_corner, low_corner, rows_overlapping
from ecs._tick.clearance import confine, free_in, keep_clear_of
from ecs._tick.members import END, next_word, word_of
from ecs._tick.patches import list_statics, patches_fail
from ecs._tick.solids import are_both_soft, has_caught, meet
from ecs._tick.static_tree import add_statics
from ecs._tick.storage import forget_stale

# The fields of a row of `quads`: the first of four slots, and a bit for each mover among them.
# A row of `runs` is the same for loose colliders, and has the last of the groups that cover them.
FIRST, MEMBERS, _LAST_GROUP = range(3)
# A row of `spans`, which is a run of slots that has movers in every word, has this instead.
END_OF_SPAN = 1
# A row of `neighbours` has slots, and last their number. These numbers mean that there is no list:
# none has been made, or the latest did not fit.
_LENGTH = MAX_NEIGHBOURS
_UNKNOWN, _TOO_MANY = -1, -2

# A fat box reaches at most this many ticks and pixels ahead, and this many pixels to each side.
MAX_HORIZON, _MAX_LEAD, _MARGIN = 12, 96, 2
# In a short run, a fat box costs a falling body about three times what it saves any other.
_MOVERS_A_FALLER = 4
# Up to so many, scanning is quicker than grids. With more, it is only while few of them walk.
FEW_MOVERS, _MOVERS_A_WALKER = 40, 3
# The strain, for each mover, at which a world changes to grids, and for how long it keeps them.
_MOST_STRAIN, _STRAINED_TICKS = 16, 2048


# ---- Who is loose


@inline_kernel
def _list_runs(state: State) -> bool:
    """Cover the loose colliders with groups of slots, in runs; return whether there are few."""
    count, groups, word, state.loose_statics = 0, 0, next_word(state, LOOSE, 0), 0
    while word != END:
        first, bits = 64 * word, word_of(state, LOOSE, word)
        state.loose_statics |= bits & ~word_of(state, MOVERS, word)
        while bits:
            first, bits = first + lowest_bit(bits), bits_from(bits, lowest_bit(bits))
            state.runs[count, FIRST], members, length = first, bits, 0
            while bits & (1 << GROUP) - 1:
                bits, length, groups = bits_from(bits, GROUP), length + GROUP, groups + 1
            if groups >= MAX_GROUPS:
                return False
            state.runs[count, MEMBERS] = members ^ bits_at(bits, length)
            state.runs[count, _LAST_GROUP] = first + length - GROUP
            first, count = first + length, count + 1
        word = next_word(state, LOOSE, word + 1)
    state.run_count = count
    return True


@inline_kernel
def _count_movers(state: State) -> bool:
    """Return whether there are few."""
    movers, falling, word = 0, 0, 0
    limit = select(state.tick < state.strained_until, FEW_MOVERS, state.scanner_limit)
    while word != END:
        bits = word_of(state, MOVERS, word)
        movers += bit_count(bits)
        falling += bit_count(bits & word_of(state, ACCELERATED, word))
        if movers > limit:
            return False
        word = next_word(state, MOVERS, word + 1)
    state.mover_count, state.quad_count = movers, 0
    state.restless = movers <= _MOVERS_A_FALLER * falling + state.searcher_allowance
    return True


@outlined_kernel
def _list_quads(state: State) -> None:
    """Cover the movers with quads of slots. Only a world with fat boxes needs them."""
    count, word = 0, 0
    while word != END:
        bits = word_of(state, MOVERS, word)
        while bits:
            place = lowest_bit(bits)
            members = bits_from(bits, place) & (1 << QUAD) - 1
            state.quads[count, FIRST], state.quads[count, MEMBERS] = 64 * word + place, members
            count, bits = count + 1, bits ^ bits_at(members, place)
        word = next_word(state, MOVERS, word + 1)
    state.quad_count = count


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


@inline_kernel
def words_of_span(state: State, span: int) -> tuple[int, int]:
    """Return the range of a bit set's words that hold a span's slots."""
    return state.spans[span, FIRST] >> 6, state.spans[span, END_OF_SPAN] + 63 >> 6


@outlined_kernel
def list_bodies(state: State) -> None:
    """Choose the broad phase, and list what it needs. No result depends on the choice."""
    movers, loose, small = word_of(state, MOVERS, 0), word_of(state, LOOSE, 0), state.used <= 64
    # A batch's worlds mostly have their bodies in the same slots, even if `start` has spawned them.
    if small and state.reusable and movers == state.last_movers and loose == state.last_loose:
        state.listed = 1
        return
    state.reusable, state.last_movers, state.last_loose = 0, movers, loose
    scanning = _count_movers(state) and _list_runs(state)
    state.indexed &= scanning == state.scanning
    state.scanning, state.listed, state.reusable = scanning, 1, small and scanning
    if not scanning:
        _list_spans(state)
    elif state.indexed:
        _list_quads(state)


@outlined_kernel
def note_walkers(state: State, walkers: int) -> None:
    """Change to grids for a while, if many movers have had to walk for some ticks."""
    state.strain = greatest(state.strain + _MOVERS_A_WALKER * walkers - state.mover_count, 0)
    if state.strain > _MOST_STRAIN * state.mover_count:
        state.strained_until = state.tick + _STRAINED_TICKS
        state.strain = state.listed = state.reusable = 0


@inline_kernel
def _rows_within(state: State, first: int, low: int, high: int, fat: bool) -> int:
    """Return a bit for each row of a quad that overlaps a box."""
    if fat:
        lows, highs = quad_at(state.fat_low, first), quad_at(state.fat_high, first)
        return rows_overlapping(lows, highs, low, high)
    position = quad_at(state.position, first)
    lowest = pair_difference(quad_of(pair_sum(low, both(1 - BIAS))), quad_at(state.size, first))
    nearest = pair_least(pair_greatest(position, lowest), pair_sum(high, both(-BIAS)))
    return equal_rows(nearest, position)


@inline_kernel
def scan(state: State, low: int, high: int, found: int, unless: int, fat: bool) -> int:
    """Add to `near` the loose slots, but one, that overlap a box; return the new count.

    It is their fat boxes that do so, or else their bounds.
    """
    for index in range(state.run_count):
        first, group, hits = state.runs[index, FIRST], state.runs[index, _LAST_GROUP], 0
        while True:
            hits = bits_at(hits, QUAD) | _rows_within(state, group + QUAD, low, high, fat)
            hits = bits_at(hits, QUAD) | _rows_within(state, group, low, high, fat)
            if group == first:
                break
            group -= GROUP
        own = select(0 <= unless - first < 64, bit(unless - first), 0)
        hits &= state.runs[index, MEMBERS] & ~own
        while hits:
            state.near[found] = first + lowest_bit(hits)
            found, hits = found + 1, without_lowest(hits)
    return found


# ---- Fat boxes


@inline_kernel
def _ticks_ahead(state: State) -> int:
    """Return how many ticks after this one a new fat box should last."""
    left = state.horizon - state.tick
    return greatest(least(left, MAX_HORIZON), 0) if state.spare else MAX_HORIZON


@inline_kernel
def _lead(velocity: Pairs, acceleration: Pairs, ticks: int) -> Pairs:
    """Guess the pixels that a mover will go in so many ticks."""
    speed = pair_sum(velocity, pair_product(acceleration, both(ticks >> 1)))
    # Close to a hundredth, and a little more.
    ahead = pair_shifted(pair_sum(pair_product(speed, both(21 * ticks)), both(1024)), both(11))
    return pair_greatest(pair_least(ahead, both(_MAX_LEAD)), both(-_MAX_LEAD))


@inline_kernel
def _fattened(low: Pairs, high: Pairs, lead: Pairs, margin: int) -> tuple[Pairs, Pairs]:
    low, high = pair_sum(low, pair_least(lead, 0)), pair_sum(high, pair_greatest(lead, 0))
    return pair_difference(low, both(margin)), pair_sum(high, both(margin))


# ---- The lists of neighbours


@inline_kernel
def _forget_neighbours(state: State, slot: int) -> None:
    state.neighbours[slot, _LENGTH] = _UNKNOWN
    confine(state, slot)


@inline_kernel
def _introduce(state: State, slot: int, newcomer: int) -> None:
    neighbours, count = state.neighbours, state.neighbours[slot, _LENGTH]
    confine(state, slot)
    for index in range(count):
        if neighbours[slot, index] == newcomer:
            return
    if count >= 0:
        neighbours[slot, count] = newcomer
        neighbours[slot, _LENGTH] = select(count == MAX_NEIGHBOURS, _UNKNOWN, count + 1)


@inline_kernel
def _list_neighbours(state: State, slot: int, low: int, high: int, newcomer: bool) -> int:
    """List those that a slot could meet in its fat box, in `near` too; return their number.

    A `newcomer` also tells them of itself, since their lists were made without its new box.
    """
    count = 0
    # Refits are mostly for long runs, whose fat boxes are too large for patches.
    found = add_statics(state, low, high, 0) if newcomer else list_statics(state, slot, low, high)
    for index in range(scan(state, low, high, found, slot, True)):
        other = state.near[index]
        matters = meet(state, slot, other) and not rarely(are_both_soft(state, slot, other))
        if matters and keep_clear_of(state, slot, other, low, high):
            state.near[count] = state.neighbours[slot, count & MAX_NEIGHBOURS] = other
            count += 1
            if newcomer and state.flags[other] & VELOCITY:
                _introduce(state, other, slot)
    state.neighbours[slot, _LENGTH] = count if count <= MAX_NEIGHBOURS else _TOO_MANY
    if state.features & PUSHES and has_caught(state, slot):
        confine(state, slot)
    return count


@outlined_kernel
def _refit(state: State, slot: int, low: int, high: int, ticks: int) -> int:
    """Give a slot a fat box around this one, to last so many more ticks; list its neighbours."""
    lead = _lead(pair_at(state.velocity, slot), pair_at(state.acceleration, slot), ticks)
    low, high = _fattened(low, high, lead, least(ticks, _MARGIN))
    lowest, highest = free_in(low, high, pair_at(state.size, slot))
    store_pair(state.free_low, slot, lowest)
    store_pair(state.free_high, slot, highest)
    count = _list_neighbours(state, slot, low, high, True)
    store_pair(state.fat_low, slot, low)
    store_pair(state.fat_high, slot, high)
    return count


@inline_kernel
def search(state: State, slot: int, low: int, high: int) -> int:
    """Do as `listed_neighbours` does, with no need of fat boxes."""
    return scan(state, low, high, list_statics(state, slot, low, high), slot, False)


@inline_kernel
def listed_neighbours(state: State, slot: int, low: int, high: int) -> int:
    """Fill `near`, in any order, with all that a mover could meet in a box, and perhaps others."""
    count: int = state.neighbours[slot, _LENGTH]
    fat_low, fat_high = pair_at(state.fat_low, slot), pair_at(state.fat_high, slot)
    if rarely(count < 0 or not contains(fat_low, fat_high, low, high)):
        return _refit(state, slot, low, high, select(count == _TOO_MANY, 0, _ticks_ahead(state)))
    copy_row(state.near, state.neighbours, slot)
    return count


# ---- Starting afresh, and catching up with writes


@inline_kernel
def _fit_tightly(state: State) -> None:
    for index in range(state.run_count):
        for group in range(state.runs[index, FIRST], state.runs[index, _LAST_GROUP] + 1, GROUP):
            fit_rows(state.fat_low, state.fat_high, state.position, state.size, group)


@inline_kernel
def _fatten_quad(state: State, first: int, movers: int, ticks: int) -> None:
    """Give fat boxes to those of a quad that are moving, as if none of them had a neighbour."""
    velocity, size = quad_at(state.velocity, first), quad_at(state.size, first)
    low = pair_sum(quad_at(state.position, first), both(BIAS))
    high = pair_sum(low, pair_sum(size, both(-1)))
    lead = _lead(velocity, quad_at(state.acceleration, first), ticks)
    fat_low, fat_high = _fattened(low, high, lead, 1 + least(ticks, _MARGIN))
    moving = movers & unequal_rows(velocity, 0)
    store_quad(state.fat_low, first, select_rows(moving, fat_low, low))
    store_quad(state.fat_high, first, select_rows(moving, fat_high, high))
    lowest, highest = free_in(fat_low, fat_high, size)
    store_quad(state.free_low, first, lowest)
    store_quad(state.free_high, first, highest)


@outlined_kernel
def look_ahead_for_all(state: State) -> None:
    """Start afresh, with the lists that are sure to be needed. That is quicker than one by one."""
    if not state.quad_count:
        _list_quads(state)
    if state.loose_statics:
        _fit_tightly(state)
    forget_stale(state)
    state.indexed, ticks = 1, _ticks_ahead(state)
    for index in range(state.quad_count):
        _fatten_quad(state, state.quads[index, FIRST], state.quads[index, MEMBERS], ticks)
    for index in range(state.quad_count):
        first, movers = state.quads[index, FIRST], state.quads[index, MEMBERS]
        while movers:
            slot, movers = first + lowest_bit(movers), without_lowest(movers)
            if pair_at(state.velocity, slot) and state.flags[slot] & COLLIDER:
                low, high = pair_at(state.fat_low, slot), pair_at(state.fat_high, slot)
                _list_neighbours(state, slot, low, high, False)
            else:
                _forget_neighbours(state, slot)


@outlined_kernel
def _refit_written(state: State) -> None:
    for index in range(state.stale_count):
        slot = state.stale[index]
        _refit(state, slot, low_corner(state, slot), high_corner(state, slot), 0)
    forget_stale(state)


@inline_kernel
def _gains_by_fat_boxes(state: State) -> bool:
    long_run = state.spare != 0 and state.horizon - state.tick > MAX_HORIZON
    return not state.restless or long_run or patches_fail(state)


@inline_kernel
def update_fat_boxes(state: State) -> None:
    """Catch up with all that was spawned or written, unless the movers are to do without."""
    if not state.indexed:
        if _gains_by_fat_boxes(state):
            look_ahead_for_all(state)
    elif state.stale_count:
        _refit_written(state)
