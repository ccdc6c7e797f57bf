"""Calling users' systems, each through the address of its own machine code.

So the tick is compiled once for all games, and an edited system recompiles only itself.
"""

from ecs._jit import inline_kernel, kernel
from ecs._jit.calls import call_system
from ecs._jit.integers import least
from ecs._limits import INT64_MAX
from ecs._records import Contact
from ecs._state import ALIVE, KILLED, NEWBORN, State
from ecs.systems.events import AT_X, AT_Y, ENTITY, KIND, NORMAL_X, NORMAL_Y, OTHER
from ecs.systems.handles import handle_of, is_alive, slot_of

# A system's trigger is an `EventKind`, or one of these.
ON_ACT, ON_TICK = -1, -2

# `schedule` holds these words for each system, and then the planes of its declared components.
TRIGGER, INTERVAL, ADDRESS, REQUIRED_FLAGS, PLANE_COUNT, PLANES = range(6)


@kernel
def _concerns(state: State, system: int, slot: int) -> bool:
    required = state.schedule[system + REQUIRED_FLAGS] | ALIVE
    if state.flags[slot] & (required | NEWBORN) != required:
        return False
    for index in range(state.schedule[system + PLANE_COUNT]):
        if not state.present[state.schedule[system + PLANES + index] * len(state.flags) + slot]:
            return False
    return True


@kernel
def _run_on_acts(state: State, system: int) -> None:
    for slot in range(state.used):
        if _concerns(state, system, slot) and not (
            state.resting[slot] or state.flags[slot] & KILLED
        ):
            call_system(state.schedule[system + ADDRESS], state, handle_of(state, slot))


@inline_kernel
def _tell_party(state: State, system: int, row: int, struck: bool) -> None:
    events = state.events
    entity, other = events[row, ENTITY], events[row, OTHER]
    if struck:
        entity, other = other, entity
    if is_alive(state, entity) and _concerns(state, system, slot_of(entity)):
        facing = -1 if struck else 1
        normal_x, normal_y = facing * events[row, NORMAL_X], facing * events[row, NORMAL_Y]
        contact = Contact(other, events[row, AT_X], events[row, AT_Y], normal_x, normal_y, struck)
        call_system(state.schedule[system + ADDRESS], state, entity, contact)


@kernel
def _run_on_events(state: State, system: int) -> None:
    for row in range(state.first_event, state.event_count):
        if state.events[row, KIND] == state.schedule[system + TRIGGER]:
            _tell_party(state, system, row, False)
            _tell_party(state, system, row, True)


@kernel
def ticks_without_systems(state: State) -> int:
    """Return how many ticks from now would run no system, if there were no events."""
    ticks, system = INT64_MAX, 0
    while system < len(state.schedule):
        trigger, interval = state.schedule[system + TRIGGER], state.schedule[system + INTERVAL]
        if trigger == ON_ACT:
            return 0
        if trigger == ON_TICK:
            ticks = least(ticks, interval - 1 - state.tick % interval)
        system += PLANES + state.schedule[system + PLANE_COUNT]
    return ticks


@kernel
def run_systems(state: State) -> None:
    state.in_systems = 1
    state.current_system = system = 0
    while system < len(state.schedule):
        trigger = state.schedule[system + TRIGGER]
        if trigger == ON_ACT:
            _run_on_acts(state, system)
        elif trigger != ON_TICK:
            _run_on_events(state, system)
        elif state.tick % state.schedule[system + INTERVAL] == 0:
            call_system(state.schedule[system + ADDRESS], state)
        system += PLANES + state.schedule[system + PLANE_COUNT]
        state.current_system += 1
    state.in_systems = 0
