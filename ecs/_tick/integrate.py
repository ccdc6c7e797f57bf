"""Unobstructed motion. The loops over lanes have no branches, so that LLVM vectorises them."""

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import (
    lowest_bit,
    narrow_greatest,
    narrow_least,
    narrow_quotient,
    narrow_remainder,
    narrow_sum,
    rarely,
    select,
    without_lowest,
)
from ecs._compile.loops import wide_range
from ecs._compile.pairs import (
    QUAD,
    Pairs,
    both,
    pair_at,
    pair_difference,
    pair_greatest,
    pair_least,
    pair_product,
    pair_quotient,
    pair_sum,
    quad_at,
    row_of,
    select_rows,
    store_pair,
    store_quad,
    unequal_rows,
)
from ecs._data.limits import CENTIPIXELS, MAX_COORDINATE
from ecs._data.schema import ACCELERATION, BIAS, PERIODIC, SOFT, VELOCITY, State, X, Y
from ecs._tick.clearance import rows_not_free
from ecs._tick.members import END, count_members_down, make_idle, next_word
from ecs._tick.scanning import END_OF_SPAN, FIRST, MEMBERS

_BOTH_LANES = 0x0101
# A mover with either flag counts as `accelerated` here: more than its velocity may move it.
FORCED = ACCELERATION | SOFT


@inline_kernel
def count_down(state: State) -> None:
    word = 0
    while word != END:
        resting = count_members_down(state, PERIODIC, word, state.untracked_wait, state.period)
        make_idle(state, word, resting)
        word = next_word(state, PERIODIC, word + 1)


@kernel
def mark_due(state: State) -> None:
    for span in range(state.span_count):
        for slot in wide_range(state.spans[span, FIRST], state.spans[span, END_OF_SPAN]):
            state.pending[slot] = select(state.flags[slot] & VELOCITY, _BOTH_LANES, 0)
    for index in range(state.idle_count):
        word = state.idle_words[index]
        bits = state.idle[word]
        while bits:
            state.pending[word << 6 | lowest_bit(bits)] = 0
            bits = without_lowest(bits)


@inline_kernel
def _next_velocity(state: State, lane: int, due: int, accelerated: bool) -> int:
    velocity: int = state.velocity_lanes[lane]
    if not accelerated:
        return velocity
    terminal = state.terminal_lanes[lane]
    pulled = velocity + select(due, state.acceleration_lanes[lane], 0)
    capped = narrow_least(pulled, narrow_greatest(terminal, velocity))
    return narrow_greatest(capped, narrow_least(-terminal, velocity))


@inline_kernel
def _travel(state: State, lane: int, due: int, velocity: int, accelerated: bool) -> int:
    """Return the centi-pixels that an act has to spend."""
    step = narrow_sum(velocity, state.shove_lanes[lane]) if accelerated else velocity
    return narrow_sum(state.remainder_lanes[lane], select(due, step, 0))


@inline_kernel
def _whole_pixels(travel: int) -> int:
    # Flooring would move a slow body left at once but right only later.
    return narrow_quotient(travel, CENTIPIXELS)


@inline_kernel
def _take_lane_pixels(state: State, lane: int, due: int, accelerated: bool) -> int:
    """Do an act's arithmetic on one axis, if it is due; return the signed pixels to walk."""
    velocity = _next_velocity(state, lane, due, accelerated)
    travel = _travel(state, lane, due, velocity, accelerated)
    if accelerated:
        state.velocity_lanes[lane] = velocity
    state.remainder_lanes[lane] = narrow_remainder(travel, CENTIPIXELS)
    return _whole_pixels(travel)


# ---- The same by pairs, for one mover or for a quad of slots


@inline_kernel
def _accelerated(velocity: Pairs, acceleration: Pairs, terminal: Pairs) -> Pairs:
    capped = pair_least(pair_sum(velocity, acceleration), pair_greatest(terminal, velocity))
    return pair_greatest(capped, pair_least(pair_product(terminal, both(-1)), velocity))


@inline_kernel
def _pixels_in(travel: Pairs) -> Pairs:
    return pair_quotient(travel, both(CENTIPIXELS))


@inline_kernel
def _left_of(travel: Pairs) -> Pairs:
    return pair_difference(travel, pair_product(_pixels_in(travel), both(CENTIPIXELS)))


@inline_kernel
def take_pixels(state: State, slot: int, flags: int) -> int:
    """Do the arithmetic of an act for a mover with these flags; return the pixels to walk."""
    step = pair_at(state.velocity, slot)
    if flags & FORCED:
        step = _accelerated(step, pair_at(state.acceleration, slot), pair_at(state.terminal, slot))
        store_pair(state.velocity, slot, step)
        step = pair_sum(step, pair_at(state.shove, slot))
    travel = pair_sum(pair_at(state.remainder, slot), step)
    store_pair(state.remainder, slot, _left_of(travel))
    return _pixels_in(travel)


@inline_kernel
def drift_until_walker(state: State, first: int, due: int) -> tuple[int, int]:
    """Give acts to the rows of a quad that are due, up to the first that is not free to just move.

    Return that row, or else QUAD, and the pixels that it has yet to walk.
    """
    velocity = faster = step = quad_at(state.velocity, first)
    if state.features & FORCED:
        pull, terminal = quad_at(state.acceleration, first), quad_at(state.terminal, first)
        faster = _accelerated(velocity, pull, terminal)
        step = pair_sum(faster, quad_at(state.shove, first))
    elif not unequal_rows(velocity, 0):
        return QUAD, 0
    remainder, position = quad_at(state.remainder, first), quad_at(state.position, first)
    travel = pair_sum(remainder, select_rows(due, step, 0))
    pixels, left = _pixels_in(travel), _left_of(travel)
    end, row, walk = pair_sum(position, pixels), QUAD, 0
    walkers = rows_not_free(state, first, position, end)
    if rarely(walkers):
        row = lowest_bit(walkers)
        walk, due = row_of(pixels, row), due & (2 << row) - 1
        end, left = select_rows(due ^ 1 << row, end, position), select_rows(due, left, remainder)
    store_quad(state.position, first, end)
    store_quad(state.remainder, first, left)
    if state.features & FORCED:
        store_quad(state.velocity, first, select_rows(due, faster, velocity))
    return row, walk


@inline_kernel
def _drift_quad(state: State, index: int, acts: int, testing: bool, moving: bool) -> bool:
    """Return False, and move nobody, if a test finds that some mover is not free to."""
    first, movers = state.quads[index, FIRST], state.quads[index, MEMBERS]
    steps = pair_product(quad_at(state.velocity, first), both(acts))
    travel = pair_sum(quad_at(state.remainder, first), select_rows(movers, steps, 0))
    position = quad_at(state.position, first)
    end = pair_sum(position, _pixels_in(travel))
    if testing and rows_not_free(state, first, position, end):
        return False
    if moving:
        store_quad(state.position, first, end)
        store_quad(state.remainder, first, _left_of(travel))
    return True


@inline_kernel
def drift_freely(state: State, acts: int) -> bool:
    """Give every listed mover so many acts at once, if all are free to; return whether they are."""
    last = state.quad_count - 1
    for index in range(last + 1):
        if not _drift_quad(state, index, acts, True, index == last):
            return False
    for index in range(last):
        _drift_quad(state, index, acts, False, True)
    return True


# ---- All the movers of a large world


@inline_kernel
def _plan_lanes(state: State, span: int, accelerated: bool) -> None:
    for lane in wide_range(2 * state.spans[span, FIRST], 2 * state.spans[span, END_OF_SPAN]):
        due = state.pending_lanes[lane]
        velocity = _next_velocity(state, lane, due, accelerated)
        pixels = _whole_pixels(_travel(state, lane, due, velocity, accelerated))
        start = narrow_sum(state.position_lanes[lane], BIAS)
        low = narrow_sum(start, narrow_least(pixels, 0))
        high = narrow_sum(start, narrow_greatest(pixels, 0) + state.size_lanes[lane] - 1)
        state.sweep_low_lanes[lane] = low
        state.sweep_high_lanes[lane] = high
        room = narrow_least(low - state.fat_low_lanes[lane], state.fat_high_lanes[lane] - high)
        boxed = (due != 0) & (state.size_lanes[lane] != 0)
        state.tally[0] += boxed & (room < 0)


@kernel
def plan_sweeps(state: State) -> int:
    """Set each sweep to the unobstructed path; return about how many leave their fat box."""
    state.tally[0] = 0
    for span in range(state.span_count):
        if state.features & FORCED:
            _plan_lanes(state, span, True)
        else:
            _plan_lanes(state, span, False)
    return int(state.tally[0])


@inline_kernel
def _drift_lane(state: State, lane: int, accelerated: bool) -> None:
    pixels = _take_lane_pixels(state, lane, state.pending_lanes[lane], accelerated)
    state.position_lanes[lane] = narrow_sum(state.position_lanes[lane], pixels)
    state.pending_lanes[lane] = 0


@outlined_kernel
def drift(state: State, slot: int) -> None:
    """Give one pending mover its act, with nothing in the way."""
    _drift_lane(state, 2 * slot + X, state.features & FORCED != 0)
    _drift_lane(state, 2 * slot + Y, state.features & FORCED != 0)


@inline_kernel
def _drift_lanes(state: State, span: int, accelerated: bool) -> None:
    for lane in wide_range(2 * state.spans[span, FIRST], 2 * state.spans[span, END_OF_SPAN]):
        _drift_lane(state, lane, accelerated)
        position = state.position_lanes[lane]
        state.tally[0] |= MAX_COORDINATE - narrow_greatest(position, -position)


@kernel
def drift_all(state: State) -> None:
    """Do so for all that are still pending."""
    state.tally[0] = 0
    for span in range(state.span_count):
        if state.features & FORCED:
            _drift_lanes(state, span, True)
        else:
            _drift_lanes(state, span, False)
    state.escaping |= state.tally[0] < 0
