"""Views as Python sees them. `_compile/views.py` gives them the same meaning in a system."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._compile.callables import compiled_as
from ecs._compile.integers import integer
from ecs._compile.views import define_view
from ecs._data.component import Member


class View:
    """The fields of a resource, or of an entity's component, to read and assign in place."""

    __slots__ = ("_entity", "_owner", "_world")

    def __init__(self, world: Any, owner: Any, entity: int) -> None:
        for name, value in (("_world", world), ("_owner", owner), ("_entity", entity)):
            object.__setattr__(self, name, value)

    def _member(self, name: str) -> Member:
        member: Member | None = None if name[0] == "_" else self._owner._members.get(name)
        if member is None:
            owner = "a view" if name[0] == "_" else self._owner._identity
            raise AttributeError(f"{owner} has no field {name!r}")
        return member

    def _read(self, places: Any) -> Any:
        return self._world._read_words(self._owner, self._entity, places)

    def _write(self, places: Any, words: Any) -> None:
        self._world._write_words(self._owner, self._entity, places, words)

    def __getattr__(self, name: str) -> Any:
        member = self._member(name)
        if member.shape:
            return ArrayView(self, member)
        return member.field.convert(int(self._read(member.start)) ^ member.toggled)

    def __setattr__(self, name: str, value: Any) -> None:
        member = self._member(name)
        if member.shape:
            ArrayView(self, member)[...] = value
        elif np.ndim(value):
            raise TypeError(f"{member.field.label} must be an integer, not {value!r:.60}")
        else:
            self._write(member.start, member.field.check(value) ^ member.toggled)

    def __repr__(self) -> str:
        fields = (f"{name}={getattr(self, name)!r}" for name in self._owner._members)
        return f"<view of {self._owner.__name__}({', '.join(fields)})>"


class ArrayView:
    """An array field in place. A negative index is out of bounds, as it is in a system.

    From Python it also takes numpy's slices, which read as copies, and `np.array` copies it whole.
    """

    def __init__(self, view: View, member: Member) -> None:
        self._view, self._member = view, member

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each side."""
        return self._member.shape

    def fill(self, value: int) -> None:
        """Set every item."""
        self[...] = integer(value)

    def _places(self, index: Any) -> Any:
        member, indices = self._member, index if isinstance(index, tuple) else (index,)
        numbers = [each for each in indices if isinstance(each, int | np.integer)]
        place = 0
        for each, side in zip(indices, member.shape, strict=False):
            if isinstance(each, int | np.integer):
                if not 0 <= each < side:
                    label = member.field.label
                    raise IndexError(f"an index of {label} must be from 0 to {side - 1:,}")
                place = place * side + int(each)
        if len(numbers) == len(indices) == len(member.shape):
            return member.start + place
        return np.arange(member.start, member.start + member.size).reshape(member.shape)[index]

    def __getitem__(self, index: Any) -> Any:
        places, indices = self._places(index), index if isinstance(index, tuple) else (index,)
        # A row would be a copy, and so `heat[1][2] = 5` would be lost without a word.
        if np.ndim(places) and all(isinstance(each, int | np.integer) for each in indices):
            raise IndexError(
                f"{self._member.field.label} is indexed by {len(self.shape)} integers at once, "
                "as in [1, 2]; for a copy of a row write [1, :]"
            )
        words = self._view._read(places)
        return words if np.ndim(words) else int(words)

    def __setitem__(self, index: Any, value: Any) -> None:
        places, check = self._places(index), self._member.field.check
        if np.ndim(places) or np.ndim(value):
            try:
                values = np.broadcast_to(value, np.shape(places))
            except ValueError:
                label, wanted = self._member.field.label, np.shape(places)
                raise ValueError(f"{label} needs the shape {wanted}, not {value!r:.60}") from None
            words = check(values.reshape(-1))
            self._view._write(np.reshape(places, -1), words.astype(np.int64))
        else:
            self._view._write(int(places), check(value))

    def __eq__(self, other: Any) -> bool:
        return np.array_equal(self, other)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        rest = (...,) * (len(self.shape) > 1)
        return (self[index, *rest] for index in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("numpy can only copy a view; assign to the view to change it")
        return np.asarray(self[...], dtype)

    def __repr__(self) -> str:
        return f"<view of {self[...]!r}>"


@compiled_as(define_view)
def view_at(world: Any, owner: Any, entity: int, place: tuple[int, int, int]) -> Any:
    # Python's view may outlive the layout, so it looks its place up at each use.
    return View(world, owner, entity)
