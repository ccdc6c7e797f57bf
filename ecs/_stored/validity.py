"""What must hold of any state between ticks. Kernels check none of it."""

from typing import Any

import numpy as np

from ecs import _bulk
from ecs._builtins import Collider
from ecs._component import Component
from ecs._digest import PER_SLOT
from ecs._errors import SnapshotError
from ecs._limits import CENTIPIXELS, INT64_MAX, SLOT_BITS
from ecs._records import Outcome
from ecs._state import ALIVE, COLLIDER, ONE_WAY, POSITION, SENSOR, SHAPED, VELOCITY, State, X, Y
from ecs._store import Store
from ecs.systems.builtins import FLAGS

_COLLIDER_OPTIONS = ONE_WAY | SENSOR | SHAPED


def require(truths: Any, what: str) -> None:
    if not np.all(truths):
        raise SnapshotError(f"the snapshot is malformed: {what}")


def _check_slots(state: State) -> None:
    flags, generations = (state.array(name)[: state.used] for name in ("flags", "generation"))
    free = np.sort(state.array("free_slots")[: state.free_count])
    require(np.array_equal(free, np.flatnonzero(flags & ALIVE == 0)), "the free slots")
    require((generations > 0) & (generations < INT64_MAX >> SLOT_BITS), "a generation")
    for name in set(PER_SLOT) - {"generation"}:
        require(state.array(name)[free] == 0, "a free slot that is not empty")
    known = ALIVE | _COLLIDER_OPTIONS | sum(FLAGS.values())
    require(flags | known == known, "an unknown flag")
    require((flags & POSITION != 0) | (flags & (VELOCITY | COLLIDER) == 0), "a missing Position")
    require((flags & COLLIDER != 0) | (flags & _COLLIDER_OPTIONS == 0), "a missing Collider")


def _check_implied(state: State) -> None:
    flags, remainder, wait = map(state.array, ("flags", "remainder", "wait"))
    require((remainder > -CENTIPIXELS) & (remainder < CENTIPIXELS), "a remainder")
    require(remainder[flags & VELOCITY == 0] == 0, "a remainder without a Velocity")
    require((wait >= 0) & (wait <= state.array("period")), "a timer")
    require(state.array("terminal")[:, X] == state.array("terminal")[:, Y], "a terminal speed")
    require((state.array("shape") != 0) == (flags & SHAPED != 0), "a shape")


def _check_values(store: Store, component: type[Component]) -> None:
    held = _bulk.holders(store, component)
    require(store.state.array("flags")[held] & ALIVE, "a component in a free slot")
    for field in _bulk.field_arrays(store, component):
        require(field[~held] == 0, f"a value without its {component.__name__}")
    try:
        values = component._make(_bulk.read(store, np.flatnonzero(held), component))
        if component is Collider:
            _bulk.check_shapes(store.state, store.state.array("flags")[held], [values])
    except ValueError as error:
        raise SnapshotError(f"the snapshot does not fit the world's components: {error}") from None


def check_state(store: Store) -> None:
    state = store.state
    require(state.tick >= 0 and state.outcome in list(Outcome), "the tick or the outcome")
    require(state.array("random").any(), "the random numbers")
    require(state.array("present") <= 1, "who has a component")
    _check_slots(state)
    _check_implied(state)
    for component in (*FLAGS, *store.components):
        _check_values(store, component)
