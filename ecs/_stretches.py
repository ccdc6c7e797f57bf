"""The parts of a batch's block that a reset copies from the template."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ecs._digest import PER_SLOT
from ecs._state import ACCELERATION, ALIVE, PERIOD, PUSHES, SENSOR, SHAPED, TRANSIENT, State

# Columns that stay empty until a world has used a feature.
_ONLY_WITH = {
    **dict.fromkeys(("acceleration", "terminal"), ACCELERATION),
    **dict.fromkeys(("period", "wait", "resting"), PERIOD),
    **dict.fromkeys(("first_contact", "next_contact", "contact_body", "contact_sensor"), SENSOR),
    "lifetime": TRANSIENT,
    "caught": PUSHES,
    "shape": SHAPED,
}
# In these only the worn slots change. The timers count down everywhere.
_WORN = {*PER_SLOT, "present", "fields"} - {"wait", "lifetime"}


def _stretches(state: State) -> Iterator[tuple[int, int, int, int]]:
    saved = [column for column in State.COLUMNS.values() if column.saved]
    small_bytes = sum(8 * column.words for column in saved)
    yield state.offset_of(state.saved), small_bytes, 0, ALIVE
    for array in state.array("coaster_count"), state.array("coasters")[: state.coaster_count]:
        yield state.offset_of(array), array.nbytes, 0, ALIVE
    for column in saved:
        array, feature = state.array(column.name), _ONLY_WITH.get(column.name, ALIVE)
        if column.name in _WORN:
            for plane in array.reshape(-1, state.room.slots, column.width or 1):
                yield state.offset_of(plane), 0, plane[0].nbytes, feature
        elif not column.words:
            yield state.offset_of(array), array.nbytes, 0, feature


def stretches_of(template: State) -> NDArray[np.int64]:
    """Return the rows of a fleet's `stretches`."""
    return np.array(list(_stretches(template)), np.int64)
