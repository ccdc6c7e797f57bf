"""The tick. The order of its phases is the specification; see docs/tick-rules.md."""

from ecs._compile import (
    entry_point,
    inline_kernel,
    kernel,
    optional_entry_point,
    outlined_kernel,
    will_need,
)
from ecs._compile.callbacks import clock
from ecs._compile.integers import bit, least, lowest_bit, rarely, without_lowest
from ecs._data.limits import NO_ENTITY
from ecs._data.records import EventKind, Outcome
from ecs._data.schema import (
    ACCELERATION,
    BODY_WRITTEN,
    COLLIDER,
    KILLED,
    MOVERS,
    NUDGED,
    PARENTED,
    PERIOD,
    PUSHES,
    RETILED,
    SENSOR,
    SOFT,
    TIMED,
    TRANSIENT,
    State,
)
from ecs._tick.acts import act, act_by_searching, act_in_turn, is_past_limit, move_among_neighbours
from ecs._tick.broad_phase import (
    index_changes,
    index_writes,
    keep_in_fat_box,
    rebuild,
    too_many_refits,
)
from ecs._tick.builtins import Response
from ecs._tick.changed_cells import forget_cells_of
from ecs._tick.characters import nudge
from ecs._tick.dispatch import EVERY_TICK, count_timers_down, run_systems
from ecs._tick.entities import handle_of
from ecs._tick.events import begin_events, report
from ecs._tick.integrate import (
    count_down,
    drift_all,
    drift_freely,
    is_pending,
    mark_due,
    plan_sweeps,
)
from ecs._tick.lifecycle import age_transients, commit_changes, despawn_orphans, has_room, kill
from ecs._tick.members import END, next_member, wake
from ecs._tick.neighbours import (
    choose_by_pairs,
    forget_partners,
    make_walk,
    outgrows_cache,
    prefetch_walkers_after,
    search_pairs,
)
from ecs._tick.parents import follow_parents, list_orphans
from ecs._tick.patches import replace_patch
from ecs._tick.push import forget_pushes, push_pixel
from ecs._tick.scanning import (
    END_OF_SPAN,
    FIRST,
    MAX_HORIZON,
    list_bodies,
    update_fat_boxes,
    words_of_span,
)
from ecs._tick.sensors import sense_step, sense_writes
from ecs._tick.shapes import has_slants
from ecs._tick.slopes import hit_faces, hugs_slopes, step_down
from ecs._tick.soft import forget_shoves, work_out_shoves
from ecs._tick.turnover import record_turnover

# Pairs that did not fit are tried again this often, in case the pile has dispersed.
_TICKS_BETWEEN_RETRIES = 16
# The clock is read after so much work, counted in movers, and a tick is taken to cost a few more.
_WORK_BETWEEN_CLOCKS, _WORK_OF_A_TICK = 2048, 64


@kernel
def _refit_outgrown(state: State, outside: int) -> None:
    state.age += 1
    if too_many_refits(state, outside):
        rebuild(state, True)
    elif not state.paired and state.age > _TICKS_BETWEEN_RETRIES:
        rebuild(state, False)
    elif outside:
        for span in range(state.span_count):
            for slot in range(state.spans[span, FIRST], state.spans[span, END_OF_SPAN]):
                if is_pending(state, slot) and state.flags[slot] & COLLIDER:
                    keep_in_fat_box(state, slot)


@kernel
def _choose_walkers(state: State) -> None:
    forget_partners(state)
    if state.paired:
        choose_by_pairs(state)
    # A pusher only touches its riders, and a body its slope, so no pair of sweeps tells of them.
    on_slopes = state.features & ACCELERATION != 0 and has_slants(state)
    if state.features & PUSHES or on_slopes or not state.paired:
        for span in range(state.span_count):
            for slot in range(state.spans[span, FIRST], state.spans[span, END_OF_SPAN]):
                touches = state.response[slot] == Response.PUSH or hugs_slopes(state, slot)
                if touches or not state.paired:
                    make_walk(state, slot)


@kernel
def _walk_in_slot_order(state: State, span: int) -> None:
    for word in range(*words_of_span(state, span)):
        if outgrows_cache(state):
            prefetch_walkers_after(state, word)
        # Read afresh each time, since a walker may add later ones.
        while state.walkers[word]:
            bits = state.walkers[word]
            slot, state.walkers[word] = word << 6 | lowest_bit(bits), without_lowest(bits)
            if is_pending(state, slot):
                act(state, slot)
                state.pending[word] &= ~bit(slot)


@optional_entry_point
def _act_by_pairs(state: State) -> None:
    """Walk only the movers that may meet something, and then move all the others at once."""
    mark_due(state)
    _refit_outgrown(state, plan_sweeps(state))
    _choose_walkers(state)
    for span in range(state.span_count):
        _walk_in_slot_order(state, span)
    drift_all(state)
    if state.tick == state.strained_until:
        state.listed = 0


@outlined_kernel
def _kill_escapers(state: State) -> None:
    slot = next_member(state, MOVERS, 0)
    while slot != END:
        if is_past_limit(state, slot) and not state.flags[slot] & KILLED:
            report(state, EventKind.ESCAPE, handle_of(state, slot), NO_ENTITY)
            kill(state, slot)
        slot = next_member(state, MOVERS, slot + 1)
    state.escaping = 0


@inline_kernel
def _update_broad_phase(state: State) -> None:
    if rarely(not state.listed):
        list_bodies(state)
    if state.scanning:
        update_fat_boxes(state)
    else:
        index_writes(state)


@inline_kernel
def move_bodies(state: State) -> None:
    """Every mover that is due acts, in slot order."""
    _update_broad_phase(state)
    if rarely(state.features & SOFT):
        work_out_shoves(state)
    if not state.scanning:
        _act_by_pairs(state)
    elif state.indexed:
        act_in_turn(state)
    else:
        act_by_searching(state)
    if rarely(state.features & SOFT):
        forget_shoves(state)
    if rarely(state.pushed_count):
        forget_pushes(state)
    if rarely(state.escaping):
        _kill_escapers(state)


@inline_kernel
def _place_children_and_sense(state: State) -> None:
    if rarely(state.features & PARENTED):
        follow_parents(state)
    if rarely(state.notices & BODY_WRITTEN):
        sense_writes(state)


@inline_kernel
def tick(state: State) -> None:
    state.tick += 1
    begin_events(state)
    if state.features & PERIOD:
        count_down(state)
    _place_children_and_sense(state)
    move_bodies(state)
    if rarely(state.features & PARENTED):
        _place_children_and_sense(state)
    if rarely(state.features & TIMED):
        count_timers_down(state)
    run_systems(state)
    if state.features & TRANSIENT:
        age_transients(state)
    if rarely(state.features & PARENTED):
        follow_parents(state)
        despawn_orphans(state)
    if state.changed_count:
        commit_changes(state)
    if state.idle_count:
        wake(state)


@inline_kernel
def _only_moves(state: State) -> bool:
    """Would a tick without events do nothing but move bodies, by lists that are up to date?"""
    busy = ACCELERATION | PERIOD | TRANSIENT | SOFT | TIMED | PARENTED
    if state.features & busy or state.triggers & EVERY_TICK:
        return False
    written = state.stale_count | state.notices & BODY_WRITTEN
    return bool(state.scanning & state.listed & state.indexed and not written)


@entry_point
def run_until(state: State, last_tick: int) -> None:
    """Tick up to that number, unless the game ends, time is up, or a batch must make room."""
    state.horizon = last_tick
    _update_broad_phase(state)
    work = 0
    while state.tick < last_tick and state.outcome == Outcome.RUNNING and has_room(state):
        ticks = least(last_tick - state.tick, MAX_HORIZON)
        if _only_moves(state) and drift_freely(state, ticks):
            state.tick += ticks
        else:
            tick(state)
        if state.deadline:
            work += _WORK_OF_A_TICK if state.scanning else _WORK_OF_A_TICK + state.mover_count
            if work > _WORK_BETWEEN_CLOCKS:
                work = 0
                if clock() > state.deadline:
                    return


@outlined_kernel
def _load_rarer_parts(state: State) -> None:
    if state.features & SOFT:
        will_need(work_out_shoves)
        will_need(forget_shoves)
    if state.features & NUDGED:
        will_need(nudge)
    if state.features & TIMED:
        will_need(count_timers_down)
    if state.features & PARENTED:
        will_need(follow_parents)
        will_need(list_orphans)
        will_need(despawn_orphans)
    if state.features & RETILED:
        will_need(forget_cells_of)


@inline_kernel
def load_parts(state: State) -> None:
    """Load or compile those parts of the tick that this world uses and others may not."""
    if not state.listed:
        list_bodies(state)
    if state.patch_mask:
        will_need(replace_patch)
    if state.scanning:
        will_need(move_among_neighbours)
        if state.restless:
            will_need(act_by_searching)
    else:
        will_need(index_changes)
        will_need(_act_by_pairs)
        will_need(search_pairs)
    if state.features & PUSHES:
        will_need(push_pixel)
    if state.features & SENSOR:
        will_need(sense_writes)
        will_need(sense_step)
    if has_slants(state):
        will_need(hit_faces)
        will_need(step_down)
    if state.keeps_history:
        will_need(record_turnover)
    if state.features & (SOFT | NUDGED | TIMED | PARENTED | RETILED):
        _load_rarer_parts(state)
