"""The seven edit messages, and the transform steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class _Triple:
    x: float
    y: float
    z: float


class Shift(_Triple):
    """The step that moves."""


class Scale(_Triple):
    """The step that stretches, about the origin."""


class Shear(_Triple):
    """The step that adds `x` times z to x, `y` times z to y, and `z` times x to z."""


@dataclass(frozen=True, slots=True)
class Spin:
    """The step that turns, right-handedly about an axis through the origin."""

    degrees: float
    x: float
    y: float
    z: float


@dataclass(frozen=True, slots=True)
class Xform:
    """The steps of the `transform` block of this name."""

    name: str


Step: TypeAlias = Shift | Scale | Shear | Spin | Xform
STEP_TYPES: dict[str, type[Step]] = {
    "shift": Shift,
    "scale": Scale,
    "shear": Shear,
    "spin": Spin,
    "xform": Xform,
}


class SetPosition(_Triple):
    """Set `position`."""


class MovePosition(_Triple):
    """Add to `position`."""


class SetSpin(_Triple):
    """Set the degrees that the object is turned about each axis, around its own position."""


class ChangeSpin(_Triple):
    """Add to the degrees about each axis."""


class SetScale(_Triple):
    """Set `size`: the extents of a solid, or the scale factors of a mesh or a group."""


class MultiplyScale(_Triple):
    """Multiply `size`."""


@dataclass(frozen=True, slots=True)
class ReplaceTransforms:
    """Put these steps in the place of all that the object has."""

    steps: Sequence[Step]

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", tuple(self.steps))
        if not all(isinstance(step, Step) for step in self.steps):
            raise TypeError("a step is a Shift, Scale, Shear, Spin or Xform")


Edit: TypeAlias = (
    SetPosition | MovePosition | SetSpin | ChangeSpin | SetScale | MultiplyScale | ReplaceTransforms
)
