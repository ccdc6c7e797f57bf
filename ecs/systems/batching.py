"""Carrying out a batch's orders, world by world. No world looks at another."""

from ecs._errors import BufferFullError
from ecs._fleet import (
    DONE,
    FEATURE,
    FIXED_BYTES,
    OFFSET,
    RESET,
    RESTART,
    RESUME,
    SLOT_BYTES,
    STEP,
    Fleet,
)
from ecs._jit import entry_point, inline_kernel, kernel
from ecs._jit.calls import call_system
from ecs._jit.integers import greatest
from ecs._jit.memory import FLOAT_BYTES, copy_bytes, float_row, prefetch, state_at
from ecs._records import Outcome
from ecs._state import ALIVE, NO_SLOTS, State
from ecs.systems.lifecycle import has_room
from ecs.systems.random import next_seed, seed_random


@inline_kernel
def _check_nothing_dropped(state: State) -> None:
    # A user's function may have caught the error, but the world is wrong all the same.
    if state.shortage:
        raise BufferFullError


@kernel
def _forget_scratch(state: State) -> None:
    for slot in range(len(state.marks)):
        state.marks[slot] = 0
    state.statics_indexed = state.indexed = state.calm_until = state.busy_ticks = 0
    state.sensed = NO_SLOTS


@kernel
def _copy_template(fleet: Fleet, block: int) -> None:
    """Copy all that may differ: most columns have never been used, nor most slots of the rest."""
    state, template = state_at(block), state_at(fleet.template)
    used, features = greatest(state.used, template.used), state.features | template.features | ALIVE
    for index in range(len(fleet.stretches)):
        if features & fleet.stretches[index, FEATURE]:
            offset = fleet.stretches[index, OFFSET]
            size = fleet.stretches[index, FIXED_BYTES] + used * fleet.stretches[index, SLOT_BYTES]
            copy_bytes(block + offset, fleet.template + offset, size)


@kernel
def _reset(fleet: Fleet, world: int, block: int) -> None:
    state = state_at(block)
    _copy_template(fleet, block)
    _forget_scratch(state)
    state.coasters_listed = fleet.coasters_listed
    if fleet.orders[world] == RESTART:
        fleet.seeds[world] = next_seed(fleet.seeds[world])
    seed_random(state, fleet.seeds[world])
    if fleet.start:
        call_system(fleet.start, state)
        _check_nothing_dropped(state)
    fleet.scores[world] = state.score
    fleet.steps[world] = 0
    fleet.outcomes[world] = state.outcome
    state.edited = 1


@inline_kernel
def _advance(fleet: Fleet, world: int, state: State) -> bool:
    """Return False if the world needs more room first. It can then be given the same order."""
    if fleet.orders[world] != RESUME:
        if not has_room(state):
            return False
        if fleet.orders[world] == STEP:
            fleet.steps[world] += 1
            call_system(fleet.act, state, fleet.player, fleet.actions[world])
        fleet.last_ticks[world] = state.tick + fleet.ticks
        fleet.orders[world] = RESUME
    call_system(fleet.run, state, fleet.last_ticks[world])
    _check_nothing_dropped(state)
    return bool(state.tick == fleet.last_ticks[world] or state.outcome != Outcome.RUNNING)


@inline_kernel
def _observation(fleet: Fleet, world: int) -> int:
    return fleet.observations + world * fleet.observation_size * FLOAT_BYTES


@kernel
def _observe_watched(fleet: Fleet, world: int, state: State) -> None:
    watched, slots = fleet.watched, len(state.flags)
    row = float_row(_observation(fleet, world + 1) - len(watched) * FLOAT_BYTES, len(watched))
    for index in range(len(watched)):
        row[index] = state.fields[watched[index, 0] * slots + watched[index, 1]]
    state.edited = 0


@kernel
def _blank_observation(fleet: Fleet, world: int) -> None:
    row = float_row(_observation(fleet, world), fleet.observation_size - len(fleet.watched))
    for index in range(len(row)):
        row[index] = 0


@inline_kernel
def _observe(fleet: Fleet, world: int, state: State) -> None:
    # An item that `observe` skips once its entity is gone must not keep an earlier step's value.
    if state.edited:
        _blank_observation(fleet, world)
        _observe_watched(fleet, world, state)
    own = fleet.observation_size - len(fleet.watched)
    call_system(fleet.observe, state, fleet.player, float_row(_observation(fleet, world), own))
    # Here rather than in Python, so that threads share this work too.
    if fleet.copies:
        row, size = _observation(fleet, world), fleet.observation_size * FLOAT_BYTES
        copy_bytes(fleet.copies + world * size, row, size)


@inline_kernel
def _report(fleet: Fleet, world: int, state: State) -> None:
    ended = state.outcome != fleet.outcomes[world]
    gained = state.score - fleet.scores[world]
    fleet.rewards[world] = gained + ended * fleet.final_rewards[state.outcome]
    fleet.scores[world], fleet.outcomes[world] = state.score, state.outcome
    fleet.truncated[world] = fleet.steps[world] >= fleet.max_steps
    if fleet.observe:
        _observe(fleet, world, state)


@entry_point
def carry_out_orders(fleet: Fleet, first: int, end: int) -> None:
    for world in range(first, end):
        block, order = fleet.first_block + world * fleet.stride, fleet.orders[world]
        state = state_at(block)
        # Blocks lie too far apart for the processor to guess the next.
        for index in range(len(fleet.hot_lines)):
            prefetch(block + fleet.stride + fleet.hot_lines[index])
        if order == DONE:
            continue
        if order >= RESET:
            _reset(fleet, world, block)
        elif state.outcome == Outcome.RUNNING and not _advance(fleet, world, state):
            continue
        _report(fleet, world, state)
        fleet.orders[world] = DONE
