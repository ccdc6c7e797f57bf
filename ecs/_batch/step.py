"""Carrying out a batch's orders. No world looks at another."""

from ecs._batch import agents
from ecs._batch.orders import (
    ADOPT,
    ALL_WORLDS,
    CHUNKS,
    CLAIM_COUNT,
    CONTACTS,
    DONE,
    ENDED,
    ENTITIES,
    FIELD_COUNT,
    FIRST_FIELD,
    FIRST_WORD,
    HANDLE,
    KEPT_BYTES,
    MOVED,
    NO_FIELD,
    OBSERVING,
    OUTCOME,
    OUTPUT_BYTES,
    RESET,
    RESTART,
    SCORE,
    SEED,
    STEP,
    STEPS,
    STREAM,
    TEMPLATE,
    TERMINATED,
    Orders,
    Plan,
    address_of_word,
    plan_of,
    record_of,
    seat_of,
)
from ecs._batch.pixels import draw, picture_at
from ecs._batch.worlds import (
    align_claims,
    check_in,
    check_out,
    check_out_template,
    prefetch_world,
)
from ecs._compile import entry_point, inline_kernel, kernel, outlined_kernel, will_need
from ecs._compile.calls import call_system
from ecs._compile.integers import assume, rarely, select
from ecs._compile.loops import wide_range
from ecs._compile.memory import (
    FLOAT_BYTES,
    address_of,
    copy_bytes,
    fill_bytes,
    load_word,
    state_at,
    store_float,
    store_word,
)
from ecs._compile.vectors import store_narrow_floats
from ecs._data.errors import BufferFullError
from ecs._data.records import Outcome
from ecs._data.schema import GROUP, State
from ecs._tick.lifecycle import has_room
from ecs._tick.random import next_seed, seed_random
from ecs._tick.tick import load_parts, run_until

# A world's memory is sent for this many worlds ahead.
_LEAD = 2
# The worlds' claims are put into a common order this often.
_STEPS_BETWEEN_ALIGNING = 32


@entry_point
def order_steps(orders: Orders, restart: int) -> bool:
    """Return False, and give no orders, if a discrete action is out of range."""
    # Written so that LLVM uses no 512-bit vectors, after which some Xeons slow down for a while.
    for item in range(len(orders.choices)):
        for index in range(item, len(orders.actions), orders.action_items):
            if not 0 <= orders.actions[index] < orders.choices[item]:
                return False
    orders.steps += 1
    after_end = RESTART if restart else STEP
    for world in range(len(orders.order)):
        orders.order[world] = select(orders.ended[world], after_end, STEP)
    return True


@entry_point
def load_parts_for(workspace: State, draws: int) -> None:
    load_parts(workspace)
    if draws:
        will_need(draw)


# ---- Writing observations


@inline_kernel
def _write_watched(plan: Plan, state: State, address: int) -> None:
    for run in range(len(plan.watched)):
        first, count = plan.watched[run, FIRST_FIELD], plan.watched[run, FIELD_COUNT]
        if first == NO_FIELD:
            fill_bytes(address, 0, count * FLOAT_BYTES)
        elif count < GROUP or not store_narrow_floats(state.fields, first, count, address):
            for index in range(count):
                store_float(address + index * FLOAT_BYTES, state.fields[first + index])
        address += count * FLOAT_BYTES


@inline_kernel
def _write_observations(orders: Orders, world: int, plan: Plan, state: State) -> None:
    """If there are pictures or watched fields, the world must be checked out."""
    for agent in wide_range(orders.agents):
        seat, row = seat_of(orders, world, agent), world * orders.agents + agent
        for part in wide_range(len(orders.outputs)):
            size, kept = orders.parts[part, OUTPUT_BYTES], orders.parts[part, KEPT_BYTES]
            target, handle = orders.outputs[part] + row * size, orders.records[seat + HANDLE]
            source = address_of_word(orders, seat + orders.parts[part, FIRST_WORD])
            if not orders.records[seat + OBSERVING]:
                fill_bytes(target, 0, size)
            elif orders.draws and plan.pictures[part]:
                draw(picture_at(plan.pictures[part]), address_of(state), handle, target)
            else:
                copy_bytes(target, source, kept)
                if size > kept:
                    _write_watched(plan, state, target + kept)


# ---- Beginning an episode


@kernel
def _seed_for(orders: Orders, stream: int) -> int:
    """A seed of the batch's set stands for itself, and a run of other numbers covers the set."""
    count, listed = orders.seed_count, orders.listed_seeds
    if not len(listed):
        return orders.first_seed + (stream - orders.first_seed) % count if count else stream
    low, high = 0, count - 1
    while low < high:
        middle = low + high >> 1
        low, high = (middle + 1, high) if listed[middle] < stream else (low, middle)
    seed: int = listed[low if listed[low] == stream else stream % count]
    return seed


@outlined_kernel
def _choose_episode(orders: Orders, world: int) -> None:
    """Doing so again, when the world has been given more room, chooses the same."""
    record, records = record_of(orders, world), orders.records
    if orders.order[world] == RESTART:
        records[record + STREAM], orders.order[world] = next_seed(records[record + STREAM]), RESET
    seed = records[record + SEED] = orders.seeds[world] = _seed_for(
        orders, records[record + STREAM]
    )
    records[record + TEMPLATE] = orders.first_templates[world] + seed % orders.levels
    records[record + CLAIM_COUNT] = records[record + STEPS] = 0


@outlined_kernel
def _reset(orders: Orders, world: int, plan: Plan, state: State) -> None:
    check_out_template(plan, state)
    seed_random(state, orders.records[record_of(orders, world) + SEED])
    count, first = len(plan.parameters), seat_of(orders, world, orders.agents)
    for index in range(count):
        word = orders.records[first + index] = orders.parameters[world * count + index]
        state.fields[plan.parameters[index]] = word
    if orders.start:
        call_system(orders.start, state)
    for index in range(len(plan.unwatched)):
        if state.members[plan.unwatched[index, 0]] & plan.unwatched[index, 1]:
            raise ValueError(
                "observe_all cannot cover what start spawned, since that differs from what it "
                "spawns with seed 0; spawn the same number first, or read them in observe"
            )
    agents.clear_seats(orders, world, plan)


# ---- Carrying out


@inline_kernel
def _check_nothing_dropped(state: State) -> None:
    # A user's function may have caught the error, but the world is wrong all the same.
    if state.shortage:
        raise BufferFullError


@inline_kernel
def _advance(orders: Orders, world: int, state: State, ticks: int) -> bool:
    """Return False if the world needs more room first."""
    if not has_room(state):
        return False
    if orders.order[world] == STEP:
        agents.act(orders, world, state)
        _check_nothing_dropped(state)
    last_tick = state.tick + ticks
    run_until(state, last_tick)
    return bool(state.tick == last_tick or state.outcome != Outcome.RUNNING)


@inline_kernel
def _move(orders: Orders, world: int, plan: Plan, state: State, ticks: int, aligns: bool) -> bool:
    """A world that finds too little room stays as it was, and keeps its order for another try."""
    order, finished = orders.order[world], True
    if order == RESET:
        _reset(orders, world, plan, state)
    else:
        check_out(orders, world, plan, state)
        if order >= ADOPT:
            return True
        finished = _advance(orders, world, state, ticks)
    _check_nothing_dropped(state)
    if not finished:
        orders.needs[world, ENTITIES] = state.used - state.free_count + 1
        orders.needs[world, CONTACTS] = state.contacts_used + 1
        return False
    if state.claim_count > orders.capacity:
        orders.needs[world, CHUNKS] = state.claim_count
        return False
    if rarely(aligns):
        align_claims(orders, world, plan, state)
    check_in(orders, world, state)
    orders.records[record_of(orders, world) + STEPS] += order == STEP
    orders.order[world] = order | MOVED
    return True


@inline_kernel
def _tell_agents(orders: Orders, world: int, plan: Plan, state: State) -> None:
    order, record = orders.order[world] & ~MOVED, record_of(orders, world)
    if order >= ADOPT or orders.respawns:
        agents.fill_seats(orders, world, state)
    agents.look(orders, world, state, order)
    _check_nothing_dropped(state)
    agents.reward(orders, world, state)
    orders.records[record + SCORE], orders.records[record + OUTCOME] = state.score, state.outcome
    first = seat_of(orders, world, orders.agents) + len(plan.parameters)
    for index in range(len(plan.counters)):
        orders.records[first + index] = state.fields[plan.counters[index]]
    orders.order[world] = DONE


@inline_kernel
def _carry_out(
    orders: Orders, world: int, workspaces: int, ticks: int, whose: int, aligns: bool
) -> None:
    record, order = record_of(orders, world), orders.order[world]
    if RESET <= order <= RESTART:
        _choose_episode(orders, world)
    elif DONE < order < ADOPT and orders.records[record + ENDED] & TERMINATED:
        agents.stand_still(orders, world)
        orders.order[world] = DONE
    plan, template = plan_of(orders, world), orders.records[record + TEMPLATE]
    state = state_at(load_word(workspaces + 8 + 8 * template))
    store_word(workspaces, template)
    state.batch_world, wanted = world, whose == ALL_WORLDS or (whose != 0 and order != DONE)
    if orders.order[world] != DONE:
        if not _move(orders, world, plan, state, ticks, aligns):
            return
        _tell_agents(orders, world, plan, state)
    elif wanted and (orders.draws or len(plan.watched)):
        check_out(orders, world, plan, state)
    if wanted:
        _write_observations(orders, world, plan, state)


@inline_kernel
def _carry_out_range(
    orders: Orders, workspaces: int, ticks: int, whose: int, first: int, end: int
) -> bool:
    waiting, aligns = 0, orders.steps % _STEPS_BETWEEN_ALIGNING == 1
    for world in range(first, end):
        if world + _LEAD < end and orders.order[world + _LEAD] != DONE:
            prefetch_world(orders, world + _LEAD, world)
        # The world before the first may be another thread's.
        _carry_out(orders, world, workspaces, ticks, whose, aligns & (world > first))
        waiting |= orders.order[world]
    return not waiting


@entry_point
def carry_out_orders(
    orders: Orders, workspaces: int, ticks: int, whose: int, first: int, end: int
) -> bool:
    """Return whether all are done, and write the observations of some to the outputs.

    `workspaces` is the address of a word for the template in use, and of a workspace for each.
    """
    return _carry_out_range(orders, workspaces, ticks, whose, first, end)


@inline_kernel
def is_solo(orders: Orders) -> bool:
    """Has each world one lasting agent, who observes one array that is no picture?"""
    one_each = (orders.agents == 1) & (len(orders.parts) == 1) & (len(orders.outputs) == 1)
    return bool(one_each & (orders.lasting == 1) & (orders.respawns | orders.draws == 0))


@entry_point
def carry_out_solo_orders(
    orders: Orders, workspaces: int, ticks: int, whose: int, first: int, end: int
) -> bool:
    """The same code, from which LLVM drops the loops and tests that such a batch has no use for."""
    assume(is_solo(orders))
    return _carry_out_range(orders, workspaces, ticks, whose, first, end)
