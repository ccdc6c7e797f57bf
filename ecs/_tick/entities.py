"""Handles: a slot in the low bits, and the slot's generation above them."""

from ecs._compile import inline_kernel
from ecs._compile.integers import integer, rarely, shift_without_overflow
from ecs._data.errors import DeadEntityError
from ecs._data.limits import MAX_ENTITIES, SLOT_BITS
from ecs._data.schema import ALIVE, State


@inline_kernel
def slot_of(entity: int) -> int:
    """Return the slot of a handle. Movers act, and queries answer, in slot order."""
    return integer(entity) & (MAX_ENTITIES - 1)


@inline_kernel
def handle_from(slot: int, generation: int) -> int:
    # Written so that LLVM can tell that the handle is alive, and drop a system's checks of that.
    return shift_without_overflow(generation, SLOT_BITS) | slot_of(slot)


@inline_kernel
def handle_of(state: State, slot: int) -> int:
    return handle_from(slot, state.generation[slot])


@inline_kernel
def is_current(state: State, entity: int) -> bool:
    """Is a handle the latest of its slot, which may have been freed since?"""
    if rarely(slot_of(entity) >= len(state.flags)):
        return False
    return bool(state.generation[slot_of(entity)] == integer(entity) >> SLOT_BITS)


@inline_kernel
def is_alive(state: State, entity: int) -> bool:
    return is_current(state, entity) and state.flags[slot_of(entity)] & ALIVE != 0


@inline_kernel
def living_slot(state: State, entity: int) -> int:
    if not is_alive(state, entity):
        raise DeadEntityError("the entity is not alive; ask world.alive(entity) first")
    return slot_of(entity)
