"""Handles: a slot in the low bits, and the slot's generation above them."""

from ecs._errors import DeadEntityError
from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import integer
from ecs._limits import MAX_ENTITIES, SLOT_BITS
from ecs._state import ALIVE, State


@inline_kernel
def slot_of(entity: int) -> int:
    """Return the slot of a handle. Movers act, and queries answer, in slot order."""
    return integer(entity) & (MAX_ENTITIES - 1)


@inline_kernel
def handle_of(state: State, slot: int) -> int:
    handle: int = state.generation[slot] << SLOT_BITS | slot
    return handle


@inline_kernel
def is_alive(state: State, entity: int) -> bool:
    slot = slot_of(entity)
    return slot < state.used and state.flags[slot] & ALIVE != 0 and handle_of(state, slot) == entity


@kernel
def living_slot(state: State, entity: int) -> int:
    if not is_alive(state, entity):
        raise DeadEntityError("the entity is not alive; ask world.alive(entity) first")
    return slot_of(entity)
