"""One pixel of a moving solid: shove, jam, carry, move."""

from ecs._builtins import Response
from ecs._jit import kernel
from ecs._limits import NO_ENTITY
from ecs._records import EventKind
from ecs._state import RIDING, SENSOR, SHOVED, VELOCITY, State, Y
from ecs.systems.boxes import BOTH_AXES, rest_of_walk
from ecs.systems.events import report_blow
from ecs.systems.handles import handle_of
from ecs.systems.lifecycle import kill
from ecs.systems.responses import reflect
from ecs.systems.sensors import sense_step
from ecs.systems.shapes import NOTHING
from ecs.systems.solids import face_in_way, is_solid, moves_as
from ecs.systems.sorting import sort_slots
from ecs.systems.survey import survey_around, survey_box

_NOBODY = -1


@kernel
def _in_way(state: State, slot: int, other: int, axis: int, direction: int) -> bool:
    return face_in_way(state, slot, other, axis, direction) != NOTHING


@kernel
def _shove_from(
    state: State, member: int, length: int, axis: int, direction: int
) -> tuple[int, bool]:
    """Add what one member runs into to the chain; return its length, and whether this one jams."""
    pusher = state.turn
    jams = False
    for index in range(survey_around(state, member)):
        other = state.near[index]
        other_pushes = moves_as(state, other, Response.PUSH)
        if (member == pusher and other_pushes) or not _in_way(
            state, member, other, axis, direction
        ):
            continue
        if state.struck_by[other] != pusher + 1:
            state.struck_by[other] = pusher + 1
            state.pushed = 1
            report_blow(state, EventKind.HIT, member, other, axis, direction)
        if state.response[other] == Response.DIE:
            kill(state, other)
        elif other_pushes or not state.flags[other] & VELOCITY:
            jams = True
        elif not state.marks[other] & SHOVED:
            state.marks[other] |= SHOVED
            state.group[length] = other
            length += 1
    return length, jams


@kernel
def _note_caught(state: State, pusher: int, caught: int, axis: int, direction: int) -> None:
    handle = NO_ENTITY if caught == _NOBODY else handle_of(state, caught)
    if handle != NO_ENTITY and handle != state.caught[pusher, axis]:
        report_blow(state, EventKind.CRUSH, pusher, caught, axis, direction)
    state.caught[pusher, axis] = handle


@kernel
def _shove(state: State, pusher: int, axis: int, direction: int) -> tuple[int, bool]:
    """Put the chain into `group`; return its length, and whether it is jammed."""
    state.group[0] = pusher
    state.marks[pusher] |= SHOVED
    index, length, jammed, caught = 0, 1, False, _NOBODY
    while index < length:
        member = state.group[index]
        length, jams = _shove_from(state, member, length, axis, direction)
        jammed |= jams
        if jams and member != pusher and caught == _NOBODY:
            caught = member
        index += 1
    _note_caught(state, pusher, caught, axis, direction)
    return length, jammed


@kernel
def _can_ride(state: State, slot: int, pusher: int) -> bool:
    response, carrier = state.response[slot], state.carried_by[slot]
    if response == Response.BOUNCE or response == Response.PUSH:
        return False
    if carrier and carrier != pusher + 1:
        return False
    return state.flags[slot] & VELOCITY != 0 and is_solid(state, slot)


@kernel
def _add_riders_of(state: State, support: int, count: int) -> int:
    for index in range(survey_around(state, support)):
        other = state.near[index]
        new = not state.marks[other] & RIDING and _can_ride(state, other, state.turn)
        if new and _in_way(state, other, support, Y, 1):
            state.marks[other] |= RIDING
            state.riders[count] = other
            count += 1
    return count


@kernel
def _can_follow(state: State, rider: int, axis: int, direction: int) -> bool:
    supported = False
    for index in range(survey_around(state, rider)):
        other = state.near[index]
        marks = state.marks[other]
        if not marks & (SHOVED | RIDING) and _in_way(state, rider, other, axis, direction):
            return False
        if marks & RIDING or other == state.turn:
            supported |= _in_way(state, rider, other, Y, 1)
    return supported


@kernel
def _leave_behind(state: State, count: int, axis: int, direction: int) -> None:
    settled = False
    while not settled:
        settled = True
        for index in range(count):
            rider = state.riders[index]
            unshoved = state.marks[rider] & (SHOVED | RIDING) == RIDING
            if unshoved and not _can_follow(state, rider, axis, direction):
                state.marks[rider] &= ~RIDING
                settled = False


@kernel
def _carry(state: State, pusher: int, length: int, axis: int, direction: int) -> int:
    """Add the riders that can follow to `group`; return its length."""
    index, count = 0, _add_riders_of(state, pusher, 0)
    while index < count:
        count = _add_riders_of(state, state.riders[index], count)
        index += 1
    _leave_behind(state, count, axis, direction)
    for index in range(count):
        rider = state.riders[index]
        if state.marks[rider] & RIDING:
            state.carried_by[rider] = pusher + 1
            state.pushed = 1
            if not state.marks[rider] & SHOVED:
                state.group[length] = rider
                length += 1
    return length


@kernel
def _move_group(state: State, length: int, axis: int, direction: int) -> None:
    for index in range(length):
        member = state.group[index]
        state.position[member, axis] += direction
        heads_back = state.velocity[member, axis] * direction < 0
        if heads_back and state.response[member] == Response.BOUNCE:
            reflect(state, member, axis)
    if state.features & SENSOR:
        sort_slots(state.group, length)
        for index in range(length):
            sense_step(state, state.group[index], survey_around(state, state.group[index]))


@kernel
def push_pixel(state: State, pusher: int, axis: int, direction: int) -> None:
    length, jammed = _shove(state, pusher, axis, direction)
    if jammed:
        state.rest[axis] = 0
    else:
        length = _carry(state, pusher, length, axis, direction)
        _move_group(state, length, axis, direction)
    for index in range(length):
        state.marks[state.group[index]] &= ~(SHOVED | RIDING)


@kernel
def push_freely(state: State, pusher: int) -> None:
    """Take the whole walk at once, if nothing is within a pixel of it."""
    low, high = rest_of_walk(state, pusher)
    if survey_box(state, pusher, low - BOTH_AXES, high + BOTH_AXES) == 0:
        for axis in range(2):
            if state.rest[axis]:
                state.position[pusher, axis] += state.rest[axis]
                state.caught[pusher, axis] = state.rest[axis] = 0


@kernel
def forget_pushes(state: State) -> None:
    if state.pushed:
        state.pushed = 0
        for slot in range(state.used):
            state.struck_by[slot] = state.carried_by[slot] = 0
