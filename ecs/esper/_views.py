"""Live views: the objects in esper whose attributes read and write a component in the world.

A `Link` ties an esper entity to a handle. A `Binding` makes the views of one class, and each view
finds its values through its entity's link.
"""

import functools
import inspect
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar
from weakref import WeakSet

import esper

from ecs import Component, DeadEntityError, Position, Velocity, World
from ecs._data.limits import MAX_ENTITIES, SLOT_BITS
from ecs._data.schema import POSITION, VELOCITY

VIEW_CLASSES: WeakSet[type["View"]] = WeakSet()

# The components that are read straight from the world's columns, with the flag for having each.
_COLUMNS: dict[type, tuple[str, int]] = {
    Position: ("position", POSITION),
    Velocity: ("velocity", VELOCITY),
}


class Link:
    """Ties an esper entity to one of the world's.

    It is also stored as a component of that esper entity. An id alone would not do, since
    `esper.clear_database` hands the same ids out again.
    """

    __slots__ = ("entity", "handle", "identity", "own_views", "source")

    def __init__(self, world: World, handle: int, entity: int) -> None:
        self.source: World | Remains = world
        self.handle = handle
        self.entity = entity
        # Snapshots compare this, since after a restore the same handle can go to another entity.
        self.identity = object()
        # The views of the game's own classes. They are kept while a system has removed the
        # component, so that their other attributes are still there if it comes back.
        self.own_views: dict[type, Any] = {}
        esper.add_component(entity, self)

    @property
    def in_esper(self) -> bool:
        """Do esper's queries return the entity? They do until a deletion is carried out."""
        return esper.try_component(self.entity, Link) is self

    @property
    def exists(self) -> bool:
        return self.in_esper and esper.entity_exists(self.entity)

    def __repr__(self) -> str:
        return f"<handle {self.handle}>"


# An older pickle of an esper entity's components names the class so.
Body = Link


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


class View:
    """The base of all views. Its attributes have a prefix, so as not to clash with a game's own."""

    _centitick_binding: ClassVar["Binding"]
    _centitick_link: Link

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        # A copy or a pickle holds the values of the moment, and not the world behind them.
        return operator.getitem, ([self._centitick_binding.plain(self)], 0)


class _ComponentView(View):
    """A view that reads like an `ecs.Component`, but whose fields can be assigned."""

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
        if name not in component._members:
            raise AttributeError(f"{component.__name__} has no field {name!r}")
        _write_fields(self, {name: value})

    def __iter__(self) -> Any:
        return iter(_value_of(self))

    def __getitem__(self, index: int) -> Any:
        return _value_of(self)[index]

    def __eq__(self, other: object) -> bool:
        return _value_of(self) == other

    def __repr__(self) -> str:
        return repr(_value_of(self))


class Binding:
    """Makes the views of a component. `key` is the class under which esper files them."""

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

    def view(self, link: Link, original: object = None) -> View:
        view: View = object.__new__(self.view_class)
        object.__setattr__(view, "_centitick_link", link)
        return view

    def plain(self, view: View) -> object:
        """Return an ordinary instance of the key, with the view's present values."""
        return _value_of(view)

    def component_from(self, offered: Any) -> Component:
        """Return what the world stores for an object that the game added to esper."""
        component = offered.replace() if isinstance(offered, _ComponentView) else offered
        if type(component) is not self.component or not _has_single_values(component):
            raise TypeError(f"expected a {self.key.__name__} of single integers, not {offered!r}")
        return component

    def is_unchanged(self, link: Link, world: World, offered: Any) -> bool:
        """Does an object that the game added to esper hold just what the entity has already?"""
        if not world.has(link.handle, self.component):
            return False
        return world.get(link.handle, self.component) == self.component_from(offered)


@functools.cache
def binding_of(component: type[Component]) -> Binding:
    """Return the binding that shows a component under its own class."""
    members = {
        name: property(_field_reader(component, index))
        for index, name in enumerate(component._fields)
    }
    return Binding(component, component, (_ComponentView,), members)


class OwnBinding(Binding):
    """Shows a component under one of the game's own classes, as `hand_over` asks.

    Its views derive from that class, so they keep its methods and its other attributes.
    """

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
            attribute: self._property(component, attribute)
            for attribute in self._attributes.values()
        }
        # Dataclasses compare, print and replace by `__class__`.
        members["__class__"] = property(lambda view: key)
        super().__init__(key, component, (View, key), members)

    def view(self, link: Link, original: object = None) -> View:
        view = super().view(link)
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
            name: self._scaled(getattr(offered, attribute))
            for name, attribute in self._attributes.items()
        }
        return self.component(**values, **self._constants)

    def is_unchanged(self, link: Link, world: World, offered: Any) -> bool:
        view = link.own_views.get(self.key)
        if view is None or not world.has(link.handle, self.component):
            return super().is_unchanged(link, world, offered)
        # Only the attributes are compared, since the game's class cannot hold the other fields.
        return self.component_from(offered) == self.component_from(view)

    def _scaled(self, value: float) -> int:
        # Python rounds a half to the even number, so opposite values stay opposite.
        return round(value * self._scale)

    def _property(self, component: type[Component], attribute: str) -> property:
        # One attribute may stand for several fields, as a square's side does.
        names = [name for name, each in self._attributes.items() if each == attribute]
        read_field = _field_reader(component, component._fields.index(names[-1]))
        scale = self._scale
        read = read_field if scale == 1 else lambda view: read_field(view) / scale

        def write(view: View, value: float) -> None:
            scaled = self._scaled(value)
            if scaled != self._scaled(read(view)):
                _write_fields(view, dict.fromkeys(names, scaled))

        return property(read, write)

    def _copy_other_attributes(self, source: object, target: object) -> None:
        slots = inspect.getmembers(self.key, inspect.ismemberdescriptor)
        for name in (*getattr(source, "__dict__", ()), *dict(slots)):
            is_ours = name == "_centitick_link" or name in self._attributes.values()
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


# ---- Reading and writing fields


def _value_of(view: View) -> Component:
    link = view._centitick_link
    return link.source.get(link.handle, view._centitick_binding.component)


def _write_fields(view: View, changes: dict[str, Any]) -> None:
    link, present = view._centitick_link, _value_of(view)
    if len(present._members) == len(present._fields):
        changed = present._make(map(changes.get, present._fields, present))
    else:
        changed = present.replace(**changes)
    # Setting a Position clears its remainder and setting a Period restarts it, so a write of the
    # same values is left out. An array is passed on, for the world to refuse.
    if not _has_single_values(changed) or changed != present:
        link.source.set(link.handle, changed)


def _has_single_values(component: Component) -> bool:
    return all(isinstance(value, int) for value in component)


def _field_reader(component: type[Component], index: int) -> Callable[[Any], Any]:
    """Return a function from a view to the present value of that field."""

    def read(view: Any) -> Any:
        link = view._centitick_link
        return link.source.get(link.handle, component)[index]

    if component not in _COLUMNS:
        return read
    column, flag = _COLUMNS[component]

    # A game reads these for every sprite in every frame, and `World.get` is too slow for that.
    def read_column(view: Any) -> Any:
        link = view._centitick_link
        if isinstance(link.source, World):
            # Asked for afresh, since a world replaces its columns when it grows or is restored.
            state, slot = link.source._state, link.handle & (MAX_ENTITIES - 1)
            if (
                slot < len(state.flags)
                and state.flags[slot] & flag
                and state.generation[slot] == link.handle >> SLOT_BITS
            ):
                return getattr(state, column)[slot, index]
        return read(view)

    return read_column
