"""Affine maps that come out the same, to the bit, on every platform.

IEEE 754 fixes the results of + - * / and sqrt. `sum` is avoided, because it adds floats differently
from Python 3.12 on.
"""

import math
from typing import TypeAlias

from loaders._trigonometry import cos_sin

Vector: TypeAlias = tuple[float, float, float]
Spot: TypeAlias = tuple[float, float]
# Three rows of four numbers, of which the last is the shift.
Matrix: TypeAlias = tuple[float, ...]

ORIGIN: Vector = (0.0, 0.0, 0.0)
UNIT: Vector = (1.0, 1.0, 1.0)
UP: Vector = (0.0, 0.0, 1.0)
IDENTITY: Matrix = (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0)

# Below this, nothing that is later done with a matrix reaches infinity.
_LARGEST_ENTRY = 1e60


def length(vector: Vector) -> float:
    x, y, z = vector
    return math.sqrt(x * x + y * y + z * z)


def placement(position: Vector, facing: Spot = (1.0, 0.0), size: Vector = UNIT) -> Matrix:
    """Scale by `size`, turn the x axis to `facing`, and move to `position`."""
    (x, y, z), (cos, sin), (sx, sy, sz) = position, facing, size
    return (cos * sx, -sin * sy, 0.0, x, sin * sx, cos * sy, 0.0, y, 0.0, 0.0, sz, z)


def shear(a: float, b: float, c: float) -> Matrix:
    return (1.0, 0.0, a, 0.0, 0.0, 1.0, b, 0.0, c, 0.0, 1.0, 0.0)


def spin(degrees: float, axis: Vector) -> Matrix:
    """Turn right-handedly about an axis through the origin."""
    size = length(axis)
    if size == 0:
        return IDENTITY
    x, y, z = (part / size for part in axis)
    cos, sin = cos_sin(degrees)
    rest = 1 - cos
    # The diagonal is written so that the axis itself keeps a factor of exactly 1.
    return (
        *(x * x + (1 - x * x) * cos, x * y * rest - z * sin, x * z * rest + y * sin, 0.0),
        *(x * y * rest + z * sin, y * y + (1 - y * y) * cos, y * z * rest - x * sin, 0.0),
        *(x * z * rest - y * sin, y * z * rest + x * sin, z * z + (1 - z * z) * cos, 0.0),
    )


def then(first: Matrix, second: Matrix) -> Matrix:
    """Apply one map after another. Raises OverflowError if the result is absurdly large."""
    if second is IDENTITY:
        return first
    a, b, c, d, e, f, g, h, i, j, k, m = first
    product: Matrix = ()
    for x, y, z, shift in (second[:4], second[4:8], second[8:]):
        product += (
            x * a + y * e + z * i,
            x * b + y * f + z * j,
            x * c + y * g + z * k,
            x * d + y * h + z * m + shift,
        )
    if max(product) > _LARGEST_ENTRY or min(product) < -_LARGEST_ENTRY:
        raise OverflowError
    return product


def turned(matrix: Matrix, direction: Vector) -> Vector:
    a, b, c, _, e, f, g, _, i, j, k, _ = matrix
    x, y, z = direction
    return (a * x + b * y + c * z, e * x + f * y + g * z, i * x + j * y + k * z)


def moved(matrix: Matrix, point: Vector) -> Vector:
    x, y, z = turned(matrix, point)
    return (x + matrix[3], y + matrix[7], z + matrix[11])


def mirrors(matrix: Matrix) -> bool:
    a, b, c, _, e, f, g, _, i, j, k, _ = matrix
    return a * (f * k - g * j) - b * (e * k - g * i) + c * (e * j - f * i) < 0
