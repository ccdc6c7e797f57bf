"""What ties one esper entity to one of the world's."""

from collections.abc import Iterable
from typing import Any

import esper

from ecs import Component, DeadEntityError, World


class Remains:
    """A despawned entity's last components, for as long as esper's queries still return it."""

    def __init__(self, components: Iterable[Component] = ()) -> None:
        self._components = {type(component).__name__: component for component in components}

    def get(self, handle: int, component: type[Component]) -> Component:
        if component.__name__ not in self._components:
            raise DeadEntityError(f"the entity of this {component.__name__} has been despawned")
        return self._components[component.__name__]

    def set(self, handle: int, component: Component) -> None:
        self._components[type(component).__name__] = component


class Body:
    """Also a component of its esper entity, since `esper.clear_database` hands out ids again."""

    __slots__ = ("entity", "handle", "identity", "own_views", "source")

    def __init__(self, world: World, handle: int, entity: int) -> None:
        self.source: World | Remains = world
        self.handle = handle
        self.entity = entity
        # After a restore, the handle of an abandoned future may be given to another entity.
        self.identity = object()
        # Views under the game's own classes. They outlast a system's removal, so they can return.
        self.own_views: dict[type, Any] = {}
        esper.add_component(entity, self)

    @property
    def in_esper(self) -> bool:
        """Do esper's queries return the entity? They do until a deletion is carried out."""
        return esper.try_component(self.entity, Body) is self

    @property
    def exists(self) -> bool:
        return self.in_esper and esper.entity_exists(self.entity)

    def __repr__(self) -> str:
        return f"<handle {self.handle}>"
