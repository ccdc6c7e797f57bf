"""The agents of one world in a batch: seating them, their actions, and what they are told.

A user's function may run short of room, and then all are called again. So `look` only gathers
their answers, and `reward` then takes those on, calling nothing.
"""

from ecs._batch.orders import (
    ADOPT,
    BLANK,
    CODE,
    ENDED,
    FIRST_WORD,
    HANDLE,
    KEPT_BYTES,
    NEW_OUTCOME,
    NEW_SCORE,
    OBSERVING,
    OWN_OUTCOME,
    OWN_SCORE,
    PLAYING,
    SCORE,
    STEPS,
    TERMINATED,
    TRUNCATED,
    UNSCORED,
    Orders,
    Plan,
    address_of_word,
    record_of,
    seat_of,
)
from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.calls import call_system
from ecs._compile.integers import select
from ecs._compile.loops import wide_range
from ecs._compile.memory import FLOAT_BYTES, address_of_column, as_double, fill_bytes, store_float
from ecs._data.limits import NO_ENTITY
from ecs._data.records import Outcome
from ecs._data.schema import State
from ecs._tick.entities import handle_of, is_alive
from ecs._tick.selections import list_selected


@inline_kernel
def clear_seats(orders: Orders, world: int, plan: Plan) -> None:
    for agent in wide_range(orders.agents):
        seat = seat_of(orders, world, agent)
        orders.records[seat + HANDLE], orders.records[seat + OWN_SCORE] = plan.player, UNSCORED
        orders.records[seat + OWN_OUTCOME] = Outcome.RUNNING


@kernel
def _is_seated(orders: Orders, world: int, entity: int) -> bool:
    for agent in wide_range(orders.agents):
        if orders.records[seat_of(orders, world, agent) + HANDLE] == entity:
            return True
    return False


@inline_kernel
def _is_vacant(orders: Orders, state: State, seat: int) -> bool:
    handle = orders.records[seat + HANDLE]
    gone = handle == NO_ENTITY if orders.lasting else not is_alive(state, handle)
    return bool(gone and orders.records[seat + OWN_OUTCOME] == Outcome.RUNNING)


@outlined_kernel
def fill_seats(orders: Orders, world: int, state: State) -> None:
    """Give each agent without an entity the first player that is no other's."""
    index, count = 0, -1
    for agent in wide_range(orders.agents):
        seat = seat_of(orders, world, agent)
        if _is_vacant(orders, state, seat):
            if count < 0:
                count = list_selected(state, (orders.player_flags, orders.player_code))
            while index < count and _is_seated(orders, world, handle_of(state, state.near[index])):
                index += 1
            if index < count:
                orders.records[seat + HANDLE] = handle_of(state, state.near[index])
                orders.records[seat + OWN_SCORE] = UNSCORED
            elif orders.lasting:
                raise ValueError("the world has no entity with the task's player component")


@inline_kernel
def act(orders: Orders, world: int, state: State) -> None:
    for agent in wide_range(orders.agents):
        seat, row = seat_of(orders, world, agent), world * orders.agents + agent
        handle, running = orders.records[seat + HANDLE], not orders.records[seat + OWN_OUTCOME]
        if running and (orders.lasting or is_alive(state, handle)):
            action = address_of_column(orders.actions) + 8 * row * orders.action_items
            call_system(orders.act, state, handle, action)


@inline_kernel
def _judge(orders: Orders, state: State, seat: int, alive: bool) -> None:
    records, handle = orders.records, orders.records[seat + HANDLE]
    goes_on = alive or orders.lasting | orders.respawns != 0
    records[seat + NEW_OUTCOME] = select(goes_on, Outcome.RUNNING, Outcome.LOST)
    records[seat + NEW_SCORE], records[seat + PLAYING] = records[seat + OWN_SCORE], alive
    if alive and orders.score:
        call_system(orders.score, state, handle, address_of_word(orders, seat + NEW_SCORE))
    if alive and orders.outcome:
        call_system(orders.outcome, state, handle, address_of_word(orders, seat + NEW_OUTCOME))
    if alive and orders.playing:
        call_system(orders.playing, state, handle, address_of_word(orders, seat + PLAYING))


@inline_kernel
def _observe(orders: Orders, state: State, seat: int) -> None:
    parts, handle = orders.parts, orders.records[seat + HANDLE]
    for part in wide_range(len(parts)):
        if parts[part, CODE]:
            address = address_of_word(orders, seat + parts[part, FIRST_WORD])
            if orders.records[seat + OBSERVING]:
                call_system(parts[part, CODE], state, handle, address)
            else:
                fill_bytes(address, parts[part, BLANK], parts[part, KEPT_BYTES])


@inline_kernel
def look(orders: Orders, world: int, state: State, order: int) -> None:
    """Have each agent observe. One whose episode ended before this step sees nothing more."""
    for agent in wide_range(orders.agents):
        seat, records = seat_of(orders, world, agent), orders.records
        present = records[seat + OWN_OUTCOME] == Outcome.RUNNING
        # An adopted world may be from the very step in which the agent's episode ended.
        present |= order == ADOPT and records[seat + OBSERVING] != 0
        alive = present and is_alive(state, records[seat + HANDLE])
        records[seat + OBSERVING] = alive or (present and orders.lasting != 0)
        _judge(orders, state, seat, alive)
        _observe(orders, state, seat)


@inline_kernel
def _address_of_reward(orders: Orders, row: int) -> int:
    return address_of_column(orders.rewards) + row * FLOAT_BYTES


@inline_kernel
def _gain(orders: Orders, state: State, record: int, seat: int) -> float:
    if not orders.score:
        return float(state.score - orders.records[record + SCORE])
    before, after = orders.records[seat + OWN_SCORE], orders.records[seat + NEW_SCORE]
    orders.records[seat + OWN_SCORE] = after
    return 0.0 if before == UNSCORED else as_double(after) - as_double(before)


@inline_kernel
def reward(orders: Orders, world: int, state: State) -> None:
    record, records = record_of(orders, world), orders.records
    out_of_steps, all_ended = records[record + STEPS] >= orders.max_steps, orders.agents > 0
    for agent in wide_range(orders.agents):
        seat, row = seat_of(orders, world, agent), world * orders.agents + agent
        outcome, running = records[seat + OWN_OUTCOME], not records[seat + OWN_OUTCOME]
        gain = 0.0
        if running:
            outcome = records[seat + OWN_OUTCOME] = records[seat + NEW_OUTCOME] or state.outcome
            gain = _gain(orders, state, record, seat) + as_double(orders.final_rewards[outcome])
        records[seat + PLAYING] &= outcome == Outcome.RUNNING
        all_ended &= outcome != Outcome.RUNNING
        store_float(_address_of_reward(orders, row), gain if records[record + STEPS] else 0.0)
        orders.outcomes[row], orders.terminated[row] = outcome, outcome != Outcome.RUNNING
        orders.truncated[row] = out_of_steps and running
    terminated = all_ended or state.outcome != Outcome.RUNNING
    records[record + ENDED] = orders.ended[world] = (
        terminated * TERMINATED | out_of_steps * TRUNCATED
    )


@outlined_kernel
def stand_still(orders: Orders, world: int) -> None:
    truncated = orders.records[record_of(orders, world) + ENDED] & TRUNCATED != 0
    for row in range(world * orders.agents, (world + 1) * orders.agents):
        orders.rewards[row], orders.terminated[row], orders.truncated[row] = 0, True, truncated
