"""Taking and freeing slots: at once between ticks, and at the end of a tick within one."""

from ecs._compile import inline_kernel, kernel, optional_entry_point, outlined_kernel
from ecs._compile.integers import bit, least, lowest_bit, without_lowest
from ecs._data.schema import (
    ALIVE,
    DYING,
    KILLED,
    LIVING,
    NEWBORN,
    PARENTED,
    SLOTS,
    TRANSIENT,
    TRANSIENTS,
    State,
    X,
)
from ecs._tick.arithmetic import sort_slots
from ecs._tick.events import run_short
from ecs._tick.members import END, count_members_down, join, make_idle, next_word, word_of
from ecs._tick.parents import list_orphans
from ecs._tick.storage import clear_leftovers, erase_all
from ecs._tick.turnover import record_turnover


@outlined_kernel
def _defer(state: State, slot: int, flags: int) -> None:
    if not state.flags[slot] & (NEWBORN | DYING):
        state.changed[state.changed_count] = slot
        state.changed_count += 1
    state.flags[slot] |= flags
    if flags & (NEWBORN | KILLED):
        make_idle(state, slot >> 6, bit(slot))


@kernel
def free_slot(state: State, slot: int) -> None:
    erase_all(state, slot)
    state.free_slots[state.free_count] = slot
    state.free_count += 1


@inline_kernel
def has_room(state: State) -> bool:
    """Can it take `spare` more entities and contacts?"""
    slots = len(state.flags) - state.used + state.free_count
    return least(slots, len(state.next_contact) - state.contacts_used) >= state.spare


@inline_kernel
def next_slot(state: State) -> int:
    slot: int = state.free_slots[state.free_count - 1] if state.free_count else state.used
    return slot


@inline_kernel
def take_slots(state: State, count: int) -> None:
    reused = least(count, state.free_count)
    state.free_count -= reused
    state.used += count - reused


@kernel
def bring_to_life(state: State, slot: int, generation: int) -> None:
    """Like a writer of `storage.py`, this takes an array of slots too."""
    state.generation[slot] = generation
    state.flags[slot] = ALIVE
    join(state, LIVING, slot)


@kernel
def spawn_slot(state: State) -> int:
    slot = next_slot(state)
    if slot == len(state.flags):
        run_short(state, SLOTS)
    if state.size[slot, X]:
        clear_leftovers(state, slot)
    take_slots(state, 1)
    bring_to_life(state, slot, state.generation[slot] + 1)
    if state.in_systems:
        _defer(state, slot, NEWBORN)
    return slot


@kernel
def despawn_slot(state: State, slot: int) -> None:
    if state.in_systems:
        _defer(state, slot, DYING)
        return
    orphans = list_orphans(state, slot) if state.features & PARENTED else 0
    free_slot(state, slot)
    for index in range(orphans):
        free_slot(state, state.near[index])


@kernel
def kill(state: State, slot: int) -> None:
    """Take a body out of the movement, but leave it for this tick's systems to read."""
    _defer(state, slot, DYING | KILLED)


@inline_kernel
def age_transients(state: State) -> None:
    # The newborn do not age yet.
    for index in range(state.changed_count):
        slot = state.changed[index]
        if state.flags[slot] & (NEWBORN | TRANSIENT) == NEWBORN | TRANSIENT:
            state.untracked_lifetime[slot] += 1
    word = 0
    while word != END:
        lasting = count_members_down(state, TRANSIENTS, word, state.untracked_lifetime, None)
        bits = word_of(state, TRANSIENTS, word) & ~lasting
        while bits:
            _defer(state, word << 6 | lowest_bit(bits), DYING)
            bits = without_lowest(bits)
        word = next_word(state, TRANSIENTS, word + 1)


@optional_entry_point
def despawn_orphans(state: State) -> None:
    for index in range(list_orphans(state, END)):
        _defer(state, state.near[index], DYING)


@outlined_kernel
def commit_changes(state: State) -> None:
    sort_slots(state.changed, state.changed_count)
    if state.keeps_history:
        record_turnover(state)
    for index in range(state.changed_count):
        slot = state.changed[index]
        if state.flags[slot] & DYING:
            free_slot(state, slot)
        else:
            state.flags[slot] &= ~NEWBORN
    state.changed_count = 0
