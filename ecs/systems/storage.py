"""Reading and writing components. Python and systems share these, so they cannot disagree."""

from typing import Any

from ecs._errors import MissingComponentError
from ecs._jit import inline_kernel, kernel
from ecs._jit.components import by_component, constant_of, gather, raiser_of, scatter
from ecs._state import (
    State,
)
from ecs.systems.builtins import FLAGS, READERS, WRITERS, erase_builtin, erase_builtins

KEY, PLANE = range(2)

_flag_of = constant_of(lambda component: FLAGS.get(component, 0))
_key_of = constant_of(lambda component: component._key)
_length_of = constant_of(lambda component: len(component._fields))
_raise_missing = raiser_of(MissingComponentError, "the entity has no {}; ask world.has first")
_raise_unknown = raiser_of(TypeError, "a system must name {} directly, or through a module")


@inline_kernel
def _plane_of(state: State, key: int) -> int:
    # Open addressing, in which the first look nearly always settles it.
    last = len(state.planes) - 1
    place = key & last
    while state.planes[place, KEY] != key and state.planes[place, PLANE] >= 0:
        place = (place + 1) & last
    plane: int = state.planes[place, PLANE]
    return plane


@inline_kernel
def _has(component: Any, state: State, slot: int) -> bool:
    if _flag_of(component):
        return bool(state.flags[slot] & _flag_of(component))
    plane = _plane_of(state, _key_of(component))
    return plane >= 0 and state.present[plane * len(state.flags) + slot] != 0


has = by_component(_has, {}, values=False)


@inline_kernel
def _read_declared(component: Any, state: State, slot: int) -> Any:
    slots = len(state.flags)
    first = state.first_field[_plane_of(state, _key_of(component))]
    return gather(component, state.fields, first * slots + slot, slots)


_read = by_component(_read_declared, READERS, values=False)


@inline_kernel
def read(component: Any, state: State, slot: int) -> Any:
    if not has(component, state, slot):
        _raise_missing(component)
    return _read(component, state, slot)


@kernel
def _write_declared(component: Any, state: State, slot: int) -> None:
    slots = len(state.flags)
    plane = _plane_of(state, _key_of(component))
    if plane < 0:
        _raise_unknown(component)
    state.present[plane * slots + slot] = state.edited = 1
    scatter(component, state.fields, state.first_field[plane] * slots + slot, slots)


write = by_component(_write_declared, WRITERS, values=True)


@kernel
def _erase(component: Any, state: State, slot: int) -> None:
    if not has(component, state, slot):
        return
    if _flag_of(component):
        erase_builtin(state, slot, _flag_of(component))
        return
    slots = len(state.flags)
    plane = _plane_of(state, _key_of(component))
    state.present[plane * slots + slot] = 0
    state.edited = 1
    for field in range(_length_of(component)):
        state.fields[(state.first_field[plane] + field) * slots + slot] = 0


erase = by_component(_erase, {}, values=False)


@kernel
def erase_all(state: State, slot: int) -> None:
    """Zero a slot, so that its next entity has no trace of this one."""
    erase_builtins(state, slot)
    state.edited = 1
    for index in range(slot, len(state.present), len(state.flags)):
        state.present[index] = 0
    for index in range(slot, len(state.fields), len(state.flags)):
        state.fields[index] = 0
