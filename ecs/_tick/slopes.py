"""What a walking body does about slants: hits them, slides along them, bounces off them."""

from ecs._compile import inline_kernel, kernel, optional_entry_point
from ecs._compile.integers import greatest, least, narrow_quotient, narrow_remainder
from ecs._data.limits import CENTIPIXELS, MAX_SPEED
from ecs._data.records import EventKind
from ecs._data.schema import SENSOR, State, X, Y
from ecs._tick.arithmetic import quotient, whole_root
from ecs._tick.boxes import high_corner, low_corner
from ecs._tick.builtins import Response
from ecs._tick.events import report_at_angle, report_blow
from ecs._tick.lifecycle import kill
from ecs._tick.neighbours import neighbours_around, neighbours_in
from ecs._tick.responses import velocity_for
from ecs._tick.sensors import sense_step
from ecs._tick.shapes import FLAT, has_slants
from ecs._tick.solids import (
    approaches,
    can_get_round,
    is_blocked,
    way_round,
)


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
        state.velocity[slot, each] = velocity_for(doubled, pull)
        state.remainder[slot, each] = state.rest[each] = 0
    return length > 0


# Besides a number of blockers to respond to, `hit_faces` may return one of these.
DEALT_WITH, TURNED = 0, -1

_TWO_PIXELS_DOWN = 2 << 32


@kernel
def take_pixel(state: State, slot: int, nearby: int, axis: int, direction: int) -> None:
    state.position[slot, axis] += direction
    if state.features & SENSOR:
        sense_step(state, slot, nearby)


@kernel
def _bounce_off(state: State, slot: int, face: int, axis: int, direction: int) -> None:
    if not state.acceleration[slot, X] | state.acceleration[slot, Y]:
        reflect_off(state, slot, face)
    elif not (
        rebound_off(state, slot, face, axis, direction) or state.acceleration[slot, 1 - axis]
    ):
        # It could otherwise rest on the slant for ever, since it cannot fall without first moving.
        nearby, side = neighbours_around(state, slot), 1 if state.edges[face, 1 - axis] > 0 else -1
        if not is_blocked(state, slot, nearby, 1 - axis, side):
            take_pixel(state, slot, nearby, 1 - axis, side)


@kernel
def _hit(state: State, slot: int, other: int, face: int, axis: int, direction: int) -> None:
    if face == FLAT:
        report_blow(state, EventKind.HIT, slot, other, axis, direction)
    else:
        report_at_angle(state, slot, other, state.edges[face, X], state.edges[face, Y])
    if state.response[other] == Response.DIE:
        kill(state, other)


@kernel
def _keep_approached(state: State, slot: int, blockers: int) -> int:
    """Drop the slants that the body is not approaching; return how many blockers stay."""
    count = 0
    for index in range(blockers):
        other, face = state.blockers[index], state.faces[index]
        if face == FLAT or approaches(state, slot, face):
            state.blockers[count], state.faces[count] = other, face
            count += 1
    return count


@kernel
def _slide_round(state: State, slot: int, blockers: int, axis: int, direction: int) -> bool:
    # Gravity does not pull a body down a slope of exactly 45 degrees.
    at_45_degrees = axis == X or state.acceleration[slot, Y] == 0
    side = 0
    for index in range(blockers):
        own_side = way_round(state, state.faces[index], axis, at_45_degrees)
        side = own_side if index == 0 or own_side == side else 0
    if side == 0:
        return False
    nearby = neighbours_around(state, slot)
    if not can_get_round(state, slot, nearby, axis, direction, side):
        return False
    take_pixel(state, slot, nearby, 1 - axis, side)
    take_pixel(state, slot, nearby, axis, direction)
    return True


@optional_entry_point
def hit_faces(state: State, slot: int, blockers: int, axis: int, direction: int) -> int:
    """Hit the blockers, and respond if all are slants; else return how many stay in `blockers`."""
    count = _keep_approached(state, slot, blockers)
    if count == 0:
        # Stepping aside against an acceleration would be energy from nowhere.
        if not state.acceleration[slot, 1 - axis]:
            _slide_round(state, slot, blockers, axis, direction)
        return DEALT_WITH
    slant = FLAT
    for index in range(count):
        face = state.faces[index]
        _hit(state, slot, state.blockers[index], face, axis, direction)
        slant = face if index == 0 or face == FLAT else slant
    if slant != FLAT and state.response[slot] == Response.BOUNCE:
        _bounce_off(state, slot, slant, axis, direction)
        return TURNED
    slides = slant != FLAT and state.response[slot] == Response.SLIDE
    return DEALT_WITH if slides and _slide_round(state, slot, count, axis, direction) else count


@inline_kernel
def hugs_slopes(state: State, slot: int) -> bool:
    """Is this a falling slider, in a world that has slants?"""
    if not has_slants(state) or state.acceleration[slot, Y] <= 0:
        return False
    return bool(state.response[slot] == Response.SLIDE and not state.flags[slot] & SENSOR)


@optional_entry_point
def step_down(state: State, slot: int) -> None:
    """Take a pixel downward, if that is just what it takes to stand on something."""
    low, high = low_corner(state, slot), high_corner(state, slot)
    nearby = neighbours_in(state, slot, low, high + _TWO_PIXELS_DOWN)
    if not is_blocked(state, slot, nearby, Y, 1):
        state.position[slot, Y] += 1
        lands = is_blocked(state, slot, nearby, Y, 1)
        state.position[slot, Y] -= 1
        if lands:
            take_pixel(state, slot, nearby, Y, 1)
