"""The forms that an agent's actions and observations can take."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ecs._core.system_world import SystemWorld
from ecs._data.component import Component, ComponentClass
from ecs._data.limits import INT64_MAX, MAX_ENTITIES, MAX_SIZE, within

_MOST_ACTION_ITEMS = 4096
_LONGEST_PICTURE_SIDE = 4096
# Up to here a float64 holds every integer.
_GREATEST_ROUNDED = 1 << 53
_DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 float32 float64".split()  # noqa: SIM905


def _bounds(
    low: ArrayLike, high: ArrayLike, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    try:
        least, most = (np.broadcast_to(np.array(each, dtype), shape) for each in (low, high))
    except (OverflowError, TypeError, ValueError):
        raise ValueError(
            f"low and high must be numbers of {dtype}, or arrays that broadcast to {shape}; "
            f"not {low!r:.40} and {high!r:.40}"
        ) from None
    if not (least <= most).all():
        raise ValueError(f"low must be at most high, not {low!r:.40} and {high!r:.40}")
    return least.copy(), most.copy()


@dataclass(frozen=True, eq=False)
class Continuous:
    """An action of `size` real numbers from `low` to `high`, which may also be rows.

    `act` is given integers, so that replays stay exact: each number as a float32, times `scale`,
    rounded to the nearest, and to the even one in a tie.
    """

    size: int
    low: ArrayLike = -1.0
    high: ArrayLike = 1.0
    scale: int = 100

    def __post_init__(self) -> None:
        within("size", self.size, 1, _MOST_ACTION_ITEMS)
        within("scale", self.scale, 1, 1 << 29)
        if np.abs(self.bounds).max() >= _GREATEST_ROUNDED / self.scale:
            raise ValueError("low and high, times scale, must be within 2**53 of zero")

    @property
    def bounds(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """`low` and `high` as rows."""
        return _bounds(self.low, self.high, (self.size,), np.dtype(np.float32))


Actions = int | Sequence[int] | Continuous


def choices_of(actions: Actions) -> list[int]:
    """Return the number of choices for each item of an action, or none if it is continuous."""
    if isinstance(actions, Continuous):
        return []
    counts: Any = actions if np.ndim(actions) else [actions]
    within("the number of items in actions", len(counts), 1, _MOST_ACTION_ITEMS)
    return [within("actions", count, 1, INT64_MAX) for count in counts]


def shape_of_action(actions: Actions) -> tuple[int, ...]:
    return (actions.size,) if isinstance(actions, Continuous) else np.shape(actions)


@dataclass(frozen=True, eq=False)
class Observation:
    """An array that `observe(world, agent, out)` fills. It starts as zeros.

    `low` and `high` are numbers, or arrays that broadcast to `shape`. Without them an item may have
    any value of its type.
    """

    observe: Callable[[SystemWorld, int, NDArray[Any]], None]
    shape: tuple[int, ...]
    dtype: DTypeLike = np.float32
    low: ArrayLike | None = None
    high: ArrayLike | None = None

    def __post_init__(self) -> None:
        sides = np.atleast_1d(np.array(self.shape, object))
        shape = tuple(within("a side of shape", side, 0, MAX_ENTITIES) for side in sides)
        within("the number of sides of shape", len(shape), 1, 8)
        within("the number of items in shape", math.prod(shape), 0, MAX_ENTITIES)
        object.__setattr__(self, "shape", shape)
        if np.dtype(self.dtype).name not in _DTYPES or not np.dtype(self.dtype).isnative:
            raise TypeError(f"dtype must be one of {', '.join(_DTYPES)}, not {self.dtype!r}")
        _ = self.bounds

    @property
    def bounds(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """`low` and `high` as arrays of its shape and type."""
        dtype: Any = np.dtype(self.dtype)
        least, most = (-math.inf, math.inf) if dtype.kind == "f" else (0, 1)
        if dtype.kind in "iu":
            least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        low, high = (
            least if self.low is None else self.low,
            most if self.high is None else self.high,
        )
        return _bounds(low, high, self.shape, dtype)


@dataclass(frozen=True)
class Pixels:
    """A picture of the colliders, as rows of bytes with three channels, or one if `grey`.

    `view` is the width and height of the part of the world that it shows, centred on the agent.
    Without one it shows the whole level. `colours` maps component classes and the level's kinds to
    colours such as "#ff8800", or to None to hide them. `own` is the colour of the agent itself, or
    None for it to look as others do.
    """

    width: int = 64
    height: int = 64
    view: tuple[int, int] | None = None
    grey: bool = False
    colours: Mapping[type[Component] | str, str | None] = field(default_factory=dict, hash=False)
    own: str | None = "#58a6f5"
    background: str = "#12161f"

    def __post_init__(self) -> None:
        for name in ("width", "height"):
            within(name, getattr(self, name), 1, _LONGEST_PICTURE_SIDE)
        if self.view is not None:
            if np.shape(self.view) != (2,):
                raise TypeError(f"view must be a width and a height, not {self.view!r:.60}")
            sides = tuple(within("a side of view", side, 1, MAX_SIZE) for side in self.view)
            object.__setattr__(self, "view", sides)
        for key in self.colours:
            if not isinstance(key, ComponentClass | str):
                raise TypeError(f"colours maps component classes and kinds, not {key!r:.60}")

    @property
    def shape(self) -> tuple[int, int, int]:
        """Its height, its width and its number of channels."""
        return self.height, self.width, 1 if self.grey else 3

    @property
    def dtype(self) -> DTypeLike:
        """Always `uint8`."""
        return np.uint8

    @property
    def bounds(self) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """0 and 255, as arrays of its shape."""
        return _bounds(0, 255, self.shape, np.dtype(np.uint8))


Observations = Observation | Pixels | Mapping[str, Observation | Pixels]
