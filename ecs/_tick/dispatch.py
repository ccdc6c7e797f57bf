"""Calling users' systems, each through the address of its own machine code.

So one tick serves all games, and an edited system recompiles only itself. A system's loop over its
events, or over 64 slots of its entities, is compiled with it. A specialised step knows the
addresses, so there the same code comes to call the systems directly.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ecs._compile import entry_point, inline_kernel, optional_entry_point
from ecs._compile.callbacks import call_python
from ecs._compile.calls import call_system
from ecs._compile.components import giver_of
from ecs._compile.integers import assume, bit, lowest_bit, places_above, rarely, without_lowest
from ecs._compile.loops import for_each_row
from ecs._data.component import code_for
from ecs._data.records import Contact, EventKind
from ecs._data.schema import (
    ALIVE,
    BUILT_IN_SETS,
    COLLIDER,
    KILLED,
    NEWBORN,
    NOBODY,
    POSITION,
    VELOCITY,
    State,
)
from ecs._tick.builtins import Timer
from ecs._tick.entities import handle_of, is_alive, slot_of
from ecs._tick.events import AT_X, AT_Y, ENTITY, KIND, NORMAL_X, NORMAL_Y, OTHER
from ecs._tick.members import END, is_member, may_have_members, next_member, next_word, word_of
from ecs._tick.selections import has_flags, is_selected, members_of
from ecs._tick.storage import erase, read_unchecked, set_for, set_of, write

# A system's trigger is an `EventKind`, or one of these. Pickled systems hold the numbers.
ON_ACT, ON_TICK, ON_TIMER = -1, -2, -3

# In a set of triggers, an event's bit is its kind, and this one stands for acts and ticks.
EVERY_TICK = 1 << len(EventKind)
TIMERS_RING = EVERY_TICK << 1
_TRIGGER_BITS = {ON_ACT: EVERY_TICK, ON_TICK: EVERY_TICK, ON_TIMER: TIMERS_RING}

# The fields of a row of `schedule`. An `_INTERVAL` of zero marks an `on_act` system, and `_SET` has
# all the system's entities.
_TRIGGER_BIT, _INTERVAL, _ADDRESS, _SET = range(4)
NO_SET = -1

# A system's trigger, interval, address and selection.
Scheduled = tuple[int, int, int, tuple[int, ...]]


def set_schedule(state: State, systems: Sequence[Scheduled]) -> None:
    rows, triggers = np.zeros((len(systems), _SET + 1), np.int64), 0
    for index, (trigger, interval, address, selection) in enumerate(systems):
        trigger_bit = _TRIGGER_BITS.get(trigger) or 1 << trigger
        group = NO_SET if trigger == ON_TICK else set_for(state, selection[1])
        rows[index] = trigger_bit, 0 if trigger == ON_ACT else interval, address, group
        triggers |= trigger_bit
    state.share({"schedule": rows})
    state.triggers = state.kept_kinds = triggers


@inline_kernel
def _acts(state: State, selection: tuple[int, ...], slot: int) -> bool:
    """Is a member of a selection's sets selected? Two components have no set."""
    if selection[0] & (POSITION | COLLIDER) and not has_flags(state, selection, slot, 0):
        return False
    assume(slot < len(state.flags))
    # One by one and without a loop, or LLVM would not see in time what the system's checks ask.
    assume(state.flags[slot] & ALIVE)
    if selection[0] & VELOCITY:
        assume(state.flags[slot] & VELOCITY)
        assume(state.flags[slot] & POSITION)
    assume(is_member(state, set_for(state, selection[1]), slot))
    assume(is_member(state, set_for(state, selection[-1]), slot))
    return True


def portable(selection: tuple[int, ...]) -> tuple[int, ...]:
    """Return a selection with keys for codes, so that it is the same in every run."""
    return tuple(getattr(number, "key", number) for number in selection)


def _giver_for(keys: tuple[int, ...]) -> Callable[[], tuple[int, ...]]:
    return giver_of((keys[0], *(key if key < BUILT_IN_SETS else code_for(key) for key in keys[1:])))


def loop_over_acts(system: Any, keys: tuple[int, ...]) -> Callable[[Any], None]:
    """Serve those of `due`, which has a bit for each of 64 slots, until the loop is broken.

    `_call_for_members` sees to the rest, which here would crowd the system's registers.
    """
    selected = _giver_for(keys)

    def run(world: Any) -> None:
        state, selection = world._state, selected()
        # Said once here, this spares each of the system's reads and writes from asking.
        assume(set_for(state, selection[1]) != NOBODY)
        # Written as the system's own checks are, so that LLVM can tell what they will find.
        first, bits = slot_of(state.current_slot) & -64, state.due
        if len(selection) > 2:
            bits &= members_of(state, selection, first >> 6)
        while bits:
            slot, bits = first | lowest_bit(bits), without_lowest(bits)
            if _acts(state, selection, slot):
                state.current_slot = slot
                assume(state.loop_broken == 0)
                system(world, handle_of(state, slot))
                if rarely(state.loop_broken):
                    return

    return run


def loop_over_timers(system: Any, keys: tuple[int, ...]) -> Callable[[Any], None]:
    selected = _giver_for(keys)

    def run(world: Any) -> None:
        state, selection = world._state, selected()
        for index in range(state.ringing_count):
            slot = state.ringing[index]
            if is_selected(state, selection, slot, KILLED):
                state.current_slot = slot
                system(world, handle_of(state, slot))

    return run


@optional_entry_point
def count_timers_down(state: State) -> None:
    """List those that run out in `ringing`, and wind them up again or remove them."""
    timers, count = set_of(Timer, state), 0
    slot = next_member(state, timers, 0)
    while slot != END:
        timer = read_unchecked(Timer, state, slot)
        if timer.ticks == 1:
            state.ringing[count] = slot
            state.parties |= bit(slot)
            count += 1
        if timer.ticks > 1 or timer.repeat:
            write(Timer(timer.ticks - 1 or timer.repeat, timer.repeat), state, slot)
        else:
            erase(Timer, state, slot)
        slot = next_member(state, timers, slot + 1)
    state.ringing_count = count
    state.raised_kinds |= TIMERS_RING * (count > 0)


@inline_kernel
def _party(state: State, row: int, struck: int) -> int:
    party: int = state.events[row, OTHER if struck else ENTITY]
    return party


@inline_kernel
def _contact(state: State, row: int, struck: int) -> Contact:
    events = state.events
    facing = 1 - 2 * struck * (events[row, KIND] != EventKind.SIGNAL)
    normal_x, normal_y = facing * events[row, NORMAL_X], facing * events[row, NORMAL_Y]
    other = _party(state, row, 1 - struck)
    return Contact(other, events[row, AT_X], events[row, AT_Y], normal_x, normal_y, struck != 0)


@inline_kernel
def _concerns(state: State, selection: tuple[int, ...], kind: int, row: int) -> bool:
    """Tell quickly whether a system may have to hear of an event. Most have not."""
    if state.events[row, KIND] != kind:
        return False
    # A signal's other party may be any number.
    if kind == EventKind.SIGNAL:
        return True
    slot, other = slot_of(state.events[row, ENTITY]), slot_of(state.events[row, OTHER])
    bits = members_of(state, selection, slot >> 6) & bit(slot)
    return bits | members_of(state, selection, other >> 6) & bit(other) != 0


def loop_over_events(system: Any, keys: tuple[int, ...], kind: int) -> Callable[[Any], None]:
    selected = _giver_for(keys)

    def run(world: Any) -> None:
        state, selection = world._state, selected()
        # Each event is told to its two parties in turn.
        for row in range(state.first_event, state.event_count):
            for struck in range(2 if _concerns(state, selection, kind, row) else 0):
                entity = _party(state, row, struck)
                slot = slot_of(entity)
                if is_alive(state, entity) and is_selected(state, selection, slot, NEWBORN):
                    state.current_slot = slot
                    system(world, entity, _contact(state, row, struck))

    return run


@entry_point
def run_uncompiled(state: State) -> None:
    """Stands in the schedule for a system that runs as Python."""
    call_python(state.python_systems, state.current_system)


@inline_kernel
def _call_for_word(state: State, system: int, word: int, ahead: int) -> None:
    state.due = word_of(state, state.schedule[system, _SET], word) & ~state.idle[word] & ahead
    state.current_slot, state.loop_broken = word << 6, 0
    if state.due:
        call_system(state.schedule[system, _ADDRESS], state)


@inline_kernel
def _call_for_members(state: State, system: int) -> None:
    # The first word is not searched for, since all that the system does would wait for the answer.
    word, ahead = 0, -1
    while word != END:
        _call_for_word(state, system, word, ahead)
        ahead = places_above(state.current_slot)
        if not rarely(state.loop_broken):
            word, ahead = next_word(state, state.schedule[system, _SET], word + 1), -1


@inline_kernel
def _is_due(state: State, system: int) -> bool:
    """For any but an `on_act` system."""
    if not state.schedule[system, _TRIGGER_BIT] & (state.raised_kinds | EVERY_TICK):
        return False
    group, interval = state.schedule[system, _SET], state.schedule[system, _INTERVAL]
    if group == NO_SET:
        return bool(interval == 1 or state.tick % interval == 0)
    if state.used > 64:
        return may_have_members(state, group)
    return bool(word_of(state, group, 0) & state.parties)


@inline_kernel
def _call_if_due(state: State, system: int) -> None:
    if not state.schedule[system, _INTERVAL]:
        state.current_system = system
        _call_for_members(state, system)
    elif _is_due(state, system):
        state.current_system = system
        call_system(state.schedule[system, _ADDRESS], state)


@inline_kernel
def run_systems(state: State) -> None:
    if state.triggers & (state.raised_kinds | EVERY_TICK):
        state.in_systems = 1
        for_each_row(_call_if_due, state, state.schedule)
        state.in_systems = 0
