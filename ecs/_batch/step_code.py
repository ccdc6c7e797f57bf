"""The machine code of a batch's step: general, or specialised for its game and its templates."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from ecs._batch.orders import Orders
from ecs._batch.step import (
    carry_out_orders,
    carry_out_solo_orders,
    is_solo,
    load_parts_for,
    order_steps,
)
from ecs._batch.template import Layout
from ecs._batch.worlds import Workspaces, Worlds
from ecs._compile import INTERPRETED
from ecs._compile.specialising import (
    Facts,
    items_by_code,
    layout_of,
    lengths_of,
    possible_bits,
    specialise,
    values_of,
)
from ecs._data.schema import NOBODY, RETILED, SHAPED, State
from ecs._tick.acts import act_by_searching, move_among_neighbours
from ecs._tick.queries import find_boxes, is_grounded
from ecs._tick.sensors import sense_step, sense_writes
from ecs._tick.storage import FEATURES, set_of
from ecs._tick.tick import run_until

# Most of a small world's step is in these. Others would cost more to compile than they save.
_HOT_ENTRY_POINTS = (
    *(run_until, act_by_searching, move_among_neighbours),
    *(find_boxes, is_grounded, sense_step, sense_writes),
)

# The number of worlds is left out, so that batches of all sizes share their code.
_FIXED_BY_THE_TASK = (
    *("start", "act", "score", "outcome", "playing", "parts", "draws", "lasting", "respawns"),
    *("agents", "action_items", "seat_words", "record_words"),
)
_FIXED_IN_A_PLAN = "always_claimed", "counters", "parameters", "watched"
_FIXED_IN_A_WORKSPACE = (
    *(name for name, column in State.COLUMNS.items() if column.scalar and column.fixed),
    "schedule",
)

# The seconds in the general code after which a step is specialised, by the batch's option. In 20,
# specialising would have won back what it takes to compile. A batch that asks for it waits only
# when it has outgrown its code, since it may well grow again.
_PATIENCE = {None: 20.0, True: 1.0, False: math.inf}


def _possible_features(state: State) -> int:
    """A system cannot add the others to a world that has this room and these components."""
    absent = sum(flag for each, flag in FEATURES.items() if set_of(each, state) == NOBODY)
    return ~(absent | RETILED * (not state.room.changed_cells) | SHAPED * (len(state.shapes) < 2))


def _facts_of_template(layout: Layout, state: State) -> Facts:
    features = _possible_features(state)
    return {
        **values_of(layout.plan, _FIXED_IN_A_PLAN),
        **layout_of(state),
        **values_of(state, _FIXED_IN_A_WORKSPACE),
        **lengths_of(state, ["edges", "tree"]),
        **items_by_code(state, ["component_sets", "first_fields"], layout.fresh.data.codes),
        **possible_bits(state, "features", features),
        **possible_bits(state, "flags", features),
    }


def _facts_of(orders: Orders, workspaces: Workspaces) -> Facts:
    """Return what holds for all the templates."""
    each_ones = map(_facts_of_template, workspaces.layouts, workspaces.states())
    facts = next(each_ones)
    for others in each_ones:
        facts = {label: fact for label, fact in facts.items() if others.get(label) == fact}
    return facts | values_of(orders, _FIXED_BY_THE_TASK) | lengths_of(orders, ["outputs"])


class _Special(NamedTuple):
    kernel: Callable[..., bool]
    facts: Facts


class _Choice(NamedTuple):
    layouts: tuple[Layout, ...]
    kernel: Callable[..., bool] | None  # None if the specialised code does not suit them.


class StepCode:
    """Making one loads the general code, so that the first step does not stop to compile."""

    def __init__(self, worlds: Worlds, specialise: bool | None) -> None:
        self._worlds, self._orders = worlds, worlds.orders
        self._patience = _PATIENCE[None if specialise is None else bool(specialise)]
        self._general = carry_out_solo_orders if is_solo(self._orders) else carry_out_orders
        self._special: _Special | None = None
        self._choice = _Choice((), None)
        self._general_seconds = 0.0
        order_steps(self._orders, False)
        workspaces = worlds.take_workspaces()
        for workspace in workspaces.states():
            load_parts_for(workspace, self._orders.draws)
        worlds.give_back(workspaces)

    def specialise(self) -> None:
        workspaces, self._general_seconds = self._worlds.take_workspaces(), 0.0
        if not (INTERPRETED or any(state.python_systems for state in workspaces.states())):
            facts = _facts_of(self._orders, workspaces)
            kernel = specialise(carry_out_orders, _HOT_ENTRY_POINTS, facts)
            self._special = _Special(kernel, facts)
            self._choice = _Choice(workspaces.layouts, kernel)
        self._worlds.give_back(workspaces)

    def specialise_if_due(self) -> None:
        if self._general_seconds > self._patience:
            self.specialise()

    def _choose(self, workspaces: Workspaces) -> _Choice:
        special = self._special
        if special and special.facts.items() <= _facts_of(self._orders, workspaces).items():
            return _Choice(workspaces.layouts, special.kernel)
        return _Choice(workspaces.layouts, None)

    def carry_out(
        self, workspaces: Workspaces, ticks: int, whose: int, first: int, end: int
    ) -> bool:
        """Do as `carry_out_orders` does. Any thread may call this."""
        layouts, kernel = self._choice
        if layouts is not workspaces.layouts:
            layouts, kernel = self._choice = self._choose(workspaces)
        if kernel:
            return kernel(self._orders.address, workspaces.address, ticks, whose, first, end)
        started = time.perf_counter()
        done = self._general(self._orders, workspaces.address, ticks, whose, first, end)
        self._general_seconds += time.perf_counter() - started
        return done
