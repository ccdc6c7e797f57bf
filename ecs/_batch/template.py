"""The worlds that a batch's episodes start from: one for each level and choice of settings."""

import contextlib
import functools
import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs._batch.interface import Interface
from ecs._batch.orders import NO_FIELD, Plan
from ecs._batch.pixels import picture_of
from ecs._compile.memory import reachable
from ecs._core.game import Game, parameters_of, set_up
from ecs._core.spaces import Pixels
from ecs._core.store import Saved, Store
from ecs._core.world import World
from ecs._data.component import Member
from ecs._data.limits import MAX_ENTITIES
from ecs._data.schema import LOOSE, MAX_SCANNERS, REGROUPED, SENSOR, State, X
from ecs._data.table import CHUNK_BYTES
from ecs._tick.builtins import Collider, Velocity
from ecs._tick.members import membership
from ecs._tick.patches import spread_patches
from ecs._tick.sensors import skip_idle_looks
from ecs._tick.storage import clear_leftovers, place_of_resource, set_of
from loaders import Level

_LEAST_SPARE, _ROOM_TO_GROW = 32, 128
# A tick may raise this many events for each entity that it may spawn.
_EVENTS_PER_SPARE = 4

# Of 128 bytes each: at most 256 KB for a workspace, and 8 MB for a thread with up to 1,024 of them.
_FEWEST_PATCHES, _MOST_PATCHES, _PATCHES_A_THREAD = 64, 2048, 1 << 16

_NO_ROWS = np.zeros((0, 2), np.int64)


def _usual_spare(world: World) -> int:
    scenery = len(world.query(Collider)) - len(world.query(Collider, Velocity))
    return _LEAST_SPARE + 2 * (len(world.query()) - scenery)


def _first_chunks(state: State) -> NDArray[np.int64]:
    """Return where each part of the saved state starts. More room only makes a part longer."""
    columns = [each for each in State.COLUMNS.values() if each.saved and not each.word]
    starts = [State.SAVED_SCALARS.start, *(state.offset(column.name) for column in columns)]
    fields = [state.offset("fields") + 8 * start for start in state.room.field_starts()]
    return np.sort(np.array([*starts, *fields], np.int64) // CHUNK_BYTES)


class Layout(NamedTuple):
    """A template as it lay in memory at one time. The numbers of chunks mean nothing without it."""

    template: "Template"
    fresh: Saved
    starts: NDArray[np.int64]
    plan: Plan

    def renumbered(self, claims: NDArray[np.int32], old: "Layout") -> NDArray[Any]:
        """Return the numbers here of chunks of a layout with the same content and no more room."""
        parts = np.searchsorted(old.starts, claims, "right") - 1
        return claims + (self.starts - old.starts)[parts]

    def world_from(self, claims: NDArray[np.int32], chunks: NDArray[Any]) -> World:
        world = self.template.world.clone()
        world._store.load(self.fresh._replace(claims=claims.copy(), buffer=chunks.copy()))
        state = world._state
        free = state.array("free_slots")[: state.free_count]
        if len(uncleared := free[state.array("size")[free, X] != 0]):
            clear_leftovers(state.with_arrays(), uncleared.astype(np.int64))
        return world

    def new_workspace(self, templates: int) -> State:
        """The more templates a thread has workspaces for, the fewer patches each gets."""
        patches = min(
            max(_PATCHES_A_THREAD >> templates.bit_length(), _FEWEST_PATCHES), _MOST_PATCHES
        )
        state = Store(self.fresh._replace(room=self.fresh.room._replace(patches=patches))).state
        spread_patches(state)
        self.template.world._runner.schedule(state)
        # One more, since contact zero is never used.
        state.spare = self.template.spare + 1
        # Grids would have to be built anew in each step, so scanning pays for longer.
        state.scanner_limit = MAX_SCANNERS
        # Fat boxes last only a step too, and one mover alone has little to search.
        state.searcher_allowance = 1
        return state


class Template:
    """A world as `setup` left it, with room for `spare` more entities and sensor contacts."""

    def __init__(
        self,
        level: Level,
        level_number: int,
        settings: Mapping[str, int],
        rules: Game,
        interface: Interface,
        autopilot: bool,
        spare: int | None,
    ) -> None:
        self.world = world = set_up(level, rules, 0, autopilot, settings)
        if world._state.random != World(1, 1, seed=0)._state.random:
            raise ValueError(
                "the game's setup draws random numbers; for a batch, do that in its start"
            )
        self.level_number, self.settings = level_number, settings
        self.spare = spare or _usual_spare(world)
        self._rules, self._interface = rules, interface
        world._store.register(interface.declarations())
        state = world._runner.prepared()
        world._store.index_statics(now=True)
        if state.features & SENSOR:
            skip_idle_looks(state)
        self._pictures = [
            picture_of(part.declared, world) if isinstance(part.declared, Pixels) else None
            for part in interface.parts
        ]
        self.watched_slots = [
            np.union1d(world.query(each) % MAX_ENTITIES, self.started.query(each) % MAX_ENTITIES)
            for each in interface.watched
        ]

    @functools.cached_property
    def started(self) -> World:
        """A world after the game's `start` with seed 0, to tell what that spawns."""
        world = self.world.clone()
        # If it fails here, it will when compiled, and that error names the world and the seed.
        with contextlib.suppress(Exception):
            if self._rules.start:
                self._rules.start(world)
        return world

    @functools.cached_property
    def identity(self) -> bytes:
        """The same for two templates whose chunks mean the same, given the same room."""
        store = self.world._store
        known: tuple[Any, ...] = *store.components, *store.resources
        classes = [each._identity for each in known]
        facts = hashlib.sha256(repr((self.world.digest(), classes)).encode())
        for array in (store.laid_out.data.tree, membership(store.state, LOOSE)):
            facts.update(array.tobytes())
        return facts.digest()

    def first_room(self, roomy: bool) -> dict[str, int]:
        """Code that is specialised for a layout is lost when that grows, so it starts `roomy`."""
        state, spare = self.world._state, self.spare + _ROOM_TO_GROW * roomy
        watched = [int(slots.max(initial=0)) for slots in self.watched_slots]
        slots = max(state.used + spare, *watched, state.room.slots - 1) + 1
        return {"slots": slots, "contacts": state.room.contacts + spare}

    def lay_out(self, room: Mapping[str, int], watched_counts: list[int], lasting: bool) -> Layout:
        """Give the template this room, and make it a base."""
        if room["slots"] > MAX_ENTITIES:
            raise OverflowError(f"a world and its spare hold at most {MAX_ENTITIES:,} entities")
        store, task = self.world._store, self._interface.task
        store.resize(events=_EVENTS_PER_SPARE * self.spare, **room)
        store.state.notices &= ~REGROUPED
        store.freeze()
        fresh, plan = store.save(), Plan(None)
        assert fresh.data.base
        plan.base = fresh.data.base.chunks.ctypes.data
        plan.always_claimed = len(fresh.data.base.always_claimed)
        plan.player = self.world.first(task.player) if task and lasting else 0
        columns = {
            "pictures": [reachable(each) if each else 0 for each in self._pictures],
            "parameters": self._places(self._rules.parameters, parameters_of(self._rules)),
            "counters": self._places(task and task.counters, self._interface.counters),
        }
        plan.share({name: np.array(values, np.int64) for name, values in columns.items()})
        self._watch(plan, watched_counts)
        return Layout(self, fresh, _first_chunks(store.state), plan)

    def _places(self, resource: Any, members: dict[str, Member]) -> list[int]:
        first = place_of_resource(self.world._state, resource._key)[0] if members else 0
        return [first + member.start for member in members.values()]

    def _watch(self, plan: Plan, counts: list[int]) -> None:
        """Say where the watched fields lie. Each class has items for `counts` of its entities."""
        store, runs, unwatched = self.world._store, [_NO_ROWS], [_NO_ROWS]
        classes = zip(self._interface.watched, self.watched_slots, counts, strict=True)
        for component, slots, count in classes:
            width, starts = len(component._fields), np.flatnonzero(np.diff(slots, prepend=-2) > 1)
            firsts = store.field_start(component) + width * slots[starts]
            runs.append(np.column_stack([firsts, width * np.diff(starts, append=len(slots))]))
            if count > len(slots):
                runs.append(np.array([[NO_FIELD, width * (count - len(slots))]]))
            unwatched.append(_bits_besides(store.state, set_of(component, store.state), slots))
        plan.share({"watched": np.concatenate(runs), "unwatched": np.concatenate(unwatched)})


def _bits_besides(state: State, group: int, slots: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return each word of a set in `members`, with the bits of all but these slots."""
    words = np.arange(group, len(state.members), state.set_count)
    others = np.ones(64 * len(words), bool)
    others[slots] = False
    return np.column_stack([words, np.packbits(others, bitorder="little").view("<i8")])
