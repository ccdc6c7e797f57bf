"""Entities that follow a parent and die with it.

Each child walks up its own chain of parents, so no result depends on the order of the slots.
"""

from ecs._compile import inline_kernel, kernel, optional_entry_point, rare_entry_point
from ecs._compile.integers import greatest, least
from ecs._data.limits import MAX_COORDINATE
from ecs._data.schema import DYING, POSITION, State, X, Y
from ecs._tick.builtins import Parent, Position
from ecs._tick.entities import is_alive, slot_of
from ecs._tick.members import END, is_member, next_member
from ecs._tick.storage import read_unchecked, set_of, write


@inline_kernel
def _within_limit(coordinate: int) -> int:
    return greatest(least(coordinate, MAX_COORDINATE), -MAX_COORDINATE)


@kernel
def _follow(state: State, children: int, child: int) -> None:
    slot, x, y = child, 0, 0
    # A chain that is longer than this goes round in a circle.
    for _ in range(state.used):
        parent = read_unchecked(Parent, state, slot)
        if not is_alive(state, parent.entity):
            return
        slot, x, y = slot_of(parent.entity), x + parent.x, y + parent.y
        if not is_member(state, children, slot):
            x, y = (
                _within_limit(x + state.position[slot, X]),
                _within_limit(y + state.position[slot, Y]),
            )
            there = state.position[child, X] == x and state.position[child, Y] == y
            if state.flags[slot] & POSITION and not (there and state.flags[child] & POSITION):
                write(Position(x, y), state, child)
            return


@optional_entry_point
def follow_parents(state: State) -> None:
    children = set_of(Parent, state)
    child = next_member(state, children, 0)
    while child != END:
        _follow(state, children, child)
        child = next_member(state, children, child + 1)


@kernel
def _is_orphan(state: State, children: int, child: int, leaving: int) -> bool:
    slot = child
    for _ in range(state.used):
        entity = read_unchecked(Parent, state, slot).entity
        slot = slot_of(entity)
        if not is_alive(state, entity):
            return leaving == END
        if slot == leaving or state.flags[slot] & DYING:
            return True
        if not is_member(state, children, slot):
            break
    return False


@rare_entry_point
def list_orphans(state: State, leaving: int) -> int:
    """Fill `near` with a slot's descendants, or for END with those of the dead and the dying."""
    children, count = set_of(Parent, state), 0
    child = next_member(state, children, 0)
    while child != END:
        state.near[count] = child
        count += child != leaving and _is_orphan(state, children, child, leaving)
        child = next_member(state, children, child + 1)
    return count
