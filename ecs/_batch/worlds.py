"""A batch's worlds: templates that they share, and for each world the chunks that it has claimed.

For each template a thread has one whole state, its workspace, which stays in the processor's cache.
To step a world it checks it out, by copying the world's few chunks over the template's. Afterwards
it checks it in, by copying them back. So a reset costs next to nothing, and an untouched static
nothing at all.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ecs._batch.orders import (
    CHUNKS,
    CLAIM_COUNT,
    CONTACTS,
    ENTITIES,
    TEMPLATE,
    Orders,
    Plan,
    address_of_word,
    record_of,
)
from ecs._batch.template import Layout, Template
from ecs._compile import inline_kernel, outlined_kernel
from ecs._compile.integers import least, lowest_bit
from ecs._compile.loops import wide_range
from ecs._compile.memory import address_of, copy_bytes, load_half, prefetch, reachable, store_half
from ecs._compile.vectors import differing_items
from ecs._core.store import more_room
from ecs._core.world import World
from ecs._data.schema import GROUP, REGROUPED, State
from ecs._data.table import CACHE_LINE, CHUNK, CHUNK_BYTES, aligned_zeros

CLAIM_BYTES = 4

_FIRST_SPARE_CHUNKS = 32
_LINES_AT_ONCE = 8
# The parts of a `Room` that a batch's worlds may come to need more of.
GROWING = "slots", "contacts", "changed_cells", "nodes"


@inline_kernel
def own_chunks(orders: Orders, world: int) -> int:
    return orders.own_chunks + world * orders.capacity * CHUNK_BYTES


@inline_kernel
def own_claims(orders: Orders, world: int) -> int:
    return orders.own_claims + world * orders.capacity * CLAIM_BYTES


@inline_kernel
def prefetch_world(orders: Orders, world: int, like: int) -> None:
    """Send for as many chunks as another world has, whose record is in the cache already."""
    chunks, count = own_chunks(orders, world), orders.records[record_of(orders, like) + CLAIM_COUNT]
    for line in range(chunks, chunks + count * CHUNK_BYTES, _LINES_AT_ONCE * CACHE_LINE):
        for step in wide_range(_LINES_AT_ONCE):
            prefetch(line + step * CACHE_LINE)
        prefetch(own_claims(orders, world) + (line - chunks) // (CHUNK_BYTES // CLAIM_BYTES))
    prefetch(address_of_word(orders, record_of(orders, world)))


@inline_kernel
def _give_up_claims(plan: Plan, state: State, kept: int) -> None:
    for index in range(kept, state.claim_count):
        chunk = state.claims[index]
        state.claimed[chunk] = 0
        offset = chunk * CHUNK_BYTES
        copy_bytes(address_of(state) + offset, plan.base + offset, CHUNK_BYTES)


@inline_kernel
def _forget_world(state: State) -> None:
    """Of the scratch, only the lists of bodies outlast a world, if they are the template's."""
    state.listed &= not state.notices & REGROUPED
    state.indexed = state.obstacles_checked = 0


@inline_kernel
def _common_claims(plan: Plan, state: State, claims: int, most: int) -> int:
    """Return how many of a world's first claims the workspace has in the same order."""
    for first in range(plan.always_claimed, most, GROUP):
        differences = differing_items(state.claims, first, claims + first * CLAIM_BYTES)
        if differences:
            return least(first + lowest_bit(differences), most)
    return most


@inline_kernel
def _copy_chunks(state: State, chunks: int, count: int, inward: bool) -> None:
    for index in wide_range(count):
        own = chunks + index * CHUNK_BYTES
        place = address_of(state) + state.claims[index] * CHUNK_BYTES
        copy_bytes(place if inward else own, own if inward else place, CHUNK_BYTES)


@inline_kernel
def check_out(orders: Orders, world: int, plan: Plan, state: State) -> None:
    block, chunks, claims = address_of(state), own_chunks(orders, world), own_claims(orders, world)
    count = orders.records[record_of(orders, world) + CLAIM_COUNT]
    _forget_world(state)
    # Worlds of one game mostly claim the same chunks in the same order, and those claims can stay.
    most = least(count, state.claim_count)
    common = _common_claims(plan, state, claims, most)
    _give_up_claims(plan, state, common)
    for index in range(common, count):
        chunk = state.claims[index] = load_half(claims + index * CLAIM_BYTES)
        state.claimed[chunk] = 1
        copy_bytes(block + chunk * CHUNK_BYTES, chunks + index * CHUNK_BYTES, CHUNK_BYTES)
    _copy_chunks(state, chunks, common, True)
    state.claim_count = count
    _forget_world(state)


@inline_kernel
def check_out_template(plan: Plan, state: State) -> None:
    _forget_world(state)
    _give_up_claims(plan, state, plan.always_claimed)
    state.claim_count = plan.always_claimed
    for index in range(plan.always_claimed):
        offset = state.claims[index] * CHUNK_BYTES
        copy_bytes(address_of(state) + offset, plan.base + offset, CHUNK_BYTES)


@inline_kernel
def check_in(orders: Orders, world: int, state: State) -> None:
    claims = own_claims(orders, world)
    count_word, count = record_of(orders, world) + CLAIM_COUNT, state.claim_count
    for index in range(orders.records[count_word], count):
        store_half(claims + index * CLAIM_BYTES, state.claims[index])
    orders.records[count_word] = count
    _copy_chunks(state, own_chunks(orders, world), count, False)


@outlined_kernel
def align_claims(orders: Orders, world: int, plan: Plan, state: State) -> None:
    """Put the claims of a world that is checked out into the order of the world before it.

    Those that it alone has come last, so `check_out` finds that the two have much in common.
    """
    before, count = record_of(orders, world - 1), plan.always_claimed
    if orders.records[before + TEMPLATE] != orders.records[record_of(orders, world) + TEMPLATE]:
        return
    claims, others = own_claims(orders, world), own_claims(orders, world - 1)
    for index in range(count, orders.records[before + CLAIM_COUNT]):
        chunk = load_half(others + index * CLAIM_BYTES)
        if state.claimed[chunk]:
            store_half(claims + count * CLAIM_BYTES, chunk)
            state.claimed[chunk], count = 0, count + 1
    for index in range(plan.always_claimed, state.claim_count):
        if state.claimed[state.claims[index]]:
            store_half(claims + count * CLAIM_BYTES, state.claims[index])
            count += 1
    for index in range(plan.always_claimed, count):
        chunk = state.claims[index] = load_half(claims + index * CLAIM_BYTES)
        state.claimed[chunk] = 1


class Workspaces:
    """One thread's workspaces, one for each template."""

    def __init__(self) -> None:
        self.layouts: tuple[Layout, ...] = ()
        self.address = 0
        self._states: dict[int, tuple[Layout, State]] = {}

    def follow(self, layouts: tuple[Layout, ...]) -> None:
        for index, layout in enumerate(layouts):
            if index not in self._states or self._states[index][0] is not layout:
                self._states[index] = layout, layout.new_workspace(len(layouts))
        states = [self._states[index][1] for index in range(len(layouts))]
        # The first is written for each world, so no other thread's data may share its cache line.
        self._words = aligned_zeros(CACHE_LINE + 8 * len(states)).view(np.int64)
        self._words[1 : 1 + len(states)] = [*map(reachable, states)]
        self.address, self.layouts = self._words.ctypes.data, layouts

    def states(self) -> list[State]:
        return [self._states[index][1] for index in range(len(self.layouts))]

    def take_unfinished(self) -> tuple[int, State]:
        """Give up the one that an error has cut short; return its template's number too."""
        index, self.layouts = int(self._words[0]), ()
        return index, self._states.pop(index)[1]


class Growth(NamedTuple):
    chunks: int  # For each world, or zero if there are enough.
    rooms: Mapping[int, Mapping[str, int]]  # For those templates that need more.
    old_layouts: tuple[Layout, ...]
    old_claims: Any


class Worlds:
    """The memory of all the worlds. When one needs more room, all of its template grow."""

    def __init__(self, orders: Orders, watched_counts: list[int]) -> None:
        self.orders, self.watched_counts = orders, watched_counts
        self.layouts: tuple[Layout, ...] = ()
        self.records = orders.array("records").reshape(orders.room.worlds, -1)
        self.chunks = np.zeros((orders.room.worlds, 0), CHUNK)
        self.claims = np.zeros((orders.room.worlds, 0), np.int32)
        self._idle: list[Workspaces] = []
        self._wanted: list[tuple[int, Mapping[str, int]]] = []
        self._growing: Growth | None = None

    def add(self, templates: Iterable[Template], roomy: bool) -> None:
        added = [self._lay_out(each, each.first_room(roomy)) for each in templates]
        self._adopt((*self.layouts, *added))
        self.want_chunks(max(each.plan.always_claimed for each in added) + _FIRST_SPARE_CHUNKS)

    def _lay_out(self, template: Template, room: Mapping[str, int]) -> Layout:
        return template.lay_out(room, self.watched_counts, bool(self.orders.lasting))

    def _adopt(self, layouts: tuple[Layout, ...]) -> None:
        self.orders.share({"templates": np.array([reachable(each.plan) for each in layouts])})
        self.layouts = layouts

    def _make_room(self, chunks: int) -> None:
        # An odd number of lines, so that the worlds start in different sets of the cache.
        shape = len(self.records), chunks + -chunks % 4 + 2
        own_chunks = aligned_zeros(shape[0] * shape[1] * CHUNK_BYTES).view(CHUNK).reshape(shape)
        # The last world's claims too are read in whole groups.
        own_claims = np.zeros((shape[0] + 1, shape[1]), np.int32)[:-1]
        held = self.chunks.shape[1]
        own_chunks[:, :held], own_claims[:, :held] = self.chunks, self.claims
        self.chunks, self.claims, self.orders.capacity = own_chunks, own_claims, shape[1]
        self.orders.own_chunks = own_chunks.ctypes.data
        self.orders.own_claims = own_claims.ctypes.data

    # ---- Growing

    def want_chunks(self, chunks: int) -> None:
        if chunks > self.orders.capacity:
            self._growing = Growth(chunks, {}, self.layouts, None)
            self.finish_growing()

    def want_room(self, wanted: Iterable[tuple[int, Any]]) -> None:
        """Give some templates at least as much room as each of these states has."""
        for index, room in wanted:
            self._wanted.append((index, {name: getattr(room, name) for name in GROWING}))
        self.grow()

    def can_relieve(self, template: int, failed: State) -> bool:
        """Note what a workspace ran short of, if the next growth can give it more."""
        if wanted := more_room(failed):
            self._wanted.append((template, wanted))
        return bool(wanted)

    def _plan_growth(self) -> Growth:
        needs, wanted = self.orders.array("needs"), list(self._wanted)
        short = needs[:, ENTITIES] > 0
        for index in np.unique(self.records[short, TEMPLATE]).tolist():
            most = needs[short & (self.records[:, TEMPLATE] == index)].max(axis=0) * 3 // 2
            most += 2 * self.layouts[index].template.spare
            wanted.append((index, {"slots": int(most[ENTITIES]), "contacts": int(most[CONTACTS])}))
        rooms: dict[int, dict[str, int]] = {}
        for index, sizes in wanted:
            present = {name: getattr(self.layouts[index].fresh.room, name) for name in GROWING}
            room = rooms.get(index, present)
            room = room | {name: max(size, room[name]) for name, size in sizes.items()}
            if room != present:
                rooms[index] = room
        chunks = int(needs[:, CHUNKS].max())
        chunks = chunks * 5 // 4 if chunks > self.orders.capacity else 0
        return Growth(chunks, rooms, self.layouts, self.claims.copy() if rooms else None)

    def grow(self) -> None:
        """Give all worlds more of whatever some have too little of."""
        self.finish_growing()
        self._growing = self._plan_growth()
        self.finish_growing()

    def finish_growing(self) -> None:
        """If Ctrl-C cuts this short, it is done again before any world is touched."""
        if not (growth := self._growing):
            return
        self.orders.array("needs")[:] = 0
        self._wanted.clear()
        if growth.chunks:
            self._make_room(growth.chunks)
        layouts = list(growth.old_layouts)
        for index, room in growth.rooms.items():
            old, rows = layouts[index], self.records[:, TEMPLATE] == index
            layouts[index], claims = self._lay_out(old.template, room), growth.old_claims[rows]
            self.claims[rows, : claims.shape[1]] = layouts[index].renumbered(claims, old)
        if growth.rooms:
            self._adopt(tuple(layouts))
        self._growing = None

    # ---- Reaching the worlds

    def take_workspaces(self) -> Workspaces:
        """Return some that no other thread has."""
        try:
            workspaces = self._idle.pop()
        except IndexError:
            workspaces = Workspaces()
        if workspaces.layouts is not self.layouts:
            workspaces.follow(self.layouts)
        return workspaces

    def give_back(self, workspaces: Workspaces) -> None:
        self._idle.append(workspaces)

    def layout_of(self, world: int) -> Layout:
        return self.layouts[int(self.records[world, TEMPLATE])]

    def copy_of(self, world: int) -> World:
        count = self.records[world, CLAIM_COUNT]
        claims, chunks = self.claims[world, :count], self.chunks[world, :count]
        return self.layout_of(world).world_from(claims, chunks)
