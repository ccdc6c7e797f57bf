"""Which slots have been written, other than by moving, so that a batch can leave the rest alone.

The edits are the range since the batch last looked. The worn slots are the range since the reset,
and include the movers.
"""

from ecs._jit import inline_kernel
from ecs._jit.integers import greatest, least
from ecs._limits import MAX_ENTITIES
from ecs._state import State


@inline_kernel
def note_edit(state: State, slot: int) -> None:
    state.first_edit = least(state.first_edit, slot)
    state.end_of_edits = greatest(state.end_of_edits, slot + 1)


@inline_kernel
def forget_edits(state: State) -> None:
    state.first_edit, state.end_of_edits = MAX_ENTITIES, 0


@inline_kernel
def count_edits_as_wear(state: State) -> None:
    state.first_worn = least(state.first_worn, state.first_edit)
    state.end_of_worn = greatest(state.end_of_worn, state.end_of_edits)
    forget_edits(state)
