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
    FIRST_WORD,
    HANDLE,
    KEPT_BYTES,
    MOVED,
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
    CLAIM_BYTES,
    check_in,
    check_out,
    check_out_template,
    own_chunks,
    own_claims,
    prefetch_world,
)
from ecs._compile import entry_point, inline_kernel, kernel, outlined_kernel, will_need
from ecs._compile.calls import call_system
from ecs._compile.integers import least, lowest_bit, select, without_lowest
from ecs._compile.loops import wide_range
from ecs._compile.memory import (
    FLOAT_BYTES,
    address_of,
    address_of_column,
    copy_bytes,
    fill_bytes,
    load_half,
    load_word,
    state_at,
    store_float,
    store_word,
)
from ecs._compile.vectors import items_among
from ecs._data.errors import BufferFullError
from ecs._data.records import Outcome
from ecs._data.schema import GROUP, State
from ecs._data.table import CHUNK_BYTES
from ecs._tick.lifecycle import has_room
from ecs._tick.random import next_seed, seed_random
from ecs._tick.tick import load_parts, run_until

# A world's memory is sent for this many worlds ahead.
_LEAD = 2


@entry_point
def order_steps(orders: Orders, restart: int) -> bool:
    """Return False, and give no orders, if a discrete action is out of range."""
    # Written so that LLVM uses no 512-bit vectors, after which some Xeons slow down for a while.
    for item in range(len(orders.choices)):
        for index in range(item, len(orders.actions), orders.action_items):
            if not 0 <= orders.actions[index] < orders.choices[item]:
                return False
    after_end = RESTART if restart else STEP
    for world in range(len(orders.order)):
        ended = orders.records[record_of(orders, world) + ENDED]
        orders.order[world] = select(ended, after_end, STEP)
    return True


@entry_point
def load_parts_for(workspace: State, draws: int) -> None:
    load_parts(workspace)
    if draws:
        will_need(draw)


# ---- Writing observations


@inline_kernel
def _write_watched_chunk(plan: Plan, chunk: int, words: int, address: int) -> None:
    for word in wide_range(CHUNK_BYTES // 8):
        item = plan.watched_items[chunk - plan.first_watched_chunk, word]
        while item >= 0:
            store_float(address + item * FLOAT_BYTES, load_word(words + 8 * word))
            item = plan.same_items[item]


@inline_kernel
def _write_watched(orders: Orders, world: int, plan: Plan, address: int) -> None:
    """The watched fields are the template's, except in the chunks that the world has claimed."""
    copy_bytes(address, address_of_column(plan.watched), len(plan.watched) * FLOAT_BYTES)
    claims, count = (
        own_claims(orders, world),
        orders.records[record_of(orders, world) + CLAIM_COUNT],
    )
    for first in range(plan.always_claimed, count, GROUP):
        block = claims + first * CLAIM_BYTES
        watched = items_among(block, plan.first_watched_chunk, len(plan.watched_items))
        watched &= (1 << least(count - first, GROUP)) - 1
        while watched:
            index, watched = first + lowest_bit(watched), without_lowest(watched)
            words = own_chunks(orders, world) + index * CHUNK_BYTES
            _write_watched_chunk(plan, load_half(claims + index * CLAIM_BYTES), words, address)


@inline_kernel
def _write_observations(orders: Orders, world: int, plan: Plan, state: State) -> None:
    """If there are pictures, the world must be checked out."""
    for agent in range(orders.agents):
        seat, row = seat_of(orders, world, agent), world * orders.agents + agent
        for part in range(len(orders.outputs)):
            size, kept = orders.parts[part, OUTPUT_BYTES], orders.parts[part, KEPT_BYTES]
            target, handle = orders.outputs[part] + row * size, orders.records[seat + HANDLE]
            source = address_of_word(orders, seat + orders.parts[part, FIRST_WORD])
            if not orders.records[seat + OBSERVING]:
                fill_bytes(target, 0, size)
            elif plan.pictures[part]:
                draw(picture_at(plan.pictures[part]), address_of(state), handle, target)
            else:
                copy_bytes(target, source, kept)
                if size > kept:
                    _write_watched(orders, world, plan, target + kept)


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
    seed = records[record + SEED] = _seed_for(orders, records[record + STREAM])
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
def _move(orders: Orders, world: int, plan: Plan, state: State, ticks: int) -> bool:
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
def _carry_out(orders: Orders, world: int, workspaces: int, ticks: int, whose: int) -> None:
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
        if not _move(orders, world, plan, state, ticks):
            return
        _tell_agents(orders, world, plan, state)
    elif wanted and orders.draws:
        check_out(orders, world, plan, state)
    if wanted:
        _write_observations(orders, world, plan, state)


@entry_point
def carry_out_orders(
    orders: Orders, workspaces: int, ticks: int, whose: int, first: int, end: int
) -> bool:
    """Return whether all are done, and write the observations of some to the outputs.

    `workspaces` is the address of a word for the template in use, and of a workspace for each.
    """
    waiting = 0
    for world in range(first, end):
        if world + _LEAD < end and orders.order[world + _LEAD] != DONE:
            prefetch_world(orders, world + _LEAD, world)
        _carry_out(orders, world, workspaces, ticks, whose)
        waiting |= orders.order[world]
    return not waiting
