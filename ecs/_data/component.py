"""How a game declares its state: components, which entities have, and resources, which worlds do.

A component is an immutable, flat tuple of integers that is valid by construction.
"""

import enum
import hashlib
import inspect
import itertools
import math
import operator
import threading
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY
from typing import Annotated, Any, ClassVar, NamedTuple, Self, dataclass_transform, get_origin

import numpy as np

from ecs._data.limits import INT64_MAX

_KEY_BYTES = 7
# A component is passed by value, so its arrays must be small.
MAX_COMPONENT_ITEMS, MAX_RESOURCE_ITEMS = 64, 1 << 24


class Field(NamedTuple):
    """One integer of a component, and the values it may take."""

    label: str
    low: int
    high: int
    convert: Callable[[int], int]

    @property
    def requirement(self) -> str:
        return f"{self.label} must be from {self.low:,} to {self.high:,}"

    def check(self, value: Any) -> Any:
        """Return the value as an int, or as an array of them; raise if it is anything else."""
        try:
            number = operator.index(value)
        except TypeError:
            return self._check_array(value)
        if not self.low <= number <= self.high:
            raise ValueError(f"{self.requirement}, not {number:,}")
        return self.convert(number)

    def _check_array(self, value: Any) -> Any:
        array = np.asarray(value)
        # numpy holds integers beyond 64 bits as objects.
        if array.ndim == 1 and array.dtype == object:
            return np.array([self.check(item) for item in array], np.int64)
        if array.ndim == 0 and array.dtype == bool:
            return self.check(bool(array))
        if array.ndim != 1 or (array.size and array.dtype.kind not in "iub"):
            found = repr(value) if array.ndim == 0 else f"{array.dtype} of shape {array.shape}"
            raise TypeError(f"{self.label} must be an integer or a row of integers, not {found}")
        if array.size:
            self.check(int(array.min()))
            self.check(int(array.max()))
        return array


class Array:
    """Declares a field of integers with a fixed size: `Array[8]`, or `Array[rows, columns]`.

    A component's arrays are rows of 2 to 64 items. A resource's may have any number of sides.
    """

    _shape: tuple[int, ...]

    def __class_getitem__(cls, sides: Any) -> Any:
        declared = object.__new__(cls)
        declared._shape = sides if isinstance(sides, tuple) else (sides,)
        if not declared._shape or any(
            type(side) is not int or side < 1 for side in declared._shape
        ):
            raise TypeError(f"an Array's sides must be positive integers, not {sides!r:.60}")
        return declared


class Member(NamedTuple):
    """A field as it was declared: one integer, or an array of them."""

    start: int  # Among the words of its component or resource.
    shape: tuple[int, ...]
    field: Field
    # A resource's word holds its value exclusive-or its default, so that zeros are a fresh one.
    toggled: int = 0

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def label_of(self, item: int) -> str:
        """Name one of its words as a user would write it, such as `Farm.growth[2, 3]`."""
        indices = ", ".join(map(str, np.unravel_index(item, self.shape))) if self.shape else ""
        return self.field.label + (indices and f"[{indices}]")


def _declare_members(cls: type, annotations: dict[str, Any]) -> dict[str, Member]:
    members, start = {}, 0
    for name, annotation in annotations.items():
        if annotation is not KW_ONLY:
            shape = annotation._shape if isinstance(annotation, Array) else ()
            field = _declare_field(f"{cls.__name__}.{name}", int if shape else annotation)
            members[name] = Member(start, shape, field)
            start += members[name].size
    return members


class Code(int):
    """A small number that stands for a component's key in this process alone."""

    key: int


# The numbers below stand for the built-in sets of `schema.py`.
FIRST_CODE = 8

codes: dict[int, Code] = {}
_giving_codes = threading.Lock()


def code_for(key: int) -> Code:
    if key not in codes:
        with _giving_codes:
            code = Code(FIRST_CODE + len(codes))
            code.key = key
            codes.setdefault(key, code)
    return codes[key]


def _identify(cls: Any, prefix: str) -> None:
    # The module is left out: a script is `__main__` in one process and imported in the next.
    labels = (name + "".join(f"[{n}]" for n in each.shape) for name, each in cls._members.items())
    cls._identity = f"{prefix}{cls.__name__}({', '.join(labels)})"
    cls._key = int.from_bytes(hashlib.sha256(cls._identity.encode()).digest()[:_KEY_BYTES])
    code_for(cls._key)


def _declare_field(label: str, annotation: Any) -> Field:
    if annotation is int:
        return Field(label, -INT64_MAX - 1, INT64_MAX, int)
    if annotation is bool:
        return Field(label, 0, 1, bool)
    if isinstance(annotation, type) and issubclass(annotation, enum.IntEnum):
        return Field(label, int(min(annotation)), int(max(annotation)), _member_of(annotation))
    if get_origin(annotation) is Annotated and annotation.__origin__ is int:
        allowed = annotation.__metadata__[0]
        if isinstance(allowed, range) and allowed.step == 1:
            return Field(
                label, max(allowed.start, -INT64_MAX - 1), min(allowed.stop - 1, INT64_MAX), int
            )
    raise TypeError(
        f"{label} is declared as {annotation!r}, but a component holds only integers: "
        "use int, bool, an IntEnum, Annotated[int, range(start, stop)] or ecs.Array[size]"
    )


def _member_of(members: type[enum.IntEnum]) -> Callable[[int], int]:
    # A system checks only the range, so a number in a gap of the enum must still be readable.
    by_value = {int(member): member for member in members}
    return lambda number: by_value.get(number, number)


class ComponentClass(type):
    """The class of component classes, by which numba tells them from other named tuples."""


@dataclass_transform(frozen_default=True)
class _Declared(tuple[Any, ...], metaclass=ComponentClass):
    """Tells type checkers that annotations are constructor arguments."""


class Component(_Declared):
    """The base of all components. Annotate each field with `int`, `bool`, an `IntEnum` or `Array`.

    A component is an immutable copy. To change an entity, pass a new one to `world.set`.
    """

    __signature__: ClassVar[inspect.Signature]
    _members: ClassVar[dict[str, Member]]
    # These two have an item for each integer, and so several for an array.
    _fields: ClassVar[tuple[str, ...]]
    _declared: ClassVar[tuple[Field, ...]]
    _identity: ClassVar[str]
    _key: ClassVar[int]
    _positional: ClassVar[int]
    _flat_arguments: ClassVar[int]  # So many can be taken as they are, one for each integer.
    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, *, _prefix: str = "") -> None:
        if cls.__bases__ != (Component,):
            raise TypeError(f"{cls.__name__} must derive from Component alone")
        annotations = _annotations_of(cls)
        cls._members = _declare_members(cls, annotations)
        cls.__signature__ = _signature_of(cls, annotations)
        parameters = cls.__signature__.parameters.values()
        cls._defaults = {
            each.name: each.default for each in parameters if each.default is not each.empty
        }
        cls._positional = sum(each.kind is not each.KEYWORD_ONLY for each in parameters)
        cls._fields = tuple(itertools.chain(*itertools.starmap(_item_names, cls._members.items())))
        cls._declared = tuple(
            each.field for each in cls._members.values() for _ in range(each.size)
        )
        cls._flat_arguments = len(cls._fields) if cls._positional == len(parameters) else -1
        for name, default in cls._defaults.items():
            for item in _items_of(cls._members[name], default):
                cls._members[name].field.check(item)
        _identify(cls, _prefix)
        for name, member in cls._members.items():
            setattr(cls, name, property(_getter_of(member)))

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if kwargs or len(args) != cls._flat_arguments:
            args = cls._bind(args, kwargs)
        return tuple.__new__(cls, map(Field.check, cls._declared, args))

    @classmethod
    def _bind(cls, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        members = cls._members
        given = dict(zip(members, args[: cls._positional], strict=False)) | kwargs
        values = cls._defaults | given
        # `bind` is ten times slower, so it is only asked what is wrong.
        if len(given) != len(args) + len(kwargs) or values.keys() != members.keys():
            try:
                cls.__signature__.bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{cls._identity}: {error}") from None
        if len(members) == len(cls._fields):
            return tuple(map(values.__getitem__, members))
        return tuple(item for name in members for item in _items_of(members[name], values[name]))

    @classmethod
    def _make(cls, values: Iterable[Any]) -> Self:
        """Build from one value per field, with the checks."""
        return tuple.__new__(cls, map(Field.check, cls._declared, values))

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed."""
        return type(self)(**{name: getattr(self, name) for name in self._members} | changes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(
            f"a {type(self).__name__} is a copy and cannot be changed: "
            f"use world.set(entity, component.replace({name}=...))"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return self._make, (tuple(self),)

    def __repr__(self) -> str:
        fields = (f"{name}={getattr(self, name)!r}" for name in self._members)
        return f"{type(self).__name__}({', '.join(fields)})"


def _item_names(name: str, member: Member) -> list[str]:
    if not member.shape:
        return [name]
    if len(member.shape) > 1 or not 2 <= member.size <= MAX_COMPONENT_ITEMS:
        raise TypeError(
            f"{member.field.label} must be one row of 2 to {MAX_COMPONENT_ITEMS} items; "
            "keep a larger array in an ecs.Resource"
        )
    return [f"{name}[{index}]" for index in range(member.size)]


def _items_of(member: Member, value: Any) -> Iterable[Any]:
    """Split an array's value: a number for all items, one row, or a row for each of many."""
    if not member.shape or not np.ndim(value):
        return [value] * member.size
    if np.ndim(value) > 2 or np.shape(value)[-1] != member.size:
        label, shape = member.field.label, np.shape(value)
        raise ValueError(f"{label} must have {member.size} items, not the shape {shape}")
    items: Iterable[Any] = np.transpose(value) if np.ndim(value) == 2 else value
    return items


def _getter_of(member: Member) -> Callable[[Any], Any]:
    def row(component: Any) -> Any:
        items = component[member.start : member.start + member.size]
        many = any(isinstance(item, np.ndarray) for item in items)
        return np.stack(np.broadcast_arrays(*items), axis=1) if many else items

    return row if member.shape else operator.itemgetter(member.start)


def _annotations_of(cls: type) -> dict[str, Any]:
    annotations = inspect.get_annotations(cls, eval_str=True)
    for name, value in vars(cls).items():
        # It would otherwise be a constant of the class, and silently not be stored.
        if isinstance(value, int) and name not in annotations and not name.startswith("_"):
            raise TypeError(f"{cls.__name__}.{name} needs an annotation, as in `{name}: int = 0`")
    for name, annotation in annotations.items():
        if annotation is not KW_ONLY and (name.startswith("_") or name == "replace"):
            raise TypeError(f"{cls.__name__}.{name}: that name is reserved; choose another")
    return annotations


def _signature_of(cls: type, annotations: dict[str, Any]) -> inspect.Signature:
    kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = []
    for name, annotation in annotations.items():
        if annotation is KW_ONLY:
            kind = inspect.Parameter.KEYWORD_ONLY
        else:
            default = vars(cls).get(name, inspect.Parameter.empty)
            default = tuple(default) if isinstance(default, list) else default
            parameters.append(inspect.Parameter(name, kind, default=default))
    # An array is zeros unless it is given, where no later field must be.
    for index, parameter in reversed(list(enumerate(parameters))):
        if parameter.default is parameter.empty:
            if not isinstance(annotations[parameter.name], Array):
                break
            parameters[index] = parameter.replace(default=0)
    return inspect.Signature(parameters)


class ResourceClass(type):
    """The class of resource classes, by which numba knows them."""


class Resource(metaclass=ResourceClass):
    """The base of values and arrays that belong to a whole world. Declare fields as a component's.

    Every world has one of each, which `world.resource(Class)` reads and writes in place. A field
    starts as its default or else zero, and an array as zeros.
    """

    _members: ClassVar[dict[str, Member]]
    _identity: ClassVar[str]
    _key: ClassVar[int]
    _words: ClassVar[int]

    def __init_subclass__(cls) -> None:
        if cls.__bases__ != (Resource,):
            raise TypeError(f"{cls.__name__} must derive from Resource alone")
        members = _declare_members(cls, _annotations_of(cls))
        for name, member in members.items():
            default = vars(cls).get(name, 0)
            if np.ndim(default) or (member.shape and default):
                raise TypeError(f"{member.field.label} can have no such default; set it in setup")
            members[name] = member._replace(toggled=int(member.field.check(default)))
        cls._members, cls._words = members, sum(each.size for each in members.values())
        if cls._words > MAX_RESOURCE_ITEMS:
            raise TypeError(f"{cls.__name__} has over {MAX_RESOURCE_ITEMS:,} items")
        _identify(cls, "resource ")

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        raise TypeError(f"every world has one already: world.resource({cls.__name__})")


def plain_fields(role: str, resource: Any) -> dict[str, Member]:
    """Return those fields of a resource that are not arrays."""
    if not (isinstance(resource, ResourceClass) and hasattr(resource, "_members")):
        raise TypeError(f"{role} must be a class derived from ecs.Resource, not {resource!r:.60}")
    return {name: member for name, member in resource._members.items() if not member.shape}
