"""Keeping a world's row of a batch's observations up to date."""

from ecs._fleet import ITEM, PLANE, SLOT, Fleet
from ecs._jit import inline_kernel, kernel
from ecs._jit.calls import call_system
from ecs._jit.integers import least
from ecs._jit.memory import FLOAT_BYTES, copy_bytes, float_row
from ecs._state import State


@inline_kernel
def _row_of(fleet: Fleet, world: int) -> int:
    return fleet.observations + world * fleet.observation_size * FLOAT_BYTES


@inline_kernel
def _watched_before(fleet: Fleet, slot: int) -> int:
    count: int = fleet.watched_before[least(slot, len(fleet.watched_before) - 1)]
    return count


@kernel
def observe_edits(fleet: Fleet, world: int, state: State) -> None:
    watched, row = fleet.watched, float_row(_row_of(fleet, world), fleet.observation_size)
    # An item that `observe` skips once its entity is gone must not keep an earlier step's value.
    for item in range(len(row) - len(watched)):
        row[item] = 0
    first, end = state.first_edit, state.end_of_edits
    for index in range(_watched_before(fleet, first), _watched_before(fleet, end)):
        field = watched[index, PLANE] * len(state.flags) + watched[index, SLOT]
        row[watched[index, ITEM]] = state.fields[field]


@inline_kernel
def observe(fleet: Fleet, world: int, state: State) -> None:
    if fleet.observe:
        own = float_row(_row_of(fleet, world), fleet.observation_size - len(fleet.watched))
        call_system(fleet.observe, state, fleet.player, own)


@inline_kernel
def copy_observations(fleet: Fleet, copies: int, first: int, end: int) -> None:
    """Make the caller's copy here rather than in Python, so that threads share that work too."""
    source = _row_of(fleet, first)
    copy_bytes(copies + source - fleet.observations, source, _row_of(fleet, end) - source)
