"""The processor that ticks a world and keeps it in sync with an esper world."""

import operator
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import esper

import ecs
from ecs import NO_ENTITY, Component, DeadEntityError, Event, EventKind, World
from ecs.esper._snapshots import Snapshot, restore_snapshot, take_snapshot
from ecs.esper._sync import Edits, Mirror
from ecs.esper._views import Link, OwnBinding

_EVENT_NAMES = {kind: f"ecs.{kind.name.lower()}" for kind in EventKind}


def attach(world: World, *, priority: int = 0, ticks: int = 1) -> "Attachment":
    """Show a world in the current esper world, and run `ticks` ticks in each `esper.process()`."""
    if not isinstance(world, World):
        raise TypeError(f"expected an ecs.World, not {world!r:.60}")
    if esper.get_processor(Attachment):
        raise RuntimeError(
            f"the esper world {esper.current_world!r} has a world already; "
            "detach that, or use esper.switch_world"
        )
    attachment = Attachment(world, _checked_ticks(ticks))
    esper.add_processor(attachment, priority)
    attachment.sync()
    return attachment


class Attachment(esper.Processor):
    """The processor that `attach` adds. It acts on its own esper world, whichever is current."""

    def __init__(self, world: World, ticks: int) -> None:
        self.ticks = ticks
        """The number of ticks in each `esper.process()`. It may be changed."""
        self._esper = _EsperWorld()
        self._mirror = Mirror(world)
        self._edits = Edits(self._mirror)
        self._attached = True
        self._to_delete: list[Link] = []
        # The esper ids of entities just despawned, by handle. A sensor reports their exit only in
        # the next tick, and that event should still name them.
        self._despawned_ids: dict[int, int] = {}
        self._despawned_at = world.tick
        self._previous_world: World | None = None

    @property
    def world(self) -> World:
        """The attached world."""
        return self._mirror.world

    def process(self, *args: Any, **kwargs: Any) -> None:
        """Run `ticks` ticks. The arguments of `esper.process` are ignored."""
        if self._attached:
            self.run(self.ticks)

    def run(self, ticks: int = 1) -> int:
        """Run ticks, each followed by its events; return how many ran before the game ended."""
        ticks, done = _checked_ticks(ticks), 0
        with self._synced():
            while done < ticks and self._attached and self._tick():
                done += 1
        return done

    def sync(self) -> None:
        """Exchange the changes between esper and the world now, without a tick."""
        self.run(0)

    def hand_over(
        self, own_class: type, component: type[Component], /, *, scale: int = 1, **fields: str | int
    ) -> None:
        """From the next sync on, store one of the game's classes as a component of the world.

        `fields` gives a field of `component` an attribute's name or a constant. The world holds
        each attribute times `scale`, rounded.
        """
        self._check_attached()
        binding = OwnBinding(own_class, component, scale, fields)
        if self._mirror.own_bindings.setdefault(own_class, binding) is not binding:
            raise ValueError(f"{own_class.__name__} has been handed over already")
        self._edits.mark_unseen()

    def handle_of(self, entity: int) -> int:
        """Return the world's handle for an esper id, as of the latest sync."""
        if entity not in self._mirror.by_entity:
            raise DeadEntityError(f"esper entity {entity} is not in the world; is a sync() due?")
        return self._mirror.by_entity[entity].handle

    def entity_of(self, handle: int) -> int:
        """Return the esper id for one of the world's handles, as of the latest sync."""
        if handle not in self._mirror.by_handle:
            raise DeadEntityError(f"handle {handle} has no esper entity; is a sync() due?")
        return self._mirror.by_handle[handle].entity

    def delete(self, entity: int) -> None:
        """Do `esper.delete_entity`, unless the entity has been deleted already."""
        with self._esper.entered():
            if esper.entity_exists(entity):
                esper.delete_entity(entity)

    def snapshot(self) -> Snapshot:
        """Return the world's state, with a note of each entity's Python components."""
        with self._synced():
            return take_snapshot(self._mirror)

    def restore(self, snapshot: Snapshot) -> None:
        """Restore the world. An entity that returns has a new id and its old Python components."""
        if not isinstance(snapshot, Snapshot):
            raise TypeError("expected an attachment's snapshot; a world's goes to world.restore")
        with self._synced():
            gone = restore_snapshot(self._mirror, snapshot)
            self._despawned_ids.clear()
            self._announce_despawns(gone)
            self._sync_until_quiet()

    def detach(self) -> None:
        """Remove the processor and the views. The game's own classes keep their latest values."""
        if self._attached and self._esper.exists:
            with self._synced():
                self._release()
        self._attached = False

    def _check_attached(self) -> None:
        if not self._attached:
            raise RuntimeError("the world has been detached")

    @contextmanager
    def _synced(self) -> Iterator[None]:
        self._check_attached()
        with self._esper.entered():
            self._sync_until_quiet()
            yield

    def _sync_until_quiet(self) -> None:
        """Exchange changes and dispatch their events, until no handler has run."""
        while self._attached:
            self._exchange()
            if not self._deliver():
                return

    def _exchange(self) -> None:
        mirror = self._mirror
        # Views that the game gave to other entities are copied first, since the entities that they
        # show may be deleted below.
        self._edits.copy_added_views()
        mirror.expire_views()
        self._let_go_of_despawned()
        deleted = self._edits.deleted()
        mirror.unlink(deleted, self.world.components)
        self._remember_ids(deleted)
        for link in deleted:
            if self.world.alive(link.handle):
                self.world.despawn(link.handle)
        if deleted:
            self._let_go_of_despawned()  # Their children have gone with them.
        self._edits.apply()
        self._show_changes()

    def _let_go_of_despawned(self) -> None:
        despawned = self._mirror.despawned()
        self._mirror.unlink(despawned)
        self._announce_despawns(despawned)

    def _tick(self) -> bool:
        # Handlers may read the components of an entity that this tick despawns. By then the world
        # has dropped them, so they are read from a snapshot.
        before = self.world.snapshot()
        if not self.world.run(1, keep_events=True):
            return False
        despawned = self._mirror.despawned()
        if despawned:
            self._mirror.unlink(despawned, self._world_at(before).components)
        self._show_changes()
        self._despawned_ids.update((link.handle, link.entity) for link in despawned)
        self._esper.waiting.extend(map(self._esper_event, self.world.events()))
        self._announce_despawns(despawned)
        if self._deliver():
            self._sync_until_quiet()
        return True

    def _world_at(self, snapshot: ecs.Snapshot) -> World:
        if self._previous_world is None:
            self._previous_world = self.world.clone()
        self._previous_world.restore(snapshot)
        return self._previous_world

    def _show_changes(self) -> None:
        spawned = self._mirror.show_changes()
        self._edits.mark_seen()
        self._esper.waiting.extend(("ecs.spawn", link.entity) for link in spawned)

    def _remember_ids(self, links: list[Link]) -> None:
        if self._despawned_at != self.world.tick:
            self._despawned_ids, self._despawned_at = {}, self.world.tick
        self._despawned_ids.update((link.handle, link.entity) for link in links)

    def _announce_despawns(self, links: list[Link]) -> None:
        self._remember_ids(links)
        for link in links:
            if link.exists:
                self._esper.waiting.append(("ecs.despawn", link.entity))
                self._to_delete.append(link)

    def _esper_event(self, event: Event) -> tuple[str, Event]:
        entity, other = self._esper_id(event.entity), self._esper_id(event.other)
        return _EVENT_NAMES[event.kind], event._replace(entity=entity, other=other)

    def _esper_id(self, handle: int) -> int:
        link = self._mirror.by_handle.get(handle)
        return link.entity if link else self._despawned_ids.get(handle, NO_ENTITY)

    def _deliver(self) -> bool:
        """Dispatch the waiting events. Return whether a handler ran, and so may have made edits."""
        # A handler that syncs must not let later events overtake the one under way.
        if self._esper.delivering:
            return False
        had_handler = self._esper.deliver()
        self._delete_despawned()
        return had_handler

    def _delete_despawned(self) -> None:
        # Handlers and later processors may delete the same entities, and esper raises if one is
        # already gone. So this comes after the handlers, and uses esper's delayed deletion.
        for link in self._to_delete:
            if link.exists:
                esper.delete_entity(link.entity)
        self._to_delete.clear()

    def _release(self) -> None:
        self._esper.waiting.clear()
        self._delete_despawned()
        self._mirror.release()
        if esper.get_processor(Attachment) is self:
            esper.remove_processor(Attachment)


class _EsperWorld:
    """The esper world that was current when this was made, and the events that wait for it."""

    def __init__(self) -> None:
        self.name = esper.current_world
        self.waiting: deque[tuple[str, object]] = deque()
        self.delivering = False
        self._switch_to = self.name

    @property
    def exists(self) -> bool:
        return self.name in esper.list_worlds()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Make it current for a while. A handler's `switch_world` takes effect at the end."""
        outer, self._switch_to = self._switch_to, esper.current_world
        try:
            self._enter()
            yield
        finally:
            if esper.current_world != self._switch_to:
                esper.switch_world(self._switch_to)
            self._switch_to = outer

    def deliver(self) -> bool:
        """Dispatch the waiting events in order, and return whether any had a handler.

        If a handler raises, the rest go on waiting.
        """
        self.delivering, had_handler = True, False
        try:
            while self.waiting:
                name, argument = self.waiting.popleft()
                had_handler |= name in esper.event_registry
                esper.dispatch_event(name, argument)
                if esper.current_world != self.name:
                    self._switch_to = esper.current_world
                    self._enter()
        finally:
            self.delivering = False
        return had_handler

    def _enter(self) -> None:
        if esper.current_world == self.name:
            return
        # Switching would silently make a new, empty world.
        if not self.exists:
            raise RuntimeError(f"the esper world {self.name!r} has been deleted")
        esper.switch_world(self.name)


def _checked_ticks(ticks: int) -> int:
    if operator.index(ticks) < 0:
        raise ValueError(f"ticks must be 0 or more, not {ticks}")
    return ticks
