"""`World.get` and `World.set` through machine code, for programs that call them often.

The readers and writers are those of `_tick/storage.py`, which Python otherwise runs itself. The
fields pass through the state's `handover` column. Whatever would fail is left to Python, which has
the better messages.
"""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from ecs._compile import INTERPRETED, brief_entry_point
from ecs._compile.components import gather, scatter
from ecs._compile.programs import direct_call
from ecs._data.component import Component
from ecs._data.schema import ACCELERATION, COLLIDER, PERIOD, POSITION, TRANSIENT, VELOCITY, State
from ecs._tick.builtins import Acceleration, Collider, Period, Position, Transient, Velocity
from ecs._tick.entities import is_alive, slot_of
from ecs._tick.storage import FEATURES, FLAGS, code_of, copy_declared, holds, read_unchecked, write

# A program that makes fewer calls than this is better off without compiling or loading anything.
_CALLS_BEFORE_COMPILING = 1000


@brief_entry_point
def fetch(state: State, entity: int, flag: int, code: int) -> bool:
    """Copy a component into `handover`; return whether the entity has one."""
    slot = slot_of(entity)
    if not (is_alive(state, entity) and holds(state, slot, flag, code)):
        return False
    if flag == POSITION:
        scatter(read_unchecked(Position, state, slot), state.handover, 0)
    elif flag == VELOCITY:
        scatter(read_unchecked(Velocity, state, slot), state.handover, 0)
    elif flag == ACCELERATION:
        scatter(read_unchecked(Acceleration, state, slot), state.handover, 0)
    elif flag == COLLIDER:
        scatter(read_unchecked(Collider, state, slot), state.handover, 0)
    elif flag == PERIOD:
        scatter(read_unchecked(Period, state, slot), state.handover, 0)
    elif flag == TRANSIENT:
        scatter(read_unchecked(Transient, state, slot), state.handover, 0)
    else:
        copy_declared(state, slot, code, False)
    return True


@brief_entry_point
def deliver(state: State, entity: int, flag: int, code: int) -> bool:
    """Write the component that is in `handover`; return whether it could be tried."""
    slot = slot_of(entity)
    if state.in_systems or not is_alive(state, entity):
        return False
    if flag == POSITION:
        write(gather(Position, state.handover, 0), state, slot)
    elif flag == VELOCITY:
        write(gather(Velocity, state.handover, 0), state, slot)
    elif flag == ACCELERATION:
        write(gather(Acceleration, state.handover, 0), state, slot)
    elif flag == COLLIDER:
        write(gather(Collider, state.handover, 0), state, slot)
    elif flag == PERIOD:
        write(gather(Period, state.handover, 0), state, slot)
    elif flag == TRANSIENT:
        write(gather(Transient, state.handover, 0), state, slot)
    else:
        copy_declared(state, slot, code, True)
    return True


class Access(NamedTuple):
    """The quick ways to one component of one state."""

    get: Callable[[int], Component | None]
    set: Callable[[int, Component], bool]


class _Calls:
    count = 0


def access_to(state: State, component: type[Component]) -> Access | None:
    """Count a call that Python has served. After enough, return a quicker way for the next."""
    _Calls.count += 1
    if _Calls.count < _CALLS_BEFORE_COMPILING or INTERPRETED or component in FEATURES:
        return None
    compiled_fetch, compiled_deliver = direct_call(fetch), direct_call(deliver)
    address, flag, code = state.address, FLAGS.get(component, 0), code_of(component)
    column, layout = state.array("handover").data, struct.Struct(f"{len(component._fields)}q")
    # Booleans and members of enums, which are stored as numbers.
    special = [
        (n, each.convert) for n, each in enumerate(component._declared) if each.convert is not int
    ]

    def get(entity: int) -> Component | None:
        if not compiled_fetch(address, entity, flag, code):
            return None
        fields: Any = layout.unpack_from(column)
        if special:
            fields = list(fields)
            for index, convert in special:
                fields[index] = convert(fields[index])
        return tuple.__new__(component, fields)

    def set_one(entity: int, value: Component) -> bool:
        try:
            layout.pack_into(column, 0, *value)
        except (struct.error, TypeError):
            return False
        done: bool = compiled_deliver(address, entity, flag, code)
        return done

    return Access(get, set_one)
