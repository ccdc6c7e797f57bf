"""The processor that ticks a world and keeps it in step with an esper world."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import esper

import ecs
from ecs import NO_ENTITY, Component, DeadEntityError, Event, EventKind, World
from ecs.esper._body import Body
from ecs.esper._edits import Edits
from ecs.esper._mirror import Mirror
from ecs.esper._own_classes import OwnBinding
from ecs.esper._scene import Scene
from ecs.esper._snapshots import Snapshot, restore_snapshot, take_snapshot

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
    """Made by `attach`. It acts on its own esper world, whichever one is current."""

    def __init__(self, world: World, ticks: int) -> None:
        self.ticks = ticks
        self._scene = Scene()
        self._mirror = Mirror(world)
        self._edits = Edits(self._mirror)
        self._attached = True
        self._to_delete: list[Body] = []
        # Esper ids by handle: a sensor reports a despawned entity's exit in the next tick.
        self._departed: dict[int, int] = {}
        self._departed_at = world.tick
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
        """Bring both sides into step now, without a tick."""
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
        with self._scene.entered():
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
            self._departed.clear()
            self._announce_despawns(gone)
            self._settle()

    def detach(self) -> None:
        """Part the two. esper keeps the Python components, and the game's classes their values."""
        if self._attached and self._scene.exists:
            with self._synced():
                self._release()
        self._attached = False

    def _check_attached(self) -> None:
        if not self._attached:
            raise RuntimeError("the world has been detached")

    @contextmanager
    def _synced(self) -> Iterator[None]:
        self._check_attached()
        with self._scene.entered():
            self._settle()
            yield

    def _settle(self) -> None:
        """Exchange changes until the handlers have nothing more to answer."""
        while self._attached:
            self._exchange()
            if not self._deliver():
                return

    def _exchange(self) -> None:
        mirror = self._mirror
        # First, since a game may build debris from the views of an entity that it deletes.
        self._edits.copy_stray_views()
        mirror.sever_lingering()
        despawned = mirror.despawned()
        mirror.unlink(despawned)
        self._announce_despawns(despawned)
        deleted = self._edits.deleted()
        mirror.unlink(deleted, self.world.components)
        self._note_departures(deleted)
        for body in deleted:
            self.world.despawn(body.handle)
        self._edits.apply()
        self._show_changes()

    def _tick(self) -> bool:
        before = self.world.snapshot()
        if not self.world.run(1, keep_events=True):
            return False
        despawned = self._mirror.despawned()
        if despawned:
            self._mirror.unlink(despawned, self._world_at(before).components)
        self._show_changes()
        self._departed.update((body.handle, body.entity) for body in despawned)
        self._scene.waiting.extend(map(self._for_esper, self.world.events()))
        self._announce_despawns(despawned)
        if self._deliver():
            self._settle()
        return True

    def _world_at(self, snapshot: ecs.Snapshot) -> World:
        if self._previous_world is None:
            self._previous_world = self.world.clone()
        self._previous_world.restore(snapshot)
        return self._previous_world

    def _show_changes(self) -> None:
        spawned = self._mirror.show_changes()
        self._edits.mark_seen()
        self._scene.waiting.extend(("ecs.spawn", body.entity) for body in spawned)

    def _note_departures(self, bodies: list[Body]) -> None:
        if self._departed_at != self.world.tick:
            self._departed, self._departed_at = {}, self.world.tick
        self._departed.update((body.handle, body.entity) for body in bodies)

    def _announce_despawns(self, bodies: list[Body]) -> None:
        self._note_departures(bodies)
        for body in bodies:
            if body.exists:
                self._scene.waiting.append(("ecs.despawn", body.entity))
                self._to_delete.append(body)

    def _for_esper(self, event: Event) -> tuple[str, Event]:
        tick, kind, entity, other, *place = event
        return _EVENT_NAMES[kind], Event(tick, kind, self._id(entity), self._id(other), *place)

    def _id(self, handle: int) -> int:
        body = self._mirror.by_handle.get(handle)
        return body.entity if body else self._departed.get(handle, NO_ENTITY)

    def _deliver(self) -> bool:
        """Return whether a handler ran, and so may have changed either side."""
        # A handler that syncs must not let later events overtake the one under way.
        if self._scene.delivering:
            return False
        heard = self._scene.deliver()
        self._delete_despawned()
        return heard

    def _delete_despawned(self) -> None:
        # After the handlers, which may delete them too. Delayed, as later processors still may.
        for body in self._to_delete:
            if body.exists:
                esper.delete_entity(body.entity)
        self._to_delete.clear()

    def _release(self) -> None:
        self._scene.waiting.clear()
        self._delete_despawned()
        self._mirror.release()
        if esper.get_processor(Attachment) is self:
            esper.remove_processor(Attachment)


def _checked_ticks(ticks: int) -> int:
    if operator.index(ticks) < 0:
        raise ValueError(f"ticks must be 0 or more, not {ticks}")
    return ticks
