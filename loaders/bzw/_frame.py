"""Where an object stands and how large it is, as its keys and the defaults say."""

from typing import NamedTuple

from loaders._trigonometry import cos_sin
from loaders.bzw._block import Block
from loaders.bzw._cut import ON_PLANE
from loaders.bzw._matrix import (
    IDENTITY,
    ORIGIN,
    UNIT,
    UP,
    Matrix,
    Spot,
    Vector,
    length,
    moved,
    turned,
)
from loaders.bzw._variables import Variables


def position_of(block: Block) -> Vector:
    return block.vector("position", (0.0, 0.0, 10.0) if block.type.header == "sphere" else ORIGIN)


def facing_of(block: Block) -> Spot:
    return cos_sin(block.value("rotation", 0.0))


def size_of(block: Block, variables: Variables) -> Vector:
    match block.type.header:
        case "box" | "meshbox":
            default = (variables["_boxBase"], variables["_boxBase"], variables["_boxHeight"])
        case "pyramid" | "meshpyr":
            default = (variables["_pyrBase"], variables["_pyrBase"], variables["_pyrHeight"])
        case "base":
            default = (variables["_baseSize"], variables["_baseSize"], 1.0)
        case "teleporter":
            default = (0.56, 4.48, 20.16)
        case "arc" | "cone":
            default = (10.0, 10.0, 10.0)
        case "sphere":
            values = [(10.0,), *(each.values for each in block.all("size", "radius"))][-1]
            return values if len(values) == 3 else (values[0], values[0], values[0])
        case _:
            default = UNIT
    return block.vector("size", default)


class Frame(NamedTuple):
    """An object that stays upright whatever its groups do. No part of `size` is negative."""

    position: Vector
    facing: Spot
    size: Vector
    upside_down: bool = False

    @classmethod
    def of(cls, block: Block, variables: Variables) -> "Frame":
        x, y, z = size_of(block, variables)
        upside_down = z < 0 or "flipz" in block.latest
        return cls(position_of(block), facing_of(block), (abs(x), abs(y), abs(z)), upside_down)

    def within(self, matrix: Matrix) -> "Frame":
        if matrix is IDENTITY:
            return self
        cos, sin = self.facing
        ahead, left = turned(matrix, (cos, sin, 0.0)), turned(matrix, (-sin, cos, 0.0))
        up = turned(matrix, UP)
        depth, width, height = self.size
        size = (depth * length(ahead), width * length(left), height * length(up))
        level = length((ahead[0], ahead[1], 0.0))
        facing = (ahead[0] / level, ahead[1] / level) if level > 1e-100 else (1.0, 0.0)
        x, y, z = moved(matrix, self.position)
        if up[2] < 0:
            return Frame((x, y, z - size[2]), facing, size, not self.upside_down)
        return Frame((x, y, z), facing, size, self.upside_down)

    def reaches_above(self, height: float, rise: float) -> bool:
        """Tell whether the level that is `rise` over the bottom is above the cut."""
        return self.position[2] + rise > height + ON_PLANE

    def spans(self, height: float) -> bool:
        return self.reaches_above(height, self.size[2]) and not self.reaches_above(height, 0.0)

    def rectangle(self, half_x: float, half_y: float, offset_y: float = 0.0) -> list[Spot]:
        """Return corners, counter-clockwise from the object's own front left."""
        (x, y, _), (cos, sin) = self.position, self.facing
        left, right = offset_y + half_y, offset_y - half_y
        corners = ((half_x, left), (-half_x, left), (-half_x, right), (half_x, right))
        return [(x + (cos * a - sin * b), y + (sin * a + cos * b)) for a, b in corners]
