"""Bouncing off a slant. A velocity's mirror image is a fraction, so each rounding is chosen."""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import greatest, least, narrow_quotient, narrow_remainder
from ecs._limits import CENTIPIXELS, MAX_SPEED
from ecs._state import State, X, Y
from ecs.systems.arithmetic import quotient, whole_root


@kernel
def _mirrored(state: State, face: int, x: int, y: int) -> tuple[int, int, int]:
    """Return a vector's mirror image as two numerators and their denominator."""
    normal_x, normal_y = state.edges[face, X], state.edges[face, Y]
    straight, cross = normal_y * normal_y - normal_x * normal_x, 2 * normal_x * normal_y
    scale = normal_x * normal_x + normal_y * normal_y
    return x * straight - y * cross, -y * straight - x * cross, scale


@inline_kernel
def _set_speed(state: State, slot: int, axis: int, velocity: int) -> None:
    state.velocity[slot, axis] = greatest(least(velocity, MAX_SPEED), -MAX_SPEED)


@inline_kernel
def _untravelled(state: State, slot: int, axis: int) -> int:
    centipixels: int = CENTIPIXELS * state.rest[axis] + state.remainder[slot, axis]
    return centipixels


@kernel
def _reflect_velocity(state: State, slot: int, face: int) -> None:
    x, y = state.velocity[slot, X], state.velocity[slot, Y]
    speed = (whole_root(4 * (x * x + y * y)) + 1) >> 1
    image_x, image_y, scale = _mirrored(state, face, x, y)
    axis = X if abs(image_x) >= abs(image_y) else Y
    larger, smaller = (image_x, image_y) if axis == X else (image_y, image_x)
    # Away from the slant, or a glancing bounce could round back to the velocity that it came with.
    minor = -(-smaller // scale) if state.edges[face, 1 - axis] > 0 else smaller // scale
    # The speed rounds to the same whole number after every bounce, so it cannot drift.
    room = speed * speed - minor * minor
    slowest = whole_root(room - speed) + 1 if room >= speed else 0
    nearest = (2 * abs(larger) + scale) // (2 * scale)
    major = least(greatest(nearest, slowest), whole_root(room + speed))
    _set_speed(state, slot, axis, major if larger > 0 else -major)
    _set_speed(state, slot, 1 - axis, minor)


@kernel
def reflect_off(state: State, slot: int, face: int) -> None:
    """Mirror an unaccelerated body's velocity, and the rest of its walk."""
    _reflect_velocity(state, slot, face)
    image = _mirrored(state, face, _untravelled(state, slot, X), _untravelled(state, slot, Y))
    for axis in range(2):
        travel = quotient(image[axis], image[2])
        state.rest[axis] = narrow_quotient(travel, CENTIPIXELS)
        state.remainder[slot, axis] = narrow_remainder(travel, CENTIPIXELS)


@kernel
def _energy_left(state: State, slot: int, axis: int, direction: int) -> int:
    """Return four times the squared speed that suits the place reached, less a safe margin."""
    energy: int = -8 * state.acceleration[slot, axis] * CENTIPIXELS * direction
    for each in range(2):
        pull = state.acceleration[slot, each]
        doubled = 2 * state.velocity[slot, each] + pull
        energy += doubled * doubled - 8 * pull * _untravelled(state, slot, each) - pull * pull
    return energy


@kernel
def rebound_off(state: State, slot: int, face: int, axis: int, direction: int) -> bool:
    """Mirror an accelerated body's velocity and end its walk; return whether it has speed left.

    What an act conserves involves the velocity half an act later, here doubled to stay whole.
    """
    length = whole_root(greatest(_energy_left(state, slot, axis, direction), 0))
    doubled_x = 2 * state.velocity[slot, X] + state.acceleration[slot, X]
    doubled_y = 2 * state.velocity[slot, Y] + state.acceleration[slot, Y]
    image_x, image_y, scale = _mirrored(state, face, doubled_x, doubled_y)
    image = quotient(image_x, scale), quotient(image_y, scale)
    too_long = whole_root(image[X] * image[X] + image[Y] * image[Y]) + 1
    for each in range(2):
        doubled, pull = quotient(image[each] * length, too_long), state.acceleration[slot, each]
        round_up = (doubled if doubled else -pull) < 0
        _set_speed(state, slot, each, (doubled - pull + round_up) >> 1)
        state.remainder[slot, each] = state.rest[each] = 0
    return length > 0
