"""Sensor contacts. They are stored, so that each enter has exactly one exit whatever is written."""

from ecs._compile import entry_point, kernel, optional_entry_point, outlined_kernel
from ecs._data.records import EventKind
from ecs._data.schema import (
    BODY_WRITTEN,
    COLLIDER,
    CONTACTS,
    DETECTABLE,
    SENSOR,
    SENSOR_WRITTEN,
    SHAPED,
    UNSENSED,
    State,
)
from ecs._tick.arithmetic import sort_slots
from ecs._tick.boxes import high_corner, low_corner
from ecs._tick.entities import handle_of, is_alive, slot_of
from ecs._tick.events import report, run_short
from ecs._tick.members import END, is_member, join, leave, next_member
from ecs._tick.queries import find_boxes
from ecs._tick.shapes import covers_part_of
from ecs._tick.solids import meet

# To have every body look costs about as much as to find this many colliders for each slot.
_FINDS_A_SLOT = 16


@kernel
def _is_body(state: State, slot: int) -> bool:
    flags = state.flags[slot]
    return bool(flags & COLLIDER != 0 and flags & (SENSOR | DETECTABLE) != SENSOR)


@kernel
def _senses(state: State, sensor: int, body: int) -> bool:
    if not state.flags[sensor] & SENSOR or sensor == body or not _is_body(state, body):
        return False
    box, other = (body, sensor) if state.flags[sensor] & SHAPED else (sensor, body)
    if state.flags[box] & SHAPED or not meet(state, sensor, body):
        return False
    return covers_part_of(state, other, low_corner(state, box), high_corner(state, box))


@kernel
def _link(state: State, body: int, previous: int, contact: int) -> None:
    if previous:
        state.next_contact[previous] = contact
    else:
        state.first_contact[body] = contact


@kernel
def _enter(state: State, sensor: int, body: int, previous: int, following: int) -> None:
    contact = state.free_contact
    if contact:
        state.free_contact = state.next_contact[contact]
    else:
        contact = state.contacts_used + 1
        if contact == len(state.next_contact):
            run_short(state, CONTACTS)
        state.contacts_used = contact
    state.contact_body[contact] = handle_of(state, body)
    state.contact_sensor[contact] = handle_of(state, sensor)
    state.next_contact[contact] = following
    _link(state, body, previous, contact)
    report(state, EventKind.ENTER, state.contact_body[contact], state.contact_sensor[contact])


@outlined_kernel
def _exit(state: State, body: int, previous: int, contact: int) -> None:
    report(state, EventKind.EXIT, state.contact_body[contact], state.contact_sensor[contact])
    _link(state, body, previous, state.next_contact[contact])
    state.contact_body[contact] = state.contact_sensor[contact] = 0
    state.next_contact[contact] = state.free_contact
    state.free_contact = contact


@kernel
def _contact_before(state: State, sensor: int, body: int) -> int:
    """Return the last of a body's contacts with a sensor in a lower slot, or zero.

    Sensors mostly come in slot order, so a long list is walked once and not once for each.
    """
    previous: int = state.recent_contact[body]
    own = state.contact_body[previous] == handle_of(state, body)
    if not (own and slot_of(state.contact_sensor[previous]) < sensor):
        previous = 0
    contact = state.next_contact[previous] if previous else state.first_contact[body]
    while contact and slot_of(state.contact_sensor[contact]) < sensor:
        previous, contact = contact, state.next_contact[contact]
    state.recent_contact[body] = previous
    return previous


@outlined_kernel
def _update_contact(state: State, sensor: int, body: int) -> None:
    previous = _contact_before(state, sensor, body)
    contact = state.next_contact[previous] if previous else state.first_contact[body]
    known = contact != 0 and slot_of(state.contact_sensor[contact]) == sensor
    if _senses(state, sensor, body):
        if not known:
            _enter(state, sensor, body, previous, contact)
    elif known:
        _exit(state, body, previous, contact)


@optional_entry_point
def sense_step(state: State, slot: int, nearby: int) -> None:
    """Update the contacts of a body or a sensor with the first `nearby` slots in `near`."""
    for index in range(nearby):
        other = state.near[index]
        if state.flags[slot] & SENSOR:
            _update_contact(state, slot, other)
        if state.flags[other] & SENSOR and _is_body(state, slot):
            _update_contact(state, other, slot)


@kernel
def _exit_ended(state: State, body: int) -> None:
    previous, contact = 0, state.first_contact[body]
    while contact:
        following = state.next_contact[contact]
        sensor = state.contact_sensor[contact]
        both_live = is_alive(state, sensor) and is_alive(state, state.contact_body[contact])
        if both_live and _senses(state, slot_of(sensor), body):
            previous = contact
        else:
            _exit(state, body, previous, contact)
        contact = following


@outlined_kernel
def _find_overlapping(state: State, slot: int) -> int:
    count = find_boxes(state, low_corner(state, slot), high_corner(state, slot))
    sort_slots(state.near, count)
    return count


@kernel
def _mark_bodies_under(state: State, sensor: int) -> int:
    """Return how many colliders had to be looked at."""
    count = find_boxes(state, low_corner(state, sensor), high_corner(state, sensor))
    for index in range(count):
        if _is_body(state, state.near[index]) and meet(state, sensor, state.near[index]):
            join(state, UNSENSED, state.near[index])
    return count


@kernel
def _pass_on_to_bodies(state: State) -> None:
    """Mark the bodies that are or were under a written sensor, so that only bodies need a look."""
    for contact in range(1, state.contacts_used + 1):
        sensor = state.contact_sensor[contact]
        if sensor and is_member(state, UNSENSED, slot_of(sensor)):
            join(state, UNSENSED, slot_of(state.contact_body[contact]))
    slot, budget = next_member(state, UNSENSED, 0), _FINDS_A_SLOT * state.used
    while slot != END and budget > 0:
        if state.flags[slot] & SENSOR:
            budget -= _mark_bodies_under(state, slot)
        slot = next_member(state, UNSENSED, slot + 1)
    # Sensors in a heap would each find all the others. A needless look raises no event.
    for body in range(state.used if slot != END else 0):
        if _is_body(state, body):
            join(state, UNSENSED, body)
    state.notices &= ~SENSOR_WRITTEN


@optional_entry_point
def sense_writes(state: State) -> None:
    if state.notices & SENSOR_WRITTEN:
        _pass_on_to_bodies(state)
    slot = next_member(state, UNSENSED, 0)
    while slot != END:
        leave(state, UNSENSED, slot)
        _exit_ended(state, slot)
        if _is_body(state, slot):
            for index in range(_find_overlapping(state, slot)):
                if state.flags[state.near[index]] & SENSOR:
                    _update_contact(state, state.near[index], slot)
        slot = next_member(state, UNSENSED, slot + 1)
    state.notices &= ~BODY_WRITTEN


@entry_point
def skip_idle_looks(state: State) -> None:
    """Drop the written slots whose look would raise no event, so that no episode repeats it."""
    _pass_on_to_bodies(state)
    slot = next_member(state, UNSENSED, 0)
    while slot != END:
        busy = state.first_contact[slot] != 0
        if _is_body(state, slot):
            for index in range(_find_overlapping(state, slot)):
                busy |= _senses(state, state.near[index], slot)
        if not busy:
            leave(state, UNSENSED, slot)
        slot = next_member(state, UNSENSED, slot + 1)
