"""Unobstructed motion. The loops over lanes have no branches, so that LLVM vectorises them."""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import (
    narrow_greatest,
    narrow_least,
    narrow_quotient,
    narrow_remainder,
    narrow_sum,
    select,
)
from ecs._limits import CENTIPIXELS, MAX_COORDINATE
from ecs._state import ACCELERATION, PERIOD, VELOCITY, State, X, Y
from ecs.systems.boxes import BIAS

_BOTH_LANES = 0x0101


@kernel
def count_down(state: State) -> None:
    if state.features & PERIOD:
        for slot in range(state.used):
            resting = state.wait[slot] > 1
            state.resting[slot] = resting
            state.wait[slot] = select(resting, state.wait[slot] - 1, state.period[slot])


@inline_kernel
def mark_due(state: State, first: int, end: int) -> None:
    for slot in range(first, end):
        due = (state.flags[slot] & VELOCITY != 0) & (state.resting[slot] == 0)
        state.pending[slot] = select(due, _BOTH_LANES, 0)


@inline_kernel
def _next_velocity(state: State, lane: int, accelerated: bool) -> int:
    velocity: int = state.velocity_lanes[lane]
    if not accelerated:
        return velocity
    terminal = state.terminal_lanes[lane]
    pulled = velocity + select(state.pending_lanes[lane], state.acceleration_lanes[lane], 0)
    capped = narrow_least(pulled, narrow_greatest(terminal, velocity))
    return narrow_greatest(capped, narrow_least(-terminal, velocity))


@inline_kernel
def _travel(state: State, lane: int, velocity: int) -> int:
    """Return the centi-pixels that an act has to spend."""
    return narrow_sum(state.remainder_lanes[lane], select(state.pending_lanes[lane], velocity, 0))


@inline_kernel
def _whole_pixels(travel: int) -> int:
    # Flooring would move a slow body left at once but right only later.
    return narrow_quotient(travel, CENTIPIXELS)


@inline_kernel
def take_pixels(state: State, lane: int, accelerated: bool) -> int:
    """Do a pending act's arithmetic on one axis; return the signed pixels to walk."""
    velocity = _next_velocity(state, lane, accelerated)
    travel = _travel(state, lane, velocity)
    if accelerated:
        state.velocity_lanes[lane] = velocity
    state.remainder_lanes[lane] = narrow_remainder(travel, CENTIPIXELS)
    return _whole_pixels(travel)


@inline_kernel
def _plan_lanes(state: State, accelerated: bool) -> None:
    for lane in range(2 * state.first_mover, 2 * state.end_of_movers):
        pixels = _whole_pixels(_travel(state, lane, _next_velocity(state, lane, accelerated)))
        start = narrow_sum(state.position_lanes[lane], BIAS)
        low = narrow_sum(start, narrow_least(pixels, 0))
        high = narrow_sum(start, narrow_greatest(pixels, 0) + state.size_lanes[lane] - 1)
        state.sweep_low_lanes[lane] = low
        state.sweep_high_lanes[lane] = high
        room = narrow_least(
            low - state.envelope_low_lanes[lane], state.envelope_high_lanes[lane] - high
        )
        enveloped = (state.pending_lanes[lane] != 0) & (state.size_lanes[lane] != 0)
        state.tally[0] += enveloped & (room < 0)


@kernel
def plan_sweeps(state: State) -> int:
    """Set each sweep to the unobstructed path; return about how many leave their envelope."""
    state.tally[0] = 0
    if state.features & ACCELERATION:
        _plan_lanes(state, True)
    else:
        _plan_lanes(state, False)
    return int(state.tally[0])


@inline_kernel
def _drift_lane(state: State, lane: int, accelerated: bool) -> None:
    pixels = take_pixels(state, lane, accelerated)
    state.position_lanes[lane] = narrow_sum(state.position_lanes[lane], pixels)
    state.pending_lanes[lane] = 0


@kernel
def drift(state: State, slot: int) -> None:
    """Give one pending mover its act, with nothing in the way."""
    _drift_lane(state, 2 * slot + X, state.features & ACCELERATION != 0)
    _drift_lane(state, 2 * slot + Y, state.features & ACCELERATION != 0)


@inline_kernel
def _drift_lanes(state: State, accelerated: bool) -> None:
    for lane in range(2 * state.first_mover, 2 * state.end_of_movers):
        _drift_lane(state, lane, accelerated)
        position = state.position_lanes[lane]
        state.tally[0] |= MAX_COORDINATE - narrow_greatest(position, -position)


@kernel
def drift_all(state: State) -> bool:
    """Do so for all that are still pending; return whether any mover is past the limit."""
    state.tally[0] = 0
    if state.features & ACCELERATION:
        _drift_lanes(state, True)
    else:
        _drift_lanes(state, False)
    return bool(state.tally[0] < 0)
