"""What a renderer is given: a copy of all that a camera sees at one tick."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ecs import Component, Outcome
from loaders import Box, Entity, Polygon, TileGrid

if TYPE_CHECKING:
    from ecs.render._painting import Look

AnyComponent = TypeVar("AnyComponent", bound=Component)
Integers = NDArray[np.int64]
Shape = Box | Polygon | TileGrid


class Camera(NamedTuple):
    """A box of the world, and the picture's pixels for each of the world's."""

    x: int
    y: int
    width: int
    height: int
    scale: float = 1.0

    @property
    def picture_size(self) -> tuple[int, int]:
        """The picture's width and height."""
        return max(round(self.width * self.scale), 1), max(round(self.height * self.scale), 1)


class Stored(NamedTuple):
    """One class of component in a frame."""

    rows: Integers  # (things,): a row of `values`, or -1
    values: Integers  # (holders, fields)


@dataclass(slots=True, eq=False)
class Thing:
    """One row of a frame. `origin` is the level's entity or part, and `parent` a part's whole."""

    handle: int
    kind: str
    name: str
    shape: Shape | None
    x: int
    y: int
    width: int
    height: int
    depth: int
    origin: Entity | None
    parent: Entity | None
    _row: int = field(repr=False)
    _stored: Mapping[str, Stored] = field(repr=False)

    @property
    def center(self) -> tuple[float, float]:
        """The middle of its box."""
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def properties(self) -> Mapping[str, Any]:
        """What the level says of it."""
        return self.origin.properties if self.origin else {}

    def has(self, component: type[Component]) -> bool:
        """Tell whether it had a component at the frame's tick."""
        stored = self._stored.get(component._identity)
        return stored is not None and bool(stored.rows[self._row] >= 0)

    def get(self, component: type[AnyComponent]) -> AnyComponent | None:
        """Return one of its components as it was at the frame's tick, or None."""
        if not self.has(component):
            return None
        rows, values = self._stored[component._identity]
        return component._make(values[rows[self._row]].tolist())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Frame:
    """Read-only arrays with a row for each entity in view, from back to front.

    Iterating gives each row as a `Thing`. Nothing here leads back to the world.
    """

    tick: int
    tick_ms: int
    score: int
    outcome: Outcome
    camera: Camera
    caption: str
    handles: Integers  # (things,)
    kinds: NDArray[np.object_]  # (things,) of str
    names: NDArray[np.object_]  # (things,) of str
    shapes: NDArray[np.object_]  # (things,) of Box, Polygon, TileGrid or None
    positions: Integers  # (things, 2)
    sizes: Integers  # (things, 2)
    depths: Integers  # (things,)
    _ancestry: Callable[[int], tuple[Entity | None, Entity | None]]
    _stored: Mapping[str, Stored]
    _look: "Look"

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __len__(self) -> int:
        return len(self.handles)

    def __iter__(self) -> Iterator[Thing]:
        columns = self.handles, self.kinds, self.names, self.shapes, *self.positions.T
        lists = (column.tolist() for column in (*columns, *self.sizes.T, self.depths))
        for row, values in enumerate(zip(*lists, strict=True)):
            fields: tuple[Any, ...] = *values, *self._ancestry(values[0]), row, self._stored
            yield Thing(*fields)

    def __repr__(self) -> str:
        return f"<Frame of tick {self.tick}, {len(self)} things>"
