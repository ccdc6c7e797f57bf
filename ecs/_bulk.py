"""Many entities at once, with numpy. Each function equals its one-entity twin called in a loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs._builtins import Acceleration, Collider, Period, Position, Response, Transient, Velocity
from ecs._component import Component
from ecs._errors import DeadEntityError, MissingComponentError
from ecs._limits import MAX_ENTITIES, SLOT_BITS
from ecs._state import (
    ALIVE,
    ONE_WAY,
    POSITION,
    PUSHES,
    SENSOR,
    SHAPED,
    STALE,
    VELOCITY,
    State,
    X,
    Y,
)
from ecs._store import Store
from ecs.systems.builtins import FLAGS, MOVERS_ARE_BOXES, UNKNOWN_SHAPE
from ecs.systems.shapes import CELL_COUNT, CELL_SIZE

Integers = NDArray[np.int64]

# The columns that hold each built-in component's fields, in order; pairs hold two.
_COLUMNS: dict[type, tuple[str, ...]] = {
    Position: ("position",),
    Velocity: ("velocity",),
    Acceleration: ("acceleration", "terminal"),
    Collider: ("size", "response", "layer", "mask"),
    Period: ("period",),
    Transient: ("lifetime",),
}


def field_arrays(store: Store, component: type[Component]) -> list[NDArray[Any]]:
    plane = store.plane_of(component)
    if plane is not None and component not in FLAGS:
        return list(store.planes(plane)[1])
    columns = [store.state.array(name) for name in _COLUMNS.get(component, ())]
    return [field for column in columns for field in np.atleast_2d(column.T)]


def handles_of(state: State, slots: Integers) -> Integers:
    handles: Integers = state.array("generation")[slots] << SLOT_BITS | slots
    return handles


def living_slots(state: State, entities: ArrayLike) -> Integers:
    handles = np.asarray(entities)
    if handles.ndim != 1 or (handles.size and handles.dtype.kind not in "iu"):
        raise TypeError("entities must be a row of handles")
    handles = handles.astype(np.int64, copy=False)
    slots: Integers = np.minimum(handles & (MAX_ENTITIES - 1), state.room.slots - 1)
    alive = (state.array("flags")[slots] & ALIVE != 0) & (handles_of(state, slots) == handles)
    if not alive.all():
        raise DeadEntityError(f"the entity at index {alive.argmin()} is not alive")
    return slots


def holders(store: Store, component: type[Component]) -> NDArray[np.bool_]:
    """Return, for each slot, whether it has the component."""
    plane = store.plane_of(component)
    if plane is not None and component not in FLAGS:
        return store.planes(plane)[0].astype(bool)
    flagged: NDArray[np.bool_] = store.state.array("flags") & FLAGS.get(component, 0) != 0
    return flagged


def common_length(components: Sequence[Component], count: int | None) -> int:
    lengths = {len(value) for each in components for value in each if isinstance(value, np.ndarray)}
    lengths |= set() if count is None else {count}
    if not lengths:
        raise ValueError("no component holds an array, so say how many with count=")
    if len(lengths) > 1:
        raise ValueError(f"the arrays must have one length, not {sorted(lengths)}")
    return lengths.pop()


def check_shapes(state: State, flags: Any, components: Sequence[Component]) -> None:
    """Raise what writing these to entities with such flags would, before anything is written."""
    moves, shaped = flags & VELOCITY != 0, flags & SHAPED != 0
    for component in components:
        if isinstance(component, Collider):
            shaped = component.shape != 0
            if _any(shaped) and not _fits_its_shape(state, component):
                raise ValueError(UNKNOWN_SHAPE)
        moves |= isinstance(component, Velocity)
        if _any(moves & shaped):
            raise ValueError(MOVERS_ARE_BOXES)


def _any(truths: Any) -> bool:
    # `np.any` takes microseconds over a plain bool, and every single write comes this way.
    return truths if isinstance(truths, bool) else bool(truths.any())


def _fits_its_shape(state: State, collider: Collider) -> bool:
    shapes, number = state.array("shapes"), collider.shape
    if _any(number >= len(shapes)):
        return False
    rows = shapes[number].tolist() if isinstance(number, int) else shapes[number].T
    width, height = (rows[CELL_COUNT + axis] * rows[CELL_SIZE + axis] for axis in (X, Y))
    return not _any(((collider.width != width) | (collider.height != height)) & (number != 0))


def spawn_slots(store: Store, count: int) -> Integers:
    store.reserve(count)
    state = store.state
    reused = min(count, state.free_count)
    slots = np.arange(state.used - reused, state.used - reused + count)
    slots[:reused] = state.array("free_slots")[state.free_count - reused : state.free_count][::-1]
    state.free_count -= reused
    state.used += count - reused
    state.array("generation")[slots] += 1
    state.array("flags")[slots] = ALIVE
    return slots


def read(store: Store, slots: Integers, component: type[Component]) -> list[Integers]:
    present = holders(store, component)[slots]
    if not present.all():
        raise MissingComponentError(
            f"the entity at index {present.argmin()} has no {component.__name__}"
        )
    fields = [field[slots] for field in field_arrays(store, component)]
    if component is Collider:
        flags = store.state.array("flags")[slots]
        fields += [flags & ONE_WAY != 0, flags & SENSOR != 0, store.state.array("shape")[slots]]
    # Widened, so that the caller's arithmetic does not wrap.
    return [field.astype(np.int64) for field in fields[: len(component._fields)]]


def write(store: Store, slots: Integers, component: Component) -> None:
    state, kind = store.state, type(component)
    values = (*component, component.terminal) if isinstance(component, Acceleration) else component
    for field, value in zip(field_arrays(store, kind), values, strict=False):
        field[slots] = value
    plane = store.plane_of(kind)
    if kind in FLAGS:
        _write_implied(store, slots, component)
        state.features |= int(np.bitwise_or.reduce(state.array("flags")[slots]))
    elif plane is not None:
        store.planes(plane)[0][slots] = 1


def _write_implied(store: Store, slots: Integers, component: Component) -> None:
    """Write all that goes with a built-in component besides its fields."""
    state, kind = store.state, type(component)
    flags = state.array("flags")
    placed = kind in (Position, Collider) or (
        kind is Velocity and not (flags[slots] & FLAGS[Velocity]).all()
    )
    flags[slots] |= FLAGS[kind] | POSITION * placed
    if placed:
        state.array("marks")[slots] |= STALE
        store.forget_index()
    if isinstance(component, Position):
        state.array("remainder")[slots, X] = state.array("remainder")[slots, Y] = 0
    elif isinstance(component, Period):
        state.array("wait")[slots] = component.ticks
    elif isinstance(component, Collider):
        options = np.where(component.one_way, ONE_WAY, 0) | np.where(component.sensor, SENSOR, 0)
        options = options | np.where(component.shape, SHAPED, 0)
        flags[slots] = flags[slots] & ~np.uint16(ONE_WAY | SENSOR | SHAPED) | options
        if (state.features | np.bitwise_or.reduce(options, None)) & SHAPED:
            state.array("shape")[slots] = component.shape
        state.features |= PUSHES * bool(np.any(component.response == Response.PUSH))
