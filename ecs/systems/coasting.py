"""Skipping quiet time. While nothing can touch, many ticks are one multiplication, exactly."""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import greatest, least, narrow_quotient, narrow_remainder, select
from ecs._limits import CENTIPIXELS, INT64_MAX
from ecs._state import (
    ACCELERATION,
    ALL_SLOTS,
    MAX_COASTING_SLOTS,
    PERIOD,
    PUSHES,
    SENSOR,
    TRANSIENT,
    State,
    X,
    Y,
)
from ecs.systems.dispatch import ticks_without_systems
from ecs.systems.free_boxes import HIGHEST, LOWEST, SIZE, SLOT, find_free_box, list_coasters
from ecs.systems.scanning import go_gridless
from ecs.systems.solids import meet

# This many ticks at the greatest speed still fit 32 bits.
_MAX_TICKS = 2000
# A busy world is looked at only this often, once it has been busy as many times running.
_PATIENCE = 8


@kernel
def _last_calm_tick(state: State) -> int:
    """Return the last tick that has nothing to do but move bodies, if none touch."""
    calm_ticks = ticks_without_systems(state)
    if calm_ticks == 0 or (state.features & SENSOR and state.sensed != ALL_SLOTS):
        return 0
    if not state.coasters_listed:
        list_coasters(state)
    if state.features & PUSHES:
        for row in range(state.coaster_count):
            # A pusher's next pixel would clear this.
            slot = state.coasters[row, SLOT]
            if state.caught[slot, X] | state.caught[slot, Y]:
                return 0
    calm_ticks = least(calm_ticks, INT64_MAX - state.tick)
    return state.tick + calm_ticks if state.coasters_listed else 0


@inline_kernel
def _room_on_axis(state: State, row: int, axis: int) -> tuple[int, int]:
    """Return the pixels from a mover to the low and to the high side of its free box."""
    place = state.position[state.coasters[row, SLOT], axis]
    return place - state.coasters[row, LOWEST + axis], state.coasters[row, HIGHEST + axis] - place


@inline_kernel
def _has_left_box(state: State, row: int) -> bool:
    (left, right), (above, below) = _room_on_axis(state, row, X), _room_on_axis(state, row, Y)
    return left | right | above | below < 0


@inline_kernel
def _ticks_on_axis(state: State, row: int, axis: int, ticks: int) -> int:
    slot = state.coasters[row, SLOT]
    behind, ahead = _room_on_axis(state, row, axis)
    velocity, remainder = state.velocity[slot, axis], state.remainder[slot, axis]
    room = select(velocity > 0, CENTIPIXELS * ahead - remainder, CENTIPIXELS * behind + remainder)
    room += CENTIPIXELS - 1
    fitting: int = ticks if ticks * abs(velocity) <= room else room // abs(velocity)
    return fitting


@inline_kernel
def _ticks_clear_of_statics(state: State, row: int, ticks: int) -> int:
    if _has_left_box(state, row):
        find_free_box(state, row)
        if _has_left_box(state, row):
            return 0
    return _ticks_on_axis(state, row, Y, _ticks_on_axis(state, row, X, ticks))


@inline_kernel
def _ticks_apart_on_axis(state: State, row: int, other_row: int, axis: int, ticks: int) -> int:
    first, second = state.coasters[row, SLOT], state.coasters[other_row, SLOT]
    distance = state.position[second, axis] - state.position[first, axis]
    sign = select(distance > 0, 1, -1)
    gap = distance * sign - state.coasters[select(distance > 0, row, other_row), SIZE + axis]
    closing = greatest(state.velocity[first, axis] * sign, 0)
    closing += greatest(-state.velocity[second, axis] * sign, 0)
    # They stay a pixel apart, since a pusher carries what touches it, whatever their remainders.
    room: int = CENTIPIXELS * gap - 2 * CENTIPIXELS + 1
    if gap < 1:
        return 0
    return ticks if ticks * closing <= greatest(room, 0) else greatest(room, 0) // closing


@inline_kernel
def _ticks_apart(state: State, row: int, other_row: int, ticks: int) -> int:
    apart = _ticks_apart_on_axis(state, row, other_row, Y, ticks)
    if apart < ticks:
        apart = greatest(apart, _ticks_apart_on_axis(state, row, other_row, X, ticks))
    if apart < ticks and meet(state, state.coasters[row, SLOT], state.coasters[other_row, SLOT]):
        return apart
    return ticks


@inline_kernel
def _advance(state: State, ticks: int) -> None:
    for row in range(state.coaster_count):
        slot = state.coasters[row, SLOT]
        for axis in range(2):
            travel = state.remainder[slot, axis] + ticks * state.velocity[slot, axis]
            state.position[slot, axis] += narrow_quotient(travel, CENTIPIXELS)
            state.remainder[slot, axis] = narrow_remainder(travel, CENTIPIXELS)
    state.tick += ticks
    go_gridless(state)


@inline_kernel
def _is_worth_a_look(state: State) -> bool:
    if state.features & (ACCELERATION | PERIOD | TRANSIENT) or state.used > MAX_COASTING_SLOTS:
        return False
    if state.busy_ticks > _PATIENCE and state.tick % _PATIENCE:
        return False
    return state.busy_tick - 1 != state.tick


@inline_kernel
def coast(state: State, last_tick: int) -> bool:
    """Skip ticks, up to `last_tick`, that are sure to be quiet; return whether more may be."""
    if not _is_worth_a_look(state):
        return False
    if state.calm_until <= state.tick or not state.coasters_listed:
        state.calm_until = _last_calm_tick(state)
    ticks = least(least(last_tick, state.calm_until) - state.tick, _MAX_TICKS)
    for row in range(state.coaster_count):
        for other_row in range(row):
            ticks = _ticks_apart(state, row, other_row, ticks) if ticks > 0 else 0
        ticks = _ticks_clear_of_statics(state, row, ticks) if ticks > 0 else 0
    state.busy_ticks = 0 if ticks > 0 else state.busy_ticks + 1
    if ticks > 0:
        _advance(state, ticks)
    state.busy_tick = state.tick + (state.tick < last_tick and ticks < _MAX_TICKS)
    return ticks == _MAX_TICKS
