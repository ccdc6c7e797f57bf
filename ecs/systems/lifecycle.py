"""Taking and freeing slots: at once between ticks, and at the end of a tick within one."""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import least
from ecs._state import (
    ALIVE,
    DYING,
    KILLED,
    NEWBORN,
    SLOTS,
    TRANSIENT,
    UNMARKED_SLOTS,
    VELOCITY,
    State,
)
from ecs.systems.edits import note_edit
from ecs.systems.events import run_short
from ecs.systems.sorting import sort_slots
from ecs.systems.storage import erase_all


@kernel
def _defer(state: State, slot: int, flags: int) -> None:
    if not state.flags[slot] & (NEWBORN | DYING):
        state.changed[state.changed_count] = slot
        state.changed_count += 1
    state.flags[slot] |= flags


@kernel
def _free_slot(state: State, slot: int) -> None:
    state.coasters_listed &= not state.flags[slot] & VELOCITY
    state.calm_until = 0
    erase_all(state, slot)
    state.free_slots[state.free_count] = slot
    state.free_count += 1
    # The index can keep the slot, since whoever finds it there checks its flags.
    state.sensed = least(state.sensed, UNMARKED_SLOTS)


@inline_kernel
def has_room(state: State) -> bool:
    """Can it take `spare` more entities and contacts? A batch cannot undo a tick to make room."""
    slots = len(state.flags) - state.used + state.free_count
    return least(slots, len(state.next_contact) - state.contacts_used) >= state.spare


@kernel
def spawn_slot(state: State) -> int:
    if state.free_count:
        state.free_count -= 1
        slot: int = state.free_slots[state.free_count]
    else:
        slot = state.used
        if slot == len(state.flags):
            run_short(state, SLOTS)
        state.used += 1
    state.generation[slot] += 1
    state.flags[slot] = ALIVE
    note_edit(state, slot)
    if state.in_systems:
        _defer(state, slot, NEWBORN)
    return slot


@kernel
def despawn_slot(state: State, slot: int) -> None:
    if state.in_systems:
        _defer(state, slot, DYING)
    else:
        _free_slot(state, slot)


@kernel
def kill(state: State, slot: int) -> None:
    """Take a body out of the movement, but leave it for this tick's systems to read."""
    _defer(state, slot, DYING | KILLED)


@kernel
def age_transients(state: State) -> None:
    if state.features & TRANSIENT:
        for slot in range(state.used):
            if state.flags[slot] & (TRANSIENT | NEWBORN) == TRANSIENT:
                state.lifetime[slot] -= 1
                if state.lifetime[slot] == 0:
                    _defer(state, slot, DYING)


@kernel
def commit_changes(state: State) -> None:
    sort_slots(state.changed, state.changed_count)
    for index in range(state.changed_count):
        slot = state.changed[index]
        if state.flags[slot] & DYING:
            _free_slot(state, slot)
        else:
            state.flags[slot] &= ~NEWBORN
    state.changed_count = 0
