"""Starting a batch's world anew from the template."""

from ecs._fleet import FEATURE, FIXED_BYTES, OFFSET, RESTART, SLOT_BYTES, Fleet
from ecs._jit import inline_kernel, kernel
from ecs._jit.calls import call_system
from ecs._jit.integers import greatest
from ecs._jit.memory import copy_bytes, state_at
from ecs._state import ALIVE, NO_SLOTS, State
from ecs.systems.edits import count_edits_as_wear, forget_edits
from ecs.systems.observing import observe_edits
from ecs.systems.random import next_seed, seed_random


@inline_kernel
def _copy_template(fleet: Fleet, block: int) -> None:
    """Copy all that may differ: most columns have never been used, nor most slots of the rest."""
    state, template, stretches = state_at(block), state_at(fleet.template), fleet.stretches
    first, slots = state.first_worn, greatest(state.end_of_worn - state.first_worn, 0)
    features = state.features | template.features | ALIVE
    for index in range(len(stretches)):
        if features & stretches[index, FEATURE]:
            offset = stretches[index, OFFSET] + first * stretches[index, SLOT_BYTES]
            size = stretches[index, FIXED_BYTES] + slots * stretches[index, SLOT_BYTES]
            copy_bytes(block + offset, fleet.template + offset, size)


@inline_kernel
def _forget_wear(fleet: Fleet, world: int, state: State) -> None:
    state.first_edit, state.end_of_edits = state.first_worn, state.end_of_worn
    observe_edits(fleet, world, state)
    forget_edits(state)
    template = state_at(fleet.template)
    state.first_worn, state.end_of_worn = template.first_worn, template.end_of_worn


@inline_kernel
def _renew_scratch(fleet: Fleet, state: State) -> None:
    for slot in range(len(state.marks)):
        state.marks[slot] = 0
    state.statics_indexed = state.indexed = state.calm_until = state.busy_ticks = 0
    state.sensed = NO_SLOTS
    state.coasters_listed, state.same_statics = fleet.coasters_listed, fleet.template


@kernel
def reset(fleet: Fleet, world: int, block: int) -> None:
    state = state_at(block)
    count_edits_as_wear(state)
    _copy_template(fleet, block)
    _forget_wear(fleet, world, state)
    _renew_scratch(fleet, state)
    if fleet.orders[world] == RESTART:
        fleet.seeds[world] = next_seed(fleet.seeds[world])
    seed_random(state, fleet.seeds[world])
    if fleet.start:
        call_system(fleet.start, state)
    fleet.scores[world], fleet.outcomes[world] = state.score, state.outcome
    fleet.steps[world] = 0
