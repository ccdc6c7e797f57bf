"""Carrying out a batch's orders. No world looks at another."""

from typing import Any

from ecs._errors import BufferFullError
from ecs._fleet import DONE, REPORT, RESET, RESTART, RESUME, STEP, Fleet
from ecs._jit import entry_point, inline_kernel
from ecs._jit.calls import call_system
from ecs._jit.integers import greatest, least, select
from ecs._jit.memory import prefetch, state_at
from ecs._records import Outcome
from ecs._state import State
from ecs.systems.coasting import coast
from ecs.systems.edits import count_edits_as_wear
from ecs.systems.lifecycle import has_room
from ecs.systems.observing import hand_out, observe, observe_edits
from ecs.systems.resetting import reset

# Worlds that go through a phase together. Three groups are under way, and must fit the first cache.
_GROUP = 8


@entry_point
def order_steps(fleet: Fleet, actions: int, restart: int) -> bool:
    """Return False, and give no orders, if an action is out of range."""
    wrong = 0
    for world in range(len(fleet.orders)):
        wrong |= (fleet.actions[world] < 0) | (fleet.actions[world] >= actions)
    if not wrong:
        for world in range(len(fleet.orders)):
            ended = fleet.outcomes[world] | fleet.truncated[world]
            fleet.orders[world] = select(restart * ended, RESTART, STEP)
    return not wrong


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
def _start_step(fleet: Fleet, world: int, state: State) -> None:
    if fleet.orders[world] == STEP:
        fleet.steps[world] += 1
        call_system(fleet.act, state, fleet.player, fleet.actions[world])
    fleet.last_ticks[world] = state.tick + fleet.ticks
    fleet.orders[world] = RESUME


@inline_kernel
def _begin(fleet: Fleet, world: int) -> None:
    """Reset or act. A world that needs more room first keeps its order."""
    state, order = state_at(_block(fleet, world)), fleet.orders[world]
    state.at_work = 1
    if order >= RESET:
        reset(fleet, world, _block(fleet, world))
        fleet.orders[world] = REPORT
    elif DONE < order < RESUME:
        if state.outcome != Outcome.RUNNING:
            fleet.orders[world] = REPORT
        elif has_room(state):
            _start_step(fleet, world, state)
    _check_nothing_dropped(state)
    state.at_work = 0


@inline_kernel
def _skip_quiet_time(fleet: Fleet, world: int) -> None:
    state = state_at(_block(fleet, world))
    if fleet.orders[world] == RESUME and _is_under_way(fleet, world, state):
        coast(state, fleet.last_ticks[world])
        if state.tick < fleet.last_ticks[world]:
            _fetch(_block(fleet, world), fleet.busy_lines)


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
def _finish(fleet: Fleet, world: int) -> None:
    state, order = state_at(_block(fleet, world)), fleet.orders[world]
    state.at_work = 1
    if order == RESUME and _is_under_way(fleet, world, state):
        call_system(fleet.run, state, fleet.last_ticks[world])
        _check_nothing_dropped(state)
    if order == REPORT or (order == RESUME and not _is_under_way(fleet, world, state)):
        _report(fleet, world, state)
    elif order != DONE:
        fleet.needs_room = 1
    state.at_work = 0


@entry_point
def carry_out_orders(fleet: Fleet, first: int, end: int) -> None:
    """Finish each group of worlds only after beginning the next, while its memory arrives."""
    for start in range(first, end + _GROUP, _GROUP):
        for world in range(start, least(start + _GROUP, end)):
            _begin(fleet, world)
        for world in range(start, least(start + _GROUP, end)):
            _skip_quiet_time(fleet, world)
        for world in range(greatest(start - _GROUP, first), least(start, end)):
            _fetch(_block(fleet, world + 2 * _GROUP), fleet.quiet_lines)
            _finish(fleet, world)
    hand_out(fleet, first, end)
