"""Keeping the world and esper in sync: `Mirror` carries changes to esper, and `Edits` back.

esper's queries come in the order of its sets, and its ids follow the order of the game's loops and
handlers. Which slot an entity gets is part of the world's state, so nothing is written to the
world in either of those orders.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import esper
import numpy as np
from numpy.typing import NDArray

from ecs import Component, Position, World, slot_of
from ecs._core.store import origin_of
from ecs._tick.storage import FLAGS
from ecs.esper._views import VIEW_CLASSES, Binding, Link, Remains, View, binding_of

_Handles = NDArray[np.int64]
_NO_HANDLES: _Handles = np.zeros(0, np.int64)


# ---- From the world to esper


class Mirror:
    """Gives esper an entity for each of the world's, and a view for each component.

    It remembers the handles that it last showed, so comparing two arrays tells whether anything
    has changed.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        self.by_handle: dict[int, Link] = {}
        self.by_entity: dict[int, Link] = {}
        self.own_bindings: dict[type, Binding] = {}
        self.shown: defaultdict[type, dict[int, View]] = defaultdict(dict)
        self._living = _NO_HANDLES
        self._holders: dict[type[Component], _Handles] = {}
        self._same_named: set[type[Component]] = set()
        self._despawned: list[tuple[Link, list[type]]] = []

    def link(self, handle: int, entity: int) -> Link:
        link = self.by_handle[handle] = self.by_entity[entity] = Link(self.world, handle, entity)
        return link

    def despawned(self) -> list[Link]:
        """Return the links that the world no longer has, in slot order."""
        living = self.world.query()
        if np.array_equal(living, self._living):
            return []
        return [self.by_handle[handle] for handle in _only_in(self._living, living).tolist()]

    def unlink(
        self, links: list[Link], last_components: Callable[[int], list[Component]] | None = None
    ) -> None:
        """Forget links. If their last components are known, their views go on showing those."""
        if not links:
            return
        for link in links:
            del self.by_handle[link.handle], self.by_entity[link.entity]
            keys = [
                key for key, views in self.shown.items() if views.pop(link.entity, None) is not None
            ]
            if last_components and link.in_esper:
                link.source = Remains(last_components(link.handle))
                self._despawned.append((link, keys))
            else:
                _expire(link, keys)
        gone = np.array([link.handle for link in links], np.int64)
        self._living = _only_in(self._living, gone)
        self._holders = {each: _only_in(held, gone) for each, held in self._holders.items()}

    def expire_views(self, *, even_in_esper: bool = False) -> None:
        """Have the views of despawned entities raise, once esper has let go of them."""
        for link, keys in self._despawned:
            if even_in_esper or not link.in_esper:
                _expire(link, keys)
        self._despawned = [
            each for each in self._despawned if each[0].in_esper and not even_in_esper
        ]

    def release(self) -> None:
        """Leave esper with ordinary components only, and no entity that has none."""
        links = list(self.by_entity.values())
        copies = [
            (entity, binding.plain(view))
            for key, binding in self.own_bindings.items()
            for entity, view in self.shown[key].items()
        ]
        self.unlink(links)
        self.expire_views(even_in_esper=True)
        for entity, component in copies:
            esper.add_component(entity, component)
        for link in links:
            esper.remove_component(link.entity, Link)
            if not esper.components_for_entity(link.entity):
                esper.delete_entity(link.entity)

    def show_changes(self) -> list[Link]:
        """Show new entities and components, and hide removed ones. Return the new links."""
        living, spawned = self.world.query(), []
        if not np.array_equal(living, self._living):
            for handle in _only_in(living, self._living).tolist():
                if handle not in self.by_handle:
                    spawned.append(self.link(handle, esper.create_entity()))
            self._living = living
        self._learn_classes()
        for component in self._holders:
            self._show_holders(component)
        return spawned

    def refresh(self, link: Link, components: Iterable[type[Component]]) -> None:
        for component in components:
            self._set_views(link, component, self.world.has(link.handle, component))

    def drop_own_view(self, link: Link, key: type) -> None:
        if link.own_views.pop(key, None) is not None:
            self._hide(link, key)

    def _learn_classes(self) -> None:
        # A system may add any class that the world has room for. Asking it about all the others too
        # would make a frame slower for each game that the program has imported.
        keys = {each._key for each in (*FLAGS, *self.world._store.components)}
        for component in Component.__subclasses__():
            settled = component in self._holders or component in self._same_named
            if settled or component._key not in keys:
                continue
            if holder := self.world.first(component):
                # The world finds a holder for any class with the same name and fields as one that
                # it stores. Only the stored class gets views.
                stored = [origin_of(type(each)) for each in self.world.components(holder)]
                if origin_of(component) in stored:
                    self._holders[component] = _NO_HANDLES
                else:
                    self._same_named.add(component)

    def _show_holders(self, component: type[Component]) -> None:
        before, now = self._holders[component], self.world.query(component)
        if np.array_equal(before, now):
            return
        for handle in _only_in(before, now).tolist():
            self._set_views(self.by_handle[handle], component, False)
        for handle in _only_in(now, before).tolist():
            self._set_views(self.by_handle[handle], component, True)
        self._holders[component] = now

    def _set_views(self, link: Link, component: type[Component], present: bool) -> None:
        views = {
            key: view
            for key, view in link.own_views.items()
            if view._centitick_binding.component is component
        }
        if not present:
            for key in (component, *views):
                self._hide(link, key)
            return
        known = self.shown[component].get(link.entity)
        views[component] = binding_of(component).view(link) if known is None else known
        for key, view in views.items():
            self.shown[key][link.entity] = view
            esper.add_component(link.entity, view, type_alias=key)

    def _hide(self, link: Link, key: type) -> None:
        if self.shown[key].pop(link.entity, None) is not None:
            esper.try_remove_component(link.entity, key)


def _expire(link: Link, keys: list[type]) -> None:
    link.source = Remains()
    if link.in_esper:
        for key in keys:
            esper.try_remove_component(link.entity, key)


def _only_in(handles: _Handles, others: _Handles) -> _Handles:
    return handles[np.isin(handles, others, assume_unique=True, invert=True)]


# ---- From esper to the world


class _NoComponent:
    """A class that no entity has, so that querying it costs nothing.

    esper caches a query's list until an entity or a component is added or removed. So a new list
    for this class means that the game has done one of those.
    """


@dataclass
class _Edit:
    """What the game did to one entity."""

    offered: dict[Binding, object] = field(default_factory=dict)
    removed: list[Binding] = field(default_factory=list)
    components: list[Component] = field(default_factory=list)


class Edits:
    """Finds the game's edits by comparing esper with what the mirror has shown it."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._seen: object = None

    def mark_seen(self) -> None:
        """Note that esper, as it now stands, holds no edits."""
        self._seen = esper.get_component(_NoComponent)

    def mark_unseen(self) -> None:
        self._seen = None

    def copy_added_views(self) -> None:
        """Turn `create_entity(view)`, which esper files under the view's class, into a copy."""
        if not self._structure_changed():
            return
        for view_class in list(VIEW_CLASSES):
            for entity, view in esper.get_component(view_class):
                esper.add_component(entity, view._centitick_binding.plain(view))
                esper.remove_component(entity, view_class)

    def deleted(self) -> list[Link]:
        """Return the links whose esper entities were deleted, in slot order."""
        links = self._mirror.by_entity
        # A delayed deletion does not clear esper's cache, so it has to be asked about.
        if not self._structure_changed() and all(map(esper.entity_exists, links)):
            return []
        return sorted((link for link in links.values() if not link.exists), key=_slot)

    def apply(self) -> None:
        """Write added and removed components, then spawn the entities that are new to the world."""
        if not self._structure_changed():
            return
        edits, links = self._find(), self._mirror.by_entity
        # All are converted first, so that a bad value leaves the world as it was.
        for entity in sorted(edits):
            with _naming_in_errors(entity):
                edits[entity].components = self._to_write(links.get(entity), edits[entity])
        for link in sorted((links[entity] for entity in edits if entity in links), key=_slot):
            with _naming_in_errors(link.entity):
                self._change(link, edits.pop(link.entity))
        newcomers = sorted(edits.items(), key=_by_value)
        for _, alike in itertools.groupby(newcomers, lambda item: _classes(item[1])):
            self._spawn(dict(alike))

    def _structure_changed(self) -> bool:
        return esper.get_component(_NoComponent) is not self._seen

    def _bindings(self) -> list[Binding]:
        in_use = [
            component
            for component in Component.__subclasses__()
            if component in self._mirror.shown or esper.get_component(component)
        ]
        return [*map(binding_of, in_use), *self._mirror.own_bindings.values()]

    def _find(self) -> dict[int, _Edit]:
        edits: defaultdict[int, _Edit] = defaultdict(_Edit)
        for binding in self._bindings():
            shown = self._mirror.shown[binding.key]
            found: dict[int, object] = dict(esper.get_component(binding.key))
            for entity, offered in found.items():
                if shown.get(entity) is not offered and not self._is_deleted(entity):
                    edits[entity].offered[binding] = offered
            for entity in shown.keys() - found.keys():
                edits[entity].removed.append(binding)
        return edits

    def _is_deleted(self, entity: int) -> bool:
        if entity in self._mirror.by_entity:
            return False
        link = esper.try_component(entity, Link)
        return not esper.entity_exists(entity) or (link is not None and link.entity == entity)

    def _to_write(self, link: Link | None, edit: _Edit) -> list[Component]:
        """Return the offered components, less those that would write the same values again."""
        latest = {
            binding.component: binding.component_from(offered)
            for binding, offered in edit.offered.items()
            if not (link and binding.is_unchanged(link, self._mirror.world, offered))
        }
        return sorted(latest.values(), key=_name)

    def _change(self, link: Link, edit: _Edit) -> None:
        world = self._mirror.world
        kept = {each.component for each in edit.offered}
        removed = [each.component for each in edit.removed if each.component not in kept]
        # Removals come first, since the world refuses a polygon on an entity with a Velocity. The
        # Position is removed last, since a Velocity or a Collider needs one.
        for component in removed:
            if component is not Position:
                world.remove(link.handle, component)
        if edit.components:
            world.set(link.handle, *edit.components)
        if Position in removed:
            world.remove(link.handle, Position)
        self._show(link, edit)

    def _spawn(self, edits: dict[int, _Edit]) -> None:
        columns = zip(*(edit.components for edit in edits.values()), strict=True)
        with _naming_in_errors(*edits):
            handles = self._mirror.world.spawn_many(*map(_stacked, columns), count=len(edits))
        for handle, (entity, edit) in zip(handles.tolist(), edits.items(), strict=True):
            self._show(self._mirror.link(handle, entity), edit)

    def _show(self, link: Link, edit: _Edit) -> None:
        for binding in edit.removed:
            self._mirror.drop_own_view(link, binding.key)
        for binding, offered in edit.offered.items():
            if binding.key is not binding.component:
                link.own_views[binding.key] = binding.view(link, offered)
        self._mirror.refresh(link, [each.component for each in (*edit.removed, *edit.offered)])


def _slot(link: Link) -> int:
    return slot_of(link.handle)


def _name(component: Component) -> tuple[str, ...]:
    return type(component).__name__, *component._fields


def _classes(edit: _Edit) -> list[type[Component]]:
    return [type(component) for component in edit.components]


def _by_value(item: tuple[int, _Edit]) -> tuple[Any, ...]:
    # The esper id breaks ties only between entities with equal components, whose order cannot
    # change the world's state.
    entity, edit = item
    return [_name(component) for component in edit.components], edit.components, entity


def _stacked(column: tuple[Component, ...]) -> Component:
    """Turn components of one class into one component of arrays, as `spawn_many` takes."""
    return column[0]._make(zip(*column, strict=True))


@contextmanager
def _naming_in_errors(*entities: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"in esper entity {' or '.join(map(str, entities[:10]))}")
        raise
