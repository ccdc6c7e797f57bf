"""Snapshots that also know which esper entity was which."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import esper

import ecs
from ecs.esper._sync import Mirror
from ecs.esper._views import Link, View


class _Record(NamedTuple):
    identity: object
    own_views: dict[type, Any]
    python_components: dict[type, object]


@dataclass(frozen=True, repr=False, eq=False)
class Snapshot:
    """The world's state, and references to the Python components that its entities had."""

    tick: int
    """The tick at which it was taken."""
    _state: ecs.Snapshot
    _records: dict[int, _Record]

    def __repr__(self) -> str:
        return f"<Snapshot of tick {self.tick}, with esper's entities>"


def take_snapshot(mirror: Mirror) -> Snapshot:
    records = {
        handle: _Record(link.identity, dict(link.own_views), dict(_python_components(link.entity)))
        for handle, link in mirror.by_handle.items()
    }
    return Snapshot(mirror.world.tick, mirror.world.snapshot(), records)


def restore_snapshot(mirror: Mirror, snapshot: Snapshot) -> list[Link]:
    """Restore the world and bring entities back. Return the links of those made since."""
    mirror.world.restore(snapshot._state)
    records = snapshot._records
    gone = [
        link
        for handle, link in mirror.by_handle.items()
        if handle not in records or records[handle].identity is not link.identity
    ]
    mirror.unlink(gone)
    mirror.expire_views(even_in_esper=True)
    for handle, record in records.items():
        link = mirror.by_handle.get(handle) or _revived(mirror, handle, record)
        _restore_own_views(mirror, link, record.own_views)
    return gone


def _python_components(entity: int) -> Iterator[tuple[type, object]]:
    components: tuple[object, ...] = esper.components_for_entity(entity)
    for component in components:
        if not isinstance(component, View | Link):
            # esper cannot list the classes under which it files an entity's components. A
            # `type_alias` is nearly always a base class, so each of those is tried.
            classes = type(component).__mro__
            keys = [key for key in classes if esper.try_component(entity, key) is component]
            yield from ((key, component) for key in keys or classes[:1])


def _revived(mirror: Mirror, handle: int, record: _Record) -> Link:
    link = mirror.link(handle, esper.create_entity())
    link.identity = record.identity
    for key, component in record.python_components.items():
        esper.add_component(link.entity, component, type_alias=key)
    return link


def _restore_own_views(mirror: Mirror, link: Link, saved: dict[type, Any]) -> None:
    for key in [key for key in link.own_views if key not in saved]:
        mirror.drop_own_view(link, key)
    for key, view in saved.items():
        if key not in link.own_views:
            binding = mirror.own_bindings.setdefault(key, view._centitick_binding)
            link.own_views[key] = binding.view(link, view)
            mirror.refresh(link, [binding.component])
