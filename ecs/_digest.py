"""One hash of all that decides a world's future, and of nothing else."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._state import State
from ecs._store import Store

_SCALARS = ("width", "height", "tick_ms", "tick", "outcome", "score", "used")
PER_SLOT = (
    "flags",
    "generation",
    "position",
    "velocity",
    "remainder",
    "acceleration",
    "terminal",
    "size",
    "response",
    "layer",
    "mask",
    "shape",
    "period",
    "wait",
    "lifetime",
    "caught",
)


def contacts_of(state: State) -> NDArray[np.int64]:
    """Return the handles of the bodies and of their sensors, as two rows in a fixed order."""
    bodies, sensors = state.array("contact_body"), state.array("contact_sensor")
    contacts = np.stack([bodies, sensors])[:, bodies != 0]
    return contacts[:, np.lexsort(contacts)]


def _parts(store: Store) -> Iterator[tuple[str, NDArray[Any]]]:
    state = store.state
    for name in (*_SCALARS, "random"):
        yield name, state.array(name)
    yield "free_slots", state.array("free_slots")[: state.free_count]
    for name in PER_SLOT:
        yield name, state.array(name)[: state.used]
    if store.geometry.shapes:
        yield "geometry", np.frombuffer(store.geometry.fingerprint, np.uint8)
    yield "contacts", contacts_of(state)
    for plane, component in sorted(enumerate(store.components), key=lambda item: item[1]._identity):
        present, fields = store.planes(plane)
        yield component._identity, present[: state.used]
        yield f"{component._identity} fields", fields[:, : state.used]


def digest(store: Store) -> str:
    total = hashlib.sha256()
    for name, values in _parts(store):
        # Leaving out what is all zeros keeps digests the same when unused columns are added.
        if values.any():
            total.update(f"{name} {values.shape}".encode())
            total.update(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).data)
    return total.hexdigest()[:32]
