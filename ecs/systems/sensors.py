"""Sensor contacts. They are stored, so that each enter has exactly one exit whatever is written."""

from ecs._jit import kernel
from ecs._records import EventKind
from ecs._state import ALL_SLOTS, COLLIDER, CONTACTS, NO_SLOTS, SENSOR, SHAPED, UNSENSED, State
from ecs.systems.boxes import high_corner, low_corner
from ecs.systems.events import report, run_short
from ecs.systems.handles import handle_of, is_alive, slot_of
from ecs.systems.queries import find_boxes
from ecs.systems.shapes import covers_part_of
from ecs.systems.solids import meet


@kernel
def _senses(state: State, sensor: int, body: int) -> bool:
    if not state.flags[sensor] & SENSOR or state.flags[body] & SENSOR:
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


@kernel
def _exit(state: State, body: int, previous: int, contact: int) -> None:
    report(state, EventKind.EXIT, state.contact_body[contact], state.contact_sensor[contact])
    _link(state, body, previous, state.next_contact[contact])
    state.contact_body[contact] = state.contact_sensor[contact] = 0
    state.next_contact[contact] = state.free_contact
    state.free_contact = contact


@kernel
def _update_contact(state: State, sensor: int, body: int) -> None:
    previous, contact = 0, state.first_contact[body]
    while contact and slot_of(state.contact_sensor[contact]) < sensor:
        previous, contact = contact, state.next_contact[contact]
    known = contact != 0 and slot_of(state.contact_sensor[contact]) == sensor
    if _senses(state, sensor, body):
        if not known:
            _enter(state, sensor, body, previous, contact)
    elif known:
        _exit(state, body, previous, contact)


@kernel
def sense_step(state: State, slot: int, nearby: int) -> None:
    """Update the contacts of a body or a sensor with the first `nearby` slots in `near`."""
    for index in range(nearby):
        other = state.near[index]
        if state.flags[slot] & SENSOR:
            _update_contact(state, slot, other)
        elif state.flags[other] & SENSOR:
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


@kernel
def _find_overlapping(state: State, slot: int) -> int:
    return find_boxes(state, low_corner(state, slot), high_corner(state, slot))


@kernel
def _mark_covered_bodies(state: State) -> None:
    """Mark the bodies under each sensor that was written, so that only bodies need looking at."""
    for slot in range(state.used):
        if state.flags[slot] & SENSOR and (
            state.marks[slot] & UNSENSED or state.sensed == NO_SLOTS
        ):
            for index in range(_find_overlapping(state, slot)):
                if not state.flags[state.near[index]] & SENSOR:
                    state.marks[state.near[index]] |= UNSENSED


@kernel
def sense_writes(state: State) -> None:
    if not state.features & SENSOR or state.sensed == ALL_SLOTS:
        return
    _mark_covered_bodies(state)
    for slot in range(state.used):
        if state.first_contact[slot]:
            _exit_ended(state, slot)
        if state.marks[slot] & UNSENSED:
            state.marks[slot] &= ~UNSENSED
            if state.flags[slot] & (COLLIDER | SENSOR) == COLLIDER:
                sense_step(state, slot, _find_overlapping(state, slot))
    state.sensed = ALL_SLOTS
