"""Carrying out a batch's orders. No world looks at another."""

from typing import Any

from ecs._errors import BufferFullError
from ecs._fleet import DONE, RESET, RESTART, RESUME, STEP, Fleet
from ecs._jit import entry_point, inline_kernel, kernel
from ecs._jit.calls import call_system
from ecs._jit.integers import select
from ecs._jit.memory import prefetch, state_at
from ecs._records import Outcome
from ecs._state import State
from ecs.systems.coasting import coast
from ecs.systems.edits import count_edits_as_wear
from ecs.systems.lifecycle import has_room
from ecs.systems.observing import copy_observations, observe, observe_edits
from ecs.systems.resetting import reset

# Memory is sent for this many worlds ahead of a quiet step, and of any other work.
_LEAD, _LAG = 2, 8


@entry_point
def order_steps(fleet: Fleet, actions: int, restart: int) -> bool:
    """Return False, and give no orders, if an action is out of range."""
    # Written so that LLVM uses no 512-bit vectors, after which some Xeons slow down for a while.
    for world in range(len(fleet.orders)):
        if not 0 <= fleet.actions[world] < actions:
            return False
    after_end = RESTART if restart else STEP
    for world in range(len(fleet.orders)):
        ended = fleet.outcomes[world] | fleet.truncated[world]
        fleet.orders[world] = select(ended, after_end, STEP)
    return True


@inline_kernel
def _block(fleet: Fleet, world: int) -> int:
    return fleet.first_block + world * fleet.stride


@inline_kernel
def _fetch(block: int, lines: Any) -> None:
    # Blocks lie too far apart for the processor to guess what comes next.
    for index in range(len(lines)):
        prefetch(block + lines[index])


@inline_kernel
def _check_nothing_dropped(state: State) -> None:
    # A user's function may have caught the error, but the world is wrong all the same.
    if state.shortage:
        raise BufferFullError


@inline_kernel
def _is_under_way(fleet: Fleet, world: int, state: State) -> bool:
    return bool(state.tick < fleet.last_ticks[world] and state.outcome == Outcome.RUNNING)


@inline_kernel
def _report(fleet: Fleet, world: int, state: State) -> None:
    ended = state.outcome != fleet.outcomes[world]
    gained = state.score - fleet.scores[world]
    fleet.rewards[world] = gained + ended * fleet.final_rewards[state.outcome]
    fleet.scores[world], fleet.outcomes[world] = state.score, state.outcome
    fleet.truncated[world] = fleet.steps[world] >= fleet.max_steps
    if state.end_of_edits:
        observe_edits(fleet, world, state)
        count_edits_as_wear(state)
    observe(fleet, world, state)
    fleet.orders[world] = DONE


@inline_kernel
def _start_step(fleet: Fleet, world: int, state: State, ticks: int) -> None:
    if fleet.orders[world] == STEP:
        fleet.steps[world] += 1
        call_system(fleet.act, state, fleet.player, fleet.actions[world])
        _check_nothing_dropped(state)
    fleet.last_ticks[world] = state.tick + ticks
    fleet.orders[world] = RESUME
    if state.outcome == Outcome.RUNNING:
        coast(state, fleet.last_ticks[world])


@inline_kernel
def _begin(fleet: Fleet, world: int, ticks: int) -> None:
    """Do all of a quiet step. For any other work, only send for the memory that it needs."""
    state, order = state_at(_block(fleet, world)), fleet.orders[world]
    state.at_work = 1
    if order >= RESET:
        _fetch(_block(fleet, world), fleet.reset_lines)
    elif state.outcome != Outcome.RUNNING or has_room(state):
        if state.outcome == Outcome.RUNNING and order != RESUME:
            _start_step(fleet, world, state, ticks)
        if _is_under_way(fleet, world, state):
            _fetch(_block(fleet, world), fleet.busy_lines)
        else:
            _report(fleet, world, state)
    state.at_work = 0


@kernel
def _finish(fleet: Fleet, world: int) -> None:
    """Leave the order standing if the world needs more room first."""
    state, order = state_at(_block(fleet, world)), fleet.orders[world]
    state.at_work = 1
    if order >= RESET:
        reset(fleet, world, _block(fleet, world))
    elif order == RESUME:
        call_system(fleet.run, state, fleet.last_ticks[world])
    _check_nothing_dropped(state)
    if order >= RESET or (order == RESUME and not _is_under_way(fleet, world, state)):
        _report(fleet, world, state)
    state.at_work = 0


@entry_point
def carry_out_orders(fleet: Fleet, ticks: int, copies: int, first: int, end: int) -> bool:
    """Return whether all are done, and copy the observations to an address unless that is zero."""
    waiting = 0
    for world in range(first, end + _LAG):
        if world < end and fleet.orders[world] != DONE:
            _fetch(_block(fleet, world + _LEAD), fleet.quiet_lines)
            _begin(fleet, world, ticks)
        if world - _LAG >= first and fleet.orders[world - _LAG] != DONE:
            _finish(fleet, world - _LAG)
            waiting |= fleet.orders[world - _LAG]
    if copies:
        copy_observations(fleet, copies, first, end)
    return not waiting
