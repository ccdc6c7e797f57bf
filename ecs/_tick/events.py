"""Events are always counted, and become rows when a system or the caller will read them."""

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import bit, rarely
from ecs._data.errors import BufferFullError
from ecs._data.records import EventKind
from ecs._data.schema import EVENTS, State, X, Y
from ecs._tick.entities import handle_of, is_alive, slot_of

# The fields of a row, as in `Event`.
TICK, KIND, ENTITY, OTHER, AT_X, AT_Y, NORMAL_X, NORMAL_Y = range(8)


@kernel
def run_short(state: State, buffer: int) -> None:
    # Noted in the state as well as raised, since a system could catch the exception.
    state.shortage = buffer
    raise BufferFullError


@inline_kernel
def begin_events(state: State) -> None:
    if not state.keeps_history:
        state.event_count = 0
    state.first_event = state.event_count
    state.raised_kinds = state.parties = 0


@inline_kernel
def _new_row(state: State, kind: int, entity: int, other: int, normal_x: int, normal_y: int) -> int:
    """Fill in all but the place, and return the row."""
    row: int = state.event_count
    if rarely(row == len(state.events)):
        run_short(state, EVENTS)
    state.event_count = row + 1
    state.raised_kinds |= 1 << kind
    state.parties |= bit(entity) | bit(other)
    state.events[row, TICK] = state.tick
    state.events[row, KIND] = kind
    state.events[row, ENTITY] = entity
    state.events[row, OTHER] = other
    state.events[row, NORMAL_X] = normal_x
    state.events[row, NORMAL_Y] = normal_y
    return row


@outlined_kernel
def _add_row(
    state: State, kind: int, entity: int, other: int, normal_x: int, normal_y: int
) -> None:
    row, placed = _new_row(state, kind, entity, other, normal_x, normal_y), is_alive(state, entity)
    state.events[row, AT_X] = state.position[slot_of(entity), X] if placed else 0
    state.events[row, AT_Y] = state.position[slot_of(entity), Y] if placed else 0


@kernel
def report(state: State, kind: int, entity: int, other: int) -> None:
    """Raise an event that has no normal, between two handles."""
    state.event_counts[kind] += 1
    if state.kept_kinds >> kind & 1:
        _add_row(state, kind, entity, other, 0, 0)


@kernel
def report_signal(state: State, entity: int, other: int, first: int, second: int) -> None:
    """Raise a game's own event. Its two integers lie where a hit has its normal."""
    kind = EventKind.SIGNAL.value
    state.event_counts[kind] += 1
    if state.kept_kinds >> kind & 1:
        _add_row(state, kind, entity, other, first, second)


@inline_kernel
def report_blow(state: State, kind: int, slot: int, other: int, axis: int, direction: int) -> None:
    """Raise an event of one slot moving against another."""
    state.event_counts[kind] += 1
    if state.kept_kinds >> kind & 1:
        normal_x, normal_y = -direction * (1 - axis), -direction * axis
        entity, struck = handle_of(state, slot), handle_of(state, other)
        row = _new_row(state, kind, entity, struck, normal_x, normal_y)
        state.events[row, AT_X] = state.position[slot, X]
        state.events[row, AT_Y] = state.position[slot, Y]


@kernel
def report_at_angle(state: State, slot: int, other: int, normal_x: int, normal_y: int) -> None:
    """Raise a hit on a slant."""
    kind = EventKind.HIT.value
    state.event_counts[kind] += 1
    if state.kept_kinds >> kind & 1:
        _add_row(state, kind, handle_of(state, slot), handle_of(state, other), normal_x, normal_y)
