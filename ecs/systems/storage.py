"""Reading and writing components. Python and systems share these, so they cannot disagree."""

from typing import Any

from ecs._errors import MissingComponentError
from ecs._jit import inline_kernel, kernel
from ecs._jit.components import by_component, constant_of, gather, raiser_of, scatter
from ecs._state import State
from ecs.systems.builtins import FLAGS, READERS, WRITERS, erase_builtin, erase_builtins
from ecs.systems.edits import note_edit

# The fields of a row of `planes`. The last two are indices of `present` and of `fields`.
KEY, PRESENT, FIELDS = range(3)

_flag_of = constant_of(lambda component: FLAGS.get(component, 0))
_key_of = constant_of(lambda component: component._key)
_length_of = constant_of(lambda component: len(component._fields))
_raise_missing = raiser_of(MissingComponentError, "the entity has no {}; ask world.has first")
_raise_unknown = raiser_of(TypeError, "a system must name {} directly, or through a module")


@inline_kernel
def _planes_of(component: Any, state: State, field: int) -> int:
    row = _key_of(component) >> state.key_shift & len(state.planes) - 1
    value: int = state.planes[row, field]
    return value


@inline_kernel
def _is_known(component: Any, state: State) -> bool:
    return _planes_of(component, state, KEY) == _key_of(component)


@inline_kernel
def _has(component: Any, state: State, slot: int) -> bool:
    if _flag_of(component):
        return bool(state.flags[slot] & _flag_of(component))
    first = _planes_of(component, state, PRESENT)
    return _is_known(component, state) and state.present[first + slot] != 0


has = by_component(_has, {}, values=False)


@inline_kernel
def _read_declared(component: Any, state: State, slot: int) -> Any:
    first = _planes_of(component, state, FIELDS)
    return gather(component, state.fields, first + slot, len(state.flags))


_read = by_component(_read_declared, READERS, values=False)


@inline_kernel
def read(component: Any, state: State, slot: int) -> Any:
    if not has(component, state, slot):
        _raise_missing(component)
    return _read(component, state, slot)


@kernel
def _write_declared(component: Any, state: State, slot: int) -> None:
    if not _is_known(component, state):
        _raise_unknown(component)
    state.present[_planes_of(component, state, PRESENT) + slot] = 1
    note_edit(state, slot)
    scatter(component, state.fields, _planes_of(component, state, FIELDS) + slot, len(state.flags))


write = by_component(_write_declared, WRITERS, values=True)


@kernel
def _erase(component: Any, state: State, slot: int) -> None:
    if not has(component, state, slot):
        return
    if _flag_of(component):
        erase_builtin(state, slot, _flag_of(component))
        return
    state.present[_planes_of(component, state, PRESENT) + slot] = 0
    note_edit(state, slot)
    for field in range(_length_of(component)):
        state.fields[_planes_of(component, state, FIELDS) + field * len(state.flags) + slot] = 0


erase = by_component(_erase, {}, values=False)


@kernel
def erase_all(state: State, slot: int) -> None:
    """Zero a slot, so that its next entity has no trace of this one."""
    erase_builtins(state, slot)
    for index in range(slot, len(state.present), len(state.flags)):
        state.present[index] = 0
    for index in range(slot, len(state.fields), len(state.flags)):
        state.fields[index] = 0
