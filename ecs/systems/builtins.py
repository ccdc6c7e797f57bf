"""Reading and writing the built-in components, each of which has columns of its own."""

from typing import Any

from ecs._builtins import Acceleration, Collider, Period, Position, Response, Transient, Velocity
from ecs._component import Component
from ecs._jit import kernel
from ecs._jit.components import gather
from ecs._jit.integers import least
from ecs._limits import MAX_COORDINATE
from ecs._state import (
    ACCELERATION,
    COLLIDER,
    ONE_WAY,
    PERIOD,
    POSITION,
    PUSHES,
    SENSOR,
    SHAPED,
    STALE,
    TRANSIENT,
    UNMARKED_SLOTS,
    UNSENSED,
    VELOCITY,
    State,
    X,
    Y,
)
from ecs.systems.edits import note_edit
from ecs.systems.shapes import CELL_COUNT, CELL_SIZE

MOVERS_ARE_BOXES = "a polygon or a tile grid cannot have a Velocity; movers are boxes"
UNKNOWN_SHAPE = "a Collider's shape and size must be as this world's collider_for gave them"

FLAGS: dict[type[Component], int] = {
    Position: POSITION,
    Velocity: VELOCITY,
    Acceleration: ACCELERATION,
    Collider: COLLIDER,
    Period: PERIOD,
    Transient: TRANSIENT,
}


@kernel
def touch(state: State, slot: int) -> None:
    """Have the index and the sensors look at a slot again."""
    if not state.marks[slot] & STALE:
        if state.stale_count < len(state.stale):
            state.stale[state.stale_count] = slot
            state.stale_count += 1
        else:
            state.indexed = 0
    state.marks[slot] |= STALE | UNSENSED
    state.coasters_listed = 0
    state.sensed = least(state.sensed, UNMARKED_SLOTS)


@kernel
def _set_flags(state: State, slot: int, flags: int) -> None:
    state.flags[slot] |= flags
    state.features |= flags
    note_edit(state, slot)


@kernel
def _set_pair(column: Any, slot: int, x: int, y: int) -> None:
    column[slot, X] = x
    column[slot, Y] = y


@kernel
def _read_position(component: Any, state: State, slot: int) -> Position:
    # Unchecked, because a body that has just escaped is still there to be read.
    return gather(Position, state.position_lanes, 2 * slot, 1)


@kernel
def _read_velocity(component: Any, state: State, slot: int) -> Velocity:
    return gather(Velocity, state.velocity_lanes, 2 * slot, 1)


@kernel
def _read_acceleration(component: Any, state: State, slot: int) -> Acceleration:
    rates = state.acceleration
    return Acceleration(rates[slot, X], rates[slot, Y], state.terminal[slot, X])


@kernel
def _read_collider(component: Any, state: State, slot: int) -> Collider:
    return Collider(
        state.size[slot, X],
        state.size[slot, Y],
        state.response[slot],
        layer=state.layer[slot],
        mask=state.mask[slot],
        one_way=state.flags[slot] & ONE_WAY != 0,
        sensor=state.flags[slot] & SENSOR != 0,
        shape=state.shape[slot],
    )


@kernel
def _read_period(component: Any, state: State, slot: int) -> Period:
    return Period(state.period[slot])


@kernel
def _read_transient(component: Any, state: State, slot: int) -> Transient:
    return Transient(state.lifetime[slot])


READERS: dict[type, Any] = {
    Position: _read_position,
    Velocity: _read_velocity,
    Acceleration: _read_acceleration,
    Collider: _read_collider,
    Period: _read_period,
    Transient: _read_transient,
}


@kernel
def _write_position(position: Position, state: State, slot: int) -> None:
    if abs(position.x) > MAX_COORDINATE or abs(position.y) > MAX_COORDINATE:
        raise ValueError("the position of a body that has escaped cannot be set")
    _set_pair(state.position, slot, position.x, position.y)
    _set_pair(state.remainder, slot, 0, 0)
    _set_flags(state, slot, POSITION)
    touch(state, slot)


@kernel
def _write_velocity(velocity: Velocity, state: State, slot: int) -> None:
    if state.flags[slot] & SHAPED:
        raise ValueError(MOVERS_ARE_BOXES)
    _set_pair(state.velocity, slot, velocity.x, velocity.y)
    # Each tick plans from the velocities it finds, so the index cares only who has one.
    if not state.flags[slot] & VELOCITY:
        _set_flags(state, slot, POSITION | VELOCITY)
        touch(state, slot)


@kernel
def _write_acceleration(acceleration: Acceleration, state: State, slot: int) -> None:
    _set_pair(state.acceleration, slot, acceleration.x, acceleration.y)
    _set_pair(state.terminal, slot, acceleration.terminal, acceleration.terminal)
    _set_flags(state, slot, ACCELERATION)


@kernel
def _check_shape(collider: Collider, state: State, slot: int) -> None:
    shapes, shape = state.shapes, collider.shape
    if (
        shape >= len(shapes)
        or collider.width != shapes[shape, CELL_COUNT + X] * shapes[shape, CELL_SIZE + X]
        or collider.height != shapes[shape, CELL_COUNT + Y] * shapes[shape, CELL_SIZE + Y]
    ):
        raise ValueError(UNKNOWN_SHAPE)
    if state.flags[slot] & VELOCITY:
        raise ValueError(MOVERS_ARE_BOXES)


@kernel
def _write_collider(collider: Collider, state: State, slot: int) -> None:
    if collider.shape:
        _check_shape(collider, state, slot)
    state.shape[slot] = collider.shape
    _set_pair(state.size, slot, collider.width, collider.height)
    state.response[slot] = collider.response
    state.layer[slot] = collider.layer
    state.mask[slot] = collider.mask
    state.flags[slot] &= ~(ONE_WAY | SENSOR | SHAPED)
    options = collider.one_way * ONE_WAY | collider.sensor * SENSOR | (collider.shape > 0) * SHAPED
    _set_flags(state, slot, POSITION | COLLIDER | options)
    if collider.response == Response.PUSH:
        state.features |= PUSHES
    touch(state, slot)


@kernel
def _write_period(period: Period, state: State, slot: int) -> None:
    state.period[slot] = state.wait[slot] = period.ticks
    _set_flags(state, slot, PERIOD)


@kernel
def _write_transient(transient: Transient, state: State, slot: int) -> None:
    state.lifetime[slot] = transient.ticks
    _set_flags(state, slot, TRANSIENT)


WRITERS: dict[type, Any] = {
    Position: _write_position,
    Velocity: _write_velocity,
    Acceleration: _write_acceleration,
    Collider: _write_collider,
    Period: _write_period,
    Transient: _write_transient,
}


@kernel
def _zero_builtins(state: State, slot: int, flags: int) -> None:
    if flags & POSITION:
        _set_pair(state.position, slot, 0, 0)
    if flags & VELOCITY:
        _set_pair(state.velocity, slot, 0, 0)
        _set_pair(state.remainder, slot, 0, 0)
    if flags & ACCELERATION:
        _set_pair(state.acceleration, slot, 0, 0)
        _set_pair(state.terminal, slot, 0, 0)
    if flags & COLLIDER:
        _set_pair(state.size, slot, 0, 0)
        state.response[slot] = state.layer[slot] = state.mask[slot] = 0
        if state.flags[slot] & SHAPED:
            state.shape[slot] = 0
        state.flags[slot] &= ~(ONE_WAY | SENSOR | SHAPED)
    if flags & PERIOD:
        state.period[slot] = state.wait[slot] = 0
    if flags & TRANSIENT:
        state.lifetime[slot] = 0
    state.flags[slot] &= ~flags
    note_edit(state, slot)


@kernel
def erase_builtin(state: State, slot: int, flag: int) -> None:
    if flag == POSITION and state.flags[slot] & (VELOCITY | COLLIDER):
        raise ValueError("Velocity and Collider need a Position; remove them first")
    _zero_builtins(state, slot, flag)
    touch(state, slot)


@kernel
def erase_builtins(state: State, slot: int) -> None:
    _zero_builtins(state, slot, state.flags[slot])
    _set_pair(state.caught, slot, 0, 0)
