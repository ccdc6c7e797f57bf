"""Unobstructed motion. The loops over lanes have no branches, so that LLVM vectorises them."""

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import (
    lowest_bit,
    narrow_greatest,
    narrow_least,
    narrow_quotient,
    narrow_remainder,
    narrow_sum,
    select,
    without_lowest,
)
from ecs._compile.loops import wide_range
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
from ecs._data.limits import CENTIPIXELS, MAX_COORDINATE
from ecs._data.schema import ACCELERATION, BIAS, PERIODIC, SOFT, VELOCITY, State, X, Y
from ecs._tick.members import END, next_word, word_of
from ecs._tick.scanning import END_OF_SPAN, FIRST, is_free_at

_BOTH_LANES = 0x0101
# A mover with either flag counts as `accelerated` here: more than its velocity may move it.
FORCED = ACCELERATION | SOFT


@outlined_kernel
def count_down(state: State) -> None:
    count, word = 0, next_word(state, PERIODIC, 0)
    while word != END:
        bits = word_of(state, PERIODIC, word)
        while bits:
            slot, bits = word << 6 | lowest_bit(bits), without_lowest(bits)
            resting = state.wait[slot] > 1
            state.wait[slot] = select(resting, state.wait[slot] - 1, state.period[slot])
            state.resting[slot], state.rested[count] = resting, slot
            count += resting
        word = next_word(state, PERIODIC, word + 1)
    state.rested_count = count


@kernel
def wake(state: State) -> None:
    """Leave nobody resting in the scratch, which another world may use next."""
    for index in range(state.rested_count):
        state.resting[state.rested[index]] = 0
    state.rested_count = 0


@kernel
def mark_due(state: State) -> None:
    for span in range(state.span_count):
        for slot in wide_range(state.spans[span, FIRST], state.spans[span, END_OF_SPAN]):
            due = (state.flags[slot] & VELOCITY != 0) & (state.resting[slot] == 0)
            state.pending[slot] = select(due, _BOTH_LANES, 0)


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


# ---- The same for one mover at a time, by pairs


@inline_kernel
def _accelerate(state: State, slot: int, velocity: int) -> int:
    terminal = pair_at(state.terminal, slot)
    pulled = pair_sum(velocity, pair_at(state.acceleration, slot))
    capped = pair_least(pulled, pair_greatest(terminal, velocity))
    velocity = pair_greatest(capped, pair_least(pair_difference(0, terminal), velocity))
    store_pair(state.velocity, slot, velocity)
    return velocity


@inline_kernel
def _spend(state: State, slot: int, step: int) -> int:
    """Add a pair of centi-pixels to the remainder, and take out the whole pixels."""
    travel = pair_sum(pair_at(state.remainder, slot), step)
    pixels = pair_quotient(travel, both(CENTIPIXELS))
    left = pair_difference(travel, pair_product(pixels, both(CENTIPIXELS)))
    store_pair(state.remainder, slot, left)
    return pixels


@inline_kernel
def take_pixels(state: State, slot: int, flags: int) -> int:
    """Do the arithmetic of an act for a mover with these flags; return the pixels to walk."""
    step = pair_at(state.velocity, slot)
    if flags & FORCED:
        step = pair_sum(_accelerate(state, slot, step), pair_at(state.shove, slot))
    return _spend(state, slot, step)


@inline_kernel
def drift_freely(state: State, acts: int) -> bool:
    """Give every listed mover so many acts at once, if all are free to; return whether they are."""
    for index in range(state.scanner_count):
        slot = state.scanners[index]
        step = pair_product(pair_at(state.velocity, slot), both(acts))
        pixels = pair_quotient(pair_sum(pair_at(state.remainder, slot), step), both(CENTIPIXELS))
        if step and not is_free_at(state, slot, pair_sum(pair_at(state.position, slot), pixels)):
            return False
    for index in range(state.scanner_count):
        slot = state.scanners[index]
        pixels = _spend(state, slot, pair_product(pair_at(state.velocity, slot), both(acts)))
        store_pair(state.position, slot, pair_sum(pair_at(state.position, slot), pixels))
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
