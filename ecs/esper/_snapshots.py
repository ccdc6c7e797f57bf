"""Snapshots that also know which esper entity was which."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import esper

import ecs
from ecs.esper._body import Body
from ecs.esper._mirror import Mirror
from ecs.esper._views import View


class _Record(NamedTuple):
    identity: object
    own_views: dict[type, Any]
    python_components: dict[type, object]


@dataclass(frozen=True, repr=False, eq=False)
class Snapshot:
    """The world's state, and references to the Python components that its entities had."""

    tick: int
    _state: ecs.Snapshot
    _records: dict[int, _Record]

    def __repr__(self) -> str:
        return f"<Snapshot of tick {self.tick}, with esper's entities>"


def take_snapshot(mirror: Mirror) -> Snapshot:
    records = {
        handle: _Record(body.identity, dict(body.own_views), dict(_python_components(body.entity)))
        for handle, body in mirror.by_handle.items()
    }
    return Snapshot(mirror.world.tick, mirror.world.snapshot(), records)


def restore_snapshot(mirror: Mirror, snapshot: Snapshot) -> list[Body]:
    """Restore the world and bring entities back. Return the bodies that it has no place for."""
    mirror.world.restore(snapshot._state)
    records = snapshot._records
    gone = [
        body
        for handle, body in mirror.by_handle.items()
        if handle not in records or records[handle].identity is not body.identity
    ]
    mirror.unlink(gone)
    mirror.sever_lingering(even_in_esper=True)
    for handle, record in records.items():
        body = mirror.by_handle.get(handle) or _revived(mirror, handle, record)
        _restore_own_views(mirror, body, record.own_views)
    return gone


def _python_components(entity: int) -> Iterator[tuple[type, object]]:
    components: tuple[object, ...] = esper.components_for_entity(entity)
    for component in components:
        if not isinstance(component, View | Body):
            # esper does not list an entity's keys, but an alias is as a rule a base class.
            classes = type(component).__mro__
            keys = [key for key in classes if esper.try_component(entity, key) is component]
            yield from ((key, component) for key in keys or classes[:1])


def _revived(mirror: Mirror, handle: int, record: _Record) -> Body:
    body = mirror.link(handle, esper.create_entity())
    body.identity = record.identity
    for key, component in record.python_components.items():
        esper.add_component(body.entity, component, type_alias=key)
    return body


def _restore_own_views(mirror: Mirror, body: Body, saved: dict[type, Any]) -> None:
    for key in [key for key in body.own_views if key not in saved]:
        mirror.drop_own_view(body, key)
    for key, view in saved.items():
        if key not in body.own_views:
            binding = mirror.own_bindings.setdefault(key, view._centitick_binding)
            body.own_views[key] = binding.view(body, view)
            mirror.refresh(body, [binding.component])
