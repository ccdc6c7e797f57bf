"""Between a world's columns and their stored form."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._builtins import Response
from ecs._component import Component
from ecs._digest import PER_SLOT, contacts_of
from ecs._errors import SnapshotError
from ecs._geometry import Geometry, Shape
from ecs._limits import MAX_ENTITIES, RULES_VERSION
from ecs._state import PUSHES, SENSOR, State
from ecs._store import Saved, Store
from ecs._stored.codec import SCALARS, Stored
from ecs._stored.validity import check_state, require
from ecs.systems.builtins import FLAGS
from loaders import Entity, Level, LevelError
from loaders.level_json import LevelDocument


def gather(store: Store, level: str | None, known: Geometry) -> Stored:
    state, used = store.state, store.state.used
    arrays = {name: state.array(name)[:used] for name in PER_SLOT}
    arrays |= {name: state.array(name) for name in ("random", "event_counts")}
    for plane, component in enumerate(store.components):
        present, fields = store.planes(plane)
        arrays[component._identity] = present[:used]
        arrays[f"{component._identity} fields"] = fields[:, :used]
    arrays = {name: array for name, array in arrays.items() if array.any()}
    arrays["free_slots"] = state.array("free_slots")[: state.free_count]
    arrays["contacts"] = contacts_of(state)
    components = [each._identity for each in store.components if each._identity in arrays]
    shapes = _as_text(store.geometry.shapes[len(known.shapes) :])
    scalars = {name: getattr(state, name) for name in SCALARS}
    return Stored(RULES_VERSION, level, scalars, components, shapes, arrays)


def _as_text(shapes: Sequence[Shape]) -> str | None:
    level = Level(width=1, height=1, entities=tuple(Entity("shape", 0, 0, each) for each in shapes))
    return LevelDocument.from_level(level).to_text() if shapes else None


def _shapes_in(text: str | None) -> list[Shape]:
    try:
        entities = LevelDocument(text).to_level().entities if text else ()
    except LevelError as error:
        raise SnapshotError(f"the snapshot's shapes are malformed: {error.message}") from None
    return [entity.shape for entity in entities if isinstance(entity.shape, Shape)]


def check_components(identities: Iterable[str], known: Sequence[type[Component]]) -> None:
    """Refuse components that a world knows by the same name but with other fields."""
    for identity in set(identities) - {component._identity for component in known}:
        for component in known:
            if identity.startswith(f"{component.__name__}("):
                raise SnapshotError(
                    f"the snapshot has {identity}, but the world {component._identity}"
                )


def _class_of(identity: str, known: Sequence[type[Component]]) -> type[Component]:
    # The world's own first, and then the latest declared, as when a notebook cell is run again.
    for component in (*known, *reversed(Component.__subclasses__())):
        if getattr(component, "_identity", None) == identity and component not in FLAGS:
            return component
    raise SnapshotError(
        f"the snapshot has {identity[:200]}; declare or import that component first"
    )


def _fill(target: NDArray[Any], source: NDArray[Any] | None) -> None:
    if source is not None:
        require(source.shape == target.shape and source.dtype == target.dtype, "an array's shape")
        target[...] = source


def _link_contacts(state: State, contacts: NDArray[Any]) -> None:
    slots = contacts & (MAX_ENTITIES - 1)
    order = np.lexsort(slots[::-1])
    bodies, count = slots[0, order], len(order)
    require(slots.max(initial=-1) < state.used and (contacts > 0).all(), "a contact's handle")
    require(np.diff(slots[:, order]).any(axis=0).all(), "a repeated contact")
    state.array("contact_body")[1 : count + 1], state.array("contact_sensor")[1 : count + 1] = (
        contacts[:, order]
    )
    numbers = np.arange(1, count + 1)
    state.array("next_contact")[1:count] = np.where(np.diff(bodies), 0, numbers[1:])
    firsts = np.diff(bodies, prepend=-1) != 0
    state.array("first_contact")[bodies[firsts]] = numbers[firsts]
    state.contacts_used = count


def lay_out(stored: Stored, known: Sequence[type[Component]], geometry: Geometry) -> Saved:
    """Return the stored state in columns, having checked all that the kernels take on trust."""
    check_components(stored.components, known)
    arrays, used = dict(stored.arrays), stored.scalars["used"]
    free = arrays.pop("free_slots", np.zeros(0, np.int32))
    contacts = arrays.pop("contacts", np.zeros((2, 0), np.int64))
    require(0 <= used <= MAX_ENTITIES and free.size <= used, "the number of slots")
    # Every slot has a generation, so a few bytes cannot claim a large world.
    require(arrays.get("generation", free[:0]).size == used, "the number of slots")
    require(
        contacts.shape == (2, contacts.size // 2) and contacts.dtype == np.int64, "the contacts"
    )
    store = Store()
    store.resize(slots=used + 16, contacts=contacts.shape[1] + 16)
    store.register([*known, *(_class_of(identity, known) for identity in stored.components)])
    store.share(geometry.extended(_shapes_in(stored.shapes)))
    state = store.state
    for name, value in (*stored.scalars.items(), ("free_count", free.size)):
        setattr(state, name, value)
    _fill(state.array("free_slots")[: free.size], free)
    for name in PER_SLOT:
        _fill(state.array(name)[:used], arrays.pop(name, None))
    for name in ("random", "event_counts"):
        _fill(state.array(name), arrays.pop(name, None))
    for plane, component in enumerate(store.components):
        present, fields = store.planes(plane)
        _fill(present[:used], arrays.pop(component._identity, None))
        _fill(fields[:, :used], arrays.pop(f"{component._identity} fields", None))
    require(not arrays, "an unknown array")
    _link_contacts(state, contacts)
    check_state(store)
    state.features = int(np.bitwise_or.reduce(state.array("flags"))) | SENSOR * bool(contacts.size)
    state.features |= PUSHES * (Response.PUSH in state.array("response"))
    return store.save()
