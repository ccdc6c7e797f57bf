"""A game's own component classes as faces of the world's."""

import inspect
import operator
from collections.abc import Mapping
from typing import Any

from ecs import Component
from ecs.esper._body import Body
from ecs.esper._reading import field_reader
from ecs.esper._views import Binding, View, field_names, write_field


class OwnBinding(Binding):
    """Its views derive from the game's class, so they keep its methods and other attributes."""

    def __init__(
        self, key: type, component: type[Component], scale: int, fields: Mapping[str, str | int]
    ) -> None:
        _check_classes(key, component)
        if operator.index(scale) < 1:
            raise ValueError(f"scale must be 1 or more, not {scale}")
        sources = _sources(component, fields)
        self._scale = scale
        self._attributes = {name: each for name, each in sources.items() if isinstance(each, str)}
        self._constants = {name: sources[name] for name in sources.keys() - self._attributes}
        members = {
            attribute: self._property(component, name)
            for name, attribute in self._attributes.items()
        }
        # Dataclasses compare, print and replace by `__class__`.
        members["__class__"] = property(lambda view: key)
        super().__init__(key, component, (View, key), members)

    def view(self, body: Body, original: object = None) -> View:
        view = super().view(body)
        self._copy_other_attributes(original, view)
        return view

    def plain(self, view: View) -> object:
        instance: object = object.__new__(self.key)
        self._copy_other_attributes(view, instance)
        for attribute in self._attributes.values():
            object.__setattr__(instance, attribute, getattr(view, attribute))
        return instance

    def component_from(self, offered: Any) -> Component:
        values = {
            name: self._whole(getattr(offered, attribute))
            for name, attribute in self._attributes.items()
        }
        return self.component(**values, **self._constants)

    def _whole(self, value: float) -> int:
        # A half goes to the even number, so left mirrors right.
        return round(value * self._scale)

    def _property(self, component: type[Component], name: str) -> property:
        read, scale = field_reader(component, field_names(component).index(name)), self._scale
        return property(
            read if scale == 1 else lambda view: read(view) / scale,
            lambda view, value: write_field(view, name, self._whole(value)),
        )

    def _copy_other_attributes(self, source: object, target: object) -> None:
        slots = inspect.getmembers(self.key, inspect.ismemberdescriptor)
        for name in (*getattr(source, "__dict__", ()), *dict(slots)):
            is_ours = name == "_centitick_body" or name in self._attributes.values()
            if not is_ours and hasattr(source, name):
                object.__setattr__(target, name, getattr(source, name))


def _check_classes(key: type, component: type[Component]) -> None:
    if not (isinstance(component, type) and issubclass(component, Component)):
        raise TypeError(f"expected a component class, such as ecs.Position, not {component!r}")
    if not isinstance(key, type):
        raise TypeError(f"expected one of the game's classes, not {key!r}")
    try:
        object.__new__(key)
    except TypeError:
        raise TypeError(
            f"{key.__name__} cannot be handed over: use a plain class or a dataclass"
        ) from None


def _sources(component: type[Component], fields: Mapping[str, str | int]) -> dict[str, str | int]:
    """Return each field's attribute or constant. One that is left out takes its default."""
    parameters = inspect.signature(component).parameters
    for name in fields:
        if name not in parameters:
            raise TypeError(f"{component.__name__} has no field {name!r}")
    required = {name: name for name, each in parameters.items() if each.default is each.empty}
    return {**required, **fields}
