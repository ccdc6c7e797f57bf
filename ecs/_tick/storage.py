"""Reading and writing components: the one path for systems, for `set` and for `set_many`.

Each built-in component has columns of its own, and the users' share `fields`. A reader or a writer
takes one slot, or from Python an array of them with a state from `with_arrays`. So none branches on
a single entity's values except through `any_bits`. Writing the same again changes nothing more,
which lets `Store.whole` finish a write that was interrupted.
"""

from typing import Any

import numpy as np

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.components import (
    by_component,
    constant_of,
    constants_of,
    covered,
    gather,
    item_for,
    raiser_of,
    scatter,
    unchecked,
)
from ecs._compile.integers import any_bits, assume, bit, rarely, select
from ecs._compile.kernels import for_arrays
from ecs._compile.pairs import pair_of, store_pair
from ecs._data.component import Component, code_for
from ecs._data.errors import MissingComponentError
from ecs._data.limits import MAX_COORDINATE
from ecs._data.schema import (
    ACCELERATED,
    ACCELERATION,
    ALIVE,
    BODY_WRITTEN,
    BUILT_IN_SETS,
    COLLIDER,
    DETECTABLE,
    LIVING,
    LOOSE,
    LOOSENED,
    MOVERS,
    NOBODY,
    NUDGED,
    ONE_WAY,
    PARENTED,
    PERIOD,
    PERIODIC,
    POSITION,
    PUSHES,
    REGROUPED,
    RETILED,
    SENSOR,
    SENSOR_WRITTEN,
    SHAPED,
    SOFT,
    STALE,
    TIMED,
    TRANSIENT,
    TRANSIENTS,
    UNSENSED,
    VELOCITY,
    State,
    X,
    Y,
)
from ecs._tick.builtins import (
    Acceleration,
    Collider,
    Detectable,
    Nudge,
    Parent,
    Period,
    Position,
    Response,
    Soft,
    Timer,
    Transient,
    Velocity,
)
from ecs._tick.changed_cells import forget_cells_of
from ecs._tick.entities import is_current, living_slot, slot_of
from ecs._tick.members import all_members, break_loop, is_member, join, leave, membership
from ecs._tick.shapes import CELL_COUNT, CELL_SIZE

FLAGS: dict[type[Component], int] = {
    Position: POSITION,
    Velocity: VELOCITY,
    Acceleration: ACCELERATION,
    Collider: COLLIDER,
    Period: PERIOD,
    Transient: TRANSIENT,
}

# Nearly everything has the other two, so a set of their own would save nothing.
SETS: dict[type[Component], int] = {
    Velocity: MOVERS,
    Acceleration: ACCELERATED,
    Period: PERIODIC,
    Transient: TRANSIENTS,
}

# These lie in `fields`, as the users' do, but the tick acts on them. Each has a bit in `features`,
# and in `flags` too if it fits there.
FEATURES: dict[type[Component], int] = {
    Soft: SOFT,
    Detectable: DETECTABLE,
    Nudge: NUDGED,
    Timer: TIMED,
    Parent: PARENTED,
}
ALL_FLAGS = 0xFFFF

COLLIDER_OPTIONS = ONE_WAY | SENSOR | SHAPED

_MOVERS_ARE_BOXES = "a polygon or a tile grid cannot have a Velocity; movers are boxes"
_UNKNOWN_SHAPE = "a Collider's shape and size must be as this world's collider_for gave them"


# ---- Telling the rest of the tick


def _drop_index(state: State, slots: Any) -> None:
    state.indexed = 0


@for_arrays(_drop_index)
@kernel
def mark_stale(state: State, slot: int) -> None:
    if state.indexed and not state.marks[slot] & STALE:
        if state.stale_count < len(state.stale):
            state.stale[state.stale_count] = slot
            state.stale_count += 1
            state.marks[slot] |= STALE
        else:
            state.indexed = 0


@inline_kernel
def forget_stale(state: State) -> None:
    for index in range(state.stale_count):
        state.marks[state.stale[index]] &= ~STALE
    state.stale_count = 0


@inline_kernel
def _regroup(state: State) -> None:
    state.listed = 0
    state.notices |= REGROUPED


@kernel
def unsense(state: State, slot: int, flags: int) -> None:
    join(state, UNSENSED, slot)
    state.notices |= BODY_WRITTEN | SENSOR_WRITTEN * (flags & SENSOR != 0)


@inline_kernel
def loosen(state: State, slot: int) -> None:
    """Have the broad phase look at a collider again, and no longer trust the tree about it."""
    if join(state, LOOSE, slot):
        _regroup(state)
        state.notices |= LOOSENED
    mark_stale(state, slot)


@outlined_kernel
def _touch(state: State, slot: int, added: int) -> None:
    """Have the broad phase and the sensors look again at a slot that is about to be written."""
    flags = any_bits(state.flags[slot] | added)
    state.features |= flags
    if flags & COLLIDER:
        if any_bits(state.flags[slot] & VELOCITY == 0):
            state.obstacles_checked = 0
        loosen(state, slot)
        if state.features & SENSOR:
            unsense(state, slot, flags)


@kernel
def claim_motion(state: State, slot: Any) -> None:
    """Pass the barrier for the columns that the tick writes without one."""
    state.tracked_position[slot] |= 0
    state.tracked_velocity[slot] |= 0
    state.tracked_remainder[slot] |= 0


def claim_untracked(state: State) -> None:
    """Pass the barrier for every row that the tick may write without it."""
    arrays = state.with_arrays()
    claim_motion(arrays, np.flatnonzero(membership(state, MOVERS)))
    arrays.wait[np.flatnonzero(membership(state, PERIODIC))] |= 0
    arrays.lifetime[np.flatnonzero(membership(state, TRANSIENTS))] |= 0


# ---- The built-in components


@kernel
def _set_pair(column: Any, slot: int, x: int, y: int) -> None:
    column[slot, X] = x
    column[slot, Y] = y


@for_arrays(lambda column, x, y, slots: _set_pair(column, slots, x, y))
@inline_kernel
def _set_at_once(column: Any, x: int, y: int, slot: int) -> None:
    """For the untracked columns. The processor is slow to load a pair that was stored by halves."""
    store_pair(column, slot, pair_of(x, y))


@kernel
def _enrol(state: State, slot: int, flag: int, group: int) -> None:
    join(state, group, slot)
    state.flags[slot] |= flag
    state.features |= flag


@inline_kernel
def _read_position(component: Any, state: State, slot: int) -> Position:
    return unchecked(Position, state.position[slot, X], state.position[slot, Y])


@inline_kernel
def _read_velocity(component: Any, state: State, slot: int) -> Velocity:
    return unchecked(Velocity, state.velocity[slot, X], state.velocity[slot, Y])


@kernel
def _read_acceleration(component: Any, state: State, slot: int) -> Acceleration:
    rates = state.acceleration
    return unchecked(Acceleration, rates[slot, X], rates[slot, Y], state.terminal[slot, X])


@inline_kernel
def _read_collider(component: Any, state: State, slot: int) -> Collider:
    return unchecked(
        Collider,
        state.size[slot, X],
        state.size[slot, Y],
        state.response[slot],
        state.layer[slot],
        state.mask[slot],
        state.flags[slot] & ONE_WAY != 0,
        state.flags[slot] & SENSOR != 0,
        state.shape[slot],
    )


@kernel
def _read_period(component: Any, state: State, slot: int) -> Period:
    return unchecked(Period, state.period[slot])


@kernel
def _read_transient(component: Any, state: State, slot: int) -> Transient:
    return unchecked(Transient, state.lifetime[slot])


_READERS: dict[type, Any] = {
    Position: _read_position,
    Velocity: _read_velocity,
    Acceleration: _read_acceleration,
    Collider: _read_collider,
    Period: _read_period,
    Transient: _read_transient,
}


@kernel
def _check_velocity(flags: int) -> None:
    if any_bits(flags) & SHAPED:
        raise ValueError(_MOVERS_ARE_BOXES)


@kernel
def _check_shape(collider: Collider, state: State, flags: int) -> None:
    shapes, shape = state.shapes, collider.shape
    if any_bits(shape >= len(shapes)):
        raise ValueError(_UNKNOWN_SHAPE)
    width = shapes[shape, CELL_COUNT + X] * shapes[shape, CELL_SIZE + X]
    height = shapes[shape, CELL_COUNT + Y] * shapes[shape, CELL_SIZE + Y]
    if any_bits((shape != 0) & ((collider.width != width) | (collider.height != height))):
        raise ValueError(_UNKNOWN_SHAPE)
    if any_bits((shape != 0) & (flags & VELOCITY != 0)):
        raise ValueError(_MOVERS_ARE_BOXES)


def check_writes(components: Any, state: State, flags: Any) -> None:
    """Raise what writing these in turn to entities with such flags would, and write nothing."""
    for component in components:
        if isinstance(component, Velocity):
            _check_velocity(flags)
            flags = flags | VELOCITY
        elif isinstance(component, Collider):
            if any_bits(component.shape):
                _check_shape(component, state, flags)
            flags = flags & VELOCITY | (component.shape != 0) * SHAPED


@kernel
def _write_position(position: Position, state: State, slot: int) -> None:
    if any_bits((abs(position.x) > MAX_COORDINATE) | (abs(position.y) > MAX_COORDINATE)):
        raise ValueError("the position of a body that has escaped cannot be set")
    _touch(state, slot, POSITION)
    # Only a mover has a remainder, and its row is claimed already.
    state.tracked_position[slot] |= 0
    _set_at_once(state.position, position.x, position.y, slot)
    _set_at_once(state.remainder, 0, 0, slot)
    state.flags[slot] |= POSITION


@outlined_kernel
def _make_mover(state: State, slot: int) -> None:
    _check_velocity(state.flags[slot])
    _touch(state, slot, POSITION)
    claim_motion(state, slot)
    _regroup(state)
    _enrol(state, slot, POSITION | VELOCITY, MOVERS)


@inline_kernel
def _write_velocity(velocity: Velocity, state: State, slot: int) -> None:
    # Each tick plans from the velocities it finds, so the broad phase cares only who has one.
    if rarely(any_bits(state.flags[slot] & VELOCITY == 0)):
        _make_mover(state, slot)
        break_loop(state)
    _set_at_once(state.velocity, velocity.x, velocity.y, slot)


@kernel
def _write_acceleration(acceleration: Acceleration, state: State, slot: int) -> None:
    _set_pair(state.acceleration, slot, acceleration.x, acceleration.y)
    _set_pair(state.terminal, slot, acceleration.terminal, acceleration.terminal)
    _enrol(state, slot, ACCELERATION, ACCELERATED)


def _reshape_many(state: State, shapes: Any, slots: Any) -> None:
    if state.features & RETILED:
        for slot in slots[(state.shape[slots] != shapes) & (state.shape[slots] != 0)].tolist():
            forget_cells_of(state, slot)
    state.shape[slots] = shapes


@for_arrays(_reshape_many)
@kernel
def _reshape(state: State, shape: int, slot: int) -> None:
    if state.features & RETILED and state.shape[slot] != shape:
        forget_cells_of(state, slot)
    state.shape[slot] = shape


@kernel
def _store_collider(collider: Collider, state: State, slot: int) -> None:
    if any_bits(collider.shape):
        _check_shape(collider, state, state.flags[slot])
    options = collider.one_way * ONE_WAY | collider.sensor * SENSOR | (collider.shape > 0) * SHAPED
    _touch(state, slot, POSITION | COLLIDER | options)
    if any_bits(state.flags[slot] | options) & SHAPED:
        _reshape(state, collider.shape, slot)
    _set_pair(state.size, slot, collider.width, collider.height)
    state.response[slot] = collider.response
    state.layer[slot] = collider.layer
    state.mask[slot] = collider.mask
    state.features |= PUSHES * any_bits(collider.response == Response.PUSH)
    kept = state.flags[slot] & (ALL_FLAGS ^ COLLIDER_OPTIONS)
    state.flags[slot] = kept | POSITION | COLLIDER | options


@inline_kernel
def _write_collider(collider: Collider, state: State, slot: int) -> None:
    _store_collider(collider, state, slot)
    break_loop(state)


@kernel
def _write_period(period: Period, state: State, slot: int) -> None:
    state.period[slot] = state.wait[slot] = period.ticks
    _enrol(state, slot, PERIOD, PERIODIC)


@kernel
def _write_transient(transient: Transient, state: State, slot: int) -> None:
    state.lifetime[slot] = transient.ticks
    _enrol(state, slot, TRANSIENT, TRANSIENTS)


_WRITERS: dict[type, Any] = {
    Position: _write_position,
    Velocity: _write_velocity,
    Acceleration: _write_acceleration,
    Collider: _write_collider,
    Period: _write_period,
    Transient: _write_transient,
}


@kernel
def _erase_box(state: State, slot: Any) -> None:
    _set_pair(state.size, slot, 0, 0)
    state.response[slot] = state.mask[slot] = 0


@inline_kernel
def _has_leftovers(state: State, flags: int) -> bool:
    """Is it a static box that a batch despawns? Its position, size, response and mask then stay.

    Without flags or a layer, nothing meets or finds it. To zero the rest would claim four more
    chunks, which every later step would copy.
    """
    return bool(state.spare and flags & (ALIVE | COLLIDER | VELOCITY | SHAPED) == ALIVE | COLLIDER)


@outlined_kernel
def clear_leftovers(state: State, slot: Any) -> None:
    """For a free slot that has a width, when it is taken again or its world is copied out."""
    state.tracked_position[slot] = 0
    _erase_box(state, slot)


@kernel
def _erase_collider(state: State, slot: int) -> None:
    # The grids and the tree can keep the slot, since whoever finds it there checks its flags.
    flags = state.flags[slot]
    if flags & SENSOR or state.first_contact[slot]:
        unsense(state, slot, flags)
    if leave(state, LOOSE, slot):
        _regroup(state)
    state.layer[slot] = 0
    if flags & SHAPED:
        _reshape(state, 0, slot)


@outlined_kernel
def _erase_builtins(state: State, slot: int, flags: int) -> None:
    if (flags & VELOCITY == 0) != (flags & COLLIDER == 0):
        state.obstacles_checked = 0
    if not _has_leftovers(state, flags):
        if flags & POSITION:
            state.tracked_position[slot] = 0
        if flags & COLLIDER:
            _erase_box(state, slot)
    if flags & VELOCITY:
        state.tracked_velocity[slot] = state.tracked_remainder[slot] = 0
        _regroup(state)
        leave(state, MOVERS, slot)
    if flags & ACCELERATION:
        _set_pair(state.acceleration, slot, 0, 0)
        _set_pair(state.terminal, slot, 0, 0)
        leave(state, ACCELERATED, slot)
    if flags & COLLIDER:
        _erase_collider(state, slot)
    if flags & PERIOD:
        state.period[slot] = state.wait[slot] = 0
        leave(state, PERIODIC, slot)
    if flags & TRANSIENT:
        state.lifetime[slot] = 0
        leave(state, TRANSIENTS, slot)
    state.flags[slot] &= ~(flags | select(flags & COLLIDER, COLLIDER_OPTIONS, 0))


@kernel
def _erase_builtin(state: State, slot: int, flag: int) -> None:
    if flag == POSITION and state.flags[slot] & (VELOCITY | COLLIDER):
        raise ValueError("Velocity and Collider need a Position; remove them first")
    if flag == VELOCITY:
        mark_stale(state, slot)
    _erase_builtins(state, slot, flag)


# ---- Any component

# The fields of a row of `field_spans`, which has one for each of the users' components.
START, WIDTH = range(2)


def code_of(component: type[Component]) -> int:
    """Return what names a component's set in any world: a built-in set itself, or its `Code`."""
    return SETS.get(component, LIVING) if component in FLAGS else code_for(component._key)


def codes_and_flags(*components: type[Component]) -> tuple[int, ...]:
    """Return the flags that these components need, and then the codes of their sets."""
    codes = [code for code in map(code_of, components) if code != LIVING] or [LIVING]
    return sum({ALIVE, *(FLAGS.get(component, 0) for component in components)}), *codes


_flag_of = constant_of(lambda component: FLAGS.get(component, 0))
_code_of = constant_of(code_of)
selection_of = constants_of(codes_and_flags)
# Numba has no empty tuple of integers, so an odd item follows the pairs.
flags_and_codes_of = constants_of(
    lambda *components: (
        *(n for each in components for n in (FLAGS.get(each, 0), code_of(each))),
        0,
    )
)
_feature_of = constant_of(lambda component: FEATURES.get(component, 0))
_width_of = constant_of(lambda component: len(component._fields))
_raise_missing = raiser_of(MissingComponentError, "the entity has no {}; ask world.has first")
_raise_unknown = raiser_of(TypeError, "a system must name {} directly, or through a module")


@inline_kernel
def set_for(state: State, code: int) -> int:
    """Return the set in this world that a code names, or NOBODY."""
    group: int = state.component_sets[covered(state.component_sets, code, NOBODY)]
    return group


@inline_kernel
def _first_field(component: Any, state: State, slot: Any) -> int:
    start = item_for(state.first_fields, component, _code_of(component))
    first: int = start + slot * _width_of(component)
    return first


@inline_kernel
def set_of(component: Any, state: State) -> int:
    # Unlike `set_for`, this labels its load, so that a specialised step can know the answer.
    sets = state.component_sets
    return item_for(sets, component, covered(sets, _code_of(component), NOBODY))


@inline_kernel
def holds(state: State, slot: int, flag: int, code: int) -> bool:
    """Does a slot have the component with this flag, or if that is zero with this code?"""
    if flag:
        return bool(state.flags[slot] & flag)
    return is_member(state, set_for(state, code), slot)


@inline_kernel
def _has(component: Any, state: State, slot: int) -> bool:
    # It does as `holds` does, but through `set_of`, for the sake of that label.
    if _flag_of(component):
        return bool(state.flags[slot] & _flag_of(component))
    return is_member(state, set_of(component, state), slot)


has = by_component(_has, {}, values=False)


@inline_kernel
def _read_declared(component: Any, state: State, slot: Any) -> Any:
    return gather(component, state.fields, _first_field(component, state, slot))


read_unchecked = by_component(_read_declared, _READERS, values=False)


@inline_kernel
def read(component: Any, state: State, slot: int) -> Any:
    if rarely(not has(component, state, slot)):
        _raise_missing(component)
    return read_unchecked(component, state, slot)


@inline_kernel
def slot_with(component: Any, state: State, entity: int) -> int:
    """Return the slot of an entity that must be alive and have a component."""
    slot = slot_of(entity)
    # A free slot has no components, so there is no need to ask whether it is alive.
    if rarely(not is_current(state, entity)) or rarely(not has(component, state, slot)):
        living_slot(state, entity)
        _raise_missing(component)
    assume(state.flags[slot] & ALIVE)
    return slot


@inline_kernel
def _write_declared(component: Any, state: State, slot: int) -> None:
    group = set_of(component, state)
    if rarely(group == NOBODY):
        _raise_unknown(component)
    scatter(component, state.fields, _first_field(component, state, slot))
    _enrol_declared(state, slot, group)


@inline_kernel
def _enrol_declared(state: State, slot: int, group: int) -> None:
    if rarely(not all_members(state, group, slot)):
        join(state, group, slot)
        break_loop(state)


@inline_kernel
def copy_declared(state: State, slot: int, code: int, inward: bool) -> None:
    """Copy a user's component, whose class is known only by its code, from or to `handover`."""
    group = set_for(state, code)
    width = state.field_spans[group - BUILT_IN_SETS, WIDTH]
    first = state.first_fields[code] + slot * width
    for index in range(width):
        if inward:
            state.fields[first + index] = state.handover[index]
        else:
            state.handover[index] = state.fields[first + index]
    if inward:
        _enrol_declared(state, slot, group)


@kernel
def _write_featured(component: Any, state: State, slot: int) -> None:
    _write_declared(component, state, slot)
    state.features |= _feature_of(component)
    flag = _feature_of(component) & ALL_FLAGS
    if any_bits(state.flags[slot] & flag != flag):
        _touch(state, slot, 0)
        state.flags[slot] |= flag


write = by_component(
    _write_declared, _WRITERS | dict.fromkeys(FEATURES, _write_featured), values=True
)


@inline_kernel
def place_of_fields(component: Any, state: State, slot: int) -> tuple[int, int, int]:
    """Return a component's first word in `fields`, and its word and bit in `members`."""
    if _flag_of(component):
        raise TypeError(
            "there is no view of a component that the tick stores itself; use world.set"
        )
    if rarely(not has(component, state, slot)):
        _raise_missing(component)
    first = _first_field(component, state, slot)
    return first, (slot >> 6) * state.set_count + set_of(component, state), bit(slot)


@inline_kernel
def place_of_resource(state: State, key: int) -> tuple[int, int, int]:
    for row in range(len(state.resource_starts)):
        if state.resource_starts[row, 0] == key:
            return state.resource_starts[row, 1], 0, 0
    raise TypeError("a system must name a resource directly, or through a module")


@outlined_kernel
def _erase_declared(state: State, slot: int, group: int) -> None:
    start = state.field_spans[group - BUILT_IN_SETS, START]
    width = state.field_spans[group - BUILT_IN_SETS, WIDTH]
    for index in range(start + slot * width, start + slot * width + width):
        state.fields[index] = 0
    leave(state, group, slot)


@kernel
def _erase(component: Any, state: State, slot: int) -> None:
    if not has(component, state, slot):
        return
    if _feature_of(component) & ALL_FLAGS:
        _touch(state, slot, 0)
        state.flags[slot] &= ~_feature_of(component)
    if _flag_of(component):
        _erase_builtin(state, slot, _flag_of(component))
    else:
        _erase_declared(state, slot, set_of(component, state))


erase = by_component(_erase, {}, values=False)


@kernel
def erase_all(state: State, slot: int) -> None:
    """Zero a slot, so that its next entity has no trace of this one."""
    for group in range(BUILT_IN_SETS, state.set_count):
        if is_member(state, group, slot):
            _erase_declared(state, slot, group)
    if state.features & PUSHES and state.caught[slot, X] | state.caught[slot, Y]:
        _set_pair(state.caught, slot, 0, 0)
    leave(state, LIVING, slot)
    _erase_builtins(state, slot, state.flags[slot])
