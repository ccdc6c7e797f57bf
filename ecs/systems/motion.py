"""Unobstructed motion. The loops over lanes have no branches, so that LLVM vectorises them."""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import greatest, least, narrow, narrow_quotient, select
from ecs._limits import CENTIPIXELS, MAX_COORDINATE
from ecs._state import ACCELERATION, COLLIDER, PERIOD, VELOCITY, State
from ecs.systems.boxes import BIAS

# Bits of each byte of `pending`.
_DUE = 1
_COLLIDES = 2
_BOTH_LANES = 0x0101


@kernel
def count_down(state: State) -> None:
    if state.features & PERIOD:
        for slot in range(state.used):
            left = narrow(state.wait[slot] - 1)
            state.resting[slot] = left > 0
            state.wait[slot] = select(left > 0, left, state.period[slot])


@kernel
def mark_due(state: State) -> None:
    for slot in range(state.first_mover, state.end_of_movers):
        flags = state.flags[slot]
        lanes = select(flags & COLLIDER, (_DUE | _COLLIDES) * _BOTH_LANES, _DUE * _BOTH_LANES)
        state.pending[slot] = select((flags & VELOCITY != 0) & (state.resting[slot] == 0), lanes, 0)


@inline_kernel
def _next_velocity(state: State, lane: int, accelerated: bool) -> int:
    velocity: int = state.velocity_lanes[lane]
    if not accelerated:
        return velocity
    terminal = state.terminal_lanes[lane]
    pulled = narrow(velocity + select(state.pending_lanes[lane], state.acceleration_lanes[lane], 0))
    return greatest(least(pulled, greatest(terminal, velocity)), least(narrow(-terminal), velocity))


@inline_kernel
def _travel(state: State, lane: int, velocity: int) -> int:
    """Return the centi-pixels that an act has to spend."""
    return narrow(state.remainder_lanes[lane] + select(state.pending_lanes[lane], velocity, 0))


@inline_kernel
def _whole_pixels(travel: int) -> int:
    # Flooring would move a slow body left at once but right only later.
    return narrow_quotient(travel, CENTIPIXELS)


@inline_kernel
def take_pixels(state: State, lane: int, accelerated: bool) -> int:
    """Do a pending act's arithmetic on one axis; return the signed pixels to walk."""
    velocity = _next_velocity(state, lane, accelerated)
    travel = _travel(state, lane, velocity)
    pixels = _whole_pixels(travel)
    if accelerated:
        state.velocity_lanes[lane] = velocity
    state.remainder_lanes[lane] = travel - pixels * CENTIPIXELS
    return pixels


@inline_kernel
def _plan_lanes(state: State, accelerated: bool) -> int:
    outside = 0
    for lane in range(2 * state.first_mover, 2 * state.end_of_movers):
        pixels = _whole_pixels(_travel(state, lane, _next_velocity(state, lane, accelerated)))
        start = state.position_lanes[lane] + BIAS
        low = narrow(start + least(pixels, 0))
        high = narrow(start + greatest(pixels, 0) + state.size_lanes[lane] - 1)
        leaves = (low < state.envelope_low_lanes[lane]) | (high > state.envelope_high_lanes[lane])
        outside = narrow(outside + (leaves & (state.pending_lanes[lane] > _DUE)))
        state.sweep_low_lanes[lane] = low
        state.sweep_high_lanes[lane] = high
    return outside


@kernel
def plan_sweeps(state: State) -> int:
    """Set each sweep to the unobstructed path; return about how many leave their envelope."""
    if state.features & ACCELERATION:
        return _plan_lanes(state, True)
    return _plan_lanes(state, False)


@inline_kernel
def _drift_lanes(state: State, first: int, end: int, accelerated: bool) -> bool:
    farthest = 0
    for lane in range(2 * first, 2 * end):
        position = narrow(state.position_lanes[lane] + take_pixels(state, lane, accelerated))
        state.position_lanes[lane] = position
        state.pending_lanes[lane] = 0
        farthest = greatest(farthest, greatest(position, narrow(-position)))
    return farthest > MAX_COORDINATE


@kernel
def drift(state: State, slot: int) -> None:
    """Give one pending mover its act, with nothing in the way."""
    _drift_lanes(state, slot, slot + 1, True)


@kernel
def drift_all(state: State) -> bool:
    """Do so for all that are still pending; return whether any mover is past the limit."""
    if state.features & ACCELERATION:
        return _drift_lanes(state, state.first_mover, state.end_of_movers, True)
    return _drift_lanes(state, state.first_mover, state.end_of_movers, False)
