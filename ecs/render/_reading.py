"""Components of many entities, as plain arrays."""

import numpy as np
from numpy.typing import NDArray

from ecs import MAX_ENTITIES, Component, World
from ecs.render._frame import Integers


def holders(world: World, handles: Integers, component: type[Component]) -> NDArray[np.bool_]:
    """Tell which of these living entities have a component."""
    slots, held = handles % MAX_ENTITIES, world.query(component) % MAX_ENTITIES
    has = np.zeros(max(slots.max(initial=0), held.max(initial=0)) + 1, bool)
    has[held] = True
    return has[slots]


def values_of(world: World, handles: Integers, component: type[Component]) -> Integers:
    """Return a row of fields for each entity."""
    fields = len(component._fields)
    # `get_many` would make room for a component that this world has never seen.
    if not len(handles) or not fields:
        return np.zeros((len(handles), fields), np.int64)
    return np.stack(world.get_many(handles, component), axis=1)
