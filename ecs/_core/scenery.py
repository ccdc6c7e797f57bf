"""Moving a snapshot's state into a level whose scenery has changed.

A snapshot knows of its own level only the kind of each entity, and which stand as they were loaded.
A kind that the game has left untouched is taken from the new level. The entities of any other are
matched in order, so their number must be the same. A level's entities fill the first slots, so
slots may shift, and then handles are rewritten.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._core.setting import Setting
from ecs._core.snapshot_arrays import AS_LOADED, KINDS, require, with_loaded_values
from ecs._core.snapshot_bytes import CELLS, CHANGES, Stored
from ecs._data.errors import SnapshotError
from ecs._data.limits import MAX_ENTITIES, NO_ENTITY, SLOT_BITS
from ecs._data.schema import ALIVE, COLLIDER, PER_SLOT, PERIOD, SHAPED, TRANSIENT, VELOCITY, State

Integers = NDArray[np.int64]
# Each has a row for each slot.
_Columns = dict[str, NDArray[Any]]
_NOWHERE = -1


def _refusal(cause: str) -> SnapshotError:
    return SnapshotError(f"the snapshot cannot be migrated to this level: {cause}")


def _columns_of(stored: Stored, others: Stored) -> _Columns:
    """Return every column that either snapshot has, as zeros where this one lacks it."""
    used, columns = stored.scalars["used"], {}
    for name in PER_SLOT:
        declared = State.COLUMNS[name]
        blank = np.zeros((used, declared.width) if declared.width else used, declared.dtype)
        columns[name] = stored.arrays.get(name, blank).copy()
        require(columns[name].shape == blank.shape, "an array's shape")
    for source in (others, stored):
        for identity in source.components:
            for name in {identity, f"{identity} fields"} & source.arrays.keys():
                values = source.arrays[name].T
                blank = np.zeros((used, *values.shape[1:]), values.dtype)
                columns[name] = values.copy() if source is stored else blank
    return columns


def _declared_values(columns: _Columns, slots: Integers) -> set[bytes]:
    """Return the distinct sets of values that some slots have of the users' components."""
    names = sorted(columns.keys() - set(PER_SLOT))
    table = np.column_stack(
        [np.zeros(len(slots), np.int64), *(columns[name][slots] for name in names)]
    )
    return {row.tobytes() for row in np.unique(table, axis=0)}


def _is_still(columns: _Columns) -> NDArray[np.bool_]:
    """Tell which slots hold their first entity, with nothing that makes it change by itself."""
    unchanging = columns["flags"] & (ALIVE | VELOCITY | PERIOD | TRANSIENT) == ALIVE
    still: NDArray[np.bool_] = unchanging & (columns["generation"] == 1)
    return still


class _Matching:
    """The new slot of each of the old level's entities, and which take the new level's values."""

    def __init__(self, stored: Stored, old: _Columns, fresh: _Columns, setting: Setting) -> None:
        self._stored, self._old, self._fresh = stored, old, fresh
        self._kinds = np.array([entity.kind for entity in setting.origins], object)
        self.loaded = len(stored.arrays.get(KINDS, self._kinds))
        self.places = np.full(self.loaded, _NOWHERE)
        self.replaced = np.ones(len(self._kinds), bool)
        self.changes: list[str] = []
        if KINDS in stored.arrays:
            self._match_kinds()
        else:
            self._match_slots()

    def _match_kinds(self) -> None:
        stored, numbers = self._stored, self._stored.arrays[KINDS]
        as_loaded = stored.arrays.get(AS_LOADED, np.zeros(0))
        require(
            numbers.shape == as_loaded.shape == (self.loaded,) <= self._old["flags"].shape,
            "the level's kinds",
        )
        require((numbers >= 0) & (numbers < len(stored.kinds)), "the level's kinds")
        boxless = self._old["flags"][: self.loaded] & COLLIDER == 0
        untouched = _is_still(self._old)[: self.loaded] & (as_loaded | 2 * boxless == 3)
        untouched &= ~np.isin(np.arange(self.loaded), _cells_of(stored)[:, 0])
        for number, kind in enumerate(stored.kinds):
            old = np.flatnonzero(numbers == number)
            self._match(kind, old, np.flatnonzero(self._kinds == kind), untouched[old].all())
        for kind in dict.fromkeys(self._kinds):
            if kind not in stored.kinds:
                self.changes.append(
                    f"added {np.count_nonzero(self._kinds == kind):,} of the kind {kind!r}"
                )
        if not untouched.all() and self.replaced.all():
            raise _refusal("the two have no kind of entity in common that the game has changed")

    def _match(self, kind: str, old: Integers, new: Integers, untouched: Any) -> None:
        if len(old) == len(new):
            self.places[old] = new
        values = _declared_values(self._old, old)
        if not len(new):
            self.changes.append(f"dropped {len(old):,} of the kind {kind!r}")
        elif untouched and len(values) == 1 and values == _declared_values(self._fresh, new):
            self.changes.append(
                f"replaced {len(old):,} of the kind {kind!r} with the level's {len(new):,}"
            )
        elif len(old) == len(new):
            self.replaced[new] = False
        else:
            counts = f"it had {len(old):,} of the kind {kind!r}, and this level has {len(new):,}"
            raise _refusal(
                f"{counts}; the game has moved or changed some, so they cannot be told apart"
            )

    def _match_slots(self) -> None:
        """Format version 1 has no kinds, so the levels must list the same entities."""
        count = self.loaded
        if len(self._old["flags"]) < count:
            raise _refusal("it has fewer entities than the level")
        old, fresh = self._old["flags"][:count], self._fresh["flags"][:count]
        first = (old & ALIVE != 0) & (self._old["generation"][:count] == 1)
        plain = _is_still(self._old)[:count]
        for identity in self._stored.components:
            plain &= self._old[identity][:count] == 0
        for slot in np.flatnonzero(
            (plain | first & (old & VELOCITY != 0)) & ((old ^ fresh) & VELOCITY != 0)
        ):
            raise _refusal(f"its entity {slot} is not the level's {self._kinds[slot]!r}")
        self.places, self.replaced = np.arange(count), plain
        self.changes.append(f"replaced {np.count_nonzero(plain):,} statics with the level's")


def _cells_of(stored: Stored) -> Integers:
    cells: Integers = stored.arrays.get(CELLS, np.zeros((0, 4), np.int64))
    require(
        cells.shape[1:] == (4,)
        and ((cells[:, 0] >= 0) & (cells[:, 0] < stored.scalars["used"])).all(),
        "the changed cells",
    )
    return cells


def _new_slots(matching: _Matching, old: _Columns) -> Integers:
    """Whatever was spawned follows the level's entities, even if it had taken the slot of one."""
    places = np.append(matching.places, np.full(len(old["flags"]) - matching.loaded, _NOWHERE))
    beyond = np.arange(matching.loaded, len(places))
    reused = np.flatnonzero(
        (matching.places == _NOWHERE) & (old["generation"][: matching.loaded] > 1)
    )
    following = np.append(beyond, reused)
    places[following] = len(matching.replaced) + np.arange(len(following))
    return places


def _renamed(handles: NDArray[Any], places: Integers, generations: Integers) -> NDArray[Any]:
    """Rewrite each number that is, or once was, the handle of an entity."""
    slots, generation = handles & (MAX_ENTITIES - 1), handles >> SLOT_BITS
    known = np.minimum(slots, len(places) - 1)
    is_handle = (slots == known) & (generation >= 1) & (generation <= generations[known])
    moved = np.where(places[known] == _NOWHERE, NO_ENTITY, handles - slots + places[known])
    return np.where(is_handle, moved, handles)


def _rewrite_handles(stored: Stored, old: _Columns, places: Integers, changes: list[str]) -> None:
    old["caught"] = _renamed(old["caught"], places, old["generation"])
    for identity in stored.components:
        if (name := f"{identity} fields") in old:
            before, old[name] = old[name], _renamed(old[name], places, old["generation"])
            if (before != old[name]).any():
                changes.append(f"rewrote the handles in {identity}")
    for identity in stored.resources:
        before = stored.arrays[identity]
        stored.arrays[identity] = _renamed(before, places, old["generation"])
        if (before != stored.arrays[identity]).any():
            changes.append(f"rewrote the handles in {identity}")


def _take_levels_values(
    stored: Stored, old: _Columns, fresh: _Columns, places: Integers, setting: Setting
) -> None:
    """What stood as the old level had it, or had one of its shapes, goes by the new level."""
    level_shapes = stored.level_shapes if KINDS in stored.arrays else len(setting.geometry.shapes)
    matched = np.flatnonzero((places >= 0) & (places < len(setting.origins)))
    as_loaded = np.zeros(len(places), np.uint8)
    as_loaded[: len(stored.arrays.get(AS_LOADED, ()))] = stored.arrays.get(AS_LOADED, ())
    for bit, (name, loaded) in enumerate(setting.loaded_columns.items()):
        slots = matched[as_loaded[matched] >> bit & 1 != 0]
        old[name][slots] = loaded[places[slots]]
    own_shape = old["shape"] > level_shapes
    old["shape"][own_shape] += len(setting.geometry.shapes) - level_shapes
    shaped = (old["flags"] & SHAPED != 0) & ~own_shape & (old["generation"] == 1)
    slots = matched[shaped[matched] & (fresh["shape"][places[matched]] != 0)]
    for name in ("shape", "size"):
        old[name][slots] = fresh[name][places[slots]]


def fit_scenery(stored: Stored, as_loaded: Stored, setting: Setting, changes: list[str]) -> Stored:
    """Return the snapshot as one of the new level, and add to `changes` what that took."""
    if any(name.endswith(CHANGES) for name in stored.arrays):
        raise _refusal("format version 2 holds places only as differences from its own level")
    as_loaded = as_loaded._replace(arrays=with_loaded_values(as_loaded, setting))
    old, fresh = _columns_of(stored, as_loaded), _columns_of(as_loaded, stored)
    matching = _Matching(stored, old, fresh, setting)
    changes += matching.changes
    places, count = _new_slots(matching, old), len(setting.origins)
    _rewrite_handles(stored, old, places, changes)
    _take_levels_values(stored, old, fresh, places, setting)
    # The old level is not there to compare with, so which of them differ cannot be told.
    if not matching.replaced.all():
        changes.append("took the level's places and shapes wherever the game had not changed them")
    used = max(places.max(initial=_NOWHERE) + 1, count)
    kept = np.flatnonzero((places >= 0) & ~np.isin(places, np.flatnonzero(matching.replaced)))
    arrays = {
        name: stored.arrays[name]
        for name in ("random", "event_counts", *stored.resources)
        if name in stored.arrays
    }
    for name, column in old.items():
        merged = np.zeros((used, *column.shape[1:]), column.dtype)
        merged[:count], merged[places[kept]] = fresh[name][:count], column[kept]
        arrays[name] = merged if name in PER_SLOT else merged.T
    arrays |= _lists(stored, places, kept, old["generation"], arrays["flags"])
    return stored._replace(
        level=setting.fingerprint,
        scalars=stored.scalars | {"used": int(used)},
        components=list(dict.fromkeys([*stored.components, *as_loaded.components])),
        arrays=arrays,
        kinds=(),
        level_shapes=0,
    )


def _lists(
    stored: Stored, places: Integers, kept: Integers, generations: Integers, flags: NDArray[Any]
) -> _Columns:
    """Return the free slots, the contacts and the changed cells."""
    free, dead = (
        stored.arrays.get("free_slots", np.zeros(0, np.int32)),
        np.flatnonzero(flags & ALIVE == 0),
    )
    free = places[free[np.isin(free, kept)]]
    contacts = _renamed(
        stored.arrays.get("contacts", np.zeros((2, 0), np.int64)), places, generations
    )
    require(contacts.ndim == 2, "the contacts")
    cells = _cells_of(stored)[np.isin(_cells_of(stored)[:, 0], kept)]
    cells[:, 0] = places[cells[:, 0]]
    return {
        "free_slots": np.append(np.setdiff1d(dead, free), free).astype(np.int32),
        "contacts": contacts[:, (contacts != NO_ENTITY).all(axis=0)],
        CELLS: cells,
    }
