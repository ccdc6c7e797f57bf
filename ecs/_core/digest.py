"""One hash of all that decides a world's future, and of nothing else."""

import hashlib
import inspect
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._compile import brief_entry_point, kernel
from ecs._compile.memory import copy_bytes, is_all_zeros, load_word
from ecs._core.snapshot_bytes import CELLS
from ecs._core.store import Store
from ecs._data.schema import BUILT_IN_SETS, PER_SLOT, State, X
from ecs._tick.changed_cells import CELL_BITS, COUNT, KEY, TILE
from ecs._tick.shapes import CELL_COUNT, FIRST_TILE

_HASHED_SCALARS = [name for name, each in State.COLUMNS.items() if each.hashed and each.word]
# A larger world's parts would double its memory, and take little time to make beside hashing them.
_MOST_SLOTS_KEPT = 10_000


def changed_cells_of(state: State) -> NDArray[np.int64]:
    """Return a sorted row for each: its slot, its row and column, and the number of its tile."""
    if not state.room.changed_cells:
        return np.zeros((0, 4), np.int64)
    table = state.array("changed_cells")
    rows = table[1 : table[0, COUNT] + 1]
    keys, tiles = rows[rows[:, KEY].argsort()][:, [KEY, TILE]].T
    shapes = state.array("shapes")[state.array("shape")[keys >> CELL_BITS]]
    cells = np.divmod(keys & (1 << CELL_BITS) - 1, shapes[:, CELL_COUNT + X])
    return np.column_stack([keys >> CELL_BITS, *cells, tiles - shapes[:, FIRST_TILE]])


def contacts_of(state: State) -> NDArray[np.int64]:
    """Return the handles of the bodies and of their sensors, as two rows in a fixed order."""
    used = slice(state.contacts_used + 1)
    bodies, sensors = state.array("contact_body")[used], state.array("contact_sensor")[used]
    contacts = np.array([bodies, sensors]).take(bodies.nonzero()[0], axis=1)
    return contacts.take(np.lexsort(contacts), axis=1)


@kernel
def _append(end: int, address: int, size: int) -> int:
    copy_bytes(end, address, size)
    return end + size


@brief_entry_point
def _write_message(state: State, rows: int, count: int, start: int) -> int:
    """Join each part's heading and values, given rows of their addresses and sizes in bytes.

    Leaving out what is all zeros keeps digests the same when unused columns are added.
    """
    end = start
    for row in range(rows, rows + 32 * count, 32):
        values, size = load_word(row + 16), load_word(row + 24)
        if size and not is_all_zeros(values, size):
            end = _append(_append(end, load_word(row), load_word(row + 8)), values, size)
    return end - start


class _Parts:
    """The state as named arrays that are the same however it is laid out.

    Making them takes longer than hashing a small world, so they are kept while they fit. Most are
    views of the state, and `refresh` brings the others up to date.
    """

    def __init__(self, store: Store) -> None:
        self._state = state = store.state
        self.arrays = {name: state.array(name) for name in _HASHED_SCALARS}
        self.arrays["free_slots"] = np.zeros(0, np.int32)
        self.arrays |= {name: state.array(name)[: state.used] for name in PER_SLOT}
        if store.geometry.shapes:
            self.arrays["geometry"] = np.frombuffer(store.geometry.fingerprint, np.uint8)
        self.arrays["contacts"] = np.zeros((2, 0), np.int64)
        self.arrays[CELLS] = np.zeros((0, 4), np.int64)
        for resource in sorted(store.resources, key=lambda each: each._identity):
            self.arrays[resource._identity] = store.words_of(resource)
        self._sets = state.array("members").reshape(-1, state.set_count).T[BUILT_IN_SETS:]
        self._bodies, self._sensors = state.array("contact_body"), state.array("contact_sensor")
        self._holders = np.zeros((len(self._sets), state.used), np.uint8)
        self._copies: list[tuple[NDArray[np.int64], NDArray[np.int64]]] = []
        for row, component in sorted(enumerate(store.components), key=lambda n: n[1]._identity):
            self.arrays[component._identity] = self._holders[row]
            fields = store.fields_of(component)[: state.used].T
            if not fields.flags.c_contiguous:
                self._copies.append((fields.copy(), fields))
                fields = self._copies[-1][0]
            self.arrays[f"{component._identity} fields"] = fields
        self._headings: dict[str, NDArray[np.uint8]] = {}
        self._rows = np.array([self._row(name) for name in self.arrays], np.int64)
        self._room = np.empty(0, np.uint8).data
        self._places = self._rows.ctypes.data, 0
        self._seen_members = self._seen_contacts = self._seen_cells = b""
        self._seen_free_count = -1
        self._hashed_before = False

    def _row(self, name: str) -> tuple[int, ...]:
        # The bytes are little-endian, as is every processor that numba supports.
        values = self.arrays[name]
        text = self._headings[name] = np.frombuffer(f"{name} {values.shape}".encode(), np.uint8)
        return text.ctypes.data, text.nbytes, values.ctypes.data, values.nbytes

    def _replace(self, name: str, values: NDArray[Any]) -> None:
        self.arrays[name] = values
        self._rows[list(self.arrays).index(name)] = self._row(name)
        if (size := self._rows[:, 1::2].sum()) > len(self._room):
            room = np.empty(size, np.uint8)
            self._room, self._places = room.data, (self._places[0], room.ctypes.data)

    def refresh(self) -> None:
        """What was seen is forgotten first, since Ctrl-C may leave the work half done."""
        state = self._state
        if state.free_count != self._seen_free_count:
            self._seen_free_count = -1
            self._replace("free_slots", state.array("free_slots")[: state.free_count])
            self._seen_free_count = state.free_count
        for copy, fields in self._copies:
            copy[...] = fields
        members = self._sets.tobytes()
        if members != self._seen_members:
            self._seen_members = b""
            bits, slots = self._sets.copy().view(np.uint8), self._holders.shape[1]
            self._holders[:] = np.unpackbits(bits, 1, slots, "little")
            self._seen_members = members
        used = state.contacts_used + 1
        contacts = self._bodies[:used].tobytes() + self._sensors[:used].tobytes()
        if contacts != self._seen_contacts:
            self._seen_contacts = b""
            self._replace("contacts", contacts_of(state))
            self._seen_contacts = contacts
        cells = state.array("changed_cells").tobytes() if state.room.changed_cells else b""
        if cells != self._seen_cells:
            self._seen_cells = b""
            # Plus one, since what is all zeros would be left out.
            self._replace(CELLS, changed_cells_of(state) + 1)
            self._seen_cells = cells

    def message(self) -> memoryview:
        """Return the bytes that are hashed, which hold until the next call."""
        # A single digest of a world that has not run is not worth loading the compiler for.
        worth_it, self._hashed_before = self._hashed_before or self._state.tick, True
        write = _write_message if worth_it else inspect.unwrap(_write_message)
        rows, room = self._places
        return self._room[: write(self._state, rows, len(self.arrays), room)]


def _current_parts(store: Store) -> _Parts:
    laid_out = store.laid_out
    extent = laid_out.state.used, laid_out.data.geometry.fingerprint
    if laid_out.hashed_parts[0] != extent:
        laid_out.hashed_parts = extent, _Parts(store)
    parts: _Parts = laid_out.hashed_parts[1]
    parts.refresh()
    if extent[0] > _MOST_SLOTS_KEPT:
        laid_out.hashed_parts = None, None
    return parts


def parts_of(store: Store) -> dict[str, NDArray[Any]]:
    """Return the state as named arrays, which hold until it next changes."""
    return dict(_current_parts(store).arrays)


def digest(store: Store) -> str:
    return hashlib.sha256(_current_parts(store).message()).hexdigest()[:32]
