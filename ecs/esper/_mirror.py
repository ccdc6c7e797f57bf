"""From the world to esper: an entity for each entity, and a view for each component."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import esper
import numpy as np
from numpy.typing import NDArray

from ecs import Component, World
from ecs.esper._body import Body, Remains
from ecs.esper._views import Binding, View, binding_of

_Handles = NDArray[np.int64]
_NOBODY: _Handles = np.zeros(0, np.int64)


def _only_in(handles: _Handles, others: _Handles) -> _Handles:
    return handles[np.isin(handles, others, assume_unique=True, invert=True)]


def _origin(component: type) -> tuple[str, str]:
    return component.__module__, component.__qualname__


class Mirror:
    """Remembers what esper was last shown, so that whole arrays tell whether anything changed."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.by_handle: dict[int, Body] = {}
        self.by_entity: dict[int, Body] = {}
        self.own_bindings: dict[type, Binding] = {}
        self.shown: defaultdict[type, dict[int, View]] = defaultdict(dict)
        self._living = _NOBODY
        self._holders: dict[type[Component], _Handles] = {}
        self._namesakes: set[type[Component]] = set()
        self._lingering: list[tuple[Body, list[type]]] = []

    def link(self, handle: int, entity: int) -> Body:
        body = self.by_handle[handle] = self.by_entity[entity] = Body(self.world, handle, entity)
        return body

    def despawned(self) -> list[Body]:
        """Return the bodies that the world no longer has, in slot order."""
        living = self.world.query()
        if np.array_equal(living, self._living):
            return []
        return [self.by_handle[handle] for handle in _only_in(self._living, living).tolist()]

    def unlink(
        self, bodies: list[Body], last_components: Callable[[int], list[Component]] | None = None
    ) -> None:
        """Forget bodies. If their last components are known, their views go on showing those."""
        if not bodies:
            return
        for body in bodies:
            del self.by_handle[body.handle], self.by_entity[body.entity]
            keys = [
                key for key, views in self.shown.items() if views.pop(body.entity, None) is not None
            ]
            if last_components and body.in_esper:
                body.source = Remains(last_components(body.handle))
                self._lingering.append((body, keys))
            else:
                _sever(body, keys)
        gone = np.array([body.handle for body in bodies], np.int64)
        self._living = _only_in(self._living, gone)
        self._holders = {each: _only_in(held, gone) for each, held in self._holders.items()}

    def sever_lingering(self, *, even_in_esper: bool = False) -> None:
        """Have the views of despawned entities raise, once esper has let go of them."""
        for body, keys in self._lingering:
            if even_in_esper or not body.in_esper:
                _sever(body, keys)
        self._lingering = [
            each for each in self._lingering if each[0].in_esper and not even_in_esper
        ]

    def release(self) -> None:
        """Leave esper with ordinary components only, and no entity that has none."""
        bodies = list(self.by_entity.values())
        copies = [
            (entity, binding.plain(view))
            for key, binding in self.own_bindings.items()
            for entity, view in self.shown[key].items()
        ]
        self.unlink(bodies)
        self.sever_lingering(even_in_esper=True)
        for entity, component in copies:
            esper.add_component(entity, component)
        for body in bodies:
            esper.remove_component(body.entity, Body)
            if not esper.components_for_entity(body.entity):
                esper.delete_entity(body.entity)

    def show_changes(self) -> list[Body]:
        """Show new entities and components, and hide removed ones. Return the new bodies."""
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

    def refresh(self, body: Body, components: Iterable[type[Component]]) -> None:
        for component in components:
            self._set_views(body, component, self.world.has(body.handle, component))

    def drop_own_view(self, body: Body, key: type) -> None:
        if body.own_views.pop(key, None) is not None:
            self._hide(body, key)

    def _learn_classes(self) -> None:
        # A world does not list its classes, and a system may add any of them to any entity.
        for component in Component.__subclasses__():
            if component in self._holders or component in self._namesakes:
                continue
            if holder := self.world.first(component):
                # The world answers for any class of the same name and fields.
                stored = [_origin(type(each)) for each in self.world.components(holder)]
                if _origin(component) in stored:
                    self._holders[component] = _NOBODY
                else:
                    self._namesakes.add(component)

    def _show_holders(self, component: type[Component]) -> None:
        before, now = self._holders[component], self.world.query(component)
        if np.array_equal(before, now):
            return
        for handle in _only_in(before, now).tolist():
            self._set_views(self.by_handle[handle], component, False)
        for handle in _only_in(now, before).tolist():
            self._set_views(self.by_handle[handle], component, True)
        self._holders[component] = now

    def _set_views(self, body: Body, component: type[Component], present: bool) -> None:
        views = {
            key: view
            for key, view in body.own_views.items()
            if view._centitick_binding.component is component
        }
        if not present:
            for key in (component, *views):
                self._hide(body, key)
            return
        known = self.shown[component].get(body.entity)
        views[component] = binding_of(component).view(body) if known is None else known
        for key, view in views.items():
            self.shown[key][body.entity] = view
            esper.add_component(body.entity, view, type_alias=key)

    def _hide(self, body: Body, key: type) -> None:
        if self.shown[key].pop(body.entity, None) is not None:
            esper.try_remove_component(body.entity, key)


def _sever(body: Body, keys: list[type]) -> None:
    body.source = Remains()
    if body.in_esper:
        for key in keys:
            esper.try_remove_component(body.entity, key)
