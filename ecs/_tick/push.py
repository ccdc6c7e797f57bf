"""One pixel of a moving solid: shove, jam, carry, move."""

from ecs._compile import kernel, optional_entry_point
from ecs._data.limits import NO_ENTITY
from ecs._data.records import EventKind
from ecs._data.schema import DOUBTED, RIDING, SENSOR, SHOVED, VELOCITY, State, Y
from ecs._tick.arithmetic import sort_slots
from ecs._tick.boxes import rest_of_walk, widened
from ecs._tick.builtins import Response
from ecs._tick.clearance import confine
from ecs._tick.entities import handle_of
from ecs._tick.events import report_blow
from ecs._tick.lifecycle import kill
from ecs._tick.neighbours import neighbours_around, neighbours_in
from ecs._tick.responses import reflect
from ecs._tick.sensors import sense_step
from ecs._tick.shapes import NOTHING
from ecs._tick.solids import face_in_way, is_solid, moves_as

_NOBODY = -1


@kernel
def _in_way(state: State, slot: int, other: int, axis: int, direction: int) -> bool:
    return face_in_way(state, slot, other, axis, direction) != NOTHING


@kernel
def _list_as_pushed(state: State, slot: int) -> None:
    if not state.struck_by[slot] | state.carried_by[slot]:
        state.pushed[state.pushed_count] = slot
        state.pushed_count += 1


@kernel
def _shove_from(
    state: State, member: int, length: int, axis: int, direction: int
) -> tuple[int, bool]:
    """Add what one member runs into to the chain; return its length, and whether this one jams."""
    pusher = state.turn
    jams = False
    for index in range(neighbours_around(state, member)):
        other = state.near[index]
        other_pushes = moves_as(state, other, Response.PUSH)
        if (member == pusher and other_pushes) or not _in_way(
            state, member, other, axis, direction
        ):
            continue
        if state.struck_by[other] != pusher + 1:
            _list_as_pushed(state, other)
            state.struck_by[other] = pusher + 1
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
    if handle != state.caught[pusher, axis]:
        state.caught[pusher, axis] = handle
        if handle != NO_ENTITY:
            report_blow(state, EventKind.CRUSH, pusher, caught, axis, direction)
    # Its next pixel on this axis must clear that again, so it may not just move.
    if handle != NO_ENTITY and state.scanning:
        confine(state, pusher)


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
    for index in range(neighbours_around(state, support)):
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
    for index in range(neighbours_around(state, rider)):
        other = state.near[index]
        marks = state.marks[other]
        if not marks & (SHOVED | RIDING) and _in_way(state, rider, other, axis, direction):
            return False
        if marks & RIDING or other == state.turn:
            supported |= _in_way(state, rider, other, Y, 1)
    return supported


@kernel
def _doubt(state: State, slot: int, end: int) -> int:
    """Put a rider outside the chain on the stack in `group` that ends there; return its new end."""
    if state.marks[slot] & (SHOVED | RIDING | DOUBTED) != RIDING:
        return end
    state.marks[slot] |= DOUBTED
    state.group[end] = slot
    return end + 1


@kernel
def _leave_behind(state: State, length: int, count: int, axis: int, direction: int) -> None:
    """A rider that stays behind can hold back only its neighbours, so only they are asked again."""
    end = length
    for index in range(count):
        end = _doubt(state, state.riders[index], end)
    while end > length:
        end -= 1
        rider = state.group[end]
        state.marks[rider] &= ~DOUBTED
        if not _can_follow(state, rider, axis, direction):
            state.marks[rider] &= ~RIDING
            for index in range(neighbours_around(state, rider)):
                end = _doubt(state, state.near[index], end)


@kernel
def _carry(state: State, pusher: int, length: int, axis: int, direction: int) -> int:
    """Add the riders that can follow to `group`; return its length."""
    index, count = 0, _add_riders_of(state, pusher, 0)
    while index < count:
        count = _add_riders_of(state, state.riders[index], count)
        index += 1
    _leave_behind(state, length, count, axis, direction)
    for index in range(count):
        rider = state.riders[index]
        if state.marks[rider] & RIDING:
            _list_as_pushed(state, rider)
            state.carried_by[rider] = pusher + 1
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
            sense_step(state, state.group[index], neighbours_around(state, state.group[index]))


@optional_entry_point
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
    if neighbours_in(state, pusher, *widened(*rest_of_walk(state, pusher))) == 0:
        for axis in range(2):
            if state.rest[axis]:
                state.position[pusher, axis] += state.rest[axis]
                state.rest[axis] = 0
                if state.caught[pusher, axis]:
                    state.caught[pusher, axis] = 0


@kernel
def forget_pushes(state: State) -> None:
    """Whoever was pushed may also have passed the coordinate limit."""
    for index in range(state.pushed_count):
        state.struck_by[state.pushed[index]] = state.carried_by[state.pushed[index]] = 0
    state.pushed_count, state.escaping = 0, 1
