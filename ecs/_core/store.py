"""A world's state: giving it room, indexing its statics, and saving what is its own."""

import itertools
import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ecs._core.geometry import NO_GEOMETRY, Geometry
from ecs._core.handover import Access
from ecs._data.component import Component, Resource, ResourceClass, codes
from ecs._data.limits import MAX_ENTITIES, MAX_NODES
from ecs._data.schema import (
    BODY_WRITTEN,
    BUILT_IN_SETS,
    CHANGED_CELLS,
    COLLIDER,
    CONTACTS,
    EVENTS,
    LOOSE,
    LOOSENED,
    NOBODY,
    NODES,
    REGROUPED,
    RETILED,
    SENSOR_WRITTEN,
    SLOTS,
    VELOCITY,
    Room,
    State,
)
from ecs._data.table import CHUNK, CHUNK_BYTES, Claims
from ecs._tick.builtins import Soft, Timer
from ecs._tick.members import membership, replace_members
from ecs._tick.patches import spread_patches
from ecs._tick.scanning import FEW_MOVERS
from ecs._tick.static_tree import NO_TREE, build_tree
from ecs._tick.storage import FLAGS, claim_untracked, code_of, place_of_resource

Result = TypeVar("Result")

# Is given the world that a change comes through, and a method's name and arguments. The change is
# made within the context that it returns; if that sees an `Exception`, nothing has changed.
Listener = Callable[[Any, str, tuple[Any, ...]], AbstractContextManager[None]]

# With more movers than this, grids are quicker than scanning: among boxes alone, and among shapes,
# which a list of neighbours tests less often. See `note_walkers` too.
_SCANNER_LIMITS = FEW_MOVERS, 160
# A world of its own keeps its fat boxes from run to run, so they always pay.
_SEARCHER_ALLOWANCE = -MAX_ENTITIES
# Statics that are written all the time must not keep a world busy with building trees.
_RUNNING_FOR_EACH_INDEXING = 20


# A tick may raise this many events, or four for each slot if that is more.
_MOST_EVENTS = 1 << 24

_NO_CODES, _NO_PLACES = np.zeros(0, np.int64), np.zeros((0, 2), np.int64)


class Base(NamedTuple):
    """The chunks of a block as they once were, and those that every world on it has claimed."""

    chunks: NDArray[np.void]
    always_claimed: NDArray[np.int32]


class LevelData(NamedTuple):
    """What a state points to. None of it is ever changed, so any number of worlds share it."""

    components: tuple[type[Component], ...] = ()
    codes: NDArray[np.int64] = _NO_CODES  # Theirs.
    geometry: Geometry = NO_GEOMETRY
    tree: NDArray[np.int32] = NO_TREE
    statics: int = 0  # The number in the tree.
    base: Base | None = None
    resources: tuple[type[Resource], ...] = ()


class Saved(NamedTuple):
    """A world's own state: the chunks that it has claimed from a base, or else all its bytes."""

    room: Room
    data: LevelData
    claims: NDArray[np.int32] | None
    buffer: NDArray[Any]


def origin_of(component: type) -> str:
    # A spawned worker imports the main script under another name, and may also be sent copies of
    # the script's classes. Both are the same components.
    module = "__main__" if component.__module__ == "__mp_main__" else component.__module__
    return f"{module}.{component.__qualname__}"


def toggles_of(resource: type[Resource]) -> dict[int, int]:
    """Return the defaults that are not zero, by their words."""
    return {each.start: each.toggled for each in resource._members.values() if each.toggled}


def _roomy(needed: int, slots: int) -> int:
    if needed > MAX_ENTITIES:
        raise OverflowError(f"a world holds at most {MAX_ENTITIES:,} entities (ecs.MAX_ENTITIES)")
    # A little to spare, so that four walls added to a crowd do not cost half as much again.
    return min(max(needed + needed // 64 + 16, slots * 3 // 2), MAX_ENTITIES)


def _with_components(data: LevelData, new: Collection[type[Component]]) -> LevelData:
    added = np.append(data.codes, [code_of(component) for component in new])
    return data._replace(components=(*data.components, *new), codes=added)


def _is_worth_a_base(statics: int, state: State) -> bool:
    """With few statics and small arrays, copying all is quicker than gathering its own chunks."""
    return statics + state.room.resource_words // 16 >= max(256, state.used // 2)


def _indexed_boxes(state: State, slots: NDArray[np.int64]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the corners and the sizes that stand for some statics in the tree.

    A layer of spikes or ladders is as large as its map and mostly empty, so only its filled part is
    taken. `write_tile` makes a grid loose when it fills a cell outside that.
    """
    corners, sizes = state.array("position")[slots], state.array("size")[slots]
    if not state.features & RETILED:
        shapes = state.array("shape")[slots]
        shaped = np.flatnonzero(shapes)
        lines = state.array("filled_bounds")[shapes[shaped]].astype(np.int32)
        corners[shaped] += lines[:, :2]
        sizes[shaped] = lines[:, 2:] - lines[:, :2]
    return corners, sizes


def more_room(failed: State) -> dict[str, int]:
    """Return more of what a kernel ran short of, if that grows by itself even in a batch."""
    room = failed.room
    if failed.shortage == CHANGED_CELLS:
        return {"changed_cells": max(4 * room.changed_cells, 16)}
    if failed.shortage == NODES:
        return {"nodes": min(max(failed.nodes_wanted, room.nodes * 3 // 2), MAX_NODES)}
    return {}


class LaidOut:
    """A state with its level data. Replacing one is a single step, which Ctrl-C cannot split."""

    def __init__(self, room: Room, data: LevelData) -> None:
        self.state = state = State(room)
        self.chunks, self.scalars = state.block.view(CHUNK), state.block.data[State.SAVED_SCALARS]
        self.accesses: dict[type, Access] = {}
        self.hashed_parts: tuple[Any, Any] = None, None  # Kept for digest.py.
        self.settled = False  # The statics are as shared as is worth while.
        starts = room.field_starts()
        state.share({"field_spans": np.array([starts[:-1], room.widths], np.int64).T.copy()})
        state.share({"schedule": np.zeros((0, State.COLUMNS["schedule"].width), np.int64)})
        ends = itertools.accumulate((each._words for each in data.resources), initial=starts[-1])
        places = list(zip((each._key for each in data.resources), ends, strict=False))
        state.share({"resource_starts": np.array(places, np.int64) if places else _NO_PLACES})
        state.set_count, state.saved_bytes = room.sets, len(state.saved)
        state.turnover_words, self.data = room.turnover_words, data
        state.searcher_allowance = _SEARCHER_ALLOWANCE
        spread_patches(state)
        state.array("claimed")[0] = 1
        self.cover_codes()
        self.point_to(data._replace(base=None))

    def cover_codes(self) -> None:
        """Say where every component lies that the process knows of, if only that it is nowhere."""
        count, own = BUILT_IN_SETS + len(codes), self.data.codes
        if len(self.state.component_sets) < count:
            sets, fields = np.full(count, NOBODY, np.int64), np.full(count, -1, np.int64)
            sets[:BUILT_IN_SETS], fields[:BUILT_IN_SETS] = range(BUILT_IN_SETS), 0
            sets[own] = range(BUILT_IN_SETS, BUILT_IN_SETS + len(own))
            fields[own] = self.state.room.field_starts()[:-1]
            self.state.share({"first_fields": fields, "component_sets": sets})

    def point_to(self, data: LevelData) -> None:
        self.state.share({"tree": data.tree, **data.geometry.columns})
        self.state.scanner_limit = _SCANNER_LIMITS[bool(data.geometry.shapes)]
        if data.tree is not self.data.tree:
            self.state.array("patches")[:] = 0
        if data.geometry is not self.data.geometry:
            # A shape's number may now mean another shape, so no flow field can be trusted.
            self.state.obstacles_checked, self.state.obstacle_end = 0, -1
        self.state.claim_mask = -1 if data.base else 0
        self.state.use_barrier(Claims(self.state) if data.base else None)
        self.data, self.settled = data, False

    def claims(self) -> NDArray[np.int32]:
        return self.state.array("claims")[: self.state.claim_count]

    def set_claims(self, claims: NDArray[np.int32]) -> None:
        claimed = self.state.array("claimed")
        claimed[self.claims()] = 0
        self.state.array("claims")[: len(claims)] = claims
        self.state.claim_count, claimed[claims] = len(claims), 1


def _copy_saved(old: State, new: State) -> None:
    """Copy into empty columns that have at least as much room."""
    for name, column in State.COLUMNS.items():
        # Pages that are never written take no memory, and most worlds leave many columns empty.
        if not (column.saved and np.count_nonzero(old.array(name))):
            continue
        source, target = old.array(name), new.array(name)
        if name == "fields":
            resources = source[old.room.field_starts()[-1] :]
            target[new.room.field_starts()[-1] :][: len(resources)] = resources
            starts = zip(old.room.field_starts(), new.room.field_starts(), strict=False)
            for (old_start, new_start), width in zip(starts, old.room.widths, strict=False):
                size = width * old.used
                target[new_start : new_start + size] = source[old_start : old_start + size]
        elif name in ("members", "member_words"):
            rows = source.reshape(-1, old.set_count)
            target.reshape(-1, new.set_count)[: len(rows), : old.set_count] = rows
        else:
            target[: len(source)] = source


class Store:
    """Owns the `State`, which is replaced whenever it needs more room."""

    def __init__(self, saved: Saved | None = None) -> None:
        self.laid_out = LaidOut(*(saved or (Room(), LevelData()))[:2])
        self.listeners: list[Listener] = []
        self.lock = threading.RLock()  # Whoever uses the state from Python holds it.
        self._next_indexing = 0.0
        if saved:
            self._load(saved, self.laid_out)

    @property
    def state(self) -> State:
        return self.laid_out.state

    @property
    def components(self) -> tuple[type[Component], ...]:
        return self.laid_out.data.components

    @property
    def resources(self) -> tuple[type[Resource], ...]:
        return self.laid_out.data.resources

    @property
    def geometry(self) -> Geometry:
        return self.laid_out.data.geometry

    def require_idle(self) -> None:
        """The lock lets in its own thread again: a signal's handler, or a debugger in a system."""
        if self.state.in_systems:
            raise RuntimeError("the world is in the middle of a tick; use the system's own `world`")

    def whole(self, write: Callable[..., Result], *arguments: Any) -> Result:
        """Call a function that changes the state. If Ctrl-C cuts it short, finish it first.

        It must do the same when called again, once the scalars are back as they were.
        """
        scalars = self.laid_out.scalars
        before = scalars.tobytes()
        try:
            return write(*arguments)
        except KeyboardInterrupt:
            scalars[:] = before
            # Whatever the first attempt had yet to tell, or to claim, is taken as told.
            self.state.notices |= BODY_WRITTEN | SENSOR_WRITTEN | LOOSENED
            self._start_afresh(self.laid_out.data)
            write(*arguments)
            raise

    def share(self, geometry: Geometry) -> None:
        self.whole(lambda: self.laid_out.point_to(self.laid_out.data._replace(geometry=geometry)))

    def _index_of(self, component: type[Component]) -> int | None:
        found = np.flatnonzero(self.laid_out.data.codes == code_of(component))
        return int(found[0]) if len(found) else None

    def field_start(self, component: type[Component]) -> int:
        """Return where a user's component that this world has seen starts in `fields`."""
        return self.state.room.field_starts()[self._index_of(component) or 0]

    def fields_of(self, component: type[Component]) -> NDArray[np.int64]:
        """Return its fields, with a row for each slot."""
        shape = self.state.room.slots, len(component._fields)
        start = self.field_start(component)
        return self.state.array("fields")[start : start + shape[0] * shape[1]].reshape(shape)

    def words_of(self, resource: type[Resource]) -> NDArray[np.int64]:
        """Return the words of a resource that this world has seen, as `Member` describes them."""
        start = place_of_resource(self.state, resource._key)[0]
        return self.state.array("fields")[start : start + resource._words]

    def _register_resource(self, resource: type[Resource]) -> None:
        for known in self.resources:
            if known._key == resource._key:
                if origin_of(known) != origin_of(resource):
                    raise TypeError(
                        f"{origin_of(known)} and {origin_of(resource)} need different names"
                    )
                if toggles_of(known) != toggles_of(resource):
                    raise TypeError(f"{resource.__name__} has other defaults than this world knows")
                return
        room = self.state.room._replace(
            resource_words=self.state.room.resource_words + resource._words
        )
        self._move_to(room, self.laid_out.data._replace(resources=(*self.resources, resource)))

    def register(self, classes: Iterable[Any]) -> None:
        """Make room for those of the components and resources that are new to this world."""
        new: dict[int, type[Component]] = {}
        for component in classes:
            if component in FLAGS or component in self.components or component in self.resources:
                continue
            if isinstance(component, ResourceClass):
                self._register_resource(cast(type[Resource], component))
                continue
            index = self._index_of(component)
            known = (
                new.setdefault(component._key, component)
                if index is None
                else self.components[index]
            )
            # The same origin means that a notebook cell was run again.
            if origin_of(known) != origin_of(component):
                raise TypeError(
                    f"{origin_of(known)} and {origin_of(component)} need different names"
                )
        if new:
            widths = (*self.state.room.widths, *(len(each._fields) for each in new.values()))
            data = _with_components(self.laid_out.data, new.values())
            wanted = {"soft": Soft in data.components, "timers": Timer in data.components}
            self._move_to(self.state.room._replace(widths=widths, **wanted), data)

    def reserve(self, count: int) -> None:
        """Make room to spawn this many entities."""
        state = self.state
        needed = state.used + count - state.free_count
        if needed > state.room.slots:
            self.resize(slots=_roomy(needed, state.room.slots))

    def relieve(self, failed: State) -> None:
        """Take on a room that a kernel ran short in, with more of what was short."""
        shortage, room = failed.shortage, failed.room
        if shortage == EVENTS and room.events >= max(_MOST_EVENTS, 4 * room.slots):
            raise OverflowError(f"a tick of this world raises at most {room.events:,} events")
        self.resize(
            slots=_roomy(room.slots + 1, 2 * room.slots) if shortage == SLOTS else room.slots,
            contacts=4 * room.contacts if shortage == CONTACTS else room.contacts,
            events=4 * room.events if shortage == EVENTS else room.events,
            **more_room(failed),
        )

    def resize(self, **changes: Any) -> None:
        self._move_to(self.state.room._replace(**changes), self.laid_out.data)

    def _move_to(self, room: Room, data: LevelData) -> None:
        self.require_idle()
        roomier = LaidOut(room, data)
        _copy_saved(self.state, roomier.state)
        self.laid_out = roomier

    def _start_afresh(self, data: LevelData) -> None:
        """Point to other level data, with no base and nothing cached."""
        self.laid_out.point_to(data._replace(base=None))
        self.state.listed = self.state.indexed = self.state.obstacles_checked = 0

    def index_statics(self, *, now: bool = False) -> None:
        """Build the tree anew if many statics are outside it. No result depends on when."""
        state = self.state
        if not state.notices & LOOSENED or not (now or time.perf_counter() > self._next_indexing):
            return
        started, flags = time.perf_counter(), state.array("flags")[: state.used]
        static = flags & (COLLIDER | VELOCITY) == COLLIDER
        loose, indexed = (
            np.count_nonzero(static & membership(state, LOOSE)),
            self.laid_out.data.statics,
        )
        if loose > (16 + indexed // 16 if indexed and not now else 0):
            slots = np.flatnonzero(static)
            tree = build_tree(slots, *_indexed_boxes(state, slots))
            data = self.laid_out.data._replace(tree=tree, statics=len(slots))
            self.whole(self._adopt_tree, data, np.flatnonzero(flags & COLLIDER > static * COLLIDER))
        state.notices &= ~LOOSENED
        self._next_indexing = started + _RUNNING_FOR_EACH_INDEXING * (time.perf_counter() - started)

    def _adopt_tree(self, data: LevelData, loose: NDArray[np.int64]) -> None:
        self._start_afresh(data)
        replace_members(self.state, LOOSE, loose)

    def freeze(self) -> None:
        """Make the state as it is now a base, so that only changes need be saved."""
        self.whole(self._freeze)

    def _freeze(self) -> None:
        laid_out, state = self.laid_out, self.state
        scalars = np.arange(State.SAVED_SCALARS.start, State.SAVED_SCALARS.stop, CHUNK_BYTES)
        state.array("claimed")[1:] = 0
        laid_out.set_claims((scalars // CHUNK_BYTES).astype(np.int32))
        state.use_barrier(Claims(state))
        claim_untracked(state)
        chunks = laid_out.chunks[: (State.SAVED_SCALARS.start + len(state.saved)) // CHUNK_BYTES]
        laid_out.point_to(
            laid_out.data._replace(base=Base(chunks.copy(), laid_out.claims().copy()))
        )

    def share_statics(self) -> None:
        """Turn the statics into level data, as far as that is worth while."""
        self.require_idle()
        self.index_statics()
        data = self.laid_out.data
        if not data.base and _is_worth_a_base(data.statics, self.state):
            self.freeze()
        self.laid_out.settled = True

    def save(self) -> Saved:
        self.share_statics()
        laid_out, state = self.laid_out, self.state
        if not laid_out.data.base:
            return Saved(state.room, laid_out.data, None, state.saved.copy())
        claims = laid_out.claims().copy()
        return Saved(state.room, laid_out.data, claims, laid_out.chunks.take(claims))

    def rebased(self, onto: Saved) -> Saved:
        """Return this state as changes to another's base and tree, in the other's room.

        The two must have the same classes and shapes, and the other at least as much room.
        """
        assert onto.data.base
        original, laid_out = Store(onto).state, LaidOut(onto.room, onto.data)
        state = laid_out.state
        _copy_saved(self.state, state)
        flags, indexed = state.array("flags"), np.zeros(onto.room.slots, bool)
        indexed[: original.used] = ~membership(original, LOOSE)
        for each in (original, state):
            indexed &= each.array("flags") & (COLLIDER | VELOCITY) == COLLIDER
        for name in ("position", "size"):
            indexed &= (state.array(name) == original.array(name)).all(axis=1)
        # The tree knows only those cells of a grid that were filled in the original.
        known_shapes = 0 if state.features & RETILED else original.array("shape")
        indexed &= state.array("shape") == known_shapes
        replace_members(state, LOOSE, np.flatnonzero((flags & COLLIDER != 0) > indexed))
        state.notices |= REGROUPED
        base, first = onto.data.base.chunks, State.SAVED_SCALARS.start // CHUNK_BYTES
        laid_out.point_to(onto.data)
        laid_out.set_claims(onto.data.base.always_claimed)
        Claims(state).add(
            first + np.flatnonzero(laid_out.chunks[first : len(base)] != base[first:])
        )
        claim_untracked(state)
        claims = laid_out.claims().copy()
        return onto._replace(claims=claims, buffer=laid_out.chunks.take(claims))

    def load_checkpoint(self) -> None:
        """Go back to the start of the slice that has failed. See `_tick/slices.py`."""
        state, data = self.state, self.laid_out.data
        copy, count = state.array("checkpoint"), state.checkpoint_claims
        if data.base:
            claims, chunks = state.array("claims")[:count], copy.view(CHUNK)[:count]
            self.load(Saved(state.room, data, claims, chunks), afresh=True)
        else:
            self.load(Saved(state.room, data, None, copy[: len(state.saved)]), afresh=True)

    def load(self, saved: Saved, *, afresh: bool = False) -> None:
        """Take on a saved state. `afresh` is for scratch that an unfinished tick has left."""
        laid_out = self.laid_out
        own = laid_out.state.room
        room = own if saved.room is own else saved.room._replace(events=own.events, nodes=own.nodes)
        classes = saved.data.components, saved.data.resources
        if afresh or room != own or classes != (self.components, self.resources):
            other = LaidOut(room, saved.data)
            self._load(saved, other)
            self.laid_out = other
        else:
            self.whole(self._load, saved, laid_out)

    @staticmethod
    def _load(saved: Saved, laid_out: LaidOut) -> None:
        state, base = laid_out.state, saved.data.base
        state.listed = state.indexed = state.obstacles_checked = 0
        if base is None or saved.claims is None:
            state.saved[:] = saved.buffer
        else:
            if base is laid_out.data.base:
                laid_out.chunks.put(laid_out.claims(), base.chunks.take(laid_out.claims()))
            else:
                state.saved[:] = base.chunks.view(np.uint8)[State.SAVED_SCALARS.start :]
                state.array("claimed")[1:] = 0
            laid_out.chunks.put(saved.claims, saved.buffer)
            laid_out.set_claims(saved.claims)
        if saved.data is not laid_out.data:
            laid_out.point_to(saved.data)
