"""The movement phase. Only movers that could touch something walk; the result is as if all had."""

from ecs._builtins import Response
from ecs._jit import kernel
from ecs._jit.integers import lowest_bit
from ecs._limits import MAX_COORDINATE, NO_ENTITY
from ecs._records import EventKind
from ecs._state import ACCELERATION, COLLIDER, KILLED, PUSHES, SHAPED, VELOCITY, State, X, Y
from ecs.systems.deflection import hugs_slopes
from ecs.systems.events import report
from ecs.systems.fetching import fetch_walkers_after, outgrows_cache
from ecs.systems.free_boxes import SLOT
from ecs.systems.handles import handle_of
from ecs.systems.index import index_writes, keep_enveloped, rebuild, too_many_strays
from ecs.systems.lifecycle import kill
from ecs.systems.motion import count_down, drift_all, mark_due, plan_sweeps
from ecs.systems.pushing import forget_pushes
from ecs.systems.scanning import stays_gridless
from ecs.systems.sifting import choose_by_pairs
from ecs.systems.survey import forget_partners, make_walk
from ecs.systems.walking import act

# Pairs that did not fit are tried again this often, in case the pile has dispersed.
_TICKS_BETWEEN_RETRIES = 16


@kernel
def _envelop_sweeps(state: State, outside: int) -> None:
    state.age += 1
    if too_many_strays(state, outside):
        rebuild(state, True)
    elif not state.paired and state.age > _TICKS_BETWEEN_RETRIES:
        rebuild(state, False)
    elif outside:
        for slot in range(state.first_mover, state.end_of_movers):
            if state.pending[slot] and state.flags[slot] & COLLIDER:
                keep_enveloped(state, slot)


@kernel
def _choose_walkers(state: State) -> None:
    forget_partners(state)
    if state.paired:
        choose_by_pairs(state)
    # A pusher only touches its riders, and a body its slope, so no pair of sweeps tells of them.
    on_slopes = state.features & (SHAPED | ACCELERATION) == SHAPED | ACCELERATION
    if state.features & PUSHES or on_slopes or not state.paired:
        for slot in range(state.first_mover, state.end_of_movers):
            touches = state.response[slot] == Response.PUSH or hugs_slopes(state, slot)
            if touches or not state.paired:
                make_walk(state, slot)


@kernel
def _walk_in_slot_order(state: State) -> None:
    for word in range(state.first_mover >> 5, (state.end_of_movers + 31) >> 5):
        if outgrows_cache(state):
            fetch_walkers_after(state, word)
        # Read afresh each time, since a walker may add later ones.
        while state.walkers[word]:
            bits = state.walkers[word]
            state.walkers[word] = bits & (bits - 1)
            state.turn = 32 * word + lowest_bit(bits)
            act(state, state.turn)


@kernel
def _kill_escapers(state: State) -> None:
    for slot in range(state.first_mover, state.end_of_movers):
        x, y = state.position[slot, X], state.position[slot, Y]
        living = state.flags[slot] & (VELOCITY | KILLED) == VELOCITY
        if living and (abs(x) > MAX_COORDINATE or abs(y) > MAX_COORDINATE):
            report(state, EventKind.ESCAPE, handle_of(state, slot), NO_ENTITY)
            kill(state, slot)


@kernel
def _plan_by_index(state: State) -> None:
    index_writes(state)
    mark_due(state, state.first_mover, state.end_of_movers)
    _envelop_sweeps(state, plan_sweeps(state))
    _choose_walkers(state)


@kernel
def _make_all_walk(state: State) -> None:
    for row in range(state.coaster_count):
        slot = state.coasters[row, SLOT]
        mark_due(state, slot, slot + 1)
        make_walk(state, slot)


@kernel
def move_bodies(state: State) -> None:
    count_down(state)
    if stays_gridless(state):
        _make_all_walk(state)
    else:
        _plan_by_index(state)
    _walk_in_slot_order(state)
    forget_pushes(state)
    if state.gridless or drift_all(state):
        _kill_escapers(state)
