"""Between a world's columns and their stored form."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._core import bulk
from ecs._core.digest import changed_cells_of, parts_of
from ecs._core.geometry import Shape
from ecs._core.setting import Setting
from ecs._core.snapshot_bytes import CELLS, CHANGES, SCALARS, Stored
from ecs._core.store import Saved, Store, toggles_of
from ecs._data.component import Component, Resource
from ecs._data.errors import SnapshotError
from ecs._data.limits import CENTIPIXELS, INT64_MAX, MAX_ENTITIES, RULES_VERSION, SLOT_BITS
from ecs._data.records import Outcome
from ecs._data.schema import (
    ALIVE,
    BODY_WRITTEN,
    COLLIDER,
    LIVING,
    LOOSE,
    LOOSENED,
    PER_SLOT,
    POSITION,
    PUSHES,
    SENSOR,
    SENSOR_WRITTEN,
    SHAPED,
    UNSENSED,
    VELOCITY,
    State,
    X,
    Y,
)
from ecs._tick import tiles
from ecs._tick.builtins import Collider, Response
from ecs._tick.members import replace_members
from ecs._tick.shapes import FIRST_TILE
from ecs._tick.storage import (
    ALL_FLAGS,
    COLLIDER_OPTIONS,
    FEATURES,
    FLAGS,
    SETS,
    check_writes,
    code_of,
    set_for,
)
from loaders import Entity, Level, LevelError
from loaders.level_json import LevelDocument

# For each of a level's entities: bits for a position and a size that are still the level's, and so
# are stored as zeros; and its kind, as an index into the header's list.
AS_LOADED, KINDS = "as loaded", "kinds"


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
    known = ALIVE | COLLIDER_OPTIONS | sum(FLAGS.values()) | sum(FEATURES.values()) & ALL_FLAGS
    require(flags | known == known, "an unknown flag")
    require((flags & POSITION != 0) | (flags & (VELOCITY | COLLIDER) == 0), "a missing Position")
    require((flags & COLLIDER != 0) | (flags & COLLIDER_OPTIONS == 0), "a missing Collider")


def _check_implied(state: State) -> None:
    flags, remainder, wait = map(state.array, ("flags", "remainder", "wait"))
    require((remainder > -CENTIPIXELS) & (remainder < CENTIPIXELS), "a remainder")
    require(remainder[flags & VELOCITY == 0] == 0, "a remainder without a Velocity")
    require((wait >= 0) & (wait <= state.array("period")), "a timer")
    require(state.array("terminal")[:, X] == state.array("terminal")[:, Y], "a terminal speed")
    require((state.array("shape") != 0) == (flags & SHAPED != 0), "a shape")


def _check_values(state: State, component: type[Component]) -> None:
    held, flags = bulk.holders(state, component), state.array("flags")[: state.used]
    require(flags[held] & ALIVE, "a component in a free slot")
    fields = bulk.stored_fields(state, component)
    for field in fields:
        require(field[~held] == 0, f"a value without its {component.__name__}")
    try:
        values = component._make(field[held] for field in fields)
        if component is Collider:
            check_writes([values], state.with_arrays(), flags[held])
    except ValueError as error:
        raise SnapshotError(f"the snapshot does not fit the world's components: {error}") from None


def check_state(store: Store) -> None:
    state = store.state
    require(state.tick >= 0 and state.outcome in list(Outcome), "the tick or the outcome")
    require(state.array("random").any(), "the random numbers")
    _check_slots(state)
    _check_implied(state)
    for component in (*FLAGS, *store.components):
        _check_values(state, component)
    for component, flag in FEATURES.items():
        flagged = state.array("flags")[: state.used] & (flag & ALL_FLAGS) != 0
        require(flag > ALL_FLAGS or (flagged == bulk.holders(state, component)).all(), "a flag")


def gather(store: Store, setting: Setting) -> Stored:
    arrays = dict(parts_of(store), event_counts=store.state.array("event_counts"))
    scalars = {name: arrays.pop(name).item() for name in SCALARS}
    arrays.pop("geometry", None)
    if setting.origins:
        arrays |= _without_loaded_values(arrays, setting)
    for resource in store.resources:
        arrays[resource._identity] = _toggled(resource, arrays[resource._identity])
    resources = [each._identity for each in store.resources]
    kept = ("free_slots", "contacts", AS_LOADED, KINDS, *resources)
    arrays = {name: array for name, array in arrays.items() if name in kept or array.any()}
    components = [each._identity for each in store.components if each._identity in arrays]
    level_shapes = len(setting.geometry.shapes)
    shapes = _as_text(store.geometry.shapes[level_shapes:])
    if len(cells := changed_cells_of(store.state)):
        arrays[CELLS] = cells
    facts = RULES_VERSION, setting.fingerprint, scalars, components, shapes, arrays
    return Stored(*facts, resources, list(setting.kinds[0]), level_shapes)


def _toggled(resource: type[Resource], words: NDArray[np.int64]) -> NDArray[np.int64]:
    """Turn words into true values, or back. A later version may have other defaults."""
    values = words.copy()
    for place, default in toggles_of(resource).items():
        values[place] ^= default
    return values


def _without_loaded_values(arrays: dict[str, NDArray[Any]], setting: Setting) -> dict[str, Any]:
    count = len(setting.origins)
    stored = {AS_LOADED: np.zeros(count, np.uint8), KINDS: setting.kinds[1]}
    for bit, (name, loaded) in enumerate(setting.loaded_columns.items()):
        values = stored[name] = arrays[name].copy()
        same = (values[:count] == loaded).all(axis=1) & (arrays["generation"][:count] == 1)
        values[:count][same] = 0
        stored[AS_LOADED] |= same.astype(np.uint8) << bit
    return stored


def with_loaded_values(stored: Stored, setting: Setting) -> dict[str, NDArray[Any]]:
    """Return the arrays, with what was left to the level put back."""
    arrays, count, used = dict(stored.arrays), len(setting.origins), stored.scalars["used"]
    as_loaded = arrays.pop(AS_LOADED, None)
    arrays.pop(KINDS, None)
    for bit, (name, loaded) in enumerate(setting.loaded_columns.items()):
        if as_loaded is None and name + CHANGES not in arrays:
            continue
        require(count <= used, "changes to what the level lacks")
        values = np.zeros((used, 2), np.int32)
        _fill(values, arrays.pop(name + CHANGES if as_loaded is None else name, None))
        if as_loaded is not None:
            require(as_loaded.shape == (count,) and as_loaded.dtype == np.uint8, "an array's shape")
        values[:count] += loaded if as_loaded is None else loaded * (as_loaded >> bit & 1)[:, None]
        arrays[name] = values
    require(count or as_loaded is None, "changes to what the level lacks")
    return arrays


def _as_text(shapes: Sequence[Shape]) -> str | None:
    level = Level(width=1, height=1, entities=tuple(Entity("shape", 0, 0, each) for each in shapes))
    return LevelDocument.from_level(level).to_text() if shapes else None


def _shapes_in(text: str | None) -> list[Shape]:
    try:
        entities = LevelDocument(text).to_level().entities if text else ()
    except LevelError as error:
        raise SnapshotError(f"the snapshot's shapes are malformed: {error.message}") from None
    return [entity.shape for entity in entities if isinstance(entity.shape, Shape)]


def check_components(identities: Iterable[str], known: Sequence[Any]) -> None:
    """Refuse components and resources that a world knows by the same name but with other fields."""
    for identity in set(identities) - {each._identity for each in known}:
        for each in known:
            if identity.partition("(")[0] == each._identity.partition("(")[0]:
                remedy = "restore with migrate=True"
                raise SnapshotError(
                    f"the snapshot has {identity}, but the world {each._identity}; {remedy}"
                )


def declared_classes(base: type) -> list[Any]:
    """Return the latest first, as when a notebook cell is run again."""
    classes: list[Any] = base.__subclasses__()[::-1]
    return [each for each in classes if hasattr(each, "_key") and each not in FLAGS]


def class_with(identity: str, known: Sequence[Any]) -> Any:
    for each in (*known, *declared_classes(Component), *declared_classes(Resource)):
        if each._identity == identity:
            return each
    remedy = "declare or import that component first, or restore with migrate=True"
    raise SnapshotError(f"the snapshot has {identity[:200]}; {remedy}")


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


def _fill_components(store: Store, arrays: dict[str, NDArray[Any]]) -> None:
    state = store.state
    for component in store.components:
        present = np.zeros(state.used, np.uint8)
        _fill(present, arrays.pop(component._identity, None))
        require(present <= 1, "who has a component")
        replace_members(state, set_for(state, code_of(component)), np.flatnonzero(present))
        fields = store.fields_of(component)[: state.used].T
        _fill(fields, arrays.pop(f"{component._identity} fields", None))


def _fill_resources(store: Store, arrays: dict[str, NDArray[Any]]) -> None:
    for resource in store.resources:
        if resource._identity in arrays:
            words = store.words_of(resource)
            _fill(words, arrays.pop(resource._identity))
            try:
                for member in resource._members.values():
                    member.field.check(int(words[member.start]))
            except ValueError as error:
                raise SnapshotError(
                    f"the snapshot does not fit the world's resources: {error}"
                ) from None
            words[:] = _toggled(resource, words)


def _change_cells(state: State, cells: NDArray[Any]) -> None:
    try:
        for slot, row, column, tile in cells.tolist():
            require(0 <= slot < state.used and tiles.has_grid(state, slot), "a changed cell's grid")
            tiles.check_cell(state, slot, column, row)
            tiles.check_tile(state, slot, tile)
            tiles.store_tile(
                state, slot, column, row, state.shapes[state.shape[slot], FIRST_TILE] + tile
            )
    except (IndexError, ValueError) as error:
        raise SnapshotError(
            f"a changed cell of the snapshot does not fit its grid: {error}"
        ) from None


def _derive(state: State) -> None:
    """Fill in what is saved only for speed. Every collider counts as just written."""
    flags = state.array("flags")
    sets = {LIVING: ALIVE, LOOSE: COLLIDER} | {SETS[kind]: FLAGS[kind] for kind in SETS}
    for group, flag in sets.items():
        replace_members(state, group, np.flatnonzero(flags & flag))
    state.features = int(np.bitwise_or.reduce(flags)) | SENSOR * bool(state.contacts_used)
    state.features |= PUSHES * bool(
        Response.PUSH in state.array("response") or state.array("caught").any()
    )
    state.features |= sum(bit for each, bit in FEATURES.items() if bulk.holders(state, each).any())
    state.notices = LOOSENED
    if state.features & SENSOR:
        unsensed = (flags & SENSOR != 0) | (state.array("first_contact") != 0)
        replace_members(state, UNSENSED, np.flatnonzero(unsensed))
        state.notices |= BODY_WRITTEN | SENSOR_WRITTEN


def lay_out(stored: Stored, known: Sequence[Any], setting: Setting) -> Saved:
    """Return the stored state in columns, having checked all that the kernels take on trust."""
    identities = *stored.components, *stored.resources
    check_components(identities, known)
    arrays, used = stored.arrays, stored.scalars["used"]
    # Every slot has a generation, so a few bytes cannot claim a large world.
    require(
        0 <= used <= MAX_ENTITIES and np.size(arrays.get("generation", ())) == used,
        "the number of slots",
    )
    arrays = with_loaded_values(stored, setting)
    cells = arrays.pop(CELLS, np.zeros((0, 4), np.int64))
    require(cells.shape[1:] == (4,) and cells.dtype == np.int64, "the changed cells")
    free = arrays.pop("free_slots", np.zeros(0, np.int32))
    contacts = arrays.pop("contacts", np.zeros((2, 0), np.int64))
    require(free.size <= used, "the number of slots")
    require(
        contacts.shape == (2, contacts.size // 2) and contacts.dtype == np.int64, "the contacts"
    )
    store = Store()
    store.resize(
        slots=used + 16,
        contacts=contacts.shape[1] + 16,
        changed_cells=len(cells) and 1 << len(cells).bit_length(),
    )
    store.register([*known, *(class_with(identity, known) for identity in identities)])
    store.share(setting.geometry.extended(_shapes_in(stored.shapes)))
    state = store.state
    for name, value in (*stored.scalars.items(), ("free_count", free.size)):
        setattr(state, name, value)
    _fill(state.array("free_slots")[: free.size], free)
    for name in PER_SLOT:
        _fill(state.array(name)[:used], arrays.pop(name, None))
    for name in ("random", "event_counts"):
        _fill(state.array(name), arrays.pop(name, None))
    _fill_resources(store, arrays)
    _fill_components(store, arrays)
    require(not arrays, "an unknown array")
    _link_contacts(state, contacts)
    check_state(store)
    _derive(state)
    _change_cells(state, cells)
    return store.save()
