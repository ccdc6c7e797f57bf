"""What a mover does about a blocked pixel. Its blockers are in `blockers`, its walk in `rest`."""

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import greatest, least
from ecs._data.limits import CENTIPIXELS, MAX_SPEED
from ecs._data.schema import ACCELERATION, PERIOD, SOFT, State, X, Y
from ecs._tick.arithmetic import quotient
from ecs._tick.builtins import Response
from ecs._tick.lifecycle import kill
from ecs._tick.solids import moves_as


@inline_kernel
def _period(state: State, slot: int) -> int:
    return greatest(state.period[slot], 1) if state.features & PERIOD else 1


@inline_kernel
def _handed_over(state: State, giver: int, taker: int, axis: int) -> int:
    """Return the velocity at which `taker` has the real speed of `giver`."""
    velocity: int = state.velocity[giver, axis]
    if not velocity:
        return 0
    old, new = _period(state, giver), _period(state, taker)
    if old == new:
        return velocity
    # To the nearest, since always rounding down would drain a mixed crowd of its speed.
    speed = least((2 * abs(velocity) * new + old) // (2 * old), MAX_SPEED)
    return speed if velocity > 0 else -speed


@kernel
def _rise(speed: int, gravity: int) -> int:
    """Return how far a body thrown at this speed climbs, in centi-pixels."""
    acts = speed // gravity
    return acts * speed - gravity * acts * (acts + 1) // 2


@kernel
def _arrival_speed(speed: int, pull: int, shortfall: int) -> int:
    """Return the speed that suits the height reached. `pull` is positive along the travel."""
    gravity, lead = abs(pull), greatest(pull, 0)
    height = _rise(speed + lead, gravity) + (-shortfall if pull > 0 else shortfall)
    slowest, fastest = 0, least(speed + gravity - lead, MAX_SPEED)
    while slowest < fastest:
        middle = (slowest + fastest + 1) >> 1
        if _rise(middle + lead, gravity) <= height:
            slowest = middle
        else:
            fastest = middle - 1
    return slowest


@outlined_kernel
def _arrive(state: State, slot: int, axis: int, direction: int, reflects: bool) -> None:
    """End an accelerated walk, taking back the speed gained over the pixels not travelled."""
    pull = state.acceleration[slot, axis] * direction
    shortfall = CENTIPIXELS * (abs(state.rest[axis]) + 1) + state.remainder[slot, axis] * direction
    speed = _arrival_speed(abs(state.velocity[slot, axis]), pull, shortfall)
    if reflects and speed:
        speed = -least(greatest(speed + pull, 0), MAX_SPEED)
    state.velocity[slot, axis] = speed * direction
    state.remainder[slot, axis] = state.rest[axis] = 0


@inline_kernel
def reflect(state: State, slot: int, axis: int) -> None:
    state.velocity[slot, axis] = -state.velocity[slot, axis]
    state.remainder[slot, axis] = -state.remainder[slot, axis]


@inline_kernel
def _fall_alike(state: State, slot: int, other: int, axis: int) -> bool:
    if not state.features & ACCELERATION:
        return True
    pull, same_period = (
        state.acceleration[slot, axis],
        _period(state, slot) == _period(state, other),
    )
    return bool(pull == state.acceleration[other, axis] and (same_period or not pull))


@inline_kernel
def _swap_if_approaching(state: State, slot: int, other: int, axis: int, direction: int) -> bool:
    velocity, remainder = state.velocity, state.remainder
    own = velocity[slot, axis] * _period(state, other)
    if (own - velocity[other, axis] * _period(state, slot)) * direction <= 0:
        return False
    taken = _handed_over(state, other, slot, axis)
    velocity[other, axis] = _handed_over(state, slot, other, axis)
    velocity[slot, axis] = taken
    remainder[slot, axis], remainder[other, axis] = remainder[other, axis], remainder[slot, axis]
    return True


@inline_kernel
def velocity_for(doubled: int, pull: int) -> int:
    """Return the velocity that gives `doubled`, twice that of half an act later, or a bit less."""
    round_up = (doubled if doubled else -pull) < 0
    return greatest(least((doubled - pull + round_up) >> 1, MAX_SPEED), -MAX_SPEED)


@outlined_kernel
def _swap_unlike(state: State, slot: int, other: int, axis: int, direction: int) -> bool:
    """Do as `_swap_if_approaching` does, for two bodies that fall differently.

    What an act conserves involves the velocity half an act later, so that is what they swap. They
    keep their remainders, since height is worth more energy to one than to the other.
    """
    pull, other_pull = state.acceleration[slot, axis], state.acceleration[other, axis]
    period, other_period = _period(state, slot), _period(state, other)
    own = (2 * state.velocity[slot, axis] + pull) * other_period
    others = (2 * state.velocity[other, axis] + other_pull) * period
    if (own - others) * direction <= 0:
        return False
    state.velocity[slot, axis] = velocity_for(quotient(others, other_period), pull)
    state.velocity[other, axis] = velocity_for(quotient(own, period), other_pull)
    return True


@inline_kernel
def _swap_with_approached(state: State, slot: int, count: int, axis: int, direction: int) -> None:
    for index in range(count):
        other = state.blockers[index]
        if _fall_alike(state, slot, other, axis):
            if _swap_if_approaching(state, slot, other, axis, direction):
                return
        elif _swap_unlike(state, slot, other, axis, direction):
            return


@inline_kernel
def _all_bounce(state: State, count: int) -> bool:
    # A loop that can stop early is not vectorised, and 512-bit vectors slow some Xeons down.
    index = 0
    while index < count and moves_as(state, state.blockers[index], Response.BOUNCE):
        index += 1
    return index == count


@inline_kernel
def _bounce(state: State, slot: int, count: int, axis: int, direction: int) -> None:
    swaps = _all_bounce(state, count)
    if state.flags[slot] & ACCELERATION and state.acceleration[slot, axis]:
        _arrive(state, slot, axis, direction, not swaps)
    elif not swaps:
        reflect(state, slot, axis)
        state.rest[axis] = -state.rest[axis]
    if swaps:
        state.rest[axis] = 0
        _swap_with_approached(state, slot, count, axis, direction)


@kernel
def _slide(state: State, slot: int, count: int, axis: int, direction: int) -> None:
    speed = abs(state.velocity[slot, axis])
    for index in range(count):
        speed = least(speed, _handed_over(state, state.blockers[index], slot, axis) * direction)
    state.velocity[slot, axis] = greatest(speed, 0) * direction
    state.remainder[slot, axis] = state.rest[axis] = 0


@kernel
def _halt(state: State, slot: int) -> None:
    state.rest[X] = state.rest[Y] = 0
    if state.response[slot] == Response.DIE:
        kill(state, slot)
    else:
        state.velocity[slot, X] = state.velocity[slot, Y] = 0
        state.remainder[slot, X] = state.remainder[slot, Y] = 0


@inline_kernel
def _was_only_shoved(state: State, slot: int, axis: int, direction: int) -> bool:
    """A bouncer that reflected then would turn toward the wall."""
    return bool(
        state.velocity[slot, axis] * direction <= 0 and state.response[slot] != Response.DIE
    )


@inline_kernel
def respond(state: State, slot: int, count: int, axis: int, direction: int) -> None:
    if state.flags[slot] & SOFT and _was_only_shoved(state, slot, axis, direction):
        state.remainder[slot, axis] = state.rest[axis] = 0
    elif state.response[slot] == Response.BOUNCE:
        _bounce(state, slot, count, axis, direction)
    elif state.response[slot] == Response.SLIDE:
        _slide(state, slot, count, axis, direction)
    else:
        _halt(state, slot)
