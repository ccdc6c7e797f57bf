"""From esper to the world: what the game has deleted, created, added and removed.

esper answers in the order of its sets, and its ids follow the order of the game's loops and
handlers. Slots are state, so nothing here is applied in either order.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import esper

from ecs import Component, Position, slot_of
from ecs.esper._body import Body
from ecs.esper._mirror import Mirror
from ecs.esper._views import VIEW_CLASSES, Binding, binding_of, field_names


class _NoComponent:
    """No entity has one, so asking esper for it costs nothing."""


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
        """Take esper as it now stands to have no edits."""
        # esper returns the same list until an entity or a component comes or goes.
        self._seen = esper.get_component(_NoComponent)

    def mark_unseen(self) -> None:
        self._seen = None

    def copy_stray_views(self) -> None:
        """Turn `create_entity(view)`, which esper files under the view's class, into a copy."""
        if not self._restructured():
            return
        for view_class in list(VIEW_CLASSES):
            for entity, view in esper.get_component(view_class):
                esper.add_component(entity, view._centitick_binding.plain(view))
                esper.remove_component(entity, view_class)

    def deleted(self) -> list[Body]:
        """Return the bodies whose esper entities were deleted, in slot order."""
        bodies = self._mirror.by_entity
        # A delayed deletion leaves esper's lists as they are.
        if not self._restructured() and all(map(esper.entity_exists, bodies)):
            return []
        return sorted((body for body in bodies.values() if not body.exists), key=_slot)

    def apply(self) -> None:
        """Write added and removed components, then spawn the entities that have got their first."""
        if not self._restructured():
            return
        edits, bodies = self._find(), self._mirror.by_entity
        # All are converted first, so that a bad value leaves the world as it was.
        for entity in sorted(edits):
            with _blaming(entity):
                edits[entity].components = _components_of(edits[entity])
        for body in sorted((bodies[entity] for entity in edits if entity in bodies), key=_slot):
            with _blaming(body.entity):
                self._change(body, edits.pop(body.entity))
        newcomers = sorted(edits.items(), key=_by_value)
        for _, alike in itertools.groupby(newcomers, lambda item: _classes(item[1])):
            self._spawn(dict(alike))

    def _restructured(self) -> bool:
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
                if shown.get(entity) is not offered and not self._is_leaving(entity):
                    edits[entity].offered[binding] = offered
            for entity in shown.keys() - found.keys():
                edits[entity].removed.append(binding)
        return edits

    def _is_leaving(self, entity: int) -> bool:
        if entity in self._mirror.by_entity:
            return False
        body = esper.try_component(entity, Body)
        return not esper.entity_exists(entity) or (body is not None and body.entity == entity)

    def _change(self, body: Body, edit: _Edit) -> None:
        world = self._mirror.world
        removed = [each.component for each in edit.removed if each.component not in _classes(edit)]
        # A Velocity must go before a polygon can come, and a Position must go last of all.
        for component in removed:
            if component is not Position:
                world.remove(body.handle, component)
        world.set(body.handle, *edit.components)
        if Position in removed:
            world.remove(body.handle, Position)
        self._show(body, edit)

    def _spawn(self, edits: dict[int, _Edit]) -> None:
        columns = zip(*(edit.components for edit in edits.values()), strict=True)
        with _blaming(*edits):
            handles = self._mirror.world.spawn_many(*map(_stacked, columns), count=len(edits))
        for handle, (entity, edit) in zip(handles.tolist(), edits.items(), strict=True):
            self._show(self._mirror.link(handle, entity), edit)

    def _show(self, body: Body, edit: _Edit) -> None:
        for binding in edit.removed:
            self._mirror.drop_own_view(body, binding.key)
        for binding, offered in edit.offered.items():
            if binding.key is not binding.component:
                body.own_views[binding.key] = binding.view(body, offered)
        self._mirror.refresh(body, [each.component for each in (*edit.removed, *edit.offered)])


def _slot(body: Body) -> int:
    return slot_of(body.handle)


def _name(component: Component) -> tuple[str, ...]:
    return type(component).__name__, *field_names(type(component))


def _classes(edit: _Edit) -> list[type[Component]]:
    return [type(component) for component in edit.components]


def _by_value(item: tuple[int, _Edit]) -> tuple[Any, ...]:
    # The id decides only between entities that the world cannot tell apart.
    entity, edit = item
    return [_name(component) for component in edit.components], edit.components, entity


def _components_of(edit: _Edit) -> list[Component]:
    latest = {each.component: each.component_from(value) for each, value in edit.offered.items()}
    return sorted(latest.values(), key=_name)


def _stacked(column: tuple[Component, ...]) -> Component:
    component = type(column[0])
    return component(**dict(zip(field_names(component), zip(*column, strict=True), strict=True)))


@contextmanager
def _blaming(*entities: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"in esper entity {' or '.join(map(str, entities[:10]))}")
        raise
