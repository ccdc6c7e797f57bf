"""Live views: objects whose attributes read and write a component in the world."""

import functools
import inspect
import operator
from typing import Any, ClassVar
from weakref import WeakSet

from ecs import Component
from ecs.esper._body import Body
from ecs.esper._reading import field_reader

VIEW_CLASSES: WeakSet[type["View"]] = WeakSet()


@functools.cache
def field_names(component: type[Component]) -> tuple[str, ...]:
    return tuple(inspect.signature(component).parameters)


class View:
    """Its names are long because it may be mixed into a game's own class."""

    _centitick_binding: ClassVar["Binding"]
    _centitick_body: Body

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        # A copy or a pickle holds the values of the moment, and not the world behind them.
        return operator.getitem, ([self._centitick_binding.plain(self)], 0)


class _ComponentView(View):
    """Reads like the component, and can be written."""

    def replace(self, **changes: Any) -> Component:
        """Return an ordinary component, with some fields changed."""
        return _value_of(self).replace(**changes)

    def __getattr__(self, name: str) -> Any:
        # The methods and properties that the component's class declares.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(_value_of(self), name)

    def __setattr__(self, name: str, value: Any) -> None:
        component = self._centitick_binding.component
        if name not in field_names(component):
            raise AttributeError(f"{component.__name__} has no field {name!r}")
        write_field(self, name, value)

    def __iter__(self) -> Any:
        return iter(_value_of(self))

    def __getitem__(self, index: int) -> Any:
        return _value_of(self)[index]

    def __eq__(self, other: object) -> bool:
        return _value_of(self) == other

    def __repr__(self) -> str:
        return repr(_value_of(self))


def _value_of(view: View) -> Component:
    body = view._centitick_body
    return body.source.get(body.handle, view._centitick_binding.component)


def write_field(view: View, name: str, value: Any) -> None:
    body = view._centitick_body
    body.source.set(body.handle, _value_of(view).replace(**{name: value}))


class Binding:
    """How a component appears in esper under a key, which here is its own class."""

    def __init__(
        self,
        key: type,
        component: type[Component],
        bases: tuple[type, ...],
        members: dict[str, Any],
    ) -> None:
        self.key = key
        self.component = component
        members = {**members, "_centitick_binding": self}
        self.view_class: Any = type(f"Live{key.__name__}", bases, members)
        VIEW_CLASSES.add(self.view_class)

    def view(self, body: Body, original: object = None) -> View:
        view: View = object.__new__(self.view_class)
        object.__setattr__(view, "_centitick_body", body)
        return view

    def plain(self, view: View) -> object:
        """Return an ordinary instance of the key, with the view's present values."""
        return _value_of(view)

    def component_from(self, offered: Any) -> Component:
        """Return what the world stores for an object that the game put under the key."""
        component = offered.replace() if isinstance(offered, _ComponentView) else offered
        if type(component) is not self.component or not all(
            isinstance(value, int) for value in component
        ):
            raise TypeError(f"expected a {self.key.__name__} of single integers, not {offered!r}")
        return component


@functools.cache
def binding_of(component: type[Component]) -> Binding:
    members = {
        name: property(field_reader(component, index))
        for index, name in enumerate(field_names(component))
    }
    return Binding(component, component, (_ComponentView,), members)
