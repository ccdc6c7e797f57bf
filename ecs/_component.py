"""How components are declared: immutable tuples of integers that are valid by construction."""

import enum
import hashlib
import inspect
import operator
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY
from typing import Annotated, Any, ClassVar, NamedTuple, Self, dataclass_transform, get_origin

import numpy as np

from ecs._limits import INT64_MAX

KEY_BITS = 56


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
        "use int, bool, an IntEnum or Annotated[int, range(start, stop)]"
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
    """The base of all components. Annotate each field with `int`, `bool` or an `IntEnum`.

    A component is an immutable copy. To change an entity, pass a new one to `world.set`.
    """

    __signature__: ClassVar[inspect.Signature]
    _fields: ClassVar[tuple[str, ...]]
    _declared: ClassVar[tuple[Field, ...]]
    _identity: ClassVar[str]
    _key: ClassVar[int]
    _positional: ClassVar[int]
    _defaults: ClassVar[dict[str, int]]

    def __init_subclass__(cls) -> None:
        if cls.__bases__ != (Component,):
            raise TypeError(f"{cls.__name__} must derive from Component alone")
        annotations = inspect.get_annotations(cls, eval_str=True)
        cls.__signature__ = _signature_of(cls, annotations)
        cls._fields = tuple(cls.__signature__.parameters)
        parameters = cls.__signature__.parameters.values()
        cls._positional = sum(each.kind is not each.KEYWORD_ONLY for each in parameters)
        cls._defaults = {name: vars(cls)[name] for name in cls._fields if name in vars(cls)}
        cls._declared = tuple(
            _declare_field(f"{cls.__name__}.{name}", annotations[name]) for name in cls._fields
        )
        for name, default in cls._defaults.items():
            cls._declared[cls._fields.index(name)].check(default)
        # The module is left out: a script is `__main__` in one process and imported in the next.
        cls._identity = f"{cls.__name__}({', '.join(cls._fields)})"
        cls._key = int.from_bytes(hashlib.sha256(cls._identity.encode()).digest()[: KEY_BITS // 8])
        for index, name in enumerate(cls._fields):
            setattr(cls, name, property(operator.itemgetter(index)))

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if kwargs or not len(args) == len(cls._fields) == cls._positional:
            args = cls._bind(args, kwargs)
        return tuple.__new__(cls, map(Field.check, cls._declared, args))

    @classmethod
    def _bind(cls, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        given = dict(zip(cls._fields[: cls._positional], args, strict=False)) | kwargs
        values = cls._defaults | given
        # `bind` is ten times slower, so it is only asked what is wrong.
        if len(given) != len(args) + len(kwargs) or values.keys() != set(cls._fields):
            try:
                cls.__signature__.bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{cls._identity}: {error}") from None
        return tuple(map(values.__getitem__, cls._fields))

    @classmethod
    def _make(cls, values: Iterable[Any]) -> Self:
        """Build from one value per field, with the checks."""
        return tuple.__new__(cls, map(Field.check, cls._declared, values))

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed."""
        return type(self)(**dict(zip(self._fields, self, strict=True)) | changes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(
            f"a {type(self).__name__} is a copy and cannot be changed: "
            f"use world.set(entity, component.replace({name}=...))"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return self._make, (tuple(self),)

    def __repr__(self) -> str:
        fields = (f"{name}={value!r}" for name, value in zip(self._fields, self, strict=True))
        return f"{type(self).__name__}({', '.join(fields)})"


def _signature_of(cls: type, annotations: dict[str, Any]) -> inspect.Signature:
    for name, value in vars(cls).items():
        # It would otherwise be a constant of the class, and silently not be stored.
        if isinstance(value, int) and name not in annotations and not name.startswith("_"):
            raise TypeError(f"{cls.__name__}.{name} needs an annotation, as in `{name}: int = 0`")
    kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = []
    for name, annotation in annotations.items():
        if annotation is KW_ONLY:
            kind = inspect.Parameter.KEYWORD_ONLY
        elif name.startswith("_") or name == "replace":
            raise TypeError(f"{cls.__name__}.{name}: that name is reserved; choose another")
        else:
            default = vars(cls).get(name, inspect.Parameter.empty)
            parameters.append(inspect.Parameter(name, kind, default=default))
    return inspect.Signature(parameters)
